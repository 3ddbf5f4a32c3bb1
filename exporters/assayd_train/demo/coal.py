"""Synthetic coal spectra, on the axis of the broad-learning paper's FT-NIR spectrometer."""

from pathlib import Path

import numpy as np
from numpy.random import Generator

from assayd.arrays import Floats

WAVENUMBERS = np.linspace(10001, 3999.64, 1557)
# Centre and width in cm-1: water, C-H combinations and overtones, and the O-H of clay.
BANDS = np.array([(5180, 130), (4330, 70), (5850, 150), (4530, 45), (7070, 60), (6900, 260)])
# The height of each band, then the darkness of the coal. The figures are invented.
ORIGINS = {
    "Australia": (0.020, 0.030, 0.012, 0.016, 0.010, 0.006, 0.62),
    "Canada": (0.016, 0.026, 0.010, 0.010, 0.006, 0.005, 0.68),
    "China": (0.024, 0.022, 0.009, 0.020, 0.014, 0.008, 0.58),
    "Indonesia": (0.055, 0.034, 0.015, 0.006, 0.004, 0.022, 0.46),
    "Russia": (0.028, 0.033, 0.014, 0.011, 0.007, 0.009, 0.60),
}
STRANGER = (0.070, 0.008, 0.030, 0.002, 0.025, 0.040, 0.35)  # say, wood pellets
SAMPLES_PER_ORIGIN, SCANS_PER_SAMPLE = 24, 2
NOISE = 1.5e-4

Recipe = tuple[float, ...]


def draw_sample(recipe: Recipe, rng: Generator) -> Floats:
    """The true absorbance of one lot."""
    *heights, darkness = np.array(recipe) * rng.normal(1, 0.07, len(recipe))
    bands = np.exp(-0.5 * ((WAVENUMBERS - BANDS[:, :1]) / BANDS[:, 1:]) ** 2)
    absorbance: Floats = heights @ bands + darkness * (WAVENUMBERS / 10_000) ** 0.45
    return absorbance


def scan(absorbance: Floats, rng: Generator) -> Floats:
    """One scan of it: each filling of the cup scatters differently, and the detector is noisy."""
    scattered = absorbance * rng.normal(1, 0.02) + rng.normal(0, 0.005)
    return scattered + rng.normal(0, NOISE, len(absorbance))


def write_training_table(path: Path, rng: Generator) -> None:
    with path.open("w", encoding="utf-8") as table:
        print("label", "group", *WAVENUMBERS.round(3), sep=",", file=table)
        for origin, recipe in ORIGINS.items():
            for lot in range(SAMPLES_PER_ORIGIN):
                sample = draw_sample(recipe, rng)
                for _ in range(SCANS_PER_SAMPLE):
                    values = scan(sample, rng).round(6).tolist()
                    print(origin, f"{origin} {lot}", *values, sep=",", file=table)
