"""Array types, safe lengths, and what is done alike to dense and sparse matrices."""

import math
from typing import TYPE_CHECKING, Any, TypeAlias, cast

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    from scipy.sparse import csr_array

Array: TypeAlias = NDArray[np.float64]
Indices: TypeAlias = NDArray[np.intp]
Mask: TypeAlias = NDArray[np.bool_]
Matrix: TypeAlias = "Array | csr_array[np.float64]"
"""Dense if it is an `np.ndarray`. Testing for that spares small problems SciPy's import."""

EPSILON = float(np.finfo(float).eps)
_LONG_ROW = 5000
"""Past this length, BLAS sums a row's squares sooner than NumPy's own loop does."""


def only(j: int, size: int) -> Mask:
    """Mark one place among so many."""
    return np.asarray(np.arange(size) == j)


def squares(rows: Array) -> Any:
    """Return the sum of squares along the last axis."""
    if rows.shape[-1] > _LONG_ROW:
        return np.vecdot(rows, rows)
    return np.einsum("...i,...i->...", rows, rows)


def norms(rows: Array) -> Array:
    """Return the Euclidean length of each row, right even where its square is out of range."""
    with np.errstate(all="ignore"):
        lengths: Array = np.sqrt(squares(rows))
        doubtful = (lengths < 1e-140) | (lengths > 1e140)
        if doubtful.any():
            extreme = rows[doubtful]
            _, exponents = np.frexp(np.abs(extreme).max(axis=1, initial=0.0))
            scaled = np.ldexp(extreme, -exponents[:, None])
            lengths[doubtful] = np.ldexp(np.sqrt(squares(scaled)), exponents)
    return lengths


def norm(vector: Array) -> float:
    """Return the Euclidean length of one vector, as `norms` would but sooner."""
    square = float(np.vdot(vector, vector))
    return math.sqrt(square) if 1e-280 < square < 1e280 else float(norms(vector[None])[0])


def polynomial_columns(predictor: Array, degree: int, intercept: bool) -> Array:
    """Return the columns t, t², … of a polynomial, after a column of ones for an intercept."""
    lowest = 0 if intercept else 1
    with np.errstate(over="ignore", invalid="ignore"):
        return np.array([predictor**power for power in range(lowest, degree + 1)]).T


_TINY = float(np.finfo(float).tiny)


def dense(a: Matrix) -> Array:
    """Return A as a NumPy array, which is A itself unless it is sparse."""
    return a if isinstance(a, np.ndarray) else a.toarray()


def stacked(a: Matrix, diagonal: Array) -> Matrix:
    """Return A with a diagonal matrix beneath it, dense or sparse as A is."""
    if isinstance(a, np.ndarray):
        return np.vstack([a, np.diag(diagonal)])
    from scipy.sparse import diags_array, vstack

    return cast(Matrix, vstack([a, diags_array(diagonal)], format="csr"))


def scaled_rows(a: Matrix, scales: Array) -> Matrix:
    """Return A with each row multiplied by its scale, dense or sparse as A is."""
    if isinstance(a, np.ndarray):
        return (a.T * scales).T
    return cast(Matrix, cast(Any, a).multiply(scales[:, None]).tocsr())


def column_peaks(a: Matrix) -> Array:
    if isinstance(a, np.ndarray):
        return np.asarray(np.maximum(a.max(axis=0), -a.min(axis=0)))
    peaks = np.zeros(a.shape[1])
    np.maximum.at(peaks, a.indices, np.abs(a.data))
    return peaks


def column_norms(matrix: Matrix) -> Array:
    """Return the length of each column, or the smallest double for a column of zeros."""
    if isinstance(matrix, np.ndarray):
        lengths = norms(matrix.T)
    else:
        largest = np.abs(matrix.data).max(initial=0) or 1.0
        lengths = largest * np.sqrt((matrix / largest).power(2).sum(axis=0))
    return np.maximum(lengths, _TINY)


def column_lengths(matrix: Matrix) -> Array:
    """Return the columns' lengths to divide by, so a column of zeros counts as 1."""
    lengths = column_norms(matrix)
    return np.where(lengths > _TINY, lengths, 1.0)


def constant_columns(a: Matrix) -> Indices:
    """List the columns that are a nonzero constant, as an intercept's is."""
    if not isinstance(a, np.ndarray):
        full = np.flatnonzero(np.bincount(a.indices) >= a.shape[0])
        return full[constant_columns(cast(Any, a)[:, full].toarray())]
    # The first rows rule out nearly every column, which spares a pass over all of A.
    likely = np.flatnonzero((a[:32] == a[0]).all(axis=0) & (a[0] != 0))
    return np.array([j for j in likely if (a[:, j] == a[0, j]).all()], np.intp)


def gram(a: Any) -> Array:
    """Return AᵀA as a NumPy array."""
    return dense(a.T @ a)
