"""Descent at one rate for all coordinates. The rules are those of TensorFlow's v1 optimizers."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from descent_lab.core.basics.arrays import Array
from descent_lab.core.basics.settings import Switch, scaled, setting
from descent_lab.core.problems.base import Problem
from descent_lab.core.solvers.base import RATE, Point, Solver, fraction, given, shown

MOMENTUM = fraction("momentum", "μ: the share of its velocity that it keeps at each step.")


@dataclass(frozen=True)
class GradientDescent(Solver[Point]):
    name = "gradient-descent"
    title = "Gradient descent"
    help = (
        "Takes a fixed multiple of the gradient. It is the cheapest step there is, safe at rate "
        "1/L, where L is the greatest curvature, and unstable past 2/L."
    )

    learning_rate: float = scaled(RATE, lambda scale: 1 / scale.curvature)

    def start(self, problem: Problem, x: Array) -> Point:
        return Point(x, problem.gradient(x))

    def step(self, problem: Problem, state: Point) -> Point:
        x = state.x - self.learning_rate * state.gradient
        return Point(x, problem.gradient(x))

    def explain(self, problem: Problem, before: Point, after: Point) -> list[str]:
        return [given(η=self.learning_rate), "x_{k+1} = x_{k} − ηg"]

    def stable_rate(self, curvature: float) -> float:
        return 2 / curvature

    def gap_bound(self, least: float, greatest: float, steps: Array) -> Array:
        factor = max(abs(1 - self.learning_rate * curvature) for curvature in (least, greatest))
        return np.power(factor, 2 * steps)


class Moving(NamedTuple):
    x: Array
    gradient: Array
    velocity: Array


@dataclass(frozen=True)
class Momentum(Solver[Moving]):
    """Polyak's heavy ball (1964), or Nesterov's method (1983).

    With `nesterov`, x is the look-ahead point of the textbook form, as in TensorFlow and PyTorch.
    """

    name = "momentum"
    title = "Momentum"
    help = (
        "Keeps rolling the way it was going, so that zigzags cancel and steady slopes add up. "
        "It shines in long narrow valleys, and overshoots before it settles."
    )

    learning_rate: float = scaled(RATE, lambda scale: 0.25 / scale.curvature)
    momentum: float = setting(MOMENTUM, 0.9)
    nesterov: bool = setting(Switch("Nesterov", "Look ahead along the velocity."), False)

    def start(self, problem: Problem, x: Array) -> Moving:
        return Moving(x, problem.gradient(x), np.zeros_like(x))

    def step(self, problem: Problem, state: Moving) -> Moving:
        velocity = self.momentum * state.velocity + state.gradient
        push = state.gradient + self.momentum * velocity if self.nesterov else velocity
        x = state.x - self.learning_rate * push
        return Moving(x, problem.gradient(x), velocity)

    def explain(self, problem: Problem, before: Moving, after: Moving) -> list[str]:
        return [
            given(η=self.learning_rate, μ=self.momentum),
            f"v ← μv + g,  {shown('v', after.velocity)}",
            "x_{k+1} = x_{k} − η" + ("(g + μv)" if self.nesterov else "v"),
        ]

    def stable_rate(self, curvature: float) -> Any:
        limit = 2 * (1 + self.momentum) / curvature
        return limit / (1 + 2 * self.momentum) if self.nesterov else limit
