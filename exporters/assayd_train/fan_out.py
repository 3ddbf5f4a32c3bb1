"""Spreading independent tasks over this machine's cores, or over a Dask cluster.

A task's seed travels with it, so the numbers do not depend on where it runs.
"""

import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar, copy_context
from importlib.util import find_spec
from typing import Literal, TypeVar

from assayd.errors import ConfigurationError, RefusedError
from assayd_train.extras import require_extra

Task = TypeVar("Task")
Outcome = TypeVar("Outcome")

CONNECT_SECONDS = 10
WORKERS = min(os.cpu_count() or 1, 8)  # each holds a few copies of the spectra, hence the cap

_place: ContextVar[Literal["machine", "cluster", "task"]] = ContextVar("place", default="machine")


def fan_out(
    work: Callable[[Task], Outcome],
    tasks: Iterable[Task],
    prefer: Literal["threads", "processes", "inline"],
) -> Iterator[Outcome]:
    """The outcomes, in order. `prefer` says what pays on one machine; a cluster overrules it."""
    place = _place.get()
    if place == "cluster" or (place == "machine" and prefer == "processes" and find_spec("joblib")):
        from joblib import Parallel, delayed

        # Dask's backend cannot stream its outcomes, and is told its workers by the cluster.
        pool = Parallel(-1) if place == "cluster" else Parallel(WORKERS, return_as="generator")
        yield from pool(delayed(_alone)(work, task) for task in tasks)
    elif place == "machine" and prefer == "threads":
        with ThreadPoolExecutor(WORKERS) as threads:
            yield from threads.map(lambda task: _alone(work, task), tasks)
    else:
        yield from map(work, tasks)


def _alone(work: Callable[[Task], Outcome], task: Task) -> Outcome:
    """The other cores are busy with other tasks, so this one does not fan out again."""
    context = copy_context()
    context.run(_place.set, "task")
    return context.run(work, task)


@contextmanager
def on_cluster(scheduler: str | None) -> Iterator[None]:
    """Within this, tasks go to the Dask scheduler at that address, if one is given."""
    if scheduler is None:
        yield
        return
    require_extra("dask", "--scheduler")
    from distributed import Client
    from joblib import parallel_config

    try:
        client = Client(scheduler, timeout=CONNECT_SECONDS)  # type: ignore[no-untyped-call]
    except ValueError:
        raise ConfigurationError(
            f'--scheduler "{scheduler}" is no Dask address; write it as tcp://HOST:PORT.'
        ) from None
    except OSError:
        raise RefusedError(
            f"No Dask scheduler answers at {scheduler}; start one, or leave --scheduler out."
        ) from None
    with client, parallel_config(backend="dask"):
        try:
            client.wait_for_workers(1, timeout=CONNECT_SECONDS)
            client.run(__import__, "assayd_train")
        except (TimeoutError, ImportError):
            raise RefusedError(
                f"The cluster at {scheduler} has no workers, or some without assayd; start "
                "`dask worker` where 'assayd[train,dask]' is installed."
            ) from None
        token = _place.set("cluster")
        try:
            yield
        finally:
            _place.reset(token)
