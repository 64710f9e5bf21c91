"""Recognises a quadratic or a linear constraint, however it is written, by multiplying it out."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from fractions import Fraction

import numpy as np

from descent_lab.core.basics.arrays import Array
from descent_lab.core.basics.language import tr
from descent_lab.core.formula import terms
from descent_lab.core.formula.parser import parse_relation
from descent_lab.core.formula.terms import Term, substituted
from descent_lab.core.formula.tokens import FormulaError

Polynomial = dict[tuple[int, ...], Fraction]
"""The coefficients that aren't zero, each under its factors' sorted indices: (0, 0, 1) is x²y."""

# Past these sizes, terms are taken not to cancel.
_MAX_DEGREE = 6
_MAX_BITS = 4000
_MAX_PRODUCTS = 10_000


class _NotQuadratic(Exception):
    pass


def expand_quadratic(function: Term, names: Sequence[str]) -> Polynomial | None:
    """Return the coefficients of a polynomial of degree 2 or less, or None for anything else."""
    expanded: dict[Term, Polynomial] = {
        terms.variable(name): {(index,): Fraction(1)} for index, name in enumerate(names)
    }
    try:
        for term in terms.in_order([function]):
            if term not in expanded:
                expanded[term] = _expand(term, *(expanded[operand] for operand in term.operands))
    except _NotQuadratic:
        return None
    result = expanded[function]
    fits = all(len(factors) <= 2 and abs(value) < 1e300 for factors, value in result.items())
    return result if fits else None


def _expand(term: Term, *operands: Polynomial) -> Polynomial:
    if term.value is not None:
        # Through its text, so that 0.1 is a tenth.
        return {(): Fraction(repr(term.value))} if term.value else {}
    left, right = operands[0], operands[-1]
    if term.operation in (terms.ADD, terms.SUBTRACT):
        sign = 1 if term.operation is terms.ADD else -1
        left, right = defaultdict(Fraction, left), defaultdict(Fraction, right)
        return _tidy({factors: left[factors] + sign * right[factors] for factors in left | right})
    if term.operation is terms.MULTIPLY:
        return _product(left, right)
    if term.operation is terms.DIVIDE and set(right) == {()}:
        return _product(left, {(): 1 / right[()]})
    if term.operation is terms.WHOLE_POWER and right.get((), 0) <= _MAX_DEGREE:
        result: Polynomial = {(): Fraction(1)}
        for _ in range(int(right.get((), 0))):
            result = _product(result, left)
        return result
    raise _NotQuadratic


def _product(left: Polynomial, right: Polynomial) -> Polynomial:
    if len(left) * len(right) > _MAX_PRODUCTS:
        raise _NotQuadratic
    result: Polynomial = defaultdict(Fraction)
    for left_factors, first in left.items():
        for right_factors, second in right.items():
            result[tuple(sorted(left_factors + right_factors))] += first * second
    return _tidy(result)


def _tidy(polynomial: Polynomial) -> Polynomial:
    for factors, value in polynomial.items():
        bits = value.numerator.bit_length() + value.denominator.bit_length()
        if len(factors) > _MAX_DEGREE or bits > _MAX_BITS:
            raise _NotQuadratic
    return {factors: value for factors, value in polynomial.items() if value}


def read_constraint(
    text: str, names: Sequence[str], held: Mapping[str, float] = {}
) -> tuple[Array, float, bool]:
    """Read "x + y <= 2" as a·x ≤ c. Return a, c, and whether they are to be equal."""
    difference, relation = parse_relation(text, [*names, *held])
    polynomial = expand_quadratic(substituted(difference, held), names)
    if polynomial is None or any(len(factors) > 1 for factors in polynomial):
        raise FormulaError(tr("A constraint must be linear in the unknowns."), text)
    sign = -1 if relation == ">=" else 1
    coefficients = np.zeros(len(names))
    for factors, coefficient in polynomial.items():
        coefficients[list(factors)] = float(sign * coefficient)
    if not coefficients.any():
        raise FormulaError(tr("The constraint does not depend on any unknown."), text)
    return coefficients, float(-sign * polynomial.get((), 0)), relation == "="
