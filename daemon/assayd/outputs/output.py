"""What the station asks of each output."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol

from assayd.arrays import Floats
from assayd.health import Health, Reason
from assayd.models.model import Model
from assayd.result import Result


@dataclass(frozen=True, slots=True)
class Stored:
    """Results of one instrument that have just been committed, oldest first."""

    instrument: str
    model: Model
    results: Sequence[Result]
    # By result id: the corrected spectrum on the model's axis, or None if there is none. Worked
    # out on demand, on any thread.
    spectrum_of: Callable[[str], Floats | None]


class Output(Protocol):
    """No method may wait for the network: they run on the threads that make results."""

    def results_stored(self, stored: Stored) -> None: ...

    def health_changed(self, health: Health) -> None: ...

    def reasons(self, instrument: str) -> list[Reason]:
        """What is wrong with this output, as far as the instrument is concerned."""

    def is_alive(self) -> bool: ...

    def close(self) -> None:
        """Say goodbye. This alone may wait, for a few seconds at most."""
