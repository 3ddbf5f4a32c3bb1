"""The training commands, which join assayd when they are called."""
