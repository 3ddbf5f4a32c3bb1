"""The header row of a wide table: axis values, and the headings of text columns."""

import re
from collections import Counter
from typing import NamedTuple

import numpy as np

from assayd.arrays import Floats
from assayd.formats.limits import MIN_POINTS
from assayd.formats.text import bulk, cells
from assayd.formats.text.numbers import NUMBER, is_number, to_float

# Such as "1100 nm", or the "X1100" that R makes of a number.
_AFFIXED = re.compile(rf"([^0-9]*+)({NUMBER})([^0-9]*|.{0, 3}cm.{0, 3}1\W?)")


class Header(NamedTuple):
    x: Floats
    x_columns: list[int]
    texts: dict[int, str]  # the other columns' headings, in lower case
    affixes: str  # what stands around each axis value
    with_commas: str  # the axis values that hold a comma, as written


def runs_one_way(values: Floats) -> bool:
    """Rising or falling, but for the few steps back where two detectors overlap."""
    rising = np.count_nonzero(values[1:] > values[:-1])
    falling = np.count_nonzero(values[1:] < values[:-1])
    return bool(max(rising, falling) >= 0.9 * (values.size - 1))


def parse_header(row: list[str]) -> Header | None:
    """None unless the row could be the header of a wide table."""
    row = cells.filled(row)
    numbers = {column: cell for column, cell in enumerate(row) if is_number(cell)}
    affixes = ""
    if len(numbers) < MIN_POINTS:
        numbers, affixes = _affixed_numbers(row)
    if len(numbers) < MIN_POINTS:
        return None
    x = bulk.parse_row(",".join(numbers.values()), len(numbers))
    if x is None:
        x = np.array([to_float(cell) for cell in numbers.values()])
    texts = {
        column: cells.as_heading(cell) for column, cell in enumerate(row) if column not in numbers
    }
    # Beside a label column the axis may come in any order, such as sorted as text.
    is_axis = runs_one_way(x) or ("label" in texts.values() and np.unique(x).size == x.size)
    if not (is_axis and np.isfinite(x).all()):
        return None
    with_commas = " ".join(cell for cell in numbers.values() if "," in cell)
    return Header(x, list(numbers), texts, affixes, with_commas)


def _affixed_numbers(row: list[str]) -> tuple[dict[int, str], str]:
    parts = {
        column: found for column, cell in enumerate(row) if (found := _AFFIXED.fullmatch(cell))
    }
    if not parts:
        return {}, ""
    usual = Counter(found.group(1, 3) for found in parts.values()).most_common(1)[0][0]
    numbers = {column: found[2] for column, found in parts.items() if found.group(1, 3) == usual}
    return numbers, " ".join(usual)
