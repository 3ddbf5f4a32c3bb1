"""Prometheus metrics, and a health endpoint for whatever only looks at a status code."""

from collections import Counter
from collections.abc import Iterator
from datetime import datetime
from http import HTTPStatus
from typing import get_args

from prometheus_client import CollectorRegistry, Metric, ProcessCollector, generate_latest

from assayd import __version__
from assayd.config import Config
from assayd.health import Health, Reason, State
from assayd.outputs.listener import Listener, Reply, json_reply
from assayd.outputs.output import Stored
from assayd.outputs.vitals import Vitals
from assayd.result import Conformity, Verdict
from assayd.store.database import Database

TEXT_FORMAT = "text/plain; version=0.0.4; charset=utf-8"
FAMILIES = {
    "info": "Always 1, with the version of assayd.",
    "health_state": "0 normal, 1 failure, 2 function check, 3 out of specification, 4 maintenance.",
    "health_reason": "1 for each reason behind the health state.",
    "model_info": "Always 1, with the model in service.",
    "files_waiting": "Files that are yet to be classified.",
    "results_unsent": "Results that the broker has not acknowledged.",
    "last_result_timestamp_seconds": "When the newest result that is not backlog was made.",
    "last_novelty": "Of the newest result that had one and is not backlog. Above 1 is unknown.",
    "results_total": "Results since the daemon started, backlog included.",
    "conformity_total": "Results with a declared class, backlog left out.",
}


class MetricsOutput:
    def __init__(self, config: Config, _database: Database) -> None:
        assert config.metrics
        self._station, self._instruments = config.station, list(config.instruments)
        self._vitals = Vitals()
        self._conformities: Counter[tuple[str, Conformity | None]] = Counter()
        self._novelties: dict[str, float] = {}
        registry = CollectorRegistry()
        registry.register(self)
        ProcessCollector(registry=registry)
        self._listener = Listener(
            "metrics",
            config.metrics,
            {
                "/metrics": lambda _: Reply(generate_latest(registry), TEXT_FORMAT),
                "/health": lambda _: self._health(),
            },
        )

    def results_stored(self, stored: Stored) -> None:
        for result in stored.results:
            if not result.backlog:
                self._conformities[stored.instrument, result.conformity] += 1
                if result.novelty is not None:
                    self._novelties[stored.instrument] = result.novelty

    def health_changed(self, health: Health) -> None:
        self._vitals.note_health(health)

    def reasons(self, instrument: str) -> list[Reason]:
        return []

    def is_alive(self) -> bool:
        return self._listener.thread.is_alive()

    def close(self) -> None:
        self._listener.close()

    def collect(self) -> list[Metric]:
        families = {
            name: Metric(
                f"assayd_{name.removesuffix('_total')}",
                text,
                "counter" if name.endswith("_total") else "gauge",
            )
            for name, text in FAMILIES.items()
        }
        station = {"station": self._station}
        families["info"].add_sample("assayd_info", station | {"version": __version__}, 1)
        for health in filter(None, map(self._vitals.health, self._instruments)):
            for name, labels, value in self._samples(health):
                where = station | {"instrument": health.instrument}
                families[name].add_sample(f"assayd_{name}", where | labels, value)
        return list(families.values())

    def _samples(self, health: Health) -> Iterator[tuple[str, dict[str, str], float]]:
        yield "health_state", {}, health.state
        for code in {reason.code for reason in health.reasons}:
            yield "health_reason", {"code": code}, 1
        if model := health.model:
            labels = {"model": model.name, "version": model.version, "sha256": model.sha256}
            yield "model_info", labels, 1
        yield "files_waiting", {}, health.counts.waiting
        yield "results_unsent", {}, health.counts.unsent
        if health.last_result:
            made = datetime.fromisoformat(health.last_result.classified_at)
            yield "last_result_timestamp_seconds", {}, made.timestamp()
        if (novelty := self._novelties.get(health.instrument)) is not None:
            yield "last_novelty", {}, novelty
        # Zeros too: Prometheus sees no increase in a series that begins at 1.
        for verdict in get_args(Verdict):
            yield "results_total", {"verdict": verdict}, health.counts.verdicts.get(verdict, 0)
        for conformity in get_args(Conformity):
            count = self._conformities[health.instrument, conformity]
            yield "conformity_total", {"conformity": conformity}, count

    def _health(self) -> Reply:
        healths = {name: self._vitals.health(name) for name in self._instruments}
        ok = all(health and health.state != State.FAILURE for health in healths.values())
        status = HTTPStatus.OK if ok else HTTPStatus.SERVICE_UNAVAILABLE
        return json_reply({"ok": ok, "station": self._station, "instruments": healths}, status)
