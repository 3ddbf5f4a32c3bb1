"""Which background belongs to which sample: a matter of times and names, not of arrival order."""

from bisect import bisect_left, insort
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from assayd.rules import FileRules, Role
from assayd.spectrum import Spectrum

COMPARED_WITH = 3


class Stamp(NamedTuple):
    """Orders measurements: by time, and by name where the times are equal."""

    time: float
    file: str

    @property
    def folder(self) -> str:
        return self.file.rpartition("/")[0]


@dataclass(frozen=True, order=True)
class Background:
    stamp: Stamp
    role: Role = field(compare=False)
    # A station keeps many backgrounds, so their values are fetched when they are needed.
    load: Callable[[], Spectrum] = field(compare=False)


class Paired(NamedTuple):
    background: Background
    age_minutes: float | None  # None where the pairing does not go by time
    earlier: Sequence[Background] = ()  # the last few before it, to judge it by


class Backgrounds:
    """All the backgrounds that are known for one instrument."""

    def __init__(self, rules: FileRules, fixed: Iterable[Background] = ()) -> None:
        self._by_folder = rules.background_pairing == "folder"
        self._fixed = {background.role: background for background in fixed}
        self._known: dict[tuple[Role, str], list[Background]] = defaultdict(list)

    def add(self, background: Background) -> None:
        insort(self._known[self._key(background.role, background.stamp)], background)

    def paired_with(self, sample: Stamp) -> tuple[Paired, ...]:
        """At most one background and one dark."""
        if not (self._known or self._fixed):
            return ()
        found = (self._choose("background", sample), self._choose("dark", sample))
        return tuple(paired for paired in found if paired)

    def _choose(self, role: Role, sample: Stamp) -> Paired | None:
        if role in self._fixed:
            return Paired(self._fixed[role], None)
        known = self._known.get(self._key(role, sample), [])
        if self._by_folder and len(known) == 1:
            return Paired(known[0], None)  # copying a folder changes its times
        if earlier := bisect_left(known, sample, key=lambda background: background.stamp):
            newest = known[earlier - 1]
            before = known[max(earlier - 1 - COMPARED_WITH, 0) : earlier - 1]
            return Paired(newest, (sample.time - newest.stamp.time) / 60, before)
        return None

    def _key(self, role: Role, stamp: Stamp) -> tuple[Role, str]:
        return role, stamp.folder if self._by_folder else ""
