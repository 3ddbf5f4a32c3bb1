"""A measurement as its file holds it."""

from collections.abc import Mapping
from datetime import datetime
from enum import Enum, auto
from typing import Literal, TypeAlias

from msgspec import Struct, field

from assayd.arrays import Floats

XUnit: TypeAlias = Literal["cm-1", "nm", "um", "pixel"]
YKind: TypeAlias = Literal[
    "absorbance",
    "transmittance",
    "reflectance",
    "counts",
    "single_beam",
    "kubelka_munk",
    "irradiance",
]


class Spectrum(Struct, frozen=True, eq=False):
    """Values in the file's own order and scale. Whatever the file does not say is None."""

    x: Floats  # [points], finite
    y: Floats  # [points], NaN where a value is missing
    x_unit: XUnit | None = None
    y_kind: YKind | None = None
    percent: bool | None = None  # of a transmittance or reflectance: percent, or a fraction
    # The channels that some files store beside a sample. Each has its own axis.
    dark: "Spectrum | None" = None
    reference: "Spectrum | None" = None
    sample: "Spectrum | None" = None  # the raw channel, where `y` is a result made from it
    is_background: bool = False  # the file says that this is a background and no sample
    sample_id: str | None = None
    measured_at: datetime | None = None  # always with a time zone
    serial: str | None = None  # of the instrument
    resolution: float | None = None  # optical, in `x_unit`: not the distance between points
    # A table row's other cells, such as `label` and `group`, by their heading in lower case.
    meta: Mapping[str, str] = field(default_factory=dict)


class Ending(Enum):
    """What the end of a file says about whether its writer has finished."""

    SEALED = auto()  # a binary structure that checks out, or text with its end marker
    LINE_END = auto()  # text that stops after a whole line, where more might follow
    OPEN = auto()  # text that stops within a line, perhaps within a number


class Contents(Struct, frozen=True, eq=False):
    """All that was read from one file: at least one spectrum."""

    format: str
    spectra: tuple[Spectrum, ...]
    ending: Ending
    # A wide table has one sample per row. In any other file the spectra are shots of one sample.
    is_table: bool = False
