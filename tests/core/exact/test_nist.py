"""NIST's certified regressions. Run with `-s`, this prints the manual's table of digits."""

import re
from typing import NamedTuple

import numpy as np
import pytest
from fixtures.cases import regression
from support import FIXTURES

from descent_lab.core.basics.notation import UNDEFINED
from descent_lab.core.exact.auto import solve
from descent_lab.core.exact.direct import METHODS, Breakdown, solve_directly

LIMITS = {
    "Norris": 14.1,
    "Pontius": 13.5,
    "NoInt1": 14.7,
    "NoInt2": 15.0,
    "Filip": 7.6,
    "Longley": 14.6,
    "Wampler1": 15.0,
    "Wampler2": 13.2,
    "Wampler3": 15.0,
    "Wampler4": 15.0,
    "Wampler5": 15.0,
}
"""The correct digits of the true solution, once the data are rounded to doubles."""


class Certified(NamedTuple):
    a: np.ndarray
    b: np.ndarray
    has_intercept: bool
    estimates: np.ndarray
    standard_errors: np.ndarray
    rmse: float
    r_squared: float
    f: float


def read(name):
    lines = (FIXTURES / "nist" / f"{name}.dat").read_text().splitlines()
    head, table = "\n".join(lines[30:60]), np.loadtxt(lines[60:])
    powers, estimates, errors = np.array(re.findall(r"B(\d+) +(\S+) +(\S+)", head), float).T
    b, predictors = table[:, 0], table[:, 1:]
    a = predictors**powers if predictors.shape[1] == 1 else np.insert(predictors, 0, 1, axis=1)
    labels = ("Standard Deviation", "R-Squared", r"Regression(?: +\S+){3}")
    figures = (float(re.search(rf"{label} +([\dI]\S*)", head)[1]) for label in labels)
    return Certified(a, b, powers[0] == 0, estimates, errors, *figures)


def worst_digits(x, certified):
    return -np.log10(np.abs((x - certified) / certified).max().clip(1e-15, 1)) + 0.0


@pytest.mark.parametrize("name", LIMITS)
def test_auto_reaches_the_limit(name):
    nist = read(name)
    exact = solve(nist.a, nist.b)
    assert exact.rank == nist.a.shape[1]
    assert worst_digits(exact.x, nist.estimates) > LIMITS[name] - 0.1


@pytest.mark.parametrize("name", LIMITS)
def test_statistics_are_the_certified_ones(name):
    nist = read(name)
    fit = regression(nist.a, nist.b, nist.has_intercept)
    close = {"rel": 1e-6 if name == "Filip" else 1e-11, "abs": 0 if nist.rmse else 1e-14}
    assert fit.standard_errors == pytest.approx(nist.standard_errors, **close)
    assert fit.residual_standard_error == pytest.approx(nist.rmse, **close)
    assert fit.r_squared == pytest.approx(nist.r_squared, **close)
    assert 1 / fit.f == pytest.approx(1 / nist.f, **close)


def test_no_other_method_beats_the_limit_by_more_than_luck():
    print("\n| Set | Limit | auto | lstsq |", " | ".join(METHODS), "|")
    for name, limit in LIMITS.items():
        a, b, _, certified, *_ = read(name)
        exact = solve(a, b)
        digits = [worst_digits(x, certified) for x in (exact.x, np.linalg.lstsq(a, b)[0])]
        for method in METHODS:
            try:
                digits.append(worst_digits(solve_directly(method, a, b, exact), certified))
            except Breakdown:
                digits.append(np.nan)
        cells = " | ".join(f"{figure:.1f}" for figure in [limit, *digits])
        print(f"| {name} | {cells.replace('nan', UNDEFINED)} |")
        assert np.nanmax(digits) < limit + 2
