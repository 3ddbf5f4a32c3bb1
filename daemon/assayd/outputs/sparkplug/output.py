"""Sparkplug on a connection and a thread of its own, reading the log at its own pace."""

import sqlite3
import threading
import time
from contextlib import closing

import structlog

from assayd.config import Config
from assayd.errors import RefusedError
from assayd.health import Health, Reason, State
from assayd.outputs.output import Stored
from assayd.outputs.sparkplug.device import Device
from assayd.outputs.sparkplug.session import GOODBYE_SECONDS, WRAP, Session
from assayd.outputs.vitals import Vitals
from assayd.store.bookmarks import Bookmark
from assayd.store.database import Database

# It looks this often, and is not woken by a result: that would compete with plain MQTT's sending.
TICK_SECONDS = 0.1
RECONNECT_SECONDS = 1.0
HOST_PATIENCE_SECONDS = 2.0  # for the retained STATE, before its absence is reported
NO_HOST = "Its primary host is not online; start it, or correct primary_host in [sparkplug]."

log = structlog.get_logger()


class SparkplugOutput:
    def __init__(self, config: Config, database: Database) -> None:
        self._config = config
        self._devices = [Device(name, database) for name in config.instruments]
        self._next_bd_seq = Bookmark(database, "sparkplug bdSeq", 0)
        self._vitals = Vitals()
        self._trouble: str | None = None
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._run, name="sparkplug", daemon=True)
        self._thread.start()

    def results_stored(self, stored: Stored) -> None:
        if stored.results:
            self._vitals.note_results(stored.instrument)

    def health_changed(self, health: Health) -> None:
        self._vitals.note_health(health)

    def reasons(self, instrument: str) -> list[Reason]:
        if not (trouble := self._trouble):
            return []
        text = f"Sparkplug is paused, and will replay what it misses. {trouble}"
        return [Reason(State.MAINTENANCE_REQUIRED, "sparkplug", text)]

    def is_alive(self) -> bool:
        return self._thread.is_alive()

    def close(self) -> None:
        self._closing.set()
        self._thread.join(2 * GOODBYE_SECONDS + 1)

    def _run(self) -> None:
        while not self._closing.is_set():
            bd_seq = self._next_bd_seq.value
            try:
                with closing(Session(self._config, bd_seq, self._devices, self._vitals)) as session:
                    self._next_bd_seq.move_to((bd_seq + 1) % WRAP)
                    self._serve(session)
            except (RefusedError, sqlite3.Error) as error:
                self._note(str(error))
                self._closing.wait(RECONNECT_SECONDS)

    def _serve(self, session: Session) -> None:
        patience = time.monotonic() + HOST_PATIENCE_SECONDS
        while not self._closing.is_set() and not session.has_lost_host:
            if not session.awaits_host:
                self._note(None)
            elif time.monotonic() > patience:
                self._note(NO_HOST)
            session.speak()
            next_tick = time.monotonic() + TICK_SECONDS
            while (left := next_tick - time.monotonic()) > 0 and not session.has_lost_host:
                session.listen(left)
        session.die()

    def _note(self, trouble: str | None) -> None:
        if trouble and trouble != self._trouble:
            log.warning("sparkplug paused", reason=trouble)
        self._trouble = trouble
