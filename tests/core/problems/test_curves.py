"""A curve's best minimum: how it is found, what is added to it, and how far it is trusted."""

from dataclasses import replace

import numpy as np
import pytest
from fixtures.cases import added_to, as_table
from scipy.optimize import curve_fit, least_squares

from descent_lab.core.analysis.heights import heights_over
from descent_lab.core.analysis.notices import on_data_and_start
from descent_lab.core.basics.errors import Cancelled, InputError
from descent_lab.core.experiment.description import Experiment, Run
from descent_lab.core.problems.model import Model
from descent_lab.core.problems.plane import plane_of
from descent_lab.core.running import results
from descent_lab.core.sources.data import Data

T = np.linspace(0, 20, 40)
NOISE = np.random.default_rng(0).standard_normal(len(T))
Y = 5 * np.exp(-0.3 * T) + 1 + 0.1 * NOISE
DECAY = "a*exp(-k*t) + c"
TIGHT = {"xtol": 1e-15, "ftol": 1e-15, "gtol": 1e-15, "jac": "cs"}


def decay(t, a, c, k):
    return a * np.exp(-k * t) + c


def fitted(model=DECAY, columns=None, **settings):
    source = Data(pasted=as_table(**(columns or {"t": T, "y": Y})))
    return added_to(source, model=model, **settings)


def rerun(earlier, **changes):
    return results.finish(results.prepare(replace(earlier.experiment, **changes), earlier))


def said(result):
    return " ".join(map(str, (*on_data_and_start(result.setup), *result.setup.reference.remarks)))


@pytest.mark.parametrize(
    ("text", "truth", "ends", "rows"),
    [
        ("a*exp(-k*t)*sin(w*t + p) + c", (2, 1, 0.05, 1, 9), (0, 40), 300),
        ("a*sin(2*pi*f*t + p)", (2, 437, 1), (0, 1), 5000),
        ("a*exp(-(t - m)^2/(2*s^2)) + c", (3, 10, 7321, 4), (0, 10_000), 8000),
        ("K/(1 + exp(-r*(t - m)))", (3e8, 1950, 0.03), (1800, 2020), 23),
        ("a*exp(k*t)", (1e-40, 0.05), (1950, 2020), 30),
        ("d + (a - d)/(1 + (t/c)^b)", (1, 1.7, 3e-7, 100), (0, 3e-6), 30),
        ("A*exp(-E/(8.314*t))", (1e13, 9e4), (300, 400), 12),
        ("A/sqrt((w^2 - t^2)^2 + (g*t)^2)", (1e6, 150, 6000), (4000, 8000), 80),
        ("a*(Tc - t)^b", (5, 0.33, 631), (500, 630), 30),
        ("a + b*max(t - m, 0)", (5, 2, 1993.3), (1950, 2020), 70),
        (
            "a/(1 + ((t - m)/s)^2) + b/(1 + ((t - n)/w)^2)",
            (3, 2, 2.1e9, 2.13e9, 1e7, 2e7),
            (2e9, 2.3e9),
            200,
        ),
    ],
)
def test_other_curves_are_found_in_the_form_that_people_write(text, truth, ends, rows):
    t = np.linspace(*ends, rows)
    y = Model(text, ["t"]).values(np.array(truth, float), t[:, None])
    y += 1e-4 * np.ptp(y) * np.random.default_rng(1).standard_normal(rows)
    assert fitted(text, {"t": t, "y": y}).setup.reference.x == pytest.approx(truth, rel=0.05)


def test_derivatives_match_differences():
    objective = fitted(loss="huber", threshold=0.1).setup.problem.objective
    x, steps = np.array([4.9, 1.02, 0.29]), 1e-6 * np.eye(3)
    for function, slope in (
        (objective.value, objective.gradient),
        (objective.gradient, objective.hessian),
    ):
        assert slope(x) == pytest.approx((function(x + steps) - function(x - steps)) / 2e-6, 1e-5)
    unit = np.array([2, -1, 2]) / 3
    along = (
        float(objective.value(x)),
        -objective.gradient(x) @ unit,
        unit @ objective.hessian(x) @ unit,
    )
    assert objective.profile(x + unit, 2 * unit)(0.5) == pytest.approx(along)


def test_sigma_gives_scipys_estimates_errors_and_band():
    sigma = 0.05 + 0.01 * T
    fit = fitted(columns={"t": T, "volts": Y, "s": sigma}, sigma="s").setup.fit
    x, covariance = curve_fit(decay, T, Y, (5, 1, 0.3), sigma, method="trf", **TIGHT)
    assert fit.x == pytest.approx(x, rel=1e-7)
    assert fit.statistics.covariance_matrix() == pytest.approx(covariance, rel=1e-5)
    at_zero = np.array([1, 1, 0])
    margin = 2.0261925 * np.sqrt(at_zero @ covariance @ at_zero)  # Student's t on 37
    assert fit.margins(np.zeros((1, 1))).confidence_margin == pytest.approx(margin, rel=1e-5)


@pytest.mark.parametrize(
    ("settings", "theirs"),
    [
        ({"loss": "huber", "threshold": 0.15}, {"loss": "huber", "f_scale": 0.15}),
        ({"bounds": "k=0,0.2"}, {"bounds": ([-np.inf, -np.inf, 0], [np.inf, np.inf, 0.2])}),
        ({"bounds": "0,4", "loss": "huber", "threshold": 1}, {"bounds": (0, 4), "loss": "huber"}),
    ],
)
def test_bounds_and_hubers_loss_agree_with_scipy(settings, theirs):
    y = Y + 6 * (np.arange(len(T)) % 13 == 5)
    result = rerun(fitted(columns={"t": T, "y": y}, **settings), runs=(Run("levenberg-marquardt"),))
    x = least_squares(lambda x: decay(T, *x) - y, (3, 1, 0.1), **TIGHT, **theirs).x
    trace = result.entries[0].trace
    assert result.setup.reference.x == pytest.approx(x, rel=1e-6)
    assert trace.state(trace.steps).x == pytest.approx(x, rel=1e-6)
    assert result.setup.reference.kind == "best-found"
    assert ("is held by a constraint" in said(result)) == ("bounds" in settings)


def test_bounds_choose_among_far_basins():
    y = 3 * np.sin(1.3 * T) + np.sin(4.1 * T)
    reference = fitted("a*sin(w*t)", {"t": T, "y": y}, bounds="w=2,6").setup.reference
    assert reference.x == pytest.approx((1, 4.1), rel=0.1)


def test_ridge_moves_the_minimum_and_withholds_the_statistics():
    setup = fitted(ridge=0.5).setup
    x = least_squares(lambda x: np.r_[decay(T, *x) - Y, 0.5**0.5 * x], (5, 1, 0.3), **TIGHT).x
    assert setup.reference.x == pytest.approx(x, rel=1e-6)
    assert setup.fit.statistics is None


@pytest.mark.parametrize(
    ("model", "y", "words", "without_errors"),
    [
        ("a*b*exp(-k*t) + c", Y, "can't tell a and b apart", "ab"),
        ("a*exp(d - k*t) + c", Y, "can't tell a and d apart", "ad"),
        ("a*t + b*2*t + c", Y, "can't tell a and b apart", "ab"),
        ("a*exp(-k*t) + c + b*max(t - 99, 0)", Y, "can't determine b", "b"),
        ("a*(1 - exp(-k*(t + 1)))", 3 + 0.01 * np.abs(NOISE) * (T == 0), "can't determine k", "k"),
        (DECAY, 2 * T + 1, "can't tell a, c and k apart", "ack"),
    ],
)
def test_what_the_data_cannot_determine_is_named(model, y, words, without_errors):
    result = fitted(model, {"t": T, "y": y})
    errors = result.setup.fit.statistics.standard_errors
    assert words in said(result)
    assert "".join(np.array(result.setup.problem.names)[np.isnan(errors)]) == without_errors


def test_a_parameter_near_zero_is_still_determined():
    x = fitted().setup.reference.x
    result = fitted(columns={"t": T, "y": Y - x[1] + 1e-9})
    assert not said(result)
    assert np.isfinite(result.setup.fit.statistics.standard_errors).all()


@pytest.mark.parametrize("y", [[0.0] * 5, [2.0] * 5, [3.0, 1.0], [1e-150, 5e-151, 3e-151, 2e-151]])
def test_data_with_next_to_nothing_in_it_is_fitted(y):
    result = fitted(columns={"t": T[: len(y)], "y": y})
    assert result.setup.fit.predicted == pytest.approx(y, abs=0.01 * max(y))


@pytest.mark.parametrize("scouted", [1000, 0])
def test_a_run_that_finds_a_lower_minimum_becomes_the_reference(monkeypatch, scouted):
    monkeypatch.setattr("descent_lab.core.references.curves.best_minimum.search", lambda *_: None)
    monkeypatch.setattr(results, "_SCOUTING_STEPS", scouted)
    source = Data(pasted=as_table(t=T, y=np.sin(T)))
    stuck = Experiment(source, (), start=(1.45,)).with_modifier_settings({"model": "sin(w*t)"})
    assert results.perform(stuck).setup.reference.objective > 10
    leaping = Run("adam", {"learning_rate": 0.35})
    result = results.perform(replace(stuck, runs=(leaping,), rules={"steps": 60}))
    assert result.setup.reference.x == pytest.approx([1])
    assert result.entries[0].trace["gap"].min() > -1e-12


def test_the_start_picks_the_order_of_like_terms_and_a_twin_has_no_error():
    y = 3 * np.exp(-2 * T) + np.exp(-0.1 * T)
    first = fitted("a*exp(-p*t) + b*exp(-q*t)", {"t": T, "y": y})
    assert first.setup.reference.x == pytest.approx((1, 3, 0.1, 2))
    swapped = rerun(first, start={"p": 1.5, "q": 0.2}, runs=(Run("levenberg-marquardt"),))
    assert swapped.setup.reference.x == pytest.approx((3, 1, 2, 0.1))
    assert swapped.entries[0].trace["error"][-1] < 1e-10


def test_the_search_is_seeded_and_can_be_cancelled():
    first, reports = fitted(), []
    assert np.array_equal(first.setup.reference.x, fitted().setup.reference.x)

    def progress(activity, fraction):
        if activity.startswith("Searching"):
            reports.append(fraction)
            if fraction:
                raise Cancelled

    with pytest.raises(Cancelled):
        results.perform(first.experiment, progress)
    assert 0 < reports[-1] < 1


def test_a_model_that_is_nowhere_defined_is_refused():
    with pytest.raises(InputError, match=r"no value in row \d+ .*for any guess at a, k"):
        fitted("a*exp(k*t)*log(t)")


def test_contours_from_some_rows_keep_the_minimum_and_its_height():
    t = np.linspace(0, 20, 3000)
    y = decay(t, 5, 1, 0.3) + np.random.default_rng(0).normal(0, 0.1, len(t))
    setup = fitted(columns={"t": t, "y": y}).setup
    plane = plane_of((0, 2), setup.reference.x)
    places = plane.project(setup.reference.x) * [[1, 1], [1.0001, 1], [0.9999, 1], [1.3, 0.7]]
    heights = heights_over(setup.problem, plane, setup.reference.x)(places)
    assert heights.argmin() == 0
    assert heights[0] == pytest.approx(setup.reference.objective)
    assert heights[3] == pytest.approx(setup.problem.objective.value(plane.lift(places[3])), 0.15)
