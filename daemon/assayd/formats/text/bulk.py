"""The fast way through plain numbers: as a JSON array, which simdjson parses with SIMD.

Every JSON number is a number to the careful reader too, and both round correctly. Whatever else
turns up gives None, and the careful reader takes over.
"""

import re
import threading

import numpy as np
import simdjson

from assayd.arrays import Floats
from assayd.formats.limits import check_counts
from assayd.formats.text.lines import Line
from assayd.formats.text.numbers import DecimalMark

_CHUNK_BYTES = 1 << 17  # stays in the processor's cache, and keeps the parser's buffers small
_COMMA, _RETURN, _NEWLINE = b",\r\n"


class _PerThread(threading.local):
    def __init__(self) -> None:
        self.parser = simdjson.Parser()


_thread = _PerThread()


def parse_row(numbers: str, count: int) -> Floats | None:
    """Exactly `count` numbers with commas between them."""
    return _parse_array(f"[{numbers}]".encode(), count)


def parse_grid(
    data: bytes, first: Line, separator: str, width: int, mark: DecimalMark
) -> Floats | None:
    """From the line `first` to the end, `width` numbers in every line: [lines, width]."""
    start = first.start + 3 * data.startswith(b"\xef\xbb\xbf", first.start)
    end = len(data) - min(len(data), 64) + len(data[-64:].rstrip())
    parts = []
    rows = 0
    while start < end:
        stop = data.find(b"\n", start + _CHUNK_BYTES, end)
        stop = end if stop < 0 else stop
        if stop - start > 16 * _CHUNK_BYTES:
            return None
        chunk = data[start:stop]
        if first.text.endswith(separator):  # as Andor ends every line
            chunk = re.sub(re.escape(separator.encode()) + rb"(?=\r?(\n|\Z))", b"", chunk)
        if separator != ",":
            if not chunk.isascii():
                return None
            chunk = mark.with_points(chunk.decode(), first).encode()
        part = _parse_lines(chunk, ord(separator), width)
        if part is None:
            return None
        parts.append(part)
        rows += part.size // width
        check_counts(width, rows)
        start = stop + 1
    return np.concatenate(parts).reshape(-1, width)


def _parse_lines(chunk: bytes, separator: int, width: int) -> Floats | None:
    array = bytearray().join((b"[", chunk, b"\n"))
    text = np.frombuffer(array, np.uint8)
    breaks = ((text == separator) | (text == _NEWLINE)).nonzero()[0]
    # Every `width`th break ends a line, and no other: a short line cannot make up for a long one.
    ends_line = text.take(breaks) == _NEWLINE
    lines = np.count_nonzero(ends_line)
    if breaks.size != lines * width or not ends_line[width - 1 :: width].all():
        return None
    # To JSON a lone carriage return is white space, but it ends a line.
    returns = text == _RETURN
    if np.count_nonzero(returns) != np.count_nonzero(returns[breaks[width - 1 :: width] - 1]):
        return None
    text[breaks] = _COMMA
    text[-1] = ord("]")
    return _parse_array(array, breaks.size)


def _parse_array(array: bytes | bytearray, count: int) -> Floats | None:
    if array.find(b"[", 1) >= 0:  # as_buffer would flatten a nested array
        return None
    try:
        buffer = _thread.parser.parse(array).as_buffer(of_type="d")  # type: ignore[union-attr]
    except (ValueError, TypeError, RuntimeError):
        return None
    values = np.frombuffer(buffer)
    return values if values.size == count else None
