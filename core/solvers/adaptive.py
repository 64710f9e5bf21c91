"""The solvers with a rate for each coordinate, by TensorFlow's v1 rules.

A sum of squares a is kept as its root and grown with `hypot`, so that gradients of any size
neither overflow nor vanish when squared.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
from typing_extensions import override

from descent_lab.core.basics.arrays import Array
from descent_lab.core.basics.language import tr_lazy
from descent_lab.core.basics.settings import Number, Switch, scaled, setting
from descent_lab.core.problems.objective import Objective
from descent_lab.core.problems.scale import ProblemScale
from descent_lab.core.solvers.base import RATE, SCALED, Family, LearningRateSolver, S, fraction
from descent_lab.core.solvers.fixed_rate import MOMENTUM
from descent_lab.core.solvers.working import MOVE, given, worked


@dataclass(frozen=True)
class _Scalable(Number):
    @override
    def convert(self, value: Any) -> Any:
        return value if value == SCALED else super().convert(value)


ACCUMULATOR = _Scalable(
    tr_lazy("initial accumulator"),
    tr_lazy("Where the sum of squared gradients starts."),
    0,
    excluded=(0,),
    logarithmic=True,
)
EPSILON = _Scalable(
    tr_lazy("epsilon"),
    tr_lazy("ε: keeps the divisor away from zero."),
    0,
    excluded=(0,),
    logarithmic=True,
)


def with_library_defaults(chosen: Mapping[str, Any], **defaults: Any) -> dict[str, Any]:
    """Add TensorFlow's or PyTorch's defaults to a rate set by hand, so that it acts as there."""
    given = {**defaults, **chosen} if "learning_rate" in chosen else chosen
    return {key: value for key, value in given.items() if value != SCALED}


def root(square: Any) -> Any:
    """Return a square root that is never quite zero, even of a default that has underflowed."""
    return square**0.5 + 1e-300


def squared(size: float) -> float:
    """Return a square that stays within the range of a double."""
    return min(size * size, 1e300)


def blended_root(old: Array, new: Array, keep: Any) -> Array:
    """Return √(keep·old² + (1 − keep)·new²)."""
    blend: Array = np.hypot(keep**0.5 * old, (1 - keep) ** 0.5 * new)
    return blend


class AdagradState(NamedTuple):
    """Remembers the root of the sum of squared gradients."""

    x: Array
    gradient: Array
    root_sum: Array


@dataclass(frozen=True)
class AccumulatingSolver(LearningRateSolver[S]):
    """Such a solver divides by the root of all the squared gradients so far, as Adagrad does."""

    family = Family.ADAPTIVE

    learning_rate: float = scaled(RATE, lambda scale: scale.distance)
    initial_accumulator: float = scaled(ACCUMULATOR, lambda scale: 0.1 * squared(scale.gradient))

    @classmethod
    @override
    def suited_to(cls, scale: ProblemScale, chosen: Mapping[str, Any]) -> Self:
        return super().suited_to(scale, with_library_defaults(chosen, initial_accumulator=0.1))

    def first_root_sum(self, x: Array) -> Array:
        """Return the root of the sum before any gradient is added."""
        first: Array = np.zeros_like(x) + root(self.initial_accumulator)
        return first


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
        yield rf"a ← a + g^2,\quad {MOVE}\frac{{ηg}}{{\sqrt{{a}}}}"

    @override
    def explain(
        self, objective: Objective, before: AdagradState, after: AdagradState, k: int
    ) -> list[str]:
        return [
            given({"η": self.learning_rate}),
            worked("a", "← a + g^2", after.root_sum**2),
            r"x^{(k+1)} = x^{(k)} - \frac{ηg}{\sqrt{a}}",
        ]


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

    # The rate makes up for an ε that is too large for a double.
    learning_rate: float = scaled(RATE, lambda s: max(1, s.gradient / 1e152) / s.curvature)
    rho: float = setting(
        fraction(
            tr_lazy("rho"),
            tr_lazy("ρ: the share of its average squared gradient that it keeps at each step."),
        ),
        0.95,
    )
    epsilon: float = scaled(EPSILON, lambda scale: max(squared(0.1 * scale.gradient), 1e-300))

    @classmethod
    @override
    def suited_to(cls, scale: ProblemScale, chosen: Mapping[str, Any]) -> Self:
        return super().suited_to(scale, with_library_defaults(chosen, epsilon=1e-8))

    @override
    def start(self, objective: Objective, x: Array) -> AdadeltaState:
        zeros = np.zeros_like(x)
        return AdadeltaState(x, objective.gradient(x), zeros, zeros, zeros)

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
        yield r"a ← ρa + (1 - ρ)g^2,\quad d = \frac{\sqrt{u + ε}}{\sqrt{a + ε}} g"
        yield rf"u ← ρu + (1 - ρ)d^2,\quad {MOVE}ηd"

    @override
    def explain(
        self, objective: Objective, before: AdadeltaState, after: AdadeltaState, k: int
    ) -> list[str]:
        return [
            given({"η": self.learning_rate, "ρ": self.rho, "ε": self.epsilon}),
            worked("a", "← ρa + (1 - ρ)g^2", after.rms_gradient**2),
            worked("d", r"= \frac{\sqrt{u + ε}}{\sqrt{a + ε}} g", after.update),
            worked("u", "← ρu + (1 - ρ)d^2", after.rms_update**2),
            "x^{(k+1)} = x^{(k)} - ηd",
        ]

    @override
    def is_at_rest(self, state: AdadeltaState) -> bool:
        return not state.gradient.any()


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

    learning_rate: float = scaled(RATE, lambda scale: 0.025 * scale.distance)
    decay: float = setting(
        fraction(
            tr_lazy("decay"),
            tr_lazy("ρ: the share of its average squared gradient that it keeps at each step."),
        ),
        0.9,
    )
    momentum: float = setting(MOMENTUM, 0.0)
    centered: bool = setting(
        Switch(tr_lazy("centred"), tr_lazy("Divide by the gradient's spread.")), False
    )
    epsilon: float = scaled(EPSILON, lambda scale: 1e-10 * squared(scale.gradient))
    initial_accumulator: float = scaled(ACCUMULATOR, lambda scale: min(1, squared(scale.gradient)))

    @classmethod
    @override
    def suited_to(cls, scale: ProblemScale, chosen: Mapping[str, Any]) -> Self:
        chosen = with_library_defaults(chosen, initial_accumulator=1.0, epsilon=1e-10)
        # With η/√ε below 2/L, a run that has converged stays there.
        if "learning_rate" not in chosen and (settling := squared(scale.stable_gradient / 60)):
            chosen = {"epsilon": settling, **chosen}
        return super().suited_to(scale, chosen)

    @property
    @override
    def kept_velocity(self) -> float:
        return self.momentum

    @override
    def start(self, objective: Objective, x: Array) -> RMSPropState:
        zeros = np.zeros_like(x)
        return RMSPropState(
            x, objective.gradient(x), zeros + root(self.initial_accumulator), zeros, zeros
        )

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
        yield rf"v ← μv + \frac{{ηg}}{{\sqrt{{{divisor}}}}},\quad {MOVE}v"

    @override
    def explain(
        self, objective: Objective, before: RMSPropState, after: RMSPropState, k: int
    ) -> list[str]:
        mean = [worked("m", "← ρm + (1 - ρ)g", after.mean_gradient)] if self.centered else []
        divisor = "a - m^2 + ε" if self.centered else "a + ε"
        return [
            given(
                {"η": self.learning_rate, "ρ": self.decay, "μ": self.momentum, "ε": self.epsilon}
            ),
            worked("a", "← ρa + (1 - ρ)g^2", after.rms_gradient**2),
            *mean,
            worked("v", rf"← μv + \frac{{ηg}}{{\sqrt{{{divisor}}}}}", after.velocity),
            "x^{(k+1)} = x^{(k)} - v",
        ]

    @override
    def is_at_rest(self, state: RMSPropState) -> bool:
        return not state.gradient.any()
