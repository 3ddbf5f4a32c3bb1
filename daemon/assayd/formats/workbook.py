"""Excel workbooks. Each sheet becomes delimited text, so the rules for tables exist once."""

import csv
import io
import warnings
from collections.abc import Iterable
from itertools import islice

from msgspec.structs import replace

from assayd.formats import text
from assayd.formats.limits import check_size
from assayd.formats.refusals import UnreadableError, damaged, quoted
from assayd.spectrum import Contents, Ending

_MAX_ROWS = 1 << 20  # Excel's own limit


def recognises(data: bytes) -> bool:
    return data.startswith(b"PK\x03\x04")


def read(data: bytes) -> Contents:
    """Read the one sheet that holds spectra. Sheets of notes may stand beside it."""
    found: dict[str, Contents] = {}
    refusal = UnreadableError("is an empty workbook. Export it again.")
    # Smallest first, so that the refusal which remains is about the likeliest sheet.
    for title, sheet in sorted(sheets(data).items(), key=lambda item: len(item[1])):
        try:
            found[title] = text.read(sheet)
        except UnreadableError as error:
            refusal = error
            found.clear()  # a damaged table must not give way to a few numbers in the notes
    if not found:
        raise refusal
    if len(found) > 1:
        raise UnreadableError(
            f"has spectra on several sheets ({', '.join(map(quoted, found))}). "
            "Save each sheet as a file of its own."
        )
    return replace(found.popitem()[1], format="xlsx", ending=Ending.SEALED)


def sheets(data: bytes, rows: int = _MAX_ROWS) -> dict[str, bytes]:
    """The first rows of each visible sheet that holds anything, as tab-separated text."""
    import zipfile

    import openpyxl

    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            # zipfile never unpacks more than a member declares.
            check_size(sum(member.file_size for member in archive.infolist()), "unpacks to")
            if "xl/workbook.xml" not in archive.namelist():
                raise UnreadableError(
                    "is an archive, but no xlsx workbook. Unpack it, or save it as xlsx or CSV."
                )
        with warnings.catch_warnings(action="ignore"):  # about styles, which play no part
            book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
            texts = {}
            for sheet in book.worksheets:
                if sheet.sheet_state == "visible":
                    sheet.reset_dimensions()  # a wrong stated size would cut the table short
                    texts[sheet.title] = _as_text(islice(sheet.values, rows))
    except UnreadableError:
        raise
    except Exception as error:  # openpyxl passes on whatever zip, zlib and XML raise
        raise damaged("the workbook does not open") from error
    return {title: sheet for title, sheet in texts.items() if sheet.strip()}


def _as_text(rows: Iterable[tuple[object, ...]]) -> bytes:
    lines = []
    size = width = 0
    for row in rows:
        line = io.StringIO()
        width = max(width, len(row))  # a sheet leaves out the empty cells at the end of a row
        csv.writer(line, delimiter="\t").writerow([*row, *[None] * (width - len(row))])
        lines.append(line.getvalue().encode())
        size += len(lines[-1])
        check_size(size, "unpacks to")  # one shared string can fill every cell
    return b"".join(lines)
