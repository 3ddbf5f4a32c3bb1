"""A model must give the answers stored in it before it gives any other."""

import numpy as np

from assayd.analysis.analyse import analyse_prepared
from assayd.arrays import Floats
from assayd.models.manifest import Expected
from assayd.models.model import SELF_TEST, Model

# Processors and runtime versions round differently.
PROBABILITY_TOLERANCE = 5e-3
NOVELTY_TOLERANCES = 0.05, 0.05  # relative; and absolute, as a training spectrum's is all rounding


def answers_for(model: Model, spectra: Floats) -> list[Expected]:
    """What the model says about prepared spectra, in the form that a manifest keeps."""
    return [
        Expected(answer.verdict, tuple(answer.probabilities.values()), answer.novelty)
        for answer in analyse_prepared(model, spectra)
    ]


def passes_self_test(model: Model) -> bool:
    expected, found = model.manifest.self_test, answers_for(model, model.arrays[SELF_TEST])
    return len(expected) == len(found) > 0 and all(map(_agree, expected, found))


def _agree(expected: Expected, found: Expected) -> bool:
    return (
        expected.verdict == found.verdict
        and len(expected.probabilities) == len(found.probabilities)
        and np.allclose(found.probabilities, expected.probabilities, 0, PROBABILITY_TOLERANCE)
        and np.allclose(found.novelty or 0, expected.novelty or 0, *NOVELTY_TOLERANCES)
    )
