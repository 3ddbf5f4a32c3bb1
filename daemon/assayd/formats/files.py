"""Which files to open, and getting their bytes."""

import re
import stat
from pathlib import Path, PurePath

from assayd.formats.limits import MAX_FILE_BYTES, check_size
from assayd.formats.refusals import UnreadableError, naming

# A list of what is never a spectrum, since spectra come with any extension, or none.
_PASSED_OVER = re.compile(
    r"""
    ^[.~] | ~$ | ^\#.*\#$
    | \.( tmp|temp|part|partial|filepart|crdownload|download|swp|bak|lock|lck
        | log|xml|json|ini|cfg|toml|ya?ml|db|lnk|url|md|md5|sha1|sha256|exe|dll
        | pdf|docx?|rtf|pptx?|html?|png|jpe?g|gif|bmp|tiff?|svg|emf|wmf
       )$
    """,
    re.IGNORECASE | re.VERBOSE,
)


def is_passed_over(name: str) -> bool:
    """Tell hidden, temporary and sidecar files by the last part of their name."""
    return _PASSED_OVER.search(PurePath(name).name) is not None


def load_bytes(path: Path) -> bytes:
    """Read a file and close it at once. An OSError is the caller's to handle: it may pass."""
    status = path.stat()
    if stat.S_ISREG(status.st_mode) and status.st_size <= MAX_FILE_BYTES:
        return path.read_bytes()
    with naming(path.name):
        check_size(status.st_size)
        # Reading a pipe or a device might never end.
        raise UnreadableError("is not a regular file. Name a file that an instrument exported.")
