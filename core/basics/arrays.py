"""Names the array types, and finds lengths that neither overflow nor underflow."""

import math
from typing import TYPE_CHECKING, Any, TypeAlias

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
