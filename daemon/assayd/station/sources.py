"""An instrument's files as the analysis sees them: with the backgrounds that belong to them."""

from contextlib import suppress
from pathlib import Path

from assayd.analysis.backgrounds import Background, Backgrounds
from assayd.analysis.exports import Source
from assayd.config import Config, InstrumentSettings
from assayd.errors import FormatError
from assayd.health import Reason, State
from assayd.reading import read_export
from assayd.rules import Role
from assayd.store.backgrounds import StoredBackgrounds
from assayd.store.database import Database
from assayd.store.ledger import signature_of


def fixed_files(settings: InstrumentSettings) -> dict[Role, Path]:
    files: dict[Role, Path | None] = {"background": settings.background, "dark": settings.dark}
    return {role: path for role, path in files.items() if path}


class LiveSource:
    """Follows the store, and the fixed background files as they are replaced."""

    def __init__(self, config: Config, instrument: str, database: Database) -> None:
        self._station, self._instrument = config.station, instrument
        self._settings = config.instruments[instrument]
        self._fixed_files = fixed_files(self._settings)
        self._stored = StoredBackgrounds(database, instrument)
        self._source: Source | None = None
        self._signatures: dict[Role, str] = {}
        self._trouble: dict[Role, str] = {}
        self._has_grown = False

    def current(self) -> Source:
        signatures = {}
        for role, path in self._fixed_files.items():
            with suppress(OSError):
                signatures[role] = signature_of(path.stat())
        if self._source is None or signatures != self._signatures or self._trouble:
            self._source, self._signatures = self._open(), signatures
        return self._source

    def add(self, background: Background) -> None:
        self.current().backgrounds.add(self._stored.put(background))
        self._has_grown = True

    def tidy(self) -> None:
        """Call when no file waits, since a waiting sample may need an old background."""
        if self._has_grown and self._stored.drop_oldest():
            self._source = None
        self._has_grown = False

    def reasons(self) -> list[Reason]:
        return [Reason(State.FAILURE, role, text) for role, text in self._trouble.items()]

    def _open(self) -> Source:
        fixed, trouble = [], {}
        for role, path in self._fixed_files.items():
            try:
                fixed.append(read_export(path, path.name).as_background(role))
            except FormatError as error:
                trouble[role] = f"The fixed {role} cannot be used: {error}"
        self._trouble = trouble
        backgrounds = Backgrounds(self._settings, fixed)
        for background in self._stored:
            backgrounds.add(background)
        return Source(self._settings, backgrounds, self._station, self._instrument)
