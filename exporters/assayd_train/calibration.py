"""Turning class scores into probabilities that mean what they say: softmax(gain * scores)."""

import numpy as np

from assayd.arrays import Floats
from assayd.models.calibration import probabilities
from assayd.preprocessing.steps import TINY

# Scores that are no better than chance get nearly equal probabilities, but keep their order.
LEAST_GAIN = 0.01
NEARBY = np.geomspace(0.7, 3, 50)
# Members that were chosen without a tenth of the spectra do worse than those that serve. On new
# samples every band of confidence is still right more often than it says.
SERVING_GAIN = 1.05


def fit_gain(left_out: Floats, targets: Floats) -> float:
    """The gain under which the true classes are likeliest, given left-out scores.

    The targets are softened by Laplace's rule of succession, as in Platt (1999): n right answers
    in a row support a confidence of about 1 - 1 / n, and not of 1.
    """
    count, classes = targets.shape
    softened = (count * targets + 1 / classes) / (count + 1)
    if left_out.ndim == 2:
        return _gain_of_one(left_out, softened)
    # With members the loss is not convex, but its least lies near the gain of their mean.
    gains = _gain_of_one(left_out.mean(axis=1), softened) * NEARBY
    fits = [np.vdot(softened, np.log(probabilities(left_out, gain) + TINY)) for gain in gains]
    return SERVING_GAIN * float(gains[np.argmax(fits)])


def _gain_of_one(left_out: Floats, softened: Floats) -> float:
    wanted = np.vdot(softened, left_out)
    # The loss is convex in the gain, with a slope that flattens as the gain grows, so Newton's
    # method climbs from zero to the root without overshooting by much.
    gain = 0.0
    for _ in range(50):
        weighted = probabilities(left_out, gain) * left_out
        expected = weighted.sum(axis=1)
        curvature = np.vdot(weighted, left_out) - expected @ expected
        step = (wanted - expected.sum()) / (curvature + 1e-12)
        gain = max(gain + float(step), gain / 2, LEAST_GAIN)
        if abs(step) < 1e-3 * gain or gain == LEAST_GAIN:
            break
    return gain


def calibrated_misses(left_out: Floats, targets: Floats) -> Floats:
    """How far the probabilities miss the truth. Their squares add up to the Brier score."""
    return probabilities(left_out, fit_gain(left_out, targets)) - targets
