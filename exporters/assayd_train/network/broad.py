"""The nodes of the paper's broad network (Chen and Liu 2018), and its output layer."""

import numpy as np
from numpy.random import Generator
from scipy.linalg import solve_triangular

from assayd.arrays import Floats
from assayd.preprocessing.steps import TINY, Snv
from assayd_train.network.layers import Dense, Enhance
from assayd_train.validation import Partition

CONSTANT = 0.1  # appended to the inputs of both layers of nodes
SPARSITY, ROUNDS = 0.001, 50
SHRINK = 0.8  # the largest input of an enhancement node's tanh on the training spectra
PENALTY = 2.0**-30
BATCH_VALUES = 40_000  # the autoencoders that are fitted together stay in the processor's cache


def with_constant(values: Floats) -> Floats:
    return np.hstack([values, np.full((len(values), 1), CONSTANT)])


def network_inputs(spectra: Floats) -> Floats:
    return with_constant(Snv()(spectra))


def unit_range(values: Floats) -> tuple[Floats, Floats]:
    """The offset and the factor that bring each column to [0, 1]."""
    low, span = values.min(axis=0), np.ptp(values, axis=0)
    return low, (span > 1e-12) / np.maximum(span, 1e-12)


def window_weights(inputs: Floats, windows: int, nodes: int, rng: Generator) -> Floats:
    """`[windows * nodes, inputs]`: a sparse autoencoder for each window of feature nodes."""
    count, width = inputs.shape
    mixed = inputs @ rng.uniform(-1, 1, (windows * nodes, width)).T
    low, factor = unit_range(mixed)
    codes = (2 * (mixed - low) * factor - 1).T.reshape(windows, nodes, count)
    inverses = np.linalg.inv(codes @ codes.mT + np.eye(nodes))
    starts = ((inverses @ codes).reshape(-1, count) @ inputs).reshape(windows, nodes, width)
    batch = max(1, BATCH_VALUES // (nodes * width))
    parts = [
        _admm(inverses[at : at + batch], starts[at : at + batch]) for at in range(0, windows, batch)
    ]
    return np.concatenate(parts).reshape(-1, width)


def _admm(inverses: Floats, starts: Floats) -> Floats:
    """ADMM with rho = 1 on the one variable v = x + u, from which u = clip(v) and z = v - u.

    The rounds do not amplify rounding, so float32 serves, at twice the speed.
    """
    inverses, starts = inverses.astype(np.float32), starts.astype(np.float32)
    v, u, gap = starts.copy(), np.empty_like(starts), np.empty_like(starts)
    for _ in range(ROUNDS - 1):
        v.clip(-SPARSITY, SPARSITY, out=u)
        np.subtract(v, u, out=gap)
        gap -= u
        np.matmul(inverses, gap, out=v)
        v += u
        v += starts
    weights: Floats = v - v.clip(-SPARSITY, SPARSITY)
    return weights


def enhancement(features: Floats, count: int, rng: Generator) -> Enhance:
    """tanh of `count` random orthonormal projections of the features and a constant."""
    inputs = with_constant(features)
    width = inputs.shape[1]
    normal = rng.standard_normal(sorted((width, count)), np.float32).astype(float)
    # Gram-Schmidt by way of Cholesky, which is several times faster than QR or an SVD.
    lower = np.linalg.cholesky(normal @ normal.T)
    rows = solve_triangular(lower, np.eye(len(lower)), lower=True).astype(np.float32)
    rows = rows @ normal.astype(np.float32)
    weights = rows if width <= count else rows.T
    weights *= shrinkage(inputs.astype(np.float32) @ weights)
    return Enhance(weights[:-1], CONSTANT * weights[-1])


def shrinkage(projections: Floats) -> float:
    # With a node or two, every projection may be negative.
    return SHRINK / (abs(float(projections.max())) + TINY)


def output_layer(nodes: Floats, partition: Partition) -> tuple[Dense, Floats]:
    """The ridge fit to targets of +1 and -1, and its left-out scores, both mapped to 1 and 0.

    The penalty is so small that a Gram matrix would lose it in rounding, hence the SVD.
    """
    count, width = nodes.shape
    signs = 2 * partition.targets - 1
    square = np.asarray(np.linalg.qr(nodes.T, mode="r")).T if count < width else nodes
    basis, singular, right = np.linalg.svd(square, full_matrices=False)
    shares = 1 / (singular**2 + PENALTY)
    if count <= width:
        inverse = (basis * shares) @ basis.T
        weights = nodes.T @ (inverse @ signs)
    else:
        inverse = np.eye(count) - (basis * singular**2 * shares) @ basis.T  # times the penalty
        weights = (right.T * singular * shares) @ (basis.T @ signs)
    readout = Dense(weights / 2, np.full(partition.class_count, 0.5))
    return readout, (left_out_fit(inverse, signs, partition) + 1) / 2


def left_out_fit(inverse: Floats, targets: Floats, partition: Partition) -> Floats:
    """Each group's fit from the other groups, given any multiple of inv(A A' + c I)."""
    duals, fitted = inverse @ targets, targets.copy()
    for rows in partition.blocks:
        fitted[rows] -= np.linalg.solve(inverse[rows[:, :, None], rows[:, None, :]], duals[rows])
    return fitted
