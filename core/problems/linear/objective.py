"""This module builds the objective ½‖Ax − b‖² from matrices and vectors alone."""

import math
from functools import cache

import numpy as np

from descent_lab.core.basics.arrays import Array, Indices, Matrix, norm, squares
from descent_lab.core.basics.language import tr_lazy
from descent_lab.core.basics.matrices import dense, gram
from descent_lab.core.problems.linear import hessian
from descent_lab.core.problems.objective import MiniBatches, Objective, Part
from descent_lab.core.problems.residual import LinearResidual

_MAX_SVD_WORK = 10**9


def least_squares_objective(matrix: Matrix, target: Array, offset: float = 0.0) -> Objective:
    """Return the objective ½‖matrix·x − target‖² + offset."""
    residual = LinearResidual.of(matrix, target)
    times, transposed_times = residual.times, residual.transposed_times
    suspect = 1e-12 * norm(residual.column_norms)
    suspect *= suspect
    gram_solver = cache(lambda: hessian.gram_solver(matrix))

    def value(x: Array) -> Array:
        values: Array = 0.5 * squares(residual.at(x)) + offset
        return values

    def gradient(x: Array) -> Array:
        return transposed_times(times(x) - target)

    def curvature_along(direction: Array) -> float:
        image = times(direction)
        curvature: float = image.dot(image)
        # Rounding can leave a gradient in the null space, where a step would have no end.
        is_suspect = curvature <= suspect * direction.dot(direction)
        return math.inf if is_suspect and residual.is_flat(direction, norm(image)) else curvature

    def hessian_solve(x: Array, gradient: Array) -> Array:
        return gram_solver()(gradient)

    def linearised(x: Array) -> tuple[Array, Array]:
        return residual.at(x), dense(matrix)

    is_small = math.prod(matrix.shape) * min(matrix.shape) <= _MAX_SVD_WORK
    return Objective(
        value,
        gradient,
        residual.work,
        curvature_along,
        hessian=(lambda x: gram(matrix)) if matrix.shape[1] <= hessian.MAX_SIDE else None,
        hessian_solve=hessian_solve if min(matrix.shape) <= hessian.MAX_SIDE else None,
        residual=residual,
        linearised=linearised if is_small and matrix.shape[1] <= hessian.MAX_SIDE // 5 else None,
        reasons=dict.fromkeys(
            (Part.HESSIAN, Part.JACOBIAN), tr_lazy("A is too large to factorise.")
        ),
    )


def row_batches(a: Matrix, b: Array) -> MiniBatches:
    """Return the estimates of the gradient that some rows of A and b give."""

    def gradient(rows: Indices, x: Array) -> Array:
        batch = a[rows]
        return np.asarray(((batch @ x.T).T - b[rows]) @ batch * (len(b) / len(rows)))

    return MiniBatches(len(b), gradient)
