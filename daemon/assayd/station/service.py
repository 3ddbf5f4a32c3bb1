"""The daemon's main thread: signals, reloading, health and the service manager."""

import signal
import sqlite3
import time
from contextlib import closing, suppress
from pathlib import Path

import structlog

from assayd import __version__
from assayd.config import load_config
from assayd.errors import RefusedError
from assayd.health import Reason, State
from assayd.memory import reuse_one_heap
from assayd.station.station import Station
from assayd.station.systemd import notify
from assayd.store import health_file
from assayd.store.database import Database, is_damage
from assayd.store.ledger import signature_of
from assayd.store.state_dir import held, refusing_trouble, set_damaged_aside

TICK_SECONDS = 0.25
MOST_FRESH_STARTS = 3  # on a disk that keeps damaging databases, more would only fill it

log = structlog.get_logger()


class Service:
    def __init__(self, config_file: Path) -> None:
        self._config_file = config_file
        self._loaded = self._seen = self._signature()
        self._config = load_config(config_file)
        self._config_trouble: list[Reason] = []
        self._stopping = self._reloading = False

    def run(self) -> None:
        """Until SIGTERM or Ctrl-C."""
        self._listen_for_signals()
        reuse_one_heap()
        state_dir = self._config.state_dir
        with refusing_trouble(state_dir), held(state_dir):
            health_file.remove(state_dir)  # it is the last run's
            for _ in range(MOST_FRESH_STARTS):
                if self._run_on_database(state_dir):
                    log.info("stopped")
                    return
                log.error("database damaged; keeping it aside and starting a new one")
                set_damaged_aside(state_dir)
        raise RefusedError(f"Databases in {state_dir} keep getting damaged; check the disk.")

    def _run_on_database(self, state_dir: Path) -> bool:
        """False if the database turns out to be damaged."""
        try:
            with closing(Database(state_dir)) as database:
                station = Station(self._config, database)
                try:
                    station.start()
                    log.info("watching", station=self._config.station, version=__version__)
                    notify("READY=1")
                    return self._supervise(station)
                finally:
                    station.stop()
        except sqlite3.Error as error:
            if is_damage(error):
                return False
            raise

    def _supervise(self, station: Station) -> bool:
        while not self._stopping:
            if station.found_damage():
                return False
            if not station.is_alive():
                raise RefusedError("A part of the daemon failed, as the log shows; start it again.")
            self._follow_config(station)
            station.report(self._config_trouble)
            if station.advances():
                notify("WATCHDOG=1")
            time.sleep(TICK_SECONDS)
        notify("STOPPING=1")
        return True

    def _follow_config(self, station: Station) -> None:
        signature, before = self._signature(), self._seen
        self._seen = signature
        # An editor may be halfway through saving, so a change must last from one look to the next.
        if not self._reloading and (signature == self._loaded or signature != before):
            return
        self._loaded, self._reloading = signature, False
        try:
            station.reconfigure(config := load_config(self._config_file))
        except (RefusedError, sqlite3.Error) as error:
            text = f"{error} The earlier configuration stays in force."
            self._config_trouble = [Reason(State.MAINTENANCE_REQUIRED, "configuration", text)]
        else:
            self._config, self._config_trouble = config, []
            log.info("configuration reloaded")

    def _signature(self) -> str | None:
        with suppress(OSError):
            return signature_of(self._config_file.stat())
        return None

    def _listen_for_signals(self) -> None:
        # Handlers only set flags: they interrupt the main thread, which may hold any lock.
        flags = {
            "SIGINT": "_stopping",
            "SIGTERM": "_stopping",
            "SIGBREAK": "_stopping",
            "SIGHUP": "_reloading",
        }
        for name, flag in flags.items():
            if number := getattr(signal, name, None):  # Windows and POSIX each lack one
                signal.signal(number, lambda *_, flag=flag: setattr(self, flag, True))
