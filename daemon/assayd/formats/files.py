"""Which files to open, and getting their bytes."""

import stat
from pathlib import Path

from assayd.formats.limits import MAX_FILE_BYTES, check_size
from assayd.formats.refusals import UnreadableError, naming

# A list of what is never a spectrum, since spectra come with any extension, or none.
_PASSED_OVER = frozenset(
    """
    tmp temp part partial filepart crdownload download swp bak lock lck
    log xml json ini cfg toml yaml yml db lnk url md md5 sha1 sha256 exe dll
    pdf doc docx rtf ppt pptx htm html png jpg jpeg gif bmp tif tiff svg emf wmf
    """.split()  # noqa: SIM905  # as a list it would take 46 lines
)


def is_passed_over(path: str) -> bool:
    """Tell hidden, temporary and sidecar files by their name. `path` has / between folders."""
    name = path.rpartition("/")[2]
    _, dot, extension = name.rpartition(".")
    return (
        name.startswith((".", "~"))
        or name.endswith("~")
        or name[:1] == name[-1:] == "#"
        or (bool(dot) and extension.lower() in _PASSED_OVER)
    )


def load_bytes(path: Path) -> bytes:
    """Read a file and close it at once. An OSError is the caller's to handle: it may pass."""
    status = path.stat()
    if stat.S_ISREG(status.st_mode) and status.st_size <= MAX_FILE_BYTES:
        return path.read_bytes()
    with naming(path.name):
        check_size(status.st_size)
        # Reading a pipe or a device might never end.
        raise UnreadableError("is not a regular file. Name a file that an instrument exported.")
