"""`assayd train`."""

from pathlib import Path

import click

from assayd.analysis.measurement import describe_range
from assayd.cli.file_options import file_rules_options
from assayd.cli.printing import json_option, note
from assayd.errors import ConfigurationError
from assayd.rules import FileRules
from assayd_train.cli import options as shared
from assayd_train.cli.progress_bar import show_progress
from assayd_train.cli.writing import write_model
from assayd_train.dataset.dataset import read_dataset
from assayd_train.dataset.screening import SCREENINGS
from assayd_train.dataset.selection import Selection
from assayd_train.extras import require_extra
from assayd_train.fan_out import on_cluster
from assayd_train.methods.fit import Options
from assayd_train.methods.registry import METHODS
from assayd_train.strangers import with_stranger_trials
from assayd_train.training import Settings, train_model


@click.command(context_settings={"show_default": True})
@click.argument("data", type=click.Path(path_type=Path))
@shared.out_option
@click.option("--method", type=click.Choice(list(METHODS)), default=Settings.method)
@shared.seed_option
@click.option(
    "--min-confidence",
    type=shared.Fraction(0, 1),
    default=Settings.min_confidence,
    help="Below this probability a result is ambiguous.",
)
@click.option(
    "--false-alarm-rate",
    type=shared.Fraction(0, 0.5, min_open=True),
    default=Settings.false_alarm_rate,
    help="The share of sound samples that may be called unknown.",
)
@click.option(
    "--screening",
    type=click.Choice(list(SCREENINGS)),
    default=Settings.screening,
    help="How outliers are found: by the 3-times rule, by Hotelling's T2, or not at all.",
)
@shared.report_option("model")
@shared.selection_options
@shared.group_pattern_option
@shared.no_training_data_option
@shared.method_options
@shared.scheduler_option
@file_rules_options
@json_option
def train(
    data: Path,
    out: Path,
    method: str,
    seed: int,
    min_confidence: float,
    false_alarm_rate: float,
    screening: str,
    report: Path | None,
    selection: Selection,
    group_pattern: str | None,
    no_training_data: bool,
    options: Options,
    scheduler: str | None,
    rules: FileRules,
    as_json: bool,
) -> None:
    """Train a model on labelled spectra.

    DATA is a folder with one subfolder of files per class, a manifest with the columns
    file,label[,group][,background], or a wide table with a label column and one spectrum per row.

    pso-bl also draws its fitness by generation, in NAME.fitness.png beside the model.
    """
    shared.require_options_of([method])
    shared.require_place_for(out, data)
    if method == "pso-bl":
        require_extra("train", "--method pso-bl")
    if report:
        shared.require_place_for(report, data, "--report")
        if report.resolve() == out.resolve():
            raise ConfigurationError("--report would overwrite the model; name another file.")
        require_extra("train", "--report")
    dataset = read_dataset(data, rules, group_pattern, selection)
    span = describe_range(dataset.axis[0], dataset.axis[-1], dataset.signal.x_unit)
    classes = f"{count} classes" if (count := len(dataset.classes)) > 1 else "one class"
    note(f"Read {len(dataset.spectra)} spectra of {classes}; all cover {span}.")
    settings = Settings(
        name=out.stem,
        method=method,
        seed=seed,
        min_confidence=min_confidence,
        false_alarm_rate=false_alarm_rate,
        screening=screening,
        options=options,
    )
    with on_cluster(scheduler):
        trained = train_model(dataset, settings, show_progress)
    trained = with_stranger_trials(trained, settings, show_progress)
    model = write_model(trained, out, training_data=not no_training_data, as_json=as_json)
    if report:
        from assayd_train.report.training_page import write_training_report

        write_training_report(trained, model, report, show_progress, options)
        note(f"Wrote {report}.")
    if fitness := trained.model.manifest.training.fitness:
        from assayd_train.plots import plot_fitness

        plot_fitness(fitness, plot := out.with_suffix(".fitness.png"))
        note(f"Wrote {plot}.")
