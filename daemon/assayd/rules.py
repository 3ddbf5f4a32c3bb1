"""What a site tells assayd about its files. Training, `classify` and the daemon share these."""

import re
from pathlib import Path
from typing import Annotated, Literal, TypeAlias

from msgspec import Meta, Struct

from assayd.spectrum import XUnit, YKind

Role: TypeAlias = Literal["background", "dark"]
Pairing: TypeAlias = Literal["time", "folder"]


class FileRules(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    # Taken to be so for a file that does not say.
    x_unit: XUnit | None = None
    y_kind: YKind | None = None
    # Regular expressions, sought in the file's name without regard to case.
    # "lot 5 background corrected.csv" is a sample.
    background_pattern: str = r"(background|(?<![a-z])bkg(?![a-z]))(?![\W_]*(corr|sub|remov))"
    # Only digits and signs may stand beside the word: "dark roast 3.csv" is a sample.
    dark_pattern: str = r"^[^a-z]*dark[^a-z]*(\.\w+)?$"
    background_pairing: Pairing = "time"
    background_max_age_minutes: Annotated[float, Meta(gt=0)] = 480.0
    # Each finds a part of a name: its first bracket, or else all that it matches.
    sample_pattern: str | None = None
    declared_pattern: str | None = None
    declared_table: Path | None = None  # columns sample_id and label, as a LIMS writes them
    check_sample_pattern: str | None = None
    # A sample is complete after this many files, or when none has come for this long.
    replicates: Annotated[int, Meta(ge=1)] | None = None
    replicate_seconds: Annotated[float, Meta(gt=0, le=1e6)] = 60.0

    def __post_init__(self) -> None:
        for key in self.__struct_fields__:
            if key.endswith("_pattern") and (pattern := getattr(self, key)):
                checked_pattern(pattern, key)
        if self.replicates and not self.sample_pattern:
            raise ValueError(
                "replicates needs a sample_pattern, to tell which files belong together"
            )

    def role_by_name(self, file: str) -> Role | None:
        name = file.rpartition("/")[2]
        if self.dark_pattern and re.search(self.dark_pattern, name, re.IGNORECASE):
            return "dark"
        if self.background_pattern and re.search(self.background_pattern, name, re.IGNORECASE):
            return "background"
        return None


def checked_pattern(pattern: str, subject: str = "it") -> str:
    try:
        return re.compile(pattern).pattern
    except (re.error, OverflowError) as error:
        raise ValueError(f"{subject} is not a regular expression ({error})") from None


def find_in(name: str, pattern: str | None) -> str | None:
    found = re.search(pattern, name, re.IGNORECASE) if pattern else None
    return (found[1 if found.re.groups else 0] or None) if found else None
