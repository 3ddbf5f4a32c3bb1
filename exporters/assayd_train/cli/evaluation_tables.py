"""An evaluation as the tables of the two papers."""

from collections.abc import Sequence

import click

from assayd.cli.printing import plain, print_table
from assayd_train.evaluation.comparison import Evaluation, Performance


def print_evaluation(evaluation: Evaluation) -> None:
    click.echo(
        f"Protocol {evaluation.protocol}: {evaluation.splits} splits of {evaluation.spectra} "
        f"spectra in {evaluation.groups} groups."
    )
    for screening, anova in evaluation.anova.items():
        own = [each for each in evaluation.performances if each.screening == screening]
        own.sort(key=lambda each: -each.accuracy)
        click.echo(f"\nScreening: {screening} ({own[0].dropped:.1f} spectra dropped per split)")
        _print_accuracies(own)
        if anova:
            between, within = anova.degrees_of_freedom
            click.echo(
                f"ANOVA between methods: F({between}, {within}) = {anova.f:.2f}, p = {anova.p:.2g}"
            )
        click.echo("\nErrors per class (accuracy)")
        _print_errors(evaluation.classes, own)
        for each in own:
            if len(each.grid) > 1:
                click.echo(f"\n{each.method}: held-out accuracy by lambda and T")
                _print_grid(each)
    click.echo(
        "\nThe interval counts groups, not splits: methods whose intervals overlap widely are not "
        "told apart by these samples."
    )
    if any(evaluation.anova.values()):
        click.echo("Splits share training spectra, so ANOVA's p is smaller than it should be.")
    for caution in evaluation.cautions:
        click.echo(plain(caution))


def _print_accuracies(performances: Sequence[Performance]) -> None:
    rows = (
        (
            each.method,
            f"{each.accuracy:.1%}",
            "{:.1%} to {:.1%}".format(*each.interval),
            f"{each.mean:.1%}",
            None if each.deviation is None else f"{each.deviation:.1%}",
        )
        for each in performances
    )
    print_table(("method", "accuracy", "95% interval", "mean of splits", "deviation"), rows)


def _print_errors(classes: Sequence[str], performances: Sequence[Performance]) -> None:
    def cell(tested: int, right: int) -> str | None:
        return f"{tested - right} ({right / tested:.1%})" if tested else None

    rows: list[Sequence[object]] = [("tested", *map(sum, performances[0].confusion))]
    for each in performances:
        rows.append(
            (each.method, *(cell(sum(row), row[at]) for at, row in enumerate(each.confusion)))
        )
    print_table(("", *classes), rows)


def _print_grid(performance: Performance) -> None:
    rows: dict[float, dict[float, str]] = {}
    for point in performance.grid:
        rows.setdefault(point.penalty, {})[point.tolerance] = f"{point.accuracy:.1%}"
    headings = ("lambda", *(f"T = {tolerance:g}" for tolerance in next(iter(rows.values()))))
    print_table(headings, ((f"{penalty:g}", *row.values()) for penalty, row in rows.items()))
