import numpy as np
import pytest
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax, softmax

from assayd.models.calibration import probabilities
from assayd_train.calibration import fit_gain
from assayd_train.network.ridge import Ridge
from tests.train import plain
from tests.train.cases import rocks


def refits(nodes, partition, penalty, hidden):
    scores = np.full_like(partition.targets, np.nan)
    for group in set(partition.groups[~hidden]):
        own = partition.groups == group
        rest = ~own & ~hidden
        scores[own] = plain.centred_ridge(nodes[rest], partition.targets[rest], penalty, nodes[own])
    return scores


@pytest.mark.parametrize(("seed", "width"), [(0, 5), (1, 35), (2, 36), (3, 70)])
def test_ridge_and_its_left_out_scores_equal_plain_refits(seed, width):
    _, partition = rocks()
    rng, targets = np.random.default_rng(seed), partition.targets
    nodes = 5 + rng.normal(size=(36, width)) + targets @ rng.normal(size=(3, width))
    ridge, new = Ridge(nodes, targets, partition), rng.normal(size=(4, width))
    wanted = plain.centred_ridge(nodes, targets, ridge.penalty, new)
    np.testing.assert_allclose(ridge.readout()(new), wanted, atol=1e-8)
    found = [ridge.left_out, *ridge.left_out_without_each_fold()]
    for scores, hidden in zip(found, [np.zeros(36, bool), *partition.folds], strict=True):
        np.testing.assert_allclose(
            scores, refits(nodes, partition, ridge.penalty, hidden), atol=1e-8
        )
    for other in (ridge.penalty / 30, ridge.penalty * 30):
        worse = refits(nodes, partition, other, np.zeros(36, bool))
        assert np.sum((worse - targets) ** 2) > np.sum((ridge.left_out - targets) ** 2)


@pytest.mark.parametrize("gain", [0.5, 3, 12])
def test_calibration_finds_the_gain_that_made_the_labels(gain):
    rng = np.random.default_rng(0)
    scores = rng.normal(0, 0.5, (20_000, 4))
    targets = rng.multinomial(1, softmax(gain * scores, axis=1))
    assert fit_gain(scores, targets) == pytest.approx(gain, rel=0.08)
    softened = (50 * targets[:50] + 1 / 4) / 51
    best = minimize_scalar(lambda g: -np.sum(softened * log_softmax(g * scores[:50], axis=1)))
    assert fit_gain(scores[:50], targets[:50]) == pytest.approx(best.x, rel=0.01)


def test_few_right_answers_do_not_earn_certainty_and_wrong_ones_earn_nothing():
    targets = np.eye(2)[np.arange(9) % 2]
    assert softmax(fit_gain(targets, targets) * targets[0]).max() == pytest.approx(0.95, abs=1e-3)
    assert softmax(fit_gain(1 - targets, targets) * targets[0]).max() < 0.51


def test_one_member_that_disagrees_lowers_the_confidence_however_sure_the_others_are():
    members = np.array([[[1.0, 0.0]] * 5 + [[0.0, 1.0]]])
    assert probabilities(members, 50)[0] == pytest.approx([5 / 6, 1 / 6])


def test_calibration_finds_the_gain_of_members_that_made_the_labels():
    rng = np.random.default_rng(0)
    scores = rng.normal(0, 0.5, (20_000, 1, 3)) + rng.normal(0, 0.2, (20_000, 6, 3))
    targets = rng.multinomial(1, softmax(6 * scores, axis=2).mean(axis=1))
    assert fit_gain(scores, targets) == pytest.approx(6, rel=0.12)
