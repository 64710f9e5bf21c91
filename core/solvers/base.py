"""This module defines what a solver is: settings, and two pure functions."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, Generic, NamedTuple, Protocol, Self, TypeVar

from descent_lab.core.basics.arrays import Array
from descent_lab.core.basics.language import Words, tr_lazy
from descent_lab.core.basics.settings import Number, scaled, with_values
from descent_lab.core.problems.objective import Objective, Part
from descent_lab.core.problems.scale import Scale

RATE = Number(tr_lazy("rate"), tr_lazy("The learning rate η."), 0, excluded=(0,), logarithmic=True)


def fraction(label: Words, help: Words) -> Number:
    """Return a setting that runs from 0 up to, but not including, 1."""
    return Number(label, help, 0, 1, excluded=(1,))


class State(Protocol):
    """A state is a named tuple of all that a solver remembers. Views draw its `velocity`."""

    @property
    def x(self) -> Array:
        """Return the iterate."""

    @property
    def gradient(self) -> Array:
        """Return the gradient at the iterate."""


class GradientState(NamedTuple):
    """This is the state of a solver that remembers nothing."""

    x: Array
    gradient: Array


S = TypeVar("S", bound=State)


@dataclass(frozen=True)
class Solver(ABC, Generic[S]):
    """A solver steps from one state to the next. It never stops, measures or records.

    Its settings are its fields. `GradientDescent` is the shortest example.
    """

    name: ClassVar[str]
    title: ClassVar[Words]
    help: ClassVar[Words]
    takes_mini_batches: ClassVar[bool] = False
    """Whether it can work from a gradient that is another estimate at each step."""
    is_vectorised: ClassVar[bool] = False
    """Whether it can step many points as rows of x, with settings of that shape, as sweeps ask."""

    @classmethod
    def suited_to(cls, scale: Scale, chosen: Mapping[str, Any]) -> Self:
        """Return the solver with the settings chosen, and defaults that follow the problem."""
        return with_values(cls(), chosen, scale)

    @property
    def needs(self) -> tuple[Part, ...]:
        """List the optional parts of the objective that it uses."""
        return ()

    @abstractmethod
    def start(self, objective: Objective, x: Array) -> S:
        """Return the state at the start x."""

    @abstractmethod
    def step(self, objective: Objective, state: S, k: int) -> S:
        """Return the state that follows the one at step k, which counts from 0.

        It must change no array in place, and give the same result each time, because any step may
        be replayed. Plain descent is

            x = state.x - self.learning_rate * state.gradient
            return GradientState(x, objective.gradient(x))
        """

    @abstractmethod
    def explain(self, objective: Objective, before: S, after: S, k: int) -> list[str]:
        """Write the update as equations in LaTeX with its numbers, by way of `working`.

        g is the gradient at x^{(k)}. The last equation gives x^{(k+1)}, and its value is added.
        """

    def is_at_rest(self, state: S) -> bool:
        """Say whether x, which has stopped, stays put even though the state goes on changing."""
        return False

    def stable_rate(self, curvature: float) -> Any:
        """Return the rate past which it diverges on a quadratic of that curvature, if known."""
        return None

    def gap_bound(self, least: float, greatest: float, steps: Array) -> Array | None:
        """Return theory's limit on the objective gap, as a share of the first, given μ and L."""
        return None

    @property
    def is_penalised(self) -> bool:
        """Say whether it minimises f plus a penalty, and so heads for another point than x*."""
        return False

    def optimality(self, objective: Objective, xs: Array, gradients: Array) -> Array:
        """Return the gradient, at each row, of the function that it really minimises."""
        return gradients


@dataclass(frozen=True)
class LearningRateSolver(Solver[S]):
    """Such a solver sizes its steps by a rate, and needs nothing but gradients.

    It works coordinate by coordinate, with `np.where` for `if`, so that sweeps can step many
    points at once.
    """

    takes_mini_batches = True
    is_vectorised = True

    learning_rate: float = scaled(RATE, lambda scale: 1 / scale.curvature)
