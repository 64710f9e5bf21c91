import numpy as np
import pytest
import scipy.io
import scipy.sparse.linalg
from fixtures.cases import Arrays, gaussian, iterates, performed, traced
from support import outside

CG = "conjugate-gradient"


def test_steepest_descent_follows_the_labs_formulas():
    a, b = gaussian(200, 30)
    x, expected = np.zeros(30), []
    for _ in range(21):
        expected.append(x)
        p = a.T @ (a @ x - b)
        x = x - (p @ p) / np.sum((a @ p) ** 2) * p
    found = iterates(traced(Arrays(a, b), rules={"steps": 20}))
    np.testing.assert_allclose(found, expected, rtol=0, atol=1e-14)


@pytest.mark.parametrize("scale", [1, 1e100, 1e-100])
@pytest.mark.parametrize("shape", [(50, 40), (200, 20), (30, 30), (10, 40)])
def test_conjugate_gradient_stays_put_once_it_has_converged(shape, scale):
    a, b = gaussian(*shape)
    trace = traced(Arrays(scale * a, scale * b), CG, rules={"steps": 2000})
    assert trace.outcome.name == "stationary"
    assert trace.steps < 200
    assert trace["error"][-1] < 1e-12 * trace["error"][0]


def test_conjugate_gradient_stays_put_where_b_is_zero():
    a, _ = gaussian(50, 40)
    trace = traced(Arrays(a, np.zeros(50)), CG, start="random", rules={"steps": 2000})
    assert trace.outcome.name == "stationary"
    assert trace["error"][-1] < 1e-12


def test_conjugate_gradient_is_as_accurate_as_lsqr():
    path = outside("files/illc1033.mat")
    problem = scipy.io.loadmat(path, simplify_cells=True, spmatrix=False)["Problem"]
    a, b = scipy.sparse.csr_array(problem["A"]), problem["b"]
    trace = traced(Arrays(a, b), CG, rules={"steps": 10_000})
    peer = scipy.sparse.linalg.lsqr(a, b, atol=0, btol=0, conlim=0, iter_lim=10_000)[0]
    assert trace["error"][-1] <= 2 * np.linalg.norm(peer - trace.setup.reference.x)


@pytest.mark.parametrize("subject", ["course", "quadratic", "scaling", Arrays(*gaussian(4, 9))])
def test_newton_solves_a_quadratic_in_one_step(subject):
    trace = traced(subject, "newton", rules={"steps": 1}, start="random")
    assert trace["error"][1] < 1e-11 * trace["error"][0]


def test_a_matrix_too_large_for_a_dense_hessian_turns_newton_off():
    a = scipy.sparse.diags_array(np.tile([1.0, 2, 3, 4], 5000), format="csr")
    result = performed(Arrays(a, np.ones(20_000)), "newton", CG, rules={"error": 1e-8})
    (entry,) = result.entries
    assert (entry.index, entry.trace.outcome.name) == (1, "error")
    assert result.setup.reference.x == pytest.approx(1 / a.diagonal(), rel=1e-15)
