"""`assayd train`."""

import re
from pathlib import Path

import click

from assayd.analysis.preparation import describe_range
from assayd.cli.file_options import file_rules_options
from assayd.cli.model_summary import model_facts, print_model
from assayd.cli.printing import json_option, note, print_json
from assayd.errors import ConfigurationError
from assayd.rules import FileRules
from assayd_train.cli.progress_bar import show_progress
from assayd_train.dataset.dataset import read_dataset
from assayd_train.export.model_file import export_model
from assayd_train.training import METHODS, Settings, train_model


def _regular_expression(pattern: str) -> str:
    try:
        return re.compile(pattern).pattern
    except re.error as error:
        raise ValueError(f"it is not a regular expression ({error})") from None


@click.command(context_settings={"show_default": True})
@click.argument("data", type=click.Path(path_type=Path))
@click.option(
    "--out", required=True, type=click.Path(dir_okay=False, path_type=Path), help="The model file."
)
@click.option("--method", type=click.Choice(list(METHODS)), default=Settings.method)
@click.option("--seed", type=click.IntRange(min=0), default=Settings.seed)
@click.option(
    "--min-confidence",
    type=click.FloatRange(0, 1),
    default=Settings.min_confidence,
    help="Below this probability a result is ambiguous.",
)
@click.option(
    "--false-alarm-rate",
    type=click.FloatRange(0, 0.5, min_open=True),
    default=Settings.false_alarm_rate,
    help="The share of sound samples that may be called unknown.",
)
@click.option(
    "--group-pattern",
    type=_regular_expression,
    metavar="REGEX",
    help="Finds the sample in a file's name, so that its replicates are left out together.",
)
@click.option("--no-training-data", is_flag=True, help="Keep the spectra out of the model file.")
@file_rules_options
@json_option
def train(
    data: Path,
    out: Path,
    method: str,
    seed: int,
    min_confidence: float,
    false_alarm_rate: float,
    group_pattern: str | None,
    no_training_data: bool,
    rules: FileRules,
    as_json: bool,
) -> None:
    """Train a model on labelled spectra.

    DATA is a folder with one subfolder of files per class, a manifest with the columns
    file,label[,group][,background], or a wide table with a label column and one spectrum per row.
    """
    if not out.parent.is_dir():
        raise ConfigurationError(
            f"The folder {out.parent} does not exist; make it, or change --out."
        )
    if out.exists() and data.exists() and out.samefile(data):
        raise ConfigurationError(f"--out would overwrite {data}; name a new file, NAME.assay.")
    dataset = read_dataset(data, rules, group_pattern)
    span = describe_range(dataset.axis[0], dataset.axis[-1], dataset.signal.x_unit)
    note(
        f"Read {len(dataset.spectra)} spectra of {len(dataset.classes)} classes; all cover {span}."
    )
    settings = Settings(
        name=out.stem,
        method=method,
        seed=seed,
        min_confidence=min_confidence,
        false_alarm_rate=false_alarm_rate,
    )
    trained = train_model(dataset, settings, show_progress)
    model = export_model(trained, out, training_data=not no_training_data)
    print_json(model_facts(model)) if as_json else print_model(model)
    note(f"Wrote {out} ({out.stat().st_size / 1e6:.1f} MB).")
