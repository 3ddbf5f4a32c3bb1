"""The connection to the store, shared by a station's threads."""

import os
import sqlite3
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from assayd.errors import RefusedError
from assayd.store.schema import MIGRATIONS

FILE_NAME = "station.db"
WAL_ATTEMPTS = 5


class Database:
    def __init__(self, state_dir: Path) -> None:
        self.path = state_dir / FILE_NAME
        self._lock = threading.RLock()
        self._synced_changes = 0
        self._connection = sqlite3.connect(self.path, isolation_level=None, check_same_thread=False)
        try:
            self._migrate()
            # A commit does not wait for the disk: `sync` does that aside. SQLite's own checkpoint
            # would make a result wait, so it is left only as a bound on the size of the log.
            self._connection.executescript(
                "PRAGMA synchronous = NORMAL; PRAGMA wal_autocheckpoint = 8000;"
                "PRAGMA journal_size_limit = 8000000;"
            )
        except BaseException:
            self._connection.close()
            raise

    def execute(self, sql: str, parameters: Sequence[Any] = ()) -> list[Any]:
        with self._lock:
            return self._connection.execute(sql, parameters).fetchall()

    def execute_many(self, sql: str, rows: Sequence[Sequence[Any]]) -> None:
        with self.transaction():
            self._connection.executemany(sql, rows)

    def value(self, sql: str, parameters: Sequence[Any] = ()) -> Any:
        rows = self.execute(sql, parameters)
        return rows[0][0] if rows else None

    def fact(self, key: str) -> str | None:
        """One of the station's few loose values."""
        value: str | None = self.value("SELECT value FROM station WHERE key = ?", [key])
        return value

    def set_fact(self, key: str, value: str | None) -> None:
        if value is None:
            self.execute("DELETE FROM station WHERE key = ?", [key])
        else:
            self.execute("REPLACE INTO station VALUES (?, ?)", (key, value))

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """All or nothing. One within another is part of the outer."""
        with self._lock:
            if self._connection.in_transaction:
                yield
                return
            self._connection.execute("BEGIN IMMEDIATE")
            with self._connection:
                yield

    def sync(self) -> None:
        """Bring all that is committed to the disk, without holding up other threads."""
        if (changes := self._connection.total_changes) == self._synced_changes:
            return
        # A checkpoint syncs too, but not while a reader holds an old snapshot.
        with Path(f"{self.path}-wal").open("rb+") as log:
            os.fsync(log.fileno())
        with closing(sqlite3.connect(self.path)) as aside:
            aside.execute("PRAGMA wal_checkpoint(PASSIVE)")
        self._synced_changes = changes

    def close(self) -> None:
        with self._lock:
            self._connection.close()

    def _migrate(self) -> None:
        version = self.value("PRAGMA user_version")
        if version > len(MIGRATIONS):
            raise RefusedError(
                f"{self.path} was written by a newer assayd (schema {version}, where this one "
                f"reads up to {len(MIGRATIONS)}); upgrade assayd on this machine."
            )
        self._switch_to_wal()
        if version == len(MIGRATIONS):
            return
        # A command and the daemon may both find the store new, so the version is read again.
        with self.transaction():
            for script in MIGRATIONS[self.value("PRAGMA user_version") :]:
                for statement in script.split(";"):  # `executescript` would end the transaction
                    self.execute(statement)
            self.execute(f"PRAGMA user_version = {len(MIGRATIONS)}")

    def _switch_to_wal(self) -> None:
        """Where two try at once, SQLite fails one without waiting, to avoid a deadlock."""
        for attempts_left in reversed(range(WAL_ATTEMPTS)):
            try:
                self.execute("PRAGMA journal_mode = WAL")
                return
            except sqlite3.OperationalError as error:
                if error.sqlite_errorcode & 0xFF != sqlite3.SQLITE_BUSY or not attempts_left:
                    raise
                time.sleep(0.05)


def placeholders(values: Sequence[object]) -> str:
    return ",".join("?" * len(values))


def is_damage(error: BaseException) -> bool:
    code = getattr(error, "sqlite_errorcode", 0) & 0xFF
    return code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)
