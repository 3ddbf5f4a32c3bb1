"""Is a sample what it was declared to be?"""

import re
import unicodedata
from collections.abc import Iterable

from assayd.result import Conformity, Verdict


def class_named(declared: str, classes: Iterable[str]) -> str | None:
    """The class that is meant. A file's name seldom keeps letter case, spaces and hyphens."""
    alike = [name for name in classes if _folded(name) == _folded(declared)]
    return declared if declared in alike else alike[0] if len(alike) == 1 else None


def conformity(
    declared: str | None, verdict: Verdict, label: str | None, classes: Iterable[str]
) -> Conformity | None:
    if declared is None:
        return None
    meant = class_named(declared, classes)
    # Of a class that it never saw, a model cannot tell what it would look like.
    if meant is None or verdict in ("bad_measurement", "ambiguous"):
        return "inconclusive"
    return "confirmed" if label == meant else "contradicted"


def _folded(name: str) -> str:
    # macOS stores the é in a file's name as two characters.
    return re.sub(r"[\s_-]+", " ", unicodedata.normalize("NFC", name)).strip().casefold()
