"""Finding the training spectra that would teach a model something wrong."""

from collections.abc import Callable

import numpy as np

from assayd.arrays import Floats
from assayd_train.dataset.grouping import LEAST_GROUPS
from assayd_train.network.ridge import principal_axes
from assayd_train.validation import Partition

DISTANCE_FACTOR = 3.0
EXPLAINED, CONFIDENCE = 0.95, 0.99  # of Hotelling's T2


def by_distance(centred: Floats) -> dict[int, str]:
    """The broad-learning paper's rule: more than 3 times the mean distance from the class mean."""
    distances = np.linalg.norm(centred, axis=1)
    return {
        row: f"{distances[row] / distances.mean():.1f} times its class's mean distance from the "
        f"class mean (limit {DISTANCE_FACTOR:g})"
        for row in np.flatnonzero(distances > DISTANCE_FACTOR * distances.mean()).tolist()
    }


def by_hotelling(centred: Floats) -> dict[int, str]:
    """Hotelling's T2 on the principal components that hold 95% of the class's variance."""
    from scipy.special import betaincinv

    count = len(centred)
    squares, vectors = (part[..., ::-1] for part in principal_axes(centred))
    # With nearly as many components as spectra, every spectrum has the same T2.
    needed = int(np.sum(np.cumsum(squares) < EXPLAINED * squares.sum())) + 1
    if not (components := min(needed, count // 4, len(squares))):
        return {}
    t2 = (count - 1) * np.sum(vectors[:, :components] ** 2, axis=1)
    # These spectra made the components, so their T2 follows a beta distribution and not an F.
    share = betaincinv(components / 2, (count - components - 1) / 2, CONFIDENCE)
    limit = (count - 1) ** 2 / count * share
    return {
        row: f"Hotelling's T2 is {t2[row]:.1f} within its class (limit {limit:.1f})"
        for row in np.flatnonzero(t2 > limit).tolist()
    }


# Each is given one class's spectra less their mean, and returns the outliers with their reasons.
SCREENINGS: dict[str, Callable[[Floats], dict[int, str]]] = {
    "distance": by_distance,
    "hotelling": by_hotelling,
    "none": lambda centred: {},
}


def find_outliers(spectra: Floats, partition: Partition, screening: str) -> dict[int, str]:
    """The rows to drop, each with its reason."""
    flat = np.ptp(spectra, axis=1) == 0
    outliers = dict.fromkeys(np.flatnonzero(flat).tolist(), "it is flat")
    for own in range(partition.class_count):
        rows = np.flatnonzero((partition.classes == own) & ~flat)
        if len(rows) == 0:
            continue
        far = SCREENINGS[screening](spectra[rows] - spectra[rows].mean(axis=0))
        # With one group left, the class could no longer be validated.
        if len(set(np.delete(partition.groups[rows], list(far)).tolist())) >= LEAST_GROUPS - 1:
            outliers |= {int(rows[row]): reason for row, reason in far.items()}
    return dict(sorted(outliers.items()))
