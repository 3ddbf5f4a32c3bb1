"""The lines of a text file, one at a time, so that a large table is never held twice."""

import io
from collections.abc import Iterator
from typing import NamedTuple

from assayd.formats.limits import MAX_LINE_BYTES, MB
from assayd.formats.refusals import UnreadableError
from assayd.spectrum import Ending


class Line(NamedTuple):
    number: int  # as an editor shows it
    start: int  # in the file's bytes
    end: int
    text: str


def decode(raw: bytes) -> str:
    """Bytes that are not UTF-8 do no harm in a preamble. Cells that matter are checked."""
    return raw.decode(errors="replace").strip("\ufeff\r\n\x1a")


def lines_of(data: bytes, after: Line | None = None) -> Iterator[Line]:
    """Yield the lines that are not blank, whichever line ends the file uses."""
    number, start = (after.number, after.end) if after else (0, 0)
    stream = io.BytesIO(data)
    stream.seek(start)
    while chunk := stream.readline(MAX_LINE_BYTES):
        pieces = chunk.splitlines(keepends=True) if b"\r" in chunk[:-2] else [chunk]
        if len(chunk) == MAX_LINE_BYTES and not chunk.endswith(b"\n"):
            stream.seek(-len(pieces.pop()), io.SEEK_CUR)
        if not pieces:
            raise UnreadableError(
                f"has a line longer than {MAX_LINE_BYTES // MB} MB, so it is no table of spectra. "
                "Export it again."
            )
        for raw in pieces:
            number += 1
            text = decode(raw)
            if text and not text.isspace():
                yield Line(number, start, start + len(raw), text)
            start += len(raw)


def ending_of(data: bytes) -> Ending:
    return Ending.LINE_END if data.endswith((b"\n", b"\r", b"\n\x1a")) else Ending.OPEN
