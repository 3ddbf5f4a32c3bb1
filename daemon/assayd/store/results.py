"""The append-only log of results."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TypeVar

import msgspec

from assayd.result import Result
from assayd.sample import SampleResult
from assayd.store.database import Database

ALWAYS_KEPT = 10_000  # so that a clock that leaps ahead cannot empty the history
PAGE = 1000
RECENT = 500

Numbered = TypeVar("Numbered", Result, SampleResult)

_encode = msgspec.json.Encoder().encode


@dataclass(frozen=True, kw_only=True)
class Selection:
    """Which results. Whatever is None does not narrow them."""

    topic: str = "result"
    instrument: str | None = None
    since: str | None = None
    until: str | None = None
    sample: str | None = None
    verdict: str | None = None
    from_seq: int | None = None

    def where(self) -> tuple[str, list[object]]:
        terms = {
            "topic = ?": self.topic,
            "instrument = ?": self.instrument,
            "classified_at >= ?": self.since,
            "classified_at < ?": self.until,
            "instr(lower(json_extract(payload, '$.sample_id')), lower(?))": self.sample,
            "json_extract(payload, '$.verdict') = ?": self.verdict,
            "seq >= ?": self.from_seq,
        }
        given = {term: value for term, value in terms.items() if value is not None}
        # The plus keeps SQLite off the index, so that it walks the log in order without sorting.
        return " AND ".join(f"+{term}" for term in given), list(given.values())


def append(
    database: Database, instrument: str, topic: str, results: Sequence[Numbered]
) -> list[Numbered]:
    """Number and store the results whose ids are new, put them in the outbox, and return them."""
    stored, counter = [], f"seq/{instrument}/{topic}"
    with database.transaction():
        seq = int(database.fact(counter) or 0)
        for result in results:
            result.seq = seq + 1
            row: tuple[object, ...] = (
                result.id,
                instrument,
                topic,
                result.seq,
                result.backlog,
                result.classified_at,
            )
            if position := database.value(
                "INSERT INTO results VALUES (NULL, ?, ?, ?, ?, ?, ?, CAST(? AS TEXT)) "
                "ON CONFLICT (id) DO NOTHING RETURNING position",
                (*row, _encode(result)),
            ):
                database.execute("INSERT INTO outbox (position) VALUES (?)", [position])
                stored.append(result)
                seq += 1
        database.set_fact(counter, str(seq))
    return stored


def by_ids(database: Database, ids: Sequence[str]) -> list[Result]:
    found = (database.value("SELECT payload FROM results WHERE id = ?", [each]) for each in ids)
    return [msgspec.json.decode(payload, type=Result) for payload in found if payload]


def latest(database: Database, instrument: str) -> tuple[int, str] | None:
    """The position and payload of the newest result that did not come from the backlog."""
    return next(iter(_live(database, instrument, 1)), None)


def recent(database: Database, instrument: str) -> list[Result]:
    """The last results that did not come from the backlog, oldest first."""
    return [
        msgspec.json.decode(text, type=Result)
        for _, text in _live(database, instrument, RECENT)[::-1]
    ]


def _live(database: Database, instrument: str, most: int) -> list[tuple[int, str]]:
    return database.execute(
        "SELECT position, payload FROM results WHERE instrument = ? AND topic = 'result' "
        "AND backlog = 0 ORDER BY position DESC LIMIT ?",
        (instrument, most),
    )


def payloads(database: Database, selection: Selection, last: int | None = None) -> Iterator[str]:
    """Oldest first; a page at a time, so that a slow reader holds up nobody."""
    where, values = selection.where()
    position = 0
    if last is not None:
        sql = f"SELECT position FROM results WHERE {where} ORDER BY position DESC LIMIT 1 OFFSET ?"
        position = database.value(sql, [*values, last]) or 0
    while rows := database.execute(
        f"SELECT position, payload FROM results WHERE position > ? AND {where} "
        f"ORDER BY position LIMIT {PAGE}",
        [position, *values],
    ):
        position = rows[-1][0]
        yield from (payload for _, payload in rows)


def drop_older_than(database: Database, cutoff: str) -> None:
    """Drop up to a page of old results, but never one that is still to be sent."""
    database.execute(
        "DELETE FROM results WHERE classified_at < ? AND position IN ("
        "  SELECT position FROM results WHERE position NOT IN (SELECT position FROM outbox)"
        "  AND position <= (SELECT max(position) FROM results) - ? ORDER BY position LIMIT ?)",
        (cutoff, ALWAYS_KEPT, PAGE),
    )
