"""f(x) = ½‖Ax − b‖²."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from descent_lab.core.basics.arrays import Array, Indices, Matrix, norm, norms, squares
from descent_lab.core.basics.notation import counted, number
from descent_lab.core.basics.progress import Progress
from descent_lab.core.exact import direct
from descent_lab.core.exact.result import Exact, Reduced
from descent_lab.core.problems.base import Ability, Differentiable, Problem, Scale, Solution
from descent_lab.core.problems.plane import Plane
from descent_lab.core.problems.quadratic import ConstantCurvature
from descent_lab.core.problems.residual import Linear

FULL_DIGITS = 12
"""A direct method that gets fewer digits than this is said to have lost some."""
_GRAM_CONDITION = 1e3
"""Up to this condition number, rounding in AᵀA leaves ten digits even in the worst direction."""
_OFFSET_CONDITION = 1e5
"""Up to this one, A(x − x*) is as good as a residual to eleven digits."""


@dataclass(frozen=True, eq=False)
class LeastSquaresSolution(Solution):
    row_space: Array | None = None

    def offsets(self, xs: Array) -> Array:
        """From the nearest solution to each row."""
        offsets = xs - self.x
        return offsets if self.row_space is None else offsets @ self.row_space.T @ self.row_space

    def distances(self, xs: Array) -> Array:
        offsets = xs - self.x
        return norms(offsets if self.row_space is None else offsets @ self.row_space.T)


class LeastSquares(ConstantCurvature):
    """Solvers step on the reduced problem that the exact solve left, which has the same f."""

    objective_text = "½‖Ax − b‖^{2}"
    gradient_text = "A^{T}(Ax_{k} − b)"
    linear: Linear
    rows: int
    curvatures: tuple[float, float]

    def __init__(self, a: Matrix, b: Array, exact: Exact, names: tuple[str, ...] = ()) -> None:
        self.a, self.b, self.exact = a, b, exact
        self.rows, columns = a.shape
        self.names = names or tuple(f"x{index + 1}" for index in range(columns))
        self._step_on(exact.reduced)
        largest = exact.largest_singular_value
        smallest = largest / exact.condition if exact.condition else 0.0
        self.curvatures = (smallest * smallest, largest * largest)
        self.facts = (f"{self.rows:,} × {columns:,}",)
        if exact.rank is None:
            self.lacks = {Ability.NEWTON_STEP: "A is too large to factorise."}
        else:
            self.facts += (f"rank {exact.rank:,}",)
        if exact.condition is not None:
            shown = number(exact.condition, 4) if exact.condition < math.inf else "above 1e308"
            self.facts += (f"condition {shown}",)

    def _step_on(self, reduced: Reduced) -> None:
        self.linear = Linear(reduced.matrix, reduced.target)
        self.work = self.linear.work
        self._offset = reduced.offset
        self._least_residual = self.linear.residual(self.exact.x)
        self._gram: Array | None = None
        matrix = reduced.matrix
        if isinstance(matrix, np.ndarray) and self._is_within(_GRAM_CONDITION):
            # One product for a gradient in place of two. BLAS is quicker down the columns.
            self._gram = (matrix.T @ matrix).T

    def _is_within(self, condition: float) -> bool:
        """Whether x* is unique, A no worse conditioned than this, and AᵀA far from overflow."""
        exact = self.exact
        in_range = 1e-50 < exact.largest_singular_value < 1e50
        return exact.rank == self.size and in_range and (exact.condition or 0) <= condition

    def value(self, xs: Array) -> Array:
        values: Array = 0.5 * squares(self.linear.residual(xs)) + self._offset
        return values

    def gradient(self, x: Array) -> Array:
        if self._gram is None:
            return self.linear.transposed_times(self.linear.residual(x))
        gradient: Array = (x - self.exact.x).dot(self._gram)
        return gradient

    def curvature_along(self, direction: Array) -> float:
        if self._gram is None:
            left = right = self.linear.times(direction)
        else:
            left, right = direction, direction.dot(self._gram)
        curvature: float = left.dot(right)
        return curvature

    def measure(self, xs: Array) -> dict[str, Array]:
        """The gap is ½‖A(x − x*)‖², which does not cancel, wherever x* really is a minimum."""
        linear, measures = self.linear, {}
        if self._is_within(_OFFSET_CONDITION):
            images = linear.times(xs - self.exact.x)
            measures["gap"] = 0.5 * squares(images)
            objective = measures["gap"] + self._solution.objective
            gradients = linear.transposed_times(images)
        else:
            residuals = linear.residual(xs)
            objective = 0.5 * squares(residuals) + self._offset
            gradients = linear.transposed_times(residuals)
            if (self.exact.accuracy or 0) < 1e-8:
                measures["gap"] = 0.5 * squares(residuals - self._least_residual)
        return measures | {
            "objective": objective,
            "gradient_norm": norms(gradients),
            "residual_norm": np.sqrt(2 * objective),
        }

    def scale(self, start: Array, batch_size: int | None) -> Scale:
        distance = max(np.abs(self.exact.x).max(), np.abs(start - self.exact.x).max())
        curvature = self.curvatures[1]
        if batch_size:
            # A batch stands for all the rows, so one long row can make it far stiffer.
            dense = isinstance(self.a, np.ndarray)
            lengths = squares(self.a) if dense else self.a.power(2).sum(axis=1)  # type: ignore
            curvature += float(lengths.max()) * self.rows / batch_size
        return Scale(float(distance) or 1.0, min(curvature, 1e307) if curvature > 1e-307 else 1.0)

    def solution(self, start: Array) -> LeastSquaresSolution:
        return self._solution

    @cached_property
    def _solution(self) -> LeastSquaresSolution:
        exact = self.exact
        return LeastSquaresSolution(
            exact.x[None],
            0.5 * exact.residual_norm * exact.residual_norm,
            "exact" if exact.accuracy is None else "approximate",
            tuple(_remarks(exact)),
            exact.row_space,
        )

    def solution_by(self, method: str, start: Array, progress: Progress) -> Solution:
        if method == "auto":
            return self._solution
        x = direct.solve_directly(method, self.a, self.b, self.exact, progress)
        remarks, digits = self._solution.remarks, direct.correct_digits(x, self.exact.x)
        if digits < FULL_DIGITS:
            remarks += (
                f"{direct.METHODS[method].title} has lost digits: only about {digits:.0f} of 16 "
                "are right. The automatic method keeps them.",
            )
        objective = float(self.value(x[None])[0])
        return LeastSquaresSolution(x[None], objective, "exact", remarks, self.exact.row_space)

    def newton_direction(self, x: Array, gradient: Array) -> Array:
        # H⁺∇f is the way from the nearest solution, which spares squaring the condition number.
        return self._solution.offsets(x)

    def stiffest_direction(self) -> Array:
        return self.exact.stiffest_direction

    def relief(self, plane: Plane) -> Callable[[Array], Array]:
        centre = plane.project(self.exact.x)
        shape = np.linalg.qr(self.linear.times(plane.axes).T).R.T
        return lambda places: 0.5 * squares((places - centre) @ shape)

    def batch(self, rows: Indices) -> Differentiable:
        return _Batch(self.a[rows], self.b[rows], self.rows / len(rows))

    def without_shortcuts(self) -> Problem:
        return _Unreduced(self.a, self.b, self.exact, self.names)

    def summary(self) -> dict[str, Any]:
        return {"rows": self.rows, "rank": self.exact.rank, "condition": self.exact.condition}

    def image_coordinates(self, xs: Array) -> Array:
        """Each Ax as its part along Ax*, and the length of the rest."""
        images, best = self.linear.times(xs), self.linear.times(self.exact.x)
        axis = best / (norm(best) or 1.0)
        along = images @ axis
        return np.column_stack([along, norms(images - np.outer(along, axis))])


def _remarks(exact: Exact) -> Iterator[str]:
    if exact.row_space is not None:
        yield (
            f"The solution is not unique: A has rank {exact.rank:,} and "
            f"{counted(len(exact.x), 'column')}. x* is the one of least norm, and error is the "
            "distance to the nearest."
        )
    if not exact.shortest:
        yield (
            "A's rank is unclear, so that norm is taken with columns of unit length: shortening "
            "x* in the given units would spoil the fit."
        )
    if exact.accuracy is not None:
        trust = f"with a relative error of about {number(exact.accuracy, 1)}"
        if exact.accuracy >= 1:
            trust = "and none of its digits is sure, so treat errors and gaps as rough"
        yield (
            "A is too large to factorise, so its rank and spectrum are unknown. "
            f"x* was found iteratively, {trust}."
        )


@dataclass(frozen=True, eq=False)
class _Batch:
    a: Any
    """Dense or sparse."""
    b: Array
    weight: float
    """Makes the batch's gradient an unbiased estimate of the whole."""

    def gradient(self, x: Array) -> Array:
        residual = (self.a @ x.T).T - self.b
        gradient: Array = self.weight * (residual @ self.a)
        return gradient


class _Unreduced(LeastSquares):
    def _step_on(self, reduced: Reduced) -> None:
        super()._step_on(Reduced(self.a, self.b, 0.0))

    def _is_within(self, condition: float) -> bool:
        return False

    def newton_direction(self, x: Array, gradient: Array) -> Array:
        gram = self.a.T @ self.a
        hessian = gram if isinstance(gram, np.ndarray) else gram.toarray()
        direction: Array = np.linalg.lstsq(hessian, gradient)[0]
        return direction
