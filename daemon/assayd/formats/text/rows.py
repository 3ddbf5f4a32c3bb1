"""Wide tables: a header row of axis values, then one spectrum per row."""

import re
from collections.abc import Iterator

import numpy as np

from assayd.arrays import Floats
from assayd.formats.limits import check_counts
from assayd.formats.quantities import percent_of, x_unit_of, y_kind_of
from assayd.formats.refusals import UnreadableError, quoted
from assayd.formats.text import bulk, cells
from assayd.formats.text.header import Header
from assayd.formats.text.layout import Layout
from assayd.formats.text.lines import Line, ending_of, lines_of
from assayd.formats.text.numbers import DecimalMark, resembles_number
from assayd.formats.text.preamble import parse_preamble
from assayd.formats.times import parse_time
from assayd.spectrum import Contents, Spectrum

_SAMPLE_ID = re.compile(r"sample[ _.-]?(id|name|no\.?|number)?|id|name")
_TIME = re.compile(r"measured.at|time.?stamp|date.?time|date|time")
_SUMMARY = re.compile(r"(grand )?totals?:?|summe|sum|mean|average", re.IGNORECASE)


def read_rows(data: bytes, layout: Layout, header: Header) -> Contents:
    _check_headings(header, layout.first)
    stated = parse_preamble(layout.preamble)
    corner = header.texts.get(header.x_columns[0] - 1, "")
    x_unit = x_unit_of(header.x, f"{header.affixes} {stated.x_words}".strip() or _unit_in(corner))
    y_kind = y_kind_of(stated.y_words)
    percent = percent_of(y_kind, stated.y_words)
    id_heading = next(filter(_SAMPLE_ID.fullmatch, header.texts.values()), None)
    time_heading = next(filter(_TIME.fullmatch, header.texts.values()), None)
    spectra = []
    for meta, y in _Rows(layout, header).read(data):
        spectra.append(
            Spectrum(
                header.x,
                y,
                x_unit,
                y_kind,
                percent,
                sample_id=id_heading and (meta[id_heading] or None),
                measured_at=parse_time(meta[time_heading]) if time_heading else None,
                serial=stated.serial,
                resolution=stated.resolution,
                meta=meta,
            )
        )
        check_counts(len(spectra), header.x.size)
    if not spectra:
        raise UnreadableError("has a header row but no spectra below it. Export it again.")
    _check_last_row(spectra)
    return Contents("table", tuple(spectra), ending_of(data), is_table=True)


def _unit_in(corner: str) -> str:
    """The cell before the axis may describe it, unless it heads a column such as "channel"."""
    return corner if "wave" in corner or "nm" in corner or "cm" in corner else ""


def _check_headings(header: Header, line: Line) -> None:
    """An axis value that is taken for a heading would silently drop a point from every row."""
    cells.check_distinct(list(header.texts.values()), line)
    for column, heading in header.texts.items():
        inside = header.x_columns[0] < column < header.x_columns[-1]
        beside = column + 1 == header.x_columns[0] or column - 1 == header.x_columns[-1]
        has_digit = any(map(str.isdigit, heading))
        if (inside and has_digit) or ((inside or beside) and resembles_number(heading)):
            raise UnreadableError(
                f"has {quoted(heading)} among the axis values in line {line.number}, "
                f"column {column + 1}. Write a plain number there, or remove the column."
            )


def _check_last_row(spectra: list[Spectrum]) -> None:
    *others, last = spectra
    for heading, text in last.meta.items():
        if _SUMMARY.fullmatch(text) and others and all(s.meta[heading] != text for s in others):
            raise UnreadableError(
                f"ends in a row {quoted(text)}, which looks like a total, not a spectrum. "
                "Remove or rename that row."
            )


class _Rows:
    """Takes the rows of one table apart, into text cells and values."""

    def __init__(self, layout: Layout, header: Header) -> None:
        self._first = layout.first
        self._separator = layout.separator
        self._header = header
        self._width = header.x.size + len(header.texts)
        self._before = header.x_columns[0]
        self._after = self._width - 1 - header.x_columns[-1]
        self._is_block = self._before + self._after == len(header.texts)
        self._mark = DecimalMark(layout.separator)
        # Points in the header say nothing: headings are text, which a spreadsheet leaves alone.
        self._mark.with_points(header.with_commas, layout.first)

    def read(self, data: bytes) -> Iterator[tuple[dict[str, str], Floats]]:
        lines = lines_of(data, after=self._first)
        for line in lines:
            if line.text == self._first.text:  # tables joined end to end
                continue
            if parts := self._split_plain(line) or self._split_carefully(line, lines):
                texts, y = parts
                yield self._named(texts, line), y
        self._mark.check()

    def _named(self, texts: list[str], line: Line) -> dict[str, str]:
        meta = {}
        for (column, heading), text in zip(self._header.texts.items(), texts, strict=True):
            if heading:
                meta[heading] = cells.as_text(text, line)
            elif text.strip() and (meta or column > self._before):  # row numbers may lead
                raise UnreadableError(
                    f"has values but no heading in column {column + 1}. Give it one, or remove it."
                )
        return meta

    def _split_plain(self, line: Line) -> tuple[list[str], Floats] | None:
        """Cut the text cells off both ends, and never make a cell of each number."""
        separator = self._separator
        if not self._is_block or separator == cells.SPACES or '"' in line.text:
            return None
        *before, rest = line.text.split(separator, self._before)
        numbers, *after = rest.rsplit(separator, self._after)
        if len(before) + len(after) != len(self._header.texts):
            return None
        if separator == ",":
            self._mark.has_points |= "." in numbers
        else:
            numbers = self._mark.with_points(numbers, line).replace(separator, ",")
        y = bulk.parse_row(numbers, self._header.x.size)
        return None if y is None else (before + after, y)

    def _split_carefully(
        self, line: Line, following: Iterator[Line]
    ) -> tuple[list[str], Floats] | None:
        row = cells.split_record(line, following, self._separator)
        if not any(row):
            return None
        if len(row) < self._width or any(row[self._width :]):
            raise cells.wrong_width(line, len(row), self._width)
        values = [row[column] for column in self._header.x_columns]
        numbers = self._mark.with_points("\t".join(values), line)
        y = bulk.parse_row(numbers.replace("\t", ","), len(values))
        if y is None:
            y = np.array(self._mark.values(values, line))
        return [row[column] for column in self._header.texts], y
