"""A formula as ground to descend: its function, its units, and the region that it is met in."""

import math
from collections.abc import Iterator
from operator import mul
from typing import NamedTuple, Self

import numpy as np

from descent_lab.core.basics.arrays import Array, norm
from descent_lab.core.exact.quadratic_form import QuadraticForm
from descent_lab.core.formula import terms
from descent_lab.core.formula.program import Function
from descent_lab.core.formula.terms import Term
from descent_lab.core.problems.objective import Objective, Profile

_ORDINARY_DECADES = 4
"""An unknown whose size is within so many powers of ten of 1 is taken in its own units."""


class Region(NamedTuple):
    """A box in any number of unknowns, between two corners."""

    low: Array
    high: Array

    @classmethod
    def around(cls, start: Array, units: Array) -> Self:
        """Return a cube about the origin, in these units, that holds the start well inside it."""
        corner = units * max(5.0, 2 * float(np.abs(start / units).max()))
        return cls(-corner, corner)

    @property
    def width(self) -> float:
        """Return its extent along the first unknown."""
        return float(self.high[0] - self.low[0])

    def sample(self, count: int) -> Array:
        """Return `count` points: a grid in one or two unknowns, or else seeded random rows."""
        size = len(self.low)
        if size > 2:
            return np.random.default_rng(0).uniform(self.low, self.high, (count, size))
        lines = np.linspace(self.low, self.high, round(count ** (1 / size))).T
        return np.stack(np.meshgrid(*lines), axis=-1)


class Surface(NamedTuple):
    function: Function
    start: Array
    region: Region
    """What solvers' defaults follow, so it is never drawn round the minima."""
    units: Array
    """The size of each unknown, which the search for x* follows."""
    grain: Array
    """The same where the ground is too fine to be seen from 1, and else 1."""
    view: Region | None = None
    """The first view, where it has a usual one."""
    form: QuadraticForm | None = None
    minima: tuple[tuple[float, ...], ...] = ()
    """Where they are all known, to a few decimals."""


def natural_units(function: Function) -> Array:
    """Return the size that each unknown should have, going by the formula's own numbers.

    The terms of a sum should be comparable, and what goes into a function near 1. In logarithms
    those wishes are linear, so least squares weighs them. (3.4e-10/r)¹² − (3.4e-10/r)⁶ gives 10⁻⁹.
    """
    size = len(function.names)
    wishes = np.reshape([*_wishes(function)], (-1, size + 1))
    wishes = wishes[np.isfinite(wishes).all(axis=1)]
    decades = np.linalg.lstsq(wishes[:, :-1], -wishes[:, -1])[0].round().clip(-150, 150)
    return np.where(np.abs(decades) > _ORDINARY_DECADES, 10.0**decades, 1.0)


def _wishes(function: Function) -> Iterator[Array]:
    """Yield rows that should have no product with (the log₁₀ of each unknown, 1)."""
    basis = np.eye(len(function.names) + 1)
    sizes: dict[Term, Array] = dict(zip(map(terms.variable, function.names), basis, strict=False))
    for term in terms.in_order([function.term]):
        operation, parts = term.operation, [sizes[operand] for operand in term.operands]
        if term.value is not None:
            sizes[term] = basis[-1] * (math.log10(abs(term.value)) if term.value else math.nan)
        elif operation in (terms.MULTIPLY, terms.DIVIDE):
            sizes[term] = parts[0] + (parts[1] if operation is terms.MULTIPLY else -parts[1])
        elif operation in (terms.POWER, terms.WHOLE_POWER) and term.operands[1].value is not None:
            sizes[term] = parts[0] * term.operands[1].value
        elif operation in (terms.ADD, terms.SUBTRACT, *terms.CHOICES.values()):
            sizes[term] = (parts[0] + parts[1]) / 2
            # A constant that is added to the whole says nothing of where f bends.
            if term is not function.term or all(each.value is None for each in term.operands):
                yield parts[0] - parts[1]
        elif operation in (terms.FUNCTIONS["sqrt"], terms.FUNCTIONS["abs"]):
            sizes[term] = parts[0] / (2 if operation is terms.FUNCTIONS["sqrt"] else 1)
        elif operation:
            sizes[term] = 0 * basis[-1]
            yield parts[-1]


def formula_objective(function: Function) -> Objective:
    """Return a formula as solvers see it, with its exact derivatives."""
    size = len(function.names)
    upper_triangle = [(i, j, 1 if i == j else 2) for i in range(size) for j in range(i, size)]

    def value(x: Array) -> Array:
        return function.value.over(x)[..., 0]

    def gradient(x: Array) -> Array:
        return function.gradient.over(x) if x.ndim > 1 else function.gradient_at(x)

    def hessian(x: Array) -> Array:
        return function.derivatives(x)[2]

    def profile(x: Array, direction: Array) -> Profile:
        # In Python's floats, which for a few unknowns are many times quicker than arrays.
        line = list(zip(x.tolist(), direction.tolist(), strict=True))
        unit = (direction / norm(direction)).tolist()
        weights = [count * unit[i] * unit[j] for i, j, count in upper_triangle]

        def at(alpha: float) -> tuple[float, float, float]:
            taylor = function.taylor.at(*[start - alpha * step for start, step in line])
            slope = -sum(map(mul, taylor[1 : 1 + size], unit))
            return taylor[0], slope, sum(map(mul, taylor[1 + size :], weights))

        return at

    work = len(function.gradient) + 1
    return Objective(value, gradient, work, profile=profile, hessian=hessian)
