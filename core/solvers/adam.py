"""Adam, by TensorFlow's v1 rule, and AdamW, by PyTorch's."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

import numpy as np
from typing_extensions import override

from descent_lab.core.basics.arrays import Array
from descent_lab.core.basics.language import tr_lazy
from descent_lab.core.basics.settings import Switch, scaled, setting
from descent_lab.core.problems.objective import Objective
from descent_lab.core.solvers.adaptive import EPSILON, blended_root
from descent_lab.core.solvers.base import RATE, Family, LearningRateSolver, fraction, penalty
from descent_lab.core.solvers.working import MOVE, NEXT, Values

_MOMENTS = "t = k + 1", "m ← β_1 m + (1 - β_1)g", "v ← β_2 v + (1 - β_2)g^2"
_BETA2 = tr_lazy("β₂: the share of its average squared gradient that it keeps at each step.")


class AdamState(NamedTuple):
    x: Array
    gradient: Array
    velocity: Array
    rms_gradient: Array
    divisor: Array
    """That size, or with AMSGrad the greatest that it has been."""


@dataclass(frozen=True)
class MomentSolver(LearningRateSolver[AdamState]):
    """Such a solver keeps running averages of the gradient and of its square, as Adam does."""

    family = Family.ADAPTIVE
    state_type = AdamState
    library_defaults: ClassVar[Values] = {"epsilon": 1e-8}

    learning_rate: float = scaled(RATE, lambda scale: 0.075 * scale.distance)
    beta1: float = setting(fraction("β₁", tr_lazy("β₁: the memory of its average gradient.")), 0.9)
    beta2: float = setting(fraction("β₂", _BETA2), 0.999)
    # With η/ε below 38/L, a run that has converged stays there as v dies away.
    epsilon: float = scaled(EPSILON, lambda s: s.stable_gradient / 300 or 1e-8 * s.gradient)

    @override
    def is_at_rest(self, state: AdamState) -> bool:
        return not (state.gradient.any() or state.velocity.any())

    def moments(self, state: AdamState) -> tuple[Array, Array]:
        """Return the mean and the root mean square, with the state's gradient blended in."""
        velocity = self.beta1 * state.velocity + (1 - self.beta1) * state.gradient
        return velocity, blended_root(state.rms_gradient, state.gradient, self.beta2)

    @override
    def values(self, before: AdamState, after: AdamState, k: int) -> Values:
        settings = {"β_1": self.beta1, "β_2": self.beta2, "ε": self.epsilon}
        return settings | {"t": k + 1, "m": after.velocity, "v": after.rms_gradient**2}


@dataclass(frozen=True)
class Adam(MomentSolver):
    """Adam (Kingma and Ba, 2015) divides the recent mean of g by its recent root mean square.

    The paper and PyTorch add ε after correcting the bias.
    """

    name = "adam"
    title = tr_lazy("Adam")
    help = tr_lazy(
        "Momentum and RMSProp together, corrected for their cold start. It forgives a poor rate "
        "and noisy gradients, which makes it the usual choice for neural networks."
    )

    @override
    def step(self, objective: Objective, state: AdamState, k: int) -> AdamState:
        velocity, rms = self.moments(state)
        x = state.x - self._corrected_rate(k) * (velocity / (rms + self.epsilon))
        return AdamState(x, objective.gradient(x), velocity, rms, rms)

    @override
    def update_rule(self, objective: Objective) -> Iterator[str]:
        yield from _MOMENTS
        yield r"α = η\sqrt{1 - β_2^t} / (1 - β_1^t)"
        yield MOVE + r"\frac{αm}{\sqrt{v} + ε}"

    @override
    def values(self, before: AdamState, after: AdamState, k: int) -> Values:
        return super().values(before, after, k) | {"α": self._corrected_rate(k)}

    def _corrected_rate(self, k: int) -> Any:
        t = k + 1
        return self.learning_rate * (1 - self.beta2**t) ** 0.5 / (1 - self.beta1**t)


@dataclass(frozen=True)
class AdamW(MomentSolver):
    """AdamW (Loshchilov and Hutter, 2019) shrinks x itself, apart from Adam's step.

    With `amsgrad` it divides by the greatest root so far (Reddi, Kale and Kumar, 2018). With no
    decay it is PyTorch's Adam, which adds ε after correcting the bias.
    """

    name = "adamw"
    title = tr_lazy("AdamW")
    help = tr_lazy(
        "Adam as PyTorch has it, with a weight decay that pulls every unknown toward zero at the "
        "same pace, whatever the size of its gradient."
    )
    penalties = ("weight_decay",)
    penalty_remark = tr_lazy(
        "With weight decay it heads for a different point than x*, so the error and the gradient "
        "that remain are no failure."
    )
    library_defaults: ClassVar[Values] = {"epsilon": 1e-8, "weight_decay": 0.01}

    weight_decay: float = penalty(
        tr_lazy("weight decay"), tr_lazy("λ: each step takes the share ηλ off x.")
    )
    amsgrad: bool = setting(
        Switch("AMSGrad", tr_lazy("Divide by the greatest average so far.")), False
    )

    @override
    def step(self, objective: Objective, state: AdamState, k: int) -> AdamState:
        velocity, rms = self.moments(state)
        divisor = np.maximum(state.divisor, rms) if self.amsgrad else rms
        t, rate = k + 1, self.learning_rate
        push = velocity / (divisor / (1 - self.beta2**t) ** 0.5 + self.epsilon)
        kept = 1 - rate * self.weight_decay * objective.penalised
        x = kept * state.x - rate / (1 - self.beta1**t) * push
        return AdamState(x, objective.gradient(x), velocity, rms, divisor)

    @override
    def update_rule(self, objective: Objective) -> Iterator[str]:
        yield from _MOMENTS
        square = r"\max v" if self.amsgrad else "v"
        mean, root = "m / (1 - β_1^t)", rf"\sqrt{{{square} / (1 - β_2^t)}}"
        yield NEXT + rf"(1 - ηλ)x^{{(k)}} - \frac{{η{mean}}}{{{root} + ε}}"

    @override
    def values(self, before: AdamState, after: AdamState, k: int) -> Values:
        return super().values(before, after, k) | {"λ": self.weight_decay}
