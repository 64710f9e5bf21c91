"""Solvers with a rate for each coordinate. The rules are those of TensorFlow's v1 optimizers.

A sum of squares a is kept as its root and grown with `hypot`, so that gradients of any size
neither overflow nor vanish when squared.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np

from descent_lab.core.basics.arrays import Array
from descent_lab.core.basics.settings import Number, Switch, scaled, setting
from descent_lab.core.problems.base import Problem, Scale
from descent_lab.core.solvers.base import RATE, Solver, fraction, given, shown
from descent_lab.core.solvers.fixed_rate import MOMENTUM

ACCUMULATOR = Number(
    "first sum", "Where the sum of squared gradients starts.", 0, excluded=(0,), logarithmic=True
)
EPSILON = Number(
    "epsilon", "ε: keeps the divisor away from zero.", 0, excluded=(0,), logarithmic=True
)
MEMORY = "the share of its average squared gradient that it keeps at each step."


def root(square: Any) -> Any:
    """Never quite zero, even of a default that has underflowed."""
    return square**0.5 + 1e-300


def squared(size: float) -> float:
    return min(size * size, 1e300)


def blended_root(old: Array, new: Array, keep: Any) -> Array:
    """√(keep·old² + (1 − keep)·new²)."""
    blend: Array = np.hypot(keep**0.5 * old, (1 - keep) ** 0.5 * new)
    return blend


class Accumulated(NamedTuple):
    x: Array
    gradient: Array
    root_sum: Array


@dataclass(frozen=True)
class Accumulating:
    """The settings of Adagrad and of the solvers built on it."""

    learning_rate: float = scaled(RATE, lambda scale: 0.4 * scale.distance)
    initial_accumulator: float = scaled(ACCUMULATOR, lambda scale: 0.1 * squared(scale.gradient))

    def first_root_sum(self, x: Array) -> Array:
        first: Array = np.zeros_like(x) + root(self.initial_accumulator)
        return first


@dataclass(frozen=True)
class Adagrad(Accumulating, Solver[Accumulated]):
    """Duchi, Hazan and Singer (2011). PyTorch starts a at 0 and adds an ε instead."""

    name = "adagrad"
    title = "Adagrad"
    help = (
        "Slows each coordinate by all the gradient it has seen so far. It shines when coordinates "
        "differ in scale or are seldom active, but its steps only ever shrink."
    )

    def start(self, problem: Problem, x: Array) -> Accumulated:
        return Accumulated(x, problem.gradient(x), self.first_root_sum(x))

    def step(self, problem: Problem, state: Accumulated) -> Accumulated:
        root_sum = np.hypot(state.root_sum, state.gradient)
        x = state.x - self.learning_rate * (state.gradient / root_sum)
        return Accumulated(x, problem.gradient(x), root_sum)

    def explain(self, problem: Problem, before: Accumulated, after: Accumulated) -> list[str]:
        return [
            given(η=self.learning_rate),
            f"a ← a + g^{{2}},  {shown('√a', after.root_sum)}",
            "x_{k+1} = x_{k} − ηg/√a",
        ]


class Balanced(NamedTuple):
    x: Array
    gradient: Array
    typical_gradient: Array
    typical_update: Array
    update: Array


@dataclass(frozen=True)
class Adadelta(Solver[Balanced]):
    """Zeiler (2012), whose paper has no η."""

    name = "adadelta"
    title = "Adadelta"
    help = (
        "Sizes each step by the ratio of its recent steps to its recent gradients. It needs "
        "little tuning, but starts slowly: ε sets the size of the first steps."
    )

    # The rate makes up for an ε that is too large for a double.
    learning_rate: float = scaled(RATE, lambda s: max(1, s.gradient / 1e152) / s.curvature)
    rho: float = setting(fraction("rho", f"ρ: {MEMORY}"), 0.95)
    epsilon: float = scaled(EPSILON, lambda scale: max(squared(0.1 * scale.gradient), 1e-300))

    def start(self, problem: Problem, x: Array) -> Balanced:
        zeros = np.zeros_like(x)
        return Balanced(x, problem.gradient(x), zeros, zeros, zeros)

    def step(self, problem: Problem, state: Balanced) -> Balanced:
        floor = root(self.epsilon)
        typical_gradient = blended_root(state.typical_gradient, state.gradient, self.rho)
        ratio = np.hypot(state.typical_update, floor) / np.hypot(typical_gradient, floor)
        update = ratio * state.gradient
        x = state.x - self.learning_rate * update
        typical_update = blended_root(state.typical_update, update, self.rho)
        return Balanced(x, problem.gradient(x), typical_gradient, typical_update, update)

    def explain(self, problem: Problem, before: Balanced, after: Balanced) -> list[str]:
        return [
            given(η=self.learning_rate, ρ=self.rho),
            "a ← ρa + (1 − ρ)g^{2}",
            f"d = g√(u + ε)/√(a + ε),  {shown('d', after.update)}",
            "u ← ρu + (1 − ρ)d^{2}",
            "x_{k+1} = x_{k} − ηd",
        ]


class Smoothed(NamedTuple):
    x: Array
    gradient: Array
    typical_gradient: Array
    mean_gradient: Array
    velocity: Array


@dataclass(frozen=True)
class RMSProp(Solver[Smoothed]):
    """Tieleman and Hinton (2012). PyTorch starts a at 0, and keeps η out of v and ε out of √."""

    name = "rmsprop"
    title = "RMSProp"
    help = (
        "Divides by the recent size of each gradient, so every coordinate moves at about the same "
        "pace. It crosses plateaus well, and jitters around a minimum instead of settling."
    )

    learning_rate: float = scaled(RATE, lambda scale: 0.01 * scale.distance)
    decay: float = setting(fraction("decay", f"ρ: {MEMORY}"), 0.9)
    momentum: float = setting(MOMENTUM, 0.0)
    centered: bool = setting(Switch("centred", "Divide by the gradient's spread."), False)
    epsilon: float = scaled(EPSILON, lambda scale: 1e-10 * squared(scale.gradient))
    initial_accumulator: float = scaled(ACCUMULATOR, lambda scale: min(1, squared(scale.gradient)))

    @classmethod
    def suited_to(cls, scale: Scale, chosen: Mapping[str, Any]) -> Self:
        # TensorFlow always starts a at 1, and a rate chosen by hand must act as it does there.
        as_tensorflow = {"initial_accumulator": 1.0} if "learning_rate" in chosen else {}
        return super().suited_to(scale, as_tensorflow | dict(chosen))

    def start(self, problem: Problem, x: Array) -> Smoothed:
        zeros = np.zeros_like(x)
        return Smoothed(
            x, problem.gradient(x), zeros + root(self.initial_accumulator), zeros, zeros
        )

    def step(self, problem: Problem, state: Smoothed) -> Smoothed:
        typical = blended_root(state.typical_gradient, state.gradient, self.decay)
        spread, mean = typical, state.mean_gradient
        if self.centered:
            mean = self.decay * mean + (1 - self.decay) * state.gradient
            spread = np.sqrt(np.maximum(typical - abs(mean), 0)) * np.sqrt(typical + abs(mean))
        push = state.gradient / np.hypot(spread, root(self.epsilon))
        velocity = self.momentum * state.velocity + self.learning_rate * push
        x = state.x - velocity
        return Smoothed(x, problem.gradient(x), typical, mean, velocity)

    def explain(self, problem: Problem, before: Smoothed, after: Smoothed) -> list[str]:
        mean = ["m ← ρm + (1 − ρ)g"] if self.centered else []
        divisor = "a − m^{2} + ε" if self.centered else "a + ε"
        return [
            given(η=self.learning_rate, ρ=self.decay, μ=self.momentum),
            "a ← ρa + (1 − ρ)g^{2}",
            *mean,
            f"v ← μv + ηg/√({divisor}),  {shown('v', after.velocity)}",
            "x_{k+1} = x_{k} − v",
        ]


class Moments(NamedTuple):
    x: Array
    gradient: Array
    velocity: Array
    typical_gradient: Array
    updates: int = 0
    step_length: float = 0.0


@dataclass(frozen=True)
class Adam(Solver[Moments]):
    """Kingma and Ba (2015). Their paper and PyTorch add ε after correcting the bias."""

    name = "adam"
    title = "Adam"
    help = (
        "Momentum and RMSProp together, corrected for their cold start. It forgives a poor rate "
        "and noisy gradients, which makes it the usual choice for neural networks."
    )

    learning_rate: float = scaled(RATE, lambda scale: 0.03 * scale.distance)
    beta1: float = setting(fraction("β₁", "β₁: the memory of its average gradient."), 0.9)
    beta2: float = setting(fraction("β₂", f"β₂: {MEMORY}"), 0.999)
    epsilon: float = scaled(EPSILON, lambda scale: 1e-8 * scale.gradient)

    def start(self, problem: Problem, x: Array) -> Moments:
        return Moments(x, problem.gradient(x), np.zeros_like(x), np.zeros_like(x))

    def step(self, problem: Problem, state: Moments) -> Moments:
        t = state.updates + 1
        velocity = self.beta1 * state.velocity + (1 - self.beta1) * state.gradient
        typical = blended_root(state.typical_gradient, state.gradient, self.beta2)
        step_length = self.learning_rate * (1 - self.beta2**t) ** 0.5 / (1 - self.beta1**t)
        x = state.x - step_length * (velocity / (typical + self.epsilon))
        return Moments(x, problem.gradient(x), velocity, typical, t, step_length)

    def explain(self, problem: Problem, before: Moments, after: Moments) -> list[str]:
        return [
            f"m ← β_{{1}}m + (1 − β_{{1}})g,  {shown('m', after.velocity)}",
            "v ← β_{2}v + (1 − β_{2})g^{2}",
            given(**{"α = η√(1 − β_{2}^{t})/(1 − β_{1}^{t})": after.step_length}),
            "x_{k+1} = x_{k} − αm/(√v + ε)",
        ]
