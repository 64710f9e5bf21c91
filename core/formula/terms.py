"""Holds formulas as graphs of terms, and finds their exact derivatives.

Equal terms are one object, so a repeated part is stored, differentiated and evaluated once.
"""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass
from typing import Any
from weakref import WeakValueDictionary

import numpy as np

from descent_lab.core.basics.on_demand import Memo


@dataclass(frozen=True, eq=False)
class Operation:
    on_floats: Callable[..., float]
    """May raise `ValueError` or `ArithmeticError`."""
    on_arrays: Callable[..., Any]
    """NaN where it is undefined."""
    partials: Callable[..., tuple[Term, ...]]
    """From the result and the operands to the derivative by each operand."""
    restricted: bool = False
    """Whether it is undefined anywhere."""
    steep: bool = False
    """Whether it has a value at a point where its slope is infinite, as √u has at 0."""
    with_poles: Callable[..., Any] | None = None
    """`on_arrays`, but infinite where that is its limit, as 1/u is at 0."""

    def __call__(self, *operands: Term) -> Term:
        """Return the term for this operation on the operands, worked out if all are constants."""
        values = [operand.value for operand in operands]
        if None in values:
            return _shared((self, operands), Term(self, operands))
        with np.errstate(all="ignore"):
            return constant(float(self.on_arrays(*np.array(values))))


@dataclass(frozen=True, eq=False, repr=False)
class Term:
    """A term is an operation on terms, a constant or a variable.

    Its operators drop zeros and ones, which keeps derivatives short. Calling an `Operation`
    does not, so that a typed 0·log(x) keeps its domain.
    """

    operation: Operation | None = None
    operands: tuple[Term, ...] = ()
    value: float | None = None

    def __add__(self, other: Term) -> Term:
        if self is ZERO or other is ZERO:
            return other if self is ZERO else self
        return ADD(self, other)

    def __sub__(self, other: Term) -> Term:
        return SUBTRACT(self, other)

    def __neg__(self) -> Term:
        return MINUS_ONE * self

    def __mul__(self, other: Term) -> Term:
        if self is ZERO or other is ZERO:
            return ZERO
        if self is ONE or other is ONE:
            return other if self is ONE else self
        # Constant factors move to the front, where they merge.
        (first, left), (second, right) = self._factored(), other._factored()
        if first is ONE and second is ONE:
            return MULTIPLY(self, other)
        factor, rest = MULTIPLY(first, second), left * right
        return rest if factor is ONE else MULTIPLY(factor, rest)

    def __truediv__(self, other: Term) -> Term:
        return DIVIDE(self, other)

    def __pow__(self, exponent: Term) -> Term:
        if exponent is ZERO or exponent is ONE:
            return ONE if exponent is ZERO else self
        return power(self, exponent)

    def _factored(self) -> tuple[Term, Term]:
        factor, rest = ONE, self
        while rest.operation is MULTIPLY and rest.operands[0].value is not None:
            factor, rest = MULTIPLY(factor, rest.operands[0]), rest.operands[1]
        return (factor, rest) if rest.value is None else (rest, ONE)


_TERMS = Memo[object, Term](WeakValueDictionary())


def _shared(key: object, term: Term) -> Term:
    return _TERMS.get(key, lambda: term)


def constant(value: float) -> Term:
    return _shared(value, Term(value=value + 0.0))


def variable(name: str) -> Term:
    """Return the term for an unknown or a column of data."""
    return _shared(name, Term())


def power(base: Term, exponent: Term) -> Term:
    """Return base^exponent, which is defined everywhere if the exponent is a whole number."""
    whole = exponent.value is not None and exponent.value >= 0 and exponent.value.is_integer()
    return (WHOLE_POWER if whole else POWER)(base, exponent)


def in_order(results: Iterable[Term]) -> list[Term]:
    """Return all the terms that `results` need, each after its operands."""
    # A long sum is too deep for recursion.
    ordered: dict[Term, None] = {}
    waiting = list(results)
    while waiting:
        if missing := [operand for operand in waiting[-1].operands if operand not in ordered]:
            waiting += missing
        else:
            ordered[waiting.pop()] = None
    return list(ordered)


def rewritten(function: Term, change: Callable[[Term], Term]) -> Term:
    """Build a function again, changing each term after its operands."""
    new: dict[Term, Term] = {}
    for term in in_order([function]):
        rebuild = power if term.operation is POWER else term.operation  # it may now be whole
        new[term] = change(rebuild(*(new[each] for each in term.operands)) if rebuild else term)
    return new[function]


def replaced(function: Term, terms: Mapping[Term, Term]) -> Term:
    return rewritten(function, lambda term: terms.get(term, term)) if terms else function


def substituted(function: Term, values: Mapping[str, float]) -> Term:
    """Return the term as it would be with these numbers typed in place of their names."""
    return replaced(function, {variable(name): constant(value) for name, value in values.items()})


def summands(function: Term) -> list[Term]:
    """Return the terms that are added at the top of a formula, each with its sign."""
    if function.operation not in (ADD, SUBTRACT):
        return [function]
    left, right = map(summands, function.operands)
    return left + (right if function.operation is ADD else [-term for term in right])


def derivative(function: Term, name: str) -> Term:
    """Return the exact partial derivative with respect to the variable of that name."""
    unknown = variable(name)
    slopes: dict[Term, Term] = {}
    for term in in_order([function]):
        slope = ONE if term is unknown else ZERO
        if term.operation and any(slopes[operand] is not ZERO for operand in term.operands):
            partials = term.operation.partials(term, *term.operands)
            for partial, operand in zip(partials, term.operands, strict=True):
                inner = slopes[operand]
                if term.operation.steep and inner.value is None:
                    slope += _MULTIPLY_UNLESS_ZERO(inner, partial)
                else:
                    slope += partial * inner
        slopes[term] = slope
    return slopes[function]


def is_linear(function: Term, names: Collection[str]) -> bool:
    """Return whether the function is written as linear in these variables taken together.

    Its coefficients and its constant term may be any functions of the other variables.
    """
    slopes = in_order(derivative(function, name) for name in names)
    return set(slopes).isdisjoint(variable(name) for name in names)


def _nan_outside(inside: Any, values: Any) -> Any:
    return np.where(inside, values, np.nan)


def _function(
    name: str, slope: Callable[[Term, Term], Term], restricted: bool = False, steep: bool = False
) -> Operation:
    """Wrap a function of both `math` and NumPy. `slope` takes the result and the argument."""
    return Operation(
        getattr(math, name), getattr(np, name), lambda f, u: (slope(f, u),), restricted, steep
    )


def _logarithm(name: str, base: float) -> Operation:
    return Operation(
        getattr(math, name),
        lambda u: getattr(np, name)(_nan_outside(u > 0, u)),
        lambda f, u: (constant(1 / math.log(base)) / u,),
        restricted=True,
        with_poles=getattr(np, name),
    )


def _power_partials(f: Term, u: Term, v: Term) -> tuple[Term, Term]:
    return v * u ** (v - ONE), _MULTIPLY_UNLESS_ZERO(f, LOG(u))


def _choice_partials(lead: Term) -> tuple[Term, Term]:
    """Follow the first operand where `lead` is positive, else the second, and both at a tie."""
    return HALF + HALF * SIGN(lead), HALF - HALF * SIGN(lead)


ZERO, HALF, ONE, MINUS_ONE = constant(0), constant(0.5), constant(1), constant(-1)

ADD = Operation(operator.add, operator.add, lambda f, u, v: (ONE, ONE))
SUBTRACT = Operation(operator.sub, operator.sub, lambda f, u, v: (ONE, MINUS_ONE))
MULTIPLY = Operation(operator.mul, operator.mul, lambda f, u, v: (v, u))
_MULTIPLY_UNLESS_ZERO = Operation(
    operator.mul, lambda u, v: np.where(u == 0, 0.0, u * v), lambda f, u, v: (v, u)
)
"""u·v, but 0 where u is 0 whatever v is. It gives a·t^b a slope in b on a row where t = 0."""
DIVIDE = Operation(
    operator.truediv,
    lambda u, v: u / _nan_outside(v != 0, v),
    lambda f, u, v: (ONE / v, -f / v),
    restricted=True,
    with_poles=np.divide,
)
WHOLE_POWER = Operation(operator.pow, operator.pow, _power_partials)
POWER = Operation(
    math.pow,
    lambda u, v: _nan_outside((u != 0) | (v >= 0), u) ** v,
    _power_partials,
    restricted=True,
    steep=True,
    with_poles=operator.pow,
)
LOG = _logarithm("log", math.e)
SIGN = Operation(lambda u: math.copysign(1, u) if u else 0.0, np.sign, lambda f, u: (ZERO,))

FUNCTIONS: dict[str, Operation] = {
    "sin": _function("sin", lambda f, u: FUNCTIONS["cos"](u)),
    "cos": _function("cos", lambda f, u: -FUNCTIONS["sin"](u)),
    "tan": _function("tan", lambda f, u: ONE + f * f),
    "asin": _function("asin", lambda f, u: (ONE - u * u) ** -HALF, restricted=True),
    "acos": _function("acos", lambda f, u: -((ONE - u * u) ** -HALF), restricted=True),
    "atan": _function("atan", lambda f, u: ONE / (ONE + u * u)),
    "sinh": _function("sinh", lambda f, u: FUNCTIONS["cosh"](u)),
    "cosh": _function("cosh", lambda f, u: FUNCTIONS["sinh"](u)),
    "tanh": _function("tanh", lambda f, u: ONE - f * f),
    "exp": _function("exp", lambda f, u: f),
    "log": LOG,
    "log2": _logarithm("log2", 2),
    "log10": _logarithm("log10", 10),
    "sqrt": _function("sqrt", lambda f, u: HALF / f, restricted=True, steep=True),
    "abs": _function("fabs", lambda f, u: SIGN(u)),
}
CHOICES: dict[str, Operation] = {
    "max": Operation(max, np.maximum, lambda f, u, v: _choice_partials(u - v)),
    "min": Operation(min, np.minimum, lambda f, u, v: _choice_partials(v - u)),
}
"""The functions that take two arguments or more."""
