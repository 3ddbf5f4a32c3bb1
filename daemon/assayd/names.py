"""File names as text."""

import os


def printable(path: str) -> str:
    """A path as text that JSON can carry: with /, and with bytes that are not UTF-8 escaped."""
    return os.fsencode(path).decode(errors="backslashreplace").replace(os.sep, "/")
