"""How a station is, in the four signals of NAMUR NE 107. These are MQTT payloads too."""

from collections.abc import Iterable
from enum import IntEnum
from typing import Literal

from msgspec import Struct

from assayd.result import ModelIdentity, Verdict


class State(IntEnum):
    NORMAL = 0
    FAILURE = 1
    FUNCTION_CHECK = 2
    OUT_OF_SPECIFICATION = 3
    MAINTENANCE_REQUIRED = 4

    @property
    def words(self) -> str:
        return self.name.lower().replace("_", " ")


class Reason(Struct, frozen=True):
    state: State
    code: str  # for programs
    text: str  # for people: the cause, and what to do


class LastResult(Struct, frozen=True):
    id: str
    file: str
    sample_id: str
    classified_at: str
    verdict: Verdict
    label: str | None


class Counts(Struct, frozen=True, kw_only=True):
    verdicts: dict[Verdict, int]  # since the daemon started
    waiting: int  # files
    passed_over: int  # hidden, temporary and sidecar files in the folder
    unsent: int  # results in the outbox


class Health(Struct, frozen=True, kw_only=True):
    schema: Literal[1] = 1
    station: str
    instrument: str
    at: str
    state: State
    state_name: str
    reasons: tuple[Reason, ...]
    model: ModelIdentity | None
    counts: Counts
    last_result: LastResult | None


class Status(Struct, frozen=True, kw_only=True):
    schema: Literal[1] = 1
    online: bool
    station: str
    version: str
    instruments: tuple[str, ...]
    reason: Literal["stopped", "connection lost"] | None = None


def worst(reasons: Iterable[Reason]) -> State:
    """Of the signals other than normal, the lower number is the graver."""
    return min((reason.state for reason in reasons), default=State.NORMAL)
