"""What the page shows of one instrument's results."""

from collections.abc import Iterable

import msgspec
from msgspec import Struct

from assayd.outputs.output import Stored
from assayd.outputs.page.plot import Plot, plot_of
from assayd.result import Result
from assayd.sample import SampleResult
from assayd.store import excerpts
from assayd.store.database import Database

TREND, RECENT = 100, 10


class Row(Struct, frozen=True):
    seq: int
    sample_id: str
    file: str
    measured_at: str
    backlog: bool
    verdict: str
    label: str | None
    confidence: float | None
    novelty: float | None
    reason: str | None
    declared: str | None
    conformity: str | None


class View(Struct, frozen=True, kw_only=True):
    latest: Result | None  # never one from the backlog
    sample: SampleResult | None  # the combined result, once there is one that includes `latest`
    overtaken: bool  # a file in the backlog was measured after `latest`
    plot: Plot | None
    trend: list[tuple[float | None, str]]  # novelty and verdict, oldest first
    recent: list[Row]


def rows_of(payloads: Iterable[str]) -> list[Row]:
    """Newest first."""
    rows = (msgspec.json.decode(payload, type=Row) for payload in payloads)
    return sorted(rows, key=lambda row: -row.seq)


def view_of(database: Database, instrument: str, stored: Stored | None) -> View:
    entries = excerpts.newest(database, instrument, "result", TREND)
    live = rows_of(entry.payload for entry in entries)
    waited = excerpts.newest(database, instrument, "result", RECENT, backlog=True)
    backlog = rows_of(entry.payload for entry in waited)
    latest = msgspec.json.decode(entries[0].payload, type=Result) if entries else None
    return View(
        latest=latest,
        sample=_sample_with(database, instrument, latest) if latest else None,
        overtaken=any(
            row.seq > newest.seq and row.measured_at > newest.measured_at
            for newest in live[:1]
            for row in backlog
        ),
        plot=_plot(latest, stored) if latest and stored else None,
        trend=[(row.novelty, row.verdict) for row in reversed(live)],
        recent=sorted(live + backlog, key=lambda row: -row.seq)[:RECENT],
    )


def _sample_with(database: Database, instrument: str, result: Result) -> SampleResult | None:
    entries = excerpts.newest(database, instrument, "sample", RECENT)
    samples = (msgspec.json.decode(entry.payload, type=SampleResult) for entry in entries)
    return next((sample for sample in samples if result.id in sample.results), None)


def _plot(result: Result, stored: Stored) -> Plot | None:
    if stored.model.identity != result.model or (values := stored.spectrum_of(result.id)) is None:
        return None
    return plot_of(stored.model, values, result.best_match)
