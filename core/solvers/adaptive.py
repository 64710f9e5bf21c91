"""The solvers with a rate for each coordinate, by TensorFlow's v1 rules, or for AdamW by PyTorch's.

A sum of squares a is kept as its root and grown with `hypot`, so that gradients of any size
neither overflow nor vanish when squared.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

import numpy as np
from typing_extensions import override

from descent_lab.core.basics.arrays import Array
from descent_lab.core.basics.language import tr_lazy
from descent_lab.core.basics.settings import Number, Switch, scaled, setting
from descent_lab.core.problems.objective import Objective
from descent_lab.core.solvers.base import (
    RATE,
    SCALED,
    Family,
    LearningRateSolver,
    S,
    fraction,
    penalty,
    positive,
)
from descent_lab.core.solvers.fixed_rate import MOMENTUM
from descent_lab.core.solvers.working import MOVE, NEXT, Values


@dataclass(frozen=True)
class _Scalable(Number):
    @override
    def convert(self, value: Any) -> Any:
        return value if value == SCALED else super().convert(value)


ACCUMULATOR = positive(
    tr_lazy("initial accumulator"), tr_lazy("Where the sum of squared gradients starts."), _Scalable
)
EPSILON = positive(tr_lazy("epsilon"), tr_lazy("ε: keeps the divisor away from zero."), _Scalable)
_RHO = tr_lazy("ρ: the share of its average squared gradient that it keeps at each step.")


def root(square: Any) -> Any:
    """Return a square root that is never quite zero, even of a default that has underflowed."""
    return square**0.5 + 1e-300


def squared(size: float) -> float:
    """Return a square that stays within the range of a double."""
    return min(size * size, 1e300)


def blended_root(old: Array, new: Array, keep: Any) -> Array:
    """Return √(keep·old² + (1 − keep)·new²)."""
    return np.asarray(np.hypot(keep**0.5 * old, (1 - keep) ** 0.5 * new))


class AdagradState(NamedTuple):
    x: Array
    gradient: Array
    root_sum: Array


@dataclass(frozen=True)
class AccumulatingSolver(LearningRateSolver[S]):
    """Such a solver divides by the root of all the squared gradients so far, as Adagrad does."""

    family = Family.ADAPTIVE
    library_defaults: ClassVar[Values] = {"initial_accumulator": 0.1}

    learning_rate: float = scaled(RATE, lambda scale: scale.distance)
    initial_accumulator: float = scaled(ACCUMULATOR, lambda scale: 0.1 * squared(scale.gradient))

    def first_root_sum(self, x: Array) -> Array:
        return np.asarray(np.zeros_like(x) + root(self.initial_accumulator))


@dataclass(frozen=True)
class Adagrad(AccumulatingSolver[AdagradState]):
    """Adagrad (Duchi, Hazan and Singer, 2011) takes a ← a + g² and x ← x − ηg/√a.

    PyTorch starts a at 0 and adds an ε instead.
    """

    name = "adagrad"
    title = tr_lazy("Adagrad")
    help = tr_lazy(
        "Slows each coordinate by all the gradient it has seen so far. It shines when coordinates "
        "differ in scale or are seldom active, but its steps only ever shrink."
    )

    @override
    def start(self, objective: Objective, x: Array) -> AdagradState:
        return AdagradState(x, objective.gradient(x), self.first_root_sum(x))

    @override
    def step(self, objective: Objective, state: AdagradState, k: int) -> AdagradState:
        root_sum = np.hypot(state.root_sum, state.gradient)
        x = state.x - self.learning_rate * (state.gradient / root_sum)
        return AdagradState(x, objective.gradient(x), root_sum)

    @override
    def update_rule(self, objective: Objective) -> Iterator[str]:
        yield "a ← a + g^2"
        yield MOVE + r"\frac{ηg}{\sqrt{a}}"

    @override
    def values(self, before: AdagradState, after: AdagradState, k: int) -> Values:
        return {"a": after.root_sum**2}


class AdadeltaState(NamedTuple):
    x: Array
    gradient: Array
    rms_gradient: Array
    rms_update: Array
    update: Array


@dataclass(frozen=True)
class Adadelta(LearningRateSolver[AdadeltaState]):
    """Adadelta (Zeiler, 2012) scales g by its recent updates over its recent gradients.

    The paper has no η.
    """

    name = "adadelta"
    family = Family.ADAPTIVE
    title = tr_lazy("Adadelta")
    help = tr_lazy(
        "Sizes each step by the ratio of its recent steps to its recent gradients. It needs "
        "little tuning, but starts slowly: ε sets the size of the first steps."
    )

    state_type = AdadeltaState
    library_defaults: ClassVar[Values] = {"epsilon": 1e-8}

    # The rate makes up for an ε that is too large for a double.
    learning_rate: float = scaled(RATE, lambda s: max(1, s.gradient / 1e152) / s.curvature)
    rho: float = setting(fraction(tr_lazy("rho"), _RHO), 0.95)
    epsilon: float = scaled(EPSILON, lambda scale: max(squared(0.1 * scale.gradient), 1e-300))

    @override
    def step(self, objective: Objective, state: AdadeltaState, k: int) -> AdadeltaState:
        floor = root(self.epsilon)
        rms_gradient = blended_root(state.rms_gradient, state.gradient, self.rho)
        ratio = np.hypot(state.rms_update, floor) / np.hypot(rms_gradient, floor)
        update = ratio * state.gradient
        x = state.x - self.learning_rate * update
        rms_update = blended_root(state.rms_update, update, self.rho)
        return AdadeltaState(x, objective.gradient(x), rms_gradient, rms_update, update)

    @override
    def update_rule(self, objective: Objective) -> Iterator[str]:
        yield "a ← ρa + (1 - ρ)g^2"
        yield r"d = \frac{\sqrt{u + ε}}{\sqrt{a + ε}} g"
        yield "u ← ρu + (1 - ρ)d^2"
        yield MOVE + "ηd"

    @override
    def values(self, before: AdadeltaState, after: AdadeltaState, k: int) -> Values:
        a, u = after.rms_gradient**2, after.rms_update**2
        return {"ρ": self.rho, "ε": self.epsilon, "a": a, "d": after.update, "u": u}


class RMSPropState(NamedTuple):
    x: Array
    gradient: Array
    rms_gradient: Array
    mean_gradient: Array
    velocity: Array


@dataclass(frozen=True)
class RMSProp(LearningRateSolver[RMSPropState]):
    """RMSProp (Tieleman and Hinton, 2012) divides g by its recent root mean square.

    PyTorch starts a at 0, and keeps η out of v and ε out of the root.
    """

    name = "rmsprop"
    family = Family.ADAPTIVE
    title = tr_lazy("RMSProp")
    help = tr_lazy(
        "Divides by the recent size of each gradient, so every coordinate moves at about the same "
        "pace. It crosses plateaus well, and jitters around a minimum instead of settling."
    )
    library_defaults: ClassVar[Values] = {"initial_accumulator": 1.0, "epsilon": 1e-10}

    learning_rate: float = scaled(RATE, lambda scale: 0.025 * scale.distance)
    decay: float = setting(fraction(tr_lazy("decay"), _RHO), 0.9)
    momentum: float = setting(MOMENTUM, 0.0)
    centered: bool = setting(
        Switch(tr_lazy("centred"), tr_lazy("Divide by the gradient's spread.")), False
    )
    # With η/√ε below 2/L, a run that has converged stays there.
    epsilon: float = scaled(
        EPSILON, lambda s: squared(s.stable_gradient / 60) or 1e-10 * squared(s.gradient)
    )
    initial_accumulator: float = scaled(ACCUMULATOR, lambda scale: min(1, squared(scale.gradient)))

    @override
    def start(self, objective: Objective, x: Array) -> RMSPropState:
        zeros, first = np.zeros_like(x), root(self.initial_accumulator)
        return RMSPropState(x, objective.gradient(x), zeros + first, zeros, zeros)

    @override
    def step(self, objective: Objective, state: RMSPropState, k: int) -> RMSPropState:
        rms = blended_root(state.rms_gradient, state.gradient, self.decay)
        spread, mean = rms, state.mean_gradient
        if self.centered:
            mean = self.decay * mean + (1 - self.decay) * state.gradient
            spread = np.sqrt(np.maximum(rms - abs(mean), 0)) * np.sqrt(rms + abs(mean))
        push = state.gradient / np.hypot(spread, root(self.epsilon))
        velocity = self.momentum * state.velocity + self.learning_rate * push
        x = state.x - velocity
        return RMSPropState(x, objective.gradient(x), rms, mean, velocity)

    @override
    def update_rule(self, objective: Objective) -> Iterator[str]:
        yield "a ← ρa + (1 - ρ)g^2"
        if self.centered:
            yield "m ← ρm + (1 - ρ)g"
        divisor = "a - m^2 + ε" if self.centered else "a + ε"
        yield rf"v ← μv + \frac{{ηg}}{{\sqrt{{{divisor}}}}}"
        yield MOVE + "v"

    @override
    def values(self, before: RMSPropState, after: RMSPropState, k: int) -> Values:
        settings = {"ρ": self.decay, "μ": self.momentum, "ε": self.epsilon}
        mean = {"m": after.mean_gradient} if self.centered else {}
        return settings | mean | {"a": after.rms_gradient**2, "v": after.velocity}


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
