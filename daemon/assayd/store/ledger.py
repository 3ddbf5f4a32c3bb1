"""What has been done with each file of one instrument's folder."""

import os
import time
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from assayd.store.database import Database, placeholders

FORGET_AFTER_DAYS = 180
REFRESH_AFTER_DAYS = 7  # so that a scan of an unchanged folder seldom writes


class Done(NamedTuple):
    signature: str | None = None
    file_hash: str | None = None
    result_ids: str = ""  # separated by spaces
    attempts: int = 0  # at reading the file, that the daemon did not survive


def signature_of(status: os.stat_result) -> str:
    """Changes when the file does. An inode or a ctime would also change with a remount."""
    return f"{status.st_size} {status.st_mtime_ns}"


class Ledger:
    """Paths are relative to the watched folder."""

    def __init__(self, database: Database, instrument: str) -> None:
        self._database, self._instrument = database, instrument
        database.execute("INSERT OR IGNORE INTO instruments (name) VALUES (?)", [instrument])

    def get(self, path: str) -> Done:
        rows = self._database.execute(
            "SELECT signature, file_hash, result_ids, attempts FROM ledger "
            "WHERE instrument = ? AND path = ?",
            (self._instrument, os.fsencode(path)),
        )
        return Done(*rows[0]) if rows else Done()

    def put(self, files: Mapping[str, Done]) -> None:
        day = _today()
        self._database.execute_many(
            "REPLACE INTO ledger VALUES (?, ?, ?, ?, ?, ?, ?)",
            [(self._instrument, os.fsencode(path), *done, day) for path, done in files.items()],
        )

    def signatures(self, paths: Sequence[str]) -> list[str | None]:
        """The signature that each file had when it was done. Notes too that they still exist."""
        keys, day = [os.fsencode(path) for path in paths], _today()
        where = f"WHERE instrument = ? AND path IN ({placeholders(keys)})"
        rows = self._database.execute(
            f"SELECT path, signature, seen_day FROM ledger {where}", (self._instrument, *keys)
        )
        if any(abs(day - seen) > REFRESH_AFTER_DAYS for _, _, seen in rows):
            self._database.execute(
                f"UPDATE ledger SET seen_day = ? {where}", (day, self._instrument, *keys)
            )
        known = {key: signature for key, signature, _ in rows}
        return [known.get(key) for key in keys]

    def forget_long_gone(self, scan_began: float) -> None:
        """Call only after a whole scan, which has noted every file that is still there."""
        self._database.execute(
            "DELETE FROM ledger WHERE instrument = ? AND seen_day < ?",
            (self._instrument, min(scan_began // 86_400, _today()) - FORGET_AFTER_DAYS),
        )

    def has_scanned(self, folder: os.PathLike[str]) -> bool:
        sql = "SELECT scanned_folder FROM instruments WHERE name = ?"
        return bool(self._database.value(sql, [self._instrument]) == os.path.normpath(folder))

    def note_scanned(self, folder: os.PathLike[str]) -> None:
        sql = "UPDATE instruments SET scanned_folder = ? WHERE name = ?"
        self._database.execute(sql, (os.path.normpath(folder), self._instrument))

    def was_mount_point(self, folder: os.PathLike[str]) -> bool:
        return self._database.fact(f"mount_point/{self._instrument}") == os.path.normpath(folder)

    def note_mount_point(self, folder: os.PathLike[str] | None) -> None:
        self._database.set_fact(
            f"mount_point/{self._instrument}", os.path.normpath(folder) if folder else None
        )


def _today() -> int:
    return int(time.time() // 86_400)
