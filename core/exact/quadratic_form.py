"""Finds the minimum of a quadratic in exact arithmetic."""

from collections.abc import Mapping
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import NDArray

from descent_lab.core.basics.arrays import EPSILON, Array

Fractions = NDArray[Any]
"""An array of `Fraction`s."""

_ROUNDING = Fraction(4 * EPSILON)
"""Numbers this close are taken to cancel, since a constant such as 1/3 arrives rounded."""


class QuadraticForm:
    """A quadratic form is f = ½xᵀHx + gᵀx + c. Numbers out of range raise `OverflowError`."""

    minimiser: Array | None = None
    """The one of least norm, where there are many."""
    least_value: float = -np.inf
    curvatures: tuple[float, float] | None = None
    """The least and greatest eigenvalues of H, where f is convex and not linear."""
    row_space: Array | None = None
    """Where there are many minimisers: orthonormal rows that span the range of H."""

    def __init__(self, coefficients: Mapping[tuple[int, ...], Fraction], size: int) -> None:
        hessian = np.full((size, size), Fraction(0))
        for i, j in (factors for factors in coefficients if len(factors) == 2):
            hessian[i, j] += coefficients[i, j]
            hessian[j, i] += coefficients[i, j]
        gradient = np.array([coefficients.get((i,), Fraction(0)) for i in range(size)])
        self.hessian = hessian.astype(float)
        self.eigenvalues, self.axes = np.linalg.eigh(self.hessian)
        self._squares = self.axes.T, self.eigenvalues

        identity = np.eye(size, dtype=int).astype(object)
        echelon = _eliminate(np.column_stack([hessian, -gradient, identity]), _ROUNDING * size)
        if echelon is None or not hessian.any():
            return
        is_pivot = echelon.diagonal() != 0
        rows, targets = echelon[is_pivot, :size], echelon[is_pivot, size]
        greatest = float(self.eigenvalues[-1])
        if is_pivot.all():
            # From the exact inverse, since rounding H can swamp its least eigenvalue.
            inverse = _back_substitute(echelon)[:, 1:].astype(float)
            self.curvatures = min(1 / float(np.linalg.norm(inverse, 2)), greatest), greatest
        else:
            self.curvatures = 0.0, greatest
            self.row_space = self.axes.T[-len(rows) :]
        pivots = echelon.diagonal()[is_pivot]
        self._squares = (rows / pivots[:, None]).astype(float), pivots.astype(float)
        if echelon[~is_pivot, size].any():
            return
        x = _back_substitute(echelon)[:, 0] if is_pivot.all() else _least_norm(rows, targets)
        self.minimiser = x.astype(float)
        self.least_value = float(coefficients.get((), 0) + gradient @ x / 2)

    @property
    def condition(self) -> float | None:
        """Return the ratio of the curvatures, where f has one minimum."""
        least, greatest = self.curvatures or (0, 0)
        return greatest / least if least else None

    def excess(self, moves: Array) -> Array:
        """Return ½dᵀHd for each row d, as a sum of squares, so that a bowl's does not cancel."""
        rows, weights = self._squares
        return np.asarray((moves @ rows.T) ** 2 @ weights / 2)


def _eliminate(augmented: Fractions, rounding: Fraction) -> Fractions | None:
    """Return [H | B] in echelon form, or None unless the symmetric H is positive semidefinite."""
    echelon, size = augmented.copy(), len(augmented)
    for k in range(size):
        pivot = echelon[k, k]
        if pivot < 0 or (pivot == 0 and echelon[k, :size].any()):
            return None
        for i in range(k + 1, size):
            if pivot > 0 and echelon[i, k] != 0:
                difference = echelon[i] - echelon[i, k] / pivot * echelon[k]
                difference[abs(difference) <= rounding * abs(echelon[i])] = Fraction(0)
                echelon[i] = difference
    return echelon


def _back_substitute(echelon: Fractions) -> Fractions:
    """Return U⁻¹B, given [U | B] with U upper triangular."""
    size = len(echelon)
    solution = echelon[:, size:].copy()
    for k in reversed(range(size)):
        solution[k] = (solution[k] - echelon[k, k + 1 : size] @ solution[k + 1 :]) / echelon[k, k]
    return solution


def _least_norm(rows: Fractions, targets: Fractions) -> Fractions:
    """Return the shortest x with rows·x = targets."""
    echelon = _eliminate(np.column_stack([rows @ rows.T, targets]), Fraction(0))
    assert echelon is not None
    shortest: Fractions = rows.T @ _back_substitute(echelon)[:, 0]
    return shortest
