"""The trust region, against SciPy's and against the conditions that its step must meet."""

import numpy as np
import pytest
from fixtures.cases import Arrays, poisson, traced
from scipy.optimize import minimize, rosen, rosen_der, rosen_hess

import descent_lab as dl
from descent_lab.core.reporting.explanation import explain_step
from descent_lab.core.solvers.trust_region import Model

STOP = {"gradient-norm": 1e-6, "steps": 500}


def run(stop=STOP, solver="trust-region", **problem):
    return dl.run(solvers=solver, stop=stop, **problem).runs[0]


@pytest.mark.parametrize("hessian", [rosen_hess, None])
@pytest.mark.parametrize("start", [[-1.2, 1], [0, 0], [5, -3], [-1.2, 1] * 5, [0.0] * 30])
def test_it_needs_about_the_steps_of_scipys(start, hessian):
    theirs = minimize(rosen, start, jac=rosen_der, hess=rosen_hess, method="trust-exact", tol=1e-6)
    ours = run(f=rosen, grad=rosen_der, hessian=hessian, start=start)
    assert ours.outcome == "gradient-norm"
    assert ours.f_evaluations <= 1.3 * theirs.nfev + 2
    assert np.linalg.eigvalsh(rosen_hess(ours.x))[0] > 0


@pytest.mark.parametrize("seed", range(40))
def test_its_move_is_the_models_global_minimum_in_the_ball(seed):
    random = np.random.default_rng(seed)
    hessian, gradient = np.diag(random.normal(seed % 3, 1, 4)), random.standard_normal(4)
    gradient[hessian.diagonal().argmin()] *= (1, 0, 1e-14, 1e-7)[seed % 4]
    radius = 10 ** random.uniform(-1, 1.5)
    move, drop = Model.of(gradient, hessian, 1e-15, 1.0).lowest_within(radius)
    shift = -move @ (gradient + hessian @ move) / (move @ move)
    assert (hessian + shift * np.eye(4)) @ move == pytest.approx(-gradient, abs=1e-9)
    assert shift >= max(0, -hessian.min()) - 1e-9
    assert np.linalg.norm(move) == pytest.approx(radius) or abs(shift) < 1e-9
    assert drop == pytest.approx(-move @ gradient - move @ hessian @ move / 2)


@pytest.mark.parametrize("start", [(0, 0), (1, 0)])
def test_it_leaves_a_saddle_even_from_on_it_and_under_a_gradient_rule(start):
    found = run(formula="x^2 + y^4/4 - y^2/2", start=start)
    assert np.abs(found.x) == pytest.approx([0, 1], abs=1e-6)


@pytest.mark.parametrize("stop", [STOP, {"steps": 60}])
@pytest.mark.parametrize("size", [3, 10_000])
@pytest.mark.parametrize("offset", [0, 1])
def test_it_leaves_a_saddle_on_gradients_alone_and_is_charged_for_them(size, offset, stop):
    weights = np.linspace(1, 30, size - 1)
    found = run(
        stop,
        f=lambda x: weights @ (x[1:] - 1) ** 2 + x[0] ** 4 / 4 - x[0] ** 2 / 2,
        grad=lambda x: np.r_[x[0] ** 3 - x[0], 2 * weights * (x[1:] - 1)],
        start=np.r_[0, np.full(size - 1, 1.0 + offset)],
    )
    assert np.abs(found.x) == pytest.approx(1, abs=1e-6)
    assert found.hessian_evaluations == 0
    assert found.gradient_evaluations >= 3 * found.steps


def test_it_solves_a_sparse_system_to_the_last_digits():
    a = poisson(18)
    trace = traced(Arrays(a, a @ np.ones(324)), "trust-region")
    assert trace.outcome.name == "stationary"
    assert trace.state(trace.steps).x == pytest.approx(1, abs=1e-11)


def test_a_large_constant_hides_no_digits():
    found = run({"steps": 200}, f=lambda x: 1e9 + rosen(x), grad=rosen_der, start=[-1.2, 1])
    assert found.outcome == "stationary" and found.x == pytest.approx(1, abs=1e-12)


@pytest.mark.parametrize(("unit", "origin"), [([1e-6, 1e6], 0), ([1, 1], 1e6)])
def test_its_differences_suit_the_unknowns_units_and_origin(unit, origin):
    found = run(
        {"steps": 60},
        f=lambda x: rosen((x - origin) / unit),
        grad=lambda x: rosen_der((x - origin) / unit) / unit,
        start=np.array([-1.2, 1]) * unit + origin,
    )
    assert (found.x - origin) / unit == pytest.approx(1, abs=1e-7)


def test_it_backs_away_from_where_f_is_undefined_and_says_so():
    found = dl.run(formula="x - log(x)", start=[8], solvers="trust-region:radius=100")
    assert found.runs[0].x == pytest.approx([1], abs=1e-14)
    assert "rejected" in " ".join(explain_step(found.recorded.entries[0].trace, 0))
