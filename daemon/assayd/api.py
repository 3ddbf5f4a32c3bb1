"""assayd from Python. `assayd classify` is these functions, with options and printing."""

import time
from collections.abc import Callable, Iterable, Iterator, Sequence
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
from assayd.analysis.source import Entry, Source
from assayd.arrays import Floats
from assayd.errors import ConfigurationError, FormatError, RefusedError
from assayd.models.model import Model
from assayd.reading import read_declarations, read_export
from assayd.result import Answer, Result
from assayd.rules import FileRules, Role
from assayd.spectrum import Spectrum

File: TypeAlias = str | PathLike[str]

BATCH = 64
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
    if min_confidence is not None:
        model.manifest = replace(model.manifest, min_confidence=min_confidence)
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
    return [result for _, results in batches(paths, source, model) for result in results]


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


def batches(
    files: Sequence[Path],
    source: Source,
    model: Model,
    note: Callable[[str], None] = lambda text: None,
) -> Iterator[tuple[list[Entry], list[Result]]]:
    """The sample files' entries and results, in order. Backgrounds go to the source on the way."""
    if missing := next((path for path in files if not path.is_file()), None):
        raise FormatError(f"{missing} is not a file; name the files that hold the spectra.")

    def entries_of(path: Path) -> list[Entry]:
        export = read_export(path)
        if not (role := export.role(source.rules)):
            return source.entries(export, model)
        source.backgrounds.add(export.as_background(role))
        note(f"{export.file} is a {role}, and is not classified.")
        return []

    # These first, wherever they stand among the files.
    named = {path: entries_of(path) for path in files if source.rules.role_by_name(path.name)}
    batch: list[Entry] = []
    for number, path in enumerate(files, 1):
        batch += named[path] if path in named else entries_of(path)
        if len(batch) >= BATCH or number == len(files):
            yield batch, source.results(model, batch, time.time())
            batch = []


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
