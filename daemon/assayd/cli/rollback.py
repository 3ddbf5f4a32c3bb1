"""`assayd rollback`."""

from pathlib import Path

import click

from assayd.cli.printing import note
from assayd.cli.station_options import config_option, instrument_option
from assayd.config import load_config
from assayd.loading import load_model
from assayd.store.deployments import Deployments
from assayd.store.state_dir import opened


@click.command()
@config_option
@instrument_option
def rollback(config_file: Path, instrument: str | None) -> None:
    """Put the previous model back into service. Each further call goes one further back."""
    config = load_config(config_file)
    instrument = config.instrument_named(instrument)
    with opened(config.state_dir) as database:
        deployments = Deployments(database, instrument)
        earlier = deployments.before_current()
        load_model(deployments.copy_of(earlier.sha256))
        deployments.roll_back_to(earlier)
    note(f"{earlier.name} {earlier.version} ({earlier.sha256[:12]}) serves {instrument} again.")
