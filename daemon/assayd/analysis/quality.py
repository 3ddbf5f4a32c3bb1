"""Checks that tell a spoiled measurement from a sound one. Training sets their limits."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from assayd.analysis.preparation import Prepared
from assayd.arrays import Floats

NOISE_POINTS = 512  # enough to judge the noise by


class Batch:
    """Prepared spectra, and what several checks want to know about them."""

    def __init__(self, prepared: Sequence[Prepared]) -> None:
        self.prepared = prepared
        self.spectra: Floats = np.array([each.values for each in prepared])  # [spectra, points]

    @cached_property
    def contrast(self) -> Floats:
        centred = self.spectra - self.spectra.mean(axis=1, keepdims=True)
        deviations: Floats = np.sqrt(np.vecdot(centred, centred) / centred.shape[1])
        return deviations


@dataclass(frozen=True)
class QualityCheck:
    name: str
    measure: Callable[[Batch], Floats]
    learn_limit: Callable[[Floats], float]  # from the values of the training spectra
    reason: str
    is_minimum: bool = False

    def passes(self, value: float, limit: float) -> bool:
        return value > limit if self.is_minimum else value <= limit


def noise(batch: Batch) -> Floats:
    """The upper quartile of how far points lie off the line through their neighbours."""
    spectra = batch.spectra
    stride = -(-spectra.shape[1] // NOISE_POINTS)
    bends = np.abs(spectra[:, :-2:stride] - 2 * spectra[:, 1:-1:stride] + spectra[:, 2::stride])
    rank = 3 * bends.shape[1] // 4
    bends.partition(rank, axis=1)
    # The second term keeps the measure above zero where most of a spectrum is exactly zero.
    measure: Floats = bends[:, rank] / 2 + 1e-5 * batch.contrast
    return measure


def clipped_points(y: Floats) -> int:
    """How many points form a flat top."""
    top = y == y.max()
    count = np.count_nonzero(top)
    if 1 < count < len(y):
        # Rounding makes ties too, but on the next level down just as often.
        count -= 2 * np.count_nonzero(y == y[~top].max())
    return max(int(count) - 1, 0)


QUALITY_CHECKS = (
    QualityCheck(
        "signal",
        lambda batch: batch.contrast,
        lambda values: values.min() / 3,
        "There is too little signal; check that the sample is in place and that the lamp or "
        "laser works, then measure again.",
        is_minimum=True,
    ),
    QualityCheck(
        "scale",
        lambda batch: batch.contrast,
        lambda values: values.max() * 8,
        "The values are far larger than in training; check that the instrument exports the same "
        "quantity as then, and that its background is applied.",
    ),
    QualityCheck(
        "saturation",
        lambda batch: np.array([clipped_points(each.as_measured) for each in batch.prepared]),
        lambda values: 2 * values.max() + 1,
        "The detector is saturated; lower the gain or the exposure, then measure again.",
    ),
    QualityCheck(
        "noise",
        noise,
        lambda values: values.max() * 2.5,
        "The spectrum is far noisier than in training; check the lamp or laser, the optics and "
        "the number of scans, then measure again.",
    ),
)
