"""The exact solution: which route a problem takes, and what each route finds out."""

import math
from dataclasses import replace

import numpy as np

from descent_lab.core.arrays import Array, Indices, Matrix, norm, norms
from descent_lab.core.errors import InputError
from descent_lab.core.exact.dominant import dominant
from descent_lab.core.exact.factorise import Factor, factorise, invert_triangle
from descent_lab.core.exact.iterative import solve_iteratively
from descent_lab.core.exact.rank import independent_columns, rank_tolerance
from descent_lab.core.exact.refine import least_norm, least_squares
from descent_lab.core.exact.result import Exact, Reduced
from descent_lab.core.exact.scaling import Scaled, dense
from descent_lab.core.progress import Progress, quietly

_REFINED_ENTRIES = 10**7
"""How much may be spent on refining the dependencies between columns."""


def solve(a: Matrix, b: Array, progress: Progress = quietly) -> Exact:
    """The shortest x that minimises ‖Ax − b‖, with A's rank and condition number."""
    m, n = a.shape
    with np.errstate(all="ignore"):
        if not can_factorise(a):
            exact = solve_iteratively(a, b, progress)
        elif m >= n:
            exact = _solve_tall(a, b, progress)
        else:
            exact = _solve_wide(a, b, progress)
        if not (np.isfinite(exact.x).all() and math.isfinite(exact.largest_singular_value)):
            raise InputError(
                "The solution needs numbers beyond 1e308, the largest that a double holds. "
                "Change the units of A or b."
            )
        return _reduce(exact, a)


def can_factorise(a: Matrix) -> bool:
    """Whether a dense factorisation takes seconds, not minutes, and fits in memory."""
    m, n = map(int, a.shape)
    side = min(m, n)
    if isinstance(a, np.ndarray):
        return side <= 5000 and m * n * side <= 10**12
    # A tall matrix is dense only a block at a time; a wide one has a dense row space.
    return m * n * side <= 3 * 10**10 and m * n <= (2 * 10**8 if m >= n else 2 * 10**7)


def _solve_tall(a: Matrix, b: Array, progress: Progress) -> Exact:
    factor, tolerance = factorise(a, progress), rank_tolerance(*a.shape)
    n = len(factor.r)
    if not factor.condition_bound * tolerance < 1:
        basis, needs = independent_columns(factor.r, factor.matrix.exponents, tolerance, progress)
        if len(basis) < n:
            return _solve_by_basis(factor.matrix, factor.r, basis, needs, b, progress)
    x, residual_norm = least_squares(factor, b, progress)
    r, inverse = factor.unscaled()
    largest, direction = dominant(r, progress)
    # As the norm of an inverse, the smallest singular value keeps its digits too.
    condition = largest * dominant(inverse, progress)[0]
    itself = Reduced(a, b, 0.0)
    return Exact(
        x, residual_norm, itself, largest, direction, n, condition, factor=r, inverse_factor=inverse
    )


def _solve_wide(a: Matrix, b: Array, progress: Progress) -> Exact:
    entries, (m, n), tolerance = dense(a), a.shape, rank_tolerance(*a.shape)
    # With the largest entries on top, QR does not let them swamp the small ones.
    order = np.argsort(-norms(entries.T))
    rows, back = factorise(entries.T[order], progress), np.argsort(order)
    r, inverse = rows.unscaled()
    largest, left = dominant(r, progress)
    condition = largest * dominant(inverse, progress)[0]
    # Unit columns have a condition number at most √n times this one.
    if not condition * math.sqrt(n) * tolerance < 1:
        matrix = Scaled.of(entries)
        scaled = entries * matrix.scales
        basis, needs = independent_columns(scaled, matrix.exponents, tolerance, progress)
        exact = _solve_by_basis(matrix, scaled, basis, needs, b, progress)
        return replace(exact, reduced=Reduced(a, b, 0.0))
    x, direction = least_norm(rows, b, progress)[back], left @ entries / largest
    itself, row_space = Reduced(a, b, 0.0), _orthonormal_rows(rows, progress)[:, back]
    return Exact(x, 0.0, itself, largest, direction, m, condition, row_space, factor=entries)


def _solve_by_basis(
    matrix: Scaled, r: Array, basis: Indices, needs: Indices, b: Array, progress: Progress
) -> Exact:
    """Write A as BC, where B is a basis among its columns. Then x* = C⁺B⁺b.

    `r` is any matrix with the same AᵀA as the scaled one.
    """
    rank, n, itself = len(basis), len(needs), Reduced(matrix.a, b, 0.0)
    if rank == 0:
        none, any_direction = np.empty((0, n)), np.eye(1, n)[0]
        return Exact(np.zeros(n), norm(b), itself, 0.0, any_direction, 0, None, none, factor=none)
    q, triangle = np.linalg.qr(r[:, basis])
    columns = Factor(matrix.columns(basis), triangle, invert_triangle(triangle, progress))
    c = columns.inverse @ np.where(np.arange(rank)[:, None] < needs, q.T @ r, 0)
    c = np.ldexp(c, matrix.exponents - matrix.exponents[basis, None])
    c[:, basis] = np.eye(rank)
    dependent = np.setdiff1d(np.flatnonzero(needs), basis)
    if len(dependent) <= max(4, _REFINED_ENTRIES // (len(b) * rank + 20_000)):
        for j in dependent:
            c[:, j], _ = least_squares(columns, matrix.column(j), progress, needs[j])

    # The identity holds C's largest entries, so it goes on top.
    order = np.concatenate([basis, np.setdiff1d(np.arange(n), basis)])
    rows, back = factorise(c.T[order], progress), np.argsort(order)
    weights, residual_norm = least_squares(columns, b, progress)
    x = least_norm(rows, weights, progress)[back]

    triangle, inverse = columns.unscaled()
    factor = triangle @ c
    largest, direction = dominant(factor, progress)
    condition = largest * dominant(rows.unscaled()[1].T @ inverse, progress)[0]
    row_space = _orthonormal_rows(rows, progress)[:, back]
    return Exact(
        x, residual_norm, itself, largest, direction, rank, condition, row_space, factor=factor
    )


def _orthonormal_rows(factor: Factor, progress: Progress) -> Array:
    """Qᵀ, as (AR⁻¹)ᵀ. Where that is not quite orthonormal, doing it again makes it so."""
    q = dense(factor.matrix.a) @ factor.unscaled()[1]
    if factor.inflations.max() > 10:
        q = q @ factorise(q, progress).unscaled()[1]
    return q.T


def _reduce(exact: Exact, a: Matrix) -> Exact:
    """Put the n×n factor in A's place where a step on it is cheaper."""
    m, n = a.shape
    cheap = not isinstance(a, np.ndarray) and 4 * a.nnz < n * n
    if exact.factor is None or m < 2 * n or cheap:
        return exact
    square = exact.factor
    if len(square) < n:
        square = np.vstack([square, np.zeros((n - len(square), n))])
    square = np.ascontiguousarray(square)
    offset = exact.residual_norm * exact.residual_norm / 2
    return replace(exact, reduced=Reduced(square, square @ exact.x, offset))
