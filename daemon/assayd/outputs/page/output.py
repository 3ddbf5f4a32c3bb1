"""Serving the page. Browsers ask and nothing is pushed, so none of them can hold up a result."""

import secrets
import threading
import time
from collections.abc import Mapping
from contextlib import closing
from http import HTTPStatus
from importlib.resources import files

import msgspec

from assayd.config import Config
from assayd.health import Health, Reason
from assayd.outputs.listener import Listener, Reply, Route, json_reply, refusal
from assayd.outputs.output import Stored
from assayd.outputs.page.view import rows_of, view_of
from assayd.outputs.vitals import Vitals
from assayd.result import timestamp
from assayd.store import excerpts
from assayd.store.database import Database
from assayd.store.results import Selection, payloads

MOST_FOUND = 50
CONTENT_TYPES = {
    "html": "text/html",
    "css": "text/css",
    "js": "text/javascript",
    "svg": "image/svg+xml",
}


class PageOutput:
    def __init__(self, config: Config, database: Database) -> None:
        assert config.page
        self._config, self._database = config, database
        self._stale_seconds = config.page.stale_minutes * 60
        self._vitals = Vitals()
        self._stored: dict[str, Stored] = {}  # by instrument, the batch with its latest result
        self._opening, self._batches = secrets.token_hex(4), 0
        self._views: dict[str, tuple[str, bytes]] = {}  # made once, however many browsers look
        self._viewing, self._searching = threading.Lock(), threading.Lock()
        routes = _assets() | {"/state": self._state, "/search": self._search}
        self._listener = Listener("page", config.page, routes)

    def results_stored(self, stored: Stored) -> None:
        if not all(result.backlog for result in stored.results):
            self._vitals.note_results(stored.instrument)
            self._stored[stored.instrument] = stored
            self._batches += 1

    def health_changed(self, health: Health) -> None:
        self._vitals.note_health(health)

    def reasons(self, instrument: str) -> list[Reason]:
        return []

    def is_alive(self) -> bool:
        return self._listener.thread.is_alive()

    def close(self) -> None:
        self._listener.close()

    def _state(self, query: Mapping[str, str]) -> Reply:
        """The view is left out if it is still the edition that the browser has."""
        names = list(self._config.instruments)
        if (name := query.get("instrument", names[0])) not in names:
            return refusal(HTTPStatus.NOT_FOUND, "This station has no such instrument.")
        edition = f"{self._opening}-{self._batches}-{excerpts.head(self._database)}"
        state = {
            "station": self._config.station,
            "instrument": name,
            "now": timestamp(time.time()),  # a tablet's own clock may be anything
            "stale_seconds": self._stale_seconds,
            "in_touch": self._vitals.is_in_touch(name),
            "healths": [(each, self._vitals.health(each)) for each in names],
            "edition": edition,
            "view": None if query.get("edition") == edition else self._view(name, edition),
        }
        return json_reply(state)

    def _view(self, name: str, edition: str) -> msgspec.Raw:
        with self._viewing:
            if self._views.get(name, ("",))[0] != edition:
                view = view_of(self._database, name, self._stored.get(name))
                self._views[name] = edition, msgspec.json.encode(view)
            return msgspec.Raw(self._views[name][1])

    def _search(self, query: Mapping[str, str]) -> Reply:
        selection = Selection(instrument=query.get("instrument"), sample=query.get("sample"))
        if not self._searching.acquire(timeout=2):
            return refusal(HTTPStatus.SERVICE_UNAVAILABLE, "Another search is under way.")
        try:
            # It may read the whole log, so it keeps off the connection that results go through.
            with closing(Database(self._config.state_dir)) as aside:
                rows = rows_of(payloads(aside, selection, MOST_FOUND + 1))
        finally:
            self._searching.release()
        return json_reply({"rows": rows[:MOST_FOUND], "more": len(rows) > MOST_FOUND})


def _assets() -> dict[str, Route]:
    def route(name: str, body: bytes) -> Route:
        reply = Reply(body, f"{CONTENT_TYPES[name.rpartition('.')[2]]}; charset=utf-8")
        return lambda _: reply

    return {
        "/" + file.name.removesuffix("index.html"): route(file.name, file.read_bytes())
        for file in (files(__package__) / "assets").iterdir()
        if file.name.rpartition(".")[2] in CONTENT_TYPES
    }
