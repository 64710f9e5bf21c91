"""Weights, σ, held-out rows and the statistics of a fit, against textbook formulas."""

import numpy as np
import pytest
import scipy.io
import scipy.sparse
from fixtures.cases import added_to, as_table
from scipy import stats

from descent_lab.core.basics.errors import InputError, quietly
from descent_lab.core.experiment import opening
from descent_lab.core.files.choice import Choice
from descent_lab.core.reporting.export import write_mat
from descent_lab.core.reporting.summary import summary
from descent_lab.core.sources.data import Data
from descent_lab.core.sources.edits import Edit

T = np.arange(1.0, 11)
Y = np.array([2.1, 3.9, 6.3, 7.7, 10.4, 11.5, 14.8, 15.1, 19.9, 18.2])
SIGMA = np.array([0.1, 0.2, 0.3, 0.3, 0.5, 0.4, 0.8, 0.7, 1.1, 1.5])
A = np.column_stack([T**0, T])


def textbook(a, b, w):
    """The estimates, their covariance and χ², by the normal equations."""
    inverse = np.linalg.inv(a.T * w @ a)
    x = inverse @ (a.T * w @ b)
    chi_squared = w @ (b - a @ x) ** 2
    return x, inverse * chi_squared / (len(b) - len(x)), chi_squared


@pytest.mark.parametrize("standardise", [False, True])
@pytest.mark.parametrize(("key", "column"), [("sigma", SIGMA), ("weights", SIGMA**-2)])
def test_a_weighted_fit_and_its_statistics(key, column, standardise):
    data = Data(pasted=as_table(t=T, y=Y, k=column), standardise=standardise)
    output = summary(added_to(data, "newton", **{key: "k"}))
    found, w = output["regression"], SIGMA**-2
    x, covariance, chi_squared = textbook(A, Y, w)
    errors = np.sqrt(covariance.diagonal())
    assert output["problem"]["names"] == ["intercept", "t"]
    assert output["exact"]["x"] == pytest.approx(x, rel=1e-11)
    assert output["runs"][0]["x"] == pytest.approx(x, rel=1e-11)
    assert 2 * output["exact"]["objective"] == pytest.approx(chi_squared)
    assert found["standard_errors"] == pytest.approx(errors, rel=1e-11)
    assert np.transpose(found["confidence_intervals"]) == pytest.approx(
        np.array(stats.t.interval(0.95, 8, x, errors))
    )
    assert found["r_squared"] == pytest.approx(
        1 - chi_squared / (w @ (Y - np.average(Y, weights=w)) ** 2)
    )
    assert found["chi_squared"] == pytest.approx(chi_squared)
    expected = pytest.approx(stats.chi2.sf(chi_squared, 8)) if key == "sigma" else None
    assert found.get("chi_squared_p") == expected


def test_rows_with_no_weight_or_weight_zero_are_left_out():
    w = np.array([1, np.nan, 0, 2, 3, 1, 1, 2, 1, 1])
    output = summary(added_to(Data(pasted=as_table(t=T, y=Y, w=w)), weights="w"))
    x, covariance, _ = textbook(A[w > 0], Y[w > 0], w[w > 0])
    assert output["exact"]["x"] == pytest.approx(x)
    assert output["regression"]["standard_errors"] == pytest.approx(covariance.diagonal() ** 0.5)
    assert "missing values in w" in output["notices"][0]
    assert "1 row of weight 0" in output["notices"][1]


@pytest.mark.parametrize(
    ("column", "settings", "message"),
    [
        ([1, np.nan, 1, -2], {"weights": "k"}, "k is −2 in row 5"),
        ([1, np.nan, 0, 1], {"sigma": "k"}, "k is 0 in row 4"),
        ([0, 0, 0, 0], {"weights": "k"}, "Every weight"),
        ([1, 1, 1e-320, 1], {"sigma": "k"}, "overflows"),
        (list("abab"), {"weights": "k"}, "one real number for each"),
        ([1, 1, 2, 1], {"weights": "k", "sigma": "k"}, "not both"),
        ([1, 1, 2, 1], {"weights": "y"}, "y is b"),
        ([1, 1, 2, 1], {"weights": "other"}, "no “other”"),
    ],
)
def test_weights_that_make_no_sense_are_refused(column, settings, message):
    data = Data(pasted=as_table(t=T[:4], y=Y[:4], k=column), choice=Choice(("t",), "y"))
    with pytest.raises(InputError, match=message):
        added_to(data, **settings)


def test_the_weights_leave_a_when_they_were_among_its_columns(tmp_path):
    scipy.io.savemat(tmp_path / "m.mat", {"M": np.column_stack([A, SIGMA]), "y": Y})
    result = added_to(opening.from_files([tmp_path / "m.mat"]).source, sigma="M:3")
    assert result.setup.reference.x == pytest.approx(textbook(A, Y, SIGMA**-2)[0])


def test_a_sparse_fit_is_weighted_and_exported_for_lscov(tmp_path):
    w = SIGMA**-2
    scipy.io.savemat(tmp_path / "s.mat", {"A": scipy.sparse.csc_array(A), "b": Y, "w": w})
    result = added_to(opening.from_files([tmp_path / "s.mat"]).source, weights="w")
    write_mat(result, tmp_path / "out.mat", quietly)
    saved = scipy.io.loadmat(tmp_path / "out.mat", squeeze_me=True, spmatrix=False)
    x, covariance, _ = textbook(A, Y, w)
    assert np.array_equal(saved["A"].toarray(), A)
    assert saved["weights"] == pytest.approx(w)
    assert saved["residuals"] == pytest.approx(Y - A @ x)
    assert saved["covariance"] == pytest.approx(covariance)
    assert saved["standard_errors"] == pytest.approx(covariance.diagonal() ** 0.5)


def test_statistics_are_withheld_under_a_penalty(tmp_path):
    result = added_to(Data(pasted=as_table(t=T, y=Y)), ridge=5)
    write_mat(result, tmp_path / "out.mat", quietly)
    saved = scipy.io.loadmat(tmp_path / "out.mat", squeeze_me=True, spmatrix=False)
    assert summary(result)["regression"] is None
    assert "covariance" not in saved
    assert saved["residuals"] == pytest.approx(Y - A @ result.setup.reference.x)


def test_edited_points_keep_their_weights():
    data = Data(pasted=as_table(t=T, y=Y, s=SIGMA))
    for edit in (Edit(0), Edit(3, (4, 9)), Edit(10, (12, 20))):
        data = data.with_edit(edit)
    t, y, sigma = np.r_[T[1:], 12], np.r_[Y[1:], 20], np.r_[SIGMA[1:], np.median(SIGMA)]
    y[2] = 9
    expected = np.polyfit(t, y, 1, w=1 / sigma)[::-1]
    assert added_to(data, sigma="s").setup.reference.x == pytest.approx(expected)


def test_influence_is_what_leaving_each_row_out_would_show():
    result = added_to(Data(pasted=as_table(t=T, y=Y, s=SIGMA)), sigma="s")
    influence, w = result.setup.fit.influence, SIGMA**-2
    x, covariance, _ = textbook(A, Y, w)
    others = (np.arange(10) != row for row in range(10))
    moves = np.array([textbook(A[kept], Y[kept], w[kept])[0] - x for kept in others])
    distances = np.sum(moves @ np.linalg.inv(covariance) * moves, axis=1) / 2
    rows = A / SIGMA[:, None]
    assert influence.leverages == pytest.approx((rows @ np.linalg.pinv(rows)).diagonal())
    assert influence.cooks_distances == pytest.approx(distances)
    quantiles = influence.normal_quantiles()[np.argsort(influence.studentised)]
    assert quantiles == pytest.approx(stats.norm.ppf(np.arange(0.05, 1, 0.1)))


@pytest.mark.parametrize("standardise", [False, True])
def test_held_out_rows_show_overfitting(standardise):
    t = np.linspace(-1, 1, 24)
    y = t + np.random.default_rng(0).normal(0, 0.2, 24)
    errors = []
    for degree in (1, 9):
        data = Data(
            pasted=as_table(t=t, y=y), choice=Choice(degree=degree), standardise=standardise
        )
        result = added_to(data, "newton", hold_out=0.5)
        is_test = np.isin(t, result.setup.problem.observations.held_out.predictor)
        curve = np.polynomial.Polynomial.fit(t[~is_test], y[~is_test], degree)
        output = summary(result)
        errors.append(output["exact"]["test_error"])
        assert is_test.sum() == output["problem"]["held_out_rows"] == 12
        assert errors[-1] == pytest.approx(np.sqrt(np.mean((curve(t) - y)[is_test] ** 2)))
        assert output["runs"][0]["test_error"] == pytest.approx(errors[-1], rel=1e-4)
    assert errors[1] > 2 * errors[0]
