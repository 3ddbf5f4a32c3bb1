"""The samples of one instrument that still wait for replicates. They outlive a restart."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import msgspec

from assayd.analysis.replicates import Gatherer, Sample, combine
from assayd.models.model import Model
from assayd.result import Result
from assayd.rules import FileRules
from assayd.sample import SampleResult
from assayd.store import results as result_log
from assayd.store.database import Database


class OpenSamples:
    def __init__(self, database: Database, instrument: str, rules: FileRules) -> None:
        self._database, self._instrument, self._rules = database, instrument, rules
        self._key = f"open_samples/{instrument}"
        self._gatherer: Gatherer | None = None

    def add(self, results: Sequence[Result], table_rows: set[str], model: Model) -> None:
        """Call within the transaction that stores the results."""
        if self._rules.sample_pattern or len(results) > 1:
            self._store(self._loaded().add(results, table_rows, time.monotonic()), model)

    def close_idle(self, model: Model) -> None:
        if idle := self._loaded().close_idle(time.monotonic()):
            with self.transaction():
                self._store(idle, model)

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """If it fails, what is in memory is dropped, since it is then ahead of the store."""
        try:
            with self._database.transaction():
                yield
        except BaseException:
            self._gatherer = None
            raise

    def _store(self, complete: Sequence[Sample], model: Model) -> None:
        combined: list[SampleResult] = [
            combine(sample, model, self._rules, time.time()) for sample in complete
        ]
        if combined:
            result_log.append(self._database, self._instrument, "sample", combined)
        if complete or self._loaded().open:
            ids = [
                [[result.id for result in replicate] for replicate in sample.replicates]
                for sample in self._loaded().open
            ]
            self._database.set_fact(self._key, msgspec.json.encode(ids).decode())

    def _loaded(self) -> Gatherer:
        if self._gatherer is None:
            stored = msgspec.json.decode(self._database.fact(self._key) or "[]")
            samples = [
                Sample([result_log.by_ids(self._database, ids) for ids in each], time.monotonic())
                for each in stored
            ]
            self._gatherer = Gatherer(
                self._rules, (each for each in samples if all(each.replicates))
            )
        return self._gatherer
