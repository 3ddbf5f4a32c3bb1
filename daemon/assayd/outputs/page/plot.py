"""A spectrum over its class's band, reduced to what a screen can show."""

import numpy as np
from msgspec import Struct

from assayd.arrays import Floats
from assayd.models.model import CLASS_BANDS, Model

MOST_COLUMNS = 800
BAND_DEVIATIONS = 2


class Plot(Struct, frozen=True, kw_only=True):
    """Each column gives the least and the most of its points, so that no narrow line is lost."""

    x: list[float]
    x_unit: str | None
    y_kind: str | None
    spectrum: tuple[list[float], list[float]]
    band_of: str | None
    band: tuple[list[float], list[float]] | None


def plot_of(model: Model, spectrum: Floats, label: str | None) -> Plot:
    x = model.axis.x
    starts = np.arange(0, len(x), -(-len(x) // MOST_COLUMNS))

    def outline(low: Floats, high: Floats) -> tuple[list[float], list[float]]:
        return np.fmin.reduceat(low, starts).tolist(), np.fmax.reduceat(high, starts).tolist()

    band = None
    if label is not None:
        mean, deviation = model.arrays[CLASS_BANDS][model.manifest.classes.index(label)]
        band = outline(mean - BAND_DEVIATIONS * deviation, mean + BAND_DEVIATIONS * deviation)
    signal = model.manifest.signal
    return Plot(
        x=x[starts].tolist(),
        x_unit=signal.x_unit,
        y_kind=signal.quantity.kind,
        spectrum=outline(spectrum, spectrum),
        band_of=label if band else None,
        band=band,
    )
