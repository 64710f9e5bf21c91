"""Joins a solver that chooses directions to the line search that the user picks."""

import math
from dataclasses import dataclass
from typing import TypeVar

from typing_extensions import override

from descent_lab.core.basics.arrays import Array
from descent_lab.core.basics.language import tr_lazy
from descent_lab.core.basics.settings import nested
from descent_lab.core.problems.objective import Objective, Part
from descent_lab.core.solvers.base import Family, SearchedLine, Solver
from descent_lab.core.solvers.searches.base import LineSearch, NoSearch, SearchState
from descent_lab.core.solvers.searches.exact import ExactLineSearch
from descent_lab.core.solvers.searches.inexact import ArmijoSearch, WolfeSearch
from descent_lab.core.solvers.working import NEXT

LINE_SEARCHES = {
    "exact": ExactLineSearch,
    "armijo": ArmijoSearch,
    "wolfe": WolfeSearch,
    "none": NoSearch,
}

S = TypeVar("S", bound=SearchState)


def line_search_setting(default: str) -> LineSearch:
    declared: LineSearch = nested(
        tr_lazy("line search"), tr_lazy("How the step length α is found."), LINE_SEARCHES, default
    )
    return declared


@dataclass(frozen=True)
class LineSearchSolver(Solver[S]):
    """Such a solver chooses a direction, and leaves the step length to its line search."""

    family = Family.LINE_SEARCH

    line_search: LineSearch = line_search_setting("exact")  # noqa: RUF009 (it declares a field)

    @property
    @override
    def needs(self) -> tuple[Part, ...]:
        return self.line_search.needs

    @override
    def searched_line(self, before: S, after: S) -> SearchedLine | None:
        if not after.trials:
            return None
        direction, share = self.direction(before, after), self.line_search.sufficient_decrease
        return SearchedLine(direction, after.step_length, after.trials, share)

    @override
    def found_no_bottom(self, state: S) -> bool:
        return state.step_length == math.inf

    def direction(self, before: S, after: S) -> Array:
        """Return the d of the step x − αd that leads from one state to the next."""
        return before.gradient

    def explain_search(self, objective: Objective, before: S, after: S, name: str) -> list[str]:
        """Write how α was chosen along the direction called `name`, and then the update."""
        direction = self.direction(before, after)
        return [
            self.line_search.explain(objective, before.x, direction, name, after),
            f"x^{{(k+1)}} = x^{{(k)}} - α{name}",
        ]

    def search_rule(self, objective: Objective, name: str) -> list[str]:
        """Write the same in general, with no step's numbers."""
        trial = f"x^{{(k)}} - α{name}"
        return [*self.line_search.conditions(objective, name, trial), NEXT + trial]
