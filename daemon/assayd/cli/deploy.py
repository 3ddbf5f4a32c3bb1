"""`assayd deploy`."""

from pathlib import Path

import click

from assayd.cli.printing import json_option, note, print_json, print_table
from assayd.cli.station_options import config_option, instrument_option
from assayd.config import load_config
from assayd.errors import ModelError, RefusedError
from assayd.loading import load_model
from assayd.models.model import Model
from assayd.result import Result
from assayd.station.model_slot import path_signature
from assayd.station.trial import Trial, as_configured, tried
from assayd.store.deployments import Deployments
from assayd.store.state_dir import opened


@click.command()
@click.argument("model_file", metavar="MODEL", type=click.Path(dir_okay=False, path_type=Path))
@config_option
@instrument_option
@click.option("--yes", is_flag=True, help="Go ahead even if classes are lost or renamed.")
@json_option
def deploy(
    model_file: Path, config_file: Path, instrument: str | None, yes: bool, as_json: bool
) -> None:
    """Test a model, show how it would have answered the latest spectra, and put it into service.

    Only this station changes: the file at the configured model path is left as it is.
    """
    config = load_config(config_file)
    instrument = config.instrument_named(instrument)
    settings = config.instruments[instrument]
    with opened(config.state_dir, create=True) as database:
        deployments = Deployments(database, instrument)
        serving = (found := _serving(deployments)) and as_configured(found, settings)
        with tried(model_file, serving, config, instrument, database) as trial:
            classes = trial.model.manifest.classes
            lost = (
                [each for each in serving.manifest.classes if each not in classes]
                if serving
                else []
            )
            _show(trial, lost, as_json)
            if lost and not yes:
                _confirm(lost, classes)
            signature = path_signature(settings)
            with database.transaction():
                deployments.keep(trial.draft, trial.model.identity, "deploy")
                deployments.note_path_signature(signature)
    note(f"{trial.model.identity.name} now serves {instrument}; `assayd rollback` undoes this.")


def _serving(deployments: Deployments) -> Model | None:
    current = deployments.current()
    try:
        return load_model(deployments.copy_of(current.sha256)) if current else None
    except ModelError as error:  # then a new model is all the more needed
        note(str(error))
        return None


def _show(trial: Trial, lost: list[str], as_json: bool) -> None:
    def said(result: Result) -> str:
        return result.label or result.verdict

    rows = [(old.file, said(old), said(new)) for old, new in trial.answers]
    if as_json:
        answers = [dict(zip(("file", "now", "new"), row, strict=True)) for row in rows]
        print_json({"model": trial.model.identity, "lost_classes": lost, "answers": answers})
    elif rows:
        marked = ((*row, "CHANGES" if row[1] != row[2] else "") for row in rows)
        print_table(("latest spectra", "model in service", "new model", ""), marked)
    else:
        note("The folder holds no recent spectra to compare the models on.")


def _confirm(lost: list[str], classes: tuple[str, ...]) -> None:
    note(f"The new model no longer knows {', '.join(lost)}. It knows {', '.join(classes)}.")
    try:
        agreed = click.confirm("Deploy it anyway?", err=True)
    except click.Abort:
        agreed = False
    if not agreed:
        raise RefusedError(
            "Nothing was deployed; answer yes, or give --yes, to lose those classes."
        )
