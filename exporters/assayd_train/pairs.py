"""The samples that were measured on two instruments: do they belong together?

A transfer takes every difference within a pair for the instruments' doing, so a mistake here would
spoil the model without a sign.
"""

from collections.abc import Sequence

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

from assayd.analysis.analyse import analyse_prepared
from assayd.arrays import Floats
from assayd.errors import RefusedError
from assayd.models.model import Model
from assayd.preprocessing.steps import TINY, apply_steps
from assayd_train.dataset.listing import Example

LEAST_PAIRS = 5
SAME_ORDER = "give the same samples in the same order"
MOST_GAIN = 8.0  # between the instruments; percent against a fraction is 100
# How much worse than the best order the given one may fit. True pairs of corn and of tablets stay
# below 1.6, and pairs that are all out of step give about 10.
MOST_MISFIT = 3.0
MOST_DEPARTURE = 15.0  # of one pair's difference from the usual one, over the median departure
LEAST_SWAPPED = 1.25  # the source's median novelty over the target's


def require_partners(source: Sequence[Example], target: Sequence[Example]) -> None:
    if len(source) != len(target) or len(source) < LEAST_PAIRS:
        raise RefusedError(
            f"--source holds {len(source)} spectra and --target {len(target)}; {SAME_ORDER}, at "
            f"least {LEAST_PAIRS} and better 15."
        )
    for before, after in zip(source, target, strict=True):
        if before.label and after.label and before.label != after.label:
            raise RefusedError(
                f"{before.source} is {before.label}, but its partner {after.source} is "
                f"{after.label}; {SAME_ORDER}."
            )


def require_sound_pairs(model: Model, before: Floats, after: Floats, names: Sequence[str]) -> None:
    """`before` and `after` are `[pairs, points]`, prepared for the model."""
    if np.array_equal(before, after):
        raise RefusedError(
            "--source and --target hold the same spectra; give those of the new instrument as "
            "--target."
        )
    low, high = sorted(np.median(each.std(axis=1)) for each in (before, after))
    if high > MOST_GAIN * low:
        raise RefusedError(
            f"The values of --source and --target differ in scale by more than {MOST_GAIN:g} "
            "times; export both as the same quantity, with about the same gain."
        )
    viewed = [apply_steps(model.manifest.novelty.view, each) for each in (before, after)]
    _require_no_spoiled_pair(viewed[0], viewed[1], names)
    _require_same_order(viewed[0], viewed[1], names)
    old, new = _median_novelty(model, before), _median_novelty(model, after)
    if old > max(model.manifest.novelty.raised_novelty, LEAST_SWAPPED * new) and new <= 1:
        raise RefusedError(
            "The --target spectra are more like the model's than the --source spectra are; give "
            "those of the instrument that it was trained on as --source."
        )


def _require_no_spoiled_pair(before: Floats, after: Floats, names: Sequence[str]) -> None:
    differences = after - before
    departures = np.linalg.norm(differences - np.median(differences, axis=0), axis=1)
    # Between like instruments all departures are tiny, and one that is less so does no harm.
    between_samples = np.median(np.linalg.norm(before - before.mean(axis=0), axis=1))
    if departures.max() > max(MOST_DEPARTURE * np.median(departures), between_samples):
        raise RefusedError(
            f"{names[departures.argmax()]} differ far more than the other pairs; check that they "
            "are one sample, and measure it again or leave it out."
        )


def _require_same_order(before: Floats, after: Floats, names: Sequence[str]) -> None:
    """A sample departs from the others' mean in the same way on both instruments."""
    centred = (each - each.mean(axis=0) for each in (before, after))
    old, new = (each / (np.linalg.norm(each) + TINY) for each in centred)
    misfits = cdist(old, new, "sqeuclidean")
    best = misfits[linear_sum_assignment(misfits)]
    if misfits.trace() > MOST_MISFIT * best.sum() + TINY:
        raise RefusedError(
            f"The spectra match far better in another order, above all "
            f"{names[int((misfits.diagonal() - best).argmax())]}, which seem to be two samples; "
            f"{SAME_ORDER} and quantity, and choose samples that differ from each other."
        )


def _median_novelty(model: Model, spectra: Floats) -> float:
    answers = analyse_prepared(model, spectra)
    return float(np.median([np.inf if each.novelty is None else each.novelty for each in answers]))
