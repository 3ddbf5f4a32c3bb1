"""How long-running work is reported, without knowing of any terminal."""

from collections.abc import Iterable
from typing import Protocol, TypeVar

Item = TypeVar("Item")


class Progress(Protocol):
    """Passes `items` through, and shows how many of `total` have gone by."""

    def __call__(self, items: Iterable[Item], total: int, title: str) -> Iterable[Item]: ...


def silent(items: Iterable[Item], total: int, title: str) -> Iterable[Item]:
    return items
