"""A measurement on its way to the model, and its first step: onto the model's axis."""

from dataclasses import dataclass, field

import numpy as np

from assayd.analysis.backgrounds import Paired
from assayd.arrays import Floats
from assayd.models.manifest import Signal
from assayd.preprocessing.correction import Correction
from assayd.preprocessing.resampling import Axis
from assayd.preprocessing.units import convert_axis
from assayd.result import BackgroundUsed, Check
from assayd.rules import FileRules
from assayd.spectrum import Spectrum, XUnit

MOST_SHORTFALL = 0.5  # steps: the file must have a point at each end of the model's axis
MOST_SPACING = 3.0  # steps between the file's points
LARGEST_VALUE = 1e18  # the graph squares values in float32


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
    checks: list[Check]
    correction: Correction = "none"
    backgrounds: list[BackgroundUsed] = field(default_factory=list)

    def require(self, name: str, value: float, limit: float, passed: bool, reason: str) -> None:
        if not passed:
            raise UnusableError(name, value, limit, reason)
        self.checks.append(Check(name, value, limit, passed))


class UnusableError(Exception):
    """The measurement cannot be brought into the form that the model needs."""

    def __init__(self, name: str, value: float, limit: float, reason: str) -> None:
        super().__init__(reason)
        self.check = Check(name, value, limit, passed=False)


def onto_axis(spectrum: Spectrum, subject: str, target: Target, rules: FileRules) -> Prepared:
    """`subject` is what a refusal calls the spectrum."""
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
    values = resampling(spectrum.y)
    require_numbers(values, subject)
    checks = [
        Check("range", resampling.shortfall, MOST_SHORTFALL, True),
        Check("resolution", resampling.spacing, MOST_SPACING, True),
        Check("missing_values", 0, 0, True),
    ]
    return Prepared(values, spectrum.y[resampling.used], checks)


def require_numbers(values: Floats, subject: str) -> None:
    if not np.abs(values).max() < LARGEST_VALUE:  # false for NaN too
        missing = len(values) - np.count_nonzero(np.abs(values) < LARGEST_VALUE)
        reason = (
            f"{subject} has no usable value (NaN or empty) at {missing} of {len(values)} points; "
            "measure or export it again."
        )
        raise UnusableError("missing_values", int(missing), 0, reason)


def describe_range(low: float, high: float, unit: XUnit | None) -> str:
    return f"{low:.6g} to {high:.6g} {unit or ''}".rstrip()
