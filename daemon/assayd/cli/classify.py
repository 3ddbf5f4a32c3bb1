"""`assayd classify`."""

import time
from collections.abc import Iterator, Sequence
from pathlib import Path

import click
from msgspec.structs import replace

from assayd.analysis.backgrounds import Backgrounds
from assayd.analysis.conformity import class_named
from assayd.analysis.replicates import Gatherer, combine
from assayd.analysis.source import Entry, Source
from assayd.cli.file_options import file_rules_options, sample_options
from assayd.cli.printing import json_option, note, print_json, print_table
from assayd.errors import ConfigurationError, FormatError
from assayd.loading import load_model
from assayd.models.model import Model
from assayd.reading import read_declarations, read_export
from assayd.result import Result
from assayd.rules import FileRules, Role
from assayd.sample import SampleResult

BATCH = 64
FILE = click.Path(path_type=Path)
SAID = ("verdict", "label", "best_match", "confidence", "novelty")


@click.command()
@click.argument("model_file", metavar="MODEL", type=FILE)
@click.argument("files", metavar="FILE...", nargs=-1, required=True, type=FILE)
@click.option("--background", type=FILE, help="Correct every file with this background.")
@click.option("--dark", type=FILE, help="Correct every file with this dark.")
@click.option("--expect", metavar="LABEL", help="The class that every sample is declared to be.")
@click.option(
    "--min-confidence", type=click.FloatRange(0, 1), help="Use this in place of the model's."
)
@click.option("--samples", is_flag=True, help="Print the combined result of each sample instead.")
@sample_options
@file_rules_options
@json_option
def classify(
    model_file: Path,
    files: tuple[Path, ...],
    background: Path | None,
    dark: Path | None,
    expect: str | None,
    min_confidence: float | None,
    samples: bool,
    rules: FileRules,
    as_json: bool,
) -> None:
    """Classify each spectrum in the files, exactly as the daemon would."""
    model = load_model(model_file)
    if min_confidence is not None:
        model.manifest = replace(model.manifest, min_confidence=min_confidence)
    if expect is not None and not class_named(expect, model.manifest.classes):
        known = ", ".join(model.manifest.classes)
        raise ConfigurationError(
            f'The model has no class "{expect}"; give --expect one of {known}.'
        )
    if missing := next((path for path in files if not path.is_file()), None):
        raise FormatError(f"{missing} is not a file; name the files that hold the spectra.")
    given: dict[Role, Path | None] = {"background": background, "dark": dark}
    fixed = [read_export(path).as_background(role) for role, path in given.items() if path]
    declarations = read_declarations(rules.declared_table) if rules.declared_table else {}
    source = Source(rules, Backgrounds(rules, fixed), declarations=declarations, expected=expect)

    batches = _batches(files, source, model)
    answers = _samples(batches, source, model) if samples else (results for _, results in batches)
    if as_json:
        for some in answers:
            print_json(*some)
        return
    columns = ["sample_id", "agreement"] if samples else ["file", "index"]
    declares = expect or rules.declared_pattern or rules.declared_table
    columns += [*SAID, *(["declared", "conformity"] if declares else []), "reason"]
    rows = ([_cell(getattr(each, name)) for name in columns] for some in answers for each in some)
    print_table([name.replace("_", " ") for name in columns], rows)


def _batches(
    files: Sequence[Path], source: Source, model: Model
) -> Iterator[tuple[list[Entry], list[Result]]]:
    """The sample files' entries and results, in order. Backgrounds go to the source on the way."""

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


def _samples(
    batches: Iterator[tuple[list[Entry], list[Result]]], source: Source, model: Model
) -> Iterator[list[SampleResult]]:
    gatherer = Gatherer(source.rules, lone_files=True)
    for entries, results in batches:
        complete = gatherer.add(results, {e.id for e in entries if e.export.is_table}, 0.0)
        yield [combine(sample, model, source.rules, time.time()) for sample in complete]
    yield [combine(sample, model, source.rules, time.time()) for sample in gatherer.open]


def _cell(value: object) -> object:
    return f"{value:.3f}" if isinstance(value, float) else value
