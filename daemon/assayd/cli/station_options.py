"""The options of the commands that concern a station."""

from pathlib import Path

import click

config_option = click.option(
    "--config",
    "config_file",
    type=click.Path(path_type=Path),
    envvar="ASSAYD_CONFIG",
    default="/etc/assayd/assayd.toml",
    show_default=True,
    show_envvar=True,
    help="The station's configuration.",
)
instrument_option = click.option(
    "--instrument", metavar="NAME", help="Which instrument, where the station has several."
)
