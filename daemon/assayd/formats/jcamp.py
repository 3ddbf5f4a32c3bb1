"""JCAMP-DX, with the liberties that Ocean Optics software takes."""

import re

from msgspec.structs import replace

from assayd.formats.refusals import damaged
from assayd.formats.traces import read_traces
from assayd.spectrum import Contents, Ending

_START = re.compile(rb"^\W{0,8}## ?(TITLE|JCAMP.?DX) *=", re.IGNORECASE | re.MULTILINE)
_TABLE = re.compile(rb"## ?(JCAMP.?DX|XY ?DATA|XY ?POINTS|PEAK ?TABLE) *=", re.IGNORECASE)
_END = re.compile(rb"## ?END *=[^\r\n]*[\s\x1a]*\Z", re.IGNORECASE)
_PAIRS_AS_XYDATA = re.compile(rb"##XYDATA(?= *= *\(XY\.\.XY\))")
_DECIMAL_COMMA_IN_HEADER = re.compile(rb"##(FIRSTX|LASTX|FIRSTY|YFACTOR) *= *-?\d+,\d")
_CHANNEL = re.compile(r": (DARK|REFERENCE) SPECTRUM$")


def recognises(data: bytes) -> bool:
    return b"##" in data[:1024] and bool(_START.search(data, 0, 1024) and _TABLE.search(data))


def read(data: bytes) -> Contents:
    if not _END.search(data[-1024:]):
        raise damaged("its last line, ##END=, is missing")
    data = _PAIRS_AS_XYDATA.sub(b"##XYPOINTS", data[data.index(b"##") :])
    if _DECIMAL_COMMA_IN_HEADER.search(data):
        # Were one of these commas a separator, the count of points would no longer agree.
        data = re.sub(rb"(?<=\d),(?=\d)", b".", data)
    spectra = tuple(
        replace(spectrum, is_background=bool(_CHANNEL.search(trace.name)))
        for trace in read_traces(data, "jdx")
        for spectrum in trace.spectra
    )
    return Contents("jcamp-dx", spectra, Ending.SEALED)
