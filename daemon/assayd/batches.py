"""Classifying a list of files, as `assayd classify` and the Python API do."""

import os
import signal
import sys
import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from threading import Thread
from typing import NamedTuple

from assayd.analysis.source import Entry, Source
from assayd.errors import FormatError, RefusedError
from assayd.models.model import Model
from assayd.reading import read_export
from assayd.result import Result

BATCH_FILES, BATCH_VALUES = 64, 500_000
LEAST_BATCHES_TO_SHARE = 4


class Batch(NamedTuple):
    results: list[Result]
    table_rows: set[str]  # the ids of those that come from a wide table
    backgrounds: list[Path]  # the files that turned out to hold no sample


def classify_in_batches(
    files: Sequence[Path],
    source: Source,
    model: Model,
    note: Callable[[str], None] = lambda text: None,
    workers: int = 1,
) -> list[Batch]:
    """The results in the order of the files. Backgrounds among them count wherever they stand."""
    if missing := next((path for path in files if not path.is_file()), None):
        raise FormatError(f"{missing} is not a file; name the files that hold the spectra.")

    def without_backgrounds(paths: Sequence[Path], likely: Sequence[Path]) -> list[Path]:
        taken = set()
        for path in dict.fromkeys(likely):
            if role := (export := read_export(path)).role(source.rules):
                source.backgrounds.add(export.as_background(role))
                note(f"{export.file} is a {role}, and is not classified.")
                taken.add(path)
        return [path for path in paths if path not in taken]

    size = max(1, min(BATCH_FILES, BATCH_VALUES // len(model.axis.x)))
    found = [path for path in files if source.rules.role_by_name(path.name)]
    # A background that only its content tells may belong to an earlier file: then start again.
    while True:
        files = without_backgrounds(files, found)
        parts = [files[start : start + size] for start in range(0, len(files), size)]
        batches = _map(partial(_classify, source, model), parts, workers)
        if not (found := [path for batch in batches for path in batch.backgrounds]):
            return batches


def _classify(source: Source, model: Model, files: Sequence[Path]) -> Batch:
    batch, entries = Batch([], set(), []), list[Entry]()
    for number, path in enumerate(files, 1):
        if (export := read_export(path)).role(source.rules):
            batch.backgrounds.append(path)
        else:
            entries += source.entries(export, model)
        if len(entries) >= BATCH_FILES or number == len(files):  # tables are large
            batch.results.extend(source.results(model, entries, time.time()))
            batch.table_rows.update(entry.id for entry in entries if entry.export.is_table)
            entries = []
    return batch


_work: Callable[[Sequence[Path]], Batch]


def _map(
    work: Callable[[Sequence[Path]], Batch], parts: list[list[Path]], workers: int
) -> list[Batch]:
    # Forked workers inherit the loaded model. Only on Linux is that safe.
    if workers == 1 or len(parts) < LEAST_BATCHES_TO_SHARE or sys.platform != "linux":
        return list(map(work, parts))
    from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
    from multiprocessing import get_context

    with ProcessPoolExecutor(workers, get_context("fork"), _adopt, (work,)) as pool:
        try:
            return list(pool.map(_do_work, parts))
        except BrokenExecutor:
            raise RefusedError(
                "A worker process was ended, most likely for lack of memory; classify fewer files "
                "at a time."
            ) from None


def _adopt(work: Callable[[Sequence[Path]], Batch]) -> None:
    global _work
    _work = work
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle
    Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    """Left alone, a worker would wait for ever, and hold the caller's pipes open."""
    from multiprocessing import parent_process

    if parent := parent_process():
        parent.join()
        os._exit(1)


def _do_work(files: Sequence[Path]) -> Batch:
    return _work(files)
