import json

import numpy as np
import pytest
from fixtures.cases import regression

from descent_lab.core.exact import auto

HOURS = np.array([23.8, 27.6, 31.6, 32.4, 33.7, 34.9, 43.2, 52.8, 63.8, 73.4])
SCORES = np.array([41.4, 51.8, 61.7, 67.9, 68.7, 77.5, 95.9, 137.4, 155.0, 175.0])
LINE = np.column_stack([np.ones(10), HOURS])


def fit(a, b):
    return regression(a, b, has_intercept=True)


@pytest.mark.parametrize("unit", [1, 1e-200, 1e200])
def test_study_time(unit):
    found = fit(LINE, SCORES * unit)
    assert found.estimates / unit == pytest.approx([-23.5493464975, 2.7991214405], abs=1e-10)
    assert found.standard_errors / unit == pytest.approx([5.1028269927, 0.1145552080], abs=1e-10)
    assert (found.p[1], found.f_p) == pytest.approx((8.40138e-9, 8.40138e-9), abs=1e-14)
    assert found.r_squared == pytest.approx(0.9867780454, abs=1e-10)
    assert found.adjusted_r_squared == pytest.approx(1 - (1 - 0.9867780454) * 9 / 8, abs=1e-10)
    assert (found.residual_standard_error / unit, found.degrees_of_freedom) == pytest.approx(
        (5.6548006063, 8)
    )


def test_intervals_follow_the_formula_for_a_line():
    hours, t_95 = np.array([40.0, 100.0]), 2.306004135
    leverage = 1 / 10 + (hours - HOURS.mean()) ** 2 / (10 * HOURS.var())
    found = fit(LINE, SCORES).predict(np.column_stack([np.ones(2), hours]))
    assert found.value == pytest.approx(-23.5493464975 + 2.7991214405 * hours)
    assert found.confidence_margin == pytest.approx(t_95 * 5.6548006063 * np.sqrt(leverage))
    assert found.prediction_margin == pytest.approx(t_95 * 5.6548006063 * np.sqrt(1 + leverage))


@pytest.mark.parametrize(
    ("a", "b", "undefined"),
    [
        (LINE, SCORES, ""),
        (
            LINE[:2],
            SCORES[:2],
            "standard_errors t p confidence_intervals adjusted_r_squared rmse f f_p",
        ),
        (LINE[:, [0, 1, 1]], SCORES, "standard_errors t p confidence_intervals"),
        (LINE[:, :1], SCORES, "f f_p"),
        (LINE, HOURS + 0, "t p f"),
        (LINE, np.full(10, 0.1), "t p r_squared adjusted_r_squared f f_p"),
    ],
)
def test_what_is_undefined_is_null(a, b, undefined):
    found = fit(a, b)
    statistics = json.loads(json.dumps(found.as_json(), allow_nan=False))
    nulls = [name for name, value in statistics.items() if None in np.ravel(value)]
    assert nulls == undefined.split()
    assert np.isnan(found.predict(a).prediction_margin).all() == ("rmse" in nulls)


@pytest.mark.parametrize("unit", [1, 1e-12, 1e12])
def test_dependent_columns_blank_only_their_own_standard_errors(unit):
    other = np.arange(10.0) % 3
    full = fit(np.column_stack([LINE, other]), SCORES)
    found = fit(np.column_stack([LINE, other, unit * other]), SCORES)
    assert found.standard_errors[:2] == pytest.approx(full.standard_errors[:2], rel=1e-10)
    assert np.isnan(found.standard_errors[2:]).all()
    margins = found.predict(np.array([[1, 40, 2, 2 * unit], [1, 40, 2, 0]])).confidence_margin
    assert margins[0] == pytest.approx(full.predict(np.array([[1.0, 40, 2]])).confidence_margin[0])
    assert np.isnan(margins[1])


@pytest.mark.parametrize("factorised", [True, False])
@pytest.mark.parametrize("share", [np.arange(10) % 2, np.linspace(0.1, 0.7, 10)])
def test_r_squared_is_about_the_mean_where_columns_add_up_to_a_constant(
    share, factorised, monkeypatch
):
    expected = fit(np.column_stack([LINE, share]), SCORES)
    monkeypatch.setattr(auto, "can_factorise", lambda a: factorised)
    a = np.column_stack([share, 1 - share, HOURS])
    found = regression(a, SCORES, has_intercept=False)
    assert (found.r_squared_about, found.r_squared) == ("mean", pytest.approx(expected.r_squared))
    if factorised:
        assert found.f == pytest.approx(expected.f)


def test_r_squared_about_zero_says_so():
    a = HOURS[:, None]
    found = regression(a, SCORES, has_intercept=False).as_json()
    assert found["r_squared_about"] == "zero"
    assert found["r_squared"] == pytest.approx(
        (HOURS @ SCORES) ** 2 / (HOURS @ HOURS) / (SCORES @ SCORES)
    )


def test_an_iterative_solution_has_only_r_squared(monkeypatch):
    monkeypatch.setattr(auto, "can_factorise", lambda a: False)
    found = fit(LINE, SCORES)
    assert found.r_squared == pytest.approx(0.9867780454)
    assert np.isnan(
        [*found.p, found.residual_standard_error, found.f, found.degrees_of_freedom]
    ).all()
