"""Delimited text: spectra in columns, as instruments export them, or in the rows of a table."""

import re

from assayd.formats.text.columns import read_columns
from assayd.formats.text.layout import find_layout
from assayd.formats.text.rows import read_rows
from assayd.spectrum import Contents

# Not NUL, with which some vendors pad a field of the preamble.
_CONTROL = re.compile(rb"[\x01-\x08\x0e-\x19]")


def recognises(data: bytes) -> bool:
    head = data[:512]
    return len(_CONTROL.findall(head)) < 4 and head.count(0) <= 0.4 * len(head)


def read(data: bytes) -> Contents:
    layout = find_layout(data)
    return read_rows(data, layout, layout.header) if layout.header else read_columns(data, layout)
