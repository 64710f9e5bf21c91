"""Minima that are easily missed: at kinks, in other units, and among many constraints."""

import math

import numpy as np
import pytest
import scipy.optimize
from support import FIXTURES

import descent_lab as dl

ACKLEY = "-20*exp(-0.2*sqrt(0.5*(x^2+y^2)))-exp(0.5*(cos(2*pi*x)+cos(2*pi*y)))+e+20"


def exact(*data, **keywords):
    return dl.run(*data, solvers=[], **keywords).exact


@pytest.mark.sweep
@pytest.mark.parametrize(
    ("formula", "added", "x", "least"),
    [
        (ACKLEY, {"bounds": (-32, 32)}, [0, 0], 0),
        ("abs(x) + abs(y)", {"subject_to": "x + 2y = 2"}, [0, 1], 1),
        ("abs(x) + abs(y) + abs(z - 1)", {"subject_to": "x + 2y + z >= 4"}, [0, 1.5, 1], 1.5),
        ("max(abs(x - 3), abs(y - 3))", {"subject_to": "x + y <= 2"}, [1, 1], 2),
        ("abs(x - 3) + 2abs(y + 1)", {"lasso": 1.5}, [0, -1], 4.5),
        ("4*((3.4e-10/r)^12 - (3.4e-10/r)^6)", {}, [3.4e-10 * 2 ** (1 / 6)], -1),
        ("6.6e-21*((3.4e-10/r)^12 - (3.4e-10/r)^6)", {}, [3.4e-10 * 2 ** (1 / 6)], -1.65e-21),
        ("7.6e-19*(1 - exp(-1.9e10*(r - 7.4e-11)))^2", {}, [7.4e-11], 0),
        ("(x/1e-9)^4 - 4x/1e-9 + (y - 2)^2", {}, [1e-9, 2], -3),
        ("-log(x - 100) - log(101 - x)", {}, [100.5], 2 * math.log(2)),
        ("-log(x) - log(y) - log(3e-4 - x - y)", {}, [1e-4, 1e-4], 12 * math.log(10)),
        (
            "-log(x) - log(y)",
            {"subject_to": ["x + y <= 2e-4", "x >= 0", "y >= 0"]},
            [1e-4, 1e-4],
            8 * math.log(10),
        ),
        ("-log(x) - log(y)", {"subject_to": "x + y <= 2e-4"}, [1e-4, 1e-4], 8 * math.log(10)),
        ("1e31/r^2 - 1.3e20/r", {}, [2e31 / 1.3e20], -(1.3e20**2) / 4e31),
    ],
    ids=lambda value: str(value)[:24],
)
def test_a_formulas_minimum_is_found_at_a_kink_and_in_any_units(formula, added, x, least):
    found = exact(formula=formula, **added)
    assert found.x == pytest.approx(x, rel=1e-12, abs=1e-25)
    assert found.objective == pytest.approx(least, rel=1e-12, abs=1e-30)


@pytest.mark.parametrize(
    ("formula", "added", "least"),
    [
        ("abs(x - y) + 1", {}, 1),
        ("(x + y - 1)^4", {}, 0),
        ("cosh(x + y - 1)", {}, 1),
        ("cosh(x - y)", {"bounds": (0, 1)}, 1),
        ("log(exp(x) + exp(y)) - (x + y)/2", {}, math.log(2)),
        ("exp(x) - 2x + max(0, y)", {}, 2 - 2 * math.log(2)),
        ("(x^2 + y^2 - 1)^2", {}, 0),
        ("abs(x - 1) + abs(x - 2) + y^2", {}, 1),
        ("max(0, 1 - x - y)^2 + max(0, x - 3)/2", {}, 0),
        ("max(abs(x - 3), abs(y)) + abs(z)", {"subject_to": "x <= 1"}, 2),
    ],
)
def test_a_formula_with_many_minima_gets_one(formula, added, least):
    result = dl.run(formula=formula, solvers=[], **added)
    assert result.exact.objective == pytest.approx(least, abs=1e-14)
    assert any("not unique" in notice for notice in result.notices)


def test_runs_on_tiny_ground_start_on_it():
    result = dl.run(formula="4*((3.4e-10/r)^12 - (3.4e-10/r)^6)", solvers="bfgs")
    assert result.runs[0].x == pytest.approx(result.exact.x, rel=1e-6, abs=0)


def test_a_tiny_term_leaves_the_start_on_ordinary_ground():
    result = dl.run(formula="sqrt(1e-12 + x^2 + y^2)", solvers="adam", stop={"steps": 1})
    assert result.runs[0].iterates[0].tolist() == [2, 1]


def test_a_kink_has_no_multiplier_from_just_one_of_its_gradients():
    result = dl.run(formula="abs(x) + abs(y)", subject_to="x + 2y = 2", solvers=[])
    assert [each["multiplier"] for each in result.to_dict()["exact"]["active"]] == [None]


@pytest.mark.parametrize(
    ("name", "keywords", "least"),
    [
        (
            "huber_lasso_constraints",
            {"loss": "huber", "threshold": 1, "lasso": 20, "weights": "w"}
            | {"subject_to": ["2v1 + v3 = 0", "2v3 - v4 + v5 <= 2", "4v1 + 2v3 >= 0"]},
            129.68661996838375,
        ),
        (
            "logistic_constraints",
            {"loss": "logistic", "subject_to": ["v1 + v2 <= 0", "v1 >= 1", "2v1 + 2v2 = 0"]},
            6099.999951373443,
        ),
    ],
)
def test_repeated_constraints_and_saturated_rows(name, keywords, least):
    found = exact(
        FIXTURES / "missed_minima" / f"{name}.csv", target="y", intercept=True, **keywords
    )
    assert (found.kind, found.objective) == ("exact", pytest.approx(least, rel=1e-6))


@pytest.mark.parametrize("size", [30, 200])
def test_a_chain_of_inequalities_is_isotonic_regression(size):
    y = np.linspace(0, 3, size) + np.random.default_rng(size).normal(0, 0.3, size)
    chain = [f"x{j} <= x{j + 1}" for j in range(1, size)]
    expected = scipy.optimize.isotonic_regression(y).x
    assert exact(np.eye(size), y, subject_to=chain).x == pytest.approx(expected, abs=1e-14)


def test_a_perfect_fit_needs_no_threshold_from_its_rounding():
    plain, robust = (
        dl.run(example="deblurring", solvers=[], loss=loss) for loss in (None, "huber")
    )
    assert np.array_equal(robust.exact.x, plain.exact.x)
    assert math.log10(robust.to_dict()["problem"]["threshold"]) > -3
