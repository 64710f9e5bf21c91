"""Reads a typed linear equality or inequality into its coefficients."""

from collections.abc import Mapping, Sequence

import numpy as np

from descent_lab.core.basics.arrays import Array
from descent_lab.core.basics.language import tr
from descent_lab.core.formula.errors import FormulaError
from descent_lab.core.formula.parser import parse_relation
from descent_lab.core.formula.polynomial import expand_quadratic
from descent_lab.core.formula.terms import substituted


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
