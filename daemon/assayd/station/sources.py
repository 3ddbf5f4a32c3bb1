"""An instrument's files as the analysis sees them: with the backgrounds that belong to them."""

from contextlib import suppress
from pathlib import Path

from assayd.analysis.backgrounds import Background, Backgrounds
from assayd.analysis.source import Source
from assayd.config import Config, InstrumentSettings
from assayd.errors import FormatError
from assayd.health import Reason, State
from assayd.reading import read_declarations, read_export
from assayd.rules import Role
from assayd.station.drift import background_drift
from assayd.store.backgrounds import StoredBackgrounds
from assayd.store.database import Database
from assayd.store.deployments import Deployment, Deployments
from assayd.store.ledger import signature_of


def fixed_files(settings: InstrumentSettings) -> dict[Role, Path]:
    files: dict[Role, Path | None] = {"background": settings.background, "dark": settings.dark}
    return {role: path for role, path in files.items() if path}


class LiveSource:
    """Follows the store, and fixed backgrounds and the declared table as they are replaced."""

    def __init__(self, config: Config, instrument: str, database: Database) -> None:
        self._station, self._instrument = config.station, instrument
        self._settings = config.instruments[instrument]
        self._fixed_files = fixed_files(self._settings)
        self._stored = StoredBackgrounds(database, instrument)
        self._source: Source | None = None
        self._signatures: dict[str, str] = {}
        self._trouble: dict[str, str] = {}
        self._has_grown = False
        self._deployments = Deployments(database, instrument)
        self._drift: list[Reason] = []
        self._drift_known_for: Deployment | None = None

    def current(self) -> Source:
        signatures = {}
        for path in filter(None, (*self._fixed_files.values(), self._settings.declared_table)):
            with suppress(OSError):
                signatures[str(path)] = signature_of(path.stat())
        if self._source is None or signatures != self._signatures or self._trouble:
            self._source, self._signatures = self._open(), signatures
        return self._source

    def add(self, background: Background) -> None:
        self.current().backgrounds.add(self._stored.put(background))
        self._has_grown = True

    def tidy(self) -> None:
        """Call when no file waits, since a waiting sample may need an old background."""
        self.current()  # so that health knows of a missing file before a sample needs it
        if self._has_grown and self._stored.drop_oldest():
            self._source = None
        deployment = self._deployments.current()
        if self._has_grown or deployment != self._drift_known_for:
            self._drift = background_drift(self._stored, deployment.at if deployment else None)
        self._has_grown, self._drift_known_for = False, deployment

    def reasons(self) -> list[Reason]:
        return self._drift + [Reason(State.FAILURE, *each) for each in self._trouble.items()]

    def _open(self) -> Source:
        fixed, trouble, declarations = [], dict[str, str](), {}
        for role, path in self._fixed_files.items():
            try:
                fixed.append(read_export(path, path.name).as_background(role))
            except FormatError as error:
                trouble[role] = f"The fixed {role} cannot be used: {error}"
        if table := self._settings.declared_table:
            try:
                declarations = read_declarations(table)
            except FormatError as error:
                trouble["declared_table"] = f"No class can be looked up: {error}"
        self._trouble = trouble
        backgrounds = Backgrounds(self._settings, fixed)
        for background in self._stored:
            backgrounds.add(background)
        return Source(self._settings, backgrounds, self._station, self._instrument, declarations)
