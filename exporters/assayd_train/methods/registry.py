"""The methods by name."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from numpy.random import Generator

from assayd.arrays import Floats
from assayd_train.methods.auto import fit_auto, refit_auto
from assayd_train.methods.bl import fit_bl, refit_bl
from assayd_train.methods.fit import Fit, Options
from assayd_train.methods.lrsc import fit_lrsc, refit_lrsc
from assayd_train.methods.pso_bl import fit_pso_bl
from assayd_train.progress import Progress
from assayd_train.validation import Partition


@dataclass(frozen=True)
class Method:
    fit: Callable[[Floats, Partition, Options, Generator, Progress], Fit]
    # Fits the classifier that `fit` made to other spectra, with its preprocessing and its nodes.
    # Left-out scores are given for the spectra from the last argument on.
    refit: Callable[[Any, Floats, Partition, int], Fit]
    options: tuple[str, ...] = ()  # the fields of `Options` that it reads


METHODS = {
    "auto": Method(fit_auto, refit_auto),
    "bl": Method(fit_bl, refit_bl, ("windows", "window_nodes", "enhancement_nodes")),
    "pso-bl": Method(fit_pso_bl, refit_bl, ("particles", "generations", "draws")),
    "lrsc": Method(fit_lrsc, refit_lrsc, ("penalty", "tolerance", "view", "noise_floor")),
}
