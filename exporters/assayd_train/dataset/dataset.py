"""Labelled spectra on one axis, corrected as the daemon will correct them."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import msgspec
import numpy as np
from blake3 import blake3

from assayd.analysis.preparation import Prepared, Target, UnusableError, describe_range, prepare
from assayd.arrays import Floats, Mask
from assayd.errors import RefusedError
from assayd.models.manifest import Signal
from assayd.preprocessing.resampling import Axis
from assayd.preprocessing.units import UNCORRECTED, Quantity, convert_axis, quantity_of
from assayd.rules import FileRules
from assayd_train.dataset.grouping import group_spectra, numbered
from assayd_train.dataset.listing import Example, list_examples
from assayd_train.validation import Partition

LEAST_POINTS = 8
# Axes that differ a little are cut to what they share. Beyond that, a file is more likely wrong.
LEAST_OVERLAP = 0.8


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
    examples: Sequence[Example]
    prepared: Sequence[Prepared]

    def take(self, kept: Mask) -> "Dataset":
        rows = np.flatnonzero(kept)
        return replace(
            self,
            spectra=self.spectra if kept.all() else self.spectra[rows],
            partition=self.partition.take(rows),
            examples=[self.examples[row] for row in rows],
            prepared=[self.prepared[row] for row in rows],
        )


def read_dataset(data: Path, rules: FileRules, group_pattern: str | None = None) -> Dataset:
    return assemble(list_examples(data, rules, group_pattern), rules)


def assemble(
    examples: Sequence[Example], rules: FileRules, target: Target | None = None
) -> Dataset:
    """Bring the examples to `target`, or else to the axis and quantity that most of them have."""
    target = target or _common_target(examples, rules)
    prepared = [_prepared(example, target, rules) for example in examples]
    spectra = np.empty((len(prepared), len(target.axis.x)))
    for row, each in zip(spectra, prepared, strict=True):
        row[:] = each.values.astype(np.float32)  # what the graph will be given
        each.values = row
    labels = [example.label for example in examples]
    classes = _classes(labels)
    copies = numbered([blake3(row.tobytes()).digest() for row in spectra])
    groups, ungrouped = group_spectra(
        labels, [each.group for each in examples], [each.shots_of for each in examples], copies
    )
    return Dataset(
        axis=target.axis.x,
        signal=target.signal,
        classes=classes,
        ungrouped=frozenset(ungrouped),
        duplicates=len(copies) - len(set(copies.tolist())),
        spectra=spectra,
        partition=Partition(np.array(list(map(classes.index, labels))), groups, len(classes)),
        examples=examples,
        prepared=prepared,
    )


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
