"""What an output has last heard of each instrument, and whether that can still be believed."""

import time
from collections.abc import Callable

from assayd.health import Health

# Health comes at least once a minute.
SILENT_SECONDS = 180.0
# With one of these reasons, a measurement may have been made that assayd has not seen.
CUTTING_OFF = frozenset({"folder", "store", "stuck"})
PROOF_SECONDS = 60.0


class Vitals:
    """Each method writes one entry of a dict, so threads need no lock."""

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._heard: dict[str, tuple[Health, float]] = {}
        self._proved_until: dict[str, float] = {}

    def note_health(self, health: Health) -> None:
        self._heard[health.instrument] = health, self._clock()

    def note_results(self, instrument: str) -> None:
        """Amid trouble they show that it is partial, such as one subfolder that cannot be read."""
        if self._is_cut_off(instrument):
            self._proved_until[instrument] = self._clock() + PROOF_SECONDS

    def health(self, instrument: str) -> Health | None:
        """None before the first, and when the daemon has stopped reporting."""
        health, when = self._heard.get(instrument, (None, 0.0))
        return health if self._clock() - when < SILENT_SECONDS else None

    def is_in_touch(self, instrument: str) -> bool:
        """Whether the newest result can be taken for that of the newest measurement."""
        if self._is_cut_off(instrument):
            return self._clock() < self._proved_until.get(instrument, 0.0)
        return self.health(instrument) is not None

    def _is_cut_off(self, instrument: str) -> bool:
        health = self.health(instrument)
        return health is not None and any(reason.code in CUTTING_OFF for reason in health.reasons)
