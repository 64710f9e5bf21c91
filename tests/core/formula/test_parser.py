import math

import numpy as np
import pytest

from descent_lab.core.formula.program import Function
from descent_lab.core.formula.tokens import FormulaError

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
        ("1½x + 2 ¼y + ⅔x", 1.5 * x + 2.25 * y + 2 / 3 * x),
        (
            "xsiny + sin2x + log2y + pix",
            x * math.sin(y) + math.sin(2 * x) + math.log2(y) + math.pi * x,
        ),
        ("xye^x + E^Y", x * y * math.exp(x) + math.exp(y)),
        ("max(x, y, 1) - 2min(x, sin y)", y - 2 * x),
        ("max²(x, y) + min^3(x, y)", y**2 + x**3),
        ("ｆ（ｘ，ｙ）＝２（ｘ－１．５）＾２＋【ｍａｘ（ｘ，ｙ）】", 2 * (x - 1.5) ** 2 + y),
        ("a^2 + ab + b", x**2 + x * y + y),
        ("+".join("xy" * 250), 250 * (x + y)),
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
        ("x + zeta1(y)", "zeta1", "the functions are"),
        ("x + epx(y)", "epx", "Did you mean exp"),
        ("x 3", "3", "needs an operator"),
        ("1.5½x", "1.5½", "whole number"),
        ("x^2½", "2½", "where this exponent ends"),
        ("max(x) + y", "max", "two arguments"),
        ("min[S]2 + y", "min", "two arguments"),
        ("sin(x, y)", ",", "only between arguments"),
        ("y = x + y", "y", "both sides"),
        ("x + y <= 2", "<=", "can't be used"),
        ('2"Time"', '"Time"', "Nothing is named"),
        ("+".join(f"x{n}" for n in range(21)), "+".join(f"x{n}" for n in range(21)), "too many"),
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
        Function("x + foo(y)")
    assert str(caught.value).splitlines()[1:] == ["  x + foo(y)", "      ^^^"]


def test_derivatives_that_blow_up_are_refused():
    with pytest.raises(FormulaError, match="derivatives are too long"):
        Function("/".join(f"(x+{n})^y" for n in range(1, 100)))


@pytest.mark.parametrize(
    ("text", "latex"),
    [
        ("2x1**2 - e^(-x2)*sin(x1)", r"2x_{1}^{2} - e^{-x_{2}} \cdot \sin(x_{1})"),
        ("((x + 1)/(2y))^2/3", r"\left(\frac{x + 1}{2y}\right)^{2}/3"),
        ("1½sqrt(|x|) + 2e-3y", r"1\frac{1}{2}\sqrt{\left|x\right|} + 2 \times 10^{-3}y"),
        ("max(rate t, b1) + cos²x", r"\max(\text{rate}\,t, b_{1}) + \cos^{2}(x)"),
    ],
)
def test_a_formula_is_printed_in_latex(text, latex):
    assert Function(text).markup == latex


def test_any_text_is_read_or_refused_with_a_reason():
    pieces = [*'xxyy20+-*/^()|²e {},=½_a₁"', "max(", "sin(", "log(", "1e308", "0.5"]
    random = np.random.default_rng(0)
    for _ in range(3000):
        text = "".join(random.choice(pieces, random.integers(1, 8)))
        try:
            function = Function(text)
            values = function.taylor.at(*np.resize([-1.5, 0.0], len(function.names)).tolist())
        except FormulaError as error:
            assert 0 <= error.position <= len(text)
        else:
            assert all(isinstance(value, float) for value in values)
