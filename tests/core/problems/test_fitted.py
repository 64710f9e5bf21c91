import mpmath
import numpy as np
import pytest
import scipy.io
import scipy.sparse
from fixtures.cases import fit_of, gaussian, performed
from support import FIXTURES

from descent_lab.core.basics.errors import InputError, quietly
from descent_lab.core.experiment import opening
from descent_lab.core.files.choice import Choice
from descent_lab.core.problems.design import Design
from descent_lab.core.problems.fitting import Fitting
from descent_lab.core.problems.observations import Observations
from descent_lab.core.reporting.summary import summary
from descent_lab.core.sources.data import Data
from descent_lab.core.sources.edits import Edit

POINTS = Data(pasted="x,y\n1,1\n2,3\n3,2\n4,6\n")


def test_points_are_moved_removed_and_added():
    source = POINTS
    for edit in (
        Edit(0, (9, 9)),
        Edit(0, (0, 2)),
        Edit(2),
        Edit(4, (7, 5)),
        Edit(5, (8, 0)),
        Edit(5),
    ):
        source = source.with_edit(edit)
    problem = source.build(quietly)
    assert problem.system.exact.x == pytest.approx(np.polyfit([0, 2, 4, 7], [2, 3, 6, 5], 1)[::-1])
    assert problem.observations.edit_rows.tolist() == [0, 1, 3, 4]
    assert problem.observations.next_row == 6


def test_edits_outlive_a_new_degree_but_not_new_columns():
    source = POINTS.with_edit(Edit(2)).build_with((), quietly)[1]
    choice = source.choice
    curved = source.choosing(Choice(choice.matrix, choice.target, True, 2)).build(quietly)
    assert curved.system.exact.x == pytest.approx(np.polyfit([1, 2, 4], [1, 3, 6], 2)[::-1])
    assert source.choosing(Choice(("y",), "x")).edits == ()


@pytest.mark.parametrize(
    ("source", "reason"),
    [
        (Data(pasted=POINTS.pasted, edits=tuple(map(Edit, range(4)))), "at least one point"),
        (Data(pasted="p,q,y\n1,2,3\n2,1,5\n4,4,1\n", edits=(Edit(0),)), "one predictor"),
        (Data((), POINTS.pasted, Choice(degree=2), (Edit(0, (1e200, 0)),)), "too far out"),
    ],
)
def test_edits_that_leave_no_fit_are_refused(source, reason):
    with pytest.raises(InputError, match=reason):
        source.build(quietly)


@pytest.mark.parametrize("store", [np.asarray, scipy.sparse.csc_array])
@pytest.mark.parametrize("constant", [None, 1, -3])
def test_standardised_runs_report_coefficients_in_the_original_units(tmp_path, store, constant):
    a, b = gaussian(20, 4)
    a = (a + 2) * [1, 1e3, 1e-3, 10]
    if constant:
        a[:, 2] = constant
    scipy.io.savemat(tmp_path / "a.mat", {"A": store(a), "b": b})
    files = opening.from_files([tmp_path / "a.mat"]).source.files
    result = performed(Data(files, standardise=True), "conjugate-gradient")
    output, expected = summary(result), np.linalg.lstsq(a, b)[0]
    for found in output["exact"]["x"], output["runs"][0]["x"], output["regression"]["estimates"]:
        assert found == pytest.approx(expected, rel=1e-8)
    assert output["problem"]["standardised"] and output["problem"]["condition"] < 20
    assert "standardised" in output["notices"][-1]


@pytest.mark.parametrize("standardise", [False, True])
@pytest.mark.parametrize(("first", "spacing", "degree"), [(2000, 1, 5), (1.7e9, 0.25, 2)])
def test_powers_of_years_and_timestamps_keep_their_full_degree(first, spacing, degree, standardise):
    t = first + spacing * np.arange(15)
    y = [3, 1, 4, 1, 5, 9, 2, 6, 5, 3, 5, 8, 9, 7, 9]
    table = "t,y\n" + "\n".join(f"{a},{b}" for a, b in zip(t, y, strict=True))
    source = Data(pasted=table, choice=Choice(degree=degree), standardise=standardise)
    problem = performed(source, rules={"steps": 1}).setup.problem
    with mpmath.workdps(120):
        shifted = (t - problem.design.centres[1]).tolist()
        a = mpmath.matrix(
            [[mpmath.mpf(value) ** k for k in range(degree + 1)] for value in shifted]
        )
        inverse = (a.T * a) ** -1
        x = inverse * a.T * mpmath.matrix(y)
        variance = mpmath.norm(a * x - mpmath.matrix(y)) ** 2 / (14 - degree)
        errors = [float(mpmath.sqrt(variance * inverse[k, k])) for k in range(degree + 1)]
        fitted = float((a * x)[1])
    found = fit_of(problem).statistics
    assert found.degrees_of_freedom == 14 - degree
    assert found.estimates == pytest.approx([float(value) for value in x], rel=1e-9)
    assert found.standard_errors == pytest.approx(errors, rel=1e-9)
    assert found.predict(problem.design.rows_for(t[1:2])).value == pytest.approx([fitted], rel=1e-9)


@pytest.mark.parametrize("degree", range(1, 13))
def test_the_reported_coefficients_reproduce_the_fit(degree):
    path = FIXTURES / "faults/years.csv"
    year, y = np.loadtxt(path, delimiter=",", skiprows=1).T
    found = summary(performed(Data(pasted=path.read_text(), choice=Choice(degree=degree))))
    centre = (found["problem"]["centres"] or [0])[-1]
    reported = np.polynomial.polynomial.polyval(year - centre, found["exact"]["x"])
    best = np.sum((np.polynomial.Chebyshev.fit(year, y, degree)(year) - y) ** 2) / 2
    assert found["exact"]["objective"] == pytest.approx(best, rel=1e-6)
    assert np.sum((reported - y) ** 2) / 2 == pytest.approx(best, rel=1e-6)
    assert any("centred form" in notice for notice in found["notices"]) == (centre != 0)
    if degree in (2, 8):
        assert found["problem"]["names"][2] == {2: "year²", 8: "(year − 2007)²"}[degree]


@pytest.mark.parametrize("count", [12, 3000])
@pytest.mark.parametrize("levels", [[0], [1, 2], [0, 1, 2]], ids=["ones", "dummies", "both"])
def test_a_timestamp_beside_another_predictor_fits_exactly(count, levels):
    ticks, other = np.arange(float(count)), np.random.default_rng(0).standard_normal(count)
    constant = np.column_stack([np.ones(count), ticks % 2, 1 - ticks % 2])[:, levels]
    a, b = np.column_stack([constant, 1.7e15 + ticks, other]), 3 + 0.01 * ticks + 2 * other
    names = tuple("abcde"[: a.shape[1]])
    fit = fit_of(Fitting(Design.of(Observations(a, b, names, has_intercept=0 in levels))))
    assert fit.design.system.exact.rank == 2 + min(len(levels), 2)
    assert fit.statistics.r_squared == pytest.approx(1)
    assert fit.statistics.estimates[-2:] == pytest.approx([0.01, 2], rel=1e-12)
    assert (a - fit.design.centres) @ fit.statistics.estimates == pytest.approx(b, abs=1e-11)


def test_data_whose_squares_vanish_is_refused():
    with pytest.raises(InputError, match="Scale it up"):
        performed(Data(pasted="1e-200,2e-200\n2e-200,5e-200\n3e-200,5e-200"))
