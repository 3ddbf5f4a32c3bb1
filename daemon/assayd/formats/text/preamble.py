"""What the lines around the numbers say: vendor, units, sample, time, serial number."""

import re
from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from assayd.formats.quantities import y_kind_of
from assayd.formats.text.lines import Line
from assayd.formats.text.numbers import NUMBER, to_float
from assayd.formats.times import parse_time


def _entry(keys: str, value: str = r"[^\t;,\0\n\"]+") -> re.Pattern[str]:
    return re.compile(rf'^[#"/ ]*+(?:{keys})"? *+[:=,;\t][ \t,;"]*+({value})', re.I | re.M)


_X_WORDS = _entry(r"x.?(?:axis)?.?(?:units?|mode|label)")
_Y_WORDS = _entry(
    r"y.?(?:axis)?.?(?:units?|mode|label)|data.?unit|mode/unit-->|technique"
    r"|(?:measurement|photometric) mode"
)
_SAMPLE_ID = _entry(r"sample(?:.?(?:id|name))?|title")
_SERIAL = _entry(
    r"(?:spectrometer |instrument )?serial.?(?:number|no\.?)|spectrometers?|espectr.metros"
    r"|data measured with spectrometer[\w \[\]]*"
)
_TIME = _entry(r"date|fecha|datum|time.?stamp|date.?(?:and )?time", r"[^\t;,\n\"]+")
_RESOLUTION = _entry(r"(?:spectral )?resolution", NUMBER)
_POINTS = _entry(r"npoints|pixel count|number of (?:points|pixels in [\w ]+)", r"[0-9]{1,12}")
_AVANTES = re.compile(r"^(?:Data measured with spectrometer|Mode/Unit-->)", re.M)
OCEAN_MARKER = ">>>>>"


class Preamble(NamedTuple):
    format: str = "text"
    x_words: str = ""
    y_words: str = ""
    sample_id: str | None = None
    serial: str | None = None
    measured_at: datetime | None = None
    resolution: float | None = None
    points: int = 0
    promises_end_marker: bool = False


def parse_preamble(lines: Sequence[Line]) -> Preamble:
    if not lines:
        return Preamble()
    texts = [line.text[:500].strip() for line in lines]
    text = "\n".join(texts)

    def value(entry: re.Pattern[str]) -> str:
        found = entry.search(text)
        return found[1].strip() if found else ""

    is_ocean = any(line.startswith(OCEAN_MARKER) for line in texts)
    # A quantity counts on a line of its own, but not as a word in a title.
    alone = (line for line in texts if re.fullmatch(r"%?\w{2,}\W*", line) and y_kind_of(line))
    return Preamble(
        format="ocean-text" if is_ocean else "avantes-text" if _AVANTES.search(text) else "text",
        x_words=value(_X_WORDS) or ("wavelength" if is_ocean else ""),
        y_words=value(_Y_WORDS) or next(alone, ""),
        sample_id=value(_SAMPLE_ID) or None,
        serial=value(_SERIAL) or None,
        measured_at=parse_time(value(_TIME)),
        resolution=to_float(value(_RESOLUTION)) if value(_RESOLUTION) else None,
        points=int(value(_POINTS) or 0),
        # SpectraSuite, OOIBase and Jaz underline their title, in every language. OceanView doesn't.
        promises_end_marker=is_ocean and any(line.startswith("+++++") for line in texts),
    )
