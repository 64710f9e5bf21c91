"""Solvers that can add penalties on ‖x‖₁ and ‖x‖², by the rules of TensorFlow's v1 optimizers."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from descent_lab.core.basics.arrays import Array
from descent_lab.core.basics.settings import Number, scaled, setting
from descent_lab.core.problems.base import Problem
from descent_lab.core.solvers.adaptive import Accumulated, Accumulating
from descent_lab.core.solvers.base import RATE, Point, Solver, given, shown

SHRINK = "shrink(u, c) moves each component of u toward zero by c."


def penalty(label: str, help: str) -> Any:
    return setting(Number(label, help, 0, logarithmic=True), 0.0)


def shrink(values: Array, by: Any) -> Array:
    """Soft thresholding."""
    shrunk: Array = np.sign(values) * np.maximum(np.abs(values) - by, 0)
    return shrunk


@dataclass(frozen=True)
class Penalties:
    l1: float = penalty("l1", "λ₁: pulls components to exactly zero.")
    l2: float = penalty("l2", "λ₂: pulls all components toward zero.")

    @property
    def is_penalised(self) -> bool:
        return bool(self.l1 or self.l2)

    def proximal_step(self, state: Point | Accumulated, rate: Any) -> Array:
        x: Array = shrink(state.x - rate * state.gradient, rate * self.l1) / (1 + rate * self.l2)
        return x

    def values(self, rate: float) -> str:
        return given(**{"η": rate, "λ_{1}": self.l1, "λ_{2}": self.l2})


@dataclass(frozen=True)
class ProximalGradientDescent(Penalties, Solver[Point]):
    """The exact proximal step for f + λ₁‖x‖₁ + ½λ₂‖x‖²."""

    name = "proximal-gradient-descent"
    title = "Proximal descent"
    help = (
        "A gradient step, then a pull toward zero. With l1 it solves the lasso and finds sparse "
        f"answers, and with l2 ridge regression. {SHRINK}"
    )

    learning_rate: float = scaled(RATE, lambda scale: 1 / scale.curvature)

    def start(self, problem: Problem, x: Array) -> Point:
        return Point(x, problem.gradient(x))

    def step(self, problem: Problem, state: Point) -> Point:
        x = self.proximal_step(state, self.learning_rate)
        return Point(x, problem.gradient(x))

    def explain(self, problem: Problem, before: Point, after: Point) -> list[str]:
        return [
            self.values(self.learning_rate),
            "x_{k+1} = shrink(x_{k} − ηg, ηλ_{1})/(1 + ηλ_{2})",
        ]

    def stable_rate(self, curvature: float) -> Any:
        return 2 / np.maximum(curvature - self.l2, 1e-300)


@dataclass(frozen=True)
class ProximalAdagrad(Penalties, Accumulating, Solver[Accumulated]):
    name = "proximal-adagrad"
    title = "Proximal Adagrad"
    help = (
        "Proximal descent with Adagrad's rate for each coordinate: for sparse answers when the "
        f"columns differ in scale. {SHRINK}"
    )

    def start(self, problem: Problem, x: Array) -> Accumulated:
        return Accumulated(x, problem.gradient(x), self.first_root_sum(x))

    def step(self, problem: Problem, state: Accumulated) -> Accumulated:
        root_sum = np.hypot(state.root_sum, state.gradient)
        x = self.proximal_step(state, self.learning_rate / root_sum)
        return Accumulated(x, problem.gradient(x), root_sum)

    def explain(self, problem: Problem, before: Accumulated, after: Accumulated) -> list[str]:
        return [
            self.values(self.learning_rate),
            f"a ← a + g^{{2}},  {shown('√a', after.root_sum)}",
            "h = η/√a",
            "x_{k+1} = shrink(x_{k} − hg, hλ_{1})/(1 + hλ_{2})",
        ]


class Averaged(NamedTuple):
    x: Array
    gradient: Array
    root_sum: Array
    gradient_sum: Array
    updates: int = 0


@dataclass(frozen=True)
class AdagradDA(Penalties, Accumulating, Solver[Averaged]):
    """Adagrad by dual averaging (Xiao, 2010). The start matters only through its gradient."""

    name = "adagrad-da"
    title = "Adagrad DA"
    help = (
        "Rebuilds x around the origin from the sum of all gradients so far. With l1 it gives very "
        f"sparse linear models, but it forgets where it started. {SHRINK}"
    )

    def start(self, problem: Problem, x: Array) -> Averaged:
        return Averaged(x, problem.gradient(x), self.first_root_sum(x), np.zeros_like(x))

    def step(self, problem: Problem, state: Averaged) -> Averaged:
        t, rate = state.updates + 1, self.learning_rate
        total = state.gradient_sum + state.gradient
        root_sum = np.hypot(state.root_sum, state.gradient)
        x = -rate * (shrink(total, t * self.l1) / (root_sum + t * rate * self.l2))
        return Averaged(x, problem.gradient(x), root_sum, total, t)

    def explain(self, problem: Problem, before: Averaged, after: Averaged) -> list[str]:
        return [
            self.values(self.learning_rate),
            f"s ← s + g,  {shown('s', after.gradient_sum)}",
            "a ← a + g^{2}",
            "x_{k+1} = −η shrink(s, tλ_{1})/(√a + tηλ_{2})",
        ]


class Leading(NamedTuple):
    x: Array
    gradient: Array
    root_sum: Array
    linear_term: Array


@dataclass(frozen=True)
class Ftrl(Penalties, Accumulating, Solver[Leading]):
    """Follow the regularised leader (McMahan and others, 2013). The paper has λ₂ for 2λ₂."""

    name = "ftrl"
    title = "Ftrl"
    help = (
        "Moves to the point that would have been best for all the gradients so far. It was made "
        f"for huge sparse models; from zero and with no penalty it is Adagrad. {SHRINK}"
    )

    l2_shrinkage: float = penalty("shrinkage", "λₛ: an l2 penalty that is added to the gradient.")
    learning_rate_power: float = setting(
        Number("power", "−p: how fast the rate decays. 0 keeps it fixed.", high=0), -0.5
    )
    beta: float = penalty("beta", "β: damps the first steps.")

    @property
    def is_penalised(self) -> bool:
        return super().is_penalised or bool(self.l2_shrinkage)

    def start(self, problem: Problem, x: Array) -> Leading:
        return Leading(x, problem.gradient(x), self.first_root_sum(x), np.zeros_like(x))

    def step(self, problem: Problem, state: Leading) -> Leading:
        rate, power = self.learning_rate, -2 * self.learning_rate_power
        root_sum = np.hypot(state.root_sum, state.gradient)
        weight = root_sum**power
        pull = 2 * self.l2_shrinkage - (weight - state.root_sum**power) / rate
        z = state.linear_term + state.gradient + pull * state.x
        x = -shrink(z, self.l1) / ((weight + self.beta) / rate + 2 * self.l2)
        return Leading(x, problem.gradient(x), root_sum, z)

    def explain(self, problem: Problem, before: Leading, after: Leading) -> list[str]:
        return [
            given(η=self.learning_rate),
            "a′ = a + g^{2}",
            f"z ← z + g + 2λ_{{s}}x − x(a′^{{p}} − a^{{p}})/η,  {shown('z', after.linear_term)}",
            "x_{k+1} = −shrink(z, λ_{1})/((a′^{p} + β)/η + 2λ_{2})",
        ]
