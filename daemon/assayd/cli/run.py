"""`assayd run`."""

from pathlib import Path

import click

from assayd.cli.station_options import config_option
from assayd.station.logs import configure_logs
from assayd.station.service import Service


@click.command()
@config_option
def run(config_file: Path) -> None:
    """Watch the export folders and publish a result for each spectrum, until stopped."""
    configure_logs()
    Service(config_file).run()
