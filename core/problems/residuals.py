"""This module sums a loss over the rows of a linear model, and offers the sum to solvers."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from descent_lab.core.basics.arrays import Array, Indices, Matrix, norm
from descent_lab.core.basics.language import tr_lazy
from descent_lab.core.basics.matrices import dense, gram, scaled_rows
from descent_lab.core.problems.gram import MAX_SIDE
from descent_lab.core.problems.loss import Loss
from descent_lab.core.problems.objective import MiniBatches, Objective, Part, Profile
from descent_lab.core.problems.plane import Plane

_AT_ONCE = 50_000
"""So many residuals stay in the processor's cache."""
_DAMPING = 0.01
_BINS = 8
"""Contours merge the rows into this many groups along each of three axes."""


@dataclass(frozen=True, eq=False)
class RowSum:
    """A row sum is f(x) = Σ cᵢ ρ(rᵢ), with the residuals r = factors·Ax − target.

    Its functions take a point, or many points as rows.
    """

    a: Matrix
    factors: Array
    target: Array
    counts: Array
    """c: how many times each row counts."""
    loss: Loss

    def residuals(self, x: Array) -> Array:
        """Return what the loss is taken of."""
        return np.asarray(self.factors * np.asarray(self.a @ x.T).T - self.target)

    def value(self, x: Array) -> Array:
        """Return f."""
        return self.in_blocks(self.value_from, x)

    def value_from(self, residuals: Array) -> Array:
        """Return f where the residuals are these."""
        return np.asarray(self.loss.value(residuals) @ self.counts)

    def gradient(self, x: Array) -> Array:
        """Return ∇f."""
        return self.in_blocks(self.gradient_from, x)

    def gradient_from(self, residuals: Array) -> Array:
        """Return ∇f where the residuals are these."""
        return np.asarray(self.a.T @ (self.loss.slope(residuals) * self._pulls).T).T

    def in_blocks(self, function: Callable[[Array], Any], x: Array) -> Array:
        """Return a function of the residuals, without holding those of many points at once."""
        size = max(_AT_ONCE // len(self.target), 16)
        if x.ndim == 1 or len(x) <= size:
            return np.asarray(function(self.residuals(x)))
        blocks = np.split(x, range(size, len(x), size))
        return np.concatenate([function(self.residuals(block)) for block in blocks])

    def gaps_from(self, best: Array) -> Callable[[Array], Array]:
        """Return f − f(x*) as a sum of terms that are none of them negative."""
        residuals, moved = self.residuals(best), replace(self, target=np.zeros(len(self.target)))

        def total(moves: Array) -> Array:
            return np.asarray(self.loss.excess(residuals, moves) @ self.counts)

        return lambda xs: moved.in_blocks(total, xs - best)

    def hessian_root(self, residuals: Array) -> Matrix:
        """Return the matrix R with H = RᵀR."""
        roots = np.sqrt(self.counts * self.loss.curvature(residuals)) * self.factors
        return scaled_rows(self.a, roots)

    def hessian_from(self, residuals: Array) -> Array:
        """Return H where the residuals are these."""
        return gram(self.hessian_root(residuals))

    def model_hessian(self, residuals: Array) -> Array:
        """Return H, with a little of reweighted least squares' curvature if it is singular.

        Where a robust loss is straight, Newton's step would otherwise have no end.
        """
        hessian, loss = self.hessian_from(residuals), self.loss
        if not loss.is_of_residuals or _is_definite(hessian):
            return hessian
        missing = self.counts * (loss.weights(residuals) - loss.curvature(residuals))
        return hessian + _DAMPING * gram(scaled_rows(self.a, np.sqrt(missing) * self.factors))

    def profile(self, x: Array, direction: Array) -> Profile:
        """Return f along x − αd, at the cost of one pass over the residuals for each α."""
        start, length = self.residuals(x), norm(direction)
        rates = self.factors * np.asarray(self.a @ (direction / length))
        counted = self.counts * rates

        def at(alpha: float) -> tuple[float, float, float]:
            residuals = start - alpha * length * rates
            return (
                float(self.value_from(residuals)),
                -float(self.loss.slope(residuals) @ counted),
                float(self.loss.curvature(residuals) * rates @ counted),
            )

        return at

    def objective(self, stride: float = 1.0) -> Objective:
        """Return the sum as solvers see it."""
        rows, columns = self.a.shape

        def hessian(x: Array) -> Array:
            return self.model_hessian(self.residuals(x))

        def batch_gradient(batch: Indices, x: Array) -> Array:
            return np.asarray(self.taking(batch).gradient(x) * (rows / len(batch)))

        return Objective(
            self.value,
            self.gradient,
            2 * self.a.size + 20 * rows,
            profile=self.profile,
            stride=stride,
            hessian=hessian if columns <= MAX_SIDE else None,
            mini_batches=MiniBatches(rows, batch_gradient),
            reasons={Part.HESSIAN: tr_lazy("A is too large to factorise.")},
        )

    def heights_over(self, plane: Plane, anchor: Array) -> Callable[[Array], Array]:
        """Return f over a plane. Many rows are merged, keeping f and its slope at `anchor`."""
        centre = plane.project(anchor)
        slopes = scaled_rows(np.asarray(self.a @ plane.axes.T), self.factors)
        target = -self.residuals(plane.lift(centre))
        whole = RowSum(slopes, np.ones(len(target)), target, self.counts, self.loss)
        merged, zero = whole._merged(), np.zeros(2)
        rise = whole.value(zero) - merged.value(zero)
        tilt = whole.gradient(zero) - merged.gradient(zero)
        return lambda places: merged.value(places - centre) + (places - centre) @ tilt + rise

    @cached_property
    def _pulls(self) -> Array:
        return self.counts * self.factors

    def taking(self, rows: Indices) -> Self:
        """Return the sum over some of the rows."""
        factors, target, counts = (part[rows] for part in (self.factors, self.target, self.counts))
        return replace(self, a=self.a[rows], factors=factors, target=target, counts=counts)

    def _merged(self) -> "RowSum":
        """Return a sum in two unknowns with each group of similar rows replaced by its mean."""
        if len(self.target) <= _BINS**3:
            return self
        rows = np.column_stack([dense(self.a), self.target])
        groups = np.zeros(len(rows), np.intp)
        for column in rows.T[::-1]:
            order = np.lexsort((column, groups))
            groups[order] = np.arange(len(rows)) * ((groups.max() + 1) * _BINS) // len(rows)
        counts = np.bincount(groups, self.counts).astype(float)
        means = np.array([np.bincount(groups, self.counts * each) / counts for each in rows.T])
        return RowSum(means[:2].T, np.ones(len(counts)), means[2], counts, self.loss)


@np.errstate(all="ignore")
def _is_definite(hessian: Array) -> bool:
    sizes = np.sqrt(hessian.diagonal())
    try:
        return bool(np.linalg.cholesky(hessian / sizes / sizes[:, None]).diagonal().min() > 1e-6)
    except np.linalg.LinAlgError:
        return False
