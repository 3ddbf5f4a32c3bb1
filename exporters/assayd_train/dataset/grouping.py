"""Which spectra are one sample, and so must never lie on both sides of a validation."""

from collections import Counter
from collections.abc import Hashable, Sequence

import numpy as np
from blake3 import blake3

from assayd.arrays import Floats, Integers
from assayd.errors import RefusedError

LEAST_GROUPS = 3  # one to test on, one to choose on, and one to fit on


def numbered(keys: Sequence[Hashable]) -> Integers:
    """For each key, the row at which it first occurs."""
    first: dict[Hashable, int] = {}
    return np.array([first.setdefault(key, row) for row, key in enumerate(keys)])


def numbered_by_values(spectra: Floats) -> Integers:
    """For each spectrum, the row of its first exact copy."""
    return numbered([blake3(row.tobytes()).digest() for row in spectra])


def joined(*groupings: Integers) -> Integers:
    """The finest grouping in which rows are together if they are in any of the `groupings`."""
    groups = np.arange(len(groupings[0]))
    while True:
        before = groups
        for grouping in groupings:
            lowest = np.full(grouping.max() + 1, len(groups))
            np.minimum.at(lowest, grouping, groups)
            groups = lowest[grouping]
        if (groups == before).all():
            return groups


def group_spectra(
    labels: Sequence[str], given: Sequence[str | None], shots_of: Sequence[str], copies: Integers
) -> tuple[Integers, set[str]]:
    """Each spectrum's group, and the classes whose replicates may be in different groups.

    `copies` numbers the spectra by their values. A class that is all one group could not be
    validated, so it is split by file, or failing that by spectrum.
    """
    names = np.array(labels)
    ungrouped = set(labels) - {label for label, group in zip(labels, given, strict=True) if group}
    rows = np.arange(len(labels))
    ties = [numbered([group or row for row, group in enumerate(given)]), numbered(shots_of), copies]
    for loosened in (0, 1, None):
        groups = joined(*ties)
        counts = Counter(label for label, _ in set(zip(labels, groups.tolist(), strict=True)))
        single = sorted(label for label, count in counts.items() if count == 1)
        if single and loosened is None:
            raise RefusedError(
                f'The class "{single[0]}" has only one spectrum, or only copies of one; add '
                "spectra of other samples of it, or remove it."
            )
        if single and loosened is not None:
            ungrouped.update(single)
            ties[loosened] = np.where(np.isin(names, single), rows + len(rows), ties[loosened])
    if (count := len(set(groups.tolist()))) < LEAST_GROUPS:
        raise RefusedError(
            f"The spectra come from {count} groups, and validation needs {LEAST_GROUPS}; add "
            "spectra of other samples."
        )
    return groups, ungrouped
