"""What a solver is: settings, and two pure functions."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any, ClassVar, Generic, NamedTuple, Protocol, Self, TypeVar

from descent_lab.core.basics.arrays import Array, norm
from descent_lab.core.basics.notation import number, point
from descent_lab.core.basics.settings import Number
from descent_lab.core.problems.base import Ability, Problem, Scale

RATE = Number("rate", "The learning rate η.", 0, excluded=(0,), logarithmic=True)


def fraction(label: str, help: str) -> Number:
    return Number(label, help, 0, 1, excluded=(1,))


class State(Protocol):
    """A named tuple. Views also look for `velocity`, to draw it."""

    @property
    def x(self) -> Array: ...

    @property
    def gradient(self) -> Array: ...


class Point(NamedTuple):
    """The state of a solver that remembers nothing."""

    x: Array
    gradient: Array


S = TypeVar("S", bound=State)


@dataclass(frozen=True)
class Solver(ABC, Generic[S]):
    """A solver that needs nothing but gradients must also work on a batch of points at once."""

    name: ClassVar[str]
    title: ClassVar[str]
    help: ClassVar[str]
    needs: ClassVar[tuple[Ability, ...]] = ()

    @classmethod
    def suited_to(cls, scale: Scale, chosen: Mapping[str, Any]) -> Self:
        """The solver with the settings chosen, and defaults that follow the problem's scale."""
        defaults = {f.name: f.metadata["scaled"](scale) for f in fields(cls) if f.kw_only}
        return cls(**(defaults | dict(chosen)))

    @abstractmethod
    def start(self, problem: Problem, x: Array) -> S: ...

    @abstractmethod
    def step(self, problem: Problem, state: S) -> S: ...

    @abstractmethod
    def explain(self, problem: Problem, before: S, after: S) -> list[str]:
        """The update as equations with its numbers, where g is the gradient at x_{k}."""

    def stable_rate(self, curvature: float) -> Any:
        """The rate past which it diverges on a quadratic of greatest curvature L, if known."""
        return None

    def gap_bound(self, least: float, greatest: float, steps: Array) -> Array | None:
        """Theory's limit on the objective gap, as a share of the first, given μ and L."""
        return None

    @property
    def is_penalised(self) -> bool:
        """Whether it minimises f plus a penalty, and so heads for another point than x*."""
        return False


def shown(symbol: str, vector: Array) -> str:
    """A short vector in full, or the length of a long one."""
    if len(vector) <= 3:
        return f"{symbol} = {point(vector)}"
    return f"‖{symbol}‖ = {number(norm(vector), 5)}"


def given(**values: float) -> str:
    return ",  ".join(f"{symbol} = {number(value, 5)}" for symbol, value in values.items())
