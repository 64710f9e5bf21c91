"""The products with A that every step of a linear problem needs, arranged for speed."""

import math
from collections.abc import Callable
from functools import cache, partial
from itertools import pairwise
from typing import Any, NamedTuple, Self

import numpy as np

from descent_lab.core.basics.arrays import EPSILON, Array, Matrix, norm
from descent_lab.core.basics.matrices import column_norms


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
