"""Bounds on what a file may ask of the station's memory and time."""

from assayd.formats.refusals import UnreadableError

MB = 1 << 20
MAX_FILE_BYTES = 512 * MB  # also of a workbook once unpacked
MAX_LINE_BYTES = 8 * MB
MAX_PREAMBLE_LINES = 5_000
MAX_SPECTRA = 200_000
MAX_VALUES = 64_000_000  # 512 MB as float64
MIN_POINTS = 3


def check_size(size: int, verb: str = "is") -> None:
    if size > MAX_FILE_BYTES:
        raise UnreadableError(
            f"{verb} {size / MB:,.0f} MB, above the limit of {MAX_FILE_BYTES // MB} MB. "
            "Split it into smaller files."
        )


def check_counts(spectra: int, points: int) -> None:
    if spectra > MAX_SPECTRA or spectra * points > MAX_VALUES:
        raise UnreadableError(
            f"holds or claims more than {MAX_SPECTRA:,} spectra or {MAX_VALUES:,} values. "
            "Split it into smaller files, or export it again if it is damaged."
        )
