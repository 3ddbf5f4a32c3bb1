"""The lasso, min 1/2 |y - X b|^2 + penalty |b|_1, by homotopy (Osborne et al. 2000).

As the penalty falls from the level at which b is zero, b moves along straight segments. At each
corner one atom, a column of X, joins the active set or leaves it.
"""

from collections.abc import Sequence
from math import copysign, inf, sqrt
from typing import NamedTuple

import numpy as np

from assayd.arrays import Floats, Mask

# An atom whose squared distance from the span of the active ones is less than this adds nothing.
DEPENDENT = 1e-11
TOUCHING = 1e-100  # stands for a slack of zero, and can be divided by
MOST_CORNERS_PER_ATOM = 50  # real paths have fewer than 5; this ends a cycle among exact ties


class Stop(NamedTuple):
    """Where to end: at `penalty`, or before it at the first corner where the objective has changed
    by a share of `tolerance` or less. A tolerance of 0 gives the exact lasso."""

    penalty: float
    tolerance: float


def solve_lasso(
    gram: Floats, correlations: Floats, stops: Sequence[Stop], barred: Mask | None = None
) -> Floats:
    """b as `[stops, atoms]`, from X'X and X'y at unit lengths, without the `barred` atoms."""
    count = len(gram)
    # Three constraints per atom, each a slack that must stay positive: its correlation with the
    # residual is below the level, it is above minus the level, and its coefficient keeps its sign.
    slack = np.concatenate([-correlations, correlations, np.full(count, inf)])
    if barred is not None:
        slack[: 2 * count][np.tile(barred, 2)] = inf
    event = int(slack.argmin())
    level = -float(slack[event])
    slack += max(0, level)
    speed = np.repeat([1.0, 1.0, 0.0], count)  # at which each slack closes as the level falls
    # An orthonormal basis of the active atoms. A row holds the vector's inner products with the
    # atoms and with their negatives, then its coefficients, so one product updates all three.
    basis, rank = np.empty((min(count, 64) + 1, 3 * count)), 0
    signs, rates = np.zeros(count), np.empty(3 * count)
    solutions = np.zeros((len(stops), count))
    pending = [(row, *stop) for row, stop in enumerate(stops) if level > stop.penalty]
    dependent: list[int] = []
    misfit, size, growth = 0.5, 0.0, 0.0  # 1/2 |y - X b|^2; |b|_1; how fast that grows
    corner = misfit, size

    def solution(step: float) -> Floats:
        sizes = slack[2 * count :] - step * speed[2 * count :]
        return np.where(signs != 0, sizes, 0) * signs

    for _ in range(MOST_CORNERS_PER_ATOM * count):
        if not pending:
            break
        atom, turned = event % count, True
        if event < 2 * count:
            if rank == len(basis):
                basis = np.vstack([basis, basis])
            sign, new = 1.0 if event < count else -1.0, basis[rank]
            # Built as the negative of the new vector, which saves a pass.
            np.dot(basis[:rank, event], basis[:rank], out=new)
            new[:count] -= sign * gram[atom]
            np.negative(new[:count], out=new[count : 2 * count])
            new[2 * count + atom] = -1
            slack[event] = inf
            if turned := (square := -new.item(event)) > DEPENDENT:
                new *= -1 / sqrt(square)
                share = speed.item(event) / sqrt(square)
                speed -= share * new
                growth += share * share
                signs[atom], slack[2 * count + atom] = sign, TOUCHING
                rank += 1
            else:
                dependent.append(event)
        else:
            gone = _remove(basis[:rank], event)
            rank -= 1
            share = speed.item(event) / gone.item(event)
            speed -= share * gone
            growth -= share * share
            slack[[*dependent, atom if signs[atom] > 0 else count + atom]] = TOUCHING
            signs[atom], slack[event], speed[event], dependent = 0, inf, 0, []

        if turned and size > corner[1]:
            for each in [each for each in pending if each[2]]:
                before = corner[0] + each[1] * corner[1]
                if before - (misfit + each[1] * size) <= each[2] * before:
                    solutions[each[0]] = solution(0)
                    pending.remove(each)
            corner = misfit, size

        np.maximum(slack, TOUCHING, out=slack)
        event = int(np.divide(speed, slack, out=rates).argmax())
        step = 1 / max(rates.item(event), 1 / level)
        for each in [each for each in pending if level - step <= each[1]]:
            solutions[each[0]] = solution(level - each[1])
            pending.remove(each)
        slack -= step * speed
        misfit -= growth * step * (level - step / 2)
        size += growth * step
        level -= step
    for row, *_rest in pending:
        solutions[row] = solution(0)
    return solutions


def _remove(basis: Floats, column: int) -> Floats:
    """Reflect the rows so that only the last has anything in `column`, and return that row."""
    mirror = basis[:, column].copy()
    mirror[-1] += copysign(sqrt(mirror @ mirror), mirror[-1])
    basis -= (mirror * (2 / (mirror @ mirror)))[:, None] * (mirror @ basis)
    basis[:, column][:-1] = 0
    last: Floats = basis[-1]
    return last
