"""Learning the shape of each class, and how far from it a sound new sample may lie."""

from dataclasses import dataclass

import numpy as np

from assayd.arrays import Floats, Integers
from assayd.models.manifest import NoveltySpec
from assayd.models.novelty import SCORE_DISTANCE, SPECTRAL_DISTANCE, ClassShapes, score_distances
from assayd.preprocessing.steps import TINY, Derivative, Snv, Step, apply_steps, binning
from assayd_train.network.ridge import principal_axes
from assayd_train.validation import Partition

VIEW_POINTS, WINDOW = 1024, 21
COMPONENTS = 48
MOST_SPECTRA = 1000  # bounds the size of the model and its time per spectrum
# Added to every variance, as a share of their sum, so that no direction counts without bound.
POOLED_FLOOR, CLASS_FLOOR = 1e-2, 3e-3
# A class's own spread and limit lean on those of all classes, as if by this many spectra.
SPREAD_PRIOR, LIMIT_PRIOR = 2, 5


@dataclass(frozen=True)
class Novelty:
    spec: NoveltySpec
    shapes: ClassShapes
    distances: Floats  # [spectra]: the left-out spectral distances; NaN where none was taken


def fit_novelty(
    spectra: Floats,
    partition: Partition,
    left_out: Floats,
    false_alarm_rate: float,
    rng: np.random.Generator,
    known: Floats | None = None,
) -> Novelty:
    """`left_out` holds the class scores of each spectrum from a model that never saw its group.

    `known` holds the `distances` of the first spectra, where an update carries them over.
    """
    every, first = np.full(len(spectra), np.nan), 0
    if known is not None:
        every[: (first := len(known))] = known
    rows = partition.sample(MOST_SPECTRA, rng)
    partition, left_out = partition.take(rows), left_out[rows]
    view = novelty_view(spectra.shape[1])
    viewed = apply_steps(view, spectra[rows])
    # A new sample is measured against its best match, right or wrong, so these are too.
    best = left_out.argmax(axis=1)
    spectral, new = every[rows], rows >= first
    for fold in [np.isin(partition.groups, partition.groups[new])] if first else partition.folds:
        rest = partition.take(~fold)
        held = fold & new & np.isin(best, rest.classes)
        spectral[held] = fit_shapes(viewed[~fold], rest).distances(viewed[held], best[held])
    every[rows] = spectral
    distances = {SPECTRAL_DISTANCE: spectral}
    if partition.class_count > 1:
        distances[SCORE_DISTANCE] = score_distances(left_out)
    limits = fit_limits(distances, best, partition.class_count, false_alarm_rate)
    spec = NoveltySpec(view=view, false_alarm_rate=false_alarm_rate, limits=limits)
    return Novelty(spec, fit_shapes(viewed, partition), every)


def novelty_view(points: int) -> tuple[Step, ...]:
    """The slope of the SNV spectrum, which neither a baseline nor a gain moves."""
    window = min(WINDOW, max(3, points // 5 | 1))
    return (*binning(points, VIEW_POINTS), Snv(), Derivative(window, 1))


def fit_shapes(viewed: Floats, partition: Partition) -> ClassShapes:
    centre = viewed.mean(axis=0)
    centred = viewed - centre
    squares, vectors = (part[..., -COMPONENTS:] for part in principal_axes(centred))
    components = centred.T @ (vectors / np.sqrt(squares))
    targets = partition.targets
    counts = targets.sum(axis=0)
    means = targets.T @ centred / np.maximum(counts, 1)[:, None]
    within = (centred - means[partition.classes]) @ components
    variances, rotation = np.linalg.eigh(within.T @ within / len(within))
    components, within = components @ rotation, within @ rotation
    # With one spectrum a class there is no spread within classes, only that between them.
    total = max(variances.sum(), 1e-6 * squares.sum() / len(viewed), TINY)
    covariances = np.array([
        (within[own].T @ within[own] + SPREAD_PRIOR * np.diag(variances)) / (count + SPREAD_PRIOR)
        for own, count in zip(targets.T == 1, counts, strict=True)
    ])  # fmt: skip
    floors = CLASS_FLOOR * np.maximum(np.einsum("cii->c", covariances), 1e-3 * total)
    return ClassShapes(
        centre=centre,
        components=components,
        pooled_weights=1 / (np.append(variances, 0) + POOLED_FLOOR * total),
        neighbours=centred @ components,
        neighbour_classes=partition.classes.astype(float),
        means=means @ components,
        precisions=np.linalg.inv(covariances + floors[:, None, None] * np.eye(len(variances))),
        outside_weights=1 / floors,
    )


def fit_limits(
    distances: dict[str, Floats], best: Integers, class_count: int, false_alarm_rate: float
) -> dict[str, tuple[float, ...]]:
    """Limits that the left-out `distances`, all together, exceed at the given rate."""
    centres, spreads, excesses = {}, {}, []
    for name, values in distances.items():
        known = ~np.isnan(values)
        logs = np.log(values + TINY)
        centre = np.full(class_count, np.median(logs[known]))
        if name == SPECTRAL_DISTANCE:  # a tight class deserves a tight limit
            for own in set(best[known].tolist()):
                own_logs = logs[known & (best == own)]
                trust = len(own_logs) / (len(own_logs) + LIMIT_PRIOR)
                centre[own] += trust * (np.median(own_logs) - centre[own])
        median, upper = np.nanpercentile(logs - centre[best], [50, 90])
        centres[name], spreads[name] = centre + median, max(upper - median, 0.02)
        excesses.append((logs - centres[name][best]) / spreads[name])
    # The far tail holds too few samples to read off, so an exponential is laid through the 50th
    # and 90th percentiles, between which it falls by a factor of 5.
    median, upper = np.nanpercentile(np.fmax.reduce(excesses), [50, 90])
    limit = upper + (upper - median) * np.log(0.1 / false_alarm_rate) / np.log(5)
    return {name: tuple(np.exp(centres[name] + limit * spreads[name]).tolist()) for name in centres}
