"""File events from the system. They give speed; only a scan gives truth."""

import os
import sys
from collections.abc import Callable
from pathlib import Path

from watchdog import events
from watchdog.observers import Observer

# Linux tells when a writer closes a file, which spares us an event for each write.
WRITTEN = events.FileClosedEvent if sys.platform == "linux" else events.FileModifiedEvent
WANTED: list[type[events.FileSystemEvent]] = [
    WRITTEN,
    events.FileCreatedEvent,  # all that a file moved in from elsewhere gives
    events.FileMovedEvent,
    events.DirCreatedEvent,
    events.DirMovedEvent,
    events.EventsLostEvent,
]


class Watch(events.FileSystemEventHandler):
    """Calls `on_file` with a relative path, and `on_doubt` when events may have been missed.

    Both must only enqueue: an exception in either would end the watch.
    """

    def __init__(
        self, folder: Path, on_file: Callable[[str], None], on_doubt: Callable[[], None]
    ) -> None:
        self._on_file, self._on_doubt = on_file, on_doubt
        self._prefix = len(os.fspath(folder).rstrip(os.sep)) + 1
        self._observer = Observer()
        self._observer.schedule(self, os.fspath(folder), recursive=True, event_filter=WANTED)
        self._observer.start()

    def dispatch(self, event: events.FileSystemEvent) -> None:
        if event.is_directory:
            self._on_doubt()  # a new folder may have been filled before it was watched
        else:
            path = os.fsdecode(event.dest_path or event.src_path)[self._prefix :]
            self._on_file(path.replace(os.sep, "/"))

    def is_alive(self) -> bool:
        return all(each.is_alive() for each in (self._observer, *self._observer.emitters))

    def close(self) -> None:
        self._observer.stop()
        self._observer.join(2)
