import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.linear_model import lars_path_gram

from assayd.models.dictionary import Dictionary
from assayd.models.homotopy import Stop, solve_lasso

SEEDS = st.integers(0, 2**32 - 1)
PENALTIES = st.sampled_from([0.3, 0.01, 1e-3, 1e-5])


def problem(seed, atoms=30, points=60, common=0.0):
    """Unit atoms and a unit sample. A large `common` part makes them as alike as NIR spectra."""
    rows = np.random.default_rng(seed).normal(common, 1, (atoms + 1, points))
    rows /= np.linalg.norm(rows, axis=1, keepdims=True)
    return rows[:-1], rows[-1]


def solve(atoms, sample, penalty, tolerance=0.0, barred=None):
    return solve_lasso(atoms @ atoms.T, atoms @ sample, [Stop(penalty, tolerance)], barred)[0]


@settings(max_examples=200, derandomize=True, deadline=None)
@given(
    SEEDS,
    st.integers(1, 90),
    st.integers(2, 80),
    st.sampled_from([0, 3, 100]),
    PENALTIES,
    st.sampled_from([0, 1e-9]),
    st.booleans(),
)
def test_optimality_conditions_hold_with_duplicates_and_more_atoms_than_points(
    seed, count, points, common, penalty, jitter, sample_is_an_atom
):
    atoms, sample = problem(seed, count, points, common)
    rng = np.random.default_rng(seed)
    copies = atoms[rng.integers(count, size=count // 2)]
    atoms = np.vstack([atoms, copies + rng.normal(0, jitter, copies.shape), -atoms[:1]])
    sample = atoms[0] if sample_is_an_atom else sample
    found = solve(atoms, sample, penalty)
    pull = atoms @ (sample - found @ atoms)
    assert np.abs(pull).max() <= penalty + 1e-7
    used = np.abs(found) > 1e-9
    np.testing.assert_allclose(pull[used], penalty * np.sign(found[used]), atol=1e-7)


@settings(max_examples=30, derandomize=True, deadline=None)
@given(
    SEEDS, st.sampled_from([0, 3]), st.sampled_from([0.05, 0.001]), st.sampled_from([0, 0.01, 0.1])
)
def test_solution_is_the_point_of_scikit_learns_path_where_the_objective_settles(
    seed, common, penalty, tolerance
):
    atoms, sample = problem(seed, common=common)
    path = lars_path_gram(
        atoms @ sample, atoms @ atoms.T, n_samples=1, method="lasso", alpha_min=penalty
    )[2].T
    objective = 0.5 * np.sum((sample - path @ atoms) ** 2, 1) + penalty * np.abs(path).sum(1)
    settled = np.flatnonzero(-np.diff(objective) <= tolerance * objective[:-1])
    wanted = path[settled[0] + 1] if len(settled) else path[-1]
    np.testing.assert_allclose(solve(atoms, sample, penalty, tolerance), wanted, atol=1e-6)


@pytest.mark.parametrize("seed", range(10))
def test_duplicates_do_not_make_the_tolerance_stop_early(seed):
    atoms, sample = problem(seed, common=1)
    doubled = solve(np.vstack([atoms, atoms]), sample, 0.001, 0.005)
    np.testing.assert_allclose(doubled[:30] + doubled[30:], solve(atoms, sample, 0.001, 0.005))


def test_one_path_gives_every_stop_and_barred_atoms_are_as_if_absent():
    atoms, sample = problem(1, common=2)
    barred = np.arange(30) % 4 == 0
    stops = [Stop(penalty, tolerance) for penalty in (2, 0.1, 0.001) for tolerance in (0, 0.05)]
    together = solve_lasso(atoms @ atoms.T, atoms @ sample, stops, barred)
    assert not together[:, barred].any()
    apart = [solve(atoms[~barred], sample, *stop) for stop in stops]
    np.testing.assert_allclose(together[:, ~barred], apart, atol=1e-10)


def test_class_residual_is_what_that_class_alone_leaves_unexplained():
    atoms, sample = problem(2, common=1)
    classes = np.arange(30) % 3
    dictionary = Dictionary((), np.arange(60), atoms, classes, 3, Stop(0.01, 0))
    (coefficients,), (residuals,) = dictionary.explain(700 * sample[None])
    wanted = [
        np.linalg.norm(sample - (coefficients * (classes == own)) @ atoms) for own in range(3)
    ]
    np.testing.assert_allclose(residuals, wanted)
    np.testing.assert_allclose(coefficients, solve(atoms, sample, 0.01), atol=1e-12)
