"""Choosing A and b, and assembling them."""

import numpy as np
import pytest
from fixtures.cases import read_pasted
from numpy.testing import assert_allclose, assert_array_equal
from scipy.sparse import csr_array

from descent_lab.core.basics.errors import InputError
from descent_lab.core.files.choice import GENERATED, Ambiguous, Choice
from descent_lab.core.files.dataset import assemble
from descent_lab.core.files.formats.unpacking import unpack
from descent_lab.core.files.workspace import Workspace

M = np.random.default_rng(0).normal(size=(6, 3))
T, V = np.arange(6.0), np.array([2.0, 3, 5, 7, 11, 13])


def choose(variables, **choice):
    if isinstance(variables, str):
        return assemble(read_pasted(variables), Choice(**choice))
    unpacked = (each for pair in variables.items() for each in unpack(*pair))
    return assemble(Workspace.of(unpacked), Choice(**choice))


@pytest.mark.parametrize(
    ("variables", "given", "expected"),
    [
        ({"A": M, "b": V, "B": M, "c": T}, {}, (("A",), "b", False)),
        ({"A": T, "b": V}, {}, (("A",), "b", False)),
        ({"x": T[None], "y": V[None], "w": T}, {}, (("x",), "y", True)),
        ({"H": M, "x": T[:3], "y": V}, {}, (("H",), "y", False)),
        ({"Xa": M, "ya": V, "Xb": M, "yb": V}, {"target": "yb"}, (("Xb",), "yb", False)),
        ({"Xa": M, "ya": V, "Xb": M, "yb": V}, {"matrix": ("Xa",)}, (("Xa",), "ya", False)),
        ({"X": M, "Y": M}, {"target": "Y:2"}, (("X",), "Y:2", False)),
        ({"D": M}, {"target": "D:2"}, (("D:1", "D:3"), "D:2", True)),
        ("id,p,q\n1,5,2\n2,4,7", {}, (("p",), "q", True)),
        ("id,p,q\n1,5,2\n2,4,7", {"target": "p"}, (("q",), "p", True)),
        ("o,p,q\n1,5,2\n1,4,7", {}, (("o", "p"), "q", False)),
        ("o,p,q\n1,5,2\n3,4,7", {"matrix": ("o",)}, (("o",), "q", True)),
        ("y,x1,x2\n1,5,2\n2,4,7", {}, (("x1", "x2"), "y", True)),
        ("1,2,3,4\n5,6,7,9", {"transpose": True}, (("pasted:1",), "pasted:2", True)),
    ],
)
def test_plain_choices(variables, given, expected):
    choice = choose(variables, **given).choice
    assert (choice.matrix, choice.target, choice.intercept) == expected


@pytest.mark.parametrize(
    "variables",
    [
        {"A": M, "b": V, "X": M, "y": V},
        {"G": M, "d": V, "e": T},
        {"H": M, "x": T, "y": V},
        {"p": T, "q": V},
        {"X": M, "Y": M},
        {"A": M.T, "b": V},
        {"A": M},
        "x,y,z\n1,5,2\n2,4,7",
    ],
)
def test_rivals_are_asked_about(variables):
    with pytest.raises(Ambiguous) as raised:
        choose(variables)
    question = raised.value
    assert str(question).startswith(question.headline)
    assert all(name in str(question) for name in [*question.workspace.variables, "--target"])
    for answer in question.ambiguity.answers:
        assemble(question.workspace, Choice(**answer.options))


def test_a_whole_matrix_is_not_copied():
    assert np.shares_memory(choose({"A": M, "b": V}).a, M)


def test_one_equation():
    assert choose({"A": M[:1], "b": V[:1]}).a.shape == (1, 3)


def test_polynomial():
    data = choose({"x": T.astype(np.uint8) * 50, "y": V}, degree=2)
    assert_array_equal(data.a, np.vander(50 * T, 3, increasing=True))
    assert (data.names, data.has_intercept) == (("intercept", "x", "x²"), True)
    assert_array_equal(data.predictor, 50 * T)


@pytest.mark.parametrize("form", [np.array, csr_array])
def test_rows_with_gaps_are_left_out(form):
    a, b = M.copy(), V.copy()
    a[1, 2] = b[4] = np.nan
    data = choose({"A": form(a), "b": b}, intercept=True)
    assert_array_equal(csr_array(data.a).toarray(), np.c_[np.ones(6), M][[0, 2, 3, 5]])
    assert data.notices == ("Left out 2 rows of 6 for missing values in A and b.",)
    assert data.has_intercept


@pytest.mark.parametrize("form", [np.array, csr_array])
def test_complex_data_has_the_complex_solution(form):
    a, b = M + 1j * M[::-1] ** 2, V + 1j * T
    data = choose({"A": form(a), "b": b})
    x = np.linalg.lstsq(a, b)[0]
    assert_allclose(np.linalg.lstsq(csr_array(data.a).toarray(), data.b)[0], np.r_[x.real, x.imag])


def test_a_generated_b_is_labelled_and_repeatable():
    first, second = (choose({"A": M}, target=GENERATED) for _ in range(2))
    assert_array_equal(first.b, second.b)
    assert "generated" in first.target_name and "generated" in first.notices[0]


WITH_INF = np.where(M[4, 1] == M, np.inf, M)


@pytest.mark.parametrize(
    ("variables", "given", "message"),
    [
        ({"A": M, "b": V[:5]}, {}, "A is 6×3 and b is 5×1"),
        ({"A": WITH_INF, "b": V}, {}, "A has Inf at row 5, column 2"),
        ({"A": csr_array(WITH_INF), "b": V}, {}, "A has Inf at row 5, column 2"),
        ({"A": M, "b": V * np.nan}, {}, "Every row has a missing value, in b"),
        ({"A": M, "b": V}, {"degree": 2}, "single predictor"),
        ({"x": T * 1e200, "y": V}, {"degree": 2}, "overflows"),
        ({"A": M, "b": V}, {"target": "c"}, "no “c”"),
        ({"A": M, "b": V}, {"target": "A:4"}, "A has 3 columns"),
        ({"A": np.ones((2, 2, 2)), "b": V}, {"matrix": ("A",)}, "2×2×2"),
    ],
)
def test_faults_are_named(variables, given, message):
    with pytest.raises(InputError, match=message):
        choose(variables, **given)


@pytest.mark.parametrize("intercept", [False, True])
@pytest.mark.parametrize("matrix", ["p", "pq", "pqr", "qr", "r", "pr", "qp", "pp"])
def test_any_columns_of_a_table_make_a(load, write, matrix, intercept):
    columns = {"p": [2, 3, 5], "q": [7, 11, 13], "r": [17, 19, 23]}
    path = write("p,q,r,y\n2,7,17,1\n3,11,19,4\n5,13,23,9\n")
    data = load(path, matrix=tuple(matrix), target="y", intercept=intercept)
    assert data.a.T.tolist() == [[1, 1, 1]] * intercept + [columns[name] for name in matrix]


@pytest.mark.parametrize(
    ("header", "beside"),
    [
        (",,,", [",,slope,2.01", ",,intercept,0.3", ",,r2,0.99", ",,n,5"]),
        (",,g,9.81", [",,m,0.25"]),
        (",,,slope", [",,,2.01"]),
    ],
)
@pytest.mark.parametrize("choice", [{}, {"target": "y"}])
def test_a_calculation_beside_the_table_is_not_fitted(load, write, header, beside, choice):
    lines = [
        f"{x},{x * x}{note}\n" for x, note in zip(range(5), beside + [",,,"] * 4, strict=False)
    ]
    data = load(write("".join([f"x,y{header}\n", *lines])), **choice)
    assert (data.names, list(data.b)) == (("intercept", "x"), [0, 1, 4, 9, 16])
    assert any("notes beside the table" in notice for notice in data.notices)


def test_a_named_column_that_stops_short_is_still_b(load, write):
    data = load(write("u,v,w\n1,5,2\n2,3,4\n3,8,7\n" + "4,1,\n" * 9))
    assert list(data.b) == [2, 4, 7]


def test_labelled_rows_can_be_the_variables(ask, write):
    _, (turned, _) = ask(write("Time,0.5,1.0,1.5,2.0,2.5\nVolt,1.1,2.0,3.2,3.9,5.1\n"))
    assert turned.model == "Volt against Time, with an intercept"
    assert list(turned.b) == [1.1, 2.0, 3.2, 3.9, 5.1]
