"""The formats that assayd reads, each told by its content."""

from collections.abc import Callable
from pathlib import Path

from assayd.formats import jcamp, omnic, opus, perkinelmer, spc, text, workbook
from assayd.formats.files import load_bytes
from assayd.formats.limits import check_size
from assayd.formats.refusals import UnreadableError, naming
from assayd.spectrum import Contents

# The first to recognise a file reads it. Text has no signature, so it comes last.
FORMATS: tuple[tuple[Callable[[bytes], bool], Callable[[bytes], Contents]], ...] = (
    (omnic.recognises, omnic.read),
    (opus.recognises, opus.read),
    (perkinelmer.recognises, perkinelmer.read),
    (workbook.recognises, workbook.read),
    (spc.recognises, spc.read),
    (jcamp.recognises, jcamp.read),
    (text.recognises, text.read),
)


def read_bytes(data: bytes, name: str) -> Contents:
    """Read the spectra in a file's bytes, or raise FormatError. `name` is only for messages."""
    with naming(name):
        check_size(len(data))
        if not data or data.isspace():
            raise UnreadableError("is empty. Export it again.")
        for recognises, read in FORMATS:
            if recognises(data):
                return read(data)
        raise UnreadableError(
            "is in no format that assayd reads. "
            "Export it as OMNIC, OPUS, SPC, JCAMP-DX, PerkinElmer .sp, xlsx or UTF-8 text."
        )


def read_file(path: Path) -> Contents:
    """Read the spectra in a file, or raise FormatError."""
    with naming(path.name):
        return read_bytes(load_bytes(path), path.name)
