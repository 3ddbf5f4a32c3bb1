"""Opening an instrument's file for use."""

from pathlib import Path

from assayd.analysis.exports import Export, hash_of, parse_export
from assayd.errors import FormatError
from assayd.formats import load_bytes, read_records
from assayd.names import printable


def read_export(path: Path, shown_as: str | None = None) -> Export:
    """A file that is there but unreadable gives an export that says why."""
    file = shown_as or printable(str(path))
    try:
        modified = path.stat().st_mtime
        try:
            return parse_export(file, data := load_bytes(path), modified, hash_of(data))
        except FormatError as too_large:
            return Export(file, modified, None, str(too_large))
    except OSError as error:
        raise FormatError(f"{file} cannot be opened ({error.strerror}); check the path.") from error


def read_declarations(path: Path) -> dict[str, str]:
    """The declared class by sample id, in lower case. A later row corrects an earlier one."""
    rows = read_records(path, "sample_id", "label")
    return {row["sample_id"].casefold(): row["label"] for row in rows if row["label"]}
