"""The products and solves with A that every step of a linear problem needs.

A solve forms AᵀA, so it squares the condition number just as a user's own loop would.
"""

import math
from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from itertools import pairwise
from typing import Any, NamedTuple, Self, cast

import numpy as np

from descent_lab.core.basics.arrays import (
    EPSILON,
    Array,
    Matrix,
    column_lengths,
    column_norms,
    gram,
    norm,
    stacked,
)


class LinearResidual(NamedTuple):
    """A linear residual is Mx − c. Its products take a vector, or many as rows."""

    times: Callable[[Array], Array]
    transposed_times: Callable[[Array], Array]
    target: Array
    column_norms: Array
    work: int
    """About how many multiplications a product takes."""
    matrix: Matrix
    columns: Callable[[], list[tuple[Any, Array]]]
    """Gives each column of `matrix`, as the rows that it fills and its values in them."""
    diagonal: Array | None = None
    """Under ridge, M is `matrix` with a diagonal matrix of these entries beneath it."""

    @classmethod
    def of(cls, matrix: Matrix, target: Array) -> Self:
        if isinstance(matrix, np.ndarray):
            transposed = matrix.T
            products = (lambda x: x.dot(transposed)), (lambda r: r.dot(matrix))
            work = matrix.size
        else:
            products = _sparse_product(matrix), _sparse_product(matrix.T.tocsr())
            work = 4 * matrix.nnz + sum(matrix.shape)
        columns = cache(partial(_columns, matrix))
        return cls(*products, target, column_norms(matrix), work, matrix, columns)

    def with_diagonal(self, diagonal: Array) -> Self:
        """Return the residual with diagonal·x appended, without storing the taller matrix."""
        rows, times, transposed_times = len(self.target), self.times, self.transposed_times
        return self._replace(
            times=lambda x: np.concatenate([times(x), diagonal * x], axis=-1),
            transposed_times=lambda r: transposed_times(r[..., :rows]) + diagonal * r[..., rows:],
            target=np.concatenate([self.target, np.zeros(len(diagonal))]),
            column_norms=np.hypot(self.column_norms, diagonal),
            diagonal=diagonal,
        )

    def at(self, x: Array) -> Array:
        """Return Mx − c."""
        residual = self.times(x)
        residual -= self.target
        return residual

    def noise_limit(self, residual: Array) -> float:
        """Return the most that rounding adds to the length of Mᵀ·residual."""
        return EPSILON * norm(residual) * norm(self.column_norms)

    def is_noise(self, gradient: Array, residual: Array) -> bool:
        """Say whether that gradient, Mᵀ·residual, is no more than rounding error."""
        length = norm(residual)
        # An updated residual shrinks for ever, long after it has parted from the true one.
        if length < EPSILON**2 * norm(self.target):
            return True
        return norm(gradient / self.column_norms) <= EPSILON * length * math.sqrt(len(gradient))

    def is_flat(self, direction: Array, image_norm: float) -> bool:
        """Say whether M·direction, which has that length, is no more than rounding error."""
        return image_norm <= 8 * len(direction) * EPSILON * norm(direction * self.column_norms)


def _columns(matrix: Matrix) -> list[tuple[Any, Array]]:
    if isinstance(matrix, np.ndarray):
        return [(slice(len(matrix)), column) for column in np.ascontiguousarray(matrix.T)]
    packed = matrix.tocsc()
    return [(packed.indices[i:j], packed.data[i:j]) for i, j in pairwise(packed.indptr)]


def _sparse_product(matrix: Any) -> Callable[[Array], Array]:
    return lambda x: matrix @ x if x.ndim == 1 else (matrix @ x.T).T


_FEW_DIAGONALS = 1.3
"""Storing whole diagonals pays while it takes less than so many times the nonzeros."""


class SymmetricForm(NamedTuple):
    """A symmetric form holds A and b, with the product that every step needs."""

    matrix: Matrix
    target: Array
    diagonal: Array
    times: Callable[[Array], Array]
    """Takes a vector, or many as rows."""
    work: int
    """About how many multiplications a product takes."""
    lower_solver: Callable[[], Callable[[Array], Array]]
    """Gives the function that solves with A's lower triangle, as Gauss-Seidel does."""

    @classmethod
    def of(cls, matrix: Matrix, target: Array) -> Self:
        if isinstance(matrix, np.ndarray):
            times, work = (lambda x: x.dot(matrix)), matrix.size
        else:
            times, work = partial(_sparse_times, _packed(matrix)), 3 * matrix.nnz
        lower = cache(partial(_lower_solver, matrix))
        return cls(matrix, target, matrix.diagonal().copy(), times, work, lower)

    def gradient(self, x: Array) -> Array:
        """Return Ax − b."""
        product = self.times(x)
        product -= self.target
        return product


def _sparse_times(matrix: Any, x: Array) -> Array:
    if x.ndim > 1 and len(x) ** 2 < x.shape[1]:  # transposing a few long rows costs more
        return np.array([matrix @ row for row in x])
    return np.asarray((matrix @ x.T).T)


def _lower_solver(matrix: Matrix) -> Callable[[Array], Array]:
    if isinstance(matrix, np.ndarray):
        from scipy.linalg import solve_triangular

        return lambda g: np.asarray(solve_triangular(matrix, g, lower=True, check_finite=False))
    from scipy.sparse import tril
    from scipy.sparse.linalg import splu

    return splu(tril(matrix, format="csc"), "NATURAL", diag_pivot_thresh=0).solve


def _packed(matrix: Any) -> Any:
    """Return a sparse matrix by its diagonals if it has few, as a grid's does."""
    entries = matrix.tocoo()
    count = np.count_nonzero(np.bincount(entries.col - entries.row + matrix.shape[0]))
    is_banded = count < 100 and count * matrix.shape[0] < _FEW_DIAGONALS * matrix.nnz
    return matrix.todia() if is_banded else matrix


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
