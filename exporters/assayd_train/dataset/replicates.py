"""Finding the replicates that nobody marked, by how much nearer they are to each other."""

import numpy as np

from assayd.arrays import Floats, Integers
from assayd.preprocessing.steps import apply_steps
from assayd_train.novelty import novelty_view

MOST_REPLICATES = 10
GAP = 2.0  # the next spectrum is this many times as far as the farthest replicate
LEAST_SHARE = 0.3  # of the spectra; fewer are near each other by chance
LEAST_SAMPLES = 4  # fewer clusters in a class are more likely kinds of it than samples
CHUNK = 1000


def find_replicates(spectra: Floats) -> Integers:
    """A sample number for each of one class's spectra."""
    count = len(spectra)
    reach = min(MOST_REPLICATES, count // LEAST_SAMPLES)
    if reach < 2:
        return np.arange(count)
    # Here, since marked groups and small updates never get this far.
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    viewed = apply_steps(novelty_view(spectra.shape[1]), spectra)
    viewed = viewed - viewed.mean(axis=0)
    lengths, links = np.vecdot(viewed, viewed), []
    for start in range(0, count, CHUNK):
        rows = np.arange(start, min(start + CHUNK, count))
        squares = lengths[rows, None] + lengths - 2 * viewed[rows] @ viewed.T
        squares[np.arange(len(rows)), rows] = np.inf
        nearest = np.argsort(squares, axis=1)[:, :reach]
        # The floor keeps exact copies, which are grouped anyway, from hiding a later gap.
        near = np.maximum(np.take_along_axis(squares, nearest, axis=1), 1e-9 * lengths.mean())
        gaps = near[:, 1:] > GAP**2 * near[:, :-1]
        before_gap = np.logical_or.accumulate(gaps[:, ::-1], axis=1)[:, ::-1]
        links.append((np.repeat(rows, before_gap.sum(axis=1)), nearest[:, :-1][before_gap]))
    own, other = map(np.concatenate, zip(*links, strict=True))
    graph = coo_array((np.ones(len(own)), (own, other)), shape=(count, count))
    found, samples = connected_components(graph, connection="strong")
    grouped = np.mean(np.bincount(samples)[samples] > 1)
    return samples if grouped >= LEAST_SHARE and found >= LEAST_SAMPLES else np.arange(count)
