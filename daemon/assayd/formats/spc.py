"""Galactic SPC, in the old and the new layout."""

import struct

import numpy as np

from assayd.formats.refusals import damaged
from assayd.formats.traces import read_traces
from assayd.spectrum import Contents, Ending

_HEADER = struct.Struct("<BBxBI16xI")  # flags, version, exponent, points, subfiles
_HEADER_BYTES, _SUBHEADER_BYTES = 512, 32
_LOG_POINTER = 248
_NEW, _OLD = 0x4B, 0x4D
_SHORT_VALUES, _MULTIPLE, _OWN_AXES, _AXIS_ARRAY = 0x01, 0x04, 0x40, 0x80
_FLOAT = 0x80  # in place of an exponent


def recognises(data: bytes) -> bool:
    """There is only a version byte, which is a letter. No text has a zero byte so early."""
    return len(data) >= _HEADER.size and data[1] in (_NEW, _OLD) and 0 in data[: _HEADER.size]


def read(data: bytes) -> Contents:
    _check_log(data)
    traces = read_traces(_with_one_encoding(data), "spc")
    return Contents("spc", tuple(s for trace in traces for s in trace.spectra), Ending.SEALED)


def _check_log(data: bytes) -> None:
    """The log comes last and starts with its size, so it shows whether the writer has finished."""
    start = int.from_bytes(data[_LOG_POINTER : _LOG_POINTER + 4], "little")
    size = int.from_bytes(data[start : start + 4], "little")
    if data[1] == _NEW and start and start + max(size, 4) > len(data):
        raise damaged("it ends before the end of its log")


def _with_one_encoding(data: bytes) -> bytes:
    """Turn scaled integers into floats where subfiles mix the two, which openreadout refuses."""
    flags, version, exponent, points, count = _HEADER.unpack_from(data)
    layout = flags & (_SHORT_VALUES | _MULTIPLE | _OWN_AXES)
    first = _HEADER_BYTES + (4 * points if flags & _AXIS_ARRAY else 0)
    size = _SUBHEADER_BYTES + 4 * points
    end = first + count * size
    if version != _NEW or layout != _MULTIPLE or exponent == _FLOAT or end > len(data):
        return data
    if _FLOAT not in data[first + 1 : end : size]:
        return data
    mended = bytearray(data)
    mended[3] = _FLOAT
    for start in range(first, end, size):
        if data[start + 1] != _FLOAT:
            scale = 2.0 ** (struct.unpack_from("b", data, start + 1)[0] - 32)
            values = np.frombuffer(data, "<i4", points, start + _SUBHEADER_BYTES) * scale
            mended[start + _SUBHEADER_BYTES : start + size] = values.astype("<f4").tobytes()
            mended[start + 1] = _FLOAT
    return bytes(mended)
