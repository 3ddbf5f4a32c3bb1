"""One instrument as a Sparkplug device: what it has to say next, and its place in the log."""

import time
from collections.abc import Generator, Iterator
from typing import NamedTuple

import msgspec

from assayd.health import Health
from assayd.outputs.sparkplug.payload import Metric
from assayd.outputs.sparkplug.tags import health_tags, milliseconds, result_tags
from assayd.result import timestamp
from assayd.store import excerpts
from assayd.store.bookmarks import Bookmark
from assayd.store.database import Database

STRIDE = 100  # the most entries to a step, of live and of historical ones each
FIRST_REPLAY_SECONDS = 3600  # when Sparkplug is first switched on, older history is left out


class Utterance(NamedTuple):
    verb: str
    metrics: list[Metric]
    at: int | None = None
    historical: bool = False


class Device:
    """The backlog, and entries up to the birth, go as history. Live ones do not wait for them."""

    def __init__(self, name: str, database: Database) -> None:
        self.name, self._database = name, database
        first = excerpts.position_at(database, timestamp(time.time() - FIRST_REPLAY_SECONDS))
        self._bookmark = Bookmark(database, f"sparkplug position {name}", first)
        self._is_alive = False
        self._born_at = self._live = self._replayed = 0  # positions in the log
        self._health_tags: list[Metric] = []

    def forget_birth(self) -> None:
        self._is_alive, self._live = False, 0

    def news(self, health: Health | None, *, in_touch: bool) -> Iterator[Utterance]:
        if health and in_touch and not self._is_alive:
            yield self._birth(health)
        elif self._is_alive:
            yield from self._data(health)
            if not in_touch:  # the host then marks the last verdict as stale
                self._is_alive = False
                yield Utterance("DDEATH", [])

    def note_received(self) -> None:
        """The broker has read all the news so far."""
        self._bookmark.move_to(max(min(self._live, self._replayed), self._bookmark.value))

    def _birth(self, health: Health) -> Utterance:
        self._born_at = self._live = excerpts.head(self._database)
        self._replayed, self._is_alive = self._bookmark.value, True
        self._health_tags = health_tags(health)
        metrics = list(self._health_tags)
        for topic in ("result", "sample"):
            last = excerpts.newest(self._database, self.name, topic, up_to=self._born_at)
            metrics += result_tags(topic, msgspec.json.decode(last[0].payload) if last else {})
        return Utterance("DBIRTH", metrics)

    def _data(self, health: Health | None) -> Iterator[Utterance]:
        tags = health_tags(health) if health else self._health_tags
        if changed := [tag for tag in tags if tag not in self._health_tags]:
            self._health_tags = tags
            yield Utterance("DDATA", changed)
        self._live = yield from self._entries(self._live, historical=False)
        self._replayed = yield from self._entries(self._replayed, historical=True)

    def _entries(self, after: int, *, historical: bool) -> Generator[Utterance, None, int]:
        """Returns how far it came."""
        entries, reached = excerpts.following(
            self._database, self.name, after, STRIDE, past_ends=self._born_at, past=historical
        )
        for entry in entries:
            payload = msgspec.json.decode(entry.payload)
            # In a historian, a backlog file belongs where it was measured.
            taken = payload["measured_at" if payload["backlog"] else "classified_at"]
            at = milliseconds(taken) if historical else None
            yield Utterance("DDATA", result_tags(entry.topic, payload), at, historical)
        return reached
