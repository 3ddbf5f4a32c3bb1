"""Thermo OMNIC: one spectrum in .spa, a group in .spg."""

import re

from msgspec.structs import replace

from assayd.formats.traces import read_traces
from assayd.spectrum import Contents, Ending

# The first line of the history, in the software's language, says what was collected.
_COLLECTED_BACKGROUND = re.compile(r"[^\r\n]*(background|hintergrund|fondo|背景)", re.IGNORECASE)


def recognises(data: bytes) -> bool:
    return data.startswith(b"Spectral Data File")


def read(data: bytes) -> Contents:
    spectra = tuple(
        replace(spectrum, is_background=True)
        if spectrum.y_kind == "single_beam"
        and _COLLECTED_BACKGROUND.match(trace.details.get("history", ""))
        else spectrum
        for trace in read_traces(data, "spa")
        for spectrum in trace.spectra
    )
    return Contents("omnic-spg" if len(spectra) > 1 else "omnic-spa", spectra, Ending.SEALED)
