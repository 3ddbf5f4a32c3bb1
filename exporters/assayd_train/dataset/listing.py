"""Which files a folder, a manifest or a wide table stands for, and what it says about each."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath

import numpy as np

from assayd.analysis.backgrounds import Backgrounds, Paired
from assayd.analysis.exports import Export
from assayd.analysis.measurement import Measurement
from assayd.errors import FormatError, RefusedError
from assayd.formats import has_headings, is_passed_over, read_records
from assayd.preprocessing.shots import Shots
from assayd.preprocessing.units import UNCORRECTED
from assayd.reading import read_export
from assayd.rules import FileRules, find_in
from assayd.spectrum import Contents, Spectrum


@dataclass(frozen=True)
class Example:
    """One labelled spectrum."""

    measurement: Measurement
    source: str  # names it for its user
    label: str
    group: str | None  # as its user gave it
    shots_of: str  # spectra with the same value are one sample, whatever their group
    export: Export
    fold: str | None = None


@dataclass(frozen=True)
class _Listed:
    export: Export
    label: str | None = None
    group: str | None = None
    fold: str | None = None
    background: Paired | None = None


def list_examples(
    data: Path,
    rules: FileRules,
    group_pattern: str | None = None,
    shots: Shots | None = None,
    *,
    need_labels: bool = True,
) -> list[Example]:
    if not data.exists():
        raise RefusedError(
            f"{data} does not exist; give a folder with a subfolder per class, a manifest or a "
            "wide table."
        )
    if data.is_dir():
        listed = list(_folder(data))
    elif has_headings(data, "file"):
        listed = list(_manifest(data, ("file", "label") if need_labels else ("file",)))
    else:
        listed = [_Listed(read_export(data))]
    backgrounds, samples = Backgrounds(rules), []
    for each in listed:
        if role := each.export.role(rules):
            backgrounds.add(each.export.as_background(role))
        else:
            samples.append(each)
    examples = [
        one
        for each in samples
        for one in _examples(each, backgrounds, group_pattern, shots or Shots())
    ]
    if need_labels and (unlabelled := next((one for one in examples if not one.label), None)):
        raise RefusedError(
            f"{unlabelled.source} has no class; give a wide table a filled `label` column, and put "
            "an instrument's file in a subfolder named after its class."
        )
    _require_samples_of_each_class(listed, samples, rules)
    if len(samples) < len(listed) or any(each.background for each in listed):
        _require_pairing(examples, rules)
    if not examples:
        raise RefusedError(f"{data} holds no spectra of samples; put each class in a subfolder.")
    return examples


def _require_samples_of_each_class(
    listed: list[_Listed], samples: list[_Listed], rules: FileRules
) -> None:
    """A class such as dark chocolate must not vanish because of its files' names."""
    labels, spectra = {each.label for each in samples}, list(_first_spectra(samples))
    for each in listed:
        role = rules.role_by_name(each.export.file)
        if not role or not each.label or each.label in labels:
            continue
        # A folder of true darks stands beside raw spectra, and is far flatter than they are.
        contrasts = [np.nanstd(one.y) for one in spectra if _may_be_raw(one, rules)]
        own = np.nanstd(next(_first_spectra([each])).y)
        if not contrasts or (role == "dark" and own > np.median(contrasts) / 2):
            raise RefusedError(
                f'Every file of "{each.label}" is named like a {role}, as {each.export.file} is; '
                f"if they are samples, rename them or give --{role}-pattern '', and if not, take "
                "them out of that class."
            )
        labels.add(each.label)


def _first_spectra(listed: list[_Listed]) -> Iterator[Spectrum]:
    read = (each.export.contents for each in listed)
    return (contents.spectra[0] for contents in read if not isinstance(contents, str))


def _may_be_raw(spectrum: Spectrum, rules: FileRules) -> bool:
    return (spectrum.y_kind or rules.y_kind) in (None, *UNCORRECTED)


def _require_pairing(examples: list[Example], rules: FileRules) -> None:
    """Beside background files, a raw spectrum that has none must not pass for a corrected one."""
    for example in examples:
        spectrum, paired = example.measurement.spectrum, example.measurement.backgrounds
        has_own = spectrum.reference or spectrum.dark or spectrum.sample
        if _may_be_raw(spectrum, rules) and not (paired or has_own or example.export.is_table):
            raise RefusedError(
                f"No background or dark was measured before {example.source}; if copying changed "
                "the files' times, put one in each folder and give --background-pairing folder, "
                "or name one for every file in a manifest, or if the spectra are corrected "
                "already, give --y-kind."
            )


def _folder(root: Path) -> Iterator[_Listed]:
    def files(folder: Path) -> Iterator[Path]:
        for path in sorted(folder.iterdir(), key=_as_people_count):
            if path.is_dir() and not path.name.startswith("."):
                yield from files(path)
            elif not is_passed_over(path.name):
                yield path

    for path in files(root):
        folders = path.relative_to(root).parts[:-1]
        label = folders[0] if folders else None
        yield _Listed(read_export(path), label, "/".join(folders[:2]) if folders[1:] else None)


def _as_people_count(path: Path) -> tuple[str, str]:
    """2 comes before 10, as in the table or the other folder that a transfer pairs it with."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), path.name), path.name


def _manifest(table: Path, columns: tuple[str, ...]) -> Iterator[_Listed]:
    def export(cell: str) -> Export:
        # Manifests are often written on Windows.
        return read_export(table.parent / PureWindowsPath(cell).as_posix())

    backgrounds: dict[str, Paired] = {}
    for number, row in enumerate(read_records(table, *columns), 1):
        if not all(map(row.get, columns)):
            raise RefusedError(
                f"Entry {number} of {table} lacks its file or its label; fill it in or remove it."
            )
        if (name := row.get("background", "")) and name not in backgrounds:
            backgrounds[name] = Paired(export(name).as_background("background"), None)
        group, fold = row.get("group") or None, row.get("fold") or None
        yield _Listed(export(row["file"]), row.get("label"), group, fold, backgrounds.get(name))


def _examples(
    listed: _Listed, backgrounds: Backgrounds, group_pattern: str | None, shots: Shots
) -> Iterator[Example]:
    export = listed.export
    if isinstance(contents := export.contents, str):
        raise FormatError(contents)
    for index, spectrum in export.samples(shots).items():
        source = (
            export.file
            if shots.average and not contents.is_table
            else _source(export.file, contents, index)
        )
        label = listed.label or spectrum.meta.get("label", "")
        group = spectrum.meta.get("group") or listed.group
        if group_pattern and not group:
            name = spectrum.sample_id if contents.is_table else None
            group = _group_in(name or export.file.rpartition("/")[2], group_pattern)
        paired = backgrounds.paired_with(export.stamp(spectrum))
        if listed.background:
            paired = (listed.background, *(p for p in paired if p.background.role == "dark"))
        yield Example(
            Measurement(spectrum, paired),
            source,
            unicodedata.normalize("NFC", label.strip()),  # macOS spells a folder's é apart
            group,
            shots_of=source if contents.is_table else export.file,
            export=export,
            fold=spectrum.meta.get("fold") or listed.fold,
        )


def _source(file: str, contents: Contents, index: int) -> str:
    if contents.is_table:
        name = contents.spectra[index].sample_id
        return f"{file} spectrum {index + 1}" + (f" ({name})" if name else "")
    return f"{file} shot {index + 1}" if len(contents.spectra) > 1 else file


def _group_in(name: str, pattern: str) -> str:
    if not (found := find_in(name, pattern)):
        raise RefusedError(
            f'--group-pattern finds nothing in "{name}"; change the pattern or the name.'
        )
    return found
