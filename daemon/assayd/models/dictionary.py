"""Sparse representation (LRSC): a spectrum is written as a mixture of few training spectra, and
the class whose share of the mixture leaves the least residual wins."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from assayd.arrays import Floats, Integers, Mask
from assayd.models.homotopy import Stop, solve_lasso
from assayd.preprocessing.steps import TINY, Step, apply_steps

ATOMS, ATOM_CLASSES, CHANNELS = "dictionary/atoms", "dictionary/classes", "dictionary/channels"


def unit_vectors(spectra: Floats, view: Sequence[Step], channels: Integers) -> Floats:
    """The given channels of a view of each spectrum, scaled to a length of 1."""
    viewed = apply_steps(view, spectra).take(channels, axis=1)
    scaled: Floats = viewed / np.sqrt(np.vecdot(viewed, viewed) + TINY)[:, None]
    return scaled


@dataclass(frozen=True, eq=False)
class Dictionary:
    view: tuple[Step, ...]
    channels: Integers  # of the view
    atoms: Floats  # [atoms, channels]: the training spectra as unit vectors
    classes: Integers  # [atoms]
    class_count: int
    stop: Stop

    @cached_property
    def gram(self) -> Floats:
        return self.atoms @ self.atoms.T

    def correlations(self, spectra: Floats) -> Floats:
        return unit_vectors(spectra, self.view, self.channels) @ self.atoms.T

    def represent(
        self, correlations: Floats, stops: Sequence[Stop], barred: Mask | None = None
    ) -> tuple[Floats, Floats]:
        """One spectrum's coefficients, `[stops, atoms]`, and residuals, `[stops, classes]`."""
        coefficients = solve_lasso(self.gram, correlations, stops, barred)
        used = np.flatnonzero(coefficients.any(axis=0))
        owned = self.classes[used] == np.arange(self.class_count)[:, None]
        shares = coefficients[:, None, used] * owned  # [stops, classes, used]
        squares = 1 + np.vecdot(shares @ self.gram[used][:, used] - 2 * correlations[used], shares)
        return coefficients, np.sqrt(np.maximum(squares, 0))

    def explain(self, spectra: Floats) -> tuple[Floats, Floats]:
        """The coefficients, `[spectra, atoms]`, and the residuals, `[spectra, classes]`."""
        found = [self.represent(each, [self.stop]) for each in self.correlations(spectra)]
        coefficients, residuals = map(np.vstack, zip(*found, strict=True))
        return coefficients, residuals

    def scores(self, spectra: Floats) -> Floats:
        return 1 - self.explain(spectra)[1]
