"""Which of a file's shots count. The first pulses of a laser only clean the surface."""

from collections.abc import Sequence
from typing import Annotated

import numpy as np
from msgspec import Meta, Struct
from msgspec.structs import replace

from assayd.spectrum import Spectrum

MISFIRE = 0.2  # of the median shot's contrast


class Shots(Struct, frozen=True):
    """Counted from 1, both ends included."""

    first: Annotated[int, Meta(ge=1)] = 1
    last: int | None = None
    average: bool = False

    def select(self, shots: Sequence[Spectrum]) -> dict[int, Spectrum]:
        """The spectra to classify, by their index in the file. A lone spectrum is kept as it is."""
        samples = [index for index, shot in enumerate(shots) if not shot.is_background]
        if len(samples) > 1:
            samples = samples[self.first - 1 : self.last]
        if self.average and len(samples) > 1:
            return {samples[0]: _mean_of_fired([shots[index] for index in samples])}
        return {index: shots[index] for index in samples}


def mean_spectrum(shots: Sequence[Spectrum]) -> Spectrum:
    """The mean of those on the first one's axis."""
    first = shots[0]
    alike = [each.y for each in shots if each.x is first.x or np.array_equal(each.x, first.x)]
    return replace(first, y=np.mean(alike, axis=0))


def _mean_of_fired(shots: Sequence[Spectrum]) -> Spectrum:
    contrasts = np.nan_to_num([shot.y.std() for shot in shots], nan=-1)
    least = max(MISFIRE * float(np.median(contrasts)), 0)
    fired = [shot for shot, contrast in zip(shots, contrasts, strict=True) if contrast > least]
    return mean_spectrum(fired or shots)
