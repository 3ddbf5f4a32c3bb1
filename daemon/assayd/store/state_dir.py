"""The state folder as a whole: who holds it, how it was left, and what to do with damage."""

import secrets
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from assayd.errors import RefusedError
from assayd.store.database import FILE_NAME, Database, is_damage

BOOT_ID = Path("/proc/sys/kernel/random/boot_id")


@dataclass(frozen=True)
class Run:
    epoch: str
    after_crash: bool


@contextmanager
def opened(state_dir: Path, *, create: bool = False) -> Iterator[Database]:
    """The store, for a command other than the daemon."""
    with refusing_trouble(state_dir):
        if create:
            state_dir.mkdir(parents=True, exist_ok=True)
        elif not (state_dir / FILE_NAME).exists():
            raise RefusedError(f"{state_dir} holds nothing yet; start `assayd run` first.")
        with closing(Database(state_dir)) as database:
            yield database


@contextmanager
def refusing_trouble(state_dir: Path) -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        raise  # whoever read the command's output has left, which is no trouble of the store's
    except (sqlite3.Error, OSError) as error:
        way_out = (
            "start the daemon, which keeps the damaged database aside and begins a new one"
            if is_damage(error)
            else "check state_dir, that the disk has room, and that this is the daemon's user"
        )
        cause = getattr(error, "strerror", None) or error
        raise RefusedError(
            f"The state folder {state_dir} cannot be used ({cause}); {way_out}."
        ) from error


@contextmanager
def held(state_dir: Path) -> Iterator[None]:
    """Keep other daemons out. The system frees the lock however this process ends."""
    state_dir.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(state_dir / "lock", timeout=1)) as lock:
        if not _takes(lock, "BEGIN EXCLUSIVE"):
            raise RefusedError(
                f"Another assayd is running with the state folder {state_dir}; stop it, or give "
                "this station a state_dir of its own."
            )
        yield


def is_held(state_dir: Path) -> bool:
    if not (state_dir / "lock").exists():
        return False
    with closing(sqlite3.connect(state_dir / "lock", timeout=0)) as lock:
        return not _takes(lock, "PRAGMA schema_version")


def _takes(lock: sqlite3.Connection, statement: str) -> bool:
    # SQLite's file locks are the same on every system, which those of `os` are not.
    try:
        lock.execute(statement)
    except sqlite3.OperationalError as error:
        if error.sqlite_errorcode != sqlite3.SQLITE_BUSY:
            raise
        return False
    return True


def begin_run(database: Database) -> Run:
    """A power cut may have taken the last commits, and with them the certainty of `seq`."""
    boot = BOOT_ID.read_text().strip() if BOOT_ID.exists() else secrets.token_hex(8)
    with database.transaction():
        epoch, unclean_boot = database.fact("epoch"), database.fact("running_on_boot")
        if epoch is None or unclean_boot not in (None, boot):
            database.set_fact("epoch", epoch := secrets.token_hex(4))
        database.set_fact("running_on_boot", boot)
    database.sync()
    return Run(epoch, after_crash=unclean_boot is not None)


def end_run(database: Database) -> None:
    database.set_fact("running_on_boot", None)
    database.sync()


def set_damaged_aside(state_dir: Path) -> None:
    """Keep every byte, for `sqlite3 .recover`, under a name that the daemon does not open."""
    name = time.strftime("damaged-%Y%m%dT%H%M%S", time.gmtime()) + f"-{secrets.token_hex(2)}.db"
    for ending in ("-wal", "-shm", ""):
        with suppress(FileNotFoundError):
            (state_dir / (FILE_NAME + ending)).rename(state_dir / (name + ending))


def damaged_files(state_dir: Path) -> list[Path]:
    return sorted(state_dir.glob("damaged-*.db"))
