"""Minimises a quadratic on a face, keeping the columns' products as the active set changes."""

from collections.abc import Callable
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from descent_lab.core.basics.arrays import (
    EPSILON,
    Array,
    Indices,
    Matrix,
    column_lengths,
    dense,
    gram,
    norm,
    norms,
)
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


_NEGLIGIBLE = 64 * EPSILON
"""Singular values below this are rounding, as the columns and the normals have unit length."""
_LEVEL = 1e-11
"""A flat direction is level if its slope is below this share of all the slopes."""
_SETTLED = 1e-9
"""After a correction this small, the next would be rounding."""


class FaceStep(NamedTuple):
    """A step leads to the minimum, unless it is a ray, along which f falls for ever."""

    change: Array
    is_ray: bool = False


class Face:
    """A face lets the `free` unknowns move, in any way that leaves each normal·x as it is."""

    def __init__(self, columns: Columns, ridge: Array, free: Indices, normals: Array) -> None:
        self._columns, self._ridge, self._free = columns, ridge[free], free
        self._sizes = np.hypot(columns.lengths[free], np.sqrt(self._ridge))
        scaled = normals[:, free] / self._sizes
        lengths = norms(scaled)
        lengths[lengths == 0] = 1.0
        left, values, right = np.linalg.svd(scaled / lengths[:, None], full_matrices=False)
        kept = values > _NEGLIGIBLE
        self._held = right[kept]
        """Orthonormal rows that span the normals."""
        self._inverse = left[:, kept] / values[kept] / lengths[:, None]

    def multipliers(self, gradient: Array) -> Array:
        """Return the μ that bring gradient + normalsᵀμ nearest to 0 in the free unknowns."""
        return np.asarray(-self._inverse @ (self._held @ (gradient[self._free] / self._sizes)))

    def multiplier_noise(self, noise: Array) -> Array:
        """Return how far the multipliers may be out, given the rounding in the gradient."""
        return norms(self._inverse) * norm(noise[self._free] / self._sizes)

    def closing(self, slacks: Array) -> Array:
        """Return the shortest move that adds these amounts to each normal·x."""
        return self._lifted(slacks @ self._inverse @ self._held)

    def step(self, x: Array, slopes: Array) -> FaceStep:
        """Return the way to the least ½‖Mx − c‖² + ½Σridgeⱼxⱼ² + slopesᵀx on the face."""
        free, columns = self._free, self._columns
        if len(self._held) == len(free):
            return FaceStep(np.zeros(len(x)))
        if self._gram_solver:
            change = np.zeros(len(x))
            for _ in range(3):
                gradient = columns.gradient(x + change) + slopes
                gradient[free] += self._ridge * (x + change)[free]
                change += (correction := self.correction(gradient))
                if norm(correction) <= _SETTLED * norm(change):
                    break
            return FaceStep(change)
        left, values, right = self._decomposition
        pull = slopes[free] / self._sizes
        flat = self._along(pull) - pull @ right.T @ right
        if len(values) + len(self._held) < len(free) and norm(flat) > _LEVEL * norm(pull):
            flat[np.abs(flat) < _LEVEL * norm(flat)] = 0
            return FaceStep(self._lifted(-flat), is_ray=True)
        # From the residual and not the gradient, so that the condition number isn't squared.
        residual = np.append(columns.residual(x), (np.sqrt(self._ridge) * x[free])[self._ridge > 0])
        return FaceStep(self._lifted(-(residual @ left + right @ pull / values) / values @ right))

    def correction(self, gradient: Array) -> Array:
        """Return Newton's step along the face, for a point at which the gradient is small."""
        if len(self._held) == len(self._free):
            return np.zeros(len(gradient))
        pull = gradient[self._free] / self._sizes
        if self._gram_solver:
            return self._lifted(-self._gram_solver(pull))
        _, values, right = self._decomposition
        return self._lifted(-(right @ pull / values**2) @ right)

    def flat_directions(self) -> Array:
        """Return orthonormal rows that span the moves along which the quadratic does not curve."""
        size = len(self._columns.lengths)
        if len(self._held) == len(self._free) or self._gram_solver:
            return np.empty((0, size))
        curved = np.vstack([self._held, self._decomposition[2]])
        rest = np.linalg.qr(curved.T, mode="complete").Q.T[len(curved) :]
        # Unknowns that take no part in a dependence must stay exactly as they are.
        rest = np.where(np.abs(rest) > _LEVEL, rest, 0.0) / self._sizes
        involved, flat = rest.any(axis=0), np.zeros((len(rest), size))
        flat[:, self._free[involved]] = np.linalg.qr(rest[:, involved].T).Q.T
        return flat

    def _along(self, scaled: Array) -> Array:
        return np.asarray(scaled - scaled @ self._held.T @ self._held)

    def _lifted(self, scaled: Array) -> Array:
        whole = np.zeros(len(self._columns.lengths))
        whole[self._free] = scaled / self._sizes
        return whole

    @cached_property
    def _gram_solver(self) -> Callable[[Array], Array] | None:
        solve = self._columns.gram_solver(self._free, self._ridge, self._sizes)
        if solve is None or not len(self._held):
            return solve
        images = np.array([solve(row) for row in self._held])
        shares = np.linalg.solve(self._held @ images.T, images)
        return lambda pull: self._along(solve(pull) - (images @ pull) @ shares)

    @cached_property
    def _decomposition(self) -> tuple[Array, Array, Array]:
        """Return the SVD of the unit columns along the face, without its flat directions."""
        below = np.diag(np.sqrt(self._ridge))[self._ridge > 0]
        unit = np.vstack([self._columns.chosen(self._free), below]) / self._sizes
        left, values, right = np.linalg.svd(self._along(unit), full_matrices=False)
        kept = values > _NEGLIGIBLE * values.max(initial=1.0)
        return left[:, kept], values[kept], self._along(right[kept])
