"""This module multiplies by the matrix of ½xᵀAx − bᵀx, whose minimum solves Ax = b."""

from collections.abc import Callable
from functools import cache, partial
from typing import Any, NamedTuple, Self

import numpy as np

from descent_lab.core.basics.arrays import Array, Matrix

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
        """Arrange the product of a dense or sparse matrix for speed."""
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
