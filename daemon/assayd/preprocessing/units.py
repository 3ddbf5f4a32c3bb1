"""Conversions between the units of an axis, and between the quantities on it."""

import numpy as np
from msgspec import Struct

from assayd.arrays import Floats
from assayd.spectrum import XUnit, YKind

NANOMETRES = {"nm": 1.0, "um": 1e3}
RATIOS = ("transmittance", "reflectance")
UNCORRECTED = ("counts", "single_beam")
# A ratio whose median is above this can only be in percent.
LARGEST_FRACTION = 1.5
# No instrument measures an absorbance beyond 6. Below that ratio there is only noise, of any sign.
LEAST_RATIO = 1e-6


class Quantity(Struct, frozen=True):
    """What the values of a spectrum are. A kind of None was never stated."""

    kind: YKind | None = None
    percent: bool = False


def quantity_of(values: Floats, kind: YKind | None, percent: bool | None) -> Quantity:
    if kind not in RATIOS:
        return Quantity(kind)
    return Quantity(
        kind, bool(np.nanmedian(values) > LARGEST_FRACTION) if percent is None else percent
    )


def convert_axis(x: Floats, source: XUnit | None, target: XUnit | None) -> Floats | None:
    """`x` in the target unit, or None if there is no way. An unstated unit is taken to match."""
    if source is None or target is None or source == target:
        return x
    if "pixel" in (source, target) or x.min() <= 0:
        return None
    nanometres = 1e7 / x if source == "cm-1" else x * NANOMETRES[source]
    return 1e7 / nanometres if target == "cm-1" else nanometres / NANOMETRES[target]


def convert_values(values: Floats, source: Quantity, target: Quantity) -> Floats | None:
    """`values` as the target quantity, or None if there is no way."""
    kinds = {source.kind, target.kind}
    if source == target or None in kinds or kinds <= set(UNCORRECTED):
        return values
    if not any(kinds <= {ratio, "absorbance"} for ratio in RATIOS):
        return None
    if source.kind == "absorbance":
        return from_ratio(10 ** -np.maximum(values, -6), target)
    return from_ratio(values / 100 if source.percent else values, target)


def from_ratio(ratio: Floats, target: Quantity) -> Floats:
    """A fraction of the light as the target quantity: absorbance, unless that is another."""
    if target.kind in RATIOS:
        return ratio * 100 if target.percent else ratio
    ratio = np.maximum(ratio, LEAST_RATIO)
    return (1 - ratio) ** 2 / (2 * ratio) if target.kind == "kubelka_munk" else -np.log10(ratio)
