"""The one sum over data: a loss of each row's residual, for lines and curves alike."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache
from typing import Any, Self

import numpy as np

from descent_lab.core.basics.arrays import (
    Array,
    Indices,
    Matrix,
    column_norms,
    dense,
    gram,
    norm,
    scaled_rows,
    squares,
)
from descent_lab.core.basics.language import tr_lazy
from descent_lab.core.exact.result import Reduced
from descent_lab.core.problems.loss import SQUARED, Loss
from descent_lab.core.problems.model import Model
from descent_lab.core.problems.objective import MiniBatches, Objective, Part, Profile
from descent_lab.core.problems.products import MAX_SIDE, LinearResidual, gram_solver

_BLOCK = 2**15
"""So many residuals stay in the processor's cache."""
_MAX_SVD_WORK = 10**9
_DAMPING = 0.01
_FEW_ROWS, _EXTREME_ROWS = 300, 8
_TOO_LARGE = tr_lazy("A is too large to factorise.")


@dataclass(frozen=True, eq=False)
class Residuals:
    """The residuals r = scales·(model − b), and f = Σ counts·ρ(r) for the loss ρ.

    Its methods take one point, or many as rows, unless they say otherwise.
    """

    inputs: Matrix
    """The columns that the model reads."""
    b: Array
    model: Model | None = None
    """With none, the inputs are A and the model is Ax."""
    scales: Array | None = None
    loss: Loss = SQUARED
    counts: Array | None = None
    reduced: Reduced | None = None
    """For linear least squares: R and Qᵀb, where solvers step on those sooner than on A and b."""

    def on_rows(self, rows: Indices) -> Self:
        scales, counts = (
            each if each is None else each[rows] for each in (self.scales, self.counts)
        )
        inputs, b = self.inputs[rows], self.b[rows]
        return replace(self, inputs=inputs, b=b, scales=scales, counts=counts, reduced=None)

    def thinned(self, count: int = _FEW_ROWS) -> Self:
        """Return it on about so many rows: random ones, and the extremes of a narrow peak."""
        if len(self.b) <= count:
            return self
        rows = np.random.default_rng(0).choice(len(self.b), count, replace=False)
        order = np.argpartition(self.b, [_EXTREME_ROWS, -_EXTREME_ROWS])
        return self.on_rows(np.union1d(rows, [order[:_EXTREME_ROWS], order[-_EXTREME_ROWS:]]))

    def scaled(self, values: Array) -> Array:
        """Return a value for each row of data, weighted as the residuals are."""
        return values if self.scales is None else values * self.scales

    def counted(self, values: Array) -> Array:
        """Return a value for each row of data, as many times over as the row counts."""
        return values if self.counts is None else values * self.counts

    def predicted(self, x: Array, inputs: Matrix) -> Array:
        """Return the model's value on these rows."""
        if self.model:
            return self.model.values(x, np.asarray(inputs))
        return np.asarray(inputs @ x.T).T

    def at(self, x: Array) -> Array:
        """Return r."""
        return self.scaled(self.predicted(x, self.inputs) - self.b)

    def linearised(self, x: Array) -> tuple[Array, Any]:
        """Return r and its Jacobian. A linear model's is one matrix for all the points."""
        residuals, slopes = self.with_slopes(x)
        return residuals, self.weighted(slopes)

    def with_slopes(self, x: Array) -> tuple[Array, Any]:
        """Return r and the model's own Jacobian, which is not weighted."""
        if self.model is None:
            return self.at(x), self.inputs
        values, slopes = self.model.linearised(x, np.asarray(self.inputs))
        return self.scaled(values - self.b), slopes

    def weighted(self, slopes: Any) -> Any:
        """Return the model's Jacobians, or columns of them, as those of r."""
        return slopes if self.scales is None else _times_rows(slopes, self.scales)

    def reweighted(self, x: Array) -> tuple[Array, Array]:
        """Return the r and the Jacobian of the least-squares problem with the same gradient."""
        residuals, jacobian = self.linearised(x)
        if self.loss == SQUARED:
            return residuals, dense(jacobian)
        roots = np.sqrt(self.loss.weights(residuals))
        return residuals * roots, _times_rows(dense(jacobian), roots)

    def total(self, residuals: Array) -> Array:
        losses = self.loss.value(residuals)
        return np.asarray(losses.sum(axis=-1) if self.counts is None else losses @ self.counts)

    def gradient_from(self, residuals: Array, slopes: Any) -> Array:
        """Return ∇f, given what `with_slopes` gives."""
        pulls = self.scaled(self.counted(self.loss.slope(residuals)))
        if slopes.ndim == 2:
            return np.asarray(slopes.T @ pulls.T).T
        return np.asarray((pulls[..., None, :] @ slopes)[..., 0, :])

    def value(self, x: Array) -> Array:
        return self.in_blocks(lambda xs: self.total(self.at(xs)), x)

    def gradient(self, x: Array) -> Array:
        return self.in_blocks(lambda xs: self.gradient_from(*self.with_slopes(xs)), x)

    def hessian_root(self, residuals: Array, slopes: Any, damping: float = 0.0) -> Any:
        """Return the R whose RᵀR is the Hessian at one point, but for the model's own `bend`.

        Where the loss is straight, `damping` lends it a share of reweighted least squares' curve.
        """
        curvatures = self.loss.curvature(residuals)
        if damping:
            curvatures = np.maximum(curvatures, damping * self.loss.weights(residuals))
        return scaled_rows(slopes, self.scaled(np.sqrt(self.counted(curvatures))))

    def bend(self, x: Array, residuals: Array) -> Array:
        """Return the rest of a curve's Hessian at one point: Σ ρ′(r)·∇²r."""
        assert self.model
        pulls = self.scaled(self.loss.slope(residuals))
        return self.model.curvature(x, np.asarray(self.inputs), pulls)

    def hessian(self, x: Array) -> Array:
        """Return the Hessian at one point, damped where a robust line's step would have no end."""
        residuals, slopes = self.with_slopes(x)
        hessian = gram(self.hessian_root(residuals, slopes))
        if self.model:
            return hessian + self.bend(x, residuals)
        if self.loss.is_robust and not _is_definite(hessian):
            return gram(self.hessian_root(residuals, slopes, _DAMPING))
        return hessian

    def profile(self, x: Array, direction: Array) -> Profile:
        """Return f along the line from one point against a direction."""
        length, loss = norm(direction), self.loss
        unit = -direction / length
        if self.model is None:  # two products then serve for the whole line
            start, straight = self.at(x), self.scaled(self.predicted(unit, self.inputs))

        def at(alpha: float) -> tuple[float, float, float]:
            if self.model is None:
                residuals, rates, bends = start + alpha * length * straight, straight, None
            else:
                taylor = self.model.along(x - alpha * direction, unit, np.asarray(self.inputs))
                taylor[0] -= self.b
                residuals, rates, bends = self.scaled(taylor)
            pulls = self.counted(loss.slope(residuals))
            curvature = (self.counted(loss.curvature(residuals)) * rates) @ rates
            if bends is not None:
                curvature += pulls @ bends
            return float(self.total(residuals)), float(pulls @ rates), float(curvature)

        return at

    def leverage(self, x: Array) -> Array:
        """Return how far r moves for a unit change in each unknown, at one point."""
        lengths = column_norms(self.linearised(x)[1])
        return np.where(lengths <= np.finfo(float).tiny, 0.0, lengths)

    def in_blocks(self, function: Callable[[Array], Any], x: Array) -> Array:
        """Apply a function of points to so few at a time that memory stays small."""
        if x.ndim == 1:
            return np.asarray(function(x))
        points = x.reshape(-1, x.shape[-1])
        count = max(1 if self.model else 16, _BLOCK // len(self.b))
        firsts = range(0, max(1, len(points)), count)
        results = np.concatenate([function(points[first : first + count]) for first in firsts])
        return results.reshape(*x.shape[:-1], *results.shape[1:])

    def objective(self) -> Objective:
        """Return the sum as solvers see it."""
        rows, columns = self.inputs.shape

        def batch_gradient(batch: Indices, x: Array) -> Array:
            return np.asarray(self.on_rows(batch).gradient(x) * (rows / len(batch)))

        batches = MiniBatches(rows, batch_gradient)
        if self.reduced:
            return _quadratic(*self.reduced)._replace(mini_batches=batches)
        whole = Objective(self.value, self.gradient, profile=self.profile, mini_batches=batches)
        if self.model:
            # An operation on an array takes as long as many of a matrix's multiplications.
            work = 8 * self.model.work * (rows + 500)
            return whole._replace(work=work, hessian=self.hessian, linearised=self.reweighted)
        can_reweight = self.loss.is_of_residuals and _has_quick_svd(self.inputs)
        parts = [Part.HESSIAN, Part.JACOBIAN] if self.loss.is_of_residuals else [Part.HESSIAN]
        return whole._replace(
            work=2 * self.inputs.size + 20 * rows,
            hessian=self.hessian if columns <= MAX_SIDE else None,
            linearised=self.reweighted if can_reweight else None,
            excess=self._excess,
            reasons=dict.fromkeys(parts, _TOO_LARGE),
        )

    def _excess(self, x: Array, moves: Array) -> Array:
        residuals = self.at(x)

        def total(block: Array) -> Any:
            changes = self.scaled(self.predicted(block, self.inputs))
            return self.counted(self.loss.excess(residuals, changes)).sum(axis=-1)

        return self.in_blocks(total, moves)


def _quadratic(matrix: Matrix, target: Array, offset: float) -> Objective:
    """Return the fast path, which is ½‖matrix·x − target‖² + offset."""
    residual = LinearResidual.of(matrix, target)
    times, transposed_times = residual.times, residual.transposed_times
    suspect = 1e-12 * norm(residual.column_norms)
    suspect *= suspect
    solver = cache(lambda: gram_solver(matrix))

    def curvature_along(direction: Array) -> float:
        image = times(direction)
        curvature: float = image.dot(image)
        # Rounding can leave a gradient in the null space, where a step would have no end.
        is_suspect = curvature <= suspect * direction.dot(direction)
        return math.inf if is_suspect and residual.is_flat(direction, norm(image)) else curvature

    def linearised(x: Array) -> tuple[Array, Array]:
        return residual.at(x), dense(matrix)

    return Objective(
        lambda x: 0.5 * squares(residual.at(x)) + offset,
        lambda x: transposed_times(times(x) - target),
        residual.work,
        curvature_along,
        hessian=(lambda x: gram(matrix)) if matrix.shape[1] <= MAX_SIDE else None,
        hessian_solve=(lambda x, g: solver()(g)) if min(matrix.shape) <= MAX_SIDE else None,
        residual=residual,
        linearised=linearised if _has_quick_svd(matrix) else None,
        excess=lambda x, moves: 0.5 * squares(times(moves)),
        reasons=dict.fromkeys((Part.HESSIAN, Part.JACOBIAN), _TOO_LARGE),
    )


def _has_quick_svd(matrix: Matrix) -> bool:
    rows, columns = map(int, matrix.shape)
    return rows * columns * min(rows, columns) <= _MAX_SVD_WORK and columns <= MAX_SIDE // 5


def _times_rows(jacobians: Any, factors: Array) -> Any:
    if isinstance(jacobians, np.ndarray):
        return (jacobians.mT * factors[..., None, :]).mT
    return scaled_rows(jacobians, factors)


@np.errstate(all="ignore")
def _is_definite(hessian: Array) -> bool:
    sizes = np.sqrt(hessian.diagonal())
    try:
        return bool(np.linalg.cholesky(hessian / sizes / sizes[:, None]).diagonal().min() > 1e-6)
    except np.linalg.LinAlgError:
        return False
