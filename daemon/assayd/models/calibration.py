"""Class scores to probabilities."""

import numpy as np

from assayd.arrays import Floats


def probabilities(scores: Floats, gain: float) -> Floats:
    """The softmax of `gain * scores`, over the classes. Training fits the gain.

    `scores` is `[spectra, classes]`, or `[spectra, members, classes]`. Members are averaged after
    the softmax, so that one who disagrees lowers the confidence however sure the others are.
    """
    odds = np.exp(gain * (scores - scores.max(axis=-1, keepdims=True)))
    shares: Floats = odds / odds.sum(axis=-1, keepdims=True)
    return shares.mean(axis=1) if scores.ndim == 3 else shares
