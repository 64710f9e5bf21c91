"""What a line search is, and where it lands."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar, NamedTuple, Protocol

from descent_lab.core.basics.arrays import EPSILON, Array, norm
from descent_lab.core.basics.language import Words, tr, tr_lazy
from descent_lab.core.basics.notation import tex_sentence
from descent_lab.core.problems.objective import Objective
from descent_lab.core.solvers.base import State


class Landing(NamedTuple):
    """A landing is the point that a line search chose, with what it learned on the way."""

    x: Array
    gradient: Array
    step_length: float = 0.0
    """α: 0 if nothing is lower that way, and ∞ if f falls without bound."""
    value: float | None = None
    """f at x, if the search had to work it out."""
    trials: tuple[float, ...] = ()
    """Each α that it tried, in order."""
    drop: float = 0.0
    """How far f fell, if the search had to work it out."""


class SearchState(State, Protocol):
    """The state of a solver with a line search begins with the fields of its last `Landing`."""

    @property
    def step_length(self) -> float: ...

    @property
    def value(self) -> float | None: ...

    @property
    def trials(self) -> tuple[float, ...]: ...


def is_settled(objective: Objective, state: State) -> bool:
    """Say whether a gradient worked out afresh from x is known to be only rounding error."""
    if objective.residual is None:
        return False
    lengths = objective.residual.column_norms
    size = norm(state.x * lengths) + norm(objective.residual.target)
    return norm(state.gradient / lengths) <= EPSILON * size * math.sqrt(len(lengths))


@dataclass(frozen=True)
class LineSearch:
    """A line search chooses the α of x − αd. Its fields become keys of each solver that uses it.

    This one always takes α = 1, and the others override it.
    """

    title: ClassVar[Words] = tr_lazy("no line search")
    is_exact: ClassVar[bool] = False
    c1 = 0.0
    """The share of the first slope that a step must earn, where that is a setting."""

    @property
    def is_safeguard(self) -> bool:
        """Say whether it keeps f from rising. If not, a solver drops its other safeguards too."""
        return type(self) is not LineSearch

    def search(
        self, objective: Objective, start: SearchState, d: Array, guess: float = 1.0
    ) -> Landing:
        """Go from `start` along −d. A search that is free to choose tries α = `guess` first."""
        x = start.x - d
        return Landing(x, objective.gradient(x), 1.0)

    def conditions(self, objective: Objective, name: str, trial: str) -> Iterator[str]:
        """Yield in LaTeX what α must meet, given the direction's name and the point x − αd."""
        yield "α = 1"

    def explain(
        self, objective: Objective, x: Array, d: Array, name: str, landing: SearchState
    ) -> str:
        """Write in LaTeX how α was chosen along the direction that is called `name`."""
        return tex_sentence(tr("${alpha},$ with no search", alpha="α = 1"))
