"""`assayd init`."""

import json
import re
import socket
from contextlib import suppress
from pathlib import Path

import click

from assayd.cli.printing import note
from assayd.cli.station_options import config_option
from assayd.config import load_config
from assayd.errors import ConfigurationError, RefusedError

SYSTEM_FOLDER, SYSTEM_STATE = Path("/etc/assayd"), "/var/lib/assayd"
TEMPLATE = """\
# Relative paths start at this file's folder. `assayd check` tries it all.
station = {station}
state_dir = {state_dir}

[mqtt]
host = {host}
port = {port}

[instruments.{instrument}]
watch = {watch}  # where the instrument exports; never written to
model = {model}  # replace this file to deploy another model
"""


@click.command(context_settings={"show_default": True})
@config_option
@click.option("--watch", type=click.Path(), help="The export folder.  [default: exports]")
@click.option("--model", type=click.Path(), help="The model file.  [default: model.assay]")
@click.option("--station", help="The station's name in MQTT topics.  [default: this host's]")
@click.option("--instrument", default="nir1", help="The instrument's name in MQTT topics.")
@click.option("--host", default="127.0.0.1", help="The MQTT broker.")
@click.option("--port", default=1883, type=click.IntRange(1, 65535))
def init(
    config_file: Path,
    watch: str | None,
    model: str | None,
    station: str | None,
    instrument: str,
    host: str,
    port: int,
) -> None:
    """Write a station's configuration. An existing one is never overwritten."""
    values = {
        "station": station or re.sub(r"\W", "-", socket.gethostname().split(".")[0]),
        "state_dir": SYSTEM_STATE if config_file.parent == SYSTEM_FOLDER else "state",
        "host": host,
        "port": port,
        "watch": str(Path(watch).absolute()) if watch else "exports",
        "model": str(Path(model).absolute()) if model else "model.assay",
        "instrument": instrument,
    }
    # What JSON writes for a string or a number is valid TOML.
    quoted = {key: json.dumps(value, ensure_ascii=False) for key, value in values.items()}
    if re.fullmatch(r"[A-Za-z0-9_-]+", instrument):
        quoted["instrument"] = instrument
    if not all(each.isprintable() for each in quoted.values()):
        raise ConfigurationError("A name or path holds a sign that is not text; type it again.")
    try:
        with suppress(FileExistsError):  # a file in the folder's place is reported below
            config_file.parent.mkdir(parents=True)
        with config_file.open("x", encoding="utf-8") as file:
            file.write(TEMPLATE.format_map(quoted))
    except FileExistsError:
        raise RefusedError(
            f"{config_file} exists; edit it, or name another with --config."
        ) from None
    except OSError as error:
        raise RefusedError(
            f"{config_file} cannot be written ({error.strerror}); name another with --config."
        ) from None
    try:
        load_config(config_file)
    except ConfigurationError as error:
        config_file.unlink()
        cause = str(error).removeprefix(f"{config_file}: ").removesuffix("; correct the file.")
        raise ConfigurationError(f"Nothing was written: {cause}; correct that option.") from None
    note(f"Wrote {config_file}. Next: assayd check --config {config_file}")
