"""What the exact solve finds out about a least-squares problem."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from descent_lab.core.basics.arrays import Array, Matrix
from descent_lab.core.basics.matrices import column_peaks


class Reduced(NamedTuple):
    """A reduced problem has ½‖Ax − b‖² = ½‖matrix·x − target‖² + offset for all x.

    It is A and b themselves, or R and Qᵀb where those are cheaper. No part of it comes from x*.
    """

    matrix: Matrix
    target: Array
    offset: float = 0.0


@dataclass(frozen=True, eq=False)
class Exact:
    """An exact solution is x*, with what is known of A and of how far x* can be trusted."""

    x: Array
    """The solution of least norm."""
    residual_norm: float
    reduced: Reduced
    largest_singular_value: float
    stiffest_direction: Array
    """The right singular vector of the largest singular value."""
    condition: float | None = None
    """σ₁/σᵣ of A as given, where r is the rank. None where the rank is unknown or 0."""
    rank: int | None = None
    """None where the problem is too large to tell."""
    row_space: Array | None = None
    """Where the rank is below n: orthonormal rows that span A's rows."""
    accuracy: float | None = None
    """Where x may not be right to the last digits: a bound on its relative error, at most 1."""
    factor: Array | None = None
    """Where A can be held densely: F, with as many rows as the rank, such that FᵀF = AᵀA."""
    inverse_factor: Array | None = None
    """Where A was factorised densely and its rank is n: F⁻¹, so that (AᵀA)⁻¹ = F⁻¹F⁻ᵀ."""
    shortest: bool = True
    """False where x has the least norm only for columns of unit length, because the rank is so
    unclear that shortening it in the given units would spoil the fit."""


_JACOBI_CONDITION = 1e10
_JACOBI_ENTRIES = 300**2


class Spectrum(NamedTuple):
    values: Array
    """As many singular values as the rank, the largest first."""
    directions: Array
    """Their right singular vectors, one to a row."""


def spectrum(exact: Exact) -> Spectrum:
    """Return the spectrum of a problem whose solve left a `factor`."""
    factor = exact.factor
    assert factor is not None
    if exact.condition is None:
        return Spectrum(np.empty(0), factor)
    if exact.condition > _JACOBI_CONDITION and factor.size <= _JACOBI_ENTRIES:
        values, directions = _by_jacobi(factor)
    else:
        # With the largest columns first, most small singular values keep their digits.
        order = np.argsort(-column_peaks(factor))
        vectors, values, _ = np.linalg.svd(factor.T[order], full_matrices=False)
        directions = vectors[np.argsort(order)].T
    smallest = max(exact.largest_singular_value / exact.condition, np.finfo(float).tiny)
    return Spectrum(np.maximum(values, smallest), np.ascontiguousarray(directions))


def _by_jacobi(factor: Array) -> Spectrum:
    """Use Jacobi's SVD, which is slow and holds the GIL, but loses no digits to columns' units."""
    from scipy.linalg.lapack import dgejsv

    values, vectors, _, work, *_ = dgejsv(factor.T, joba=2, jobu=0, jobv=3, jobr=0, jobp=0)
    return Spectrum(values * (work[0] / work[1]), vectors.T)
