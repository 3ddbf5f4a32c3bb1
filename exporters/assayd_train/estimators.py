"""The four methods as scikit-learn classifiers. `assayd evaluate` compares these very objects."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar, Self

import click
import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike, NDArray

from assayd.arrays import Floats
from assayd_train.calibration import fit_gain
from assayd_train.cli.options import METHOD_OPTIONS
from assayd_train.dataset.form import LEAST_POINTS
from assayd_train.dataset.grouping import LEAST_GROUPS, joined, numbered, numbered_by_values
from assayd_train.dataset.screening import SCREENINGS, find_outliers
from assayd_train.methods.fit import Options
from assayd_train.methods.registry import METHODS
from assayd_train.progress import silent
from assayd_train.validation import Partition

try:
    from sklearn.base import BaseEstimator, ClassifierMixin
    from sklearn.utils.multiclass import check_classification_targets
    from sklearn.utils.validation import check_consistent_length, check_is_fitted, validate_data
except ModuleNotFoundError as error:
    raise ModuleNotFoundError(
        "The estimators need scikit-learn; run `pip install 'assayd[train]'`.", name=error.name
    ) from error


class SpectrumClassifier(ClassifierMixin, BaseEstimator, ABC):  # type: ignore[misc]  # untyped bases
    """Screens its training spectra, and keeps replicates together in its own validation."""

    # Under scikit-learn's metadata routing, the groups of a splitter reach `fit` unasked.
    __metadata_request__fit: ClassVar = {"groups": True}

    screening: str
    random_state: int | None

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:  # noqa: N803
        """`X` is `[spectra, points]`. Spectra of one group, and exact copies, are one sample."""
        spectra, labels = validate_data(self, X, y, dtype=float, ensure_min_features=LEAST_POINTS)
        check_classification_targets(labels)
        check_consistent_length(labels, groups)
        if self.screening not in SCREENINGS:
            raise ValueError(f"screening must be one of {', '.join(SCREENINGS)}.")
        self.classes_, classes = np.unique(labels, return_inverse=True)
        samples = numbered_by_values(spectra)
        if groups is not None:
            samples = joined(samples, numbered(np.asarray(groups).tolist()))
        partition = Partition(classes, samples, len(self.classes_))
        self.outliers_ = find_outliers(spectra, partition, self.screening)
        kept = np.delete(np.arange(len(spectra)), list(self.outliers_))
        if len(self.classes_) < 2 or len(set(samples[kept].tolist())) < LEAST_GROUPS:
            raise ValueError(
                f"Fitting needs more than one class, and {LEAST_GROUPS} different samples."
            )
        self._fit(spectra[kept], partition.take(kept), np.random.default_rng(self.random_state))
        return self

    def predict(self, X: ArrayLike) -> NDArray[np.generic]:  # noqa: N803
        """The best match. Verdicts such as `unknown` come from a model file."""
        best = self._scores(self._checked(X)).argmax(axis=1)
        labels: NDArray[np.generic] = self.classes_[best]
        return labels

    def _checked(self, given: ArrayLike) -> Floats:
        check_is_fitted(self)
        spectra: Floats = validate_data(self, given, dtype=float, reset=False)
        return spectra

    @abstractmethod
    def _fit(self, spectra: Floats, partition: Partition, rng: Generator) -> None: ...

    @abstractmethod
    def _scores(self, spectra: Floats) -> Floats: ...


class MethodClassifier(SpectrumClassifier):
    """One of assayd's methods. After fitting, `fit_` holds all that the method handed back."""

    method: ClassVar[str]

    def predict_proba(self, X: ArrayLike) -> Floats:  # noqa: N803
        return self._scores(self._checked(X))

    def _fit(self, spectra: Floats, partition: Partition, rng: Generator) -> None:
        method = METHODS[self.method]
        options = Options(**{name: _option(name, getattr(self, name)) for name in method.options})
        self.fit_ = method.fit(spectra, partition, options, rng, silent)
        self.gain_ = fit_gain(self.fit_.left_out_by_member, partition.targets)
        self.parameters_ = dict(self.fit_.parameters)

    def _scores(self, spectra: Floats) -> Floats:
        return self.fit_.probabilities(spectra, self.gain_)


def _option(name: str, value: object) -> Any:
    """Held to the range of its command-line option. Outside it, a fit may be wrong in silence."""
    if value is None and getattr(Options, name) is None:
        return None
    try:
        return click.types.convert_type(METHOD_OPTIONS[name][1]).convert(str(value), None, None)
    except click.BadParameter as error:
        raise ValueError(f"{name}: {error.message}") from None


class AutoClassifier(MethodClassifier):
    """`auto`: a broad network that needs no tuning."""

    method = "auto"

    def __init__(self, *, screening: str = "distance", random_state: int | None = 0) -> None:
        self.screening, self.random_state = screening, random_state


class BroadClassifier(MethodClassifier):
    """`bl`: the paper's broad network, of size (N1, N2, N3)."""

    method = "bl"

    def __init__(
        self,
        *,
        windows: int = Options.windows,
        window_nodes: int = Options.window_nodes,
        enhancement_nodes: int = Options.enhancement_nodes,
        screening: str = "distance",
        random_state: int | None = 0,
    ) -> None:
        self.windows, self.window_nodes = windows, window_nodes
        self.enhancement_nodes = enhancement_nodes
        self.screening, self.random_state = screening, random_state


class SwarmClassifier(MethodClassifier):
    """`pso-bl`: a broad network whose size a particle swarm finds."""

    method = "pso-bl"

    def __init__(
        self,
        *,
        particles: int = Options.particles,
        generations: int = Options.generations,
        draws: int = Options.draws,
        screening: str = "distance",
        random_state: int | None = 0,
    ) -> None:
        self.particles, self.generations, self.draws = particles, generations, draws
        self.screening, self.random_state = screening, random_state


class SparseClassifier(MethodClassifier):
    """`lrsc`: sparse representation. What is None is chosen by validation."""

    method = "lrsc"

    def __init__(
        self,
        *,
        penalty: float | None = None,
        tolerance: float | None = None,
        view: str | None = None,
        noise_floor: bool = False,
        screening: str = "distance",
        random_state: int | None = 0,
    ) -> None:
        self.penalty, self.tolerance = penalty, tolerance
        self.view, self.noise_floor = view, noise_floor
        self.screening, self.random_state = screening, random_state


ESTIMATORS: dict[str, type[MethodClassifier]] = {
    kind.method: kind
    for kind in (AutoClassifier, BroadClassifier, SwarmClassifier, SparseClassifier)
}
