"""Labelled spectra on one axis, corrected as the daemon will correct them."""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import msgspec
import numpy as np

from assayd.analysis.measurement import Prepared, Target
from assayd.analysis.quality import BATCH_VALUES, QUALITY_CHECKS, Batch
from assayd.arrays import Floats, Integers
from assayd.errors import RefusedError
from assayd.models.manifest import Signal
from assayd.rules import FileRules
from assayd_train.dataset.form import common_target, instrument_of, prepared_for
from assayd_train.dataset.grouping import group_spectra, numbered, numbered_by_values
from assayd_train.dataset.listing import Example, list_examples
from assayd_train.dataset.replicates import find_replicates
from assayd_train.dataset.selection import Selection
from assayd_train.validation import Partition


class Origin(msgspec.Struct, frozen=True):
    """What is known of a spectrum besides its values. `Example` explains the fields."""

    source: str
    label: str
    group: str | None
    shots_of: str
    fold: str | None
    file: str = ""
    file_hash: str | None = None
    found_replicate: str | None = None  # the same for spectra that were found to be replicates


@dataclass(frozen=True, eq=False)
class Dataset:
    axis: Floats
    signal: Signal
    classes: tuple[str, ...]
    ungrouped: frozenset[str]  # classes whose replicates may be in different groups
    duplicates: int
    # One entry per spectrum:
    spectra: Floats  # [spectra, points]
    partition: Partition
    quality: Floats  # [spectra, checks]: what each of `QUALITY_CHECKS` measures
    origins: Sequence[Origin]

    def without(self, dropped: Collection[int]) -> "Dataset":
        return self.take(np.delete(np.arange(len(self.spectra)), list(dropped)))

    def sample(self, most: int, least_per_class: int, rng: np.random.Generator) -> "Dataset":
        """At most `most` spectra, unless that would leave each class too few."""
        return self.take(self.partition.sample(max(most, least_per_class * len(self.classes)), rng))

    def take(self, rows: Integers) -> "Dataset":
        """`rows` rise, and repeat none."""
        if len(rows) == len(self.spectra):
            return self
        return replace(
            self,
            spectra=self.spectra[rows],
            partition=self.partition.take(rows),
            quality=self.quality[rows],
            origins=[self.origins[row] for row in rows.tolist()],
        )


def read_dataset(
    data: Path,
    rules: FileRules,
    group_pattern: str | None = None,
    selection: Selection | None = None,
) -> Dataset:
    """The spectra of DATA, on the axis and in the quantity that most of them have."""
    selection = selection or Selection()
    examples = list_examples(data, rules, group_pattern, selection.shots)
    target = common_target(examples, rules, selection)
    return labelled(target.axis.x, target.signal, *_columns(examples, target, rules))


def extended(
    old: Dataset, examples: Sequence[Example], rules: FileRules, target: Target
) -> Dataset:
    """`old`, followed by the examples as they are prepared for its `target`."""
    spectra, quality, origins = _columns(examples, target, rules)
    spectra, quality = np.vstack([old.spectra, spectra]), np.vstack([old.quality, quality])
    serials = {*old.signal.serials, *instrument_of(examples, old.signal).serials}
    signal = msgspec.structs.replace(old.signal, serials=tuple(sorted(serials)))
    return labelled(old.axis, signal, spectra, quality, [*old.origins, *origins])


def labelled(
    axis: Floats, signal: Signal, spectra: Floats, quality: Floats, origins: Sequence[Origin]
) -> Dataset:
    """Number the classes and the groups of prepared spectra."""
    labels = [origin.label for origin in origins]
    classes, copies = _classes(labels), numbered_by_values(spectra)
    groups, ungrouped = group_spectra(
        labels,
        [each.group for each in origins],
        [each.found_replicate or each.shots_of for each in origins],
        copies,
    )
    return Dataset(
        axis=axis,
        signal=signal,
        classes=classes,
        ungrouped=frozenset(ungrouped),
        duplicates=len(copies) - len(set(copies.tolist())),
        spectra=spectra,
        partition=Partition(np.array(list(map(classes.index, labels))), groups, len(classes)),
        quality=quality,
        origins=origins,
    )


def measured(prepared: Sequence[Prepared]) -> tuple[Floats, Floats]:
    """The `spectra` and the `quality` of a dataset."""
    spectra = np.empty((len(prepared), len(prepared[0].values)))
    for row, each in zip(spectra, prepared, strict=True):
        row[:] = each.values.astype(np.float32)  # what the graph will be given
        each.values = row
    size = max(1, BATCH_VALUES // spectra.shape[1])
    batches = (Batch(prepared[start : start + size]) for start in range(0, len(prepared), size))
    quality = [np.column_stack([check.measure(b) for check in QUALITY_CHECKS]) for b in batches]
    return spectra, np.vstack(quality)


def _columns(
    examples: Sequence[Example], target: Target, rules: FileRules
) -> tuple[Floats, Floats, list[Origin]]:
    spectra, quality = measured(prepared_for(target, examples, rules))
    found = _unmarked_replicates(examples, spectra)
    origins = [
        Origin(
            *(one.source, one.label, one.group, one.shots_of, one.fold),
            *(one.export.file, one.export.file_hash, found.get(row)),
        )
        for row, one in enumerate(examples)
    ]
    return spectra, quality, origins


def _unmarked_replicates(examples: Sequence[Example], spectra: Floats) -> dict[int, str]:
    """By row, a name for its sample. Only spectra that stand alone are searched."""
    shots, alone = Counter(one.shots_of for one in examples), defaultdict[str, list[int]](list)
    for row, one in enumerate(examples):
        if not one.group and shots[one.shots_of] == 1:
            alone[one.label].append(row)
    found = {}
    for rows in alone.values():
        firsts = numbered(find_replicates(spectra[rows]).tolist())
        for place in np.flatnonzero(np.bincount(firsts)[firsts] > 1).tolist():
            found[rows[place]] = examples[rows[firsts[place]]].shots_of
    return found


def _classes(labels: Sequence[str]) -> tuple[str, ...]:
    classes, spellings = tuple(sorted(set(labels))), dict[str, str]()
    for label in classes:
        if (other := spellings.setdefault(label.casefold(), label)) != label:
            raise RefusedError(
                f'The labels "{other}" and "{label}" differ only in letter case; spell them alike '
                "if they are one class, or more differently if they are two."
            )
    return classes
