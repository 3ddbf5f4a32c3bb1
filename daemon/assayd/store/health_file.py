"""Health for `assayd status`, which must work when the broker or the database does not."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import msgspec

from assayd.health import Health

FILE_NAME = "health.json"


def write(state_dir: Path, healths: Sequence[Health]) -> None:
    draft = state_dir / f"{FILE_NAME}.new"
    try:
        draft.write_bytes(msgspec.json.encode(healths))
        draft.replace(state_dir / FILE_NAME)
    except OSError:
        remove(state_dir)  # on a full disk, the old one would go on saying "normal"


def remove(state_dir: Path) -> None:
    with suppress(OSError):
        (state_dir / FILE_NAME).unlink()


def read(state_dir: Path) -> list[Health]:
    try:
        return msgspec.json.decode((state_dir / FILE_NAME).read_bytes(), type=list[Health])
    except (FileNotFoundError, msgspec.DecodeError):
        return []
