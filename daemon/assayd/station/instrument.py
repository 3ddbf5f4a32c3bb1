"""All the work for one instrument: from hints about files to stored results."""

import os
import sqlite3
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from queue import Empty, SimpleQueue

import structlog

from assayd.analysis.source import Entry, Source
from assayd.config import Config
from assayd.errors import ConfigurationError
from assayd.health import Reason, State
from assayd.memory import give_back
from assayd.models.model import Model
from assayd.outputs.output import Stored
from assayd.result import Result
from assayd.station.collector import Collected, Collector
from assayd.station.intake import Hint, Intake, Waiting
from assayd.station.lookout import Lookout
from assayd.station.loop import Loop
from assayd.station.model_slot import ModelSlot
from assayd.station.samples import OpenSamples
from assayd.station.sources import LiveSource
from assayd.station.tally import Tally
from assayd.store import results as result_log
from assayd.store.backgrounds import StoredBackgrounds
from assayd.store.database import Database
from assayd.store.ledger import Ledger
from assayd.store.state_dir import Run

BATCH_FILES, BATCH_BYTES = 32, 2 * 2**20
IDLE_SECONDS = 1.0
MODEL_PATIENCE_SECONDS = 5.0  # for a first look at the model path, which may be a hung share

log = structlog.get_logger()


class Instrument:
    def __init__(
        self,
        config: Config,
        name: str,
        database: Database,
        run: Run,
        on_results: Callable[[Stored], None],
    ) -> None:
        self.name, self.settings = name, config.instruments[name]
        self._database, self._epoch, self._on_results = database, run.epoch, on_results
        self._ledger = Ledger(database, name)
        # A folder that was never there is a mistake. One that has gone may be a share, and return.
        folder = self.settings.watch
        # Not Path.is_dir, which raises for a share that is down.
        if not self._ledger.has_scanned(folder) and not os.path.isdir(folder):  # noqa: PTH112
            raise ConfigurationError(
                f"The folder {folder} does not exist or cannot be reached; make it, check the "
                f"share, or correct watch in [instruments.{name}]."
            )
        self.slot = ModelSlot(config, name, database)
        self._source = LiveSource(config, name, database)
        self._hints: SimpleQueue[tuple[Sequence[str], Hint]] = SimpleQueue()
        self.lookout = Lookout(self.settings, self._ledger, lambda *hint: self._hints.put(hint))
        self.intake = Intake(
            self.settings.settle_seconds, lambda path: bool(self.settings.role_by_name(path))
        )
        self._collector = Collector(self.settings.watch, self.intake, self._ledger)
        # If a file crashed the daemon, it is in the backlog. Until that is done, files go singly.
        self._wary = run.after_crash
        self.has_begun = threading.Event()
        self._next_tidying = 0.0
        self._had_burst = False
        self._samples = OpenSamples(database, name, self.settings)
        earlier = result_log.recent(database, name)
        self.tally = Tally(self.settings, earlier, self.slot.model)
        # On a share, nothing else tells in time that one of these has been written again.
        for result in earlier:
            self.lookout.note_recent(result.file, is_background=False)
        for background in sorted(StoredBackgrounds(database, name)):
            self.lookout.note_recent(background.stamp.file, is_background=True)
        self.worker = Loop(f"Classifying for {name}", self._step)
        self.loops = (self.slot.loop, self.lookout.loop, self.worker)

    def start(self) -> None:
        for loop in self.loops:
            loop.start()

    def stop(self) -> None:
        """Without waiting: join `loops` for that."""
        for loop in self.loops:
            loop.stopping.set()
        self._hints.put(((), Hint.SCAN))

    def reasons(self) -> list[Reason]:
        parts = (*self.loops, self.lookout, self.slot, self._source)
        reasons = [reason for part in parts for reason in part.reasons()]
        if not self.has_begun.is_set():
            text = "The folder and the model are being read; results follow."
            reasons.append(Reason(State.FUNCTION_CHECK, "starting", text))
        return reasons + self.tally.reasons(self.slot.model)

    def _step(self) -> None:
        if not self.has_begun.is_set():
            # The first scan brings the backgrounds that new samples may need.
            if self.lookout.has_looked.wait(IDLE_SECONDS):
                self.slot.has_looked.wait(MODEL_PATIENCE_SECONDS)
                self.has_begun.set()
            return
        self._take_hints(0.0)
        if not self.intake.has_backlog():  # which may hold a sample's other replicates
            self._samples.close_idle(self.slot.model)
        if file := self.intake.take(time.monotonic()) or self._wait_for_file():
            self._work(file)

    def _wait_for_file(self) -> Waiting | None:
        now = time.monotonic()
        if not self.intake:
            self._wary = False
            if now >= self._next_tidying:
                self._next_tidying = now + IDLE_SECONDS
                self._source.tidy()
                if self._had_burst:
                    self._had_burst = False
                    give_back()
        self._take_hints(min((self.intake.next_alarm() or float("inf")) - now, IDLE_SECONDS))
        return self.intake.take(time.monotonic())

    def _take_hints(self, seconds: float) -> None:
        with suppress(Empty):
            while seconds > 0 or not self._hints.empty():
                paths, hint = self._hints.get(timeout=max(seconds, 0))
                seconds, now = 0, time.monotonic()
                for path in paths:
                    if hint is not Hint.EVENT or self.lookout.scan.wants(path):
                        self.intake.hint(path, hint, now)

    def _work(self, first: Waiting) -> None:
        """Take as many files as are waiting, up to a batch, and never wait for more."""
        model, batch, size = self.slot.model, list[Collected](), 0
        taken = [first]
        try:
            while True:
                if collected := self._collector.collect(taken[-1], model.axis.x, wary=self._wary):
                    batch.append(collected)
                    size += collected.size
                else:
                    taken.pop()
                full = self._wary or len(batch) >= BATCH_FILES or size >= BATCH_BYTES
                if full or not (file := self.intake.take(time.monotonic())):
                    break
                taken.append(file)
            if not batch:
                return
            stored = self._store(model, batch)
        except sqlite3.Error:
            self._wary = False  # or each retry would count as a crash that the file caused
            for file in taken:
                self.intake.again(file)
            raise
        self._had_burst |= len(stored.results) > 1
        if stored.results:
            self._on_results(stored)
        for each in batch:
            self.intake.done(each.file)
            self.lookout.note_recent(each.file.path, is_background=False)
        for result in stored.results:
            said = {"file": result.file, "verdict": result.verdict, "label": result.label}
            log.info("result", instrument=self.name, **said)

    def _store(self, model: Model, batch: list[Collected]) -> Stored:
        """A file's results, and the mark that it is done, are one transaction."""
        samples = [each for each in batch if not self._take_background(each)]
        source = self._source.current()
        done = {each.file.path: each.done(each.before.result_ids) for each in batch}
        entries, backlog = list[Entry](), list[bool]()
        for each in samples:
            if each.export:
                own, known = source.entries(each.export, model), set(each.before.result_ids.split())
                done[each.file.path] = each.done(" ".join(entry.id for entry in own))
                entries += (entry for entry in own if entry.id not in known)
                backlog += [each.file.backlog] * (len(entries) - len(backlog))
        results, live_spectrum = _results(source, model, entries), None
        for result, entry, waited in zip(results, entries, backlog, strict=True):
            result.epoch, result.backlog = self._epoch, waited
            live_spectrum = live_spectrum if waited else entry.spectrum
            if entry.spectrum and result.verdict != "bad_measurement":
                self._collector.usual_axes.learn(entry.spectrum.x)
        with self._samples.transaction():
            self._ledger.put(done)
            results = result_log.append(self._database, self.name, "result", results)
            self._samples.add(results, {e.id for e in entries if e.export.is_table}, model)
        self.tally.add(results, live_spectrum, model)
        return Stored(self.name, model, results, partial(source.spectrum_of, model, entries))

    def _take_background(self, collected: Collected) -> bool:
        if not (export := collected.export) or not (role := export.role(self.settings)):
            return False
        self._source.add(export.as_background(role))
        self.lookout.note_recent(collected.file.path, is_background=True)
        log.info(f"{role} taken", instrument=self.name, file=export.file)
        return True


def _results(source: Source, model: Model, entries: list[Entry]) -> list[Result]:
    """A fault in the analysis must cost one result, and not all later ones."""
    try:
        return source.results(model, entries, time.time())
    except sqlite3.Error:
        raise
    except Exception as error:
        if len(entries) > 1:
            return [result for entry in entries for result in _results(source, model, [entry])]
        entry = entries[0]
        log.exception("analysis failed", file=entry.export.file)
        reason = f"assayd failed on this spectrum ({type(error).__name__}); measure it again."
        failed = replace(entry, spectrum=None, trouble=reason)
        return source.results(model, [failed], time.time())
