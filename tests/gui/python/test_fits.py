"""Finishing a fit: ranges, levels, derived values and predictions, against SciPy and NumPy."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.optimize import curve_fit, least_squares

import descent_lab as dl
from descent_lab.gui.app import cli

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
        ({"derive": "log(2)/k"}, "needs a name"),
        ({"derive": "half = log(2)/q"}, "“q” is not one of the unknowns"),
        ({"derive": "k = 2*k"}, "k is taken"),
        ({"lasso": "cv"}, "linear least squares only"),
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


def test_rows_out_of_range_need_no_value_under_the_model():
    frame = DECAY.assign(y=DECAY.y - 1.1)
    assert frame.y.min() < 0
    result = run(frame, model="log(y) = a - k*log(t)", range=(1, 5))
    inside = frame[(T >= 1) & (T <= 5)]
    slope, a = np.polyfit(np.log(inside.t), np.log(inside.y), 1)
    assert result.exact.x == pytest.approx([a, -slope])


def drugs(labels=("B", "A", "C")):
    parts = zip(labels, (0.9, 0.2, 2.5), NOISE, strict=True)
    return pd.concat(
        pd.DataFrame({"drug": label, "t": T, "y": decay(T, 5, 1, k) + noise})
        for label, k, noise in parts
    )


def fitted_drugs():
    level = np.repeat([1, 0, 2], len(T))

    def model(t, a, c, *rates):
        return decay(t, a, c, np.array(rates)[level])

    return curve_fit(model, drugs().t, drugs().y, (5, 1, 0.2, 0.9, 2.5))


BY_DRUG = "a*exp(-k[drug]*t) + c"


@pytest.mark.parametrize("labels", [("B", "A", "C"), (5, 0.5, 10), ("low dose", "high", "对照")])
def test_each_level_has_its_own_unknown(labels, tmp_path):
    x, covariance = fitted_drugs()
    result = run(drugs(labels), model=BY_DRUG, derive="half = log(2)/k[drug]")
    result.export(tmp_path / "kept.toml")
    for each in (result, dl.run(tmp_path / "kept.toml")):
        assert each.names == ["a", "c", *(f"k[{label}]" for label in sorted(labels))]
        assert each.exact.x == pytest.approx(x, rel=1e-5)
        assert each.covariance == pytest.approx(covariance, rel=1e-3)
        half = each.to_dict()["derived"][f"half[{labels[0]}]"]
        assert half["value"] == pytest.approx(np.log(2) / x[3], rel=1e-5)
    curve = decay(T, *x[:2], x[3])
    assert result.predict(T, level=labels[0]) == pytest.approx(curve, rel=1e-5)
    assert result.predict(drugs(labels))[: len(T)] == pytest.approx(curve, rel=1e-5)
    with pytest.raises(dl.InputError, match="Give a level"):
        result.predict(T)


def test_a_derived_value_is_told_how_to_name_a_level():
    with pytest.raises(dl.InputError, match=r"Write k\[A\] for one, or k\[drug\] for each"):
        run(drugs(("B", "A", "C")), model=BY_DRUG, derive="half = log(2)/k")


def test_options_name_one_level_or_all():
    result = run(
        drugs(),
        model=BY_DRUG,
        fixed="k[A]=0.2",
        bounds="k=0,2",
        start="k=1,k[C]=1.5",
        categories="drug=C",
        derive="ratio = k[B]/k[A]",
    )
    assert result.names == ["a", "c", "k[C]", "k[B]"]
    assert result.runs[0].iterates[0, 2:] == pytest.approx([1.5, 1])
    assert result.exact.x[2] == 2
    assert result.to_dict()["derived"]["ratio"]["value"] == pytest.approx(result.exact.x[3] / 0.2)
    assert "k[A] (held)" in repr(result)


def test_a_line_for_each_level_leaves_out_missing_and_absent_ones():
    frame = drugs().reset_index(drop=True)
    frame.loc[frame.drug == "C", "t"] += 100
    frame.loc[3, "drug"] = None
    result = run(frame, model="c[drug] + m[drug]*t", range=(0, 10))
    lines = [np.polyfit(*frame[frame.drug == name][["t", "y"]].T.to_numpy(), 1) for name in "AB"]
    assert result.names == ["c[A]", "c[B]", "m[A]", "m[B]"]
    assert result.exact.x == pytest.approx(np.transpose(lines)[::-1].ravel())


def test_levels_far_apart_are_found_with_no_start():
    t, rates = np.tile(T, 3), np.repeat([1.3, 4.1, 7.7], len(T))
    y = 2 * np.exp(-0.1 * t) * np.sin(rates * t + 0.5) + NOISE.ravel()
    frame = pd.DataFrame({"t": t, "run": np.repeat([1, 2, 3], len(T)), "y": y})
    result = run(frame, model="a*exp(-k*t)*sin(w[run]*t + p)")
    assert result.exact.x == pytest.approx([2, 0.1, 0.5, 1.3, 4.1, 7.7], abs=0.03)


def test_a_concentration_in_brackets_is_a_factor_or_is_asked_about():
    s, t = np.repeat([1.0, 2, 4], 4), np.tile([0.0, 1, 2, 3], 3)
    frame = pd.DataFrame({"S": s, "t": t, "y": 3 * np.exp(-0.2 * s * t)})
    assert run(frame[["S", "y"]], model="c + V[S]").names == ["c", "V"]
    assert run(frame, model="a*exp(-k*[S]*t)").exact.x == pytest.approx([3, 0.2])
    with pytest.raises(dl.InputError, match="--categories S"):
        run(frame, model="a*exp(-k[S]*t)")
    by_level = run(frame, model="a*exp(-k[S]*t)", categories="S")
    assert by_level.exact.x == pytest.approx([3, 0.2, 0.4, 0.8])


def test_derived_values_follow_the_delta_method():
    (a, _, k), covariance = curve_fit(decay, T, DECAY.y, (5, 1, 0.4))
    result = run(DECAY, model=MODEL, derive=["half = log(2)/k", "area = a*half/ln(2)"])
    found, slopes = result.to_dict()["derived"], np.array([1 / k, 0, -a / k**2])
    half = np.log(2) / k, np.log(2) / k**2 * covariance[2, 2] ** 0.5
    assert tuple(found["half"].values()) == pytest.approx(half, rel=1e-4)
    area = {"value": a / k, "standard_error": (slopes @ covariance @ slopes) ** 0.5}
    assert found["area"] == pytest.approx(area, rel=1e-4)
    assert "area" in repr(result)


@pytest.mark.parametrize("standardise", [False, True])
def test_a_line_gives_an_inverse_prediction(standardise):
    (m, c), covariance = np.polyfit(T, DECAY.y, 1, cov=True)
    result = run(DECAY, standardise=standardise, derive={"at": "(3 - intercept)/t"})
    slopes = np.array([-(3 - c) / m**2, -1 / m])
    expected = (3 - c) / m, (slopes @ covariance @ slopes) ** 0.5
    assert tuple(result.to_dict()["derived"]["at"].values()) == pytest.approx(expected)
    assert result.covariance == pytest.approx(covariance[::-1, ::-1])
    assert result.predict([20, 30]) == pytest.approx(np.polyval([m, c], [20, 30]))


def test_a_power_names_its_coefficient():
    square, slope, _ = np.polyfit(T, DECAY.y, 2)
    derived = run(DECAY, degree=2, derive="vertex = -t/(2*t^2)").to_dict()["derived"]
    assert derived["vertex"]["value"] == pytest.approx(-slope / (2 * square))


def test_a_prediction_has_the_known_terms_and_takes_rows():
    result = run(DECAY, model="m*t + c", fixed="c=4")
    assert result.predict(2.0) == pytest.approx(4 + 2 * T @ (DECAY.y - 4) / (T @ T))
    a = np.column_stack([T, NOISE[1]])
    expected = a[:3] @ np.linalg.lstsq(a, DECAY.y)[0]
    assert run(a, DECAY.y.to_numpy()).predict(a[:3]) == pytest.approx(expected)


def test_the_curve_is_written_with_its_band_and_residuals(tmp_path):
    result = run(DECAY, range=(0, 8), standardise=True)
    result.export_curve(tmp_path / "curve.csv")
    result.export(saved := tmp_path / "kept.toml")
    assert cli.main(["run", str(saved), "--curve", str(tmp_path / "again.csv")]) == 0
    assert (tmp_path / "again.csv").read_bytes() == (tmp_path / "curve.csv").read_bytes()
    table, rows = pd.read_csv(tmp_path / "curve.csv"), T <= 8
    line, covariance = np.polyfit(T[rows], DECAY.y[rows], 1, cov=True)
    assert table.kind.value_counts().to_dict() == {"curve": 200, "fitted": 33, "out_of_range": 8}
    terms = np.vander(table.t, 2)
    margins = stats.t.ppf(0.975, 31) * np.sqrt((terms @ covariance * terms).sum(axis=1))
    assert table.lower_95.to_numpy() == pytest.approx(terms @ line - margins)
    assert table.upper_95.to_numpy() == pytest.approx(terms @ line + margins)
    assert table.residual[:41].to_numpy() == pytest.approx(DECAY.y - np.polyval(line, T))


def test_the_written_curve_follows_doses_over_decades(tmp_path):
    doses = np.r_[0, np.geomspace(0.001, 100, 11)]
    table = pd.DataFrame({"x": doses, "y": doses / (0.05 + doses) + NOISE[0, :12] / 10})
    run(table, model="V*x/(K + x)").export_curve(tmp_path / "curve.csv")
    curve = pd.read_csv(tmp_path / "curve.csv").query("kind == 'curve'")
    assert np.diff(curve.fit).max() < 0.06
    assert curve.x.iloc[[0, -1]].tolist() == [0, 100]


def test_a_second_minimum_within_the_noise_is_named_and_bounds_choose_it():
    def peaks(x, *p):
        terms = (p[i] * np.exp(-(((x - p[4 + i]) / p[7 + i]) ** 2) / 2) for i in range(3))
        return sum(terms) + p[3]

    x, truth = np.linspace(480, 600, 121), [800, 520, 300, 50, 520, 538, 562, 7, 8, 10]
    sigma = np.sqrt(peaks(x, *truth))
    y = peaks(x, *truth) + sigma * np.random.default_rng(3).normal(size=121)
    table, wanted = pd.DataFrame({"x": x, "w": sigma, "y": y}), curve_fit(peaks, x, y, truth, sigma)
    model = " + ".join(f"a{i}*exp(-(x-m{i})^2/(2*s{i}^2))" for i in "123") + " + c"
    free = run(table, model=model, sigma="w").to_dict()
    assert min(free["exact"]["x"][:3]) < 0
    assert f"a2 = {wanted[0][1]:.0f}" in " ".join(free["notices"])
    bounds = [f"a{i}=0,inf" for i in "123"]
    bounded = run(table, model=model, sigma="w", bounds=bounds).to_dict()
    assert sorted(bounded["exact"]["x"][:3]) == pytest.approx(sorted(wanted[0][:3]), rel=1e-4)
    assert "Another minimum" not in " ".join(bounded["notices"])


def test_cross_validation_chooses_the_lasso():
    """With one column and ten rows, each fold's lasso is a soft threshold."""
    x, y = T[1:11], 0.03 * T[1:11] + NOISE[1, :10]

    def error(strength):
        pulls = x @ y - x * y
        slopes = np.sign(pulls) * np.maximum(abs(pulls) - 0.9 * strength, 0) / (x @ x - x * x)
        return np.mean((slopes * x - y) ** 2)

    chosen = run(x[:, None], y, lasso="cv").to_dict()["problem"]["lasso"]
    least = min(map(error, np.geomspace(1e-3, 1.2, 500) * abs(x @ y)))
    assert error(chosen) == pytest.approx(least, rel=2e-3)


@pytest.mark.parametrize("ridge", [1, 10, 100, 3000])
def test_a_heavy_penalty_on_a_curve_may_move_the_best_fit_to_another_basin(ridge):
    t = np.repeat(np.arange(1.0, 13), 2)
    y = 60 * (1 - np.exp(-0.3 * t)) + np.random.default_rng(0).normal(size=len(t))

    def residuals(x):
        return np.r_[x[0] * (1 - np.exp(np.minimum(-x[1] * (t - x[2]), 200))) - y, ridge**0.5 * x]

    starts = np.random.default_rng(1).normal(size=(30, 3)) * [3, 0.3, 1]
    least = min(least_squares(residuals, start).cost for start in starts)
    table, model = pd.DataFrame({"t": t, "y": y}), "a*(1 - exp(-k*(t - t0)))"
    found = dl.run(table, model=model, ridge=ridge, solvers=[]).to_dict()["exact"]
    assert found["objective"] == pytest.approx(least, rel=1e-6)
