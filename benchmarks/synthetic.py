"""Synthetic spectra of any size, for timing."""

import numpy as np

CLASSES = 5


def synthetic(count, points, width=0.03):
    """Sums of bands whose heights differ a little by class, so that classes overlap."""
    rng, x = np.random.default_rng(0), np.linspace(0, 1, points)
    bands = np.exp(-(((x - rng.random((60, 1))) / width) ** 2))
    classes = np.arange(count) % CLASSES
    heights = rng.normal(1, 0.04, (CLASSES, 60))[classes] + rng.normal(0, 0.08, (count, 60))
    return heights @ bands + rng.normal(0, 0.003, (count, points)), classes
