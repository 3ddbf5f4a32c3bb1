"""How long-running work is spread and reported, without knowing of any terminal."""

import os
from collections.abc import Iterable
from typing import Protocol, TypeVar

Item = TypeVar("Item")


class Progress(Protocol):
    """Passes `items` through, and shows how many of `total` have gone by."""

    def __call__(self, items: Iterable[Item], total: int, title: str) -> Iterable[Item]: ...


def silent(items: Iterable[Item], total: int, title: str) -> Iterable[Item]:
    return items


def workers() -> int:
    """Threads to train on. Each holds a few copies of the spectra, hence the cap."""
    return min(os.cpu_count() or 1, 8)
