import mpmath
import numpy as np
import pytest

from descent_lab.core.formula.program import Function
from descent_lab.core.formula.terms import FUNCTIONS

PEERS = {"abs": abs, "log2": lambda u: mpmath.log(u, 2)}
ORDERS = [(0, 0), (1, 0), (0, 1), (2, 0), (1, 1), (0, 2)]


def assert_derivatives(text, peer):
    point = (0.6, 0.7)
    expected = [float(mpmath.diff(peer, point, order)) for order in ORDERS]
    taylor = Function(text).taylor
    assert taylor.at(*point) == pytest.approx(expected, rel=1e-12)
    assert taylor.over(np.array([point]))[0] == pytest.approx(expected, rel=1e-12)


@pytest.mark.parametrize("name", FUNCTIONS)
def test_each_function_has_exact_derivatives(name):
    peer = PEERS.get(name) or getattr(mpmath, name)
    assert_derivatives(f"{name}(x y^2)", lambda x, y: peer(x * y**2))


def test_each_operator_has_exact_derivatives():
    assert_derivatives(
        "x^y - 2^x/(y - x^3) + (xy)^-1.5 - 3(-2x)(4y)",
        lambda x, y: x**y - 2**x / (y - x**3) + (x * y) ** -1.5 + 24 * x * y,
    )


@pytest.mark.parametrize(
    "text",
    ["log(x)", "log(x + 2)", "0log(x)", "x^0.5", "sqrt(x)^2", "1/(x + 2)", "asin(x)", "x^y"],
)
def test_outside_the_domain_everything_is_nan(text):
    function = Function(f"{text} + y")
    for program in (function.value, function.gradient, function.taylor):
        assert np.isnan(program.at(-2.0, 0.5)).all()
        assert np.isnan(program.over(np.array([[-2.0, 0.5]]))).all()


def test_max_and_min_have_the_derivatives_of_the_branch_taken():
    assert_derivatives("max(x^2, xy^3, -1) + min(y^3, 1)", lambda x, y: x**2 + y**3)


def test_the_hessian_in_many_unknowns():
    value, gradient, hessian = Function("a^2 b + b c^3").derivatives(np.array([1.0, 2, 3]))
    assert (value, gradient.tolist()) == (56, [4, 28, 54])
    assert hessian.tolist() == [[4, 2, 0], [2, 0, 27], [0, 27, 36]]


def test_the_tip_of_a_cone_is_stationary():
    assert Function("sqrt(x^2 + y^2)").gradient_at(np.zeros(2)).tolist() == [0, 0]


def test_overflow_is_infinite():
    assert Function("exp(x) + y^4").value.at(1e3, 1e100) == np.inf


def test_a_batch_keeps_its_shape():
    assert Function("x + 2y").gradient.over(np.zeros((3, 4, 2))).tolist() == [[[1, 2]] * 4] * 3
