"""Splitting lines into cells, and the cells that hold text."""

import csv
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import chain

from assayd.formats.refusals import UnreadableError, quoted
from assayd.formats.text.lines import Line

SPACES = " "  # as a separator: any run of white space


def split(text: str, separator: str) -> list[str]:
    """Split a line that may be anything, a title with a stray quote included."""
    if '"' in text:
        with suppress(csv.Error):
            row = next(csv.reader([text], delimiter=separator, skipinitialspace=True))
            return [cell.strip() for cell in row]
    if separator == SPACES:
        return text.split()
    return [cell.strip() for cell in text.split(separator)]


def split_record(line: Line, following: Iterator[Line], separator: str) -> list[str]:
    """Split a row of a table. A quoted cell may go on in the following lines."""
    if line.text.count('"') % 2 == 0:
        return split(line.text, separator)
    texts = (part.text + "\n" for part in chain([line], following))
    try:
        row = next(csv.reader(texts, delimiter=separator, skipinitialspace=True, strict=True))
    except csv.Error as error:
        raise UnreadableError(
            f"has a quote in line {line.number} that is never closed. Close or remove it."
        ) from error
    return [cell.strip() for cell in row]


def filled(row: list[str]) -> list[str]:
    """The row without the empty cells at its end."""
    end = len(row)
    while end and not row[end - 1]:
        end -= 1
    return row[:end]


def as_heading(cell: str) -> str:
    return unicodedata.normalize("NFC", cell).lower().removeprefix("# ").strip("\0 ")


def as_text(cell: str, line: Line, *, is_path: bool = False) -> str:
    """A label is the same however its accents are composed. A path stays as it is spelled."""
    if "\ufffd" in cell:
        raise UnreadableError(
            f"is not UTF-8 text: line {line.number} has {quoted(cell)}. Save it as CSV UTF-8."
        )
    cell = cell.replace("\0", "").strip()
    return cell if is_path else unicodedata.normalize("NFC", cell)


def check_distinct(headings: Sequence[str], line: Line) -> None:
    for heading, count in Counter(headings).items():
        if heading and count > 1:
            raise UnreadableError(
                f"has the heading {quoted(heading)} twice in line {line.number}. Rename one."
            )


def wrong_width(line: Line, found: int, expected: int) -> UnreadableError:
    advice = (
        "Look for a separator inside a value, such as a decimal or thousands comma."
        if found > expected
        else "Complete or remove that line, or export the file again."
    )
    return UnreadableError(
        f"has {found} cell{'s' * (found != 1)} instead of {expected} in line {line.number} "
        f"({quoted(line.text)}). {advice}"
    )
