"""A thread that repeats one step, outlasts trouble with the store, and shows when it is stuck."""

import sqlite3
import threading
import time
from collections.abc import Callable

import structlog

from assayd.health import Reason, State
from assayd.store.database import is_damage

STUCK_SECONDS = 60.0
RETRY_SECONDS = 1.0

log = structlog.get_logger()


class Loop:
    """`step` does its own waiting. Any other error than the store's ends the thread."""

    def __init__(self, name: str, step: Callable[[], None]) -> None:
        self.stopping = threading.Event()
        self.found_damage = False
        self._step = step
        self._store_trouble: str | None = None
        self._advanced = time.monotonic()
        # A daemon thread, since one that hangs on a share must not keep the process from ending.
        self._thread = threading.Thread(target=self._run, name=name, daemon=True)

    def start(self) -> None:
        self._thread.start()

    def join(self, seconds: float) -> None:
        if self._thread.is_alive():
            self._thread.join(max(seconds, 0))

    def is_alive(self) -> bool:
        return self._thread.is_alive()

    def advanced(self) -> None:
        self._advanced = time.monotonic()

    def is_stuck(self) -> bool:
        return time.monotonic() - self._advanced > STUCK_SECONDS

    def reasons(self) -> list[Reason]:
        reasons = []
        if trouble := self._store_trouble:
            text = (
                f"The store cannot be written ({trouble}); make room on the disk of the state "
                "folder. Files wait, and work resumes by itself."
            )
            reasons.append(Reason(State.FAILURE, "store", text))
        if self.is_stuck():
            text = f"{self._thread.name} has hung for over a minute; check the share or the disk."
            reasons.append(Reason(State.FAILURE, "stuck", text))
        return reasons

    def _run(self) -> None:
        while not self.stopping.is_set():
            try:
                self._step()
                self._store_trouble = None
            except sqlite3.Error as error:
                if str(error) != self._store_trouble and not self.stopping.is_set():
                    log.error("store failed", reason=str(error))
                self._store_trouble = str(error)
                self.found_damage |= is_damage(error)
                self.stopping.wait(RETRY_SECONDS)
            self.advanced()
