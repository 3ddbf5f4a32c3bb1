"""`python -m assayd`."""

from assayd.cli.main import main

main()
