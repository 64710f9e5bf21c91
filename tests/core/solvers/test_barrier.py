"""The barrier method, against SciPy and against answers worked by hand."""

import numpy as np
import pytest
from fixtures.cases import gaussian
from scipy.optimize import linprog, lsq_linear

import descent_lab as dl

BOWL = "(x - 3)^2 + 2(y - 2)^2"


def run(*data, **problem):
    return dl.run(*data, solvers="barrier", **problem).runs[0]


@pytest.mark.parametrize(
    ("formula", "limits", "start", "minimum"),
    [
        (BOWL, "x + y <= 2", [-1.5, 2], [1, 1]),
        (BOWL, "x + y <= 2", [9, 9], [1, 1]),
        (BOWL, "x + y <= 20; x >= 0", [0, 0], [3, 2]),
        (BOWL, "x + y <= 2; x <= 1; y <= 1", [0, 0], [1, 1]),
        (BOWL, "x + y <= 5", [0, 0], [3, 2]),
        (BOWL, "x + y <= 2; x + y >= 1.999999", [0, 0], [1, 1]),
        (BOWL + " + z^2", "x + y + z = 2; z >= 0", [0, 0, 0], [1, 1, 0]),
        ("x*log(x) + y*log(y)", "x + y <= 0.5; x >= 0; y >= 0", [0.1, 0.3], [0.25, 0.25]),
        ("100(y - x^2)^2 + (1 - x)^2", "x <= 0.5", [-1.2, 1], [0.5, 0.25]),
        ("-x*y", "x + 2y <= 4; x >= 0; y >= 0", [0, 0], [2, 1]),
        ("1e9 + " + BOWL, "x + y <= 2", [0, 0], [1, 1]),
    ],
)
def test_it_reaches_the_minimum_from_strictly_inside(formula, limits, start, minimum):
    found = run(formula=formula, subject_to=limits, start=start)
    assert found.outcome == "stationary" and found.steps < 150
    assert found.x == pytest.approx(minimum, abs=1e-11)
    if limits == "x + y <= 2":
        assert (found.iterates[1:].sum(axis=1) < 2).all()


@pytest.mark.parametrize(("size", "unit"), [(3, 1), (8, 1e-60), (8, 1e60), (60, 1)])
def test_bounded_least_squares_agrees_with_scipy(size, unit):
    a, b = gaussian(2 * size, size, seed=size)
    found = run(a, unit * b, bounds=(0, 0.2 * unit))
    expected = lsq_linear(a, b, (0, 0.2), method="bvls", tol=1e-15).x
    assert found.x / unit == pytest.approx(expected, abs=1e-12)
    assert (found.iterates[1:] > 0).all() and found.steps < 150


@pytest.mark.parametrize("seed", range(4))
def test_a_linear_programme_agrees_with_scipy(seed):
    random = np.random.default_rng(seed)
    gains, rows = random.integers(1, 99, 4), random.integers(1, 9, (5, 4))

    def typed(row):
        return " + ".join(f"{value}x{j + 1}" for j, value in enumerate(row))

    limits = [f"{typed(row)} <= 10" for row in rows]
    found = run(formula=f"-({typed(gains)})", subject_to=limits, bounds=(0, None))
    assert found.x == pytest.approx(linprog(-gains, rows, [10] * 5).x, abs=1e-11)


@pytest.mark.parametrize("rule", ["gradient-norm", "objective-drop", "relative-change"])
def test_each_tolerance_stops_it_near_the_minimum(rule):
    limits, solver = "x + y <= 2; x >= -2; y >= -2", "barrier:weight=1e12"
    [found] = dl.run(formula=BOWL, subject_to=limits, solvers=solver, stop={rule: 1e-6}).runs
    assert found.outcome == rule and found.x == pytest.approx(1, abs=1e-5)


def test_the_central_path_is_where_the_barrier_balances_f():
    result = dl.run(formula="x + y^2", bounds="x=0,1", start=[0.5, 1], solvers="barrier")
    trace = result.recorded.entries[0].trace
    weights, points = trace.solver.central_path(trace.stepper.objective, trace.setup.start)
    assert points[:, 0] == pytest.approx(0.5 + weights - np.hypot(0.5, weights), abs=1e-3)


@pytest.mark.parametrize(
    ("added", "reason"),
    [
        ({}, "needs a bound or an inequality"),
        ({"subject_to": "x + y = 1"}, "needs a bound or an inequality"),
        ({"subject_to": "x + y <= 1; x + y >= 1"}, "No point is strictly inside"),
        ({"subject_to": "x + y <= 0", "bounds": (0, None)}, "No point is strictly inside"),
        ({"lasso": 1}, "lasso"),
    ],
)
def test_it_is_off_with_a_reason(added, reason):
    with pytest.raises(dl.InputError, match=reason):
        run(formula=BOWL, **added)
