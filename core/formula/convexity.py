"""Telling from how a formula is written that it is convex, and reaches any floor that it has."""

from descent_lab.core.formula import terms
from descent_lab.core.formula.terms import FUNCTIONS, Term


def is_convex_piecewise_polynomial(function: Term) -> bool:
    """Say whether it is built from lines by sums, `abs`, `max` and even powers alone.

    Unlike eˣ, such an f has a minimum on any polyhedron where it is bounded below.
    """
    affine, convex, positive = set[Term](), set[Term](), set[Term]()
    for term in terms.in_order([function]):
        operation, parts = term.operation, term.operands
        factors = [part.value for part in parts if part.value is not None]
        is_scaled = operation is terms.MULTIPLY and bool(factors)
        is_scaled |= operation is terms.DIVIDE and parts[1].value is not None
        is_sum = operation in (terms.ADD, terms.SUBTRACT)
        if operation is None or ((is_sum or is_scaled) and affine.issuperset(parts)):
            affine.add(term)
        elif not convex.issuperset(parts):
            continue
        elif operation is FUNCTIONS["abs"] and parts[0] in affine | positive:
            positive.add(term)
        elif operation is terms.WHOLE_POWER and parts[0] in affine | positive:
            if parts[0] in affine and factors[-1] % 2:
                continue
            positive.add(term)
        elif operation is terms.CHOICES["max"]:
            if positive.intersection(parts) or any(factor >= 0 for factor in factors):
                positive.add(term)
        elif operation is terms.ADD or (is_scaled and factors[0] > 0):
            if all(part in positive or (part.value or 0) > 0 for part in parts):
                positive.add(term)
        elif not (operation is terms.SUBTRACT and parts[1] in affine):
            continue
        convex.add(term)
    return function in convex
