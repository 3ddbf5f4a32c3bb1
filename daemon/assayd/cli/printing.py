"""How commands print: JSON for programs, tables for people."""

import sys
from collections.abc import Iterable, Sequence

import click
import msgspec

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON, not a table.")


def print_json(*values: object) -> None:
    """One line each. A number that JSON cannot hold becomes null."""
    encoder = msgspec.json.Encoder(enc_hook=lambda array: array.tolist())
    sys.stdout.buffer.write(encoder.encode_lines(values))
    sys.stdout.buffer.flush()


def print_table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Aligned columns, one line a row, so that `grep` works and nothing is cut off."""
    lines = [[plain(cell) for cell in row] for row in (headings, *rows) if row]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    padded = ["  ".join(map(str.ljust, line, widths)).rstrip() for line in lines]
    if headings:
        padded[0] = click.style(padded[0], bold=True)
    click.echo("\n".join(padded))


def plain(cell: object) -> str:
    """A cell's text, with no character in it that could steer a terminal."""
    text = "-" if cell is None else str(cell)
    return text if text.isprintable() else repr(text)[1:-1]


def note(text: str) -> None:
    click.echo(plain(text), err=True)
