"""Cells to numbers, under one decimal mark per file."""

import math
import re
from collections.abc import Sequence

from assayd.formats.refusals import UnreadableError, quoted
from assayd.formats.text.lines import Line

# Stricter than float(), which also takes "1_000" and the digits of every script.
NUMBER = r"[+-]?(?:[0-9]++(?:[.,][0-9]*+)?|[.,][0-9]++)(?:[eE][+-]?[0-9]++)?"
_NUMBER = re.compile(NUMBER + "(?<!,)")
_MISSING = re.compile(
    r"|-+|[+-]?(#?nan(\(ind\))?|inf(inity)?|∞|1[.,]#\w+)|#?n/?a|#nv|null|none|#[a-z/0]+[!?]",
    re.IGNORECASE,
)
_NUMBER_LIKE = re.compile(r"\d[.,\uff0e]\d+$|^[-+\u2212]?\d[\d\W]*+$")
# A comma that cannot be one between thousands, as the one in 1,234 could.
_SURELY_DECIMAL = re.compile(r",(?![0-9]{3}(?![0-9eE]))|(?<![0-9])0?,|[0-9]{4},")


def is_number(cell: str) -> bool:
    return _NUMBER.fullmatch(cell) is not None


def is_value(cell: str) -> bool:
    """Whether the cell is a number, or one of the ways to say that there is none."""
    return is_number(cell) or _MISSING.fullmatch(cell) is not None


def resembles_number(cell: str) -> bool:
    """Whether the cell was meant as a number, though it may be spoiled or written oddly."""
    return bool(cell) and (is_value(cell) or _NUMBER_LIKE.search(cell) is not None)


def to_float(cell: str) -> float:
    """The number in a cell, under either decimal mark, or NaN."""
    value = float(cell.replace(",", ".")) if is_number(cell) else math.nan
    return value if math.isfinite(value) else math.nan


def not_a_number(cell: str, line: Line) -> UnreadableError:
    return UnreadableError(
        f"has {quoted(cell)} in line {line.number}, where a number belongs. "
        "Write a plain number, without units or thousands separators."
    )


class DecimalMark:
    """Watches the numbers of one file, and refuses a comma that might separate thousands."""

    def __init__(self, separator: str) -> None:
        self.has_points = False
        self._comma: int | None = None  # the first line that has one
        # Semicolons are what a spreadsheet writes where the comma is the decimal mark.
        self._sure = separator == ";"

    def with_points(self, numbers: str, line: Line) -> str:
        """Rewrite the decimal commas of numbers that are not separated by commas."""
        self.has_points |= "." in numbers
        if "," not in numbers:
            return numbers
        self._comma = self._comma or line.number
        self._sure = self._sure or _SURELY_DECIMAL.search(numbers) is not None
        return numbers.replace(",", ".")

    def values(self, row: Sequence[str], line: Line) -> list[float]:
        for cell in row:
            if not is_value(cell):
                raise not_a_number(cell, line)
        self.with_points(" ".join(filter(is_number, row)), line)
        return [to_float(cell) for cell in row]

    def check(self) -> None:
        """Call once every number has been seen."""
        if self._comma and self.has_points:
            raise UnreadableError(
                f"has numbers with points and, from line {self._comma}, numbers with commas. "
                "Save it with one decimal mark and no thousands separators."
            )
        if self._comma and not self._sure:
            raise UnreadableError(
                f"has commas in numbers, from line {self._comma}, that could mark decimals or "
                "thousands. Save it with decimal points and no thousands separators."
            )
