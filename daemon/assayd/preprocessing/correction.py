"""Background correction. All arrays are `[points]` on one axis."""

from typing import Literal, TypeAlias

import numpy as np

from assayd.arrays import Floats

# "ratio" is for absorption (FT-NIR), "subtraction" for emission (LIBS).
Correction: TypeAlias = Literal["none", "ratio", "subtraction"]


def light_ratio(sample: Floats, background: Floats, dark: Floats | None) -> Floats:
    """(S - D) / (R - D). NaN where the background has no light to compare with."""
    if dark is not None:
        sample, background = sample - dark, background - dark
    ratio = np.full(len(sample), np.nan)
    np.divide(sample, background, out=ratio, where=background > 0)
    return ratio


def still_holds_dark(sample: Floats, dark: Floats) -> bool:
    """Whether the floor between the lines is nearer to the dark level than to zero."""
    return bool(np.quantile(sample, 0.1) >= np.quantile(dark, 0.1) / 2)
