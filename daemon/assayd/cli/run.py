"""`assayd run`."""

import sys
from pathlib import Path

import click

from assayd.cli.station_options import config_option


@click.command()
@config_option
def run(config_file: Path) -> None:
    """Watch the export folders and publish a result for each spectrum, until stopped."""
    # structlog imports rich wherever it can, which would cost 6 MB for colours that we never use.
    sys.modules.setdefault("rich", None)  # type: ignore[arg-type]
    from assayd.station.logs import configure_logs
    from assayd.station.service import Service

    configure_logs()
    Service(config_file).run()
