import numpy as np
import pytest
import scipy.sparse

from descent_lab.core.basics.arrays import norm
from descent_lab.core.basics.errors import quietly
from descent_lab.core.exact import iterative
from descent_lab.core.exact.auto import solve


def sparse(m, n, entries):
    return scipy.sparse.random_array((m, n), density=entries / m / n, format="csr", rng=1)


def solve_both_ways(a, b_scale=1):
    b = b_scale * np.random.default_rng(1).standard_normal(a.shape[0])
    direct = solve(a, b)
    found = iterative.solve_iteratively(a, b, quietly)
    return direct, found, norm(found.x - direct.x) / (norm(direct.x) or 1)


def test_a_huge_matrix_stays_sparse():
    a, x = sparse(40_000, 10_000, 200_000), np.linspace(1, 2, 10_000)
    exact = solve(a, a @ x)
    assert exact.rank is exact.condition is None
    assert exact.reduced.matrix is a
    assert norm(exact.x - x) / norm(x) <= exact.accuracy < 1e-11


TALL = sparse(300, 60, 2000)
TWINS = scipy.sparse.hstack([TALL, TALL[:, :5], np.zeros((300, 1))], format="csr")
MATRICES = {
    "tall": TALL,
    "dense": TALL.toarray(),
    "wide": TALL.T.tocsr(),
    "dependent": TWINS,
    "tiny": TALL * 1e-100,
    "vast": TALL * 1e100,
    "mixed units": (TALL * np.geomspace(1e-100, 1e100, 60)).tocsr(),
    "dependent, in mixed units": (TWINS * np.geomspace(1, 100, 66)).tocsr(),
    "zero": TALL * 0,
}


@pytest.mark.parametrize("b_scale", [0, 1, 1e100])
@pytest.mark.parametrize("name", MATRICES)
def test_it_agrees_with_the_factorisation(name, b_scale):
    direct, found, error = solve_both_ways(MATRICES[name], b_scale)
    assert error <= found.accuracy < 1e-8
    assert found.largest_singular_value == pytest.approx(
        direct.largest_singular_value, abs=0, rel=1e-9
    )


def test_it_claims_no_digits_when_the_least_norm_is_out_of_reach():
    a = (TWINS * np.geomspace(1e-20, 1e20, 66)).tocsr()
    direct, found, _ = solve_both_ways(a)
    assert found.accuracy == 1
    assert found.residual_norm == pytest.approx(direct.residual_norm)


@pytest.mark.parametrize("work", [0, 10**8])
def test_the_accuracy_is_honest_when_convergence_is_slow(work, monkeypatch):
    monkeypatch.setattr(iterative, "_WORK", work)
    a = scipy.sparse.diags_array([-1.0, 2.0, -1.0], offsets=[-1, 0, 1], shape=(150, 150))
    _, found, error = solve_both_ways(a.tocsr())
    assert min(error, 1) <= found.accuracy
    assert (found.accuracy < 1e-6) == (work > 0)


@pytest.mark.parametrize("residual", [0, 1, 1e6, 1e9])
@pytest.mark.parametrize("gap", [1e-3, 1e-7, 1e-10])
def test_a_weak_direction_under_a_large_residual_is_not_overlooked(gap, residual):
    a = np.eye(62, 60)
    a[:2, :2] = [[1, 1], [1, 1 + gap]]
    b = a @ np.random.default_rng(0).standard_normal(60)
    b[60:] = residual
    found, x = iterative.solve_iteratively(scipy.sparse.csr_array(a), b, quietly), solve(a, b).x
    assert min(norm(found.x - x) / norm(x), 1) <= found.accuracy
