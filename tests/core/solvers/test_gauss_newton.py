"""Gauss-Newton and Levenberg-Marquardt, against their formulas and on hard starts."""

import numpy as np
import pytest
from fixtures.cases import Arrays, gaussian, iterates, performed, traced, traces
from fixtures.nist_curves import FOLDER, SETS, digits

import descent_lab as dl
from descent_lab.core.experiment.description import Run
from descent_lab.core.reporting.explanation import explain_step
from descent_lab.core.sources.data_file import SHIPPED

T, Y = np.loadtxt(SHIPPED / "decay.csv", delimiter=",", skiprows=1).T


def stepped(x, damping):
    curve = np.exp(-x[1] * T)
    jacobian = np.column_stack([curve, -x[0] * T * curve])
    gram = jacobian.T @ jacobian
    damped = gram + damping * np.diag(gram.diagonal())
    return x - np.linalg.solve(damped, jacobian.T @ (x[0] * curve - Y))


def test_gauss_newton_overshoots_where_levenberg_marquardt_does_not():
    plain, damped = traces("overshoot")
    for before, after in zip(iterates(plain), iterates(plain)[1:], strict=False):
        assert after == pytest.approx(stepped(before, 0))
    assert round(plain["objective"][1] / plain["objective"][0], -2) == 900
    assert (np.diff(damped["objective"]) < 0).all()
    assert iterates(damped)[1] == pytest.approx(stepped(iterates(damped)[0], 0.01 * 5**4))
    working = explain_step(damped, 0)
    assert sum("rejected" in line for line in working) == 4
    assert "λ = 6.25" in working


def test_a_line_search_stops_the_overshoot():
    trace = traced("overshoot", Run("gauss-newton", {"line_search": "armijo"}))
    assert (np.diff(trace["objective"]) <= 0).all()
    assert trace["error"][-1] < 1e-7


def test_a_start_that_throws_gauss_newton_ends_as_diverged():
    assert traced("overshoot", "gauss-newton", start=(2, 1.2)).outcome.name == "diverged"


def test_on_least_squares_one_step_is_enough():
    a, b = gaussian(30, 5)
    plain, damped = traces(Arrays(a, b), "gauss-newton", "levenberg-marquardt")
    assert iterates(plain)[1] == pytest.approx(np.linalg.lstsq(a, b)[0])
    assert damped["error"][-1] < 1e-14
    assert plain.outcome.name == damped.outcome.name == "stationary"


@pytest.mark.parametrize("added", [{"ridge": 3}, {"bounds": (-0.05, 0.05)}])
def test_levenberg_marquardt_follows_ridge_and_bounds(added):
    assert (
        dl.run(*gaussian(30, 8), solvers="levenberg-marquardt", **added).runs[0].error[-1] < 1e-12
    )


def test_both_are_off_without_residuals():
    setup = performed("rosenbrock").setup
    assert all(
        "residuals" in setup.obstacle(Run(name)) for name in ("gauss-newton", "levenberg-marquardt")
    )


@pytest.mark.parametrize("name", ["Misra1a", "MGH09", "Thurber", "Rat43"])
def test_levenberg_marquardt_gets_ten_digits_from_a_far_start(name):
    known = SETS[name]
    result = dl.run(
        FOLDER / f"{name}.dat",
        model=known["formula"],
        start=known["start1"],
        solvers="levenberg-marquardt",
    )
    assert digits(result.runs[0].iterates[-1], known["certified"]) >= 10
