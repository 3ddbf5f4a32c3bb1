"""What each column holds, going by the headings above the numbers."""

import re
from typing import Literal, TypeAlias

from assayd.formats.quantities import names_axis
from assayd.formats.text import cells
from assayd.formats.text.layout import Layout

Role: TypeAlias = Literal["axis", "dark", "reference", "sample", "ignored", "values"]

_ROLES: dict[Role, re.Pattern[str]] = {
    "dark": re.compile(r"dark( (spectrum|signal|current))?"),
    "reference": re.compile(r"(ref|reference|white|background)( (spectrum|signal|reference))?"),
    "sample": re.compile(r"(sample|raw|scope)( (spectrum|signal|data))?"),
    "ignored": re.compile(r"sd|std|st\.? ?dev|standard deviation|sigma|err(or)?|uncertainty"),
}
_JAZ = ["W", "D", "R", "S", "P"], ["Wavelength", "Dark", "Reference", "Sample", "Processed"]
_UNIT_ONLY = re.compile(r"[\[(].*[\])]|nm|.m|cm-1|1/cm|%|a\.?u\.?|counts|-|", re.IGNORECASE)
_WORD_WITH_UNIT = re.compile(r"\S+(?: ++[\[(][^\])]{0,40}[\])])?")


def headings_of(layout: Layout) -> list[str]:
    """One heading per column, joined with its unit from a row below it. Empty if there is none."""
    rows = [_split(line.text, layout) for line in layout.preamble[-2:]]
    above, last = rows[0] if len(rows) == 2 else [], rows[-1] if rows else []
    if last == _JAZ[0]:
        return _JAZ[1]
    if above and last:
        only_above_names_axis = any(map(names_axis, above)) and not any(map(names_axis, last))
        if only_above_names_axis or all(map(_UNIT_ONLY.fullmatch, last)):
            return [f"{name} [{unit}]" for name, unit in zip(above, last, strict=True)]
    # A title that a spreadsheet has padded with empty cells is no row of headings.
    return last if last and last[-1] else [""] * layout.width


def role_of(heading: str) -> Role:
    name = re.split(r"[\[(]", heading)[0].replace("_", " ").strip().lower()
    for role, words in _ROLES.items():
        if words.fullmatch(name):
            return role
    return "axis" if names_axis(heading) else "values"


def _split(text: str, layout: Layout) -> list[str]:
    """The line's cells if there is one per column. Headings may have a separator of their own."""
    text = text.lstrip("#/")
    for separator in (layout.separator, *"\t;,"):
        is_spaced = separator == cells.SPACES and '"' not in text
        row = _WORD_WITH_UNIT.findall(text) if is_spaced else cells.split(text, separator)
        if len(cells.filled(row)) <= layout.width <= len(row):
            return row[: layout.width]
    return []
