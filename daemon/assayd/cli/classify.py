"""`assayd classify`."""

import os
import time
from collections.abc import Iterator
from pathlib import Path

import click

from assayd.analysis.replicates import Gatherer, combine
from assayd.analysis.source import Source
from assayd.api import load_model, source_for
from assayd.batches import Batch, classify_in_batches
from assayd.cli.file_options import file_rules_options, sample_options
from assayd.cli.printing import json_option, note, print_json, print_table
from assayd.memory import reuse_one_heap
from assayd.models.model import Model
from assayd.rules import FileRules
from assayd.sample import SampleResult

FILE = click.Path(path_type=Path)
MOST_WORKERS = 8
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
    reuse_one_heap()
    model = load_model(model_file, min_confidence=min_confidence)
    source = source_for(model, rules, background, dark, expect)
    found = classify_in_batches(files, source, model, note, min(os.cpu_count() or 1, MOST_WORKERS))
    answers = _samples(found, source, model) if samples else (batch.results for batch in found)
    if as_json:
        for some in answers:
            print_json(*some)
        return
    columns = ["sample_id", "agreement"] if samples else ["file", "index"]
    declares = expect or rules.declared_pattern or rules.declared_table
    columns += [*SAID, *(["declared", "conformity"] if declares else []), "reason"]
    rows = ([_cell(getattr(each, name)) for name in columns] for some in answers for each in some)
    print_table([name.replace("_", " ") for name in columns], rows)


def _samples(found: list[Batch], source: Source, model: Model) -> Iterator[list[SampleResult]]:
    gatherer = Gatherer(source.rules, lone_files=True)
    for batch in found:
        complete = gatherer.add(batch.results, batch.table_rows, 0.0)
        yield [combine(sample, model, source.rules, time.time()) for sample in complete]
    yield [combine(sample, model, source.rules, time.time()) for sample in gatherer.open]


def _cell(value: object) -> object:
    return f"{value:.3f}" if isinstance(value, float) else value
