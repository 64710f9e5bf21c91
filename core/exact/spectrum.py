"""Finds A's singular values, from the factor that the exact solve left."""

from typing import NamedTuple

import numpy as np

from descent_lab.core.basics.arrays import Array
from descent_lab.core.basics.matrices import column_peaks
from descent_lab.core.exact.result import Exact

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
