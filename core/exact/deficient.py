"""Finds the shortest of many solutions, where A's columns are dependent."""

import numpy as np

from descent_lab.core.basics.arrays import EPSILON, Array, Indices, norm, norms
from descent_lab.core.basics.language import tr_lazy
from descent_lab.core.basics.matrices import column_lengths
from descent_lab.core.basics.progress import Progress
from descent_lab.core.exact.factorise import (
    TriangularFactor,
    factorise,
    invert_triangle,
    orthonormal_rows,
    triangularise,
)
from descent_lab.core.exact.largest_singular import extremes
from descent_lab.core.exact.rank import rank_tolerance
from descent_lab.core.exact.refine import least_norm, least_squares, polish
from descent_lab.core.exact.result import Exact, Reduced
from descent_lab.core.exact.scaling import MODEST, Scaled, spread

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
    columns = TriangularFactor(matrix.columns(basis), triangle, invert_triangle(triangle, progress))
    if not columns.condition_bound < _WORST_BASIS:
        return _by_truncation(matrix, r, rank, b, progress)

    # With A = BC for the basis B, x* is C⁺B⁺b.
    c, is_needed = np.zeros((rank, n)), np.arange(rank)[:, None] < needs[others]
    c[:, others] = columns.inverse @ np.where(is_needed, rotated[:, rank:], 0)
    c = np.ldexp(c, matrix.exponents - matrix.exponents[basis, None])
    c[:, basis] = np.eye(rank)
    if len(others) <= max(4, _REFINED_ENTRIES // (len(b) * rank + 20_000)):
        for j in others:
            c[:, j], _ = least_squares(columns, matrix.column(j), progress, needs[j])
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
    return Exact(x, residual_norm, itself, *sizes, rank, row_space, factor=factor, shortest=fits)
