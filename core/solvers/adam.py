"""Adam, by TensorFlow's v1 rule, and AdamW, by PyTorch's."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
from typing_extensions import override

from descent_lab.core.basics.arrays import Array
from descent_lab.core.basics.language import tr_lazy
from descent_lab.core.basics.notation import equation
from descent_lab.core.basics.settings import Switch, scaled, setting
from descent_lab.core.problems.objective import Objective
from descent_lab.core.problems.scale import ProblemScale
from descent_lab.core.solvers.adaptive import EPSILON, blended_root, with_library_defaults
from descent_lab.core.solvers.base import RATE, Family, LearningRateSolver, fraction
from descent_lab.core.solvers.penalised import penalty
from descent_lab.core.solvers.working import MOVE, given, worked

_MOMENTS = r"m ← β_1 m + (1 - β_1)g,\quad v ← β_2 v + (1 - β_2)g^2"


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

    learning_rate: float = scaled(RATE, lambda scale: 0.075 * scale.distance)
    beta1: float = setting(fraction("β₁", tr_lazy("β₁: the memory of its average gradient.")), 0.9)
    beta2: float = setting(
        fraction(
            "β₂",
            tr_lazy("β₂: the share of its average squared gradient that it keeps at each step."),
        ),
        0.999,
    )
    epsilon: float = scaled(EPSILON, lambda scale: 1e-8 * scale.gradient)

    @classmethod
    @override
    def suited_to(cls, scale: ProblemScale, chosen: Mapping[str, Any]) -> Self:
        chosen = with_library_defaults(chosen, epsilon=1e-8)
        # With η/ε below 38/L, a run that has converged stays there as v dies away.
        if scale.stable_gradient and "learning_rate" not in chosen:
            chosen = {"epsilon": scale.stable_gradient / 300, **chosen}
        return super().suited_to(scale, chosen)

    @override
    def start(self, objective: Objective, x: Array) -> AdamState:
        zeros = np.zeros_like(x)
        return AdamState(x, objective.gradient(x), zeros, zeros, zeros)

    @override
    def is_at_rest(self, state: AdamState) -> bool:
        return not (state.gradient.any() or state.velocity.any())

    def moments(self, state: AdamState) -> tuple[Array, Array]:
        """Return the mean and the root mean square, with the state's gradient blended in."""
        velocity = self.beta1 * state.velocity + (1 - self.beta1) * state.gradient
        return velocity, blended_root(state.rms_gradient, state.gradient, self.beta2)

    def explain_moments(self, after: AdamState) -> list[str]:
        """Write the settings, and the update of both averages."""
        return [
            given(
                {"η": self.learning_rate, "β_1": self.beta1, "β_2": self.beta2, "ε": self.epsilon}
            ),
            worked("m", "← β_1 m + (1 - β_1)g", after.velocity),
            worked("v", "← β_2 v + (1 - β_2)g^2", after.rms_gradient**2),
        ]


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
        yield _MOMENTS
        rate = r"α = \frac{η\sqrt{1 - β_2^{k+1}}}{1 - β_1^{k+1}}"
        yield rf"{rate},\quad {MOVE}\frac{{αm}}{{\sqrt{{v}} + ε}}"

    @override
    def explain(
        self, objective: Objective, before: AdamState, after: AdamState, k: int
    ) -> list[str]:
        t = k + 1
        return [
            *self.explain_moments(after),
            equation(
                rf"α = η\sqrt{{1 - β_2^{{{t}}}}} / (1 - β_1^{{{t}}})", self._corrected_rate(k)
            ),
            r"x^{(k+1)} = x^{(k)} - \frac{αm}{\sqrt{v} + ε}",
        ]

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
    penalty_remark = tr_lazy(
        "With weight decay it heads for a different point than x*, so the error and the gradient "
        "that remain are no failure."
    )

    weight_decay: float = penalty(
        tr_lazy("weight decay"), tr_lazy("λ: each step takes the share ηλ off x.")
    )
    amsgrad: bool = setting(
        Switch("AMSGrad", tr_lazy("Divide by the greatest average so far.")), False
    )

    @classmethod
    @override
    def suited_to(cls, scale: ProblemScale, chosen: Mapping[str, Any]) -> Self:
        as_pytorch = {"weight_decay": 0.01} if "learning_rate" in chosen else {}
        return super().suited_to(scale, {**as_pytorch, **chosen})

    @property
    @override
    def is_penalised(self) -> bool:
        return bool(self.weight_decay)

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
        yield _MOMENTS
        yield self._update_text("k+1")

    @override
    def explain(
        self, objective: Objective, before: AdamState, after: AdamState, k: int
    ) -> list[str]:
        return [
            *self.explain_moments(after),
            given({"λ": self.weight_decay}),
            self._update_text(str(k + 1)),
        ]

    def _update_text(self, t: str) -> str:
        """Write the update in LaTeX, given the count t of the gradients that were averaged."""
        square = r"\max v" if self.amsgrad else "v"
        mean, root = f"m / (1 - β_1^{{{t}}})", rf"\sqrt{{{square} / (1 - β_2^{{{t}}})}}"
        return rf"x^{{(k+1)}} = (1 - ηλ)x^{{(k)}} - \frac{{η{mean}}}{{{root} + ε}}"
