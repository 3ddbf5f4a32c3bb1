"""Numbers that an output needs again after a restart, such as its place in the log."""

import sqlite3
from contextlib import suppress

from assayd.store.database import Database


class Bookmark:
    def __init__(self, database: Database, key: str, first: int) -> None:
        self._database, self._key = database, key
        stored = database.value("SELECT value FROM station WHERE key = ?", [key])
        self.value = first if stored is None else int(stored)
        self._written = None if stored is None else self.value
        self.move_to(self.value)

    def move_to(self, value: int) -> None:
        self.value = value
        if value != self._written:
            # With a full disk the output must go on, to say so. A restart then repeats a little.
            with suppress(sqlite3.Error):
                self._database.execute("REPLACE INTO station VALUES (?, ?)", (self._key, value))
                self._written = value
