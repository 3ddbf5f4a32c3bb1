"""Which file to look at next, and whether it is whole. Time comes in as an argument."""

from collections import OrderedDict, deque
from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum, auto
from heapq import heappop, heappush

from assayd.arrays import Floats
from assayd.spectrum import Contents, Ending

# Samples wait for a background that is still being written, but not for one that never ends.
BACKGROUND_PATIENCE_SECONDS = 30.0


class Hint(Enum):
    """Why a file may need a result."""

    EVENT = auto()
    SCAN = auto()
    BACKLOG = auto()  # the first scan


@dataclass(slots=True)
class Waiting:
    path: str
    backlog: bool
    since: float
    appearance: object = None  # of the file, when it was last seen to change
    still_since: float = 0.0
    due: float | None = None  # set while it rests, and is in no queue


class Intake:
    """Backgrounds go first, then new files, then the backlog."""

    def __init__(self, settle_seconds: float, is_background: Callable[[str], bool]) -> None:
        self._settle_seconds, self._is_background = settle_seconds, is_background
        self._waiting: dict[str, Waiting] = {}
        self._backgrounds: dict[str, Waiting] = {}
        self._queues: list[OrderedDict[str, Waiting]] = [OrderedDict() for _ in range(3)]
        self._alarms: list[tuple[float, str]] = []

    def __len__(self) -> int:
        return len(self._waiting)

    def hint(self, path: str, hint: Hint, now: float) -> None:
        if (file := self._waiting.get(path)) is None:
            file = self._waiting[path] = Waiting(path, hint is Hint.BACKLOG, now)
            if self._is_background(path):
                self._backgrounds[path] = file
        elif hint is Hint.EVENT:
            self._queues[2].pop(path, None)
            file.backlog = False
        else:
            return
        self._enqueue(file)

    def take(self, now: float) -> Waiting | None:
        """The next file to look at. Each must then `rest`, go `again` or be `done`."""
        while self._alarms and self._alarms[0][0] <= now:
            due, path = heappop(self._alarms)
            if (file := self._waiting.get(path)) and file.due == due:
                self._enqueue(file)
        held_back = not self._queues[0] and any(
            now - file.since < BACKGROUND_PATIENCE_SECONDS for file in self._backgrounds.values()
        )
        queue = next((queue for queue in self._queues if queue), None)
        return queue.popitem(last=False)[1] if queue and not held_back else None

    def has_backlog(self) -> bool:
        return bool(self._queues[2])

    def next_alarm(self) -> float | None:
        return self._alarms[0][0] if self._alarms else None

    def has_settled(self, file: Waiting, appearance: object, now: float) -> bool:
        """Whether the file has looked the same for the settle time, by our clock alone."""
        if appearance != file.appearance:
            file.appearance, file.still_since = appearance, now
        return now >= file.still_since + self._settle_seconds

    def rest(self, file: Waiting, now: float) -> None:
        """Look again when it may have settled, or at its next event."""
        settles = file.still_since + self._settle_seconds
        file.due = settles if settles > now else now + self._settle_seconds
        heappush(self._alarms, (file.due, file.path))

    def again(self, file: Waiting) -> None:
        """Put a file that was taken back in its queue."""
        self._enqueue(file)

    def done(self, file: Waiting) -> None:
        del self._waiting[file.path]
        self._backgrounds.pop(file.path, None)

    def _enqueue(self, file: Waiting) -> None:
        file.due = None
        self._queues[0 if file.path in self._backgrounds else 1 + file.backlog][file.path] = file


class UsualAxes:
    """The axes of an instrument's last good files, by which a text file shows that it is whole."""

    def __init__(self) -> None:
        self._known: deque[tuple[int, float, float]] = deque(maxlen=8)

    def learn(self, x: Floats) -> None:
        if (outline := _outline(x)) not in self._known:
            self._known.append(outline)

    def is_whole(self, contents: Contents, model_x: Floats) -> bool:
        if contents.ending is not Ending.LINE_END or contents.is_table or len(contents.spectra) > 1:
            return contents.ending is Ending.SEALED
        points, low, high = _outline(contents.spectra[0].x)
        slack = (high - low) / points / 2
        matched = False
        for count, usual_low, usual_high in (*self._known, _outline(model_x)):
            ends_alike = (abs(low - usual_low) <= slack) + (abs(high - usual_high) <= slack)
            if count > points and ends_alike == 1:
                return False  # this may be the beginning of a longer file
            matched |= count == points and ends_alike == 2
        return matched


def _outline(x: Floats) -> tuple[int, float, float]:
    low, high = sorted((float(x[0]), float(x[-1])))
    return len(x), low, high
