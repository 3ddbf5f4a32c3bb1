"""`assayd status`."""

import sys
import time
from contextlib import suppress
from pathlib import Path

import click

from assayd.cli.printing import json_option, plain, print_json, print_table
from assayd.cli.station_options import config_option
from assayd.config import Config, load_config
from assayd.errors import RefusedError
from assayd.health import Health, State
from assayd.outputs.vitals import SILENT_SECONDS
from assayd.result import timestamp
from assayd.store import health_file
from assayd.store.deployments import Deployment, Deployments
from assayd.store.state_dir import is_held, opened, refusing_trouble

SHOWN_DEPLOYMENTS = 5


@click.command()
@config_option
@json_option
def status(config_file: Path, as_json: bool) -> None:
    """Show this station's health. The exit status is 1 if it is stopped or has a failure."""
    config = load_config(config_file)
    with refusing_trouble(config.state_dir):
        running = is_held(config.state_dir)
        healths = health_file.read(config.state_dir) if running else []
    healths = [each for each in healths if each.at > timestamp(time.time() - SILENT_SECONDS)]
    changes = _deployments(config)
    if as_json:
        history = {name: [each._asdict() for each in rows] for name, rows in changes.items()}
        facts = {"running": running, "instruments": healths, "deployments": history}
        print_json({"station": config.station} | facts)
    else:
        how = "running" if running else "NOT running; start it with `assayd run` or as a service"
        click.echo(f"Station {config.station} is {how}.")
        if running and not healths:
            click.echo(
                "It has not reported its health; unless it has only just started, check that the "
                f"disk of {config.state_dir} has room, and restart it."
            )
        for health in healths:
            _print_health(health)
        _print_deployments(changes)
    sys.exit(0 if healths and all(each.state != State.FAILURE for each in healths) else 1)


def _deployments(config: Config) -> dict[str, list[Deployment]]:
    with suppress(RefusedError), opened(config.state_dir) as database:  # health tells of that
        return {name: Deployments(database, name).history() for name in config.instruments}
    return {}


def _print_health(health: Health) -> None:
    click.echo(f"\n{health.instrument}: {health.state_name}, as of {health.at}")
    for reason in health.reasons:
        click.echo(f"  - {plain(reason.text)}")
    counts, last, model = health.counts, health.last_result, health.model
    facts = {
        "model": model and f"{model.name} {model.version} ({model.sha256[:12]})",
        "last result": last and f"{last.classified_at} {last.file}: {last.label or last.verdict}",
        "since the start": ", ".join(f"{n} {name}" for name, n in counts.verdicts.items()) or None,
        "files waiting": counts.waiting,
        "files passed over": counts.passed_over,
        "results unsent": counts.unsent,
    }
    print_table((), ((f"  {name}", value) for name, value in facts.items()))


def _print_deployments(changes: dict[str, list[Deployment]]) -> None:
    rows = [
        (each.at, name, each.action, each.name, each.version, each.sha256[:12])
        for name, history in changes.items()
        for each in history[:SHOWN_DEPLOYMENTS]
    ]
    if rows:
        click.echo()
        print_table(("model changed", "instrument", "by", "model", "version", "sha256"), rows)
