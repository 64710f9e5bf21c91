"""Finds how many columns are independent, and which to keep."""

import math

import numpy as np

from descent_lab.core.basics.arrays import EPSILON, Array, Indices, squares
from descent_lab.core.basics.language import tr_lazy
from descent_lab.core.basics.matrices import column_lengths
from descent_lab.core.basics.progress import Progress
from descent_lab.core.exact.factorise import BLOCK_ROWS, invert_triangle
from descent_lab.core.exact.scaling import MODEST

_FINDING = tr_lazy("Finding the rank")
_LARGE_SIDE = 400
"""Past this size, pivoting one column at a time is the slowest part of a solve."""


def rank_tolerance(m: int, n: int) -> float:
    """Return the σ/σ₁ that counts as zero. Like blocked QR's error, it stops growing with m."""
    return max(min(max(m, n), BLOCK_ROWS), 8) * EPSILON


def independent_columns(
    r: Array, exponents: Indices, tolerance: float, progress: Progress
) -> tuple[Indices, Indices]:
    """Return a basis among the columns of r·2^exponents, and how much of its start each needs.

    The rank is that of the columns at unit length, so their units can't change it. The units do
    decide which solution is shortest, so the basis takes the largest columns first.
    """
    progress(str(_FINDING), None)
    n = r.shape[1]
    lengths = column_lengths(r)
    columns = np.ascontiguousarray((r / lengths).T)
    log_sizes = np.log2(lengths) + exponents.astype(float)
    sizes = log_sizes[r.any(axis=0)]
    if len(r) >= n and len(sizes) > _LARGE_SIDE and np.ptp(sizes) < math.log2(MODEST):
        basis = _clear_basis(columns, tolerance, progress)
        if basis is not None:
            return basis, np.full(n, len(basis))
    values = np.linalg.svd(columns, compute_uv=False)
    rank = int((values > tolerance * values[0]).sum())
    if rank in (0, n):
        return np.arange(rank), np.full(n, rank)
    # While the basis is incomplete, some column is further than σᵣ/√n from it.
    max_noise = values[rank - 1] / (2 * math.sqrt(n))
    return _pivot(columns, log_sizes, rank, 8 * tolerance, max_noise, progress)


def _clear_basis(columns: Array, tolerance: float, progress: Progress) -> Indices | None:
    """Choose a basis among unit rows by pivoted Cholesky, if a wide gap then proves the rank."""
    from scipy.linalg.lapack import dpstrf

    triangle, order, rank, _ = dpstrf((columns @ columns.T).T, tol=1e-11, overwrite_a=True)
    basis, others = np.split(order.astype(np.intp) - 1, [rank])
    inverse = invert_triangle(np.triu(triangle[:rank, :rank]), progress)
    if not squares(inverse).sum() < 1e11:
        return None
    kept, rest = columns[basis], columns[others]
    for _ in range(3):
        progress(str(_FINDING), None)
        rest -= rest @ kept.T @ inverse @ inverse.T @ kept
        if squares(rest).sum() <= tolerance**2:
            return basis
    return None


def _pivot(
    columns: Array, log_sizes: Array, rank: int, noise: float, max_noise: float, progress: Progress
) -> tuple[Indices, Indices]:
    """Choose the basis by pivoted Gram-Schmidt on unit vectors, one to a row.

    A column drops out as soon as only noise is left of it. Otherwise the rounding errors of a
    large column would outweigh, and stand in for, a small one.
    """
    n, m = columns.shape
    basis, needs, q = np.empty(rank, np.intp), np.full(n, rank), np.empty((rank, m))
    remaining = squares(columns)
    measured, noises = remaining.copy(), np.full(n, noise)
    for k in range(rank):
        progress(str(_FINDING), k / rank)
        # Subtracting squares loses digits: measure afresh the columns that have shrunk a lot.
        stale = (needs == rank) & (remaining < 1e-6 * measured)
        columns[stale] = _orthogonalise(columns[stale], q[:k])
        remaining[stale] = measured[stale] = squares(columns[stale])
        needs[(needs == rank) & (remaining <= np.minimum(noises, max_noise) ** 2)] = k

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
