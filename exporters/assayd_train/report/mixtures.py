"""How `lrsc` explains some training spectra by the other groups."""

from dataclasses import dataclass

import numpy as np

from assayd.arrays import Floats
from assayd.models.dictionary import Dictionary
from assayd_train.dataset.dataset import Dataset
from assayd_train.methods.lrsc import left_out_mixture


@dataclass(frozen=True, eq=False)
class Mixture:
    kind: str
    source: str
    own: int
    coefficients: Floats  # [atoms]
    residuals: Floats  # [classes]


def example_mixtures(dictionary: Dictionary, dataset: Dataset, left_out: Floats) -> list[Mixture]:
    """Chosen by rank, so that the page shows the worst case too."""
    partition = dataset.partition
    is_own = partition.targets == 1
    order = np.argsort(left_out[is_own] - np.where(is_own, -np.inf, left_out).max(axis=1))
    rows = {"clearest": order[-1], "median": order[len(order) // 2], "worst": order[0]}
    mixtures = []
    for kind, row in rows.items():
        found, residuals = left_out_mixture(dictionary, partition, [dictionary.stop], row)
        source, own = dataset.origins[row].source, int(partition.classes[row])
        mixtures.append(Mixture(kind, source, own, found[0], residuals[0]))
    return mixtures
