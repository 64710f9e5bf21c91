"""Newton's method."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from typing_extensions import override

from descent_lab.core.basics.arrays import EPSILON, Array, norm
from descent_lab.core.basics.language import tr_lazy
from descent_lab.core.basics.notation import equation
from descent_lab.core.problems.objective import Objective, Part
from descent_lab.core.solvers.base import Family, Order
from descent_lab.core.solvers.line_search import LineSearchSolver
from descent_lab.core.solvers.working import MAX_WRITTEN_OUT, worked


class NewtonState(NamedTuple):
    x: Array
    gradient: Array
    step_length: float
    value: float | None
    trials: tuple[float, ...]
    drop: float
    direction: Array
    learned: Any = None
    """What a quasi-Newton solver has in place of H⁻¹, or None while that is the identity."""


@dataclass(frozen=True)
class NewtonTypeSolver(LineSearchSolver[NewtonState]):
    """Such a solver searches along M⁻¹g, where M is the Hessian or stands in for it."""

    family = Family.NEWTON

    @override
    def start(self, objective: Objective, x: Array) -> NewtonState:
        return NewtonState(x, objective.gradient(x), 0.0, None, (), 0.0, np.zeros_like(x))

    @override
    def direction(self, before: NewtonState, after: NewtonState) -> Array:
        return after.direction


@dataclass(frozen=True)
class Newton(NewtonTypeSolver):
    """Newton's method takes x ← x − αH⁻¹g. The line search gives α = 1 on a quadratic.

    With a search, negative curvatures are turned over so that the step descends. With none it is
    the pure method, which heads for any point where the gradient vanishes.
    """

    name = "newton"
    title = tr_lazy("Newton's method")
    help = tr_lazy(
        "Uses the curvature to jump to the bottom of the local bowl. One step solves a quadratic "
        "whatever its condition number, but each step costs a factorisation."
    )
    uses = (Part.HESSIAN,)

    @override
    def step(self, objective: Objective, state: NewtonState, k: int) -> NewtonState:
        if objective.hessian_solve:
            direction = objective.hessian_solve(state.x, state.gradient)
        else:
            assert objective.hessian
            solve = descent_direction if self.line_search.is_safeguard else _pure_direction
            direction = solve(objective.hessian(state.x), state.gradient)
        return NewtonState(*self.line_search.search(objective, state, direction), direction)

    @override
    def model_hessian(self, objective: Objective, state: NewtonState) -> Array | None:
        hessian = objective.hessian(state.x) if objective.hessian else None
        if hessian is None or not self._turns_over(hessian):
            return hessian
        curvatures, axes = np.linalg.eigh(hessian)
        return np.asarray(axes * np.abs(curvatures) @ axes.T)

    @override
    def gap_factor(self, least: float, greatest: float) -> float | None:
        # Past a half, c₁ asks for more than the fall to a parabola's lowest point.
        return 0.0 if self.line_search.c1 < 0.5 else None

    @override
    def local_rate(self, least: float, greatest: float) -> Order | None:
        return None if self.gap_factor(least, greatest) is None else Order.QUADRATIC

    def _turns_over(self, hessian: Array) -> bool:
        return bool(
            self.line_search.is_safeguard
            and np.isfinite(hessian).all()
            and np.linalg.eigvalsh(hessian)[0] < -8 * EPSILON * abs(hessian).max()
        )

    @override
    def direction_rule(self, objective: Objective) -> Iterator[str]:
        yield r"H = \nabla^2 f(x^{(k)}),\quad d = H^{-1}g"

    @override
    def explain_direction(
        self, objective: Objective, before: NewtonState, after: NewtonState
    ) -> list[str]:
        hessian, inverse = [], "H^{-1}"
        if objective.hessian and len(before.x) <= MAX_WRITTEN_OUT:
            matrix = objective.hessian(before.x)
            hessian = [equation("H", matrix)]
            if self._turns_over(matrix):
                inverse = "|H|^{-1}"  # with its negative curvatures turned over
        return [*hessian, worked("d", f"= {inverse}g", after.direction)]


def _pure_direction(hessian: Array, gradient: Array) -> Array:
    """Return H⁻¹g, which is infinite where the model has a slope but no curvature."""
    try:
        return np.linalg.solve(hessian, gradient).astype(float, copy=False)
    except np.linalg.LinAlgError:
        if np.isfinite(hessian).all():
            shortest = np.linalg.pinv(hessian) @ gradient
            if norm(hessian @ shortest - gradient) <= 1e-8 * norm(gradient):
                return shortest
        return np.full_like(gradient, np.inf)


def is_definite(hessian: Array, error: float = 8 * EPSILON) -> bool:
    """Say whether H curves up every way, by more than its entries' relative error."""
    if not (hessian.diagonal() > 0).all():
        return False
    # With a unit diagonal, unknowns in very different units don't pass for a singular H.
    roots = np.sqrt(hessian.diagonal())
    balanced = hessian / roots / roots[:, None]
    return bool(np.isfinite(balanced).all() and np.linalg.eigvalsh(balanced)[0] > error)


def descent_direction(hessian: Array, gradient: Array) -> Array:
    """Return H⁻¹g, with negative curvatures turned over and missing ones made the greatest."""
    if not 0 < np.abs(hessian).max() < np.inf:
        return gradient
    if is_definite(hessian):
        return np.linalg.solve(hessian, gradient).astype(float, copy=False)
    curvatures, axes = np.linalg.eigh(hessian)
    curvatures = np.abs(curvatures)
    curvatures[curvatures < 1e-12 * curvatures.max()] = curvatures.max()
    return np.asarray(axes @ (gradient @ axes / curvatures))
