"""Where the numbers of a text file start, what separates them, and which way the spectra run."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np

from assayd.arrays import Floats
from assayd.formats.limits import MAX_LINE_BYTES, MAX_PREAMBLE_LINES, MIN_POINTS
from assayd.formats.quantities import is_counter, names_axis
from assayd.formats.refusals import UnreadableError, quoted
from assayd.formats.text import cells
from assayd.formats.text.header import Header, parse_header, runs_one_way
from assayd.formats.text.lines import Line, decode, lines_of
from assayd.formats.text.numbers import is_number, is_value, resembles_number, to_float

# Numbers make up most of a file, so lines at these fractions of its length show how they are
# written, whatever stands above and below them.
_PROBES = (0.5, 0.7, 0.3, 0.9, 0.6, 0.4, 0.8, 0.2, 0.97, 0.1, 0.0)
_PROBE_BYTES = 2000
_LINE_END = re.compile(rb"[\r\n]")
_GROUPED = re.compile(r"(?<![\d.])\d{1,3}(,\d{3}\.|[.\s]\d{3},)\d+(?![\d.])")
_PEEKED_ROWS = 12
_NAMES_SAMPLES = re.compile(r"sample|name|class|group|file|\bid\b|_id", re.IGNORECASE)


class Layout(NamedTuple):
    separator: str
    width: int  # cells in a typical line, where spectra run down columns
    preamble: list[Line]
    first: Line  # the header of a wide table, else the first line of numbers
    header: Header | None  # of a wide table


def find_layout(data: bytes) -> Layout:
    separator, width = _probe(data)
    preamble: list[Line] = []
    for line in islice(lines_of(data), MAX_PREAMBLE_LINES):
        line = _unwrapped(data, line)
        row = cells.split(line.text, separator)
        if len(row) >= width > 2 and (header := parse_header(row)):
            if _is_wide(data, line, header, separator):
                return Layout(separator, width, preamble, line, header)
            if not is_number(row[0]):
                preamble.append(line)
                continue
        if _starts_numbers(row, width):
            return Layout(separator, max(width, len(cells.filled(row))), preamble, line, None)
        if any(row):
            preamble.append(line)
    raise _no_spectrum(data)


def _unwrapped(data: bytes, line: Line) -> Line:
    """Join a header in which a quoted heading has a line break."""
    rest = next(lines_of(data, after=line), None) if line.text.count('"') % 2 else None
    if rest is None or rest.text.count('"') % 2 == 0:
        return line
    return rest._replace(start=line.start, text=f"{line.text} {rest.text}")


def _no_spectrum(data: bytes) -> UnreadableError:
    if found := _GROUPED.search(decode(data[:_PROBE_BYTES])):
        return UnreadableError(
            f"has a thousands separator in {quoted(found[0])}. Save it with plain numbers."
        )
    return UnreadableError(
        "holds no spectrum: neither an axis column beside a column of numbers, nor a header row "
        "of axis values. Export both the axis and the values, as plain numbers."
    )


def _probe(data: bytes) -> tuple[str, int]:
    """The separator, and how many cells a line has at least."""
    votes: Counter[tuple[str, int]] = Counter()
    for text, is_whole in _probed_lines(data):
        if found := _separator_of(text):
            separator, row = found
            # Of a long line only the start is seen, and its count of cells differs by chance.
            vote = separator, len(row) if is_whole else min(len(row), 20)
            votes[vote] += 1
            if votes[vote] == 3:
                break
    if not votes:
        raise _no_spectrum(data)
    return votes.most_common(1)[0][0]


def _probed_lines(data: bytes) -> Iterator[tuple[str, bool]]:
    for fraction in _PROBES:
        position = int(len(data) * fraction)
        start = data.rfind(b"\n", max(0, position - MAX_LINE_BYTES), position) + 1
        start = max(start, data.rfind(b"\r", start, position) + 1)
        end = _LINE_END.search(data, start, start + _PROBE_BYTES)
        yield decode(data[start : end.start() if end else start + _PROBE_BYTES]), end is not None


def _separator_of(text: str) -> tuple[str, list[str]] | None:
    """The separator that finds numbers in a line, and the cells that it makes."""
    best, best_score = None, (2, -len(text))
    for separator in "\t;|, ":
        if separator in text:
            row = cells.filled(cells.split(text, separator))
            # Between commas or spaces, the pieces of other things would resemble numbers too.
            is_like = is_value if separator in ", " else resembles_number
            values = sum(map(is_like, filter(None, row)))
            score = values, values - len(row)
            if score > best_score:
                best, best_score = (separator, row), score
                if separator != ",":  # only a comma can also be part of a number
                    break
    return best


def _starts_numbers(row: list[str], width: int) -> bool:
    """A spoiled first line counts too, so that it is reported and not taken for a title."""
    first, *others = [cell for cell in row if cell] or [""]
    if len(row) < width:
        return False
    if is_number(first):
        return not others or not first.isdigit() or any(map(_has_digit, others))
    return resembles_number(first) and len(others) == width - 1 and all(map(is_number, others))


def _has_digit(cell: str) -> bool:
    return is_value(cell) or any(map(str.isdigit, cell))


def _is_wide(data: bytes, line: Line, header: Header, separator: str) -> bool:
    """Whether the axis is this row, and not the first column of the rows below."""
    if "label" in header.texts.values():
        return True
    below = list(islice(lines_of(data, after=line), _PEEKED_ROWS))
    starts = [cells.split(row.text[:_PROBE_BYTES], separator) or [""] for row in below]
    if any(not any(map(is_number, start)) and any(map(names_axis, start)) for start in starts):
        return False  # headings of columns follow, so this is part of a preamble
    column: Floats = np.array([to_float(start[0]) for start in starts if any(start)])
    if column.size < MIN_POINTS or not runs_one_way(column):
        # A preamble may list rising numbers too, but no rows of values follow it.
        return not below or any(len(start) > 2 and is_value(start[-2]) for start in starts[:2])
    corner = header.texts.get(0)
    if corner and names_axis(corner):
        return False
    if corner and _NAMES_SAMPLES.search(corner) and not is_counter(header.x):
        return True
    # Both run like an axis. One that only counts numbers the samples; else the longer wins.
    has_headings = corner is not None or bool(header.affixes)
    long_enough = min(column.size, header.x.size) >= _PEEKED_ROWS
    if has_headings and long_enough and is_counter(column) != is_counter(header.x):
        return is_counter(column)
    return header.x.size > max(data.count(b"\n", line.end), data.count(b"\r", line.end))
