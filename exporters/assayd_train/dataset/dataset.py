"""Labelled spectra on one axis, corrected as the daemon will correct them."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import msgspec
import numpy as np

from assayd.analysis.preparation import Prepared, Target, UnusableError, describe_range, prepare
from assayd.analysis.quality import QUALITY_CHECKS, Batch
from assayd.arrays import Floats
from assayd.errors import RefusedError
from assayd.models.manifest import Signal
from assayd.preprocessing.resampling import Axis
from assayd.preprocessing.units import UNCORRECTED, Quantity, convert_axis, quantity_of
from assayd.rules import FileRules
from assayd_train.dataset.grouping import group_spectra, numbered_by_values
from assayd_train.dataset.listing import Example, list_examples
from assayd_train.validation import Partition

LEAST_POINTS = 8
# Axes that differ a little are cut to what they share. Beyond that, a file is more likely wrong.
LEAST_OVERLAP = 0.8


class Origin(msgspec.Struct, frozen=True):
    """What is known of a spectrum besides its values. `Example` explains the fields."""

    source: str
    label: str
    group: str | None
    shots_of: str
    fold: str | None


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
        if not dropped:
            return self
        rows = np.delete(np.arange(len(self.spectra)), list(dropped))
        return replace(
            self,
            spectra=self.spectra[rows],
            partition=self.partition.take(rows),
            quality=self.quality[rows],
            origins=[self.origins[row] for row in rows.tolist()],
        )


def read_dataset(data: Path, rules: FileRules, group_pattern: str | None = None) -> Dataset:
    """The spectra of DATA, on the axis and in the quantity that most of them have."""
    examples = list_examples(data, rules, group_pattern)
    target = _common_target(examples, rules)
    return labelled(target.axis.x, target.signal, *_columns(examples, target, rules))


def extended(
    old: Dataset, examples: Sequence[Example], rules: FileRules, target: Target
) -> Dataset:
    """`old`, followed by the examples as they are prepared for its `target`."""
    spectra, quality, origins = _columns(examples, target, rules)
    spectra, quality = np.vstack([old.spectra, spectra]), np.vstack([old.quality, quality])
    return labelled(old.axis, old.signal, spectra, quality, [*old.origins, *origins])


def labelled(
    axis: Floats, signal: Signal, spectra: Floats, quality: Floats, origins: Sequence[Origin]
) -> Dataset:
    """Number the classes and the groups of prepared spectra."""
    labels = [origin.label for origin in origins]
    classes, copies = _classes(labels), numbered_by_values(spectra)
    groups, ungrouped = group_spectra(
        labels, [each.group for each in origins], [each.shots_of for each in origins], copies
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


def _columns(
    examples: Sequence[Example], target: Target, rules: FileRules
) -> tuple[Floats, Floats, list[Origin]]:
    prepared = [_prepared(example, target, rules) for example in examples]
    for each in prepared:
        each.values = each.values.astype(np.float32).astype(float)  # what the graph will be given
    batch = Batch(prepared)
    quality = np.column_stack([check.measure(batch) for check in QUALITY_CHECKS])
    origins = [Origin(one.source, one.label, one.group, one.shots_of, one.fold) for one in examples]
    return batch.spectra, quality, origins


def _classes(labels: Sequence[str]) -> tuple[str, ...]:
    classes, spellings = tuple(sorted(set(labels))), dict[str, str]()
    for label in classes:
        if (other := spellings.setdefault(label.casefold(), label)) != label:
            raise RefusedError(
                f'The labels "{other}" and "{label}" differ only in letter case; spell them alike '
                "if they are one class, or more differently if they are two."
            )
    return classes


def _prepared(example: Example, target: Target, rules: FileRules) -> Prepared:
    try:
        return prepare(example.measurement, target, rules)
    except UnusableError as error:
        cause = str(error).partition(";")[0]
        raise RefusedError(
            f"{example.source}: {cause[0].lower()}{cause[1:]}; correct it or remove it."
        ) from None


def _common_target(examples: Sequence[Example], rules: FileRules) -> Target:
    spectra = [example.measurement.spectrum for example in examples]
    shapes = [(len(each.x), each.x[0], each.x[-1], each.x_unit, each.y_kind) for each in spectra]
    usual = examples[shapes.index(Counter(shapes).most_common(1)[0][0])]
    spectrum = usual.measurement.spectrum
    signal = Signal(x_unit=spectrum.x_unit or rules.x_unit)
    axis = Axis(_shared_axis(usual, examples, signal))
    kind = spectrum.y_kind or rules.y_kind
    correction = _prepared(usual, Target(axis, signal, None), rules).correction
    if correction == "ratio":
        quantity = Quantity("absorbance")
    else:
        quantity = quantity_of(spectrum.y, kind, spectrum.percent)
    if correction == "subtraction" and kind not in UNCORRECTED:
        quantity = Quantity("counts")
    signal = msgspec.structs.replace(signal, quantity=quantity, correction=correction)
    return Target(axis, signal, None)


def _shared_axis(usual: Example, examples: Sequence[Example], signal: Signal) -> Floats:
    x, unit = usual.measurement.spectrum.x, signal.x_unit
    if len(np.unique(x)) < LEAST_POINTS:
        raise RefusedError(
            f"{usual.source} has {len(np.unique(x))} points, and a model needs {LEAST_POINTS}; "
            "export whole spectra."
        )
    slack = np.median(np.abs(np.diff(x))) / 10  # for rounding
    shared = np.ones(len(x), bool)
    for example in examples:
        spectrum = example.measurement.spectrum
        if spectrum.x is x or (own := convert_axis(spectrum.x, spectrum.x_unit, unit)) is None:
            continue
        shared &= (x >= own.min() - slack) & (x <= own.max() + slack)
        if shared.mean() < LEAST_OVERLAP:
            raise RefusedError(
                f"The axes do not overlap enough: {example.source} covers "
                f"{describe_range(own.min(), own.max(), unit)}, but {usual.source} covers "
                f"{describe_range(x.min(), x.max(), unit)}; export all over one range, in one unit."
            )
    return x[shared]
