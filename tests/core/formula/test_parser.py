import math

import numpy as np
import pytest

from descent_lab.core.formula.errors import FormulaError
from descent_lab.core.formula.function import Function

x, y = 0.7, 1.3


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("x1 - x2 + 2x1^2 + 2x1x2 + x2^2", x - y + 2 * x**2 + 2 * x * y + y**2),
        ("f(x₁, x₂) = x₁² − 3·x_2 × x_{1}", x**2 - 3 * y * x),
        ("z = 3(x+1)(y-2)", 3 * (x + 1) * (y - 2)),
        ("2xy + 2sin(x)cos(y)", 2 * x * y + 2 * math.sin(x) * math.cos(y)),
        ("-x**2 + y^-1 + x⁻²", -(x**2) + 1 / y + x**-2),
        ("x^y^2", x ** (y**2)),
        ("x^2y + x^2/2", x**2 * y + x**2 / 2),
        ("x/y/2 - x - y", x / y / 2 - x - y),
        ("1e-3x + 2e - pi y + .5", 1e-3 * x + 2 * math.e - math.pi * y + 0.5),
        ("e^x y + e^(2x)y", math.exp(x) * y + math.exp(2 * x) * y),
        ("½[x + {y}]²", (x + y) ** 2 / 2),
        ("sin²(x) + cos^2(y) + LN(X)", math.sin(x) ** 2 + math.cos(y) ** 2 + math.log(x)),
        ("2|x - y| + √(y)", 2 * abs(x - y) + math.sqrt(y)),
        ("+".join("x" * 500), 500 * x),
    ],
    ids=lambda value: str(value)[:30],
)
def test_reads_as_a_textbook_prints(text, expected):
    assert Function(text).value.at(x, y) == pytest.approx(expected, rel=1e-13)


@pytest.mark.parametrize(
    ("text", "culprit", "reason"),
    [
        ("", "", "Type a formula"),
        ("x +", "", "ends too soon"),
        ("x + * y", "*", "should come before"),
        ("2(x + y", "(", "never closed"),
        ("[x + y)", "[", "never closed"),
        ("x + y)", ")", "closes nothing"),
        ("x + sec(y)", "sec", "the functions are"),
        ("x + z", "z", "the unknowns are"),
        ("x3", "3", "needs an operator"),
        ("x2 + y", "y", "two namings"),
        ("1/2x", "/2x", "add brackets"),
        ("e^2x", "2x", "where this exponent ends"),
        ("x^-(y)x", "-(y)x", "where this exponent ends"),
        ("x²^3", "^", "power of a power"),
        ("sin x/2", "sin", "needs brackets"),
        ("sin x y", "sin", "needs brackets"),
        ("sin x^2", "sin", "needs brackets"),
        ("sin^-1(x)", "sin^-1", "inverse"),
        ("1,5x", ",", "decimals take a point"),
        ("x/(1 - 1)", "/(1 - 1)", "divides by zero"),
        ("x + log(-1)", "log(-1)", "undefined"),
        ("x + 1e999", "1e999", "too large"),
        ("9^9^9^9", "9^9", "too large"),
        ("2 + 2", "2 + 2", "needs an unknown"),
        ("__import__('os')", "_", "can't be used"),
        ("(" * 100 + "x" + ")" * 100, "(", "nested too deeply"),
        ("-" * 900 + "x", "-", "nested too deeply"),
        ("(" * 1001, "(", "too long"),
    ],
    ids=lambda value: value[:20],
)
def test_a_mistake_is_pointed_at(text, culprit, reason):
    with pytest.raises(FormulaError) as caught:
        Function(text)
    error = caught.value
    assert reason in error.reason
    assert text[error.position : error.position + error.length] == culprit


def test_the_full_text_has_a_caret_under_the_mistake():
    with pytest.raises(FormulaError) as caught:
        Function("x + foo")
    assert str(caught.value).splitlines()[1:] == ["  x + foo", "      ^^^"]


def test_derivatives_that_blow_up_are_refused():
    with pytest.raises(FormulaError, match="derivatives are too long"):
        Function("/".join(f"(x+{n})^y" for n in range(1, 100)))


def test_markup():
    markup = Function("2x1**2 - e^(-x2)*sin(x1) + (x1)^(2)(x2)").markup
    assert markup == "2x_{1}^{2} − e^{−x_{2}}·sin(x_{1}) + (x_{1})^{2}(x_{2})"


def test_any_text_is_read_or_refused_with_a_reason():
    pieces = [*"xxyy20+-*/^()|²e {}", "sin(", "log(", "1e308", "0.5"]
    random = np.random.default_rng(0)
    for _ in range(3000):
        text = "".join(random.choice(pieces, random.integers(1, 8)))
        try:
            values = Function(text).taylor.at(-1.5, 0.0)
        except FormulaError as error:
            assert 0 <= error.position <= len(text)
        else:
            assert all(isinstance(value, float) for value in values)
