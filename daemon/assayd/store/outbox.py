"""The results that the broker has not yet acknowledged."""

from collections.abc import Sequence
from typing import NamedTuple

from assayd.store.database import Database, placeholders
from assayd.store.results import Selection


class Unsent(NamedTuple):
    position: int
    request: int
    instrument: str
    topic: str
    payload: bytes


class SetAside(NamedTuple):
    instrument: str
    topic: str
    results: int
    first_seq: int


class Outbox:
    def __init__(self, database: Database) -> None:
        self._database = database

    def after(self, position: int, most: int, skipped: Sequence[str] = ()) -> list[Unsent]:
        """The next results in order, less those of the `skipped` instrument/topic pairs."""
        rows = self._database.execute(
            "SELECT position, request, instrument, topic, CAST(payload AS BLOB) "
            "FROM outbox CROSS JOIN results USING (position) WHERE position > ? "
            "AND set_aside IS NULL "
            f"AND instrument || '/' || topic NOT IN ({placeholders(skipped)}) "
            "ORDER BY position LIMIT ?",
            (position, *skipped, most),
        )
        return list(map(Unsent._make, rows))

    def holds(self, position: int) -> bool:
        return bool(self._database.value("SELECT 1 FROM outbox WHERE position = ?", [position]))

    def remove(self, delivered: Sequence[tuple[int, int]]) -> None:
        """By position and request, so that a result that was put back meanwhile stays."""
        sql = "DELETE FROM outbox WHERE position = ? AND request = ?"
        self._database.execute_many(sql, delivered)

    def set_aside(self, position: int, why: str) -> None:
        self._database.execute(
            "UPDATE outbox SET set_aside = ? WHERE position = ?", (why, position)
        )

    def counts(self) -> dict[str, int]:
        """By instrument, those that are set aside included."""
        sql = (
            "SELECT instrument, count(*) FROM outbox CROSS JOIN results USING (position) GROUP BY 1"
        )
        return dict(self._database.execute(sql))

    def all_set_aside(self) -> list[SetAside]:
        rows = self._database.execute(
            "SELECT instrument, topic, count(*), min(seq) FROM outbox CROSS JOIN results "
            "USING (position) WHERE set_aside IS NOT NULL GROUP BY instrument, topic"
        )
        return list(map(SetAside._make, rows))

    def put_back(self, selection: Selection) -> int:
        """Have stored results sent again, and say how many."""
        where, values = selection.where()
        sql = f"REPLACE INTO outbox SELECT position, random(), NULL FROM results WHERE {where}"
        with self._database.transaction():
            self._database.execute(sql, values)
            return int(self._database.value("SELECT changes()"))
