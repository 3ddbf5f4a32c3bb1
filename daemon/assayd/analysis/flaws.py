"""Measures of what can go wrong in a detector. None depends on the material."""

import numpy as np

from assayd.arrays import Floats

NOISE_POINTS = 512  # enough to judge the noise by
SPIKE_WIDTHS = np.array([[1], [2], [3]])
LEAST_SPIKE = 3.0  # lower ones are not worth finding


def noise_levels(spectra: Floats) -> Floats:
    """The upper quartile of how far points lie off the line through their neighbours."""
    stride = -(-spectra.shape[1] // NOISE_POINTS)
    bends = np.abs(spectra[:, :-2:stride] - 2 * spectra[:, 1:-1:stride] + spectra[:, 2::stride])
    rank = 3 * bends.shape[1] // 4
    bends.partition(rank, axis=1)
    return bends[:, rank] / 2


def clipped_points(y: Floats) -> int:
    """How many points, beyond the first, form a flat top."""
    top = y == y.max()
    count = np.count_nonzero(top)
    if 1 < count < len(y):
        # Rounding makes ties too, but at a round top the next level down has a third as many.
        below = y[~top]
        count -= 3 * (np.count_nonzero(below == below.max()) - 1)
    return max(int(count) - 1, 0) if count < len(y) else 0


def spike_heights(spectra: Floats, floors: Floats) -> Floats:
    """Each spectrum's highest jump that is taken back within three points, over its shoulders.

    A real line, however narrow, rises on one side and falls on the other.
    `floors` is the slope that noise gives.
    """
    steps = spectra[:, 1:] - spectra[:, :-1]
    heights = np.zeros(len(spectra))
    steep = np.flatnonzero(np.abs(steps) > LEAST_SPIKE * floors[:, None])
    if len(steep) == 0:
        return heights
    rows, at = np.divmod(steep, steps.shape[1])
    # Flat beyond the ends, where there is no shoulder to see.
    padded = np.zeros((len(steps), steps.shape[1] + 5))
    padded[:, 1:-4] = steps
    flat, at = padded.ravel(), rows * padded.shape[1] + at + 1
    up, down = flat[at], flat[at + SPIKE_WIDTHS]
    shoulders = np.abs(flat[at - 1] - flat[at + SPIKE_WIDTHS + 1]) + floors[rows]
    returned = np.minimum(np.abs(up), -np.sign(up) * down)
    np.maximum.at(heights, rows, (returned / shoulders).max(axis=0))
    return heights
