"""Reading the files that are ready, and leaving those that are not."""

import os
import stat
import time
from dataclasses import dataclass
from pathlib import Path

import structlog

from assayd.analysis.exports import Export, hash_of, parse_export
from assayd.arrays import Floats
from assayd.errors import FormatError
from assayd.formats import load_bytes
from assayd.names import printable
from assayd.station.intake import Intake, UsualAxes, Waiting
from assayd.store.ledger import Done, Ledger, signature_of

# A larger file is not read until it is still, or each write would have it read again.
EAGER_BYTES = 8 * 2**20
# Windows lets nobody read a file while the instrument's software holds it.
LOCKED_PATIENCE_SECONDS = 30.0
MOST_CRASHES = 3

log = structlog.get_logger()


@dataclass(slots=True)
class Collected:
    file: Waiting
    before: Done
    signature: str | None  # None has the file tried again at the next scan
    export: Export | None  # None where the content is as before
    size: int = 0

    def done(self, result_ids: str) -> Done:
        return Done(self.signature, (self.export or self.before).file_hash, result_ids)


class Collector:
    def __init__(self, folder: Path, intake: Intake, ledger: Ledger) -> None:
        self._folder, self._intake, self._ledger = folder, intake, ledger
        self.usual_axes = UsualAxes()

    def collect(self, file: Waiting, model_x: Floats, *, wary: bool) -> Collected | None:
        """None if the file is gone or must rest. When `wary`, the attempt is on record first."""
        path, before = self._folder / file.path, self._ledger.get(file.path)
        if wary:
            self._ledger.put({file.path: before._replace(attempts=before.attempts + 1)})
        try:
            collected = self._read(file, path, before, model_x)
        except (FileNotFoundError, NotADirectoryError, IsADirectoryError):
            self._intake.done(file)
            return None
        except OSError as error:
            collected = self._unreadable(file, path, before, error)
        if collected is None:
            self._intake.rest(file, time.monotonic())
            if wary:
                self._ledger.put({file.path: before})
        return collected

    def _read(self, file: Waiting, path: Path, before: Done, model_x: Floats) -> Collected | None:
        status, name = path.stat(), printable(file.path)
        if not stat.S_ISREG(status.st_mode):
            raise IsADirectoryError
        signature, size, modified = signature_of(status), status.st_size, _modified(status)
        settled = self._intake.has_settled(file, signature, time.monotonic())
        if not settled and not 0 < size <= EAGER_BYTES:
            return None
        if before.attempts >= MOST_CRASHES:
            reason = f"{name} stopped assayd each time that it was read; export it again."
            return Collected(file, before, signature, Export(name, modified, None, reason))
        try:
            data = load_bytes(path)
        except FormatError as too_large:
            return Collected(file, before, signature, Export(name, modified, None, str(too_large)))
        if signature_of(path.stat()) != signature:
            return None
        if (file_hash := hash_of(data)) == before.file_hash:
            return Collected(file, before, signature, None)
        export = _parse(name, data, modified, file_hash)
        contents = export.contents
        if settled or (
            not isinstance(contents, str) and self.usual_axes.is_whole(contents, model_x)
        ):
            return Collected(file, before, signature, export, size)
        return None

    def _unreadable(
        self, file: Waiting, path: Path, before: Done, error: OSError
    ) -> Collected | None:
        if time.monotonic() - file.since < LOCKED_PATIENCE_SECONDS:
            return None
        try:
            modified = _modified(path.stat())
        except OSError:
            return None  # the share's trouble, and not this file's
        name = printable(file.path)
        reason = f"{name} cannot be opened ({error.strerror}); give assayd the right to read it."
        return Collected(file, before, None, Export(name, modified, None, reason))


def _modified(status: os.stat_result) -> float:
    return min(max(status.st_mtime, 0.0), 2.5e11)  # a file can claim a year that no date can hold


def _parse(name: str, data: bytes, modified: float, file_hash: str) -> Export:
    try:
        return parse_export(name, data, modified, file_hash)
    except Exception as error:  # a fault in a reader must cost one result, and not all later ones
        log.exception("reader failed", file=name)
        reason = f"assayd failed while reading {name} ({type(error).__name__}); export it again."
        return Export(name, modified, file_hash, reason)
