"""Does the same to a matrix whether it is dense or sparse."""

from typing import Any, cast

import numpy as np

from descent_lab.core.basics.arrays import Array, Indices, Matrix, norms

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
