"""The default method: a broad network that needs no tuning.

Each kind of node on each view of the spectrum is a candidate with a ridge fit of its own. The few
whose left-out answers are best together are kept, and their probabilities averaged.
"""

from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator
from threadpoolctl import threadpool_limits

from assayd.arrays import Floats, Integers
from assayd.preprocessing.steps import binning
from assayd_train.calibration import calibrated_misses
from assayd_train.fan_out import WORKERS, fan_out
from assayd_train.methods.fit import Classifier, Fit, Options
from assayd_train.methods.views import VIEWS, fitting
from assayd_train.network.layers import Dense, Layer
from assayd_train.network.member import Member, Network
from assayd_train.network.nodes import COSTS, Chain, node_chains
from assayd_train.network.ridge import Ridge
from assayd_train.progress import Progress
from assayd_train.validation import Partition

MEMBERS = 6
# A costly kind of node must lower the mean squared miss by this much more than a free one. That
# decides only where nearly every candidate is right about everything.
PRICE = 1e-3
MOST_POINTS = 4096  # longer spectra are binned
# The search costs the cube of the number of spectra, so beyond this many it works on a sample.
SEARCH_SPECTRA = 800
# Beyond this many, one member's nodes take gigabytes. Then all cores work on one at a time.
SIDE_BY_SIDE_SPECTRA = 8000


@dataclass(frozen=True, eq=False)
class Candidate:
    name: str
    cost: float  # of serving it, from 0 to 1
    layers: tuple[Layer, ...]
    left_out: Floats  # [spectra, classes]
    # [1 + folds, spectra * classes]: how far its left-out probabilities miss the truth, with all
    # spectra and then with each fold hidden in turn.
    misses: Floats


def fit_auto(
    spectra: Floats, partition: Partition, options: Options, rng: Generator, progress: Progress
) -> Fit:
    searched = partition.sample(SEARCH_SPECTRA, rng)
    search = partition.take(searched)
    candidates = _candidates(spectra[searched], search, rng, progress)
    prices = PRICE * len(searched) * np.array([candidate.cost for candidate in candidates])
    chosen, *chosen_blind = (
        [candidates[index] for index in choose(misses, prices)]
        for misses in np.stack([candidate.misses for candidate in candidates], axis=1)
    )
    fit = _fit_members(chosen, spectra, partition)
    by_member = fit.left_out_by_member
    # Members picked for their left-out answers look better on those than they are. So a spectrum
    # that took part in the search is scored by the members that were picked without its fold.
    for fold, picked in zip(search.folds, chosen_blind, strict=True):
        by_member[searched[fold]] = np.stack([each.left_out[fold] for each in picked], axis=1)
    blind = _averaged(fit.classifier, by_member)
    return replace(blind, correction=blind.left_out - fit.left_out)


def refit_auto(network: Network, spectra: Floats, partition: Partition, first: int) -> Fit:
    """The same members, with the output layers for these spectra."""
    fit = _fit_members(network.members, spectra, partition)
    return replace(fit, left_out=fit.left_out[first:])


def _fit_members(
    members: Sequence[Candidate | Member], spectra: Floats, partition: Partition
) -> Fit:
    def finish(member: Candidate | Member) -> tuple[Dense, Floats]:
        ridge = Ridge(Chain((), spectra).then(*member.layers).values, partition.targets, partition)
        return ridge.readout(), ridge.left_out

    is_large = len(spectra) > SIDE_BY_SIDE_SPECTRA
    with threadpool_limits(WORKERS) if is_large else nullcontext():
        finished = list(fan_out(finish, members, "inline" if is_large else "threads"))
    readouts, scores = zip(*finished, strict=True)
    fitted = (
        Member(each.name, each.layers, out) for each, out in zip(members, readouts, strict=True)
    )
    return _averaged(Network(tuple(fitted)), np.stack(scores, axis=1))


def _averaged(network: Classifier, by_member: Floats) -> Fit:
    left_out = by_member.mean(axis=1)
    return Fit(network, left_out, dissent=by_member - left_out[:, None])


def choose(misses: Floats, prices: Floats) -> Integers:
    """Keep adding the row of `misses` that most lowers the squared miss of the rows' average."""
    overlap = misses @ misses.T
    added = overlap.diagonal().copy()
    chosen = []
    for count in range(1, min(MEMBERS, len(misses)) + 1):
        chosen.append(best := (added + count * prices).argmin())
        added += 2 * overlap[best]
        added[best] = np.inf
    return np.array(chosen)


def _candidates(
    spectra: Floats, partition: Partition, rng: Generator, progress: Progress
) -> list[Candidate]:
    base = Chain((), spectra).then(*binning(spectra.shape[1], MOST_POINTS))
    views = fitting(VIEWS, base.values.shape[1])

    def on_view(task: tuple[str, Generator]) -> list[Candidate]:
        view, rng = task
        chains = node_chains(base.then(*VIEWS[view]), rng)
        return [_candidate(kind, view, chain, partition) for kind, chain in chains]

    found = fan_out(on_view, zip(views, rng.spawn(len(views)), strict=True), "threads")
    return [each for some in progress(found, len(views), "Trying views") for each in some]


def _candidate(kind: str, view: str, chain: Chain, partition: Partition) -> Candidate:
    targets = partition.targets
    ridge = Ridge(chain.values, targets, partition)
    misses = []
    for scores in (ridge.left_out, *ridge.left_out_without_each_fold()):
        seen = ~np.isnan(scores[:, 0])
        miss = np.zeros_like(targets)
        miss[seen] = calibrated_misses(scores[seen], targets[seen])
        misses.append(miss.ravel())
    return Candidate(
        f"{kind} on {view}", COSTS[kind], chain.layers, ridge.left_out, np.array(misses)
    )
