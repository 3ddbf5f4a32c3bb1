"""The backgrounds of one instrument, which outlive their files and a restart."""

from collections.abc import Iterator
from functools import lru_cache, partial

import numpy as np

from assayd.analysis.backgrounds import Background, Stamp
from assayd.spectrum import Spectrum
from assayd.store.database import Database

KEPT = 1000  # of each role


class StoredBackgrounds:
    def __init__(self, database: Database, instrument: str) -> None:
        self._database, self._instrument = database, instrument
        self._load = lru_cache(maxsize=8)(self._read)

    def __iter__(self) -> Iterator[Background]:
        sql = "SELECT measured, file, role FROM backgrounds WHERE instrument = ?"
        for measured, file, role in self._database.execute(sql, [self._instrument]):
            yield Background(stamp := Stamp(measured, file), role, partial(self._load, stamp))

    def put(self, background: Background) -> Background:
        """Store it, and return it in a form that holds no values in memory."""
        spectrum, stamp = background.load(), background.stamp
        x, y = (values.astype("<f8").tobytes() for values in (spectrum.x, spectrum.y))
        self._database.execute(
            "REPLACE INTO backgrounds VALUES (?, ?, ?, ?, ?, ?, ?)",
            (self._instrument, *stamp, background.role, spectrum.x_unit, x, y),
        )
        self._load.cache_clear()
        return Background(stamp, background.role, partial(self._load, stamp))

    def drop_oldest(self) -> bool:
        """Say whether there were any to drop."""
        dropped = self._database.execute(
            "DELETE FROM backgrounds WHERE rowid IN (SELECT rowid FROM ("
            "  SELECT rowid, row_number() OVER (PARTITION BY role ORDER BY measured DESC) AS rank"
            "  FROM backgrounds WHERE instrument = ?) WHERE rank > ?) RETURNING 1",
            (self._instrument, KEPT),
        )
        return bool(dropped)

    def _read(self, stamp: Stamp) -> Spectrum:
        ((x_unit, x, y),) = self._database.execute(
            "SELECT x_unit, x, y FROM backgrounds "
            "WHERE instrument = ? AND measured = ? AND file = ?",
            (self._instrument, *stamp),
        )
        return Spectrum(np.frombuffer(x, "<f8"), np.frombuffer(y, "<f8"), x_unit)
