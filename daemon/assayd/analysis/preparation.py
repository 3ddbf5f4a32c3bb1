"""From a spectrum as its file holds it to the values that a model takes."""

from assayd.analysis.correcting import correct
from assayd.analysis.measurement import Measurement, Prepared, Target, UnusableError, onto_axis
from assayd.preprocessing.continuum import without_continuum
from assayd.preprocessing.units import UNCORRECTED, convert_values, quantity_of
from assayd.rules import FileRules


def prepare(measurement: Measurement, target: Target, rules: FileRules) -> Prepared:
    """Raises UnusableError if that cannot be done."""
    spectrum, wanted = measurement.spectrum, target.signal.quantity
    prepared = onto_axis(spectrum, "The spectrum", target, rules)
    if measurement.final:
        return prepared
    kind = spectrum.y_kind or rules.y_kind
    is_stored_result = spectrum.sample is not None
    if (kind is None or kind in UNCORRECTED) and not is_stored_result:
        correct(prepared, measurement, target, rules, surely_raw=kind is not None)
    if prepared.correction != "ratio":
        held = quantity_of(prepared.values, kind or wanted.kind, spectrum.percent)
        if (converted := convert_values(prepared.values, held, wanted)) is None:
            reason = (
                f"The spectrum holds {held.kind}, which cannot be converted to the model's "
                f"{wanted.kind}; have the instrument export {wanted.kind}."
            )
            raise UnusableError("quantity", 1, 0, reason.replace("_", " "))
        prepared.values = converted
    if width := target.signal.continuum_points:
        prepared.values = without_continuum(prepared.values, width)
    return prepared
