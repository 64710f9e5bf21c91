"""This module finds the minimum of a loss that is summed over the rows of a linear model."""

from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache

import numpy as np

from descent_lab.core.basics.arrays import Array, norms
from descent_lab.core.basics.progress import Progress
from descent_lab.core.exact.estimates import Covariance
from descent_lab.core.exact.result import Exact
from descent_lab.core.references.newton import newton_minimum
from descent_lab.core.problems.gram import MAX_SIDE
from descent_lab.core.problems.residuals import RowSum
from descent_lab.core.problems.objective import Objective

_UNEVEN = 1e3
_MODERATE = 1e100
_STALE = 0.02
"""While no row's curvature has changed by this share, the last Hessian serves as well."""


class Coordinates:
    """These are unknowns z in which A's columns are nearly orthonormal, if those of x are not.

    Newton's method forms AᵀDA, which in x would square the condition number and lose digits.
    """

    def __init__(self, total: RowSum, exact: Exact) -> None:
        self._exact, self._basis = exact, None
        self.total = total
        """The same sum as a function of z."""
        covariance = Covariance.of(exact)
        self.whitening = covariance.root if covariance else None
        """W such that the columns of AW are orthonormal in z, where A could be factorised."""
        if covariance and not _is_well_conditioned(exact):
            self._basis, self.whitening = covariance.root, np.eye(covariance.root.shape[1])
            self.total = replace(total, a=np.asarray(total.a @ self._basis))

    def of(self, x: Array) -> Array:
        """Return the z that gives the same residuals as x."""
        if self._basis is None or self._exact.factor is None:
            return x
        factor = self._exact.factor
        return np.linalg.solve(factor @ self._basis, factor @ x).astype(float)

    def x_at(self, z: Array) -> Array:
        """Return the x that gives the same residuals as z: the shortest, if there are many."""
        x, row_space = z if self._basis is None else self._basis @ z, self._exact.row_space
        return x @ row_space.T @ row_space if row_space is not None and self._exact.shortest else x


def minimum_from(
    total: RowSum,
    start: Array,
    progress: Progress,
    watch: Callable[[Array, Array], None] | None = None,
) -> Array | None:
    """Return the minimum to rounding, by Newton's method, or None if that finds none.

    `watch` is shown the residuals and the Hessian along the way, and may raise to end the search.
    """
    if total.a.shape[1] > MAX_SIDE:
        return None
    last: list[Array] = []

    @lru_cache(1)
    def residuals_at(point: bytes) -> Array:
        return total.residuals(np.frombuffer(point))

    def hessian(z: Array) -> Array:
        residuals = residuals_at(z.tobytes())
        curvatures = total.loss.curvature(residuals)
        if not last or (np.abs(curvatures - last[0]) > _STALE * curvatures).any():
            last[:] = curvatures, total.model_hessian(residuals)
            if watch:
                watch(residuals, last[1])
        return last[1]

    objective = Objective(
        value=lambda z: total.value_from(residuals_at(z.tobytes())),
        gradient=lambda z: total.gradient_from(residuals_at(z.tobytes())),
        hessian=hessian,
    )
    return newton_minimum(objective, start, progress)


def least_curvature(hessian: Array, whitening: Array) -> float:
    """Return the least share, along any direction, that H has of least squares' curvature."""
    return float(np.linalg.eigvalsh(whitening.T @ hessian @ whitening)[0])


@np.errstate(all="ignore")
def _is_well_conditioned(exact: Exact) -> bool:
    """Say whether A has full rank, and columns of like length that are far from dependent."""
    if exact.factor is None or exact.inverse_factor is None:
        return False
    lengths = norms(exact.factor.T)
    inflations = lengths * norms(exact.inverse_factor)
    is_in_range = lengths.min() > 1 / _MODERATE and lengths.max() < _MODERATE
    return bool(is_in_range and max(inflations.max(), lengths.max() / lengths.min()) < _UNEVEN)
