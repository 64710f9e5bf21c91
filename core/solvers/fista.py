"""FISTA, which is proximal gradient descent with Nesterov's acceleration."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from typing_extensions import override

from descent_lab.core.basics.arrays import Array
from descent_lab.core.basics.language import tr_lazy
from descent_lab.core.basics.settings import Switch, setting
from descent_lab.core.problems.objective import Objective
from descent_lab.core.problems.proximal import Proximal
from descent_lab.core.solvers.base import Family, LearningRateSolver
from descent_lab.core.solvers.working import Values, proximal_rule

_RESTART = tr_lazy("Drop the momentum whenever it leads uphill. Batches always do.")


class FistaState(NamedTuple):
    x: Array
    gradient: Array
    ahead: Array
    """Where the next step sets out."""
    gradient_ahead: Array
    t: Any = 1.0
    beta: Any = 0.0
    """The share of the last move by which `ahead` leads x."""


@dataclass(frozen=True)
class Fista(LearningRateSolver[FistaState]):
    """FISTA (Beck and Teboulle, 2009) takes a proximal step from y = x + β(x − x_before).

    β = (t − 1)/t_next, where t_next = (1 + √(1 + 4t²))/2 and t begins at 1. A restart puts t back
    to 1 when a step turns against the last move (O'Donoghue and Candès, 2015). So does a y where
    f is undefined, since constraints that keep x in f's domain do not keep y there.
    """

    name = "fista"
    title = tr_lazy("FISTA")
    help = tr_lazy(
        "Gradient descent from a point ahead of x, so that the gap falls as 1/k² and not as 1/k. "
        "It shrinks for a lasso and projects onto constraints."
    )
    family = Family.PROXIMAL

    restart: bool = setting(Switch(tr_lazy("restart"), _RESTART), False)

    @override
    def respects(self, proximal: Proximal) -> bool:
        return True

    @override
    def start(self, objective: Objective, x: Array) -> FistaState:
        gradient = objective.gradient(x)
        return FistaState(x, gradient, x, gradient)

    @override
    def step(self, objective: Objective, state: FistaState, k: int) -> FistaState:
        x = objective.proximal_step(self.gradient_step(objective, state), self.learning_rate)
        move, t = x - state.x, state.t
        if self._restarts:
            t = np.where(np.vecdot(state.ahead - x, move) > 0, 1.0, t)
        next_t = (1 + (1 + 4 * t * t) ** 0.5) / 2
        beta = (t - 1) / next_t
        share = beta if x.ndim == 1 else np.reshape(beta, (-1, 1))
        ahead, gradient = x + share * move, objective.gradient(x)
        if objective.is_quadratic and not self.batch_size:  # the gradient is linear in x
            gradient_ahead = gradient + share * (gradient - state.gradient)
        else:
            gradient_ahead = objective.gradient(ahead)
            if objective.proximal and np.isnan(gradient_ahead).any():
                is_lost: Any = np.isnan(gradient_ahead).any(axis=-1)
                next_t, beta = np.where(is_lost, 1.0, next_t), np.where(is_lost, 0.0, beta)
                ahead = np.where(is_lost[..., None], x, ahead)
                gradient_ahead = np.where(is_lost[..., None], gradient, gradient_ahead)
        return FistaState(x, gradient, ahead, gradient_ahead, next_t, beta)

    @override
    def general_equations(self, objective: Objective) -> list[str]:
        following = r"t_{k+1} = \frac{1 + \sqrt{1 + 4t_k^2}}{2}"
        share = rf"t_1 = 1,\quad {following},\quad β = \frac{{t_k - 1}}{{t_{{k+1}}}}"
        return [share, "Δx = x^{(k)} - x^{(k-1)}", *super().general_equations(objective)]

    @override
    def update_rule(self, objective: Objective) -> Iterator[str]:
        yield "y = x^{(k)} + βΔx"
        yield from proximal_rule(objective, r"y - η\nabla f(y)")

    @override
    def values(self, before: FistaState, after: FistaState, k: int) -> Values:
        return {"β": float(before.beta), "y": before.ahead}

    @override
    def is_at_rest(self, state: FistaState) -> bool:
        return np.array_equal(state.x, state.ahead)

    @override
    def stable_rate(self, curvature: float) -> Any:
        # This is momentum's limit as β nears 1, which restarts keep it from.
        return None if self._restarts else 4 / (3 * curvature)

    @override
    def gradient_step(self, objective: Objective, state: FistaState) -> Array:
        return state.ahead - self.learning_rate * state.gradient_ahead

    @property
    def _restarts(self) -> bool:
        # With mini-batches, a β that nears 1 would add up their noise without end.
        return bool(self.restart or self.batch_size)
