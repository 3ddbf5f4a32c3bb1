"""The steps from which a view of a spectrum is made. Each maps `[spectra, points]` to the same.

A model's manifest lists steps by their tag, so a step that this release lacks fails to decode.
"""

from collections.abc import Sequence
from functools import cache
from math import factorial
from typing import TypeAlias

import numpy as np
from msgspec import Struct

from assayd.arrays import Floats

# Added under a square root, so that a flat spectrum gives zeros and not NaN.
TINY = 1e-30


class Bin(Struct, frozen=True, tag="bin", tag_field="step"):
    """Average each run of `width` points. A shorter run at the end is dropped."""

    width: int

    def __call__(self, spectra: Floats) -> Floats:
        whole = spectra[:, : spectra.shape[1] // self.width * self.width]
        runs = whole.reshape(len(spectra), -1, self.width)
        return runs @ np.full(self.width, 1 / self.width, spectra.dtype)


class Snv(Struct, frozen=True, tag="snv", tag_field="step"):
    """Standard normal variate: give each spectrum a mean of 0 and a deviation of 1."""

    def __call__(self, spectra: Floats) -> Floats:
        return UnitPower()(spectra - spectra.mean(axis=1, keepdims=True))


class UnitPower(Struct, frozen=True, tag="unit_power", tag_field="step"):
    """Give each spectrum a root mean square of 1."""

    def __call__(self, spectra: Floats) -> Floats:
        power = np.vecdot(spectra, spectra)[:, None] / spectra.shape[1]
        scaled: Floats = spectra / np.sqrt(power + TINY)
        return scaled


class Derivative(Struct, frozen=True, tag="derivative", tag_field="step"):
    """Savitzky-Golay derivative of a quadratic fit, wherever the whole window fits."""

    window: int
    order: int

    @property
    def kernel(self) -> Floats:
        """The weight of each point of the window."""
        return _savitzky_golay(self.window, self.order)

    def __call__(self, spectra: Floats) -> Floats:
        # One pass over all rows end to end; what straddles two rows is then cut away.
        joined = np.correlate(spectra.ravel(), self.kernel, "same").reshape(spectra.shape)
        return joined[:, self.window // 2 : -(self.window // 2)]


Step: TypeAlias = Bin | Snv | UnitPower | Derivative


def apply_steps(steps: Sequence[Step], spectra: Floats) -> Floats:
    for step in steps:
        spectra = step(spectra)
    return spectra


def source_points(steps: Sequence[Step], point: int) -> int:
    """The point of the spectrum at which a point of its view lies."""
    for step in reversed(steps):
        point += step.window // 2 if isinstance(step, Derivative) else 0
        point *= step.width if isinstance(step, Bin) else 1
    return point


def binning(points: int, most: int) -> tuple[Bin, ...]:
    """The step, if one is needed, that brings `points` down to at most `most`."""
    return (Bin(-(-points // most)),) if points > most else ()


@cache
def _savitzky_golay(window: int, order: int) -> Floats:
    # scipy.signal has this, but would cost the daemon 0.6 s and 66 MB.
    powers = np.vander(np.arange(window) - window // 2, 3, increasing=True)
    kernel: Floats = np.linalg.pinv(powers)[order] * factorial(order)
    return kernel
