"""Which parts of the axis tell each class from its nearest rival.

A held-out spectrum is given, in one band at a time, the difference between its rival's mean and its
own class's. What its class's lead then loses is what that band decides. The bands add up to the
whole difference, so for a linear model the losses add up to the whole loss.
"""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from assayd.arrays import Floats, Integers
from assayd.preprocessing.steps import TINY
from assayd_train.dataset.dataset import Dataset
from assayd_train.methods.fit import Classifier
from assayd_train.methods.registry import METHODS
from assayd_train.progress import Progress

BANDS, FOLDS = 24, 3
MOST_FITTED, MOST_PROBED, LEAST_PER_CLASS = 240, 60, 4
MOST_NAMED, LEAST_NAMED_SHARE = 3, 0.05


@dataclass(frozen=True, eq=False)
class Regions:
    edges: Floats  # [bands + 1], on the axis
    shares: Floats  # [classes, bands], of all that a class's lead loses
    probed: int

    def leading(self, own: int) -> list[tuple[float, float, float]]:
        """The ends and the share of the bands that decide most."""
        width = np.ptp(self.edges) / BANDS
        edges = self.edges.round(1 - int(np.floor(np.log10(width))))  # two digits of a band's width
        return [
            (edges[band : band + 2].min(), edges[band : band + 2].max(), share)
            for band in np.argsort(-self.shares[own])[:MOST_NAMED].tolist()
            if (share := self.shares[own, band]) >= LEAST_NAMED_SHARE
        ]


def deciding_regions(
    classifier: Classifier, method: str, dataset: Dataset, rng: Generator, progress: Progress
) -> Regions:
    least = LEAST_PER_CLASS * len(dataset.classes)
    sample = dataset.sample(MOST_FITTED, 2 * LEAST_PER_CLASS, rng)
    spectra, partition, points = sample.spectra, sample.partition, len(dataset.axis)
    probed = partition.sample(max(MOST_PROBED, least), rng)
    edges = np.linspace(0, points - 1, min(BANDS, points // 4) + 1)
    windows = _windows(edges, points)
    losses, folds = np.zeros((partition.class_count, len(windows))), partition.dealt(FOLDS)
    for fold in progress(folds, len(folds), "Finding the regions that decide"):
        known, rest = spectra[~fold], partition.take(~fold)
        if len(present := np.unique(rest.classes)) < 2:
            continue
        blind = METHODS[method].refit(classifier, known, rest, len(known)).classifier
        means = {own: known[rest.classes == own].mean(axis=0) for own in present.tolist()}
        for row in probed[fold[probed] & np.isin(partition.classes[probed], present)]:
            own = int(partition.classes[row])
            scores = blind.scores(spectra[row][None])[0]
            rival = _best_of(scores, present[present != own])
            moved = blind.scores(spectra[row] + windows * _difference(means[own], means[rival]))
            losses[own] += (scores[own] - scores[rival]) - (moved[:, own] - moved[:, rival])
    losses = losses.clip(min=0)
    on_axis = np.interp(edges, np.arange(points), dataset.axis)
    return Regions(on_axis, losses / (losses.sum(axis=1, keepdims=True) + TINY), len(probed))


def _best_of(scores: Floats, classes: Integers) -> int:
    return int(classes[scores[classes].argmax()])


def _windows(edges: Floats, points: int) -> Floats:
    """`[bands, points]`, adding up to 1. Smooth, since a derivative would see a step as a peak."""
    centres = (edges[:-1] + edges[1:]) / 2
    ramps = [np.interp(np.arange(points), centres, one) for one in np.eye(len(centres))]
    windows: Floats = np.sin(np.pi / 2 * np.array(ramps)) ** 2
    return windows


def _difference(own: Floats, rival: Floats) -> Floats:
    """Less what a gain and a sloping baseline explain: cut into bands, those would make peaks."""
    scatter = np.column_stack([own, np.vander(np.linspace(-1, 1, len(own)), 2)])
    difference: Floats = rival - scatter @ np.linalg.lstsq(scatter, rival)[0]
    return difference
