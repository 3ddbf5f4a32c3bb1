"""`assayd results`."""

import csv
import re
import sys
from collections.abc import Iterable, Sequence
from datetime import datetime
from io import TextIOWrapper
from pathlib import Path
from typing import Any, get_args

import click
import msgspec

from assayd.cli.printing import json_option, note, print_table
from assayd.cli.station_options import config_option, instrument_option
from assayd.config import Config, load_config
from assayd.errors import ConfigurationError
from assayd.names import printable
from assayd.result import Verdict, timestamp
from assayd.store.outbox import Outbox
from assayd.store.results import Selection, payloads
from assayd.store.state_dir import opened

# Where the spreadsheet's separator is a semicolon, a cell also starts after one of those.
FORMULA_START = re.compile(r"(^|[;\t\r\n])(?=[\s\"]*[-+=@])")
TABLE_ROWS = 50
TABLE = ("classified_at", "instrument", "seq", "sample_id", "verdict", "label", "confidence")
CSV = (
    *TABLE,
    *("best_match", "novelty", "declared", "conformity", "reason"),
    *("measured_at", "file", "index", "id", "model_sha256"),
)


def _moment(text: str) -> str:
    try:
        return timestamp(datetime.fromisoformat(text).timestamp())
    except (ValueError, OverflowError, OSError):
        raise ValueError("write it as 2027-01-31 or 2027-01-31T14:00") from None


@click.command()
@config_option
@instrument_option
@click.option("--since", type=_moment, metavar="TIME", help="Local time, unless it names a zone.")
@click.option("--until", type=_moment, metavar="TIME", help="Before this time.")
@click.option("--sample", type=printable, metavar="TEXT", help="Part of the sample id.")
@click.option("--verdict", type=click.Choice(get_args(Verdict)))
@click.option(
    "--last",
    type=click.IntRange(1, 10**12),
    help=f"Only the newest N.  [default: {TABLE_ROWS} in a table, else all]",
)
@click.option("--samples", is_flag=True, help="The combined results of samples, not of spectra.")
@click.option("--csv", "as_csv", is_flag=True, help="Print CSV for a spreadsheet.")
@click.option("--manifest", is_flag=True, help="Print a manifest to fill in and train on.")
@click.option(
    "--republish",
    type=click.IntRange(0, 10**18),
    metavar="SEQ",
    help="Have the daemon send the results from this seq on again.",
)
@json_option
def results(
    config_file: Path,
    instrument: str | None,
    last: int | None,
    samples: bool,
    as_csv: bool,
    manifest: bool,
    republish: int | None,
    as_json: bool,
    **filters: str | None,
) -> None:
    """Show this station's stored results, oldest first."""
    if as_csv + manifest + as_json + (republish is not None) > 1:
        raise ConfigurationError("Give only one of --csv, --manifest, --json and --republish.")
    if samples and manifest:
        raise ConfigurationError("A manifest lists files; leave out --samples.")
    if last and republish is not None:
        raise ConfigurationError("--republish sends all from its seq on; leave out --last.")
    config = load_config(config_file)
    if instrument or republish is not None:
        instrument = config.instrument_named(instrument)
    selection = Selection(
        topic="sample" if samples else "result",
        instrument=instrument,
        from_seq=republish,
        **filters,
    )
    with opened(config.state_dir) as database:
        if republish is not None:
            note(f"{Outbox(database).put_back(selection)} results are back in the outbox.")
            return
        is_table = not (as_csv or manifest or as_json)
        stored = payloads(database, selection, last or (TABLE_ROWS if is_table else None))
        decoded = map(msgspec.json.decode, stored)
        if as_json:
            sys.stdout.buffer.writelines(f"{payload}\n".encode() for payload in stored)
        elif as_csv:
            _print_csv(CSV, (_cells(each, CSV) for each in decoded))
        elif manifest:
            _print_manifest(config, decoded)
        else:
            print_table(TABLE, (_cells(each, TABLE) for each in decoded))


def _cells(result: dict[str, Any], columns: Sequence[str]) -> list[object]:
    if columns == TABLE and result["label"] is None:
        result["confidence"] = None  # beside no label, it would be read as that of the verdict
    result["model_sha256"] = result["model"]["sha256"]
    return [
        round(cell, 4) if isinstance(cell := result.get(name), float) else cell for name in columns
    ]


def _print_manifest(config: Config, stored: Iterable[dict[str, Any]]) -> None:
    """Only a declared class is filled in: a model trained on its own answers learns its errors."""
    rows = {}
    for result in stored:
        settings = config.instruments.get(result["instrument"])
        if settings and result["verdict"] != "bad_measurement":
            used = sorted(result["backgrounds"], key=lambda each: each["role"])
            background = used and (settings.background or settings.watch / used[0]["file"])
            path = settings.watch / result["file"]
            said = (result["verdict"], result["best_match"])
            rows[path] = (path, result["declared"], result["sample_id"], background or None, *said)
    _print_csv(("file", "label", "group", "background", "verdict", "best_match"), rows.values())
    note("Fill in the true label of each row, delete the rows that have none, then train on it.")


def _print_csv(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    # Without the byte-order mark, Excel would read this in the PC's own code page.
    out = TextIOWrapper(sys.stdout.buffer, "utf-8-sig", newline="")
    writer = csv.writer(out)
    writer.writerow(headings)
    writer.writerows(map(_inert, row) for row in rows)
    out.detach()


def _inert(cell: object) -> object:
    """A spreadsheet runs text that begins like a formula."""
    return FORMULA_START.sub(r"\1'", cell) if isinstance(cell, str) else cell
