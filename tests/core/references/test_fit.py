"""One rule gives the statistics of lines and curves, under any loss, penalty and constraints."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from fixtures.cases import added_to, as_table
from scipy.optimize import curve_fit

import descent_lab as dl
from descent_lab.core.running import results
from descent_lab.core.sources.data import Data
from descent_lab.core.sources.penalty import Penalty

RANDOM = np.random.default_rng(5)
U, V = RANDOM.normal(size=(2, 40)).round(2)
Y = (1 + 2 * U - V + RANDOM.standard_t(3, 40) / 2).round(2)
A, TABLE = np.c_[U**0, U, V], pd.DataFrame({"u": U, "v": V, "y": Y})
LINE, CURVE = "y = a + b*u + c*v", "y = a + b*u + sinh(asinh(c))*v"
"""The same model, though the second does not look linear."""


def statistics(table=TABLE, **keywords):
    return dl.run(table, solvers=[], **keywords).to_dict()["regression"]


def errors(a, b):
    spare = len(b) - a.shape[1]
    return np.sqrt(np.linalg.lstsq(a, b)[1] / spare * np.linalg.inv(a.T @ a).diagonal())


@pytest.mark.parametrize("loss", [{}, {"loss": "huber", "threshold": 0.5}], ids=str)
@pytest.mark.parametrize(
    "added",
    [{}, {"bounds": (-9, 9)}, {"bounds": {"c": (0, 1)}}, {"subject_to": "b + c <= 0"}],
    ids=str,
)
def test_a_line_and_a_curve_have_the_same_statistics(loss, added):
    line, curve = (statistics(model=model, **loss, **added) for model in (LINE, CURVE))
    for key in ("estimates", "standard_errors", "degrees_of_freedom", "r_squared", "rmse"):
        assert np.allclose(*np.array([curve[key], line[key]], float), 1e-7, 1e-12, True), key


@pytest.mark.parametrize("loss", [None, "huber", "logistic"])
@pytest.mark.parametrize("added", [{"bounds": (-99, 99)}, {"subject_to": "u + v <= 99"}], ids=str)
def test_a_constraint_that_is_not_active_changes_nothing(loss, added):
    table = TABLE.assign(y=1 * (Y + 3 * np.sin(np.arange(40)) > 1)) if loss == "logistic" else TABLE
    free = statistics(table, loss=loss)["standard_errors"]
    assert statistics(table, loss=loss, **added)["standard_errors"] == pytest.approx(free)


@pytest.mark.parametrize("standardise", [False, True])
def test_an_unknown_at_its_bound_is_as_if_held(standardise):
    found = statistics(bounds=(0, None), standardise=standardise)
    assert found["standard_errors"] == pytest.approx([*errors(A[:, :2], Y), None])
    assert (found["degrees_of_freedom"], found["f"]) == (38, None)


def test_an_equality_is_as_if_substituted():
    intercept, slope = errors(np.c_[U**0, U - V], Y - V)
    found = statistics(subject_to="u + v = 1")["standard_errors"]
    assert found == pytest.approx([intercept, slope, slope])


def test_a_curve_under_a_linear_constraint_is_as_if_substituted():
    t = np.linspace(0, 5, 40)
    y = 3 * np.exp(-t) + 1 + 0.05 * U
    _, covariance = curve_fit(lambda t, a, k: a * np.exp(-k * t) + 4 - a, t, y, (3, 1))
    a, k = np.sqrt(covariance.diagonal())
    found = statistics(pd.DataFrame({"t": t, "y": y}), model="a*exp(-k*t)+c", subject_to="a+c = 4")
    assert found["standard_errors"] == pytest.approx([a, a, k], rel=1e-4)


def test_hubers_standard_errors_are_his_own_estimate():
    found = statistics(loss="huber", threshold=0.5)
    residuals = A @ found["estimates"] - Y
    inside = abs(residuals) <= 0.5
    correction = 1 + 3 / 40 * inside.var() / inside.mean() ** 2
    variance = (correction / inside.mean()) ** 2 * np.sum(residuals.clip(-0.5, 0.5) ** 2) / 37
    expected = np.sqrt(variance * np.linalg.inv(A.T @ A).diagonal())
    assert found["standard_errors"] == pytest.approx(expected)


def test_error_bars_follow_the_fit_when_a_penalty_is_added():
    weights = 1 + np.arange(40) % 3
    first = added_to(Data(pasted=as_table(u=U, v=V, y=Y, w=weights)), weights="w")
    before = first.setup.fit.error_bars
    fit = results.prepare(first.experiment.with_modifier(Penalty(ridge=50.0)), first).setup.fit
    scatter = np.sqrt(weights @ (A @ fit.x - Y) ** 2 / 37)
    assert fit.error_bars == pytest.approx(scatter / np.sqrt(weights))
    assert fit.statistics is None and (fit.error_bars > before).all()


def test_a_new_start_keeps_the_same_fit():
    first = added_to(Data(pasted=as_table(u=U, v=V, y=Y)), loss="huber")
    moved = results.prepare(replace(first.experiment, start=(1.0, 2.0, 3.0)), first)
    assert moved.setup.fit is first.setup.fit


def test_a_threshold_that_holds_only_the_rows_that_fix_the_fit_gives_no_errors():
    assert statistics(loss="huber", threshold=1e-4)["standard_errors"] == [None] * 3


def test_a_constant_alone_keeps_to_its_bounds():
    assert dl.run(np.ones((40, 1)), Y + 5, bounds=(0, 1), solvers=[]).exact.x.tolist() == [1]
