"""The fleet, as the retained topics on the broker describe it."""

import secrets
import time
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from datetime import datetime
from fnmatch import fnmatchcase
from typing import Annotated, TypeVar

import msgspec
from msgspec import Meta, Struct, field

from assayd.config import MqttSettings
from assayd.outputs.broker import CONNECT_SECONDS, BrokerError, Connection
from assayd.outputs.vitals import SILENT_SECONDS

QUIET_SECONDS = 0.5  # MQTT does not say when the retained messages are over

Payload = TypeVar("Payload")


# These ask for no more than is shown, since a station may run an older or a newer assayd.
class _Status(Struct):
    online: bool
    instruments: list[str] = []
    reason: str | None = None
    version: str | None = None


class FleetModel(Struct, frozen=True):
    name: str
    version: str
    sha256: str
    parent: str | None = None


class FleetResult(Struct):
    classified_at: str
    verdict: str
    label: str | None = None
    sample_id: str | None = None


class _Reason(Struct):
    text: str


class _Counts(Struct):
    waiting: int | None = None
    unsent: int | None = None


class _Health(Struct):
    at: Annotated[datetime, Meta(tz=True)]
    state_name: str
    reasons: list[_Reason] = []
    model: FleetModel | None = None
    counts: _Counts = field(default_factory=_Counts)
    last_result: FleetResult | None = None


class Member(Struct, kw_only=True):
    station: str
    instrument: str | None
    online: bool | None
    version: str | None = None
    health: str = "unknown"  # never the last state of a station that no longer reports
    model: FleetModel | None = None
    last_result: FleetResult | None = None
    waiting: int | None = None
    unsent: int | None = None
    findings: dict[str, str] = {}  # by code, a sentence


def read_retained(settings: MqttSettings) -> dict[str, bytes]:
    """Each station's status and health, by topic without the prefix."""
    prefix, found = f"{settings.topic_prefix}/", dict[str, bytes]()
    with closing(Connection(settings, f"assayd-fleet-{secrets.token_hex(4)}")) as connection:
        # At QoS 1 a broker would hold back all but a few until they are acknowledged.
        connection.subscribe(f"{prefix}+/status", f"{prefix}+/+/health", qos=0)
        deadline, codes = time.monotonic() + CONNECT_SECONDS, None
        while time.monotonic() < deadline:
            connection.wait(0.05)
            connection.exchange()
            if connection.subscribed:
                deadline, codes = time.monotonic() + QUIET_SECONDS, connection.subscribed.pop()
            while connection.received:
                message = connection.received.pop(0)
                found[message.topic.removeprefix(prefix)] = message.payload
                if message.retain:
                    deadline = time.monotonic() + QUIET_SECONDS
    if codes is None or any(code.is_failure for code in codes):
        raise BrokerError(f"The broker does not let this user read {prefix}#; allow it there.")
    return found


def members_of(retained: Mapping[str, bytes], pattern: str, now: float) -> list[Member]:
    """One for each instrument whose name fits the pattern."""
    healths: dict[str, dict[str, bytes]] = {}
    for topic, payload in retained.items():
        station, *levels = topic.split("/")
        if payload:  # an empty one deletes what was retained
            healths.setdefault(station, {}).update(dict.fromkeys(levels[:-1], payload))
    members = [
        member
        for station, own in sorted(healths.items())
        for member in _station(station, retained.get(f"{station}/status", b""), own, now)
        if fnmatchcase(member.instrument or "", pattern)
    ]
    _compare_models(members)
    return members


def _station(name: str, payload: bytes, healths: dict[str, bytes], now: float) -> Iterator[Member]:
    status = _read(payload, _Status)
    # The health of an instrument that was taken out of the configuration stays on the broker.
    instruments: Sequence[str | None] = (status and status.instruments) or sorted(healths)
    for instrument in instruments or [None]:
        member = Member(station=name, instrument=instrument, online=None)
        if health := _read(healths.get(instrument or "", b""), _Health):
            member.model, member.last_result = health.model, health.last_result
            member.waiting, member.unsent = health.counts.waiting, health.counts.unsent
        if status:
            member.online, member.version = status.online, status.version
        if status and not status.online:
            member.health = "offline"
            why = status.reason or "no reason given"
            member.findings["offline"] = f"Offline ({why}); its figures are the last that it sent."
        elif not status or not health:
            member.findings["unreadable"] = "Its status or health is missing, or not assayd's."
        elif now - health.at.timestamp() > SILENT_SECONDS:
            since = health.at.isoformat(timespec="seconds")
            member.findings["silent"] = f"No word since {since}; check the station and its clock."
        else:
            member.health = health.state_name
            if health.reasons:
                member.findings["health"] = " ".join(reason.text for reason in health.reasons)
        yield member


def _compare_models(members: list[Member]) -> None:
    """The usual model is the one that most run; among equals, the newest."""
    models = [(member, member.model) for member in members if member.model]
    parents = {model.sha256: model.parent for _, model in models if model.parent}

    def origin(model: FleetModel) -> str:
        line = [model.sha256]
        while (parent := parents.get(line[-1])) and parent not in line:
            line.append(parent)
        return line[-1]

    votes = Counter(origin(model) for _, model in models)
    # A copy's version is the day of its transfer, which says nothing of the model's age.
    ranked = sorted(
        (model for _, model in models),
        key=lambda model: (votes[origin(model)], not model.parent, model.version),
    )
    for member, model in models:
        if origin(model) != origin(usual := ranked[-1]):
            member.findings["another_model"] = (
                f"Runs {model.name} {model.version}, where the usual model is {usual.name} "
                f"{usual.version} ({origin(usual)[:8]})."
            )


def _read(payload: bytes, kind: type[Payload]) -> Payload | None:
    try:
        return msgspec.json.decode(payload, type=kind)
    except (ValueError, RecursionError):
        return None
