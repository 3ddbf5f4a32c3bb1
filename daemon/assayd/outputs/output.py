"""What the station asks of each output."""

from collections.abc import Sequence
from typing import Protocol

from assayd.health import Health, Reason
from assayd.result import Result


class Output(Protocol):
    """No method may wait for the network: they run on the threads that make results."""

    def results_stored(self, instrument: str, results: Sequence[Result]) -> None: ...

    def health_changed(self, health: Health) -> None: ...

    def reasons(self, instrument: str) -> list[Reason]:
        """What is wrong with this output, as far as the instrument is concerned."""

    def is_alive(self) -> bool: ...

    def close(self) -> None:
        """Say goodbye. This alone may wait, for a few seconds at most."""
