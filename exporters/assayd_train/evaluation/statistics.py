"""How sure the figures of an evaluation are."""

from collections.abc import Sequence
from math import isfinite, sqrt

import numpy as np
from msgspec import Struct
from scipy.stats import f_oneway

from assayd.arrays import Floats, Integers, Mask

Z = 1.959964  # for 95%


class Anova(Struct, frozen=True):
    f: float
    p: float
    degrees_of_freedom: tuple[int, int]


class Share(Struct, frozen=True):
    value: float
    interval: tuple[float, float]  # 95%
    count: int  # of spectra


def share_of(hits: Mask, groups: Integers) -> Share | None:
    """None where there are no spectra."""
    if not len(hits):
        return None
    return Share(float(hits.mean()), accuracy_interval(hits.astype(float), groups), len(hits))


def accuracy_interval(right: Floats, groups: Integers) -> tuple[float, float]:
    """Wilson's 95% interval, from how often each spectrum was right, as a share of its tests.

    Replicates tend to be right or wrong together, so they count for less than so many samples:
    the number of trials is the one that explains the spread between groups (Kish 1965).
    """
    share, count = float(right.mean()), len(set(groups.tolist()))
    misses = np.bincount(groups, right - share)
    variance = float(misses @ misses) / len(right) ** 2 * count / max(count - 1, 1)
    trials = min(max(share * (1 - share) / variance, count), len(right)) if variance else count
    centre = (share + Z**2 / (2 * trials)) / (1 + Z**2 / trials)
    half = Z * sqrt(share * (1 - share) / trials + (Z / (2 * trials)) ** 2) / (1 + Z**2 / trials)
    return max(centre - half, 0.0), min(centre + half, 1.0)


def anova(accuracies: Sequence[Sequence[float]]) -> Anova | None:
    """One-way, between methods, of their accuracy on each split. None where nothing varies."""
    if len(accuracies) < 2 or not any(map(np.ptp, accuracies)):
        return None
    f, p = map(float, f_oneway(*accuracies))
    freedom = len(accuracies) - 1, sum(map(len, accuracies)) - len(accuracies)
    return Anova(f, p, freedom) if isfinite(f) else None
