"""Ridge regression from nodes to class targets, with exact left-out predictions at no refit.

With M = I - H, where H maps the targets Y to their fit, the residuals of a group g when it is left
out are inv(M[g, g]) (M Y)[g]. One eigendecomposition gives M at every penalty.
"""

from collections.abc import Iterator

import numpy as np
from scipy.linalg import eigh

from assayd.arrays import Floats, Integers
from assayd_train.network.layers import Dense
from assayd_train.validation import Partition

PENALTIES = np.logspace(-6, 1, 11)  # relative to a spectrum's mean squared distance from the centre


class Ridge:
    """The fit of `targets: [spectra, classes]`, at the penalty with the least left-out error."""

    def __init__(self, nodes: Floats, targets: Floats, partition: Partition) -> None:
        self._centre = nodes.mean(axis=0, dtype=float)
        self._nodes = nodes - self._centre
        self._targets = targets
        self._partition = partition
        self._variances, self._basis = principal_axes(self._nodes)
        penalties = PENALTIES * self._variances.sum() / len(nodes)
        kept = self._variances / (self._variances + penalties[:, None])  # [penalties, axes]
        self._loadings = self._basis.T @ targets
        fitted = targets.mean(axis=0) + self._basis @ (kept[..., None] * self._loadings)
        residuals = targets - fitted
        errors = np.empty_like(residuals)
        for rows in partition.blocks:
            errors[:, rows] = np.linalg.solve(self._blocks(rows, kept), residuals[:, rows])
        best = (errors**2).sum(axis=(1, 2)).argmin()
        self._kept, self._residuals = kept[best], residuals[best]
        self.penalty = float(penalties[best])
        self.left_out: Floats = targets - errors[best]

    def readout(self) -> Dense:
        """The output layer, for nodes as they were given."""
        duals = self._basis @ (self._loadings / (self._variances + self.penalty)[:, None])
        weights = self._nodes.T @ duals
        return Dense(weights, self._targets.mean(axis=0) - self._centre @ weights)

    def left_out_without_each_fold(self) -> Iterator[Floats]:
        """Per fold, `left_out` as if that fold had never been there. Its own rows are NaN."""
        count = len(self._targets)
        whole = np.eye(count) - 1 / count - (self._basis * self._kept) @ self._basis.T
        for fold in self._partition.folds:
            # Taking rows away turns M into its Schur complement.
            across = whole[:, fold]
            through = across @ np.linalg.inv(across[fold])
            residuals = self._residuals - through @ self._residuals[fold]
            left_out = np.full_like(self._targets, np.nan)
            for block in self._partition.blocks:
                rows = block[~fold[block[:, 0]]]
                own = whole[rows[:, :, None], rows[:, None, :]] - through[rows] @ across[rows].mT
                left_out[rows] = self._targets[rows] - np.linalg.solve(own, residuals[rows])
            yield left_out

    def _blocks(self, rows: Integers, kept: Floats) -> Floats:
        """M[g, g] as `[penalties, groups, size, size]`, for `rows: [groups, size]`."""
        basis, size = self._basis[rows], rows.shape[1]
        if size == 1:
            hat = (kept @ (basis[:, 0] ** 2).T)[..., None, None]
        else:
            hat = np.stack([(basis * share) @ basis.mT for share in kept])
        blocks: Floats = np.eye(size) - 1 / len(self._targets) - hat
        return blocks


def principal_axes(centred: Floats) -> tuple[Floats, Floats]:
    """The squared singular values, rising, and left singular vectors that are more than rounding.

    Several times faster than an SVD, since it decomposes the smaller of the two Gram matrices.
    """
    wide = centred.shape[0] <= centred.shape[1]
    values, vectors = eigh(centred @ centred.T if wide else centred.T @ centred, driver="evd")
    real = values > 1e-12 * values[-1]
    values, vectors = values[real], vectors[:, real]
    return values, vectors if wide else centred @ (vectors / np.sqrt(values))
