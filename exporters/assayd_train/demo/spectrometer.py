"""A simulated FT-NIR spectrometer that exports single beams into a folder."""

from pathlib import Path

import numpy as np
from numpy.random import Generator

from assayd.arrays import Floats
from assayd_train.demo.coal import ORIGINS, STRANGER, WAVENUMBERS, draw_sample, scan

ROUND = 10  # samples from one background to the next
STRANGER_AT, SPOILED_AT = 3, 5  # within each round


class Spectrometer:
    def __init__(self, folder: Path, rng: Generator) -> None:
        self._folder, self._rng = folder, rng
        self._measured = 0
        self._lamp = np.ones_like(WAVENUMBERS)
        self.truth: dict[str, str] = {}  # by file name: what was really in the cup

    def measure(self) -> None:
        rounds, turn = divmod(self._measured, ROUND)
        self._measured += 1
        if turn == 0:  # the lamp has drifted
            peak, power = self._rng.normal(6000, 60), self._rng.normal(30, 1)
            self._lamp = power * np.exp(-(((WAVENUMBERS - peak) / 3500) ** 2))
            self._export(f"background {rounds + 1}.csv", self._lamp)
        truth = str(self._rng.choice(list(ORIGINS)))
        recipe = STRANGER if turn == STRANGER_AT else ORIGINS[truth]
        beam = self._lamp * 10 ** -scan(draw_sample(recipe, self._rng), self._rng)
        if turn == STRANGER_AT:
            truth = "not coal"
        elif turn == SPOILED_AT and rounds % 2 == 0:
            truth, beam = "gain too high", np.minimum(beam, 0.9 * beam.max())
        elif turn == SPOILED_AT:
            truth, beam = "empty cup", self._lamp * 10 ** -scan(0 * beam, self._rng)
        name = f"lot {self._measured}.csv"
        self.truth[name] = truth
        self._export(name, beam)

    def _export(self, name: str, beam: Floats) -> None:
        rows = np.column_stack([WAVENUMBERS, beam])
        header = "Wavenumber (cm-1),Single beam"
        np.savetxt(self._folder / name, rows, "%.3f,%.7g", header=header, comments="")
