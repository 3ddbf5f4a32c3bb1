"""The ways of splitting spectra into a training and a test part. No group lies on both sides."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from assayd.arrays import Mask
from assayd.errors import RefusedError
from assayd_train.dataset.grouping import LEAST_GROUPS
from assayd_train.validation import Partition

FOLDS, THIRDS = 5, 50
NEVER_TESTED = (None, "", "-1")


class Split(NamedTuple):
    train: Mask
    test: Mask


def folds(partition: Partition, given: Sequence[str | None], rng: Generator) -> list[Mask]:
    """The folds of DATA, or else five."""
    names = sorted(name for name in set(given) if name and name not in NEVER_TESTED)
    tests = [np.array([each == name for each in given]) for name in names]
    return tests or _shuffled(partition, rng).dealt(FOLDS)


def tenfold(partition: Partition, given: Sequence[str | None], rng: Generator) -> list[Mask]:
    """Ten parts, each tested in turn. The method validates within the other nine."""
    return _shuffled(partition, rng).dealt(10)


def thirds(partition: Partition, given: Sequence[str | None], rng: Generator) -> list[Mask]:
    """Fifty times, a random third of each class's groups."""
    return [_shuffled(partition, rng).dealt(3)[turn % 3] for turn in range(THIRDS)]


PROTOCOLS: dict[str, Callable[[Partition, Sequence[str | None], Generator], list[Mask]]] = {
    "folds": folds,
    "tenfold": tenfold,
    "thirds": thirds,
}


def make_splits(
    protocol: str, partition: Partition, given: Sequence[str | None], seed: int
) -> list[Split]:
    splits = []
    for test in PROTOCOLS[protocol](partition, given, np.random.default_rng(seed)):
        # Given folds may cut through a group, or part two copies. Their other half must not train.
        train = ~np.isin(partition.groups, partition.groups[test])
        groups, classes = (
            len(set(of[train].tolist())) for of in (partition.groups, partition.classes)
        )
        if groups < LEAST_GROUPS or classes < 2:
            raise RefusedError(
                f"A split leaves {groups} groups of {classes} classes to train on, where "
                f"{LEAST_GROUPS} groups and 2 classes are needed; add samples, or choose another "
                "--protocol."
            )
        splits.append(Split(train, test))
    return splits


def _shuffled(partition: Partition, rng: Generator) -> Partition:
    groups = rng.permutation(partition.groups.max() + 1)[partition.groups]
    return Partition(partition.classes, groups, partition.class_count)
