"""Learning the shape of each class, and how far each spectrum lies from it when left out."""

from dataclasses import dataclass, fields

import numpy as np

from assayd.arrays import Floats, Integers
from assayd.models.manifest import NoveltySpec
from assayd.models.model import CLASS_BANDS, CLASS_RADII, NOVELTY, class_distances
from assayd.models.novelty import (
    CLASS_DISTANCE,
    GROSS,
    SCORE_DISTANCE,
    SHAPE_DISTANCES,
    ClassShapes,
    score_distances,
)
from assayd.preprocessing.steps import TINY, Derivative, Snv, Step, apply_steps, binning
from assayd_train.limits import fit_limits
from assayd_train.network.ridge import principal_axes
from assayd_train.validation import Partition

VIEW_POINTS, WINDOW = 1024, 21
COMPONENTS = 48
MOST_SPECTRA = 1000  # bounds the size of the model and its time per spectrum
# Added to every variance, as a share of their sum, so that no direction counts without bound.
POOLED_FLOOR, CLASS_FLOOR = 1e-2, 3e-3
SPREAD_PRIOR = 2  # a class's own spread leans on that of all classes, as if by this many spectra
# Along the few directions that separate classes, a distance near zero is mere luck. So it only
# begins to count at this many variances for each of them.
SEPARATING_SLACK = 1.0
T2_COMPONENTS = 10


@dataclass(frozen=True)
class Novelty:
    spec: NoveltySpec
    arrays: dict[str, Floats]
    # Both as each spectrum gave them when it was left out; NaN where it took no part.
    distances: Floats  # [spectra, SHAPE_DISTANCES]
    left_out: Floats  # [spectra]


def fit_novelty(
    spectra: Floats,
    partition: Partition,
    left_out: Floats,
    best: Integers,
    false_alarm_rate: float,
    rng: np.random.Generator,
    known: Floats | None = None,
) -> Novelty:
    """`left_out` holds the class scores of each spectrum from a model that never saw its group,
    and `best` its best match. A new sample is measured against that, right or wrong, so these are.

    `known` holds the `distances` of the first spectra, where an update carries them over.
    """
    every, first = np.full((len(spectra), len(SHAPE_DISTANCES)), np.nan), 0
    if known is not None:
        every[: (first := len(known))] = known
    arrays = _class_bands(spectra, partition)
    rows = partition.sample(MOST_SPECTRA, rng)
    spectra = spectra[rows] if len(rows) < len(spectra) else spectra
    partition, left_out, best = partition.take(rows), left_out[rows], best[rows]
    view = novelty_view(spectra.shape[1])
    viewed = apply_steps(view, spectra)
    new = rows >= first
    for fold in [np.isin(partition.groups, partition.groups[new])] if first else partition.folds:
        rest = partition.take(~fold)
        held = fold & new & np.isin(best, rest.classes)
        every[rows[held]] = fit_shapes(viewed[~fold], rest).distances(viewed[held], best[held])
    distances = dict(zip(SHAPE_DISTANCES, every[rows].T, strict=True))
    distances[CLASS_DISTANCE] = class_distances(arrays, spectra, best)
    if partition.class_count > 1:
        distances[SCORE_DISTANCE] = score_distances(left_out)
    limits = fit_limits(distances, best, partition.class_count, false_alarm_rate)
    novelty = np.full(len(every), np.nan)
    novelty[rows] = np.fmax.reduce(
        [distances[name] / np.array(limits[name])[best] for name in limits if name not in GROSS]
    )
    spec = NoveltySpec(
        view=view,
        false_alarm_rate=false_alarm_rate,
        limits=limits,
        raised_novelty=float(np.nanpercentile(novelty, 85)),
    )
    shapes = fit_shapes(viewed, partition)
    arrays |= {NOVELTY + each.name: getattr(shapes, each.name) for each in fields(shapes)}
    return Novelty(spec, arrays, every, novelty)


def _class_bands(spectra: Floats, partition: Partition) -> dict[str, Floats]:
    bands, radii = [], []
    for own in range(partition.class_count):
        offsets = spectra[partition.classes == own]
        offsets -= (mean := offsets.mean(axis=0))
        bands.append([mean, np.sqrt(np.einsum("sp,sp->p", offsets, offsets) / len(offsets))])
        radii.append(np.sqrt(np.vecdot(offsets, offsets)).mean() + TINY)
    return {CLASS_BANDS: np.array(bands, np.float32), CLASS_RADII: np.array(radii)}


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
    weights, means = 1 / (np.append(variances, 0) + POOLED_FLOOR * total), means @ components
    whitening, present = np.sqrt(weights[:-1]), means[counts > 0]
    directions = np.linalg.svd((present - present.mean(axis=0)) * whitening, full_matrices=False)[2]
    directions = directions[: len(present) - 1]
    leading = slice(-min(T2_COMPONENTS, max(len(viewed) // 4, 1)), None)
    return ClassShapes(
        centre=centre,
        components=components,
        pooled_weights=weights,
        neighbours=centred @ components,
        neighbour_classes=partition.classes.astype(float),
        means=means,
        precisions=np.linalg.inv(covariances + floors[:, None, None] * np.eye(len(variances))),
        outside_weights=1 / floors,
        separating=(directions * whitening).T / np.sqrt(SEPARATING_SLACK * max(len(directions), 1)),
        overall=rotation.T[:, leading] / np.sqrt(squares[leading] / len(viewed)),
    )
