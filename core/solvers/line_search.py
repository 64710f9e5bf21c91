"""Joins a solver that chooses directions to the line search that the user picks."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, TypeVar

from typing_extensions import override

from descent_lab.core.basics.arrays import Array
from descent_lab.core.basics.language import tr_lazy
from descent_lab.core.basics.settings import nested
from descent_lab.core.problems.objective import Objective, Part
from descent_lab.core.solvers.base import Family, SearchedLine, Solver
from descent_lab.core.solvers.searches.base import LineSearch, SearchState
from descent_lab.core.solvers.searches.exact import ExactLineSearch
from descent_lab.core.solvers.searches.inexact import ArmijoSearch, WolfeSearch
from descent_lab.core.solvers.working import MOVE, NEXT, filled_in

LINE_SEARCHES = {
    "exact": ExactLineSearch,
    "armijo": ArmijoSearch,
    "wolfe": WolfeSearch,
    "none": LineSearch,
}

S = TypeVar("S", bound=SearchState)


def line_search_setting(default: str) -> Any:
    help = tr_lazy("How the step length α is found.")
    return nested(tr_lazy("line search"), help, LINE_SEARCHES, default)


@dataclass(frozen=True)
class LineSearchSolver(Solver[S]):
    """Such a solver chooses a direction, and leaves the step length to its line search."""

    family = Family.LINE_SEARCH

    line_search: LineSearch = line_search_setting("exact")  # noqa: RUF009 (it declares a field)

    @property
    @override
    def needs(self) -> tuple[Part, ...]:
        return super().needs + ((Part.LINE_CURVATURE,) if self.line_search.is_exact else ())

    @override
    def searched_line(self, before: S, after: S) -> SearchedLine | None:
        if not after.trials:
            return None
        direction, share = self.direction(before, after), self.line_search.c1 or None
        return SearchedLine(direction, after.step_length, after.trials, share)

    @override
    def found_no_bottom(self, state: S) -> bool:
        return state.step_length == math.inf

    def direction(self, before: S, after: S) -> Array:
        """Return the d of the step x − αd that leads from one state to the next."""
        return before.gradient

    def direction_rule(self, objective: Objective) -> Iterable[str]:
        """Yield the equations that give d, in LaTeX. With none, the direction is g."""
        return ()

    def explain_direction(self, objective: Objective, before: S, after: S) -> list[str]:
        """Write the same with one step's numbers."""
        rules = [*self.direction_rule(objective)]
        return rules and filled_in(rules, {"d": self.direction(before, after)})

    @override
    def update_rule(self, objective: Objective) -> Iterator[str]:
        rules = [*self.direction_rule(objective)]
        name = "d" if rules else "g"
        trial = f"x^{{(k)}} - α{name}"
        yield from (*rules, *self.line_search.conditions(objective, name, trial), NEXT + trial)

    @override
    def explain(self, objective: Objective, before: S, after: S, k: int) -> list[str]:
        working = self.explain_direction(objective, before, after)
        name, direction = "d" if working else "g", self.direction(before, after)
        search = self.line_search.explain(objective, before.x, direction, name, after)
        return [*working, search, f"{MOVE}α{name}"]
