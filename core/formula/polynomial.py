"""Recognises a quadratic, however it is written, by multiplying it out in exact arithmetic."""

from collections import defaultdict
from fractions import Fraction

from descent_lab.core.formula import terms
from descent_lab.core.formula.terms import Term

Polynomial = dict[tuple[int, int], Fraction]
"""The coefficients that aren't zero, by the powers of x and y."""

# Past these sizes, terms are taken not to cancel.
_HIGHEST_DEGREE = 6
_MAX_BITS = 4000


class _NotQuadratic(Exception):
    pass


def quadratic_coefficients(function: Term) -> Polynomial | None:
    """None unless `function` is a polynomial of degree 2 or less."""
    expanded: dict[Term, Polynomial] = {
        terms.X: {(1, 0): Fraction(1)},
        terms.Y: {(0, 1): Fraction(1)},
    }
    try:
        for term in terms.in_order([function]):
            if term not in expanded:
                expanded[term] = _expand(term, *(expanded[operand] for operand in term.operands))
    except _NotQuadratic:
        return None
    result = expanded[function]
    fits = all(sum(powers) <= 2 and abs(value) < 1e300 for powers, value in result.items())
    return result if fits else None


def _expand(term: Term, *operands: Polynomial) -> Polynomial:
    if term.value is not None:
        # Through its text, so that 0.1 is a tenth.
        return {(0, 0): Fraction(repr(term.value))} if term.value else {}
    left, right = operands[0], operands[-1]
    if term.operation in (terms.ADD, terms.SUBTRACT):
        sign = 1 if term.operation is terms.ADD else -1
        left, right = defaultdict(Fraction, left), defaultdict(Fraction, right)
        return _tidy({powers: left[powers] + sign * right[powers] for powers in left | right})
    if term.operation is terms.MULTIPLY:
        return _product(left, right)
    if term.operation is terms.DIVIDE and set(right) == {(0, 0)}:
        return _product(left, {(0, 0): 1 / right[0, 0]})
    if term.operation is terms.WHOLE_POWER and right.get((0, 0), 0) <= _HIGHEST_DEGREE:
        result = {(0, 0): Fraction(1)}
        for _ in range(int(right.get((0, 0), 0))):
            result = _product(result, left)
        return result
    raise _NotQuadratic


def _product(left: Polynomial, right: Polynomial) -> Polynomial:
    result: Polynomial = defaultdict(Fraction)
    for (i, j), first in left.items():
        for (k, m), second in right.items():
            result[i + k, j + m] += first * second
    return _tidy(result)


def _tidy(polynomial: Polynomial) -> Polynomial:
    for powers, value in polynomial.items():
        bits = value.numerator.bit_length() + value.denominator.bit_length()
        if sum(powers) > _HIGHEST_DEGREE or bits > _MAX_BITS:
            raise _NotQuadratic
    return {powers: value for powers, value in polynomial.items() if value}
