"""A running station: its instruments and outputs around one store."""

import sqlite3
import threading
import time
from collections.abc import Iterable
from contextlib import suppress

from assayd.config import Config
from assayd.errors import ConfigurationError, RefusedError
from assayd.health import Reason
from assayd.outputs.output import Output, Stored
from assayd.outputs.registry import open_outputs
from assayd.result import timestamp
from assayd.station.instrument import Instrument
from assayd.station.loop import Loop
from assayd.station.reporter import Reporter
from assayd.store.database import Database
from assayd.store.results import drop_older_than
from assayd.store.state_dir import Run, begin_run, end_run

SYNC_SECONDS = 0.5
RETENTION_SECONDS = 60.0
# After these the station goes online, though a share is slow to answer or a folder long to scan.
WATCH_SECONDS, FIRST_LOOK_SECONDS = 2.0, 0.2
STOP_SECONDS = 4.0


class Station:
    def __init__(self, config: Config, database: Database) -> None:
        self._config, self._database = config, database
        self._outputs: list[Output] = []
        self._instruments: dict[str, Instrument] = {}
        self._reporter = Reporter(config, database)
        self._housekeeping = Loop("Writing the store to the disk", self._keep_house)
        self._next_retention = 0.0
        self._run = begin_run(database)

    def start(self) -> None:
        self._housekeeping.start()
        self._replace_instruments(self._new_instruments(self._config))
        self._run = Run(self._run.epoch, after_crash=False)
        self._outputs = open_outputs(self._config, self._database)

    def reconfigure(self, config: Config) -> None:
        """Restart only what has changed. Raises RefusedError, and then changes nothing."""
        old = self._config
        if (config.station, config.state_dir) != (old.station, old.state_dir):
            raise ConfigurationError("A new station or state_dir needs assayd to be restarted.")
        instruments = self._new_instruments(config)
        if _outputs_part(config) != _outputs_part(old):
            self._close_outputs()
            try:
                self._outputs = open_outputs(config, self._database)
            except RefusedError:
                self._outputs = open_outputs(old, self._database)
                raise
        self._config = config
        self._replace_instruments(instruments)
        self._reporter.forget()

    def report(self, reasons: list[Reason]) -> None:
        common = reasons + self._housekeeping.reasons()
        self._reporter.report(self._instruments.values(), self._outputs, common)

    def found_damage(self) -> bool:
        return any(loop.found_damage for loop in self._loops())

    def is_alive(self) -> bool:
        parts: list[Loop | Output] = [*self._loops(), *self._outputs]
        return all(part.is_alive() for part in parts)

    def advances(self) -> bool:
        """One instrument's hung share is no reason to have the others restarted."""
        stuck = [any(loop.is_stuck() for loop in each.loops) for each in self._instruments.values()]
        return not (all(stuck) or self._housekeeping.is_stuck())

    def stop(self) -> None:
        # A file may have ended a thread. The next run must then be as wary as after a crash.
        is_clean = self.is_alive()
        _stop(self._instruments.values())
        self._close_outputs()
        self._housekeeping.stopping.set()
        self._housekeeping.join(STOP_SECONDS)
        with suppress(sqlite3.Error, OSError):
            if is_clean:
                end_run(self._database)

    def _loops(self) -> list[Loop]:
        return [self._housekeeping, *(x for each in self._instruments.values() for x in each.loops)]

    def _new_instruments(self, config: Config) -> dict[str, Instrument]:
        def instrument(name: str) -> Instrument:
            running = self._instruments.get(name)
            if running and running.settings == config.instruments[name]:
                return running
            return Instrument(config, name, self._database, self._run, self._on_results)

        return {name: instrument(name) for name in config.instruments}

    def _replace_instruments(self, instruments: dict[str, Instrument]) -> None:
        _stop([each for each in self._instruments.values() if each not in instruments.values()])
        new = [each for each in instruments.values() if each not in self._instruments.values()]
        self._instruments = instruments
        for instrument in new:
            instrument.start()
        _wait_for([each.lookout.is_watching for each in new], WATCH_SECONDS)
        _wait_for([each.has_begun for each in new], FIRST_LOOK_SECONDS)

    def _close_outputs(self) -> None:
        outputs, self._outputs = self._outputs, []
        for output in outputs:
            output.close()

    def _on_results(self, stored: Stored) -> None:
        for output in self._outputs:
            output.results_stored(stored)

    def _keep_house(self) -> None:
        try:
            self._database.sync()
        except OSError as error:
            raise sqlite3.OperationalError(error.strerror) from error
        if time.monotonic() >= self._next_retention:
            self._next_retention = time.monotonic() + RETENTION_SECONDS
            cutoff = max(time.time() - self._config.keep_days * 86_400, 0)
            drop_older_than(self._database, timestamp(cutoff))
        self._housekeeping.stopping.wait(SYNC_SECONDS)


def _outputs_part(config: Config) -> object:
    """All of the configuration that the outputs depend on."""
    sections = set(config.__struct_fields__) - {"instruments", "keep_days"}
    return list(config.instruments), {name: getattr(config, name) for name in sections}


def _wait_for(events: Iterable[threading.Event], seconds: float) -> None:
    deadline = time.monotonic() + seconds
    for event in events:
        event.wait(max(deadline - time.monotonic(), 0))


def _stop(instruments: Iterable[Instrument]) -> None:
    deadline = time.monotonic() + STOP_SECONDS
    for instrument in instruments:
        instrument.stop()
    for loop in (loop for instrument in instruments for loop in instrument.loops):
        loop.join(deadline - time.monotonic())
