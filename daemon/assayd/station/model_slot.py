"""The model that serves one instrument, and its replacement by copy, `deploy` or `rollback`."""

import threading

import structlog

from assayd.config import Config, InstrumentSettings
from assayd.errors import ModelError, RefusedError
from assayd.health import Reason, State
from assayd.loading import load_model
from assayd.memory import give_back
from assayd.models.model import Model
from assayd.station.loop import Loop
from assayd.station.trial import as_configured, tried
from assayd.store.database import Database
from assayd.store.deployments import Deployments
from assayd.store.ledger import signature_of

POLL_SECONDS = 0.5

log = structlog.get_logger()


def path_signature(settings: InstrumentSettings) -> str:
    try:
        return signature_of(settings.model.stat())
    except OSError:
        return "missing"


class ModelSlot:
    def __init__(self, config: Config, instrument: str, database: Database) -> None:
        """Raises ModelError if there is neither a model that has served nor a sound new one."""
        self._config, self._instrument, self._database = config, instrument, database
        self._settings = config.instruments[instrument]
        self._deployments = Deployments(database, instrument)
        self._followed: int | None = None  # the deployment that was last acted on
        self._seen: str | None = None  # the signature at the last look
        self._refused: str | None = None  # the signature of a file that will not do
        self._reasons: dict[str, Reason] = {}
        self.loop = Loop(f"Reading {self._settings.model}", self._step)
        self.has_looked = threading.Event()
        self._model: Model | None = None
        self._follow_deployments()
        if self._model is None:
            lost = self._deployments.current()
            self._take_from_path(path_signature(self._settings))
            if lost and lost.sha256 != self.model.identity.sha256:
                text = (
                    f"The station's copy of {lost.name} {lost.version} is damaged, so the model at "
                    f"{self._settings.model} serves in its place; `assayd deploy` the right one."
                )
                self._reasons["model_copy"] = Reason(State.MAINTENANCE_REQUIRED, "model_copy", text)

    @property
    def model(self) -> Model:
        """Replaced whole, so whoever holds it finishes with the model they began with."""
        assert self._model
        return self._model

    def reasons(self) -> list[Reason]:
        return list(self._reasons.values())

    def _step(self) -> None:
        self._follow_deployments()
        signature = path_signature(self._settings)
        # A copy under way is left alone. At the start nothing has been seen yet, and a model that
        # came while the daemon was down should serve the backlog.
        still = signature == self._seen or not self.has_looked.is_set()
        self._seen = signature
        if signature == self._deployments.path_signature():
            self._reasons.pop("model_refused", None)
        elif still and signature != self._refused:
            try:
                self._take_from_path(signature)
            except RefusedError as error:
                self._refused = signature
                self._complain("model_refused", error)
        self.has_looked.set()
        self.loop.stopping.wait(POLL_SECONDS)

    def _take_from_path(self, signature: str) -> None:
        path = self._settings.model
        try:
            with tried(path, self._model, self._config, self._instrument, self._database) as trial:
                with self._database.transaction():
                    self._deployments.keep(trial.draft, trial.model.identity, "copy")
                    self._deployments.note_path_signature(signature)
                self._serve(trial.model)
        except OSError as error:
            raise ModelError(
                f"{path} cannot be copied to the state folder ({error.strerror}); check that "
                "assayd may read it and that the disk has room, then copy it again."
            ) from error

    def _follow_deployments(self) -> None:
        current = self._deployments.current()
        if current is None or current.position == self._followed:
            return
        self._followed = current.position
        if self._model is None or self._model.identity.sha256 != current.sha256:
            try:
                self._serve(load_model(self._deployments.copy_of(current.sha256)))
            except ModelError as error:
                self._complain("model_copy", error)

    def _serve(self, model: Model) -> None:
        self._model, self._reasons = as_configured(model, self._settings), {}
        give_back()
        identity = model.identity
        log.info(
            "model in service",
            instrument=self._instrument,
            name=identity.name,
            sha256=identity.sha256,
        )

    def _complain(self, code: str, error: RefusedError) -> None:
        log.warning("model refused", instrument=self._instrument, reason=str(error))
        text = f"{error} The earlier model stays in service."
        self._reasons = self._reasons | {code: Reason(State.MAINTENANCE_REQUIRED, code, text)}
