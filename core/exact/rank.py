"""Finds which columns are independent, and the shortest solution where some are not."""

import math
from dataclasses import replace
from typing import cast

import numpy as np

from descent_lab.core.basics.arrays import (
    EPSILON,
    Array,
    Indices,
    Matrix,
    column_lengths,
    norm,
    norms,
    squares,
)
from descent_lab.core.basics.errors import Progress
from descent_lab.core.basics.language import tr_lazy
from descent_lab.core.exact.factorise import (
    BLOCK_ROWS,
    TriangularFactor,
    factorise,
    invert_triangle,
    orthonormal_rows,
    triangularise,
)
from descent_lab.core.exact.refine import least_norm, least_squares, polish
from descent_lab.core.exact.result import Exact, Reduced, extremes
from descent_lab.core.exact.scaling import MODEST, Scaled, spread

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


_SHORTENING = tr_lazy("Finding the shortest solution")
_REFINED_ENTRIES = 10**7
"""How much may be spent on refining the dependencies between columns."""
_WORST_BASIS = 1e-4 / EPSILON
"""Past this condition number, the other columns' dependence on a basis is too uncertain."""


def solve_deficient(
    matrix: Scaled, r: Array, basis: Indices, needs: Indices, b: Array, progress: Progress
) -> Exact:
    """Solve with what `independent_columns` found in `r`, which has the scaled matrix's AᵀA."""
    rank, n, itself = len(basis), len(needs), Reduced(matrix.a, b)
    if rank == 0:
        none, any_direction = np.empty((0, n)), np.eye(1, n)[0]
        return Exact(np.zeros(n), norm(b), itself, 0.0, any_direction, None, 0, none, factor=none)
    others = np.setdiff1d(np.arange(n), basis)
    order = np.concatenate([basis, others])
    rotated = triangularise(r[:, order], progress)[:rank]
    triangle = np.ascontiguousarray(rotated[:, :rank])
    chosen = Scaled(cast(Matrix, matrix.a[:, basis]), matrix.exponents[basis])
    columns = TriangularFactor(chosen, triangle, invert_triangle(triangle, progress))
    if not columns.condition_bound < _WORST_BASIS:
        return _by_truncation(matrix, r, rank, b, progress)

    # With A = BC for the basis B, x* is C⁺B⁺b.
    c, is_needed = np.zeros((rank, n)), np.arange(rank)[:, None] < needs[others]
    c[:, others] = columns.inverse @ np.where(is_needed, rotated[:, rank:], 0)
    c = np.ldexp(c, matrix.exponents - matrix.exponents[basis, None])
    c[:, basis] = np.eye(rank)
    if len(others) <= max(4, _REFINED_ENTRIES // (len(b) * rank + 20_000)):
        for j in others:
            c[:, j], _ = least_squares(columns, matrix.a @ np.eye(1, n, j)[0], progress, needs[j])
    rows, back = factorise(c.T[order], progress), np.argsort(order)
    weights, residual_norm = least_squares(columns, b, progress)
    x = least_norm(rows, weights, progress)[back]

    triangle, inverse = columns.unscaled()
    factor, inverse = triangle @ c, rows.unscaled()[1].T @ inverse
    sizes = extremes(factor, inverse, progress)
    row_space = orthonormal_rows(rows, progress)[:, back]
    if max(sizes[-1], spread(factor)) < MODEST:
        x = polish(matrix, b, x, row_space.T @ inverse, progress)
    return Exact(x, residual_norm, itself, *sizes, rank, row_space, factor=factor)


def _by_truncation(matrix: Scaled, r: Array, rank: int, b: Array, progress: Progress) -> Exact:
    """Truncate the SVD of unit columns, for singular values that fade into the rounding."""
    progress(str(_SHORTENING), None)
    lengths = column_lengths(r)
    _, values, directions = np.linalg.svd(r / lengths, full_matrices=False)
    kept, directions = values[:rank, None], directions[:rank]
    inverse = (directions / kept / lengths).T
    truncated = TriangularFactor(matrix, kept * directions * lengths, inverse)
    x, _ = least_squares(truncated, b, progress)

    factor, _ = truncated.unscaled()
    order = np.argsort(-norms(factor.T))
    q, triangle = np.linalg.qr(factor.T[order])
    row_space = q[np.argsort(order)].T
    sizes = extremes(factor, invert_triangle(triangle, progress), progress)

    # What was dropped is not quite zero, so too long a move along it would spoil the fit.
    shortest = (row_space @ x) @ row_space
    slack = 2 * rank_tolerance(*matrix.a.shape) * values[0] * norm(x / matrix.scales * lengths)
    fits = bool(norm(r @ ((shortest - x) / matrix.scales)) <= slack)
    x = shortest if fits else x
    itself, residual_norm = Reduced(matrix.a, b), norm(b - matrix.a @ x)
    exact = Exact(x, residual_norm, itself, *sizes, rank, row_space, factor=factor, shortest=fits)
    return replace(exact, method=tr_lazy("Truncated SVD"))
