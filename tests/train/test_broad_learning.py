from itertools import pairwise

import numpy as np
import pytest
from scipy.linalg import null_space

from assayd_train.methods.bl import fit_bl
from assayd_train.methods.fit import Options
from assayd_train.methods.pso_bl import Search
from assayd_train.methods.swarm import fly
from assayd_train.network import broad
from assayd_train.network.draw import Draw
from assayd_train.progress import silent
from tests.train import plain
from tests.train.cases import rocks


def gram_schmidt(columns):
    q, r = np.linalg.qr(columns)
    return q * np.sign(r.diagonal())


def same_projection(rows, columns, rng):
    """The random numbers that the product draws, made orthonormal the textbook way."""
    q = gram_schmidt(rng.standard_normal(sorted((rows, columns)), np.float32).astype(float).T)
    return q.T if rows <= columns else q


@pytest.mark.parametrize("size", [(1, 1, 10), (4, 5, 12), (6, 9, 300), (20, 12, 40)])
def test_bl_equals_the_plain_version(size):
    (spectra, partition), (new, _) = rocks(noise=0.01), rocks(3, seed=1, noise=0.01)
    options = Options(windows=size[0], window_nodes=size[1], enhancement_nodes=size[2])
    fit = fit_bl(spectra, partition, options, np.random.default_rng(7), silent)
    signs, rng = 2 * partition.targets - 1, np.random.default_rng(7)
    wanted = plain.broad_learning(
        spectra, signs, new, size, rng, same_projection, plain.exact_ridge
    )
    np.testing.assert_allclose(2 * fit.classifier.scores(new) - 1, wanted, atol=5e-3)


@pytest.mark.parametrize("width", [8, 36, 90])
def test_left_out_scores_equal_refits_even_with_a_duplicate(width):
    _, partition = rocks()
    nodes = np.random.default_rng(width).random((36, width))
    nodes[6] = nodes[3]  # one group
    _, left_out = broad.output_layer(nodes, partition)
    for rows in partition.members:
        others = (np.delete(each, rows, axis=0) for each in (nodes, 2 * partition.targets - 1))
        wanted = nodes[rows] @ plain.exact_ridge(*others)
        np.testing.assert_allclose(2 * left_out[rows] - 1, wanted, atol=1e-4)


@pytest.mark.parametrize("size", [(3, 5, 10), (3, 5, 700), (12, 7, 40), (12, 7, 1100)])
def test_swarms_fitness_is_the_left_out_accuracy_of_a_plain_network(size):
    spectra, partition = rocks(noise=0.15)
    inputs, (windows, nodes, count) = plain.standardised(spectra), size
    draw = Draw(inputs, (3, 0), 10_000)
    features = draw.features(windows, nodes)
    first = plain.window(
        inputs, np.random.default_rng([3, 0, nodes, 1]).uniform(-1, 1, (nodes, 252)).T
    )
    values = inputs @ first.T
    np.testing.assert_allclose(
        features[:, :nodes], (values - values.min(0)) / np.ptp(values, axis=0), atol=1e-4
    )

    # The projections, which the draw never forms: a block of a random rotation, laid on the span.
    extended = plain.with_constant(features)
    span = np.eye(extended.shape[1]) if extended.shape[1] <= 36 else gram_schmidt(extended.T)
    normal = np.random.default_rng((3, 0)).standard_normal((10_000, 36), np.float32).astype(float)
    rotation = gram_schmidt(normal[: max(len(span), count), : span.shape[1]])
    rest = null_space(rotation.T)[:, : len(span) - span.shape[1]]
    projection = (span @ rotation.T + null_space(span.T) @ rest.T)[:, :count]
    np.testing.assert_allclose(np.linalg.svd(projection, compute_uv=False), 1)
    projected = extended @ projection
    both = np.hstack([features, np.tanh(0.8 * projected / projected.max())])
    np.testing.assert_allclose(draw.gram(*size), both @ both.T, rtol=1e-5)

    right = 0
    for rows in partition.members:
        others = np.delete(both, rows, axis=0)
        signs = np.delete(2 * partition.targets - 1, rows, axis=0)
        weights = others.T @ np.linalg.solve(
            others @ others.T + 2**-30 * np.eye(len(others)), signs
        )
        right += np.sum((both[rows] @ weights).argmax(axis=1) == partition.classes[rows])
    assert Search(inputs, partition, 3, 1).fitness([size]) == [right / 36]


def test_a_draw_does_not_depend_on_what_was_asked_before():
    inputs = plain.standardised(rocks()[0])
    used = Draw(inputs, (1, 1), 1000)
    used.gram(2, 20, 50), used.gram(30, 20, 900)
    assert np.array_equal(used.gram(7, 20, 600), Draw(inputs, (1, 1), 1000).gram(7, 20, 600))


def test_swarm_climbs_to_a_peak_within_the_papers_bounds():
    peak, judged = np.array([50, 13, 7200]), []

    def fitness(sizes):
        judged.extend(sizes)
        return [-np.abs((size - peak) / [50, 50, 10_000]).sum() for size in sizes]

    sizes, history = zip(*fly(fitness, 50, 40, np.random.default_rng(0)), strict=True)
    assert len(history) == 40
    assert all(before <= after for before, after in pairwise(history))
    np.testing.assert_allclose(sizes[-1], peak, rtol=0.002)
    assert len(set(judged)) == len(judged)
    assert (np.min(judged, axis=0) >= [1, 1, 10]).all()
    assert (np.max(judged, axis=0) <= [50, 50, 10_000]).all()
