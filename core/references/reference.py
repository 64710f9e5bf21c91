"""What runs are judged against, and what every way of finding it offers."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal, Self, TypeVar

import numpy as np

from descent_lab.core.basics.arrays import EPSILON, Array, norm, norms
from descent_lab.core.basics.errors import Progress, quietly
from descent_lab.core.basics.language import Words, tr, tr_lazy
from descent_lab.core.basics.notation import number
from descent_lab.core.basics.on_demand import Memo
from descent_lab.core.exact.programme import best_multipliers
from descent_lab.core.exact.result import Exact
from descent_lab.core.problems.objective import Objective
from descent_lab.core.problems.problem import Composition, Problem
from descent_lab.core.problems.proximal import Active
from descent_lab.core.references.fit import Fit

Kind = Literal["exact", "local", "approximate", "best-found"]


@dataclass(frozen=True, eq=False)
class Reference:
    """A reference holds the known minima, and says how far they can be trusted."""

    points: Array
    """One to a row, the lowest first."""
    objective: float
    kind: Kind = "exact"
    remarks: tuple[Words, ...] = ()
    row_space: Array | None = None
    """Where the minima form lines or planes: orthonormal rows along which x is determined."""
    gaps: Callable[[Array], Array] | None = None
    """Gives f − f(x*) at each row, where that can be found without cancellation."""

    @property
    def x(self) -> Array:
        return np.asarray(self.points[0])

    @property
    def label(self) -> str:
        """Return the word for how far x* can be trusted."""
        words = {"exact": tr("exact"), "approximate": tr("approximate")}
        return words.get(self.kind) or tr("best found")

    def marked(self, symbol: str = "x*") -> str:
        """Return a plot's label for x*. Whether a lower minimum may exist is said in the tables."""
        return symbol if self.kind == "local" else f"{self.label} {symbol}"

    @property
    def title(self) -> str:
        titles = {"exact": tr("Exact solution"), "approximate": tr("Approximate solution")}
        return titles.get(self.kind) or tr("Best minimum found")

    @property
    def is_unique(self) -> bool:
        """Say whether x* is the only known minimum, and so the one that errors are taken from."""
        return len(self.points) == 1 and self.row_space is None

    def with_remark(self, remark: Words) -> Self:
        return replace(self, remarks=(*self.remarks, remark))

    def distances(self, xs: Array) -> Array:
        """Return the distance from each row to the nearest minimum."""
        offsets = (xs - point for point in self.points)
        if self.row_space is not None:
            offsets = (offset @ self.row_space.T for offset in offsets)
        return np.asarray(np.min([norms(offset) for offset in offsets], axis=0))


def exact_at(
    objective: Objective,
    x: Array,
    remarks: tuple[Words, ...] = (),
    row_space: Array | None = None,
    value: float | None = None,
    multipliers: Array | None = None,
) -> Reference:
    """Describe a convex problem's minimum. Its f and its rows' multipliers may be known already."""
    value = float(objective.value(x)) if value is None else value
    return Reference(x[None], value, "exact", remarks, row_space, _gaps(objective, x, multipliers))


def approximate_at(objective: Objective, x: Array, accuracy: float) -> Reference:
    """Describe a minimum that has this bound on its relative error."""
    return Reference(x[None], float(objective.value(x)), "approximate", (on_accuracy(accuracy),))


def _gaps(
    objective: Objective, best: Array, multipliers: Array | None
) -> Callable[[Array], Array] | None:
    """Return f − f(x*) as a sum of terms that are none of them negative, so nothing cancels.

    They are how far the smooth part lies above its tangent, how far the lasso and the bounds lie
    above theirs, and each row's slack times its multiplier. At x* the tangents add up to nothing.
    """
    excess, proximal = objective.excess, objective.proximal
    if excess is None:
        return None
    if proximal is None:
        return lambda xs: excess(best, xs - best)
    region, weights, gradient = proximal.region, proximal.weights, objective.gradient(best)
    if multipliers is None:
        tight = region.tight_rows(best)
        multipliers = best_multipliers(region, weights, best, gradient, tight, np.ones(len(best)))
    pull = gradient + multipliers @ region.normals
    slopes = np.clip(-pull, *region.subgradients(weights, best))

    def gaps(xs: Array) -> Array:
        kinks = weights * (np.abs(xs) - np.abs(best)) - slopes * (xs - best)
        slack = region.slacks(xs) @ multipliers
        return np.asarray(excess(best, xs - best) + kinks.sum(axis=-1) + slack)

    return gaps


def active_at(objective: Objective, x: Array) -> list[Active]:
    """Return the constraints that are active at a minimum, with their multipliers if known."""
    proximal = objective.proximal
    if not (proximal and proximal.feasible):
        return []
    gradient = objective.gradient(x)
    # What the last digits of x could change is rounding, and no constraint's doing.
    if linear := objective.residual:
        lengths = linear.column_norms
        noise = 4 * EPSILON * lengths * (norm(linear.target) + norm(lengths * x))
    else:
        noise = np.abs(objective.gradient(x * (1 + 16 * EPSILON)) - gradient)
    active = proximal.feasible.active(x, gradient, proximal.weights, noise)
    if objective.excess:
        return active
    # At a kink of f its gradient is only one of many, and need not be the one that balances.
    sizes = norm(gradient) + norm(objective.gradient(x * (1 + 1e-8)) - gradient)
    if norm(proximal.optimality(x, gradient)) <= 1e-3 * sizes:
        return active
    return [each._replace(multiplier=math.nan) for each in active]


def rank_remarks(exact: Exact) -> Iterator[Words]:
    """Yield what has to be said of x* where A's rank is deficient or unknown."""
    if exact.row_space is not None:
        yield tr_lazy(
            "The solution is not unique: A has rank {rank:,}, and full rank is {columns:,}. "
            "x* is the one of least norm, and error is the distance to the nearest.",
            rank=exact.rank,
            columns=len(exact.x),
        )
    if not exact.shortest:
        yield tr_lazy(
            "A's rank is unclear, so that norm is taken with columns of unit length: shortening "
            "x* in the given units would spoil the fit."
        )
    if exact.rank is None:
        yield tr_lazy(
            "A is too large to find its rank and spectrum. If there are other solutions, x* is the "
            "one of least norm, and error is the distance to it alone."
        )


def on_accuracy(accuracy: float) -> Words:
    """Return what has to be said of an x* with this bound on its relative error."""
    if accuracy >= 1:
        return tr_lazy(
            "x* was found iteratively, and none of its digits is sure, so treat errors and gaps "
            "as rough."
        )
    return tr_lazy(
        "x* was found iteratively, with a relative error of about {error}.",
        error=number(accuracy, 1),
    )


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
