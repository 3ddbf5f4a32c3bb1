"""`assayd check`."""

import os
import secrets
import sys
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import click

from assayd.cli.printing import json_option, print_json, print_table
from assayd.cli.station_options import config_option
from assayd.config import Config, load_config
from assayd.errors import RefusedError
from assayd.loading import load_model
from assayd.outputs.broker import CONNECT_SECONDS, BrokerError, Connection, Message
from assayd.reading import read_declarations, read_export
from assayd.rules import Role
from assayd.station.sources import fixed_files
from assayd.store.database import FILE_NAME
from assayd.store.state_dir import opened, refusing_trouble


@click.command()
@config_option
@json_option
def check(config_file: Path, as_json: bool) -> None:
    """Try the configuration's folders, models and broker, without starting the daemon."""
    rows = []
    for name, trial in _trials(load_config(config_file)):
        try:
            rows.append((name, True, trial()))
        except RefusedError as error:
            rows.append((name, False, str(error)))
    if as_json:
        print_json([{"name": name, "passed": ok, "text": text} for name, ok, text in rows])
    else:
        print_table((), ((name, "ok" if ok else "FAILED", text) for name, ok, text in rows))
    sys.exit(0 if all(ok for _, ok, _ in rows) else 1)


def _trials(config: Config) -> Iterator[tuple[str, Callable[[], str]]]:
    yield "state", partial(_state, config.state_dir)
    for name, settings in config.instruments.items():
        yield f"{name} folder", partial(_folder, settings.watch)
        yield f"{name} model", partial(_model, settings.model)
        for role, path in fixed_files(settings).items():
            yield f"{name} {role}", partial(_background, path, role)
        if settings.declared_table:
            yield f"{name} declared table", partial(_declared_table, settings.declared_table)
    yield "broker", partial(_broker, config)


def _state(folder: Path) -> str:
    with refusing_trouble(folder):
        nearest = next(path for path in (folder, *folder.parents) if path.exists())
    if not nearest.is_dir():
        raise RefusedError(f"{nearest} is a file; correct state_dir.")
    if not os.access(nearest, os.W_OK):
        raise RefusedError(f"{nearest} cannot be written; run this as the daemon's user.")
    if (folder / FILE_NAME).exists():
        with opened(folder) as database:
            if (finding := database.value("PRAGMA quick_check(1)")) != "ok":
                raise RefusedError(
                    f"The database in {folder} is damaged ({finding}); check the disk."
                )
    return str(folder)


def _folder(folder: Path) -> str:
    try:
        return f"{folder} holds {sum(1 for _ in folder.iterdir())} entries"
    except FileNotFoundError:
        raise RefusedError(
            f"{folder} does not exist; make it, mount the share, or correct watch."
        ) from None
    except OSError as error:
        raise RefusedError(
            f"{folder} cannot be read ({error.strerror}); check the share, or correct watch."
        ) from None


def _model(path: Path) -> str:
    manifest = load_model(path).manifest
    return f"{manifest.name} {manifest.version}: {', '.join(manifest.classes)}"


def _background(path: Path, role: Role) -> str:
    return read_export(path).as_background(role).stamp.file


def _declared_table(path: Path) -> str:
    return f"{path} declares {len(read_declarations(path))} samples"


def _broker(config: Config) -> str:
    # Not the daemon's client id, which would throw a running daemon off the broker.
    connection = Connection(config.mqtt, f"assayd-check-{secrets.token_hex(4)}")
    topic = f"{config.mqtt.topic_prefix}/{config.station}/check"
    try:
        connection.publish(Message(topic, b"{}"))
        deadline = time.monotonic() + CONNECT_SECONDS
        while not connection.acknowledged and time.monotonic() < deadline:
            connection.wait(0.1)
            connection.exchange()
    finally:
        connection.close()
    code = connection.acknowledged[0][1] if connection.acknowledged else None
    if code is None or code.is_failure:
        raise BrokerError(f"The broker denies {topic} ({code or 'no answer'}); allow it there.")
    return "{}:{} takes messages from this station".format(*config.mqtt.address)
