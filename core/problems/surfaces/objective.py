"""This module offers a formula to solvers, with its exact derivatives."""

from operator import mul

from descent_lab.core.basics.arrays import Array, norm
from descent_lab.core.formula.function import Function
from descent_lab.core.problems.objective import Objective, Profile


def formula_objective(function: Function, stride: float) -> Objective:
    """Return a formula's objective, whose line searches set out in steps of `stride`."""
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
    return Objective(value, gradient, work, profile=profile, stride=stride, hessian=hessian)
