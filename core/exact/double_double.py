"""Computes residuals in twice the working precision, from ordinary matrix products.

Cut into slices of about 20 bits on a common grid, a matrix and a vector multiply without any
rounding (Ozaki's splitting), so BLAS does the work. `numpy.longdouble` would not do: it is a
plain double on Windows and Apple silicon.
"""

from typing import Any, NamedTuple

import numpy as np

from descent_lab.core.basics.arrays import Array
from descent_lab.core.basics.errors import Progress
from descent_lab.core.basics.language import tr_lazy
from descent_lab.core.exact.scaling import Scaled, exponent_above

REFINING = tr_lazy("Refining the solution")
SLICES = 4
"""The last slice holds what the others leave, so only its tiny products are rounded."""

_DEPTHS = np.add.outer(range(SLICES), range(SLICES)).ravel().clip(max=SLICES - 1)
_SUM_BY_DEPTH = np.equal.outer(range(SLICES), _DEPTHS).astype(float)
"""Adds up the products of slices that share a grid, which is exact too."""

_CACHED_ENTRIES = 2**15


class DoubleDouble(NamedTuple):
    """A double-double is the unrounded sum of two vectors, with `high` the nearest in doubles."""

    high: Array
    low: Array

    @classmethod
    def of(cls, vector: Array) -> "DoubleDouble":
        return cls(vector, np.zeros(len(vector)))

    def plus(self, *terms: Array) -> "DoubleDouble":
        """Add vectors, and keep what rounding would lose."""
        high, low = self
        for term in terms:
            high, error = _two_sum(high, term)
            low = low + error
        return _two_sum(high, low)


class SparseSlices:
    """Slices of a CSR matrix, whose entries are at most 1, multiply without rounding."""

    def __init__(self, a: Any) -> None:
        self._rows: int = a.shape[0]
        self._bits = (52 - int(np.diff(a.indptr).max()).bit_length()) // 2
        self._slices = {
            depth: type(a)((entries, a.indices, a.indptr), shape=a.shape)
            for depth, entries in enumerate(_slice(a.data, 0, self._bits))
            if entries.any()
        }

    def times(self, x: DoubleDouble) -> DoubleDouble:
        """Return Ax in twice the working precision."""
        pieces, terms = _slice_vector(x, self._bits), np.zeros((SLICES, self._rows))
        for depth, matrix in self._slices.items():
            exact_count = SLICES - 1 - depth
            for index in range(exact_count):
                terms[depth + index] += matrix @ pieces[index]
            terms[-1] += matrix @ pieces[exact_count:].sum(axis=0)
        return DoubleDouble.of(terms[0]).plus(*terms[1:])


def residuals(
    matrix: Scaled, x: DoubleDouble, b: Array, c: Array, progress: Progress
) -> tuple[Array, Array]:
    """Return r = b − Ax and c + Aᵀr, each rounded only at the end."""
    m, n = matrix.a.shape
    height = min(m, 4096, max(32, _CACHED_ENTRIES // n))
    bits = (52 - max(height, n).bit_length()) // 2
    minus_x = -_slice_vector(x, bits)
    residual, imbalance = np.empty(m), DoubleDouble.of(c)
    for rows, block in matrix.blocks(height, REFINING, progress):
        slices = _slice(block, 0, bits)
        r = DoubleDouble.of(b[rows]).plus(*_products(minus_x, slices.mT))
        imbalance = imbalance.plus(*_products(_slice_vector(r, bits), slices))
        residual[rows] = r.high
    return residual, imbalance.high


def _two_sum(p: Array, q: Array) -> DoubleDouble:
    total = p + q
    from_q = total - p
    return DoubleDouble(total, (p - (total - from_q)) + (q - from_q))


def _slice(values: Array, exponent: int, bits: int) -> Array:
    """Return slices that add up to `values`, which are at most 2^exponent."""
    slices = np.empty((SLICES, *values.shape))
    rest = values
    for depth, piece in enumerate(slices[:-1], start=1):
        rounder = 1.5 * 2.0 ** (52 + exponent - depth * bits)
        np.add(rest, rounder, out=piece)
        piece -= rounder
        rest = np.subtract(rest, piece, out=slices[-1])
    return slices


def _slice_vector(vector: DoubleDouble, bits: int) -> Array:
    slices = _slice(vector.high, exponent_above(vector.high), bits)
    slices[-1] += vector.low
    return slices


def _products(vector: Array, matrix: Array) -> Array:
    """Return terms that add up to vector·matrix, the largest first, from the slices of both."""
    terms: Array = _SUM_BY_DEPTH @ (vector @ matrix).reshape(SLICES**2, -1)
    return terms
