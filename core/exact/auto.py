"""Chooses the route by which a problem's exact solution is found."""

import math
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from descent_lab.core.basics.arrays import Array, Matrix, dense, norms
from descent_lab.core.basics.errors import InputError, Progress, quietly
from descent_lab.core.basics.language import Words, tr, tr_lazy
from descent_lab.core.exact.column_offsets import constant_weights, narrow_columns, restore_offsets
from descent_lab.core.exact.factorise import TriangularFactor, factorise, orthonormal_rows
from descent_lab.core.exact.iterative import solve_iteratively
from descent_lab.core.exact.rank import independent_columns, rank_tolerance, solve_deficient
from descent_lab.core.exact.refine import least_norm, least_squares
from descent_lab.core.exact.result import BY_QR, Exact, Reduced, extremes
from descent_lab.core.exact.scaling import MODEST, Scaled, exponent_above, spread

if TYPE_CHECKING:
    from descent_lab.core.exact.sparse import SparseSolution

_SMALL_SQUARE = 300
"""Up to this size, a dense factorisation of a sparse matrix takes no time."""


@np.errstate(all="ignore")
def solve(a: Matrix, b: Array, progress: Progress = quietly) -> Exact:
    """Find the shortest x that minimises ‖Ax − b‖, with A's rank and condition number."""
    if found := _solve_sparsely(a, b, progress):
        exact = replace(found.described(b, progress), factor=dense(a) if can_factorise(a) else None)
    else:
        exact = _solve_otherwise(a, b, progress)
    _refuse_overflow(exact.x, exact.largest_singular_value)
    return exact


@np.errstate(all="ignore")
def solve_for_x(a: Matrix, b: Array, progress: Progress = quietly) -> Array:
    """Find the x of `solve` alone, which spares a sparse A the search for its singular values."""
    x = (_solve_sparsely(a, b, progress) or _solve_otherwise(a, b, progress)).x
    _refuse_overflow(x)
    return x


def can_factorise(a: Matrix) -> bool:
    """Tell whether a dense factorisation takes seconds, not minutes, and fits in memory."""
    m, n = map(int, a.shape)
    side = min(m, n)
    if isinstance(a, np.ndarray):
        return side <= 5000 and m * n * side <= 10**12
    # A tall matrix is dense only a block at a time; a wide one has a dense row space.
    return m * n * side <= 3 * 10**10 and m * n <= (2 * 10**8 if m >= n else 2 * 10**7)


def _solve_sparsely(a: Matrix, b: Array, progress: Progress) -> "SparseSolution | None":
    """Try sparse factors, unless A is not square and dense ones, which tell more, are in reach."""
    if isinstance(a, np.ndarray):
        return None
    from descent_lab.core.exact.sparse import solve_augmented, solve_square

    m, n = a.shape
    if m == n > _SMALL_SQUARE:
        with suppress(np.linalg.LinAlgError):
            return solve_square(a, b, progress)
    if not can_factorise(a):
        with suppress(np.linalg.LinAlgError):
            return solve_augmented(a, b, progress)
    return None


def _solve_otherwise(a: Matrix, b: Array, progress: Progress) -> Exact:
    if not can_factorise(a):
        return solve_iteratively(a, b, progress)
    m, n = a.shape
    if m < n:
        return _solve_wide(a, b, progress)
    exact = _solve_tall(a, b, progress)
    if exact.rank == n or not isinstance(a, np.ndarray):
        return exact
    # Large offsets in the columns may have hidden some of the rank.
    offsets = np.where(narrow_columns(a), a[0], 0)
    if not offsets.any() or (weights := constant_weights(a)) is None:
        return exact
    shifted = _solve_tall(a - offsets, b, progress)
    restored = shifted.rank != exact.rank and restore_offsets(shifted, offsets, weights, progress)
    return replace(restored, reduced=exact.reduced) if restored else exact


def _solve_tall(a: Matrix, b: Array, progress: Progress) -> Exact:
    exponent = exponent_above(b)
    factor = factorise(a, progress, np.ldexp(b, -exponent) if _is_worth_reducing(a) else None)
    exact = _solve_factorised(factor, b, progress)
    if factor.rotated_b is None:
        return exact
    rotated = np.ldexp(factor.rotated_b, exponent)
    reduced = Reduced(factor.unscaled()[0], rotated[:-1], float(rotated[-1] ** 2 / 2))
    return replace(exact, reduced=reduced)


def _solve_factorised(factor: TriangularFactor, b: Array, progress: Progress) -> Exact:
    a = factor.matrix.a
    n, tolerance = len(factor.r), rank_tolerance(*a.shape)
    if not factor.condition_bound * tolerance < 1:
        basis, needs = independent_columns(factor.r, factor.matrix.exponents, tolerance, progress)
        if len(basis) < n:
            return solve_deficient(factor.matrix, factor.r, basis, needs, b, progress)
    x, residual_norm = least_squares(factor, b, progress)
    r, inverse = factor.unscaled()
    sizes = extremes(r, inverse, progress)
    exact = Exact(x, residual_norm, Reduced(a, b), *sizes, n, method=_method(factor))
    return replace(exact, factor=r, inverse_factor=inverse)


def _solve_wide(a: Matrix, b: Array, progress: Progress) -> Exact:
    entries, (m, n), tolerance = dense(a), a.shape, rank_tolerance(*a.shape)
    # With the largest entries on top, QR does not let them swamp the small ones.
    order = np.argsort(-norms(entries.T))
    rows, back = factorise(entries.T[order], progress), np.argsort(order)
    largest, left, condition = extremes(*rows.unscaled(), progress)
    # Unit columns have a condition number at most √n times this one.
    full_rank = condition * math.sqrt(n) * tolerance < 1
    if not full_rank or (condition > MODEST and spread(entries) > MODEST):
        matrix = Scaled.of(entries)
        scaled = entries * matrix.scales
        basis, needs = independent_columns(scaled, matrix.exponents, tolerance, progress)
        exact = solve_deficient(matrix, scaled, basis, needs, b, progress)
        return replace(exact, reduced=Reduced(a, b))
    x, direction = least_norm(rows, b, progress)[back], left @ entries / largest
    row_space = orthonormal_rows(rows, progress)[:, back]
    sizes = largest, direction, condition
    return Exact(x, 0.0, Reduced(a, b), *sizes, m, row_space, factor=entries, method=_method(rows))


def _method(factor: TriangularFactor) -> Words:
    return tr_lazy("Cholesky, with iterative refinement") if factor.from_gram else BY_QR


def _is_worth_reducing(a: Matrix) -> bool:
    """Tell whether a step on the n×n factor is cheaper than one on A."""
    m, n = a.shape
    return m >= 2 * n and (isinstance(a, np.ndarray) or 4 * a.nnz >= n * n)


def _refuse_overflow(*values: Array | float) -> None:
    if not all(np.isfinite(each).all() for each in values):
        raise InputError(
            tr(
                "The solution needs numbers beyond 1e308, the largest that a double holds. "
                "Change the units of A or b."
            )
        )
