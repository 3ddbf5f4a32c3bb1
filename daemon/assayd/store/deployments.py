"""Which model serves an instrument, which did before, and the station's own copy of each."""

import os
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal, NamedTuple, TypeAlias

from assayd.errors import RefusedError
from assayd.result import ModelIdentity, timestamp
from assayd.store.database import Database

Action: TypeAlias = Literal["copy", "deploy", "rollback"]
COLUMNS = "position, at, action, name, version, sha256, previous"


class Deployment(NamedTuple):
    position: int
    at: str
    action: Action
    name: str
    version: str
    sha256: str
    previous: int | None


class Deployments:
    def __init__(self, database: Database, instrument: str) -> None:
        self._database, self._instrument = database, instrument
        self._folder = database.path.parent / "models"

    def history(self, last: int = -1) -> list[Deployment]:
        """Newest first."""
        sql = f"SELECT {COLUMNS} FROM deployments WHERE instrument = ? ORDER BY 1 DESC LIMIT ?"
        return list(map(Deployment._make, self._database.execute(sql, (self._instrument, last))))

    def current(self) -> Deployment | None:
        return next(iter(self.history(1)), None)

    def before_current(self) -> Deployment:
        """Where a rollback leads. A second rollback goes further back, not forward again."""
        history = self.history()
        for deployment in history:
            if deployment.position == history[0].previous:
                return deployment
        raise RefusedError(
            f"{self._instrument} has no earlier model to go back to; `assayd deploy` another."
        )

    def copy_of(self, sha256: str) -> Path:
        return self._folder / f"{sha256}.assay"

    @contextmanager
    def draft_of(self, source: Path) -> Iterator[Path]:
        """A private copy, which cannot change between being tested and being kept."""
        self._folder.mkdir(exist_ok=True)
        with TemporaryDirectory(prefix="draft-", dir=self._folder) as folder:
            yield Path(shutil.copyfile(source, Path(folder, source.name)))

    def keep(self, draft: Path, model: ModelIdentity, action: Action) -> None:
        """Make this the model that serves."""
        with draft.open("rb+") as file:
            os.fsync(file.fileno())
        draft.replace(self.copy_of(model.sha256))
        with self._database.transaction():
            current = self.current()
            if current is None or current.sha256 != model.sha256:
                previous = current.position if current else None
                self._record(action, model.name, model.version, model.sha256, previous)

    def roll_back_to(self, earlier: Deployment) -> None:
        self._record("rollback", earlier.name, earlier.version, earlier.sha256, earlier.previous)

    def path_signature(self) -> str | None:
        sql = "SELECT model_signature FROM instruments WHERE name = ?"
        signature: str | None = self._database.value(sql, [self._instrument])
        return signature

    def note_path_signature(self, signature: str) -> None:
        """The file now at the model path is dealt with, and must not undo a later change."""
        self._database.execute(
            "INSERT INTO instruments (name, model_signature) VALUES (?, ?) "
            "ON CONFLICT (name) DO UPDATE SET model_signature = excluded.model_signature",
            (self._instrument, signature),
        )

    def _record(
        self, action: Action, name: str, version: str, sha256: str, previous: int | None
    ) -> None:
        self._database.execute(
            "INSERT INTO deployments VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)",
            (self._instrument, timestamp(time.time()), action, name, version, sha256, previous),
        )
