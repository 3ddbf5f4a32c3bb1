"""PerkinElmer .sp, binary and text."""

import re

from assayd.formats.text.lines import ending_of
from assayd.formats.traces import read_traces
from assayd.spectrum import Contents, Ending

_TEXT = re.compile(rb"PE [A-Z]{2} .{0,40}SPECTRUM +ASCII")


def recognises(data: bytes) -> bool:
    return data.startswith(b"PEPE") or _TEXT.match(data) is not None


def read(data: bytes) -> Contents:
    ending = ending_of(data) if _TEXT.match(data) else Ending.SEALED
    return Contents("perkinelmer-sp", read_traces(data, "sp")[0].spectra, ending)
