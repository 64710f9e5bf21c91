"""This module poses the problem of fitting a linear model under a loss other than the square."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from typing_extensions import override

from descent_lab.core.basics.arrays import Array, norm, norms
from descent_lab.core.basics.language import Words, tr_lazy
from descent_lab.core.basics.matrices import dense
from descent_lab.core.basics.progress import Progress
from descent_lab.core.exact.polyhedron import TIGHT
from descent_lab.core.references.newton import newton_minimum
from descent_lab.core.problems.composite import NOT_DIRECT
from descent_lab.core.problems.composite.terms import Terms
from descent_lab.core.problems.feasible import FeasibleSet
from descent_lab.core.problems.design import LinearFit
from descent_lab.core.problems.residuals import RowSum
from descent_lab.core.problems.system import rank_remarks
from descent_lab.core.problems.plane import Plane
from descent_lab.core.problems.problem import Evaluation, Problem
from descent_lab.core.references.reference import Reference
from descent_lab.core.problems.scale import ProblemScale, scale_from

_MOST_WORK, _NEARLY_DEPENDENT = 10**10, 1e-4
_NOT_FOUND = tr_lazy("Newton's method could not find x*, as A is too large or too ill-conditioned.")


class RowSumProblem(Problem):
    """This problem minimises a convex loss of each row. Its fit's x is NaN if it has no x*."""

    fit: LinearFit
    greatest_curvature = 1.0
    """The most that ρ″ can be."""

    def __init__(self, fit: LinearFit, total: RowSum, objective_text: Words) -> None:
        self.fit, self.observations, self._total = fit, fit.data, total
        exact = fit.system.exact
        # Along a line a convex f has one valley, so the stride has only to be of the right size.
        stride = (norm(fit.system.b) or 1.0) / (exact.largest_singular_value or 1.0)
        objective = total.objective(stride)._replace(penalised=fit.penalised)
        super().__init__(fit.names, objective, objective_text)
        self.stiffest_direction = exact.stiffest_direction
        self.facts, self.notices = fit.system.facts, fit.notices
        self.minimum_under = self._minimum_under
        self.why_no_minimum = None if self.fit.has_minimum else _NOT_FOUND

    @property
    @override
    def is_convex(self) -> bool:
        return True

    @override
    def random_start(self, generator: np.random.Generator) -> Array:
        spread = np.abs(self.fit.x if self.fit.has_minimum else self.fit.system.exact.x).max()
        return float(spread or 1.0) * super().random_start(generator)

    @override
    def scale(self, start: Array, batch_size: int | None) -> ProblemScale:
        curvature = self.greatest_curvature * self.fit.system.greatest_curvature(batch_size)
        return scale_from(self.objective.gradient(start), curvature)

    @override
    def reference(self, start: Array, method: str, progress: Progress) -> Reference | None:
        if not self.fit.has_minimum:
            return None
        x, exact = self.fit.x, self.fit.system.exact
        remarks = (*rank_remarks(exact), *self._remarks())
        value, gaps = float(self._total.value(x)), self._total.gaps_from(x)
        found = Reference(x[None], value, "exact", remarks, exact.row_space, gaps)
        return found if method == "auto" else found.with_remark(NOT_DIRECT)

    @override
    def evaluate(self, xs: Array) -> Evaluation:
        total = self._total

        def both(residuals: Array) -> Array:
            return np.column_stack([total.value_from(residuals), total.gradient_from(residuals)])

        found = total.in_blocks(both, xs)
        return Evaluation(found[:, 1:], {"objective": found[:, 0], **self.fit.measures(xs)})

    @override
    def heights_over(self, plane: Plane) -> Callable[[Array], Array]:
        anchor = self.fit.x if self.fit.has_minimum else np.zeros(self.size)
        return self._total.heights_over(plane, anchor)

    @override
    def reported(self, x: Array) -> Array:
        return self.fit.reported(x)

    @override
    def summary(self) -> dict[str, Any]:
        return self.fit.summary() | {"loss": self._total.loss.name}

    def _minimum_under(self, terms: Terms, progress: Progress) -> Array | None:
        """Search in other unknowns z, with x = Tz, where that keeps the Hessian's digits."""
        if (turn := self._better_unknowns(terms)) is None:
            return newton_minimum(terms.objective(), np.zeros(self.size), progress)
        total, feasible = replace(self._total, a=np.asarray(self._total.a @ turn)), terms.feasible
        turned = Problem(self.names, total.objective()._replace(penalised=self.fit.penalised), "")
        moved = feasible and FeasibleSet(feasible.constraints, self.size, lambda zs: zs @ turn.T)
        objective = terms._replace(smooth=turned, feasible=moved).objective()
        if (z := newton_minimum(objective, np.zeros(self.size), progress)) is None:
            return None
        rounding = TIGHT * np.abs(turn) @ np.abs(z)
        return feasible.region.snapped(turn @ z, rounding) if feasible else turn @ z

    def _better_unknowns(self, terms: Terms) -> Array | None:
        """Return a T that leaves the penalty as it is, and parts timestamps from a constant."""
        a, column, turn = self.fit.columns, self.fit.data.intercept_column(), np.eye(self.size)
        if column is not None and isinstance(a, np.ndarray):  # only the intercept need move
            turn[column] -= self.fit.penalised * a.mean(axis=0) / a[0, column]
            return turn
        is_small = a.shape[0] * self.size**2 <= _MOST_WORK
        if terms.ridge or terms.lasso or not is_small or self.fit.system.exact.rank != self.size:
            return None
        root = np.asarray(np.linalg.qr(dense(self._total.a), mode="r"))
        is_sound = (np.abs(root.diagonal()) > _NEARLY_DEPENDENT * norms(root.T)).all()
        return None if is_sound else np.linalg.inv(root)

    def _remarks(self) -> tuple[Words, ...]:
        return ()
