"""`assayd update`."""

from pathlib import Path

import click

from assayd.cli.file_options import file_rules_options
from assayd.cli.printing import json_option, note
from assayd.errors import ConfigurationError
from assayd.rules import FileRules
from assayd_train.cli import options as shared
from assayd_train.cli.progress_bar import show_progress
from assayd_train.cli.writing import write_model
from assayd_train.dataset.listing import list_examples
from assayd_train.export.training_part import read_stored
from assayd_train.updating import update_model


@click.command()
@click.argument("model_file", metavar="MODEL", type=click.Path(path_type=Path))
@click.argument("data", required=False, type=click.Path(path_type=Path))
@shared.out_option
@click.option("--enhancement-nodes", type=shared.N3, help="Add this many enhancement nodes.")
@shared.group_pattern_option
@shared.no_training_data_option
@file_rules_options
@json_option
def update(
    model_file: Path,
    data: Path | None,
    out: Path,
    enhancement_nodes: int | None,
    group_pattern: str | None,
    no_training_data: bool,
    rules: FileRules,
    as_json: bool,
) -> None:
    """Add spectra, a new class or enhancement nodes to a model.

    DATA holds only the new spectra, in any form that `assayd train` takes. Preprocessing and
    existing nodes stay as they are; limits and calibration follow.
    """
    if not data and not enhancement_nodes:
        raise ConfigurationError("There is nothing to add; give DATA, --enhancement-nodes or both.")
    shared.require_place_for(out, data)
    stored = read_stored(model_file)
    examples = (
        list_examples(data, rules, group_pattern, stored.manifest.signal.shots) if data else []
    )
    trained = update_model(stored, examples, rules, out.stem, enhancement_nodes or 0, show_progress)
    note(f"Added {len(examples)} spectra to the model's {len(stored.dataset.spectra)}.")
    for label in sorted(set(trained.dataset.classes) - set(stored.manifest.classes)):
        note(f'"{label}" is a new class.')
    write_model(trained, out, training_data=not no_training_data, as_json=as_json)
