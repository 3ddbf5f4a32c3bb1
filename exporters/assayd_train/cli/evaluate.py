"""`assayd evaluate`."""

from pathlib import Path

import click

from assayd.cli.file_options import file_rules_options
from assayd.cli.printing import json_option, note, print_json
from assayd.errors import ConfigurationError
from assayd.rules import FileRules
from assayd_train.cli import options as shared
from assayd_train.cli.progress_bar import show_progress
from assayd_train.dataset.dataset import read_dataset
from assayd_train.dataset.screening import SCREENINGS
from assayd_train.dataset.selection import Selection
from assayd_train.evaluation.protocols import PROTOCOLS
from assayd_train.extras import require_extra
from assayd_train.fan_out import on_cluster
from assayd_train.methods.fit import Options
from assayd_train.methods.registry import METHODS


@click.command(context_settings={"show_default": True})
@click.argument("data", type=click.Path(path_type=Path))
@click.option(
    "--method",
    "methods",
    multiple=True,
    metavar="NAME",
    help="Repeat for each: auto, bl, pso-bl, lrsc, pls-da, simca, svm, random-forest, knn, bpnn, "
    "rbfnn. By default, all but pso-bl, which takes minutes a split.",
)
@click.option("--protocol", type=click.Choice(list(PROTOCOLS)), default="folds")
@click.option(
    "--screening",
    "screenings",
    type=click.Choice(list(SCREENINGS)),
    multiple=True,
    default=("distance", "none"),
    help="Repeat for each way of dropping outliers from the training part.",
)
@shared.report_option("comparison")
@shared.seed_option
@shared.selection_options
@shared.group_pattern_option
@shared.method_options
@shared.scheduler_option
@file_rules_options
@json_option
def evaluate(
    data: Path,
    methods: tuple[str, ...],
    protocol: str,
    screenings: tuple[str, ...],
    report: Path | None,
    seed: int,
    selection: Selection,
    group_pattern: str | None,
    options: Options,
    scheduler: str | None,
    rules: FileRules,
    as_json: bool,
) -> None:
    """Compare methods on held-out samples.

    DATA is as for `assayd train`. The protocol `folds` takes its fold column, or else five folds;
    `tenfold` tests ten parts in turn; `thirds` tests a random third, fifty times.
    """
    require_extra("train", "`assayd evaluate`")
    from assayd_train.cli.evaluation_tables import print_evaluation
    from assayd_train.evaluation.comparison import compare
    from assayd_train.evaluation.peers import PEERS

    known = [*METHODS, *PEERS]
    if wrong := [name for name in methods if name not in known]:
        raise ConfigurationError(
            f'There is no method "{wrong[0]}"; choose among {", ".join(known)}.'
        )
    chosen = list(dict.fromkeys(methods)) or [name for name in known if name != "pso-bl"]
    shared.require_options_of(chosen)
    if report:
        shared.require_place_for(report, data, "--report")
    dataset = read_dataset(data, rules, group_pattern, selection)
    note(f"Comparing {', '.join(chosen)}.")
    with on_cluster(scheduler):
        evaluation = compare(
            dataset, chosen, list(dict.fromkeys(screenings)), protocol, options, seed, show_progress
        )
        print_json(evaluation) if as_json else print_evaluation(evaluation)
        if report:
            from assayd_train.report.evaluation_page import write_evaluation_report

            write_evaluation_report(evaluation, dataset, options, report, show_progress)
            note(f"Wrote {report}.")
