"""Finishing a fit: ranges, levels, derived values and predictions, against SciPy and NumPy."""

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import curve_fit

import descent_lab as dl

T = np.linspace(0, 10, 41)
NOISE = np.random.default_rng(0).normal(0, 0.05, (3, len(T)))
DECAY = pd.DataFrame({"t": T, "y": 5 * np.exp(-0.4 * T) + 1 + NOISE[0]})
MODEL = "a*exp(-k*t) + c"


def decay(t, a, c, k):
    return a * np.exp(-k * t) + c


def run(*data, **keywords):
    return dl.run(*data, stop="steps=1", **keywords)


def errors(result):
    return result.to_dict()["regression"]["standard_errors"]


def test_a_range_fits_its_rows_with_both_ends_and_is_saved(tmp_path):
    inside = DECAY[(T >= 1) & (T <= 6)]
    result = run(DECAY, model=MODEL, range=(1, 6))
    result.export(tmp_path / "kept.toml")
    expected, _ = curve_fit(decay, inside.t, inside.y, (5, 1, 0.4))
    for each in (result, dl.run(tmp_path / "kept.toml")):
        assert each.exact.x == pytest.approx(expected, rel=1e-5)
        assert len(each.recorded.setup.fit.data.out_of_range.b) == 20
    line = np.polyfit(T[T >= 4], DECAY.y[T >= 4], 1)[::-1]
    assert run(DECAY, range="4,").exact.x == pytest.approx(line)


@pytest.mark.parametrize(
    ("keywords", "words"),
    [
        ({"range": "20,30"}, "t runs from 0 to 10"),
        ({"range": "3,1"}, "the lower first"),
        ({"absolute_sigma": True}, "--sigma"),
    ],
)
def test_what_cannot_be_done_is_refused(keywords, words):
    with pytest.raises(dl.InputError, match=words):
        run(DECAY, model=MODEL, **keywords)


@pytest.mark.parametrize("is_absolute", [False, True])
def test_sigma_is_rescaled_unless_it_is_absolute(is_absolute):
    sigma = 0.1 + T / 50
    _, covariance = curve_fit(decay, T, DECAY.y, (5, 1, 0.4), sigma, absolute_sigma=is_absolute)
    result = run(DECAY.assign(s=sigma), model=MODEL, sigma="s", absolute_sigma=is_absolute)
    assert errors(result) == pytest.approx(np.sqrt(covariance.diagonal()), rel=1e-4)


def test_the_common_dose_response_takes_a_control():
    dose = np.append(0, np.geomspace(0.01, 100, 40))

    def response(x, ec50, bottom, hill, top):
        return bottom + (top - bottom) * x**hill / (x**hill + ec50**hill)

    y = response(dose, 2, 1, 1.3, 9) + NOISE[0]
    result = run(pd.DataFrame({"dose": dose, "y": y}), model="dose-response")
    ec50, bottom, hill, top = curve_fit(response, dose, y, (2, 1, 1.3, 9))[0]
    expected = {"bottom": bottom, "EC50": ec50, "hill": hill, "top": top}
    assert dict(zip(result.names, result.exact.x, strict=True)) == pytest.approx(expected, rel=1e-5)
