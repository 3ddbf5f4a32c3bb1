"""Bytes to spectra: what a file says, faithfully, or a refusal that names the cause."""

from assayd.formats.files import is_passed_over, load_bytes
from assayd.formats.records import has_headings, read_records
from assayd.formats.registry import read_bytes, read_file

__all__ = [
    "has_headings",
    "is_passed_over",
    "load_bytes",
    "read_bytes",
    "read_file",
    "read_records",
]
