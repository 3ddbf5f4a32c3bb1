"""`assayd inspect`."""

from pathlib import Path

import click

from assayd.analysis.measurement import describe_range
from assayd.cli.model_summary import model_facts, print_model
from assayd.cli.printing import json_option, plain, print_json, print_table
from assayd.formats import read_file
from assayd.loading import load_model
from assayd.models.archive import is_archive
from assayd.spectrum import Spectrum

STATED = ("sample_id", "measured_at", "serial", "resolution", "percent", "is_background")


@click.command()
@click.argument("file", type=click.Path(path_type=Path))
@json_option
def inspect(file: Path, as_json: bool) -> None:
    """Show what assayd reads from an instrument file, or what a model file holds."""
    if is_archive(file):
        model = load_model(file)
        print_json(model_facts(model)) if as_json else print_model(model)
        return
    contents = read_file(file)
    if as_json:
        print_json({"format": contents.format, "spectra": list(map(_facts, contents.spectra))})
        return
    click.echo(f"{plain(file)}: {contents.format}")
    rows = (
        (
            index,
            len(each.x),
            describe_range(each.x[0], each.x[-1], each.x_unit),
            each.y_kind,
            ", ".join(f"{key}: {value}" for key, value in _meta(each).items()),
        )
        for index, each in enumerate(contents.spectra)
    )
    print_table(("index", "points", "axis", "holds", "stated in the file"), rows)


def _facts(spectrum: Spectrum) -> dict[str, object]:
    axes = {key: getattr(spectrum, key) for key in ("x", "y", "x_unit", "y_kind")}
    return axes | {"meta": _meta(spectrum)}


def _meta(spectrum: Spectrum) -> dict[str, object]:
    stated = {key: value for key in STATED if (value := getattr(spectrum, key, None))}
    return {**spectrum.meta, **stated}
