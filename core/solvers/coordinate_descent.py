"""Coordinate descent, which on a plain quadratic is Gauss-Seidel."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from typing_extensions import override

from descent_lab.core.basics.arrays import Array
from descent_lab.core.basics.language import tr, tr_lazy
from descent_lab.core.basics.settings import Switch, setting
from descent_lab.core.problems.objective import Objective, Part
from descent_lab.core.problems.products import LinearResidual
from descent_lab.core.problems.proximal import Proximal
from descent_lab.core.solvers.base import Family, Solver


class CoordinateState(NamedTuple):
    x: Array
    gradient: Array
    place: int = -1
    """Where a step moves only one unknown: which moved last."""


@dataclass(frozen=True)
class CoordinateDescent(Solver[CoordinateState]):
    """Coordinate descent sets each unknown in turn to its best value, with the others held.

    That value is shrink(xⱼ − gⱼ/Hⱼⱼ, λ/Hⱼⱼ), within its bounds (Friedman and others, 2007).
    """

    name = "coordinate-descent"
    title = tr_lazy("Coordinate descent")
    help = tr_lazy(
        "Sets one unknown after another to its best value. It has nothing to tune and ignores the "
        "columns' units, and is the usual way to solve a lasso. On a plain quadratic it is "
        "Gauss-Seidel."
    )
    family = Family.PROXIMAL
    state_type = CoordinateState
    uses = (Part.QUADRATIC,)

    one_at_a_time: bool = setting(
        Switch(
            tr_lazy("one unknown a step"),
            tr_lazy("Count each unknown's move as a step, and not a sweep through them all."),
        ),
        False,
    )

    @override
    def respects(self, proximal: Proximal) -> bool:
        return proximal.is_separable

    @override
    def classical_name(self, objective: Objective) -> str | None:
        return tr("This is the Gauss-Seidel method.") if objective.form else None

    @override
    def work(self, size: int) -> int:
        return 10_000 * size  # a loop in Python

    @override
    def step(self, objective: Objective, state: CoordinateState, k: int) -> CoordinateState:
        if objective.form and not (objective.proximal or self.one_at_a_time):
            x = state.x - objective.form.lower_solver()(state.gradient)  # the whole sweep at once
            return CoordinateState(x, objective.gradient(x))
        size, first = len(state.x), state.place + 1
        places, sweep = [*range(first, size), *range(first)], _Sweep(state.x, objective.proximal)
        if objective.residual:
            moved = sweep.on_columns(places, objective.residual)
        elif objective.form:
            moved = sweep.on_hessian(places, objective.form.matrix, state.gradient)
        else:
            assert objective.hessian
            moved = sweep.on_hessian(places, objective.hessian(state.x), state.gradient)
        # An unknown that stays put takes no step, or a rule on the change in x would fire.
        place = next((j for j in moved if self.one_at_a_time), state.place)
        x = np.array(sweep.x)
        return CoordinateState(x, objective.gradient(x), place)

    @override
    def update_rule(self, objective: Objective) -> Iterator[str]:
        yield rf"x_j ← {self._best_value(objective)},\quad j = 1, \ldots, n"

    @override
    def explain(
        self, objective: Objective, before: CoordinateState, after: CoordinateState, k: int
    ) -> list[str]:
        size, best = len(before.x), self._best_value(objective)
        places = rf"1, \ldots, {size}" if size > 2 else ", ".join("12"[:size])
        if self.one_at_a_time:
            places = str(max(after.place, 0) + 1)
        return [rf"x_j ← {best},\; j = {places}", "x^{(k+1)} = x"]

    def _best_value(self, objective: Objective) -> str:
        """Write in LaTeX what one unknown is set to."""
        proximal = objective.proximal
        best = r"x_j - \frac{\nabla_j f(x)}{H_{jj}}"
        if proximal and proximal.weights.any():
            best = rf"\operatorname{{shrink}}({best}, \frac{{λ}}{{H_{{jj}}}})"
        if proximal and proximal.feasible:
            best = rf"\operatorname{{clip}}({best})"
        return best


class _Sweep:
    """A sweep changes its own copy of x, in Python's floats, which are quicker one at a time."""

    def __init__(self, x: Array, proximal: Proximal | None) -> None:
        self.x: list[float] = x.tolist()
        self._weights = (proximal.weights if proximal else np.zeros(len(x))).tolist()
        self._box = proximal.box if proximal else None

    def on_columns(self, places: Iterable[int], linear: LinearResidual) -> Iterator[int]:
        """Yield each unknown as it moves, keeping the residual up to date. AᵀA is never formed."""
        columns, residual = linear.columns(), linear.at(np.array(self.x))
        curvatures = np.square(linear.column_norms).tolist()
        ridge = np.zeros(len(self.x)) if linear.diagonal is None else np.square(linear.diagonal)
        for j in places:
            rows, column = columns[j]
            slope = float(column.dot(residual[rows]) + ridge[j] * self.x[j])
            if move := self._move(j, slope, curvatures[j]):
                residual[rows] += move * column
                yield j

    def on_hessian(self, places: Iterable[int], hessian: Any, gradient: Array) -> Iterator[int]:
        """Yield each unknown as it moves, keeping the gradient up to date."""
        for j in places:
            if move := self._move(j, float(gradient[j]), float(hessian[j, j])):
                gradient = gradient + move * hessian[j]
                yield j

    def _move(self, j: int, slope: float, curvature: float) -> float:
        """Set one unknown to its best value, and return how far it went."""
        old, weight = self.x[j], self._weights[j]
        pull = curvature * old - slope
        if weight and abs(pull) <= weight and curvature >= 0:
            new = 0.0
        elif curvature > 0:
            new = old - (slope + math.copysign(weight, pull)) / curvature
        else:  # f has no bottom along this axis, unless a bound or the lasso holds it
            downhill = -slope - math.copysign(weight, old or -slope)
            is_held = not downhill or (not old and abs(slope) <= weight)
            new = old if is_held else math.copysign(math.inf, downhill)
            if weight and old * new < 0:
                new = 0.0
        if self._box:
            new = min(max(new, self._box[0][j]), self._box[1][j])
        self.x[j] = new
        return new - old
