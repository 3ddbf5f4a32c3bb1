"""The classifiers with which the papers compare theirs.

Each is a generator that predicts the `new` spectra once per setting, so that settings share work.
Each setting is tried on each view, by grouped validation within the training part.
"""

import warnings
from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from itertools import product
from typing import Any, TypeAlias

import numpy as np
from numpy.random import Generator
from sklearn.cross_decomposition import PLSRegression
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics.pairwise import euclidean_distances
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.svm import SVC

from assayd.arrays import Floats, Integers
from assayd.preprocessing.steps import TINY, apply_steps
from assayd_train.estimators import SpectrumClassifier
from assayd_train.methods.views import VIEWS, fitting
from assayd_train.network.nodes import Chain
from assayd_train.network.ridge import principal_axes
from assayd_train.validation import Partition

# The name of a setting, and how to get its predictions: the work waits until they are wanted.
Trials: TypeAlias = Iterator[tuple[str, Callable[[], Integers]]]
Peer: TypeAlias = Callable[[Floats, Integers, Floats, int], Trials]

PEER_VIEWS = ("raw", "snv", "snv-slope-7", "snv-curvature-21")
INNER_FOLDS = 5
MOST_COMPONENTS = 19
WIDTHS = (0.003, 0.03, 0.3, 3, 30)  # gamma of a Gaussian kernel, times the mean squared distance


def pls_da(known: Floats, classes: Integers, new: Floats, seed: int) -> Trials:
    targets = np.eye(classes.max() + 1)[classes]
    scaled = Chain((), known).autoscaled()
    # A rotation leaves PLS as it is, and takes it from thousands of channels to a few.
    for name, pair in (
        ("centred", (known, new)),
        ("autoscaled", (scaled.values, scaled.layers[0](new))),
    ):
        rotated, others = _components(*pair)
        most = min(MOST_COMPONENTS, rotated.shape[1])
        pls = PLSRegression(most, scale=False, max_iter=50).fit(rotated, targets)
        terms = pls.transform(others).T[:, :, None] * pls.y_loadings_.T[:, None]
        for count, scores in enumerate(targets.mean(axis=0) + terms.cumsum(axis=0), 1):
            yield f"{name}, {count} components", _best(scores)


def simca(known: Floats, classes: Integers, new: Floats, seed: int) -> Trials:
    """A PCA per class. The nearest wins, by T2 and by residual, each over its mean in training."""
    distances = np.full((MOST_COMPONENTS, len(new), classes.max() + 1), np.inf)
    for own in range(classes.max() + 1):
        members = known[classes == own]
        centre, floor = members.mean(axis=0), 1e-6 * known.var(axis=0).sum() + TINY
        _, singular, axes = np.linalg.svd(members - centre, full_matrices=False)
        variances, squares = singular**2 / len(members), ((new - centre) @ axes.T) ** 2
        whole = np.sum((new - centre) ** 2, axis=1)
        for row in range(MOST_COMPONENTS):
            count = min(row + 1, len(members) // 2)
            t2 = (squares[:, :count] / (variances[:count] + floor)).sum(axis=1) / max(count, 1)
            residual = (whole - squares[:, :count].sum(axis=1)) / (variances[count:].sum() + floor)
            distances[row, :, own] = np.hypot(t2, residual)
    for count, each in enumerate(distances, 1):
        yield f"{count} components", _best(-each)


def svm(known: Floats, classes: Integers, new: Floats, seed: int) -> Trials:
    for width, within, across in _kernels(known, new):
        for cost in (1, 32, 1024, 32768):
            machine = SVC(C=cost, kernel="precomputed", max_iter=100_000)
            yield f"width {width}, C {cost}", _predicts(machine, within, classes, across)


def random_forest(
    known: Floats, classes: Integers, new: Floats, seed: int, trees: int = 500
) -> Trials:
    forest = RandomForestClassifier(trees, random_state=seed)
    yield "500 trees", _predicts(forest, known, classes, new)


def knn(known: Floats, classes: Integers, new: Floats, seed: int) -> Trials:
    known, new = _components(known, new)
    for count in (1, 3, 5, 9, 15):
        # The default search starts threads, which cost more than they gain on so few spectra.
        voters = KNeighborsClassifier(
            min(count, len(known)), weights="distance", algorithm="ball_tree"
        )
        yield f"{count} neighbours", _predicts(voters, known, classes, new)


def back_propagation(known: Floats, classes: Integers, new: Floats, seed: int) -> Trials:
    """One hidden layer, on principal components of equal variance."""
    known, new = _components(known, new)
    known, new = known / (spread := known.std(axis=0) + TINY), new / spread
    for count, decay in product((5, 12, 30), (0.01, 1.0)):
        network = MLPClassifier(
            (30,), "tanh", solver="lbfgs", alpha=decay, max_iter=100, random_state=seed
        )
        predicts = _predicts(network, known[:, :count], classes, new[:, :count])
        yield f"{count} components, decay {decay}", predicts


def rbf_network(known: Floats, classes: Integers, new: Floats, seed: int) -> Trials:
    """A Gaussian node on each training spectrum, and a regularised linear output."""
    targets = np.eye(classes.max() + 1)[classes]
    mean = targets.mean(axis=0)
    for width, within, across in _kernels(known, new):
        for penalty in (1e-7, 1e-5, 1e-3, 1e-1):
            weights = np.linalg.solve(within + penalty * np.eye(len(known)), targets - mean)
            yield f"width {width}, penalty {penalty}", _best(mean + across @ weights)


PEERS: dict[str, Peer] = {
    "pls-da": pls_da,
    "simca": simca,
    "svm": svm,
    "random-forest": random_forest,
    "knn": knn,
    "bpnn": back_propagation,
    "rbfnn": rbf_network,
}
# A tenth of the trees ranks the views well enough.
IN_TUNING: dict[str, Peer] = PEERS | {"random-forest": partial(random_forest, trees=50)}


class PeerClassifier(SpectrumClassifier):
    """Fitting chooses the view and the setting. The peer is trained when it is asked to predict."""

    def __init__(
        self, peer: str, *, screening: str = "distance", random_state: int | None = 0
    ) -> None:
        self.peer, self.screening, self.random_state = peer, screening, random_state

    def _fit(self, spectra: Floats, partition: Partition, rng: Generator) -> None:
        self._spectra, self._classes = spectra, partition.classes
        self._seed = int(rng.integers(2**32))
        folds = [np.any(partition.folds[at::INNER_FOLDS], axis=0) for at in range(INNER_FOLDS)]
        right = Counter[tuple[str, str]]()
        for view in fitting(PEER_VIEWS, spectra.shape[1]):
            viewed = apply_steps(VIEWS[view], spectra)
            for held in filter(np.any, folds):
                found = self._guesses(viewed[~held], self._classes[~held], viewed[held])
                for setting, guesses in found.items():
                    right[view, setting] += int(np.sum(guesses == self._classes[held]))
        view, setting = right.most_common(1)[0][0]
        self.parameters_ = {"view": view, "setting": setting}

    def _scores(self, spectra: Floats) -> Floats:
        view, setting = self.parameters_.values()
        known, new = (apply_steps(VIEWS[view], each) for each in (self._spectra, spectra))
        guesses = self._guesses(known, self._classes, new, only=setting)
        scores: Floats = np.eye(len(self.classes_))[guesses[setting]]
        return scores

    def _guesses(
        self, known: Floats, classes: Integers, new: Floats, only: str | None = None
    ) -> dict[str, Integers]:
        present, classes = np.unique(classes, return_inverse=True)
        if len(present) == 1 or not np.ptp(known, axis=0).any():
            return {only: np.full(len(new), present[0])} if only else {}
        # A poor setting fails to converge and then loses, which is all that it needs to say.
        with warnings.catch_warnings(action="ignore"):
            trials = (PEERS if only else IN_TUNING)[self.peer](known, classes, new, self._seed)
            return {name: present[predict()] for name, predict in trials if only in (None, name)}


def _components(known: Floats, new: Floats) -> tuple[Floats, Floats]:
    """The scores on all principal components of `known`, the largest first."""
    centre = known.mean(axis=0)
    squares, vectors = (part[..., ::-1] for part in principal_axes(known - centre))
    return vectors * np.sqrt(squares), (new - centre) @ (known - centre).T @ vectors / np.sqrt(
        squares
    )


def _kernels(known: Floats, new: Floats) -> Iterator[tuple[float, Floats, Floats]]:
    centre = known.mean(axis=0)
    within, across = (
        euclidean_distances(each - centre, known - centre, squared=True) for each in (known, new)
    )
    for width in WIDTHS:
        gamma = width / within.mean()
        yield width, np.exp(-gamma * within), np.exp(-gamma * across)


def _best(scores: Floats) -> Callable[[], Integers]:
    return lambda: scores.argmax(axis=1)


def _predicts(model: Any, known: Floats, classes: Integers, new: Floats) -> Callable[[], Integers]:
    return lambda: model.fit(known, classes).predict(new)
