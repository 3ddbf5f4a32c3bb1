"""Putting together each instrument's health, and passing it on when it has changed."""

import shutil
import sqlite3
import time
from collections.abc import Iterable, Sequence
from contextlib import suppress

import structlog
from msgspec.structs import replace

from assayd.config import Config
from assayd.health import Counts, Health, Reason, State, worst
from assayd.outputs.output import Output
from assayd.result import timestamp
from assayd.station.instrument import Instrument
from assayd.store import health_file
from assayd.store.database import Database
from assayd.store.outbox import Outbox, SetAside
from assayd.store.state_dir import damaged_files

# A new state or reason goes out at once; new counts, and the sign of life, this often.
COUNTS_SECONDS, HEARTBEAT_SECONDS = 2.0, 60.0
LEAST_FREE_BYTES = 200 * 2**20

log = structlog.get_logger()


class Reporter:
    def __init__(self, config: Config, database: Database) -> None:
        self._station, self._state_dir = config.station, config.state_dir
        self._outbox = Outbox(database)
        self._reported: dict[str, tuple[float, Health]] = {}
        self._next_count = 0.0
        self._unsent: dict[str, int] = {}
        self._set_aside: list[SetAside] = []
        self._of_state_dir: list[Reason] = []

    def forget(self) -> None:
        """Have the next report go out whole."""
        self._reported.clear()

    def report(
        self, instruments: Iterable[Instrument], outputs: Sequence[Output], common: list[Reason]
    ) -> None:
        now, changed = time.monotonic(), False
        if now >= self._next_count:
            self._next_count = now + COUNTS_SECONDS
            self._of_state_dir = self._check_state_dir()
            with suppress(sqlite3.Error):
                self._unsent, self._set_aside = self._outbox.counts(), self._outbox.all_set_aside()
        for instrument in instruments:
            reasons = [*common, *self._of_state_dir, *instrument.reasons()]
            reasons += (each for output in outputs for each in output.reasons(instrument.name))
            health = self._health(instrument, reasons)
            if self._is_news(health, now):
                self._reported[instrument.name], changed = (now, health), True
                for output in outputs:
                    output.health_changed(health)
        if changed:
            health_file.write(self._state_dir, [each for _, each in self._reported.values()])

    def _health(self, instrument: Instrument, reasons: list[Reason]) -> Health:
        reasons += (_why(each) for each in self._set_aside if each.instrument == instrument.name)
        return Health(
            station=self._station,
            instrument=instrument.name,
            at=timestamp(time.time()),
            state=(state := worst(reasons)),
            state_name=state.words,
            reasons=tuple(sorted(dict.fromkeys(reasons), key=lambda reason: reason.state)),
            model=instrument.slot.model.identity,
            counts=Counts(
                verdicts=dict(instrument.tally.verdicts),
                waiting=len(instrument.intake),
                passed_over=instrument.lookout.scan.passed_over,
                unsent=self._unsent.get(instrument.name, 0),
            ),
            last_result=instrument.tally.last_result,
        )

    def _is_news(self, health: Health, now: float) -> bool:
        when, last = self._reported.get(health.instrument, (0.0, None))
        if last is None or last.reasons != health.reasons:
            texts = [reason.text for reason in health.reasons]
            log.info("health", instrument=health.instrument, state=health.state_name, reasons=texts)
            return True
        is_same = replace(last, at=health.at) == health
        pause = HEARTBEAT_SECONDS if is_same else COUNTS_SECONDS
        return last.model != health.model or now - when >= pause

    def _check_state_dir(self) -> list[Reason]:
        reasons = []
        for path in damaged_files(self._state_dir):
            text = (
                f"The database was damaged and is kept as {path}; work goes on in a new one. Check "
                "the disk and the model in service, then move that file out of the folder."
            )
            reasons.append(Reason(State.FAILURE, "store_damaged", text))
        with suppress(OSError):
            if shutil.disk_usage(self._state_dir).free < LEAST_FREE_BYTES:
                text = f"The disk of {self._state_dir} is nearly full; make room on it."
                reasons.append(Reason(State.MAINTENANCE_REQUIRED, "disk", text))
        return reasons


def _why(set_aside: SetAside) -> Reason:
    samples = " --samples" if set_aside.topic == "sample" else ""
    text = (
        f"{set_aside.results} results are set aside, since the broker does not take them; raise "
        f"its limit on message size, then run `assayd results --instrument "
        f'"{set_aside.instrument}"{samples} --republish {set_aside.first_seq}`.'
    )
    return Reason(State.MAINTENANCE_REQUIRED, "set_aside", text)
