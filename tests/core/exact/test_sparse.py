import numpy as np
import pytest
from scipy import sparse

from descent_lab.core.basics.arrays import norm
from descent_lab.core.exact import auto
from descent_lab.core.exact.auto import solve, solve_for_x
from descent_lab.core.exact.result import spectrum


def differences(n):
    return sparse.diags_array([-1.0, 1.0], offsets=[0, 1], shape=(n - 1, n)).tocsr()


def tridiagonal(n):
    return differences(n + 1) @ differences(n + 1).T


def grid_gradient(side):
    across, same = differences(side), sparse.eye_array(side)
    return sparse.vstack([sparse.kron(across, same), sparse.kron(same, across)]).tocsr()


def integers(n):
    return np.random.default_rng(0).integers(-9, 10, n).astype(float)


def second_difference_condition(n):
    return 1 / np.tan(np.pi / 2 / (n + 1)) ** 2


@pytest.mark.parametrize(
    ("a", "condition"),
    [
        (sparse.eye_array(4096), 1),
        (sparse.eye_array(5000).tocsr()[::-1], 1),
        (tridiagonal(5000), second_difference_condition(5000)),
        (tridiagonal(5000) @ tridiagonal(5000), second_difference_condition(5000) ** 2),
        (sparse.kronsum(tridiagonal(70), tridiagonal(70)), second_difference_condition(70)),
    ],
    ids=["identity", "permutation", "tridiagonal", "beam", "Poisson"],
)
def test_square_systems_are_right_to_the_last_digit(a, condition):
    a, x = sparse.csr_array(a), integers(a.shape[0])
    exact = solve(a, a @ x)
    assert exact.x == pytest.approx(x, rel=1e-15, abs=1e-15)
    assert (exact.rank, exact.accuracy, exact.residual_norm) == (len(x), None, 0)
    assert exact.condition == pytest.approx(condition, rel=1e-4 if condition < 1e10 else 0.05)
    assert np.array_equal(solve_for_x(a, a @ x), exact.x)


def test_a_square_matrix_of_modest_size_keeps_its_spectrum():
    exact = solve(sparse.diags_array(np.arange(1.0, 401)).tocsr(), np.ones(400))
    assert spectrum(exact).values == pytest.approx(np.arange(400, 0, -1))


def test_a_weak_block_under_a_large_residual():
    square = sparse.block_diag([sparse.eye_array(5998), np.array([[1, 1], [1, 1 + 2.0**-23]])])
    a, x = sparse.vstack([square, sparse.csr_array((1, 6000))]).tocsr(), integers(6000)
    exact = solve(a, a @ x + 1e9 * (np.arange(6001) == 6000))
    assert exact.x == pytest.approx(x, abs=1e-14)
    assert (exact.rank, exact.residual_norm) == (6000, 1e9)


def test_a_singular_system_gets_the_shortest_solution():
    a, x = (differences(5000).T @ differences(5000)).tocsr(), integers(5000)
    exact = solve(a, a @ x + 1)
    assert norm(exact.x - (x - x.mean())) / norm(x) <= exact.accuracy < 1e-6
    assert exact.residual_norm == pytest.approx(np.sqrt(5000))


GRADIENT = grid_gradient(18)
DUMMIES = sparse.vstack([sparse.eye_array(150)] * 4)
WEIGHTS = sparse.diags_array(np.random.default_rng(0).uniform(0.1, 1, GRADIENT.shape[0]))
SMOOTHING = sparse.vstack([GRADIENT, 0.01 * sparse.eye_array(324)])
MATRICES = {
    "tall": SMOOTHING,
    "tall, in mixed units": SMOOTHING * np.geomspace(1e-30, 1e30, 324),
    "tall and dependent": GRADIENT,
    "wide": SMOOTHING.T,
    "wide and dependent": GRADIENT.T,
    "singular but for rounding": GRADIENT.T @ WEIGHTS @ GRADIENT,
    "an empty row and column": sparse.block_diag([tridiagonal(320), [[0]]]),
    "an intercept": sparse.hstack([SMOOTHING, np.ones((SMOOTHING.shape[0], 1))]),
    "an intercept and all dummies": sparse.hstack([DUMMIES, np.ones((600, 1))]),
    "a full row": sparse.hstack([DUMMIES, np.ones((600, 1))]).T,
}


@pytest.mark.parametrize("name", MATRICES)
def test_any_shape_and_rank_agrees_with_the_dense_route(name, monkeypatch):
    a = sparse.csr_array(MATRICES[name])
    b = integers(a.shape[0])
    expected = solve(a.toarray(), b)
    monkeypatch.setattr(auto, "can_factorise", lambda a: False)
    monkeypatch.delattr(auto, "solve_iteratively")
    found = solve(a, b)
    assert norm(found.x - expected.x) / norm(expected.x) <= (found.accuracy or 0) + 1e-14 < 1e-9
    assert found.rank == (expected.rank if expected.row_space is None else None)
    assert found.residual_norm == pytest.approx(expected.residual_norm, abs=1e-10)
