"""Class scores to probabilities."""

import numpy as np

from assayd.arrays import Floats


def probabilities(scores: Floats, gain: float) -> Floats:
    """The softmax of `gain * scores`, row by row. Training fits the gain to left-out scores."""
    odds = np.exp(gain * (scores - scores.max(axis=1, keepdims=True)))
    shares: Floats = odds / odds.sum(axis=1, keepdims=True)
    return shares
