"""Keeping watch on one folder: by events, by quick looks, and by a slow scan of everything."""

import errno
import os
import threading
import time
from collections import OrderedDict
from collections.abc import Callable, Iterator, Sequence

from assayd.config import InstrumentSettings
from assayd.health import Reason, State
from assayd.station.events import Watch
from assayd.station.intake import Hint
from assayd.station.loop import Loop
from assayd.station.scan import Found, Scan
from assayd.store.ledger import Done, Ledger, signature_of

TICK_SECONDS = 0.5
FULL_SCAN_REST_SECONDS = 10.0
FORGET_EVERY_SECONDS = 3600.0
RECENT_FILES = 32
# The share of one core that each kind of look may take, however large the folder.
FOLDER_TIMES_SHARE, LISTING_SHARE, FULL_SCAN_SHARE = 0.002, 0.05, 0.002


class Budget:
    """Lets work take a share of the processor, by making it rest in proportion."""

    def __init__(self, share: float) -> None:
        self._share, self._rested_at = share, 0.0

    def allows(self) -> bool:
        return time.monotonic() >= self._rested_at

    def __enter__(self) -> None:
        self._began = time.thread_time()

    def __exit__(self, *_: object) -> None:
        # Rest that was not needed is saved up for a tick, so that small jobs run without pause.
        since = max(self._rested_at, time.monotonic() - 2 * TICK_SECONDS)
        self._rested_at = since + (time.thread_time() - self._began) / self._share


class Lookout:
    def __init__(
        self,
        settings: InstrumentSettings,
        ledger: Ledger,
        hint: Callable[[Sequence[str], Hint], None],
    ) -> None:
        self.loop = Loop(f"Watching {settings.watch}", self._step)
        self.scan = Scan(settings, ledger)
        self.is_watching = threading.Event()  # or has found that it cannot
        self.has_looked = threading.Event()  # the backlog is hinted, or the folder found missing
        self._settings, self._ledger, self._hint = settings, ledger, hint
        self._watch: Watch | None = None
        self._identity: tuple[int, int] | None = None
        self._trouble: Reason | None = None
        self._has_backlog = False
        self._in_doubt = False
        # Writers come back to these, which on a share changes no folder's time.
        self._recent: OrderedDict[str, None] = OrderedDict()
        self._recent_backgrounds: OrderedDict[str, None] = OrderedDict()
        self._full_scan: Iterator[Found] | None = None
        self._full_scan_began = 0.0
        self._next_full_scan = self._next_forgetting = 0.0
        self._folder_times, self._listing = Budget(FOLDER_TIMES_SHARE), Budget(LISTING_SHARE)
        self._scanning = Budget(FULL_SCAN_SHARE)

    def note_recent(self, path: str, *, is_background: bool) -> None:
        recent = self._recent_backgrounds if is_background else self._recent
        recent[path] = None
        recent.move_to_end(path)
        if len(recent) > RECENT_FILES:
            recent.popitem(last=False)

    def reasons(self) -> list[Reason]:
        reasons = [self._trouble] if self._trouble else []
        for folder, cause in list(self.scan.unreadable.items())[:3]:
            text = f"{self._settings.watch / folder} cannot be read ({cause}); give assayd access."
            reasons.append(Reason(State.FAILURE, "folder", text))
        return reasons

    def close(self) -> None:
        if watch := self._watch:
            self._watch = None
            watch.close()

    def _step(self) -> None:
        has_folder = self._keep_watch()
        self.is_watching.set()
        if has_folder:
            if self._has_backlog:
                self._look_around()
            else:
                self._find_backlog()
        self.has_looked.set()
        if self.loop.stopping.wait(TICK_SECONDS):
            self.close()

    def _keep_watch(self) -> bool:
        """Watch the folder that is at the path now, and say whether there is one."""
        folder = self._settings.watch
        try:
            status = folder.stat()
            if (identity := (status.st_dev, status.st_ino)) != self._identity:
                self._require_share()
        except OSError as error:
            text = f"{folder} cannot be reached ({error.strerror}); check the share or the path."
            self._trouble, self._identity = Reason(State.FAILURE, "folder", text), None
            self.close()
            return False
        # A folder made anew often gets the old inode, but the old watch ends.
        if identity != self._identity or (self._watch and not self._watch.is_alive()):
            self.close()
            self._identity, self._trouble, self._in_doubt = identity, None, True
            try:
                self._watch = Watch(folder, self._on_event, self._on_doubt)
            except OSError as error:
                text = (
                    f"{folder} gives no events ({error.strerror}), so results come a little later; "
                    "raise the system's limits on file watches, and restart assayd."
                )
                self._trouble = Reason(State.MAINTENANCE_REQUIRED, "events", text)
                self._identity = identity if folder.is_dir() else None
        return True

    def _require_share(self) -> None:
        """A share that is not mounted leaves an empty folder, which looks like an idle one."""
        folder = self._settings.watch
        if os.path.ismount(os.path.realpath(folder)):
            self._ledger.note_mount_point(folder)
        elif self._ledger.was_mount_point(folder):
            if not any(folder.iterdir()):
                raise OSError(errno.ENODEV, "nothing is mounted there")
            self._ledger.note_mount_point(None)

    def _on_event(self, path: str) -> None:
        self._hint((path,), Hint.EVENT)

    def _on_doubt(self) -> None:
        self._next_full_scan = 0.0

    def _find_backlog(self) -> None:
        found = self._scan_all()
        if not self._ledger.has_scanned(self._settings.watch):
            cutoff = self._settings.first_start_cutoff()
            too_old = {
                path: Done(signature_of(status))
                for path, status in found.items()
                if status.st_mtime < cutoff and not self._settings.role_by_name(path)
            }
            self._ledger.put(too_old)
            self._ledger.note_scanned(self._settings.watch)
            found = {path: status for path, status in found.items() if path not in too_old}
        self._report(found, Hint.BACKLOG)
        self._has_backlog = True

    def _scan_all(self) -> Found:
        self._in_doubt = False
        self._next_full_scan = time.monotonic() + FULL_SCAN_REST_SECONDS
        found: Found = {}
        for some in self.scan.everything():
            found |= some
            self.loop.advanced()
        return found

    def _look_around(self) -> None:
        found = self._scan_all() if self._in_doubt else {}
        if self._folder_times.allows() and self._listing.allows():
            with self._folder_times:
                folders = self.scan.changed_folders()
            with self._listing:
                found |= self.scan.new_in(folders)
        found |= self._continue_full_scan()
        # Last, so that no sample is found without the background that was renewed before it.
        found |= self.scan.changed([*self._recent.copy(), *self._recent_backgrounds.copy()])
        self._report(found, Hint.SCAN)

    def _continue_full_scan(self) -> Found:
        if self._full_scan is None and time.monotonic() >= self._next_full_scan:
            self._full_scan, self._full_scan_began = self.scan.everything(), time.time()
            self._next_full_scan = float("inf")
        found: Found = {}
        while self._full_scan and self._scanning.allows():
            with self._scanning:
                some = next(self._full_scan, None)
            if some is None:
                self._end_full_scan()
            found |= some or {}
        return found

    def _end_full_scan(self) -> None:
        now, self._full_scan = time.monotonic(), None
        self._next_full_scan = min(self._next_full_scan, now + FULL_SCAN_REST_SECONDS)
        if now >= self._next_forgetting and not self.scan.unreadable:
            self._next_forgetting = now + FORGET_EVERY_SECONDS
            self._ledger.forget_long_gone(self._full_scan_began)

    def _report(self, found: Found, hint: Hint) -> None:
        if found:
            self._hint(sorted(found, key=lambda path: (found[path].st_mtime_ns, path)), hint)
