"""The paper's particle swarm over the size of a broad network, (N1, N2, N3)."""

from collections.abc import Callable, Iterator, Sequence
from typing import TypeAlias

import numpy as np
from numpy.random import Generator

Size: TypeAlias = tuple[int, int, int]

LOWEST, HIGHEST, FASTEST = np.array([[1, 1, 10], [50, 50, 10_000], [10, 10, 1000]])
PULL = 1.4962


def fly(
    fitness_of: Callable[[list[Size]], Sequence[float]],
    particles: int,
    generations: int,
    rng: Generator,
) -> Iterator[tuple[Size, float]]:
    """After each generation, the best size so far and its fitness. No size is judged twice."""
    positions = rng.integers(LOWEST, HIGHEST + 1, (particles, 3))
    velocities = rng.integers(-FASTEST, FASTEST + 1, (particles, 3))
    own_best, own_fitness = positions.copy(), np.full(particles, -np.inf)
    known: dict[Size, float] = {}
    for generation in range(1, generations + 1):
        sizes: list[Size] = list(map(tuple, positions.tolist()))
        new = sorted(set(sizes) - set(known))
        known.update(zip(new, fitness_of(new), strict=True))
        fitness = np.array([known[size] for size in sizes])
        better = fitness > own_fitness
        own_best[better], own_fitness[better] = positions[better], fitness[better]
        best = max(known, key=known.__getitem__)
        yield best, known[best]
        inertia = 0.9 - 0.65 * (generation / generations) ** 2
        to_own, to_best = PULL * rng.random((2, particles, 3))
        pulled = to_own * (own_best - positions) + to_best * (np.array(best) - positions)
        velocities = np.rint(inertia * velocities + pulled).clip(-FASTEST, FASTEST).astype(int)
        positions = (positions + velocities).clip(LOWEST, HIGHEST)
