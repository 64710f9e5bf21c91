"""This module solves least squares on a changing choice of columns, as an active set needs."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from descent_lab.core.basics.arrays import EPSILON, Array, Indices, Matrix
from descent_lab.core.exact.rank import column_lengths
from descent_lab.core.exact.scaling import dense

_SMALL_WORK = 10**6
"""Up to this m·n², QR takes no time."""
_DENSE_SIDE = 1500
"""Up to so many columns, all their products are kept, and held densely."""
_SAFE_PIVOT = 1e-3
"""With unit columns and Cholesky's pivots above this, refinement mends what squaring loses."""
_SPARSE_DAMPING = 1e-14


@dataclass(frozen=True, eq=False)
class Columns:
    """Columns are a matrix M and a target c, with what is worth keeping from solve to solve."""

    matrix: Matrix
    target: Array

    @cached_property
    def lengths(self) -> Array:
        """Return the length of each column, or 1 for a column of zeros."""
        if isinstance(self.matrix, np.ndarray):
            return column_lengths(self.matrix)
        lengths = np.sqrt(self.matrix.power(2).sum(axis=0))
        return np.where(lengths > 0, lengths, 1.0)

    def residual(self, x: Array) -> Array:
        """Return Mx − c."""
        return np.asarray(self.matrix @ x - self.target)

    def gradient(self, x: Array) -> Array:
        """Return Mᵀ(Mx − c)."""
        return np.asarray(self.residual(x) @ self.matrix)

    def chosen(self, chosen: Indices) -> Array:
        """Return some of the columns, densely."""
        return dense(self._by_column[:, chosen])

    def minimise(self, chosen: Indices, slopes: Array, ridge: Array) -> Array:
        """Return the z with the least ½‖Mz − c‖² + ½Σridgeⱼzⱼ² + slopesᵀz, on the chosen columns.

        Where they are dependent and there is no least, z lies far out along the way down.
        """
        if not len(chosen):
            return np.empty(0)
        sizes = np.hypot(self.lengths[chosen], np.sqrt(ridge))
        if not (solve := self.gram_solver(chosen, ridge, sizes)):
            unit = self.chosen(chosen) / sizes
            return _by_qr(unit, self.target, slopes / sizes, np.sqrt(ridge) / sizes) / sizes
        x = np.zeros(len(self.lengths))
        for _ in range(3):
            gradient = self.gradient(x)[chosen] + ridge * x[chosen] + slopes
            x[chosen] -= solve(gradient / sizes) / sizes
        return x[chosen]

    @cached_property
    def _by_column(self) -> Any:
        return self.matrix if isinstance(self.matrix, np.ndarray) else self.matrix.tocsc()

    @cached_property
    def _gram(self) -> Array:
        return dense(self._by_column.T @ self._by_column)

    def gram_solver(
        self, chosen: Indices, ridge: Array, sizes: Array
    ) -> Callable[[Array], Array] | None:
        """Factorise the normal equations for unit columns, unless QR is quick or needed."""
        if len(self.target) * len(chosen) ** 2 <= _SMALL_WORK:
            return None
        from scipy.linalg import cho_solve, cholesky

        if len(self.lengths) <= _DENSE_SIDE:
            gram = self._gram[chosen][:, chosen]
        else:
            part = self._by_column[:, chosen]
            if not isinstance(part, np.ndarray) and len(chosen) > _DENSE_SIDE // 5:
                return _sparse_solver(part * (1 / sizes), ridge / sizes**2)
            gram = dense(part.T @ part)
        gram[np.diag_indices(len(chosen))] += ridge
        try:
            factor = cholesky(gram.T, overwrite_a=True, check_finite=False)
        except np.linalg.LinAlgError:
            return None
        if not (factor.diagonal() > _SAFE_PIVOT * sizes).all():
            return None
        return lambda g: cho_solve((factor, False), g * sizes, check_finite=False) * sizes


def _by_qr(unit: Array, target: Array, slopes: Array, roots: Array) -> Array:
    from scipy.linalg import solve_triangular

    # The floor keeps R invertible, and is no more than rounding does to a column.
    below = np.diag(np.maximum(roots, EPSILON))
    block = np.block([[unit, target[:, None]], [below, np.zeros((len(below), 1))]])
    triangle = np.asarray(np.linalg.qr(block, mode="r"))[: len(below)]
    r, rotated = triangle[:, :-1], triangle[:, -1]
    pull = solve_triangular(r, slopes, trans="T", check_finite=False)
    return np.asarray(solve_triangular(r, rotated - pull, check_finite=False))


def _sparse_solver(unit: Any, ridge: Array) -> Callable[[Array], Array]:
    from scipy.sparse import diags_array
    from scipy.sparse.linalg import splu

    gram = (unit.T @ unit + diags_array(ridge + _SPARSE_DAMPING)).tocsc()
    return splu(gram, "MMD_AT_PLUS_A", 0.0, options={"SymmetricMode": True}).solve
