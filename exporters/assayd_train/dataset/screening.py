"""Finding the training spectra that would teach a model something wrong."""

import numpy as np

from assayd.arrays import Floats
from assayd_train.dataset.grouping import LEAST_GROUPS
from assayd_train.validation import Partition

DISTANCE_FACTOR = 3.0


def find_outliers(spectra: Floats, partition: Partition) -> dict[int, str]:
    """The rows to drop, each with its reason.

    The broad-learning paper's rule: a spectrum is an outlier when its distance to its class's mean
    is more than 3 times the mean of those distances.
    """
    flat = np.ptp(spectra, axis=1) == 0
    outliers = dict.fromkeys(np.flatnonzero(flat).tolist(), "it is flat")
    for own in range(partition.class_count):
        rows = np.flatnonzero((partition.classes == own) & ~flat)
        if len(rows) == 0:
            continue
        distances = np.linalg.norm(spectra[rows] - spectra[rows].mean(axis=0), axis=1)
        far = distances > DISTANCE_FACTOR * distances.mean()
        # With one group left, the class could no longer be validated.
        if len(set(partition.groups[rows[~far]].tolist())) >= LEAST_GROUPS - 1:
            for row, distance in zip(rows[far].tolist(), distances[far], strict=True):
                outliers[row] = (
                    f"{distance / distances.mean():.1f} times its class's mean distance from the "
                    f"class mean (limit {DISTANCE_FACTOR:g})"
                )
    return dict(sorted(outliers.items()))
