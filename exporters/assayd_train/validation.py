"""How spectra are left out for validation. The replicates of one sample always go together."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.random import Generator

from assayd.arrays import Floats, Integers, Mask

FOLDS = 10


@dataclass(frozen=True, eq=False)
class Partition:
    """Each spectrum's class and group, both as numbers."""

    classes: Integers
    groups: Integers
    class_count: int

    @cached_property
    def targets(self) -> Floats:
        """`[spectra, classes]`: 1 for a spectrum's class and 0 for the others."""
        return np.eye(self.class_count)[self.classes]

    @cached_property
    def members(self) -> list[Integers]:
        """The rows of each group, class by class."""
        order = np.argsort(self.groups, kind="stable")
        members = np.split(order, np.flatnonzero(np.diff(self.groups[order])) + 1)
        return sorted(members, key=lambda rows: int(self.classes[rows[0]]))

    @cached_property
    def blocks(self) -> list[Integers]:
        """The rows again, as one `[groups, size]` array per size, for batched algebra."""
        sizes = sorted({len(rows) for rows in self.members})
        return [np.array([rows for rows in self.members if len(rows) == size]) for size in sizes]

    @cached_property
    def folds(self) -> list[Mask]:
        return self.dealt(FOLDS)

    def dealt(self, most: int) -> list[Mask]:
        """Whole groups, dealt out in turn so that every fold gets its share of each class."""
        count = min(most, len(self.members))
        fold_of_row = np.empty(len(self.groups), int)
        for turn, rows in enumerate(self.members):
            fold_of_row[rows] = turn % count
        return [fold_of_row == fold for fold in range(count)]

    def take(self, rows: Integers | Mask) -> "Partition":
        return Partition(self.classes[rows], self.groups[rows], self.class_count)

    def sample(self, most: int, rng: Generator) -> Integers:
        """At most `most` rows, shared evenly among the classes and within each among its groups."""
        if len(self.classes) <= most:
            return np.arange(len(self.classes))
        rows = rng.permutation(len(self.classes))
        for kind in (self.groups, self.classes):
            rows = rows[np.argsort(_occurrence(kind[rows]), kind="stable")]
        return np.sort(rows[:most])


def _occurrence(values: Integers) -> Integers:
    """How often each value has been seen before."""
    order = np.argsort(values, kind="stable")
    seen = np.empty(len(values), int)
    seen[order] = np.arange(len(values)) - np.searchsorted(values[order], values[order])
    return seen
