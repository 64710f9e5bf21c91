"""What every way of finding x* offers."""

from collections.abc import Callable, Sequence
from typing import TypeVar

import numpy as np

from descent_lab.core.basics.arrays import Array
from descent_lab.core.basics.language import Words, tr_lazy
from descent_lab.core.basics.on_demand import Memo
from descent_lab.core.basics.progress import Progress, quietly
from descent_lab.core.problems.problem import Composition, Problem
from descent_lab.core.references.fit import Fit
from descent_lab.core.references.reference import Reference, active_at

T = TypeVar("T")
_REMEMBERED = 256
NOT_FOUND = tr_lazy(
    "No minimum was found. f may fall without end, or be least where it has no derivatives."
)


class Minima:
    """A problem's minima, each sought only once. This class knows of none, as for a network.

    It remembers its work, so it belongs to one thread. What it returns depends on the points given
    alone, never on what was asked before.
    """

    is_convex = False
    is_searched = False
    """Whether other points may lead to other minima."""
    why_none: Words | None = None
    """Once `reference` has found none: why, if that can be told."""
    is_separable = False
    """Whether that is because its classes can be told apart, which ridge mends."""

    def __init__(self, problem: Problem, smooth: "Minima | None" = None) -> None:
        self.problem, self._smooth = problem, smooth
        self._fit: Fit | None = None

    @property
    def smooth(self) -> "Minima":
        """Return those of the problem without its penalty and constraints."""
        return self._smooth or self

    def reference(
        self, points: Sequence[Array] = (), progress: Progress = quietly
    ) -> Reference | None:
        """Return the minima, with any that lie below the start and then the runs' ends."""
        return None

    def fit_at(self, x: Array | None) -> Fit | None:
        """Return a design's fit at x*. It is the same object for as long as x* stays put."""
        problem, whole = self.problem, Composition.of(self.problem)
        if problem.design is None:
            return None
        point = np.full(problem.size, np.nan) if x is None else x
        if self._fit is None or not np.array_equal(self._fit.x, point, equal_nan=True):
            active = [] if x is None else active_at(problem.objective, x)
            binding = [c for c, multiplier in active if multiplier or c.is_equality]
            self._fit = Fit(problem.design, point, whole.is_penalised, (*binding,), whole.feasible)
        return self._fit

    def remarks_at(self, x: Array) -> tuple[Words, ...]:
        """Return what there is to say of a curve's parameters at x*."""
        return tuple(fit.remarks()) if (fit := self.fit_at(x)) else ()


def remembered(below: Callable[[Array, Progress], T]) -> Callable[[Array, Progress], T]:
    """Keep what lies below each of the last few points, since a drag asks about many again."""
    known = Memo[bytes, T](size=_REMEMBERED)
    return lambda x, progress: known.get(x.tobytes(), lambda: below(x, progress))


class NoMinimum(Exception):
    """A convex problem has no minimum, or it can't be reached."""

    def __init__(self, reason: Words, is_separable: bool = False) -> None:
        super().__init__()
        self.reason, self.is_separable = reason, is_separable
