"""The time of a measurement, from the ways that instruments write it."""

import re
from contextlib import suppress
from datetime import datetime

# Only layouts that cannot be misread. 01/02/2024 gives no time rather than a wrong one.
_LAYOUTS = ("%Y/%m/%d %H:%M:%S", "%a %b %d %H:%M:%S %Y", "%d.%m.%Y %H:%M:%S")
_FRACTION = re.compile(r"(?<=:\d\d)\.\d+")
_ZONE_NAME = re.compile(r" ([A-Z]{3,5})(?= \d{4}$)")


def parse_time(text: str) -> datetime | None:
    """A time without an offset is taken as the station's, which stands beside the instrument."""
    if ":" not in text:
        return None
    with suppress(ValueError, OverflowError, OSError):
        return _zoned(datetime.fromisoformat(text))
    # Other zone names are not unique (CST is in China and in Chicago), and count as local.
    zone = _ZONE_NAME.search(text)
    offset = (" %z", " +0000") if zone and zone[1] in ("GMT", "UTC") else ("", "")
    stamp = _FRACTION.sub("", _ZONE_NAME.sub("", text)) + offset[1]
    for layout in _LAYOUTS:
        with suppress(ValueError, OverflowError, OSError):
            return _zoned(datetime.strptime(stamp, layout + offset[0]))  # noqa: DTZ007
    return None


def _zoned(time: datetime) -> datetime:
    return time if time.tzinfo else time.astimezone()
