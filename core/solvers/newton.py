"""This module holds Newton's method."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from typing_extensions import override

from descent_lab.core.basics.arrays import EPSILON, Array
from descent_lab.core.basics.language import tr_lazy
from descent_lab.core.basics.notation import equation
from descent_lab.core.problems.objective import Objective, Part
from descent_lab.core.solvers.line_search import LineSearchSolver
from descent_lab.core.solvers.working import MAX_WRITTEN_OUT, worked


class NewtonState(NamedTuple):
    """This state remembers the direction and the step length that led to it."""

    x: Array
    gradient: Array
    direction: Array
    step_length: float = 0.0


@dataclass(frozen=True)
class Newton(LineSearchSolver[NewtonState]):
    """Newton's method takes x ← x − αH⁻¹g. The line search gives α = 1 on a quadratic."""

    name = "newton"
    title = tr_lazy("Newton's method")
    help = tr_lazy(
        "Uses the curvature to jump to the bottom of the local bowl. One step solves a quadratic "
        "whatever its condition number, but each step costs a factorisation."
    )

    @property
    @override
    def needs(self) -> tuple[Part, ...]:
        return (Part.HESSIAN, *self.line_search.needs)

    @override
    def start(self, objective: Objective, x: Array) -> NewtonState:
        return NewtonState(x, objective.gradient(x), np.zeros_like(x))

    @override
    def step(self, objective: Objective, state: NewtonState, k: int) -> NewtonState:
        if objective.hessian_solve:
            direction = objective.hessian_solve(state.x, state.gradient)
        else:
            assert objective.hessian
            direction = descent_direction(objective.hessian(state.x), state.gradient)
        step_length = self.line_search.step_length(objective, state.x, state.gradient, direction)
        x = state.x - step_length * direction
        return NewtonState(x, objective.gradient(x), direction, step_length)

    @override
    def explain(
        self, objective: Objective, before: NewtonState, after: NewtonState, k: int
    ) -> list[str]:
        hessian, inverse = [], "H^{-1}"
        if objective.hessian and len(before.x) <= MAX_WRITTEN_OUT:
            matrix = objective.hessian(before.x)
            hessian = [equation("H", matrix)]
            if (
                np.isfinite(matrix).all()
                and np.linalg.eigvalsh(matrix)[0] < -8 * EPSILON * abs(matrix).max()
            ):
                inverse = "|H|^{-1}"  # with its negative curvatures turned over
        return [
            *hessian,
            worked("d", f"= {inverse}g", after.direction),
            self.line_search.explain(objective, before.x, after.direction, "d", after.step_length),
            "x^{(k+1)} = x^{(k)} - αd",
        ]


def descent_direction(hessian: Array, gradient: Array) -> Array:
    """Return H⁻¹g, with negative curvatures turned over and missing ones made the greatest."""
    if not 0 < np.abs(hessian).max() < np.inf:
        return gradient
    if (hessian.diagonal() > 0).all():
        # With a unit diagonal, unknowns in very different units don't pass for a singular H.
        roots = np.sqrt(hessian.diagonal())
        balanced = hessian / roots / roots[:, None]
        if np.isfinite(balanced).all() and np.linalg.eigvalsh(balanced)[0] > 8 * EPSILON:
            return np.linalg.solve(hessian, gradient).astype(float, copy=False)
    curvatures, axes = np.linalg.eigh(hessian)
    curvatures = np.abs(curvatures)
    curvatures[curvatures < 1e-12 * curvatures.max()] = curvatures.max()
    direction: Array = axes @ (gradient @ axes / curvatures)
    return direction
