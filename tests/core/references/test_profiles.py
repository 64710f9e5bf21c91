"""A curve's intervals, against profiles that SciPy traces."""

import numpy as np
import pandas as pd
import pytest
from fixtures.nist_curves import SETS, columns_of
from scipy import optimize, stats
from support import outside

import descent_lab as dl

TIGHT = dict.fromkeys(("xtol", "ftol", "gtol"), 1e-14)
T = np.linspace(0, 4, 12)
NOISE = np.random.default_rng(1).normal(size=12)


def decay(x):
    return x[0] * np.exp(-x[2] * T) + x[1]


def fitted(y, model="a*exp(-k*t) + c", t=T, **keywords):
    table = pd.DataFrame({"t": t, "y": y})
    return dl.run(table, model=model, solvers=[], **keywords).to_dict()["regression"]


def profile(residuals, best, j, value):
    def held(others):
        return residuals(np.insert(others, j, value))

    return optimize.least_squares(held, np.delete(best, j), x_scale="jac", **TIGHT).cost


def check_ends(found, residuals):
    best, freedom = np.array(found["estimates"]), found["degrees_of_freedom"]
    least = np.sum(residuals(best) ** 2) / 2
    rise = least * stats.f.ppf(0.95, 1, freedom) / freedom
    for j, ends in enumerate(found["confidence_intervals"]):
        for end in ends:
            assert profile(residuals, best, j, end) - least == pytest.approx(rise, rel=1e-4)


@pytest.mark.parametrize("noise", [1e-4, 0.1, 0.3])
def test_each_end_is_where_the_profile_crosses_the_f_tests_level(noise):
    y = decay([5, 1, 0.8]) + noise * NOISE
    found = fitted(y)
    assert found["interval_method"] == "profile"
    check_ends(found, lambda x: decay(x) - y)


def test_they_are_lopsided_where_the_model_bends():
    found = fitted(decay([5, 1, 0.8]) + 0.6 * NOISE)
    (low, high), k = found["confidence_intervals"][2], found["estimates"][2]
    assert high - k > 1.15 * (k - low)


@pytest.mark.parametrize("name", ["Misra1a", "MGH09", "MGH10", "Rat43", "Eckerle4", "Bennett5"])
def test_nists_curves(name):
    table = pd.DataFrame(columns_of(name))
    result = dl.run(table, model=SETS[name]["formula"], target="y", solvers=[])
    found = result.to_dict()["regression"]
    check_ends(found, result.recorded.setup.problem.design.residuals.at)


def test_a_rate_that_the_data_bounds_on_one_side_has_an_open_end():
    t = np.arange(1.0, 13)
    y = 3 * (1 - np.exp(-2.5 * t)) + 0.15 * NOISE
    (_, _), (low, high) = fitted(y, "a*(1 - exp(-k*t))", t)["confidence_intervals"]
    assert 0 < low < 2.5 and high is None


def test_a_bound_ends_an_interval():
    found = fitted(decay([5, 1, 0.8]) + 0.3 * NOISE, bounds={"k": (0.7, 0.95)})
    assert found["confidence_intervals"][2] == [0.7, 0.95]


def test_a_perfect_fit_has_no_width():
    found = fitted(decay([5, 1, 0.8]))
    assert np.ptp(found["confidence_intervals"], axis=1) == pytest.approx(0, abs=1e-12)


def test_the_ec50_of_an_assay_that_never_levels_off():
    model = "effect = bottom + (top - bottom)/(1 + (conc/EC50)^h)"
    result = dl.run(outside("missed_minima/vinclozolin.csv"), model=model, solvers=[])
    intervals = result.to_dict()["regression"]["confidence_intervals"]
    low, high = intervals[result.to_dict()["problem"]["names"].index("EC50")]
    assert low == pytest.approx(0.030, abs=0.001) and high is None
    assert "∞" in str(result) or "inf" in str(result)


def test_aic_and_bic_count_the_likelihood_of_normal_noise():
    y = decay([5, 1, 0.8]) + 0.1 * NOISE
    found = fitted(y)
    residuals = decay(found["estimates"]) - y
    likelihood = stats.norm.logpdf(residuals, scale=np.sqrt(np.mean(residuals**2))).sum()
    assert found["aic"] == pytest.approx(6 - 2 * likelihood)
    assert found["bic"] == pytest.approx(3 * np.log(12) - 2 * likelihood)


@pytest.mark.parametrize("seed", [0, 3, 6, 18, 21])
def test_on_mere_noise_no_interval_leaves_out_what_another_valley_fits_as_well(seed):
    t = np.arange(0, 60, 2.0)
    y = 22 + np.random.default_rng(seed).normal(0, 0.1, 30)
    found = fitted(y, "c + (b - c)*exp(-t/tau)", t)
    level = found["rmse"] ** 2 * (27 + stats.f.ppf(0.95, 1, 27))
    fading = np.exp(-t / np.geomspace(0.01, 1e6, 2000)[:, None])
    for end, side in zip(found["confidence_intervals"][0], (-1, 1), strict=True):
        left, column = y - (end + side * 0.003) * fading, 1 - fading
        best = (left * column).sum(1) / (column * column).sum(1)
        assert ((left - best[:, None] * column) ** 2).sum(1).min() > level


def test_a_constraint_that_is_never_reached_changes_no_interval():
    y = decay([5, 1, 0.8]) + 0.3 * NOISE
    tied = fitted(y, subject_to="a > c")
    assert tied["interval_method"] == "profile"
    check_ends(tied, lambda x: decay(x) - y)


def test_an_order_keeps_the_intervals_out_of_the_mirror_image():
    t = np.array([0.25, 0.5, 1, 1.5, 2, 3, 4, 6, 8, 12, 16, 24])

    def dose(x):
        return x[0] * (np.exp(-x[2] * t) - np.exp(-x[1] * t))

    y = dose([14, 1.1, 0.17]) + 0.3 * NOISE
    found = fitted(y, "A*(exp(-ke*t) - exp(-ka*t))", t, subject_to="ka > ke")
    assert np.min(found["confidence_intervals"]) > 0
    check_ends(found, lambda x: dose(x) - y)


@pytest.mark.parametrize(
    ("typed", "low", "high"),
    [("a + c <= 6.2", -np.inf, 6.2), ("a + c <= 5.8", -np.inf, 5.8), ("a + c = 6", 6, 6)],
)
def test_the_profile_follows_a_constraint_that_it_meets(typed, low, high):
    y = decay([5, 1, 0.8]) + 0.3 * NOISE
    found = fitted(y, subject_to=typed)
    best, freedom = np.array(found["estimates"]), found["degrees_of_freedom"]

    def f(x):
        return np.sum((decay(x) - y) ** 2) / 2

    rise = f(best) * stats.f.ppf(0.95, 1, freedom) / freedom
    for j, ends in enumerate(found["confidence_intervals"]):
        for end in ends:
            limits = [
                optimize.LinearConstraint([1, 1, 0], low, high),
                optimize.LinearConstraint(np.eye(3)[j], end, end),
            ]
            least = optimize.minimize(f, best, method="SLSQP", constraints=limits, tol=1e-13).fun
            assert least - f(best) == pytest.approx(rise, rel=1e-4)
