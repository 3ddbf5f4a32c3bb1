"""How far from its class a sound new sample may lie."""

from collections.abc import Mapping

import numpy as np

from assayd.arrays import Floats, Integers
from assayd.models.novelty import CLASS_DISTANCE, GROSS, SPECTRAL_DISTANCE
from assayd.preprocessing.steps import TINY

LIMIT_PRIOR = 5  # a class's limit leans on that of all classes, as if by this many spectra
GROSS_SHARE = 0.02  # of the false-alarm rate, for each of the classical distances
PAPERS_CLASS_DISTANCE = 3.0


def fit_limits(
    distances: Mapping[str, Floats], best: Integers, class_count: int, false_alarm_rate: float
) -> dict[str, tuple[float, ...]]:
    """Limits by class that the left-out `distances`, all together, exceed at the given rate."""
    centres, spreads, excesses = {}, {}, {}
    for name, values in distances.items():
        known = ~np.isnan(values)
        logs = np.log(values + TINY)
        centre = np.full(class_count, np.median(logs[known]))
        if name == SPECTRAL_DISTANCE:  # a tight class deserves a tight limit
            for own in set(best[known].tolist()):
                own_logs = logs[known & (best == own)]
                trust = len(own_logs) / (len(own_logs) + LIMIT_PRIOR)
                centre[own] += trust * (np.median(own_logs) - centre[own])
        median, upper = np.nanpercentile(logs - centre[best], [50, 90])
        centres[name], spreads[name] = centre + median, max(upper - median, 0.02)
        excesses[name] = (logs - centres[name][best]) / spreads[name]
    largest = np.fmax.reduce([excess for name, excess in excesses.items() if name not in GROSS])
    limits = {}
    for name in distances:
        if name in GROSS:
            reach = _tail(excesses[name], GROSS_SHARE * false_alarm_rate)
        else:
            reach = _tail(largest, false_alarm_rate)
        limit = np.exp(centres[name] + reach * spreads[name])
        least = PAPERS_CLASS_DISTANCE if name == CLASS_DISTANCE else TINY
        limits[name] = tuple(np.maximum(limit, least).tolist())
    return limits


def _tail(values: Floats, rate: float) -> float:
    """The value exceeded at `rate`. The far tail holds too few samples to read off, so an
    exponential is laid through the 50th and 90th percentiles, between which it falls to a fifth.
    """
    median, upper = np.nanpercentile(values, [50, 90])
    return float(upper + (upper - median) * np.log(0.1 / rate) / np.log(5))
