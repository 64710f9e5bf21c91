"""The residual Mx − c of a least-squares problem, with its products arranged for speed."""

import math
from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np

from descent_lab.core.basics.arrays import EPSILON, Array, Matrix, norm, norms


def _sparse_product(matrix: Any) -> Callable[[Array], Array]:
    # On a small matrix, SciPy's checks in `@` take nearly half as long as the product does.
    times_vector = getattr(matrix, "_matmul_vector", matrix.__matmul__)
    return lambda x: times_vector(x) if x.ndim == 1 else (matrix @ x.T).T


class Linear:
    """Products take a vector, or a batch of them as rows."""

    times: Callable[[Array], Array]
    transposed_times: Callable[[Array], Array]

    def __init__(self, matrix: Matrix, target: Array) -> None:
        self.matrix, self.target = matrix, target
        if isinstance(matrix, np.ndarray):
            transposed = matrix.T
            self.times = lambda x: x.dot(transposed)
            self.transposed_times = lambda r: r.dot(matrix)
            self.work = matrix.size
        else:
            self.times = _sparse_product(matrix)
            self.transposed_times = _sparse_product(matrix.T.tocsr())
            self.work = 4 * matrix.nnz + sum(matrix.shape)

    def residual(self, x: Array) -> Array:
        residual = self.times(x)
        residual -= self.target
        return residual

    def noise_limit(self, residual: Array) -> float:
        """The most that rounding adds to the length of Mᵀ·residual."""
        return EPSILON * norm(residual) * norm(self._column_norms)

    def is_noise(self, gradient: Array, residual: Array) -> bool:
        """Whether that gradient, Mᵀ·residual, is no more than rounding error."""
        length = norm(residual)
        # An updated residual shrinks for ever, long after it has parted from the true one.
        if length < EPSILON**2 * norm(self.target):
            return True
        return norm(gradient / self._column_norms) <= EPSILON * length * math.sqrt(len(gradient))

    @cached_property
    def _column_norms(self) -> Array:
        if isinstance(self.matrix, np.ndarray):
            lengths = norms(self.matrix.T)
        else:
            lengths = np.sqrt(self.matrix.power(2).sum(axis=0))
        return np.maximum(lengths, np.finfo(float).tiny)
