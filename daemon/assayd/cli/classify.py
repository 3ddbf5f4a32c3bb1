"""`assayd classify`."""

import time
from collections.abc import Iterator, Sequence
from pathlib import Path

import click
from msgspec.structs import replace

from assayd.analysis.backgrounds import Backgrounds
from assayd.analysis.exports import Entry, Source
from assayd.cli.file_options import file_rules_options
from assayd.cli.printing import json_option, note, print_json, print_table
from assayd.errors import FormatError
from assayd.loading import load_model
from assayd.reading import printable, read_export
from assayd.result import Result
from assayd.rules import FileRules, Role

BATCH = 64
FILE = click.Path(path_type=Path)
HEADINGS = ("file", "index", "verdict", "label", "best match", "confidence", "novelty", "reason")


@click.command()
@click.argument("model_file", metavar="MODEL", type=FILE)
@click.argument("files", metavar="FILE...", nargs=-1, required=True, type=FILE)
@click.option("--background", type=FILE, help="Correct every file with this background.")
@click.option("--dark", type=FILE, help="Correct every file with this dark.")
@click.option(
    "--min-confidence", type=click.FloatRange(0, 1), help="Use this in place of the model's."
)
@file_rules_options
@json_option
def classify(
    model_file: Path,
    files: tuple[Path, ...],
    background: Path | None,
    dark: Path | None,
    min_confidence: float | None,
    rules: FileRules,
    as_json: bool,
) -> None:
    """Classify each spectrum in the files, exactly as the daemon would."""
    model = load_model(model_file)
    if min_confidence is not None:
        model.manifest = replace(model.manifest, min_confidence=min_confidence)
    if missing := next((path for path in files if not path.is_file()), None):
        raise FormatError(f"{missing} is not a file; name the files that hold the spectra.")
    given: dict[Role, Path | None] = {"background": background, "dark": dark}
    fixed = [read_export(path).as_background(role) for role, path in given.items() if path]
    source = Source(rules, Backgrounds(rules, fixed))
    batches = (source.results(model, batch, time.time()) for batch in _batches(files, source))
    if as_json:
        for results in batches:
            print_json(*results)
    else:
        print_table(HEADINGS, (_row(result) for results in batches for result in results))


def _batches(files: Sequence[Path], source: Source) -> Iterator[list[Entry]]:
    """The entries of the sample files, in order. Backgrounds go to the source on the way."""

    def is_background(path: Path, entries: list[Entry]) -> bool:
        export = read_export(path)
        if role := export.role(source.rules):
            source.backgrounds.add(export.as_background(role))
            note(f"{export.file} is a {role}, and is not classified.")
        else:
            entries += source.entries(export)
        return role is not None

    # These first, wherever they stand among the files.
    named = [path for path in files if source.rules.role_by_name(printable(path.name))]
    taken = {path for path in named if is_background(path, [])}
    batch: list[Entry] = []
    for path in files:
        if path not in taken and not is_background(path, batch) and len(batch) >= BATCH:
            yield batch
            batch = []
    yield batch


def _row(result: Result) -> tuple[object, ...]:
    return (
        result.file,
        result.index,
        result.verdict,
        result.label,
        result.best_match,
        None if result.confidence is None else f"{result.confidence:.3f}",
        None if result.novelty is None else f"{result.novelty:.2f}",
        result.reason or "",
    )
