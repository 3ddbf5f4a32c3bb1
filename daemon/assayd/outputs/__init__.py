"""Where stored results go."""
