"""Finding the files of a folder that the ledger does not know as they now are."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import islice
from typing import TypeAlias

from assayd.config import InstrumentSettings
from assayd.formats import is_passed_over
from assayd.store.ledger import Ledger, signature_of

CHUNK = 256
# Housekeeping folders of file servers.
HIDDEN_FOLDER = re.compile(
    r"(^|/)([.$@][^/]*|#recycle|#snapshot|System Volume Information|lost\+found)/"
)

Found: TypeAlias = dict[str, os.stat_result]


class Scan:
    """Paths are relative to the watched folder. A folder's path is empty or ends in /."""

    def __init__(self, settings: InstrumentSettings, ledger: Ledger) -> None:
        self._settings, self._ledger = settings, ledger
        self._root = f"{settings.watch}{os.sep}"
        own_files = (settings.model, settings.background, settings.dark, settings.declared_table)
        self._own_files = {
            path.relative_to(settings.watch).as_posix()
            for path in own_files
            if path and path.is_relative_to(settings.watch)
        }
        self._folder_times: dict[str, int] = {}  # as of each folder's last listing
        self.passed_over = 0
        self.unreadable: dict[str, str] = {}  # folders, with the cause

    def wants(self, path: str) -> bool:
        pattern = self._settings.ignore_pattern
        return not (
            is_passed_over(path)
            or path in self._own_files
            or ("/" in path and HIDDEN_FOLDER.search(path))
            or (pattern and re.search(pattern, path, re.IGNORECASE))
        )

    def everything(self) -> Iterator[Found]:
        """Check every file, a chunk at a time."""
        folders, passed_over = [""], 0
        while folders:
            for chunk in _chunks(self._list(folders.pop(), folders)):
                wanted = list(filter(self.wants, chunk))
                passed_over += len(chunk) - len(wanted)
                yield self.changed(wanted)
            yield {}
        self.passed_over = passed_over

    def changed_folders(self) -> list[str]:
        """Those in which a name has come or gone since their last listing."""
        changed = []
        for folder, listed_at in list(self._folder_times.items()):
            try:
                if os.stat(self._root + folder).st_mtime_ns != listed_at:
                    changed.append(folder)
            except OSError:
                del self._folder_times[folder]
                self.unreadable.pop(folder, None)
        return changed

    def new_in(self, folders: list[str]) -> Found:
        """The files with new names in these folders, and in any new folder under them."""
        found: Found = {}
        while folders:
            subfolders: list[str] = []
            for chunk in _chunks(self._list(folders.pop(), subfolders)):
                known = zip(chunk, self._ledger.signatures(chunk), strict=True)
                found |= self.changed([path for path, was in known if not was and self.wants(path)])
            folders += (folder for folder in subfolders if folder not in self._folder_times)
        return found

    def changed(self, paths: Sequence[str]) -> Found:
        found = {}
        for path, was in zip(paths, self._ledger.signatures(paths) if paths else (), strict=True):
            try:
                status = os.stat(self._root + path)
            except OSError:
                continue
            if signature_of(status) != was:
                found[path] = status
        return found

    def _list(self, folder: str, subfolders: list[str]) -> Iterator[str]:
        """Yield the folder's files, and add its folders to `subfolders`."""
        try:
            listed_at = os.stat(self._root + folder).st_mtime_ns
            self._folder_times[folder] = listed_at
            # The dot fails for a folder whose files can be listed but not reached.
            with os.scandir(f"{self._root}{folder}.") as entries:
                for entry in entries:
                    path = folder + entry.name
                    with suppress(FileNotFoundError):
                        # A link to a folder is not followed, since it may lead in a circle.
                        if entry.is_file():
                            yield path
                        elif entry.is_dir(follow_symlinks=False) and self.wants(f"{path}/x"):
                            subfolders.append(f"{path}/")
            self.unreadable.pop(folder, None)
        except FileNotFoundError:
            pass
        except OSError as error:
            self.unreadable[folder] = str(error.strerror)


def _chunks(paths: Iterable[str]) -> Iterator[list[str]]:
    remaining = iter(paths)
    while chunk := list(islice(remaining, CHUNK)):
        yield chunk
