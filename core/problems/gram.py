"""Solves with AᵀA, as Newton's method does on a least-squares problem.

It forms AᵀA, so it squares the condition number just as a user's own loop would.
"""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, cast

import numpy as np

from descent_lab.core.basics.arrays import EPSILON, Array, Matrix, norm
from descent_lab.core.basics.matrices import column_lengths, column_norms, gram, stacked

MAX_SIDE = 5000
"""The side of the largest AᵀA or AAᵀ that is formed."""
_SMALL_SIDE = 500
"""Past this many columns, a wide matrix is solved through the smaller MMᵀ."""
_SAFE_PIVOT = 1e-4
"""Cholesky's pivots for unit columns stay far below this where the columns are dependent."""
_MAX_MISFIT = 1e-3
"""The share of a step's effect on the fit that shortening it may change."""
_BLOCK = 64
"""How many vectors are multiplied at once, which bounds the memory for a tall matrix."""


def gram_solver(matrix: Matrix) -> Callable[[Array], Array]:
    """Factorise once, and return the function that takes g and gives (MᵀM)⁺g."""
    rows, columns = matrix.shape
    if columns <= max(rows, _SMALL_SIDE):
        return _column_gram_solver(matrix)
    size = float(column_norms(matrix).max())
    unit: Any = matrix / size
    solve = _column_gram_solver(unit.T)
    return lambda gradient: unit.T @ solve(solve(unit @ (gradient / size))) / size


def ridge_solver(matrix: Matrix, weights: Array) -> Callable[[Array], Array]:
    """Do the same for MᵀM + diag(weights), where the weights are λ but for an intercept's 0."""
    (rows, columns), ridge = matrix.shape, float(weights.max())
    if columns <= max(rows, _SMALL_SIDE):
        return _column_gram_solver(stacked(matrix, np.sqrt(weights)))
    inner = _column_gram_solver(stacked(cast(Matrix, matrix.T), np.full(rows, ridge**0.5)))

    def uniform(gradient: Array) -> Array:  # Woodbury's identity
        return np.asarray(gradient - inner(np.asarray(matrix @ gradient)) @ matrix) / ridge

    # Sherman and Morrison's formula takes the intercept's λ away again.
    free = (weights == 0).astype(float)
    response = uniform(free)
    response *= ridge / (1 - ridge * (response @ free))
    return lambda gradient: (first := uniform(gradient)) + response * (first @ free)


def _column_gram_solver(matrix: Any) -> Callable[[Array], Array]:
    from scipy.linalg import cho_solve

    lengths = column_lengths(matrix)
    unit = matrix * (1 / lengths)
    products = gram(unit)
    with suppress(np.linalg.LinAlgError):
        factor = np.linalg.cholesky(products).T
        if factor.diagonal().min() > _SAFE_PIVOT:
            return lambda g: cho_solve((factor, False), g / lengths, check_finite=False) / lengths
    curvatures, axes = np.linalg.eigh(products)
    weak = curvatures <= 4 * len(products) * EPSILON * curvatures[-1]
    if weak.any():
        curvatures[weak], axes[:, weak] = _measured_again(unit, axes[:, weak])
    kept = curvatures > EPSILON  # any less is lost in rounding the Gram matrix's unit diagonal
    axes = axes / lengths[:, None]
    null_space = np.linalg.qr(axes[:, ~kept]).Q
    axes, curvatures = axes[:, kept], curvatures[kept]

    def solve(gradient: Array) -> Array:
        direction: Array = axes @ (gradient @ axes / curvatures)
        excess = null_space @ (direction @ null_space)
        # Where columns are only nearly dependent, the shortest step may not fit at all.
        is_idle = norm(matrix @ excess) <= _MAX_MISFIT * norm(matrix @ direction)
        return direction - excess if is_idle else direction

    return solve


def _measured_again(matrix: Any, axes: Array) -> tuple[Array, Array]:
    """Return MᵀM's curvatures and axes within the span of these, from products with M.

    The Gram matrix's own rounding can't tell its slightest curvatures from none at all.
    """
    blocks = np.array_split(axes, 1 + axes.shape[1] // _BLOCK, axis=1)
    images = np.hstack([matrix.T @ (matrix @ block) for block in blocks])
    curvatures, turn = np.linalg.eigh(axes.T @ images)
    return curvatures, axes @ turn
