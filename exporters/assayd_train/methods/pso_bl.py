"""`pso-bl`: a broad network whose size a particle swarm has found."""

from dataclasses import dataclass, field, replace
from functools import lru_cache, partial
from uuid import UUID, uuid4

import numpy as np
from numpy.random import Generator

from assayd.arrays import Floats
from assayd_train.fan_out import fan_out
from assayd_train.methods.bl import fit_bl
from assayd_train.methods.fit import Fit, Options
from assayd_train.methods.swarm import HIGHEST, Size, fly
from assayd_train.network import broad
from assayd_train.network.draw import Draw
from assayd_train.progress import Progress
from assayd_train.validation import Partition

SEARCH_SPECTRA = 400  # time and memory grow with the square of this


@dataclass(frozen=True)
class Search:
    """Equal to its copies in other processes, which so find their draws again."""

    inputs: Floats = field(compare=False)
    partition: Partition = field(compare=False)
    seed: int
    draws: int
    identity: UUID = field(default_factory=uuid4)

    def fitness(self, sizes: list[Size]) -> list[float]:
        """For each size, the left-out accuracy as the mean over the draws."""
        counts = fan_out(partial(_count_right, self, sizes), range(self.draws), "threads")
        return list(map(float, np.sum(list(counts), axis=0) / (self.draws * len(self.inputs))))


def fit_pso_bl(
    spectra: Floats, partition: Partition, options: Options, rng: Generator, progress: Progress
) -> Fit:
    rows = partition.sample(SEARCH_SPECTRA, rng)
    seed = int(rng.integers(2**32))
    search = Search(broad.network_inputs(spectra[rows]), partition.take(rows), seed, options.draws)
    flight = fly(search.fitness, options.particles, options.generations, rng)
    sizes, fitness = zip(*progress(flight, options.generations, "Flying the swarm"), strict=True)
    _draws_of.cache_clear()
    windows, nodes, enhancement = sizes[-1]
    best = replace(options, windows=windows, window_nodes=nodes, enhancement_nodes=enhancement)
    return replace(fit_bl(spectra, partition, best, rng, progress), fitness=fitness, tuned=True)


@lru_cache(maxsize=1)
def _draws_of(search: Search) -> dict[int, Draw]:
    """What this process has worked out so far. It only saves time."""
    return {}


def _count_right(search: Search, sizes: list[Size], index: int) -> list[int]:
    draws, partition = _draws_of(search), search.partition
    if index not in draws:
        draws[index] = Draw(search.inputs, (search.seed, index), HIGHEST[2])
    ridge, signs = broad.PENALTY * np.eye(len(search.inputs)), 2 * partition.targets - 1
    fits = (
        broad.left_out_fit(np.linalg.inv(draws[index].gram(*size) + ridge), signs, partition)
        for size in sizes
    )
    return [int(np.sum(fit.argmax(axis=1) == partition.classes)) for fit in fits]
