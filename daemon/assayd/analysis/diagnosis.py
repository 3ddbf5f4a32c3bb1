"""Why a spectrum is unlike its class: is its axis shifted, and where does it differ most?"""

import numpy as np

from assayd.arrays import Floats
from assayd.models.model import Model
from assayd.preprocessing.steps import apply_steps, source_points
from assayd.result import Regions

LAGS = np.array([1, 2, 3, 5, 8, 12, 18, 27, 40])
# Undoing a shift must take away at least this share of what the training spectra do not span.
LEAST_EXPLAINED = 0.5
SEGMENTS, MOST_REGIONS = 32, 3


def axis_shift(model: Model, y: Floats) -> int:
    """By how many points the spectrum has moved along the model's axis, or 0."""
    view, shapes = model.manifest.novelty.view, model.shapes

    def unexplained(lags: list[int]) -> Floats:
        margin = max(map(abs, lags))
        # Carried on in its own direction, so that the ends gain no kink.
        padded = np.pad(y, margin, "reflect", reflect_type="odd")
        moved = np.array([padded[margin + lag : margin + lag + len(y)] for lag in lags])
        return shapes.project(apply_steps(view, moved))[1]

    # Most spectra are not shifted, and a step of one point either way shows that.
    still, ahead, behind = unexplained([0, 1, -1])
    if min(ahead, behind) >= still:
        return 0
    lags = ((1 if ahead < behind else -1) * LAGS[len(y) > 10 * LAGS]).tolist() or [0]
    left = unexplained(lags)
    return int(lags[left.argmin()]) if left.min() < (1 - LEAST_EXPLAINED) * still else 0


def differing_regions(model: Model, y: Floats, own: int) -> Regions:
    """The stretches of the axis that differ most from a class, the worst first."""
    view, x = model.manifest.novelty.view, model.axis.x
    surprise = model.shapes.surprise(apply_steps(view, y[None])[0], own)
    edges = np.unique(np.linspace(0, len(surprise), SEGMENTS + 1).astype(int))
    shares = np.add.reduceat(surprise, edges[:-1])
    marked = np.r_[False, shares >= shares.max() / 3, False]
    runs = np.flatnonzero(np.diff(marked)).reshape(-1, 2).tolist()
    runs.sort(key=lambda run: -shares[run[0] : run[1]].sum())
    stretches = (
        x[source_points(view, edges[start]) : source_points(view, edges[stop]) + 1]
        for start, stop in runs[:MOST_REGIONS]
    )
    return tuple((float(each.min()), float(each.max())) for each in stretches)
