"""How many columns are independent, and which to keep."""

import math

import numpy as np

from descent_lab.core.basics.arrays import EPSILON, Array, Indices, norms, squares
from descent_lab.core.basics.progress import Progress
from descent_lab.core.exact.factorise import BLOCK_ROWS

_FINDING = "Finding the rank"


def rank_tolerance(m: int, n: int) -> float:
    """The σ/σ₁ that counts as zero. It stops growing with the rows, as QR by blocks' error does."""
    return max(min(max(m, n), BLOCK_ROWS), 8) * EPSILON


def column_lengths(r: Array) -> Array:
    """To divide by, so a column of zeros counts as 1."""
    lengths = norms(r.T)
    return np.where(lengths > 0, lengths, 1)


def independent_columns(
    r: Array, exponents: Indices, tolerance: float, progress: Progress
) -> tuple[Indices, Indices]:
    """A basis among the columns of r·2^exponents, and how many of its first members each needs.

    The rank is that of the columns at unit length, so their units can't change it. The units do
    decide which solution is shortest, so the basis takes the largest columns first.
    """
    progress(_FINDING, None)
    n = r.shape[1]
    lengths = column_lengths(r)
    columns = np.ascontiguousarray((r / lengths).T)
    values = np.linalg.svd(columns, compute_uv=False)
    rank = int((values > tolerance * values[0]).sum())
    if rank in (0, n):
        return np.arange(rank), np.full(n, rank)
    # While the basis is incomplete, some column is further than σᵣ/√n from it.
    most_noise = values[rank - 1] / (2 * math.sqrt(n))
    log_sizes = np.log2(lengths) + exponents.astype(float)
    return _pivot(columns, log_sizes, rank, 8 * tolerance, most_noise, progress)


def _pivot(
    columns: Array, log_sizes: Array, rank: int, noise: float, most_noise: float, progress: Progress
) -> tuple[Indices, Indices]:
    """Pivoted Gram-Schmidt on unit vectors, one to a row.

    A column drops out as soon as only noise is left of it. Otherwise the rounding errors of a
    large column would outweigh, and stand in for, a small one.
    """
    n, m = columns.shape
    basis, needs, q = np.empty(rank, np.intp), np.full(n, rank), np.empty((rank, m))
    remaining = squares(columns)
    measured, noises = remaining.copy(), np.full(n, noise)
    for k in range(rank):
        progress(_FINDING, k / rank)
        # Subtracting squares loses digits: measure afresh the columns that have shrunk a lot.
        stale = (needs == rank) & (remaining < 1e-6 * measured)
        columns[stale] = _orthogonalise(columns[stale], q[:k])
        remaining[stale] = measured[stale] = squares(columns[stale])
        needs[(needs == rank) & (remaining <= np.minimum(noises, most_noise) ** 2)] = k

        basis[k] = np.where(needs == rank, log_sizes + np.log2(remaining) / 2, -np.inf).argmax()
        needs[basis[k]] = k + 1
        direction = _orthogonalise(columns[basis[k]], q[:k])
        length = math.sqrt(direction @ direction)
        q[k] = direction / length
        shares = columns @ q[k]
        remaining -= shares**2
        noises = np.maximum(noises, np.abs(shares) * noise / length)
    return basis, needs


def _orthogonalise(vectors: Array, q: Array) -> Array:
    for _ in range(2):
        vectors = vectors - (vectors @ q.T) @ q
    return vectors
