"""The axis, the quantity and the correction that a set of training spectra have in common."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from msgspec.structs import replace

from assayd.analysis.measurement import Prepared, Target, UnusableError, describe_range
from assayd.analysis.preparation import prepare
from assayd.arrays import Floats
from assayd.errors import RefusedError
from assayd.models.manifest import Signal
from assayd.preprocessing.continuum import continuum_width
from assayd.preprocessing.resampling import Axis
from assayd.preprocessing.units import UNCORRECTED, Quantity, convert_axis, quantity_of
from assayd.rules import FileRules
from assayd_train.dataset.listing import Example
from assayd_train.dataset.selection import Selection

LEAST_POINTS = 8
# Axes that differ a little are cut to what they share. Beyond that, a file is more likely wrong.
LEAST_OVERLAP = 0.8


def common_target(examples: Sequence[Example], rules: FileRules, selection: Selection) -> Target:
    """That of the most usual kind of spectrum among them."""
    spectra = [example.measurement.spectrum for example in examples]
    shapes = [(len(each.x), each.x[0], each.x[-1], each.x_unit, each.y_kind) for each in spectra]
    usual = examples[shapes.index(Counter(shapes).most_common(1)[0][0])]
    spectrum = usual.measurement.spectrum
    signal = Signal(x_unit=spectrum.x_unit or rules.x_unit, shots=selection.shots)
    axis = Axis(_shared_axis(usual, examples, signal, selection))
    kind = spectrum.y_kind or rules.y_kind
    correction = prepared_for(Target(axis, signal, None), [usual], rules)[0].correction
    quantity = quantity_of(spectrum.y, kind, spectrum.percent)
    if correction == "ratio":
        quantity = Quantity("absorbance")
    elif correction == "subtraction" and kind not in UNCORRECTED:
        quantity = Quantity("counts")
    removes = selection.remove_continuum
    width = continuum_width(len(axis.x))
    signal = replace(
        signal,
        quantity=quantity,
        correction=correction,
        continuum_points=width
        if removes or (removes is None and correction == "subtraction")
        else None,
    )
    return Target(axis, instrument_of(examples, signal), None)


def instrument_of(examples: Sequence[Example], signal: Signal) -> Signal:
    """`signal`, with the serial numbers and the resolution that the examples state."""
    spectra = [example.measurement.spectrum for example in examples]
    stated = Counter(each.resolution for each in spectra if each.x_unit == signal.x_unit)
    return replace(
        signal,
        serials=tuple(sorted({each.serial for each in spectra if each.serial})),
        resolution=max(filter(None, stated), key=stated.__getitem__, default=None),
    )


def prepared_for(target: Target, examples: Sequence[Example], rules: FileRules) -> list[Prepared]:
    prepared = []
    for example in examples:
        try:
            prepared.append(prepare(example.measurement, target, rules))
        except UnusableError as error:
            cause = str(error).partition(";")[0]
            raise RefusedError(
                f"{example.source}: {cause[0].lower()}{cause[1:]}; correct it or remove it."
            ) from None
    return prepared


def _shared_axis(
    usual: Example, examples: Sequence[Example], signal: Signal, selection: Selection
) -> Floats:
    x, unit = usual.measurement.spectrum.x, signal.x_unit
    own_x, x = x, x[selection.points_of(x)]
    if len(np.unique(x)) < LEAST_POINTS:
        raise RefusedError(
            f"{usual.source} has {len(np.unique(x))} points, and a model needs {LEAST_POINTS}; "
            "export whole spectra, and keep more of them."
        )
    slack = np.median(np.abs(np.diff(x))) / 10  # for rounding
    shared = np.ones(len(x), bool)
    for example in examples:
        spectrum = example.measurement.spectrum
        if spectrum.x is own_x or (own := convert_axis(spectrum.x, spectrum.x_unit, unit)) is None:
            continue
        shared &= (x >= own.min() - slack) & (x <= own.max() + slack)
        if shared.mean() < LEAST_OVERLAP:
            raise RefusedError(
                f"The axes do not overlap enough: {example.source} covers "
                f"{describe_range(own.min(), own.max(), unit)}, but {usual.source} covers "
                f"{describe_range(x.min(), x.max(), unit)}; export all over one range, in one unit."
            )
    return x[shared]
