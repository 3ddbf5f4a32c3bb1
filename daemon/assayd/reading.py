"""Opening an instrument's file for use."""

import os
from pathlib import Path

from assayd.analysis.exports import Export, parse_export
from assayd.errors import FormatError
from assayd.formats import load_bytes


def printable(path: str) -> str:
    """A path as text that JSON can carry: with /, and with bytes that are not UTF-8 escaped."""
    return os.fsencode(path).decode(errors="backslashreplace").replace(os.sep, "/")


def read_export(path: Path, shown_as: str | None = None) -> Export:
    """A file that is there but unreadable gives an export that says why."""
    file = shown_as or printable(str(path))
    try:
        modified = path.stat().st_mtime
        try:
            return parse_export(file, load_bytes(path), modified)
        except FormatError as too_large:
            return Export(file, modified, None, str(too_large))
    except OSError as error:
        raise FormatError(f"{file} cannot be opened ({error.strerror}); check the path.") from error
