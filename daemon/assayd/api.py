"""assayd from Python. `assayd classify` is these functions, with options and printing."""

import time
from collections.abc import Iterable
from os import PathLike
from pathlib import Path
from typing import TypeAlias

import numpy as np
from msgspec.structs import replace
from numpy.typing import ArrayLike

from assayd import loading
from assayd.analysis.analyse import analyse, refusal
from assayd.analysis.backgrounds import Background, Backgrounds, Stamp
from assayd.analysis.conformity import class_named
from assayd.analysis.measurement import Measurement
from assayd.analysis.source import Source
from assayd.arrays import Floats
from assayd.batches import classify_in_batches
from assayd.errors import ConfigurationError, FormatError, RefusedError
from assayd.models.model import Model
from assayd.reading import read_declarations, read_export
from assayd.result import Answer, Result
from assayd.rules import FileRules, Role
from assayd.spectrum import Spectrum

File: TypeAlias = str | PathLike[str]

NO_SAMPLE = "This is a background and no sample; pass it as `background`."


def read_spectra(file: File) -> tuple[Spectrum, ...]:
    """The spectra in an instrument's file or a wide table, with values as the file stores them."""
    if isinstance(contents := read_export(Path(file)).contents, str):
        raise FormatError(contents)
    return contents.spectra


def load_model(file: File, *, min_confidence: float | None = None) -> Model:
    """The model in a `.assay` file, once it has matched its hashes and passed its self-test."""
    if min_confidence is not None and not 0 <= min_confidence <= 1:
        raise ConfigurationError(
            f"The minimum confidence is {min_confidence}; give a probability, from 0 to 1."
        )
    model = loading.load_model(Path(file))
    model.overrule_min_confidence(min_confidence)
    return model


def classify_files(
    model: Model,
    files: File | Iterable[File],
    *,
    background: File | None = None,
    dark: File | None = None,
    expect: str | None = None,
    rules: FileRules | None = None,
) -> list[Result]:
    """One result per spectrum, in order. A file that cannot be read gets a `bad_measurement`.

    Backgrounds among the files correct the others, unless `background` or `dark` is given.
    `expect` is the class that every sample is declared to be.
    """
    paths = [Path(each) for each in ([files] if isinstance(files, str | PathLike) else files)]
    source = source_for(model, rules or FileRules(), background, dark, expect)
    return [each for batch in classify_in_batches(paths, source, model) for each in batch.results]


def classify_spectra(
    model: Model,
    spectra: Spectrum | Iterable[Spectrum],
    *,
    background: Spectrum | None = None,
    dark: Spectrum | None = None,
    rules: FileRules | None = None,
) -> list[Answer]:
    """One answer per spectrum, in order, each corrected, resampled and checked as a file's is."""
    rules, stamp = rules or FileRules(), Stamp(time.time(), "")
    given: dict[Role, Spectrum | None] = {"background": background, "dark": dark}
    fixed = [_held(each, role, stamp.time) for role, each in given.items() if each]
    paired = Backgrounds(rules, fixed).paired_with(stamp)
    every = list(map(_checked, [spectra] if isinstance(spectra, Spectrum) else spectra))
    answers = analyse(model, [Measurement(each, paired) for each in every], rules)
    return [
        refusal(NO_SAMPLE) if each.is_background else answer
        for each, answer in zip(every, answers, strict=True)
    ]


def classify_array(
    model: Model, y: ArrayLike, x: ArrayLike | None = None, *, rules: FileRules | None = None
) -> list[Answer]:
    """One answer per row of `y: [spectra, points]`, on the axis `x`, or else on `model.axis.x`."""
    axis = model.axis.x if x is None else _numbers(x)
    rows = np.atleast_2d(_numbers(y))
    return classify_spectra(model, (Spectrum(axis, row) for row in rows), rules=rules)


def source_for(
    model: Model, rules: FileRules, background: File | None, dark: File | None, expect: str | None
) -> Source:
    if expect is not None and not class_named(expect, model.manifest.classes):
        known = ", ".join(model.manifest.classes)
        raise ConfigurationError(f'The model has no class "{expect}"; expect one of {known}.')
    given: dict[Role, File | None] = {"background": background, "dark": dark}
    fixed = [read_export(Path(file)).as_background(role) for role, file in given.items() if file]
    declarations = read_declarations(Path(rules.declared_table)) if rules.declared_table else {}
    return Source(rules, Backgrounds(rules, fixed), declarations=declarations, expected=expect)


def _held(spectrum: Spectrum, role: Role, now: float) -> Background:
    checked = _checked(spectrum)
    measured = spectrum.measured_at.timestamp() if spectrum.measured_at else now
    return Background(Stamp(measured, "(in memory)"), role, lambda: checked)


def _checked(spectrum: Spectrum) -> Spectrum:
    """What the readers of files see to, for a spectrum that a caller has made."""
    if not isinstance(spectrum, Spectrum):
        raise RefusedError(
            f"A {type(spectrum).__name__} is no Spectrum; give files to classify_files, and "
            "numbers to classify_array."
        )
    x, y = _numbers(spectrum.x), _numbers(spectrum.y)
    if x.ndim != 1 or x.shape != y.shape:
        raise RefusedError(
            f"A spectrum has values of shape {y.shape} and an axis of shape {x.shape}; give one "
            "value per point, and the axis as `x` unless it is the model's."
        )
    if len(x) < 2 or not np.isfinite(x).all() or x.min() == x.max():
        raise RefusedError("The axis spans no range of finite numbers; correct `x`.")
    return replace(spectrum, x=x, y=y)


def _numbers(values: ArrayLike) -> Floats:
    try:
        return np.asarray(values, float)
    except (TypeError, ValueError) as error:
        raise RefusedError(
            f"These are no numbers in rows of one length ({error}); leave labels and names out."
        ) from None
