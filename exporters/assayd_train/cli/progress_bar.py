"""Progress on standard error: a bar on a terminal, and a line per stage in a log."""

import sys
from collections.abc import Iterable

from assayd.cli.printing import note
from assayd_train.progress import Item


def show_progress(items: Iterable[Item], total: int, title: str) -> Iterable[Item]:
    if not sys.stderr.isatty():
        note(f"{title} ({total}) ...")
        return items
    from rich.console import Console
    from rich.progress import track

    return track(items, title, total, console=Console(stderr=True), transient=True)
