"""Removing the broad glow of a plasma from under its emission lines."""

import numpy as np

from assayd.arrays import Floats

BLOCKS = 64  # across the spectrum: far wider than a line, and narrower than the continuum's shape


def continuum_width(points: int) -> int:
    return max(points // BLOCKS, 16)


def without_continuum(y: Floats, width: int) -> Floats:
    """`y` less a line through the lower quartile of each block of `width` points.

    Lines only add light, so a low quantile lies on the continuum even where they crowd. Unlike
    an iterated fit, this is one pass.
    """
    count = max(len(y) // width, 1)
    width = len(y) // count
    start = (len(y) - count * width) // 2
    blocks = y[start : start + count * width].reshape(count, width)
    floors = np.partition(blocks, width // 4, axis=1)[:, width // 4]
    centres = start + (width - 1) / 2 + width * np.arange(count)
    lines: Floats = y - np.interp(np.arange(len(y)), centres, floors)
    return lines
