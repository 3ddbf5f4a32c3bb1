"""From a spectrum as its file holds it to corrected values on a model's axis."""

from dataclasses import dataclass, field

import numpy as np

from assayd.analysis.backgrounds import Paired
from assayd.arrays import Floats
from assayd.models.manifest import Signal
from assayd.preprocessing.correction import (
    Correction,
    correction_for,
    light_ratio,
    still_holds_dark,
)
from assayd.preprocessing.resampling import Axis, Resampling
from assayd.preprocessing.units import (
    UNCORRECTED,
    convert_axis,
    convert_values,
    from_ratio,
    quantity_of,
)
from assayd.result import BackgroundUsed, Check, timestamp
from assayd.rules import FileRules, Role
from assayd.spectrum import Spectrum, XUnit

MOST_SHORTFALL = 0.5  # steps: the file must have a point at each end of the model's axis
MOST_SPACING = 3.0  # steps between the file's points
LARGEST_VALUE = 1e18  # the graph squares values in float32
# A spectrum of unstated kind counts as corrected within this many deviations of the training mean.
CORRECTED_WITHIN = 6.0


@dataclass(frozen=True, slots=True)
class Measurement:
    spectrum: Spectrum
    backgrounds: tuple[Paired, ...] = ()
    final: bool = False  # prepared before, as the spectra inside a model file are


@dataclass(frozen=True, slots=True)
class Target:
    """What spectra are prepared for."""

    axis: Axis
    signal: Signal
    typical: Floats | None  # a model's mean and deviation; None in training, where there is none


@dataclass(slots=True)
class Prepared:
    values: Floats  # [points]
    as_measured: Floats  # the file's own values within the model's range
    correction: Correction = "none"
    checks: list[Check] = field(default_factory=list)
    backgrounds: list[BackgroundUsed] = field(default_factory=list)


class UnusableError(Exception):
    """The measurement cannot be brought into the form that the model needs."""

    def __init__(self, name: str, value: float, limit: float, reason: str) -> None:
        super().__init__(reason)
        self.check = Check(name, value, limit, passed=False)


def prepare(measurement: Measurement, target: Target, rules: FileRules) -> Prepared:
    spectrum = measurement.spectrum
    resampling = _resampling(spectrum, "The spectrum", target, rules)
    prepared = Prepared(resampling(spectrum.y), spectrum.y[resampling.used])
    _require_numbers(prepared.values, "The spectrum", "measure or export it again")
    prepared.checks += (
        Check("range", resampling.shortfall, MOST_SHORTFALL, True),
        Check("resolution", resampling.spacing, MOST_SPACING, True),
        Check("missing_values", 0, 0, True),
    )
    if measurement.final:
        return prepared
    kind = spectrum.y_kind or rules.y_kind
    if kind is None or kind in UNCORRECTED:
        _correct(prepared, measurement, target, rules, surely_raw=kind is not None)
    if prepared.correction != "ratio":
        wanted = target.signal.quantity
        held = quantity_of(prepared.values, kind or wanted.kind, spectrum.percent)
        if (converted := convert_values(prepared.values, held, wanted)) is None:
            reason = (
                f"The spectrum holds {held.kind}, which cannot be converted to the model's "
                f"{wanted.kind}; have the instrument export {wanted.kind}."
            )
            raise UnusableError("quantity", 1, 0, reason.replace("_", " "))
        prepared.values = converted
    return prepared


def describe_range(low: float, high: float, unit: XUnit | None) -> str:
    return f"{low:.6g} to {high:.6g} {unit or ''}".rstrip()


def _resampling(spectrum: Spectrum, subject: str, target: Target, rules: FileRules) -> Resampling:
    axis, unit, own_unit = target.axis, target.signal.x_unit, spectrum.x_unit or rules.x_unit
    if (x := convert_axis(spectrum.x, own_unit, unit)) is None:
        reason = (
            f"{subject} has an axis in {own_unit} that cannot be converted to the model's {unit}; "
            f"have the instrument export {unit}."
        )
        raise UnusableError("axis_unit", 1, 0, reason)
    resampling = axis.resampling_from(x)
    if resampling.shortfall > MOST_SHORTFALL:
        reason = (
            f"{subject} covers {describe_range(x.min(), x.max(), unit or own_unit)}, but the model "
            f"needs {describe_range(axis.low, axis.high, unit)}; check the export range in the "
            "instrument's method."
        )
        raise UnusableError("range", resampling.shortfall, MOST_SHORTFALL, reason)
    if resampling.spacing > MOST_SPACING:
        reason = (
            f"{subject} has points up to {resampling.spacing:.3g} times as far apart as the "
            "model's; export it whole, at the resolution that the model was trained with."
        )
        raise UnusableError("resolution", resampling.spacing, MOST_SPACING, reason)
    return resampling


def _require_numbers(values: Floats, subject: str, remedy: str) -> None:
    if not np.abs(values).max() < LARGEST_VALUE:  # false for NaN too
        missing = len(values) - np.count_nonzero(np.abs(values) < LARGEST_VALUE)
        reason = f"{subject} has no usable value at {missing} of {len(values)} points; {remedy}."
        raise UnusableError("missing_values", int(missing), 0, reason)


def _correct(
    prepared: Prepared, measurement: Measurement, target: Target, rules: FileRules, surely_raw: bool
) -> None:
    """Correct the values in place, unless they turn out to be corrected already."""
    spectrum, sample, signal = measurement.spectrum, prepared.values, target.signal
    own: dict[Role, Spectrum | None] = {"background": spectrum.reference, "dark": spectrum.dark}
    paired = [each for each in measurement.backgrounds if own[each.background.role] is None]
    sources = own | {each.background.role: each.background.load() for each in paired}
    correction = signal.correction
    if correction == "none" and signal.quantity.kind in UNCORRECTED:
        return  # the model was trained on uncorrected spectra
    if correction == "none" and signal.quantity.kind and surely_raw:
        correction = "ratio"
    if correction == "none" and not any(sources.values()):
        return
    light, dark = (
        None if source is None else _resampling(source, f"The {role}", target, rules)(source.y)
        for role, source in sources.items()
    )
    if correction == "none":
        correction = correction_for(sample, light)

    if correction == "ratio":
        corrected = None
        if light is not None:
            corrected = from_ratio(light_ratio(sample, light, dark), signal.quantity)
    else:
        if dark is not None:  # else the file called a background is the dark
            paired = [each for each in paired if each.background.role == "dark"]
        dark = light if dark is None else dark
        if dark is not None and not still_holds_dark(sample, dark):
            return
        corrected = None if dark is None else sample - dark
    if not surely_raw and _is_corrected(sample, corrected, correction, target.typical):
        return
    if corrected is None:
        missing = "background" if correction == "ratio" else "dark"
        reason = (
            f"No {missing} was measured before this sample; measure one, then the sample again."
        )
        raise UnusableError("background", 0, 1, reason)
    for each in paired:
        _note_background(prepared, each, rules.background_max_age_minutes)
    _require_numbers(corrected, "The background", "measure a new one, then the sample again")
    prepared.values, prepared.correction = corrected, correction


def _is_corrected(
    sample: Floats, corrected: Floats | None, correction: Correction, typical: Floats | None
) -> bool:
    """For a file that does not say what it holds: is it like the training spectra as it stands?"""
    if typical is None:
        return False
    mean, deviation = typical
    as_it_stands = np.linalg.norm(sample - mean)
    if correction == "subtraction":
        # Emission varies too much in strength for a distance to tell, but its floor does not.
        floor, usual, spread = (np.quantile(each, 0.1) for each in (sample, mean, deviation))
        return corrected is None and bool(floor <= usual + CORRECTED_WITHIN * spread)
    if corrected is not None and np.isfinite(corrected).all():
        return bool(as_it_stands < np.linalg.norm(corrected - mean))
    return bool(as_it_stands <= CORRECTED_WITHIN * np.linalg.norm(deviation))


def _note_background(prepared: Prepared, paired: Paired, most_minutes: float) -> None:
    role, stamp, age = paired.background.role, paired.background.stamp, paired.age_minutes
    prepared.backgrounds.append(BackgroundUsed(role, stamp.file, timestamp(stamp.time)))
    if age is None:
        return
    if age > most_minutes:
        reason = (
            f"The {role} {stamp.file} was {age:.0f} minutes old, where {most_minutes:g} are "
            "allowed; measure a new one, then the sample again."
        )
        raise UnusableError(f"{role}_age", age, most_minutes, reason)
    prepared.checks.append(Check(f"{role}_age", age, most_minutes, True))
