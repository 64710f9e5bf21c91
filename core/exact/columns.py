"""Keeps the products of a matrix's columns, for an active set that changes."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np

from descent_lab.core.basics.arrays import Array, Indices, Matrix
from descent_lab.core.basics.matrices import column_lengths, dense, gram
from descent_lab.core.basics.on_demand import Memo

_SMALL_WORK = 10**6
"""Up to this m·n², an SVD takes no time."""
_DENSE_SIDE = 1500
"""Up to so many columns, all their products are kept, and held densely."""
_SAFE_PIVOT = 1e-3
"""With unit columns and Cholesky's pivots above this, refinement mends what squaring loses."""
_SPARSE_DAMPING = 1e-14
_MAX_ITERATIONS = 1000
_MAX_BAND_ENTRIES = 2 * 10**7

Solve = Callable[[Array], Array]


class Columns:
    """Columns are a matrix M and a target c, with what is worth keeping from solve to solve."""

    def __init__(self, matrix: Matrix, target: Array) -> None:
        self.matrix, self.target = matrix, target
        self._last_solver = Memo[object, Solve | None](size=1)

    @cached_property
    def lengths(self) -> Array:
        """Return the length of each column, or 1 for a column of zeros."""
        return column_lengths(self.matrix)

    def residual(self, x: Array) -> Array:
        """Return Mx − c."""
        return np.asarray(self.matrix @ x - self.target)

    def gradient(self, x: Array) -> Array:
        """Return Mᵀ(Mx − c)."""
        return np.asarray(self.residual(x) @ self.matrix)

    def chosen(self, chosen: Indices) -> Array:
        """Return some of the columns, densely."""
        return dense(self._by_column[:, chosen])

    @cached_property
    def _by_column(self) -> Any:
        return self.matrix if isinstance(self.matrix, np.ndarray) else self.matrix.tocsc()

    @cached_property
    def _gram(self) -> Array:
        return gram(self._by_column)

    def gram_solver(self, chosen: Indices, ridge: Array, sizes: Array) -> Solve | None:
        """Return what solves the normal equations for unit columns, unless an SVD is better.

        The last one is kept, since the search for a nearby λ begins on the same columns.
        """
        if len(self.target) * len(chosen) ** 2 <= _SMALL_WORK:
            return None
        key = chosen.tobytes(), ridge.tobytes()
        return self._last_solver.get(key, lambda: self._factorise(chosen, ridge, sizes))

    def _factorise(self, chosen: Indices, ridge: Array, sizes: Array) -> Solve | None:
        from scipy.linalg.blas import dtrsv
        from scipy.linalg.lapack import dpotrf

        if len(self.lengths) <= _DENSE_SIDE:
            products = self._gram.take(chosen, axis=0).take(chosen, axis=1)
        else:
            part = self._by_column[:, chosen]
            if not isinstance(part, np.ndarray) and len(chosen) > _DENSE_SIDE // 5:
                return _sparse_solver(part * (1 / sizes), ridge / sizes**2)
            products = gram(part)
        products[np.diag_indices(len(chosen))] += ridge
        factor, has_failed = dpotrf(products.T, lower=True, clean=False, overwrite_a=True)
        if has_failed or not (factor.diagonal() > _SAFE_PIVOT * sizes).all():
            return None
        return lambda g: (
            sizes * dtrsv(factor, dtrsv(factor, g * sizes, lower=True), lower=True, trans=True)
        )


def _banded_solver(products: Any) -> Solve | None:
    """Factorise a narrow band, as a blur has, on which conjugate gradient would crawl."""
    from scipy.linalg.lapack import dpbtrf, dpbtrs

    size, depths = products.shape[0], products.row - products.col
    width, is_lower = int(depths.max()) + 1, depths >= 0
    if 2 * width > size or width * size > _MAX_BAND_ENTRIES:
        return None
    band = np.zeros((width, size), order="F")
    band[depths[is_lower], products.col[is_lower]] = products.data[is_lower]
    factor, has_failed = dpbtrf(band, lower=True, overwrite_ab=True)
    return None if has_failed else lambda gradient: dpbtrs(factor, gradient, lower=True)[0]


def _sparse_solver(unit: Any, ridge: Array) -> Solve:
    """Use conjugate gradient, which needs no memory for fill, until it proves too slow."""
    from scipy.sparse import diags_array
    from scipy.sparse.linalg import cg, splu

    products = (unit.T @ unit + diags_array(ridge + _SPARSE_DAMPING)).tocsc()
    if banded := _banded_solver(products.tocoo()):
        return banded
    factors: list[Any] = []

    def solve(gradient: Array) -> Array:
        if not factors:
            x, has_failed = cg(products, gradient, rtol=1e-10, maxiter=_MAX_ITERATIONS)
            if not has_failed:
                return np.asarray(x)
            factors.append(splu(products, "MMD_AT_PLUS_A", 0.0, options={"SymmetricMode": True}))
        return np.asarray(factors[0].solve(gradient))

    return solve
