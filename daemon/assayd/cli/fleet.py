"""`assayd fleet`."""

import time
from pathlib import Path

import click

from assayd.cli.broker_option import broker_address
from assayd.cli.printing import json_option, note, plain, print_json, print_table
from assayd.cli.station_options import config_option
from assayd.config import MqttSettings, load_config
from assayd.outputs.fleet import Member, members_of, read_retained

HEADINGS = ("station", "instrument", "health", "model", "last result", "waiting", "unsent", "look")


@click.command()
@config_option
@click.option(
    "--broker",
    type=broker_address,
    metavar="HOST[:PORT]",
    help="Ask this broker, with no login and no TLS, in place of the configured one.",
)
@click.option("--topic-prefix", help="With --broker, if it is not assayd.")
@click.option(
    "--instrument",
    "pattern",
    default="*",
    metavar="PATTERN",
    help="Only these, such as 'nir*'. Models are compared among those shown.",
)
@json_option
def fleet(
    config_file: Path,
    broker: tuple[str, int] | None,
    topic_prefix: str | None,
    pattern: str,
    as_json: bool,
) -> None:
    """Show every station that the broker knows, and point out those that need a look."""
    settings = _settings(config_file, broker, topic_prefix)
    members = members_of(read_retained(settings), pattern, time.time())
    if as_json:
        print_json(members)
    elif not members:
        note(f"The broker shows no such station under {settings.topic_prefix}/.")
    else:
        print_table(HEADINGS, map(_row, members))
        findings = [(each, text) for each in members for text in each.findings.values()]
        if findings:
            click.echo()
        for member, text in findings:
            where = "/".join(filter(None, (member.station, member.instrument)))
            click.echo(plain(f"{where}: {text}"))


def _settings(
    config_file: Path, broker: tuple[str, int] | None, prefix: str | None
) -> MqttSettings:
    if not broker:
        if prefix:
            raise click.UsageError("--topic-prefix goes with --broker.")
        return load_config(config_file).mqtt
    try:
        return MqttSettings(host=broker[0], port=broker[1], topic_prefix=prefix or "assayd")
    except ValueError as error:
        raise click.UsageError(str(error)) from None


def _row(member: Member) -> tuple[object, ...]:
    model, last = member.model, member.last_result
    return (
        member.station,
        member.instrument,
        member.health,
        model and f"{model.name} {model.sha256[:8]}",
        last and f"{last.classified_at[:19]}Z {last.label or last.verdict}",
        member.waiting,
        member.unsent,
        ", ".join(member.findings).replace("_", " ") or None,
    )
