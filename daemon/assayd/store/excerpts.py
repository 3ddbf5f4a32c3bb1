"""Looking into one instrument's part of the log, for outputs that do not use the outbox."""

from typing import Literal, NamedTuple

from assayd.store.database import Database

END = 2**63 - 1


class Logged(NamedTuple):
    position: int
    topic: str
    payload: str


def head(database: Database) -> int:
    """The position of the newest entry of any instrument."""
    return int(database.value("SELECT coalesce(max(position), 0) FROM results"))


def position_at(database: Database, moment: str) -> int:
    sql = "SELECT position FROM results WHERE classified_at < ? ORDER BY position DESC LIMIT 1"
    return int(database.value(sql, [moment]) or 0)


def newest(
    database: Database,
    instrument: str,
    topic: Literal["result", "sample"],
    most: int = 1,
    *,
    backlog: bool = False,
    up_to: int = END,
) -> list[Logged]:
    """Newest first. Straight from the index, so it is quick however long the log."""
    rows = database.execute(
        "SELECT position, topic, payload FROM results WHERE instrument = ? AND topic = ? "
        "AND backlog = ? AND position <= ? ORDER BY position DESC LIMIT ?",
        (instrument, topic, backlog, up_to, most),
    )
    return list(map(Logged._make, rows))


def following(
    database: Database, instrument: str, after: int, most: int, *, past_ends: int, past: bool
) -> tuple[list[Logged], int]:
    """The next entries that are of the past, or are not, and the position that the search reached.

    Of the past is the backlog, and all up to `past_ends`.
    """
    if after >= (end := head(database)):
        return [], after
    # The plus keeps SQLite off the index, so that it walks the log in order without sorting.
    rows = database.execute(
        "SELECT position, topic, payload FROM results WHERE +instrument = ? AND position > ? "
        "AND position <= ? AND (backlog OR position <= ?) = ? ORDER BY position LIMIT ?",
        (instrument, after, end, past_ends, past, most),
    )
    return list(map(Logged._make, rows)), rows[-1][0] if len(rows) == most else end
