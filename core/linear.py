"""The residual Mx − c of a least-squares problem, with its products arranged for speed."""

import math
from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np

from descent_lab.core.arrays import EPSILON, Array, Matrix, norm, norms


def _sparse_product(matrix: Any) -> Callable[[Array], Array]:
    return lambda x: (matrix @ x.T).T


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
        return self.times(x) - self.target

    def is_noise(self, gradient: Array, length: float, residual: Array) -> bool:
        """Whether Mᵀ·residual, of that length, is no more than its own rounding error."""
        noise = EPSILON * norm(residual)
        if length > noise * self._frobenius_norm:
            return False
        return norm(gradient / self._column_norms) <= noise * math.sqrt(len(gradient))

    @cached_property
    def _column_norms(self) -> Array:
        if isinstance(self.matrix, np.ndarray):
            lengths = norms(self.matrix.T)
        else:
            lengths = np.sqrt(self.matrix.power(2).sum(axis=0))
        return np.maximum(lengths, np.finfo(float).tiny)

    @cached_property
    def _frobenius_norm(self) -> float:
        return norm(self._column_norms)
