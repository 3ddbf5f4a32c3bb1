"""What a model records of how its training spectra fared when they were left out."""

from collections.abc import Mapping

import numpy as np

from assayd.arrays import Floats, Integers
from assayd.models.manifest import ClassAccuracy, DroppedSpectrum, Suspect
from assayd.models.scorers import Scorer
from assayd_train.dataset.dataset import Dataset

SUSPECT_CONFIDENCE, MOST_SUSPECTS = 0.9, 50


def dropped_spectra(whole: Dataset, outliers: Mapping[int, str]) -> tuple[DroppedSpectrum, ...]:
    return tuple(
        DroppedSpectrum(whole.origins[row].source, whole.origins[row].label, reason)
        for row, reason in outliers.items()
    )


def suspects(dataset: Dataset, left_out: Floats) -> tuple[Suspect, ...]:
    """`left_out` holds probabilities. The most suspect spectrum comes first."""
    best, confidence = left_out.argmax(axis=1), left_out.max(axis=1)
    rows = np.flatnonzero((best != dataset.partition.classes) & (confidence >= SUSPECT_CONFIDENCE))
    return tuple(
        Suspect(origin.source, origin.label, dataset.classes[best[row]], float(confidence[row]))
        for row in sorted(rows.tolist(), key=lambda row: -confidence[row])[:MOST_SUSPECTS]
        for origin in [dataset.origins[row]]
    )


def accuracy_by_class(
    whole: Dataset, outliers: Mapping[int, str], best: Integers, scorer: Scorer
) -> tuple[ClassAccuracy, ...]:
    """`best` holds the left-out matches of the rest. New samples have outliers, so these count."""
    guesses, dropped = np.empty(len(whole.spectra), int), list(outliers)
    guesses[np.delete(np.arange(len(guesses)), dropped)] = best
    if dropped:
        guesses[dropped] = scorer(whole.spectra[dropped]).probabilities.argmax(axis=1)
    accuracy = []
    for own, label in enumerate(whole.classes):
        rows = whole.partition.classes == own
        groups = len(set(whole.partition.groups[rows].tolist()))
        right = int((guesses[rows] == own).sum())
        accuracy.append(
            ClassAccuracy(label, int(rows.sum()), groups, right, label in whole.ungrouped)
        )
    return tuple(accuracy)
