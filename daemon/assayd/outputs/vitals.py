"""What an output has last heard of each instrument, and whether that can still be believed."""

import time

from assayd.health import Health

# Health comes at least once a minute.
SILENT_SECONDS = 180.0
# With one of these reasons, a measurement may have been made that assayd has not seen.
CUTTING_OFF = frozenset({"folder", "store", "stuck"})


class Vitals:
    """Each method is one step on a dict or a set, so threads need no lock."""

    def __init__(self) -> None:
        self._heard: dict[str, tuple[Health, float]] = {}
        self._cut_off: set[str] = set()

    def note_health(self, health: Health) -> None:
        if not _cuts_off(health):
            self._cut_off.discard(health.instrument)
        elif not _cuts_off(self.health(health.instrument)):
            self._cut_off.add(health.instrument)
        self._heard[health.instrument] = health, time.monotonic()

    def note_results(self, instrument: str) -> None:
        """They prove that the trouble is partial, such as one subfolder that cannot be read."""
        self._cut_off.discard(instrument)

    def health(self, instrument: str) -> Health | None:
        """None before the first, and when the daemon has stopped reporting."""
        health, when = self._heard.get(instrument, (None, 0.0))
        return health if time.monotonic() - when < SILENT_SECONDS else None

    def is_in_touch(self, instrument: str) -> bool:
        """Whether the newest result can be taken for that of the newest measurement."""
        return instrument not in self._cut_off and self.health(instrument) is not None


def _cuts_off(health: Health | None) -> bool:
    return health is not None and any(reason.code in CUTTING_OFF for reason in health.reasons)
