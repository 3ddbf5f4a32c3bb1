"""The axis, the quantity and the correction that a set of training spectra have in common."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from msgspec.structs import replace

from assayd.analysis.measurement import Prepared, Target, UnusableError, describe_range, onto_axis
from assayd.analysis.preparation import prepare
from assayd.arrays import Floats
from assayd.errors import ConfigurationError, RefusedError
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
LAMP_CONTRAST = 0.2  # of its mean; a dark is flatter
# Correlations with the background. The raw channels of real files reach at least one of them.
LEAST_SHARED_SHAPE, LEAST_SHARED_SLOPE = 0.6, 0.2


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
    if (removes := selection.remove_continuum) is None:
        removes = correction == "subtraction"
    width = continuum_width(len(axis.x)) if removes else None
    signal = replace(signal, quantity=quantity, correction=correction, continuum_points=width)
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
    stated = {example.measurement.spectrum.y_kind: example.source for example in examples}
    finished = [kind for kind in stated if kind not in (None, *UNCORRECTED)]
    if target.signal.quantity.kind is None and len(finished) > 1:  # nothing would be converted
        one, other, *_ = finished
        raise RefusedError(
            f"{stated[one]} holds {one} and {stated[other]} holds {other}, but the model's other "
            "files do not say; train with --y-kind, or export all as one quantity."
        )
    prepared = []
    for example in examples:
        try:
            prepared.append(prepare(example.measurement, target, rules))
            if target.typical is None and prepared[-1].correction != "none":
                _require_raw(example, target, rules)
        except UnusableError as error:
            cause = str(error).partition(";")[0]
            raise RefusedError(
                f"{example.source}: {cause[0].lower()}{cause[1:]}; correct it or remove it."
            ) from None
    return prepared


def _require_raw(example: Example, target: Target, rules: FileRules) -> None:
    """With no model yet to compare it with, a raw spectrum is known by its lamp's shape."""
    spectrum = example.measurement.spectrum
    if spectrum.y_kind or rules.y_kind:
        return
    for background, *_ in example.measurement.backgrounds:
        sample, light = (
            onto_axis(each, "A spectrum", target, rules).values
            for each in (spectrum, background.load())
        )
        is_lamp = background.role == "background" and light.std() > LAMP_CONTRAST * light.mean()
        if (
            is_lamp
            and _correlation(sample, light) < LEAST_SHARED_SHAPE
            and _correlation(np.diff(sample), np.diff(light)) < LEAST_SHARED_SLOPE
        ):
            raise RefusedError(
                f"{example.source} lacks the shape of its background {background.stamp.file}, so "
                "it may be corrected already; say what the files hold with --y-kind, such as "
                "absorbance, single_beam or counts."
            )


def _correlation(one: Floats, other: Floats) -> float:
    return float(np.cov(one, other, bias=True)[0, 1] / (one.std() * other.std() + 1e-300))


def _shared_axis(
    usual: Example, examples: Sequence[Example], signal: Signal, selection: Selection
) -> Floats:
    x, unit = usual.measurement.spectrum.x, signal.x_unit
    own_x, x = x, x[selection.points_of(x)]
    if len(np.unique(x)) < LEAST_POINTS <= len(np.unique(own_x)):
        raise ConfigurationError(
            f"--range and --exclude leave {len(np.unique(x))} points, and a model needs "
            f"{LEAST_POINTS}; keep more of the axis."
        )
    if len(np.unique(x)) < LEAST_POINTS:
        raise RefusedError(
            f"{usual.source} has {len(np.unique(x))} points, and a model needs {LEAST_POINTS}; "
            "export whole spectra."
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
