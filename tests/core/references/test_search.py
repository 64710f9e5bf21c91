"""Hard curves are fitted with no start, a miss is said, and sound fits stay quiet."""

import numpy as np
import pytest
from fixtures.cases import added_to, as_table
from fixtures.hard_curves import ERRORS, KINDS, measured, sound

from descent_lab.core.analysis.advice import advice
from descent_lab.core.analysis.notices import notices
from descent_lab.core.basics.errors import InputError, quietly
from descent_lab.core.experiment.description import Experiment, Run
from descent_lab.core.problems.model import Model
from descent_lab.core.references.curves.curve import Curve
from descent_lab.core.references.curves.search import minimum_below
from descent_lab.core.running import results
from descent_lab.core.sources.data import Data

X = np.linspace(0, 10, 200)
NOISE = np.random.default_rng(0).standard_normal(len(X))
DOSES = np.array([0, 0.1, 0.3, 1, 3, 10, 30, 100])


def fitted(model, columns, **settings):
    return added_to(Data(pasted=as_table(**columns)), model=f"y = {model}", **settings)


def said(result):
    return " ".join(notices(result))


def last_height(model, columns, start="default", **settings):
    runs = (Run("levenberg-marquardt"),)
    experiment = Experiment(Data(pasted=as_table(**columns)), runs, start=start)
    result = results.perform(experiment.with_modifier_settings({"model": model, **settings}))
    return result.entries[0].trace["objective"][-1]


@pytest.mark.sweep
@pytest.mark.parametrize("kind", KINDS, ids=lambda kind: kind.__name__)
def test_the_default_run_ends_where_scipy_does_from_the_truth(kind):
    model, columns, least = measured(kind, 3)
    sigma = {"sigma": "sigma"} if "sigma" in columns else {}
    assert last_height(model, columns, **sigma) == pytest.approx(least, rel=1e-3, abs=0)


def test_levenberg_marquardt_goes_on_from_far_steeper_ground():
    x = np.geomspace(0.001, 1, 20)
    columns = {"x": x, "y": 4e10 * x**3.5, "sigma": 6e8 * x**3.5}
    assert last_height("a*x^p", columns, (2e10, 0.5), sigma="sigma") < 1e-15


@pytest.mark.parametrize(
    ("model", "truth"),
    [
        ("a*sin(w*x + p)^2", (2, 0.7, 900.3)),
        ("a*cos(w*x) + b*sin(w*x)", (2, 1, 2500.3)),
        ("a*sin(sqrt(k/2)*x + p)", (2, 4e6, 0.7)),
        ("a*sin(w*x) + b*sin(3*w*x)", (2, 1, 701.5)),
    ],
)
def test_a_frequency_is_found_however_it_is_written(model, truth):
    x = np.linspace(0, 10, 10_000)
    y = Model(model, ["x"]).values(np.array(truth), x[:, None])
    y += 0.1 * np.random.default_rng(0).standard_normal(len(x))
    assert fitted(model, {"x": x, "y": y}).setup.reference.x == pytest.approx(truth, rel=0.02)


def test_a_wave_far_below_the_noise_is_found_in_a_long_record():
    x = np.arange(20_000.0)
    y = 0.15 * np.sin(1.234 * x + 1) + np.random.default_rng(0).standard_normal(len(x))
    result = fitted("a*sin(w*x + p)", {"x": x, "y": y})
    assert result.setup.reference.x[2] == pytest.approx(1.234, abs=1e-4)
    assert not said(result)


@pytest.mark.parametrize(
    "model",
    [
        "a/(1 + (E/x)^b)",
        "a/(1 + (x/E)^-b)",
        "a/(1 + E^b/x^b)",
        "a/(1 + exp(b*log(E) - b*log(x)))",
        "a*expit(b*log(x/E))",
    ],
)
def test_a_zero_dose_passes_through_infinity(model):
    result = fitted(model, {"x": DOSES, "y": 90 * DOSES**1.5 / (DOSES**1.5 + 2**1.5)})
    assert result.setup.reference.x == pytest.approx((90, 1.5, 2))
    assert not said(result)


def test_slopes_at_a_pole_are_their_limits():
    model, x, inputs = (
        Model("c + a/(1 + (E/x)^b)", ["x"]),
        np.array([9, 1.5, 4, 2]),
        np.zeros((1, 1)),
    )
    assert model.linearised(x, inputs)[1].tolist() == [[0, 0, 1, 0]]
    assert model.along(x, np.array([1, 1, 3, 1]), inputs).tolist() == [[4], [3], [0]]


@pytest.mark.parametrize("rate", [-0.3, 0.3])
def test_an_exponential_on_years_has_its_error_bars(rate):
    years = np.arange(2000.0, 2021)
    columns = {"x": years, "y": np.exp(rate * (years - 2010)) + 0.01 * NOISE[:21]}
    typed, shifted = (fitted(f"a*exp(k*{x})", columns).setup.fit for x in ("x", "(x - 2010)"))
    assert typed.x[1] == pytest.approx(shifted.x[1], rel=1e-9)
    errors = typed.statistics.standard_errors
    assert errors[1] == pytest.approx(shifted.statistics.standard_errors[1], rel=1e-6)
    assert np.isfinite(errors[0])


@pytest.mark.parametrize(("first", "span"), [(2000, 6), (1900, 120), (1.7e9, 900), (2459000.5, 30)])
def test_an_exponential_that_no_double_holds_is_offered_shifted(first, span):
    x = first + span * X / 10
    with pytest.raises(InputError, match=r"Subtract its first value: y = a\*exp\(-k\*\(x - "):
        fitted("a*exp(-k*x) + c", {"x": x, "y": np.exp(-6 * X) + 1 + 0.01 * NOISE})


@pytest.mark.parametrize(
    ("model", "y", "words"),
    [
        ("a*exp(-k*x) + c", np.sin(2 * X) + 0.1 * NOISE, "follow a pattern"),
        ("a*exp(-(x - m)^2/s^2)", np.exp(-((X - 2) ** 2)) + np.exp(-((X - 7) ** 2)), "a pattern"),
        ("a*sin(w*x + p)", np.sin(3 * X) + 0.5 * np.sin(40 * X) + 0.1 * NOISE, "follow a pattern"),
        ("a*exp(-k*x) + c", np.sin(40 * X), "explains next to nothing"),
        ("a*sin(w*x + p) + c", NOISE, "explains next to nothing"),
    ],
)
def test_a_miss_is_said_and_the_data_is_not_blamed(model, y, words):
    text = said(fitted(model, {"x": X, "y": y}))
    assert words in text
    assert "--long-search" in text
    assert "The data can't" not in text


def test_a_longer_search_is_offered_once():
    result = fitted("a*exp(-k*x) + c", {"x": X, "y": np.sin(2 * X)})
    (offer,) = advice(result.setup, result.experiment)
    longer = results.perform(offer.remedies["Search longer"](result.experiment))
    assert "has missed" in said(longer)
    assert "--long-search" not in said(longer)
    assert not list(advice(longer.setup, longer.experiment))


@pytest.mark.sweep
@pytest.mark.parametrize("errors", ERRORS)
@pytest.mark.parametrize("seed", range(3))
def test_a_sound_fit_is_not_said_to_have_missed(errors, seed):
    assert "has missed" not in said(fitted(*sound(errors, seed)))


@pytest.mark.parametrize("model", ["a*sin(w*x + p)", "a*cos(L/x) + c", "a/(1 + (x - m)^2/s^2)"])
@pytest.mark.parametrize(
    ("x", "y"),
    [([1, 1, 1, 1], [2, 2, 2, 2]), ([1, 2], [3, 4]), ([1, 2, 3, 4, 5, 6], [0, 0, 0, 0, 0, 0])],
)
def test_data_with_no_clue_in_it_is_still_fitted(model, x, y):
    assert fitted(model, {"x": x, "y": y}).setup.fit.predicted == pytest.approx(y, abs=1e-5)


def test_a_long_curve_is_fitted_to_all_its_rows_and_not_to_a_sample():
    t = np.linspace(0, 20, 30_000)
    y = 5 * np.exp(-0.3 * t) + 1 + np.random.default_rng(0).normal(0, 0.1, len(t))
    curve = Curve(inputs=t[:, None], b=y, model=Model("a*exp(-k*t) + c", ["t"]))
    a, c, k = minimum_below(curve, np.ones(3), quietly).x
    decay = np.exp(-k * t)
    jacobian = np.column_stack([decay, np.ones(len(t)), -a * t * decay])
    assert np.linalg.lstsq(jacobian, a * decay + c - y)[0] == pytest.approx(0, abs=1e-13)
