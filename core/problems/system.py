"""This module holds A and b with their exact solution, for the views that draw them."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from descent_lab.core.basics.arrays import Array, Matrix, norm, norms, squares
from descent_lab.core.basics.language import Words, tr_lazy
from descent_lab.core.basics.notation import number
from descent_lab.core.basics.progress import Progress
from descent_lab.core.exact import direct
from descent_lab.core.exact.result import Exact
from descent_lab.core.references.reference import Reference

FULL_DIGITS = 12
"""A direct method that gets fewer digits than this is said to have lost some."""
_TRUSTED_ERROR = 1e-8
"""An x* with a larger relative error than this is not taken to be a minimum."""


@dataclass(frozen=True, eq=False)
class LinearSystem:
    """A linear system is A and b, with all that the exact solve found out about them."""

    a: Matrix
    b: Array
    exact: Exact

    @property
    def facts(self) -> tuple[Words, ...]:
        """Describe the size, the rank and the condition number, where they are known."""
        rank, condition = self.exact.rank, self.exact.condition
        facts: list[Words] = [f"{self.a.shape[0]:,} × {self.a.shape[1]:,}"]
        if rank is not None:
            facts.append(tr_lazy("rank {rank:,}", rank=rank))
        if condition == math.inf:
            facts.append(tr_lazy("condition above 1e308"))
        elif condition is not None:
            facts.append(tr_lazy("condition {condition}", condition=number(condition, 4)))
        return tuple(facts)

    def reference(self, method: str, progress: Progress) -> Reference:
        """Return x* as the automatic solve found it, or as a direct method finds it."""
        usual = self._reference
        if method == "auto":
            return usual
        x = direct.solve_directly(method, self.a, self.b, self.exact, progress)
        remarks, digits = usual.remarks, direct.correct_digits(x, self.exact.x)
        if digits < FULL_DIGITS:
            remarks += (
                tr_lazy(
                    "{method} has lost digits: only about {digits:.0f} of 16 are right. "
                    "The automatic method keeps them.",
                    method=direct.METHODS[method].title,
                    digits=digits,
                ),
            )
        objective = usual.objective + float(self._gaps(x[None])[0])
        return replace(usual, points=x[None], objective=objective, kind="exact", remarks=remarks)

    def greatest_curvature(self, batch_size: int | None) -> float:
        """Return the greatest curvature of ½‖Ax − b‖², or a bound on that of any batch."""
        a, largest = self.a, self.exact.largest_singular_value
        if not batch_size:
            return largest * largest
        # A batch stands for all the rows, so one long row can make it far stiffer.
        lengths = squares(a) if isinstance(a, np.ndarray) else a.power(2).sum(axis=1)
        return largest * largest + float(lengths.max()) * len(lengths) / batch_size

    def images(self, xs: Array) -> Array:
        """Return each Ax, turned so as to have as few components as A's reduced form has rows."""
        return np.asarray(self.exact.reduced.matrix @ xs.T).T

    @cached_property
    def projection(self) -> Array:
        """Return Ax*, the projection of b on the range of A."""
        return self.images(self.exact.x)

    def image_coordinates(self, xs: Array) -> Array:
        """Return each Ax as its part along Ax*, and the length of the rest."""
        images, best = self.images(xs), self.projection
        axis = best / (norm(best) or 1.0)
        along = images @ axis
        return np.column_stack([along, norms(images - np.outer(along, axis))])

    @cached_property
    def _reference(self) -> Reference:
        exact = self.exact
        return Reference(
            exact.x[None],
            0.5 * exact.residual_norm * exact.residual_norm,
            "exact" if exact.accuracy is None else "approximate",
            (*rank_remarks(exact), *accuracy_remarks(exact.accuracy)),
            exact.row_space,
            self._gaps if (exact.accuracy or 0) < _TRUSTED_ERROR else None,
        )

    def _gaps(self, xs: Array) -> Array:
        gaps: Array = 0.5 * squares(self.images(xs - self.exact.x))
        return gaps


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


def accuracy_remarks(accuracy: float | None) -> Iterator[Words]:
    """Yield what has to be said of an x* with this bound on its relative error, if any."""
    if accuracy is not None and accuracy >= 1:
        yield tr_lazy(
            "x* was found iteratively, and none of its digits is sure, so treat errors and gaps "
            "as rough."
        )
    elif accuracy is not None:
        yield tr_lazy(
            "x* was found iteratively, with a relative error of about {error}.",
            error=number(accuracy, 1),
        )
