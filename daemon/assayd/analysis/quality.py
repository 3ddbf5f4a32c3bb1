"""Checks that tell a spoiled measurement from a sound one. Training sets their limits."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from assayd.analysis.flaws import clipped_points, noise_levels, spike_heights
from assayd.analysis.measurement import Prepared
from assayd.arrays import Floats
from assayd.result import Check

BATCH_VALUES = 100_000  # keeps a batch in the processor's cache, and memory flat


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

    @cached_property
    def noise(self) -> Floats:
        # The second term keeps it above zero where most of a spectrum is exactly zero.
        return noise_levels(self.spectra) + 1e-5 * self.contrast


@dataclass(frozen=True)
class QualityCheck:
    name: str
    measure: Callable[[Batch], Floats]
    learn_limit: Callable[[Floats], float]  # from the values of the training spectra
    reason: str
    is_minimum: bool = False

    def passes(self, value: float, limit: float) -> bool:
        return value > limit if self.is_minimum else value <= limit


QUALITY_CHECKS = (
    QualityCheck(
        "signal",
        lambda batch: batch.contrast,
        lambda values: float(np.quantile(values, 0.02)) / 3,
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
        lambda batch: batch.noise,
        lambda values: values.max() * 2.5,
        "The spectrum is far noisier than in training; check the lamp or laser, the optics and "
        "the number of scans, then measure again.",
    ),
    QualityCheck(
        "spikes",
        lambda batch: spike_heights(batch.spectra, 3 * batch.noise + 1e-3 * batch.contrast),
        lambda values: max(2 * float(np.quantile(values, 0.98, method="higher")), 6),
        "The spectrum has a spike, as from a cosmic ray or electrical interference; measure again.",
    ),
)


def check_quality(batch: Batch, limits: Mapping[str, float]) -> list[str | None]:
    """Add the checks to each spectrum's own, and return the reason of the first that it fails."""
    reasons: list[str | None] = [None] * len(batch.prepared)
    for check in QUALITY_CHECKS:
        limit = limits[check.name]
        for row, value in enumerate(check.measure(batch).tolist()):
            passed = check.passes(value, limit)
            batch.prepared[row].checks.append(Check(check.name, value, limit, passed))
            if not passed:
                reasons[row] = reasons[row] or check.reason
    return reasons
