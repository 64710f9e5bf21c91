import json

import numpy as np
import pytest
from support import FIXTURES

from descent_lab.core.formula.parser import parse
from descent_lab.core.formula.polynomial import read_constraint
from descent_lab.core.formula.program import Program
from descent_lab.core.formula.terms import derivative, is_linear
from descent_lab.core.formula.tokens import FormulaError


@pytest.mark.parametrize(
    ("text", "unknowns"),
    [
        ("2x1x2 + X_3 + x_{10}", "x₁ x₂ x₃ x₁₀"),
        ("xyz", "x y z"),
        ("b10 + b₂ + b_1 b2", "b1 b2 b10"),
        ("price^2 + k_on cost2 + Vmax + xmin", "cost2 k_on price Vmax xmin"),
        ("a + b + t + beta(t + 1) + tau", "a b beta t tau"),
        ("r + a + t + rate", "a r rate t"),
        ("αβ + 2πf", "f α β"),
        ("Ae^(-t) + Re^2", "A Re t"),
        ("长^2 + 宽度", "宽度 长"),
    ],
)
def test_any_names_are_unknowns(text, unknowns):
    assert parse(text).unknowns == tuple(unknowns.split())


@pytest.mark.parametrize(
    ("text", "columns", "unknowns", "used"),
    [
        ("a*exp(-k*Time (s)) + c", ["Time (s)", "Time"], "a c k", ["Time (s)"]),
        ("a*exp(-k*Time) + c", ["Time (s)", "V"], "a c k", ["Time (s)"]),
        ("a*T", ["T (K)", "T (C)"], "a T", []),
        ("a*exp(-kt) + theta*tme", ["t"], "a k theta tme", ["t"]),
        ("ax^2 + b1x + c", ["x"], "a b1 c", ["x"]),
        ("Vmax*x/(Km + x)", ["x"], "Km Vmax", ["x"]),
        ("a温度（℃） + b*sin(时间)", ["温度(℃)", "时间"], "a b", ["时间", "温度(℃)"]),
        ('a*"1st dose" + 2 + b*“2”', ["1st dose", "2"], "a b", ["1st dose", "2"]),
        ("a*exp(e) + exp", ["e", "exp"], "a", ["e", "exp"]),
        ("A*exp(-E/T)", ["T"], "A E", ["T"]),
        ("b*X + x_1", ["X", "x", "x1"], "b", ["X", "x1"]),
    ],
)
def test_known_names_are_data(text, columns, unknowns, used):
    model = parse(text, columns)
    assert (model.unknowns, model.known) == (tuple(unknowns.split()), tuple(used))


def test_nists_models_are_read():
    for model in json.loads((FIXTURES / "nist_nonlinear/models.json").read_text()):
        unknowns = parse(model["formula"], model["columns"]).unknowns
        assert unknowns == tuple(f"b{n + 1}" for n in range(len(model["certified"])))


def test_a_jacobian_broadcasts_over_rows_and_trials():
    model = parse("a*t^b + c", ["t"])
    slopes = [derivative(model.term, name) for name in model.unknowns]
    program = Program(slopes, [*model.unknowns, "t"], model.term)
    jacobians = program.broadcast(np.array([[1.0], [3.0]]), 0.5, 7, np.array([0.0, 4, -1]))
    expected = [[0, 0, 1], [2, 6 * np.log(4), 1], [np.nan] * 3]
    np.testing.assert_allclose(jacobians[1], expected)


@pytest.mark.parametrize(
    ("text", "names", "linear"),
    [
        ("a + b*log(x) + c*x*z", "abc", True),
        ("a*exp(-k*x) + c", "ac", True),
        ("a*exp(-k*x) + c", "ack", False),
        ("a*b*x", "ab", False),
        ("|a|x", "a", False),
        ("max(a, x)", "a", False),
    ],
)
def test_linearity_in_chosen_unknowns(text, names, linear):
    assert is_linear(parse(text, ["x", "z"]).term, names) == linear


@pytest.mark.parametrize(
    ("text", "names", "expected"),
    [
        ("x + y <= 2", "x y", ([1, 1], 2, False)),
        ("2(x1 - 1) ≥ x3/4", "x₁ x₂ x₃", ([-2, 0, 0.25], -2, False)),
        ("ｙ＝０．１ｘ＋３", "x y", ([-0.1, 1], 3, True)),
        ('intercept + "x²" == 0', "intercept x²", ([1, 1], 0, True)),
    ],
)
def test_a_constraint_gives_its_coefficients(text, names, expected):
    coefficients, bound, is_equality = read_constraint(text, names.split())
    assert (coefficients.tolist(), bound, is_equality) == expected


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("x + y", "needs <="),
        ("xy <= 1", "must be linear"),
        ("x + w <= 1", "“w” is not one of"),
        ("x <= x + 1", "does not depend"),
        ("0 <= x <= 1", "can't be used"),
    ],
)
def test_a_bad_constraint_is_explained(text, reason):
    with pytest.raises(FormulaError, match=reason):
        read_constraint(text, ["x", "y"])
