"""`assayd transfer`."""

from pathlib import Path

import click

from assayd.cli.file_options import file_rules_options
from assayd.cli.printing import json_option
from assayd.loading import load_model
from assayd.rules import FileRules
from assayd_train.cli import options as shared
from assayd_train.cli.progress_bar import show_progress
from assayd_train.cli.writing import write_model
from assayd_train.dataset.listing import list_examples
from assayd_train.export.training_part import read_stored
from assayd_train.transferring import transfer_model

DATA = click.Path(path_type=Path)


@click.command()
@click.argument("model_file", metavar="MODEL", type=DATA)
@click.option("--source", required=True, type=DATA, help="Samples on the model's own instrument.")
@click.option("--target", required=True, type=DATA, help="The same ones on the new instrument.")
@shared.out_option
@shared.no_training_data_option
@file_rules_options
@json_option
def transfer(
    model_file: Path,
    source: Path,
    target: Path,
    out: Path,
    no_training_data: bool,
    rules: FileRules,
    as_json: bool,
) -> None:
    """Move a model to another instrument, or across a change of lamp.

    Measure about 15 samples of all classes on both. Give them in any form that `assayd train`
    takes, in the same order; they need no labels. A folder's files go by name, 2 before 10.
    """
    for data in (source, target):
        shared.require_place_for(out, data)
    model, stored = load_model(model_file), read_stored(model_file)
    before, after = (
        list_examples(data, rules, shots=stored.manifest.signal.shots, need_labels=False)
        for data in (source, target)
    )
    trained = transfer_model(model, stored, (before, after), rules, out.stem, show_progress)
    write_model(trained, out, training_data=not no_training_data, as_json=as_json)
