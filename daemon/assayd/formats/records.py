"""Small tables of text: a training manifest, or the sample list that a LIMS writes."""

from collections.abc import Collection
from itertools import islice
from pathlib import Path

from assayd.formats import workbook
from assayd.formats.files import load_bytes
from assayd.formats.refusals import UnreadableError, naming
from assayd.formats.text import cells
from assayd.formats.text.lines import Line, lines_of

_SEPARATORS = "\t;,|"
_HEAD_LINES = 50  # the headings are looked for in these
_HEAD_BYTES = 1 << 16
_PATHS = ("file", "background")
_USUAL = {*_PATHS, "label", "group", "sample", "sample_id", "sample id", "id", "class", "declared"}


def read_records(path: Path, *required: str) -> list[dict[str, str]]:
    """One dict per row, keyed by lower-case heading, of which `required` must be there."""
    with naming(path.name):
        data = _as_text(load_bytes(path))
        line, separator, headings = _find_headings(data, required or _USUAL)
        if missing := [name for name in required if name not in headings]:
            raise UnreadableError(
                f'has no column "{missing[0]}". Give it the headings {", ".join(required)}.'
            )
        cells.check_distinct(headings, line)
        records = []
        lines = lines_of(data, after=line)
        for line in lines:
            whole = cells.split_record(line, lines, separator)
            row = cells.filled(whole)
            if len(row) > len(headings) or len(whole) == 1:
                raise cells.wrong_width(line, len(row), len(headings))
            if row and [cells.as_heading(cell) for cell in row] != headings:
                row += [""] * (len(headings) - len(row))
                records.append(
                    {
                        heading: cells.as_text(cell, line, is_path=heading in _PATHS)
                        for heading, cell in zip(headings, row, strict=True)
                        if heading
                    }
                )
        return records


def has_headings(path: Path, *names: str) -> bool:
    """Whether the file is a table with these headings, and without the axis of a wide table."""
    with naming(path.name):
        with path.open("rb") as file:
            data = file.read(_HEAD_BYTES)
        if workbook.recognises(data):
            data = next(iter(workbook.sheets(load_bytes(path), _HEAD_LINES).values()), b"")
        try:
            headings = _find_headings(data, names)[2]
        except UnreadableError:
            return False
        numbered = sum(any(map(str.isdigit, heading)) for heading in headings)
        return set(names) <= set(headings) and numbered < max(3, len(headings) / 2)


def _as_text(data: bytes) -> bytes:
    if workbook.recognises(data):
        return next(iter(workbook.sheets(data).values()), b"")
    return data


def _find_headings(data: bytes, wanted: Collection[str]) -> tuple[Line, str, list[str]]:
    """Of all ways to split the first lines: most wanted headings, then most cells, then first."""
    rows = [
        (line, separator, [cells.as_heading(cell) for cell in cells.filled(row)])
        for line in islice(lines_of(data), _HEAD_LINES)
        for separator in _SEPARATORS
        if sum(map(bool, row := cells.split(line.text, separator))) >= 2
    ]
    if not rows:
        raise UnreadableError(
            "holds no table with headings. Save it as UTF-8 CSV or xlsx, with a row of headings."
        )
    return max(rows, key=lambda row: (len(set(wanted) & set(row[2])), sum(map(bool, row[2]))))
