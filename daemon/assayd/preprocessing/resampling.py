"""Bringing a file's values onto a model's axis."""

from dataclasses import dataclass

import numpy as np

from assayd.arrays import Floats, Integers

SAME_POINT = 0.02  # of a step: exports round their axis


@dataclass(frozen=True, eq=False)
class Resampling:
    """The way from one file axis to a model's. Distances are in steps of the model's axis."""

    shortfall: float  # how far the model's axis reaches beyond the file's
    spacing: float  # twice the distance to the nearest file point, at worst
    used: Integers | slice  # the file's points that are nearest to one of the model's
    sources: Integers | None = None  # [4, points]; None where `used` is the model's axis already
    weights: Floats | None = None  # [4, points]

    def __call__(self, y: Floats) -> Floats:
        if self.sources is None or self.weights is None:
            return y[self.used]
        values: Floats = (y[self.sources] * self.weights).sum(axis=0)
        return values


class Axis:
    """The x values at which a model wants its spectra, rising or falling."""

    def __init__(self, x: Floats) -> None:
        self.x = x
        self.low, self.high = float(x.min()), float(x.max())
        gaps = np.abs(np.diff(x))
        # The nearer neighbour sets the step, since detectors and excluded ranges leave holes.
        # The floor is for where two detectors overlap and their points nearly coincide.
        nearer = np.minimum(np.r_[gaps[0], gaps], np.r_[gaps, gaps[-1]])
        self._steps = np.maximum(nearer, np.median(gaps) / 4)
        self._recent: list[tuple[Floats, Resampling]] = []

    def resampling_from(self, x: Floats) -> Resampling:
        # An instrument repeats its axis, and comparing two is far cheaper than mapping one.
        for known, resampling in self._recent:
            if known is x or (len(known) == len(x) and (known == x).all()):
                return resampling
        resampling = self._map(x)
        self._recent = [(x, resampling), *self._recent[:3]]
        return resampling

    def _map(self, x: Floats) -> Resampling:
        if len(x) == len(self.x):
            for order in (slice(None), slice(None, None, -1)):
                if (np.abs(x[order] - self.x) <= SAME_POINT * self._steps).all():
                    return Resampling(shortfall=0.0, spacing=0.0, used=order)
        nodes, rows = np.unique(x, return_index=True)
        inside = np.clip(self.x, nodes[0], nodes[-1])
        shortfall = float((np.abs(inside - self.x) / self._steps).max())
        right = np.searchsorted(nodes, inside).clip(1, len(nodes) - 1) if len(nodes) > 1 else 0
        nearest = right - (inside - nodes[right - 1] < nodes[right] - inside)
        distances = np.abs(nodes[nearest] - inside) / self._steps
        spacing = 2 * float(distances.max())
        if spacing <= 2 * SAME_POINT or len(nodes) < 4:
            return Resampling(shortfall, spacing, used=rows[nearest])
        sources, weights = _cubic(nodes, inside, np.asarray(right))
        # A point that the file has needs no neighbours, which may be missing.
        exact = distances <= 1e-9
        sources[:, exact], weights[:, exact] = nearest[exact], 0.25
        return Resampling(shortfall, spacing, np.unique(rows[nearest]), rows[sources], weights)


def _cubic(nodes: Floats, at: Floats, right: Integers) -> tuple[Integers, Floats]:
    """Lagrange weights on the four nodes around each point.

    A straight line would flatten peaks, and with them the curvature that many models rely on.
    """
    sources = (right - 2).clip(0, len(nodes) - 4) + np.arange(4)[:, None]
    around = nodes[sources]
    weights = np.ones(around.shape)
    for own in range(4):
        for other in {0, 1, 2, 3} - {own}:
            weights[own] *= (at - around[other]) / (around[own] - around[other])
    # Between very uneven nodes a cubic swings wildly, so there the straight line is taken.
    share = (at - nodes[right - 1]) / (nodes[right] - nodes[right - 1])
    straight = (sources == right) * share + (sources == right - 1) * (1 - share)
    return sources, np.where(np.abs(weights).sum(axis=0) > 2, straight, weights)
