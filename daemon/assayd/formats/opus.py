"""Bruker OPUS, whose blocks hold a result, the channels it was made from, and much else."""

from msgspec.structs import replace

from assayd.formats.refusals import UnreadableError
from assayd.formats.traces import Trace, read_traces
from assayd.spectrum import Contents, Ending, Spectrum


def recognises(data: bytes) -> bool:
    return data.startswith(b"\x0a\x0a\xfe\xfe")


def read(data: bytes) -> Contents:
    traces = read_traces(data, "0")
    results, samples, references = (_first(traces, r) for r in ("result", "sample", "reference"))
    if results or samples:
        reference = references[0] if references else None
        sample = samples[0] if len(results) == len(samples) == 1 else None
        spectra = [replace(s, reference=reference, sample=sample) for s in results or samples]
    elif references:
        spectra = [replace(spectrum, is_background=True) for spectrum in references]
    else:
        raise UnreadableError(
            "holds an interferogram or a report, but no spectrum. "
            "Have OPUS save the result spectrum or the single channel."
        )
    return Contents("opus", tuple(spectra), Ending.SEALED)


def _first(traces: list[Trace], role: str) -> tuple[Spectrum, ...]:
    """openreadout lists a final result before the raw one. Phases and residuals have no unit."""
    for trace in traces:
        is_spectrum = trace.spectra[0].x_unit and trace.details.get("y_quantity") != "phase"
        if is_spectrum and trace.details.get("spectrum_role") == role:
            return trace.spectra
    return ()
