"""The methods as their equations state them: slow, and sharing no code with the product."""

import numpy as np
from scipy.linalg import orth

PENALTY = 2.0**-30


def with_constant(values):
    return np.hstack([values, np.full((len(values), 1), 0.1)])


def standardised(spectra):
    return with_constant((spectra - spectra.mean(1, keepdims=True)) / spectra.std(1, keepdims=True))


def sparse_autoencoder(codes, inputs, sparsity=0.001):
    """min 1/2 |codes W - inputs|^2 + sparsity |W|_1, by 50 rounds of ADMM with rho = 1."""
    inverse = np.linalg.inv(codes.T @ codes + np.eye(codes.shape[1]))
    start = inverse @ codes.T @ inputs
    z, u = np.zeros_like(start), np.zeros_like(start)
    for _ in range(50):
        x = start + inverse @ (z - u)
        z = np.sign(x + u) * np.maximum(np.abs(x + u) - sparsity, 0)
        u = u + x - z
    return z


def window(inputs, random):
    mixed = inputs @ random
    return sparse_autoencoder(2 * (mixed - mixed.min(0)) / np.ptp(mixed, axis=0) - 1, inputs)


def ridge(nodes, targets, penalty=PENALTY):
    """W = inv(A'A + c I) A' Y."""
    return np.linalg.inv(nodes.T @ nodes + penalty * np.eye(nodes.shape[1])) @ (nodes.T @ targets)


def exact_ridge(nodes, targets, penalty=PENALTY):
    """The same as a least-squares problem, which keeps its digits at a tiny penalty."""
    width = nodes.shape[1]
    rows = np.vstack([nodes, np.sqrt(penalty) * np.eye(width)])
    return np.linalg.lstsq(rows, np.vstack([targets, np.zeros((width, targets.shape[1]))]))[0]


def centred_ridge(nodes, targets, penalty, new):
    """What a ridge fit with a free intercept predicts for the `new` nodes."""
    centre, mean = nodes.mean(0), targets.mean(0)
    return mean + (new - centre) @ exact_ridge(nodes - centre, targets - mean, penalty)


def orthonormal(rows, columns, rng):
    random = rng.uniform(-1, 1, (rows, columns))
    return orth(random) if rows >= columns else orth(random.T).T


def broad_learning(spectra, signs, new, size, rng, projection=orthonormal, solve=ridge):
    """The scores, between -1 and 1, of the `new` spectra."""
    windows, nodes, enhancement_nodes = size
    inputs, known = standardised(np.vstack([spectra, new])), slice(len(spectra))
    features = []
    for _ in range(windows):
        values = inputs @ window(inputs[known], rng.uniform(-1, 1, (nodes, inputs.shape[1])).T).T
        features.append((values - values[known].min(0)) / np.ptp(values[known], axis=0))
    features = np.hstack(features)
    projected = with_constant(features) @ projection(windows * nodes + 1, enhancement_nodes, rng)
    both = np.hstack([features, np.tanh(0.8 * projected / projected[known].max())])
    return both[len(spectra) :] @ solve(both[known], signs)
