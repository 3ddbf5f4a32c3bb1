"""The default method: a broad network that needs no tuning.

Each kind of node on each view of the spectrum is a candidate with a ridge fit of its own. The few
whose left-out answers are best together are kept, and their scores averaged.
"""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from assayd.arrays import Floats, Integers
from assayd.models.calibration import probabilities
from assayd.preprocessing.steps import Derivative, Snv, Step, UnitPower, binning
from assayd_train.calibration import fit_gain
from assayd_train.methods.fit import Fit
from assayd_train.network.layers import Layer
from assayd_train.network.member import Member, Network
from assayd_train.network.nodes import Chain, node_chains
from assayd_train.network.ridge import Ridge
from assayd_train.progress import Progress, workers
from assayd_train.validation import Partition

VIEWS: dict[str, tuple[Step, ...]] = {
    "raw": (),
    "SNV": (Snv(),),
    "slope 11": (Derivative(11, 1),),
    "slope 21": (Derivative(21, 1),),
    "unit slope 21": (Derivative(21, 1), UnitPower()),
    "curvature 11": (Derivative(11, 2),),
    "SNV slope 7": (Snv(), Derivative(7, 1)),
    "SNV curvature 21": (Snv(), Derivative(21, 2)),
    "SNV curvature 41": (Snv(), Derivative(41, 2)),
}
MEMBERS = 8
MOST_POINTS = 4096  # longer spectra are binned
# The search costs the cube of the number of spectra, so beyond this many it works on a sample.
SEARCH_SPECTRA = 800


@dataclass(frozen=True, eq=False)
class Candidate:
    name: str
    layers: tuple[Layer, ...]
    left_out: Floats  # [spectra, classes]
    # [1 + folds, spectra * classes]: how far its left-out probabilities miss the truth, with all
    # spectra and then with each fold hidden in turn.
    misses: Floats


def fit_auto(spectra: Floats, partition: Partition, rng: Generator, progress: Progress) -> Fit:
    targets = partition.targets
    searched = partition.sample(SEARCH_SPECTRA, rng)
    search = partition.take(searched)
    candidates = _candidates(spectra[searched], search, rng, progress)
    chosen, *chosen_blind = (
        [candidates[index] for index in choose(misses)]
        for misses in np.stack([candidate.misses for candidate in candidates], axis=1)
    )

    def finish(candidate: Candidate) -> tuple[Member, Floats]:
        ridge = Ridge(Chain((), spectra).then(*candidate.layers).values, targets, partition)
        return Member(candidate.name, candidate.layers, ridge.readout()), ridge.left_out

    with ThreadPoolExecutor(workers()) as pool:
        finished = list(progress(pool.map(finish, chosen), len(chosen), "Fitting the best"))
    left_out = np.mean([scores for _, scores in finished], axis=0)
    # Members picked for their left-out answers look better on those than they are. So a spectrum
    # that took part in the search is scored by the members that were picked without its fold.
    for fold, picked in zip(search.folds, chosen_blind, strict=True):
        left_out[searched[fold]] = np.mean([each.left_out[fold] for each in picked], axis=0)
    return Fit(Network(tuple(member for member, _ in finished)), left_out)


def choose(misses: Floats) -> Integers:
    """Keep adding the row of `misses` that most lowers the squared miss of the rows' average."""
    overlap = misses @ misses.T
    cost = overlap.diagonal().copy()
    chosen = []
    for _ in range(min(MEMBERS, len(misses))):
        chosen.append(best := cost.argmin())
        cost += 2 * overlap[best]
        cost[best] = np.inf
    return np.array(chosen)


def _candidates(
    spectra: Floats, partition: Partition, rng: Generator, progress: Progress
) -> list[Candidate]:
    base = Chain((), spectra).then(*binning(spectra.shape[1], MOST_POINTS))
    views = [name for name, steps in VIEWS.items() if _fits(steps, base.values.shape[1])]

    def on_view(view: str, rng: Generator) -> list[Candidate]:
        chains = node_chains(base.then(*VIEWS[view]), rng)
        return [_candidate(f"{kind} on {view}", chain, partition) for kind, chain in chains]

    with ThreadPoolExecutor(workers()) as pool:
        found = pool.map(on_view, views, rng.spawn(len(views)))
        return [each for some in progress(found, len(views), "Trying views") for each in some]


def _fits(steps: tuple[Step, ...], points: int) -> bool:
    return all(2 * step.window <= points for step in steps if isinstance(step, Derivative))


def _candidate(name: str, chain: Chain, partition: Partition) -> Candidate:
    targets = partition.targets
    ridge = Ridge(chain.values, targets, partition)
    misses = []
    for scores in (ridge.left_out, *ridge.left_out_without_each_fold()):
        seen = ~np.isnan(scores[:, 0])
        miss = np.zeros_like(targets)
        gain = fit_gain(scores[seen], targets[seen])
        miss[seen] = probabilities(scores[seen], gain) - targets[seen]
        misses.append(miss.ravel())
    return Candidate(name, chain.layers, ridge.left_out, np.array(misses))
