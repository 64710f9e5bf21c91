"""The solvers with one rate for all coordinates, by TensorFlow's v1 rules."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from typing_extensions import override

from descent_lab.core.basics.arrays import Array
from descent_lab.core.basics.language import tr, tr_lazy
from descent_lab.core.basics.settings import Switch, scaled, setting
from descent_lab.core.problems.objective import Objective
from descent_lab.core.problems.proximal import Proximal
from descent_lab.core.solvers.base import (
    RATE,
    GradientState,
    LearningRateSolver,
    Preconditionable,
    fraction,
)
from descent_lab.core.solvers.working import MOVE, Values, proximal_rule

MOMENTUM = fraction(
    tr_lazy("momentum"), tr_lazy("μ: the share of its velocity that it keeps at each step.")
)


@dataclass(frozen=True)
class GradientDescent(Preconditionable[GradientState], LearningRateSolver[GradientState]):
    """Gradient descent takes x ← x − ηg, then shrinks for a lasso and projects for constraints."""

    name = "gradient-descent"
    title = tr_lazy("Gradient descent")
    help = tr_lazy(
        "Takes a fixed multiple of the gradient. It is the cheapest step there is, safe at rate "
        "1/L, where L is the greatest curvature, and unstable past 2/L."
    )
    gap_constant = 1

    @override
    def respects(self, proximal: Proximal) -> bool:
        # A rate for each unknown needs a projection that treats each by itself.
        return proximal.is_separable or not self.precondition

    @override
    def classical_name(self, objective: Objective) -> str | None:
        if not (objective.form and self.precondition) or objective.proximal:
            return None
        if self.learning_rate == 1 and not self.is_scheduled:
            return tr("This is Jacobi's method.")
        return tr("This is Jacobi's method, weighted by the rate.")

    @override
    def gradient_step(self, objective: Objective, state: GradientState) -> Array:
        return state.x - self.learning_rate * self.downhill(objective, state.x, state.gradient)

    @override
    def step(self, objective: Objective, state: GradientState, k: int) -> GradientState:
        rate: Any = self.learning_rate
        if self.precondition and objective.proximal:
            rate = rate / objective.diagonal(state.x)
        x = objective.proximal_step(self.gradient_step(objective, state), rate)
        return GradientState(x, objective.gradient(x))

    @override
    def update_rule(self, objective: Objective) -> Iterator[str]:
        yield from proximal_rule(objective, f"x^{{(k)}} - η{self.downhill_symbol}")

    @override
    def stable_rate(self, curvature: float) -> float:
        return 2 / curvature

    @override
    def gap_factor(self, least: float, greatest: float) -> float:
        factor = max(abs(1 - self.learning_rate * curvature) for curvature in (least, greatest))
        return factor * factor


class MomentumState(NamedTuple):
    x: Array
    gradient: Array
    velocity: Array


@dataclass(frozen=True)
class Momentum(LearningRateSolver[MomentumState]):
    """Momentum takes v ← μv + g and x ← x − ηv (Polyak, 1964), or looks ahead (Nesterov, 1983).

    With `nesterov`, x is the look-ahead point of the textbook form, as in TensorFlow and PyTorch.
    """

    name = "momentum"
    title = tr_lazy("Momentum")
    help = tr_lazy(
        "Keeps rolling the way it was going, so that zigzags cancel and steady slopes add up. "
        "It shines in long narrow valleys, and overshoots before it settles."
    )
    state_type = MomentumState

    learning_rate: float = scaled(RATE, lambda scale: 0.25 / scale.curvature)
    momentum: float = setting(MOMENTUM, 0.9)
    nesterov: bool = setting(
        Switch(tr_lazy("Nesterov"), tr_lazy("Look ahead along the velocity.")), False
    )

    @override
    def step(self, objective: Objective, state: MomentumState, k: int) -> MomentumState:
        velocity = self.momentum * state.velocity + state.gradient
        push = state.gradient + self.momentum * velocity if self.nesterov else velocity
        x = state.x - self.learning_rate * push
        return MomentumState(x, objective.gradient(x), velocity)

    @override
    def update_rule(self, objective: Objective) -> Iterator[str]:
        yield "v ← μv + g"
        yield MOVE + ("η(g + μv)" if self.nesterov else "ηv")

    @override
    def values(self, before: MomentumState, after: MomentumState, k: int) -> Values:
        return {"μ": self.momentum, "v": after.velocity}

    @override
    def stable_rate(self, curvature: float) -> Any:
        limit = 2 * (1 + self.momentum) / curvature
        return limit / (1 + 2 * self.momentum) if self.nesterov else limit

    @override
    def gap_factor(self, least: float, greatest: float) -> float:
        # Along an axis of the bowl, the error follows a linear recurrence of two terms.
        kept = 1 - self.learning_rate * np.array([least, greatest], dtype=complex)
        if self.nesterov:
            total, product = (1 + self.momentum) * kept, self.momentum * kept
        else:
            total, product = self.momentum + kept, np.full_like(kept, self.momentum)
        spread = np.sqrt(total * total - 4 * product)
        return float(np.square(np.abs([total + spread, total - spread]).max() / 2))
