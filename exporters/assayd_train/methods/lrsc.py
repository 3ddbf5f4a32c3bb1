"""`lrsc`: the training spectra are the model. Training only chooses a view, lambda and T."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from assayd.arrays import Floats, Integers, Mask
from assayd.errors import RefusedError
from assayd.models.archive import MOST_SERVING_BYTES
from assayd.models.dictionary import Dictionary, unit_vectors
from assayd.models.homotopy import Stop
from assayd_train.calibration import calibrated_misses
from assayd_train.fan_out import fan_out
from assayd_train.methods.fit import Fit, Options
from assayd_train.methods.views import VIEWS, fitting, margin
from assayd_train.progress import Progress, silent
from assayd_train.validation import Partition

PENALTIES = (0.1, 0.01, 0.001, 0.0001)
TOLERANCES = (0.0, 0.001, 0.01, 0.1)
SEARCHED_VIEWS = ("raw", "snv", "slope-21", "curvature-11", "snv-slope-7", "snv-curvature-21")
SEARCH_SPECTRA = 250  # so many are classified at each point of the grid, against all the others
PARTS = 8
PROCESSES_FROM = 120  # spectra; with fewer, the search is over before a process has started
# A mixture of more atoms than this is mostly noise, and its time grows with their square. A few
# spectra show which cells of the grid give such mixtures, and those are not searched.
MOST_MIXED, PILOT_SPECTRA = 250, 3
NOISE_FLOOR = "noise floor"  # among a model's parameters


class Cell(NamedTuple):
    view: str
    stop: Stop
    scores: Floats  # [searched spectra, classes], left out


def fit_lrsc(
    spectra: Floats, partition: Partition, options: Options, rng: Generator, progress: Progress
) -> Fit:
    points = spectra.shape[1]
    kept = above_noise_floor(spectra) if options.noise_floor else np.ones(points, bool)
    views = fitting([options.view] if options.view else SEARCHED_VIEWS, points)
    views = [view for view in views if len(_channels(kept, view)) > 1]
    if not views:
        raise RefusedError(
            "Too few channels are left for this view; choose another --view, or leave "
            "--noise-floor out."
        )
    searched = partition.sample(SEARCH_SPECTRA, rng)
    trial = partial(_try_view, spectra, partition, kept, grid(options), searched)
    prefer = len(views) > 1 and len(spectra) >= PROCESSES_FROM
    tried = fan_out(trial, views, "processes" if prefer else "inline")
    cells = [cell for some in progress(tried, len(views), "Trying views") for cell in some]
    # A count of errors has many ties, which the calibrated probabilities break.
    search = partition.take(searched)
    misses = np.array([calibrated_misses(cell.scores, search.targets) for cell in cells])
    losses = np.sum(misses**2, axis=2)  # [cells, searched]
    view, stop, scores = cells[losses.sum(axis=1).argmin()]
    dictionary = _dictionary(spectra, partition, kept, view, stop)
    left_out = np.empty_like(partition.targets)
    left_out[searched] = scores
    rest = np.setdiff1d(np.arange(len(spectra)), searched)
    left_out[rest] = _left_out(dictionary, partition, rest, progress)
    # The best of many cells looks better than it is. So a spectrum that took part in the search is
    # scored by the cell that was best without its fold.
    correction = np.zeros_like(left_out)
    for fold in search.folds:
        blind = cells[losses[:, ~fold].sum(axis=1).argmin()]
        correction[searched[fold]] = blind.scores[fold] - scores[fold]
    filtered = {NOISE_FLOOR: "filtered"} if options.noise_floor else {}
    return Fit(
        dictionary,
        left_out + correction,
        {"view": view, "lambda": stop.penalty, "T": stop.tolerance} | filtered,
        correction=correction,
        notes=(_noise_floor_note(kept),) if options.noise_floor else (),
    )


def refit_lrsc(dictionary: Dictionary, spectra: Floats, partition: Partition, first: int) -> Fit:
    """The same view, channels, lambda and T, with these spectra as the atoms."""
    dictionary = replace(
        dictionary,
        atoms=_atoms(unit_vectors(spectra, dictionary.view, dictionary.channels)),
        classes=partition.classes,
        class_count=partition.class_count,
    )
    rows = np.arange(first, len(spectra))
    return Fit(dictionary, _left_out(dictionary, partition, rows, silent))


def grid(options: Options) -> list[Stop]:
    return [
        Stop(penalty, tolerance)
        for penalty in (PENALTIES if options.penalty is None else [options.penalty])
        for tolerance in (TOLERANCES if options.tolerance is None else [options.tolerance])
    ]


def above_noise_floor(spectra: Floats) -> Mask:
    """The paper's filter for LIBS: the channels in which some spectrum reaches the noise limit."""
    reached: Mask = spectra.max(axis=0) >= abs(spectra.min(axis=0).mean())
    return reached


def left_out_mixture(
    dictionary: Dictionary, partition: Partition, stops: Sequence[Stop], row: int
) -> tuple[Floats, Floats]:
    """The coefficients and the residuals of one atom, explained without its group."""
    barred = partition.groups == partition.groups[row]
    return dictionary.represent(dictionary.gram[row], stops, barred)


def left_out_scores(
    dictionary: Dictionary, partition: Partition, stops: Sequence[Stop], rows: Integers
) -> Floats:
    """`[stops, rows, classes]`: the scores of these atoms, each explained without its group."""
    residuals = np.empty((len(stops), len(rows), partition.class_count))
    for turn, row in enumerate(rows):
        residuals[:, turn] = left_out_mixture(dictionary, partition, stops, row)[1]
    return 1 - residuals


def _left_out(
    dictionary: Dictionary, partition: Partition, rows: Integers, progress: Progress
) -> Floats:
    score = partial(left_out_scores, dictionary, partition, [dictionary.stop])
    if len(rows) <= SEARCH_SPECTRA:
        return score(rows).squeeze(axis=0)
    found = fan_out(score, np.array_split(rows, PARTS), "processes")
    return np.hstack(list(progress(found, PARTS, "Leaving out each group"))).squeeze(axis=0)


def _try_view(
    spectra: Floats, partition: Partition, kept: Mask, stops: list[Stop], rows: Integers, view: str
) -> list[Cell]:
    dictionary = _dictionary(spectra, partition, kept, view, stops[0])
    stops = _sparse_stops(dictionary, partition, stops, rows[:: -(-len(rows) // PILOT_SPECTRA)])
    scores = left_out_scores(dictionary, partition, stops, rows)
    return [Cell(view, stop, each) for stop, each in zip(stops, scores, strict=True)]


def _sparse_stops(
    dictionary: Dictionary, partition: Partition, stops: list[Stop], rows: Integers
) -> list[Stop]:
    """Those at which these atoms get sparse mixtures, or else the sparsest. No label is used."""
    mixtures = [left_out_mixture(dictionary, partition, stops, row)[0] for row in rows]
    sizes = np.count_nonzero(mixtures, axis=2).mean(axis=0)
    most = max(MOST_MIXED, sizes.min())
    return [stop for stop, size in zip(stops, sizes, strict=True) if size <= most]


def _dictionary(
    spectra: Floats, partition: Partition, kept: Mask, view: str, stop: Stop
) -> Dictionary:
    channels = _channels(kept, view)
    atoms = _atoms(unit_vectors(spectra, VIEWS[view], channels))
    return Dictionary(VIEWS[view], channels, atoms, partition.classes, partition.class_count, stop)


def _channels(kept: Mask, view: str) -> Integers:
    # Channels are dropped after the view, since a derivative across a gap would mean nothing.
    return np.flatnonzero(kept[margin(view) : len(kept) - margin(view)])


def _atoms(vectors: Floats) -> Floats:
    """Rounded as the model file will hold them."""
    if 4 * len(vectors) * max(vectors.shape) > 0.9 * MOST_SERVING_BYTES:
        raise RefusedError(
            f"An lrsc model holds every spectrum, and {len(vectors)} of {vectors.shape[1]} "
            "channels are too many to serve; use fewer, --noise-floor, or --method auto."
        )
    return vectors.astype(np.float32).astype(float)


def _noise_floor_note(kept: Mask) -> str:
    if kept.all():
        return (
            "The noise-floor filter removed nothing; it presumes dark-subtracted spectra whose "
            "noise lies around zero."
        )
    return f"The noise-floor filter kept {kept.sum()} of {len(kept)} channels."
