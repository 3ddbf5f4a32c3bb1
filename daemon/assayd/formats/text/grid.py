"""The block of numbers in a file whose spectra run down columns."""

import re
from array import array
from itertools import chain, islice

import numpy as np

from assayd.arrays import Floats
from assayd.formats.limits import MAX_PREAMBLE_LINES, check_counts
from assayd.formats.refusals import UnreadableError, damaged, quoted
from assayd.formats.text import bulk, cells
from assayd.formats.text.layout import Layout
from assayd.formats.text.lines import Line, lines_of
from assayd.formats.text.numbers import DecimalMark, is_number, not_a_number, resembles_number

# Ocean Optics ends its files with such a line, which must not cost them the fast way.
_END_MARKER = re.compile(rb"\n>>>>>[^\d\r\n]*\s*\Z")


def read_grid(data: bytes, layout: Layout) -> tuple[Floats, list[Line]]:
    """The numbers as [lines, width], and the lines of text below them."""
    if any(line.text.startswith("\0") for line in layout.preamble):
        raise damaged("zero bytes stand before its numbers")
    mark = DecimalMark(layout.separator)
    marked = _END_MARKER.search(data, max(len(data) - 100, layout.first.end))
    numbers = data[: marked.start()] if marked else data
    grid = bulk.parse_grid(numbers, layout.first, layout.separator, layout.width, mark)
    if grid is None:
        return read_grid_carefully(data, layout)
    mark.check()
    return grid, list(lines_of(marked[0])) if marked else []


def read_grid_carefully(data: bytes, layout: Layout) -> tuple[Floats, list[Line]]:
    mark = DecimalMark(layout.separator)
    values = array("d")
    footer = []
    width = layout.width
    lines = lines_of(data, after=layout.first)
    # A column of notes is passed over, as long as it holds no number.
    first = cells.split(layout.first.text, layout.separator)[:width]
    notes = [column for column, cell in enumerate(first) if width > 2 and _is_word(cell)]
    for line in chain([layout.first], lines):
        row = cells.split(line.text, layout.separator)
        if not any(row) or line.text.startswith("# "):
            continue
        if not _starts_with_digit(row):
            footer = [line, *islice(lines, MAX_PREAMBLE_LINES)]
            _check_footer(footer, layout)
            break
        if len(row) < width or any(row[width:]):
            raise cells.wrong_width(line, len(row), width)
        for column in notes:
            if is_number(row[column]):
                raise not_a_number(first[column], layout.first)
            row[column] = ""
        values.extend(mark.values(row[:width], line))
        check_counts(width, len(values) // width)
    mark.check()
    return np.array(values).reshape(-1, width), footer


def _is_word(cell: str) -> bool:
    return cell[:1].isalpha() and not resembles_number(cell)


def _starts_with_digit(row: list[str]) -> bool:
    return next(filter(None, row), "").lstrip("+-.,")[:1].isdigit()


def _check_footer(footer: list[Line], layout: Layout) -> None:
    """Text ends the numbers only if no more follow. Otherwise it is damage in their midst."""
    if any(line.text.startswith("\0") for line in footer):
        raise damaged(f"zero bytes follow line {footer[0].number - 1}")
    rows = [cells.filled(cells.split(line.text, layout.separator)) for line in footer]
    full = [row for row in rows if len(row) >= layout.width and is_number(row[-1])]
    is_last_point = len(rows) == len(full) == 1
    if is_last_point or any(map(_starts_with_digit, full)) or len(footer) > MAX_PREAMBLE_LINES:
        raise UnreadableError(
            f"has {quoted(footer[0].text)} in line {footer[0].number}, where numbers belong. "
            "Correct or remove that line, or export the file again."
        )
