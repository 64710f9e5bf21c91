"""The functions beyond a calculator's, which count as functions only before a bracket.

So `sign`, `power` and `sec` are still free to be names.
"""

import math
from collections.abc import Callable
from functools import cache
from importlib import import_module
from typing import Any

import numpy as np

from descent_lab.core.formula.terms import (
    FUNCTIONS,
    HALF,
    LOG,
    MULTIPLY,
    ONE,
    SIGN,
    Operation,
    Term,
    constant,
    power,
)

DEGREE, _PI, _TWO = constant(math.pi / 180), constant(math.pi), constant(2)
_SERIES_TERMS = 12


def _elementwise(
    values: Callable[[Any], Any], slope: Callable[[Term, Term], Term], restricted: bool = False
) -> Operation:
    def on_arrays(u: Any) -> Any:
        found = values(u)
        return np.where(np.isinf(found), np.nan, found) if restricted else found

    @np.errstate(all="ignore")
    def on_float(u: float) -> float:
        if not math.isfinite(found := float(values(np.float64(u)))):
            raise ValueError
        return found

    return Operation(
        on_float, on_arrays, lambda f, u: (slope(f, u),), restricted, with_poles=values
    )


def _scipy(name: str, *first: int) -> Callable[[Any], Any]:
    """SciPy is slow to import, so that waits for the first call."""
    return lambda u: getattr(import_module("scipy.special"), name)(*first, u)


def _bell(u: Term) -> Term:
    return constant(2 / math.sqrt(math.pi)) * FUNCTIONS["exp"](-(u * u))


@cache
def _sinc(order: int) -> Operation:
    """Return a derivative of sin(u)/u. Near 0 its closed form cancels, so its series is summed."""
    series = np.zeros(2 * _SERIES_TERMS)
    series[::2] = [(-1) ** k / math.factorial(2 * k + 1) for k in range(_SERIES_TERMS)]
    near_zero = np.polyder(series[::-1], order)

    def values(u: Any) -> Any:
        sine = np.sin(u)
        found = sine / u
        if not order:
            return np.where(u == 0, 1.0, found)
        slopes = sine, np.cos(u)
        for n in range(1, order + 1):  # u·f⁽ⁿ⁾ + n·f⁽ⁿ⁻¹⁾ = sin⁽ⁿ⁾u
            found = ((-1) ** (n // 2) * slopes[n % 2] - n * found) / u
        return np.where(np.abs(u) < 1, np.polyval(np.asarray(near_zero, float), u), found)

    return _elementwise(values, lambda f, u: _sinc(order + 1)(u))


@cache
def _polygamma(order: int) -> Operation:
    return _elementwise(_scipy("polygamma", order), lambda f, u: _polygamma(order + 1)(u))


SINC = _sinc(0)
ATAN2 = Operation(
    math.atan2, np.arctan2, lambda f, y, x: (x / (x * x + y * y), -y / (x * x + y * y))
)
_EXPIT: Operation = _elementwise(_scipy("expit"), lambda f, u: f * _EXPIT(-u))

OF_ONE: dict[str, Callable[[Term], Term]] = {
    "erf": _elementwise(_scipy("erf"), lambda f, u: _bell(u)),
    "erfc": _elementwise(_scipy("erfc"), lambda f, u: -_bell(u)),
    "gamma": _elementwise(_scipy("gamma"), lambda f, u: f * _polygamma(0)(u), restricted=True),
    "sinc": SINC,
    "sincpi": lambda u: SINC(MULTIPLY(_PI, u)),
    "sec": lambda u: ONE / FUNCTIONS["cos"](u),
    "csc": lambda u: ONE / FUNCTIONS["sin"](u),
    "cot": lambda u: ONE / FUNCTIONS["tan"](u),
    "sech": _elementwise(lambda u: 1 / np.cosh(u), lambda f, u: -f * FUNCTIONS["tanh"](u)),
    "csch": lambda u: ONE / FUNCTIONS["sinh"](u),
    "coth": lambda u: ONE / FUNCTIONS["tanh"](u),
    "asinh": _elementwise(np.arcsinh, lambda f, u: (u * u + ONE) ** -HALF),
    "acosh": _elementwise(np.arccosh, lambda f, u: (u * u - ONE) ** -HALF, restricted=True),
    "atanh": _elementwise(np.arctanh, lambda f, u: ONE / (ONE - u * u), restricted=True),
    "expm1": _elementwise(np.expm1, lambda f, u: FUNCTIONS["exp"](u)),
    "log1p": _elementwise(np.log1p, lambda f, u: ONE / (ONE + u), restricted=True),
    "expit": _EXPIT,
    "logit": lambda u: LOG(u / (ONE - u)),
    "cbrt": _elementwise(np.cbrt, lambda f, u: constant(1 / 3) / (f * f)),
    "square": lambda u: power(u, _TWO),
    "sign": SIGN,
    "heaviside": lambda u: HALF + HALF * SIGN(u),
    "sind": lambda u: FUNCTIONS["sin"](MULTIPLY(DEGREE, u)),
    "cosd": lambda u: FUNCTIONS["cos"](MULTIPLY(DEGREE, u)),
    "tand": lambda u: FUNCTIONS["tan"](MULTIPLY(DEGREE, u)),
    "asind": lambda u: FUNCTIONS["asin"](u) / DEGREE,
    "acosd": lambda u: FUNCTIONS["acos"](u) / DEGREE,
    "atand": lambda u: FUNCTIONS["atan"](u) / DEGREE,
    "radians": lambda u: MULTIPLY(DEGREE, u),
    "degrees": lambda u: u / DEGREE,
}
OF_TWO: dict[str, Callable[[Term, Term], Term]] = {
    "pow": lambda u, v: FUNCTIONS["exp"](v) if u.value == math.e else power(u, v),
    "atan2": ATAN2,
    "hypot": lambda u, v: FUNCTIONS["sqrt"](u * u + v * v),
    "log": lambda u, base: LOG(u) / LOG(base),
    "heaviside": lambda u, at_zero: at_zero + SIGN(u) * (HALF + (HALF - at_zero) * SIGN(u)),
}
