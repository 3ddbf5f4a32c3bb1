"""Which part of each training file a model is to use."""

from dataclasses import dataclass, field
from typing import TypeAlias

import numpy as np

from assayd.arrays import Floats, Mask
from assayd.errors import ConfigurationError
from assayd.preprocessing.shots import Shots

Range: TypeAlias = tuple[float, float]


@dataclass(frozen=True, kw_only=True)
class Selection:
    keep: tuple[Range, ...] = ()  # all, if there is none
    exclude: tuple[Range, ...] = ()
    shots: Shots = field(default_factory=Shots)
    remove_continuum: bool | None = None  # by default, where a dark is subtracted

    def points_of(self, x: Floats) -> Mask:
        def within(ranges: tuple[Range, ...]) -> Mask:
            inside = np.zeros(len(x), bool)
            for low, high in ranges:
                if not (own := (x >= low) & (x <= high)).any():
                    raise ConfigurationError(
                        f"The range {low:g}:{high:g} holds no point of the axis, which runs from "
                        f"{x.min():g} to {x.max():g}; give it in the axis's unit."
                    )
                inside |= own
            return inside

        return (within(self.keep) | (not self.keep)) & ~within(self.exclude)
