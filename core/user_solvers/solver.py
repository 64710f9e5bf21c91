"""A solver whose steps come from outside, and where such a one comes from."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, NamedTuple, Self

from typing_extensions import override

from descent_lab.core.basics.arrays import Array
from descent_lab.core.basics.errors import Progress
from descent_lab.core.basics.language import Words
from descent_lab.core.basics.stored import Table
from descent_lab.core.problems.objective import Objective
from descent_lab.core.problems.problem import Problem
from descent_lab.core.solvers.base import GradientState, Solver
from descent_lab.core.solvers.working import worked
from descent_lab.core.user_solvers.supervision import Supervised

Step = tuple[Array, int, int, int]
"""An iterate, with the evaluations of f, the gradient and the Hessian made so far."""


class Feed(NamedTuple):
    """A feed gives one run's iterates, once."""

    start: Array
    steps: Supervised[Step]
    on_finishing: Words
    """What the outcome says if the steps run out."""


@dataclass(frozen=True)
class OwnSolver(Solver[GradientState]):
    """The user's own solver feeds iterates to a recording, since its steps can't be replayed."""

    is_replayable = False
    is_recorded_elsewhere: ClassVar[bool] = False
    """Whether another program found its iterates, and may have written them out short."""

    @abstractmethod
    def feed(self, problem: Problem, start: Array, objectives: Iterator[Objective]) -> Feed:
        """Begin a run, in which each step is taken on the next of `objectives`."""

    @override
    def step(self, objective: Objective, state: GradientState, k: int) -> GradientState:
        raise TypeError("These steps can only be read from their recording.")  # not words

    @override
    def explain(
        self, objective: Objective, before: GradientState, after: GradientState, k: int
    ) -> list[str]:
        return [worked("Δx", "", after.x - before.x), "x^{(k+1)} = x^{(k)} + Δx"]


class Origin(ABC):
    """An origin is an immutable description of where a run that is not built in comes from."""

    @abstractmethod
    def kind(self, name: str) -> type[Solver[Any]]:
        """Return the class of its solver of this name. This runs none of the user's code."""

    @abstractmethod
    def to_table(self, folder: Path) -> Table:
        """Return the keys that save it in the run's table, in an experiment in `folder`."""

    @property
    def paths(self) -> tuple[Path, ...]:
        return ()

    def has_changed(self) -> bool:
        """Say whether its files hold other content than was last read."""
        return False

    def obstacle(self, problem: Problem) -> str | None:
        """Return the reason that its runs can't take part, or None if they can."""
        return None

    def embedded(self) -> Self:
        """Return the origin with its data inside. Code is never put there."""
        return self

    def read(self, problem: Problem, start: Array, progress: Progress) -> list[Self]:
        """Return it as read for this problem: one origin for each run that it turns out to hold."""
        return [self]
