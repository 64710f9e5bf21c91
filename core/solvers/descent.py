"""The solvers that go straight down the gradient, with no rate to tune."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from typing_extensions import override

from descent_lab.core.basics.arrays import Array, norm
from descent_lab.core.basics.language import tr_lazy
from descent_lab.core.basics.notation import equation
from descent_lab.core.problems.objective import Objective
from descent_lab.core.solvers.base import Preconditionable
from descent_lab.core.solvers.line_search import LineSearchSolver
from descent_lab.core.solvers.searches.base import Landing
from descent_lab.core.solvers.working import MOVE, SECANT

_MEMORY, _QUADRATIC_MEMORY = 10, 50
"""How many values of f a Barzilai-Borwein step is compared with."""
_MAX_RISE = 100
"""On a quadratic, f may rise by this many times the fall that the slope promised, and no more."""


@dataclass(frozen=True)
class SteepestDescent(Preconditionable[Landing], LineSearchSolver[Landing]):
    """Steepest descent (Cauchy, 1847) takes x ← x − αg, with the α of its line search."""

    name = "steepest-descent"
    title = tr_lazy("Steepest descent")
    help = tr_lazy(
        "Goes straight downhill, as far as its line search finds. There is nothing to tune, "
        "and it is quick in a round bowl, but it zigzags down a narrow valley."
    )
    state_type = Landing
    gap_constant = 1

    @override
    def step(self, objective: Objective, state: Landing, k: int) -> Landing:
        direction = self.downhill(objective, state.x, state.gradient)
        return self.line_search.search(objective, state, direction, state.step_length)

    @override
    def direction(self, before: Landing, after: Landing) -> Array:
        if self.precondition and 0 < after.step_length < np.inf:
            return (before.x - after.x) / after.step_length
        return before.gradient

    @override
    def direction_rule(self, objective: Objective) -> list[str]:
        return [f"d = {self.downhill_symbol}"] if self.precondition else []

    @override
    def gap_factor(self, least: float, greatest: float) -> float | None:
        return ((greatest - least) / (greatest + least)) ** 2 if self.line_search.is_exact else None


class SecantState(NamedTuple):
    x: Array
    gradient: Array
    recent_values: tuple[float, ...]
    """A step must get below the highest."""
    proposal: float = 0.0
    """The α to try next, or 0 where the last step showed no upward curvature."""
    step_length: float = 0.0
    searched: bool = False
    """Whether the line search chose the α that led here."""
    trials: tuple[float, ...] = ()

    @property
    def value(self) -> float:
        return self.recent_values[-1]


@dataclass(frozen=True)
class BarzilaiBorwein(LineSearchSolver[SecantState]):
    """Barzilai and Borwein (1988) take α = sᵀy/yᵀy, from the last changes s in x and y in g.

    That α can throw f far up, and off a quadratic it can cycle or run away. So the line search
    replaces a step that would pass the highest recent f (Raydan, 1997). With no search it is
    the bare method, and takes α = 1 where it has no other.
    """

    name = "barzilai-borwein"
    title = tr_lazy("Barzilai-Borwein")
    help = tr_lazy(
        "Goes straight downhill, as far as the last step's curvature suggests. It breaks the "
        "zigzag of a narrow valley with nothing to tune, though f sometimes rises on the way."
    )

    @override
    def start(self, objective: Objective, x: Array) -> SecantState:
        return SecantState(x, objective.gradient(x), (float(objective.value(x)),))

    @override
    def step(self, objective: Objective, state: SecantState, k: int) -> SecantState:
        step_length, highest = state.proposal, max(state.recent_values)
        x, gradient, value = _arrival(objective, state, state.x - step_length * state.gradient)
        # Outside the domain the value is NaN, which is below nothing.
        if not self.line_search.is_safeguard:
            is_low_enough = True
        elif objective.is_quadratic:
            gain = -float((x - state.x).dot(state.gradient))
            is_low_enough = value <= min(highest, state.value + _MAX_RISE * gain)
        else:
            is_low_enough = value < highest
        # A step lost in rounding would end the run as stationary, where a longer one may move x.
        searched = not is_low_enough or x is state.x
        trials: tuple[float, ...] = ()
        if searched:
            found = self.line_search.search(objective, state, state.gradient, state.step_length)
            x, gradient, value = _arrival(objective, state, found.x, found.gradient, found.value)
            step_length, trials = found.step_length, found.trials
        if x is state.x:
            return state._replace(step_length=step_length, searched=True, trials=trials)
        change = gradient - state.gradient
        # Squares of the problem's scale may be out of range, so y is made a unit vector first.
        length = norm(change) or 1.0
        proposal = max(0.0, float((x - state.x) @ (change / length)) / length)
        memory = _QUADRATIC_MEMORY if objective.is_quadratic else _MEMORY
        recent = (*state.recent_values[1 - memory :], value)
        return SecantState(x, gradient, recent, proposal, step_length, searched, trials)

    @override
    def update_rule(self, objective: Objective) -> Iterator[str]:
        yield SECANT
        yield rf"α = \frac{{s^\top y}}{{y^\top y}},\quad {MOVE}αg"

    @override
    def explain(
        self, objective: Objective, before: SecantState, after: SecantState, k: int
    ) -> list[str]:
        if after.searched:
            return super().explain(objective, before, after, k)
        return [equation(r"α = \frac{Δx^\top Δg}{\|Δg\|^2}", after.step_length), MOVE + "αg"]


def _arrival(
    objective: Objective,
    state: SecantState,
    x: Array,
    gradient: Array | None = None,
    value: float | None = None,
) -> tuple[Array, Array, float]:
    """Return x with g and f, evaluated unless given. If x has not moved, they are the state's."""
    move = x - state.x
    if not move.any():
        return state.x, state.gradient, state.value
    if gradient is None:
        gradient = objective.gradient(x)
    if objective.is_quadratic:  # the trapezium rule is exact, and spares a product
        return x, gradient, state.value + float(move.dot(gradient + state.gradient)) / 2
    return x, gradient, float(objective.value(x)) if value is None else value
