"""`lrsc`: the training spectra are the model. Training only chooses a view, lambda and T."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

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
    stops = grid(options)
    searched = partition.sample(SEARCH_SPECTRA, rng)
    trial = partial(_try_view, spectra, partition, kept, stops, searched)
    prefer = len(views) > 1 and len(spectra) >= PROCESSES_FROM
    tried = fan_out(trial, views, "processes" if prefer else "inline")
    scores = np.array(list(progress(tried, len(views), "Trying views")))
    # A count of errors has many ties, which the calibrated probabilities break.
    targets = partition.targets[searched]
    losses = [[np.sum(calibrated_misses(each, targets) ** 2) for each in some] for some in scores]
    view, stop = divmod(int(np.argmin(losses)), len(stops))
    dictionary = _dictionary(spectra, partition, kept, views[view], stops[stop])
    left_out = np.empty_like(partition.targets)
    left_out[searched] = scores[view, stop]
    rest = np.setdiff1d(np.arange(len(spectra)), searched)
    left_out[rest] = _left_out(dictionary, partition, rest, progress)
    return Fit(
        dictionary,
        left_out,
        {"view": views[view], "lambda": stops[stop].penalty, "T": stops[stop].tolerance},
        tuned=len(views) * len(stops) > 1,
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


def left_out_scores(
    dictionary: Dictionary, partition: Partition, stops: Sequence[Stop], rows: Integers
) -> Floats:
    """`[stops, rows, classes]`: the scores of these atoms, each explained without its group."""
    groups = partition.groups
    residuals = np.empty((len(stops), len(rows), partition.class_count))
    for turn, row in enumerate(rows):
        barred = groups == groups[row]
        residuals[:, turn] = dictionary.represent(dictionary.gram[row], stops, barred)[1]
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
) -> Floats:
    dictionary = _dictionary(spectra, partition, kept, view, stops[0])
    return left_out_scores(dictionary, partition, stops, rows)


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
