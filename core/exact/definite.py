"""Factorises a symmetric matrix, and so finds out whether it is positive definite."""

from collections.abc import Callable
from typing import Any

import numpy as np

from descent_lab.core.basics.arrays import EPSILON, Array, Matrix
from descent_lab.core.basics.language import tr
from descent_lab.core.basics.notation import number

_ROUNDING = 1e-13
"""Entries that mirror each other may differ by this share of √(aᵢᵢaⱼⱼ)."""


def _asymmetry(a: Any) -> tuple[int, int] | None:
    """Find the entry that differs most from its mirror image, if any does beyond rounding."""
    roots = np.sqrt(np.abs(a.diagonal()))
    roots[roots == 0] = roots.max() or 1.0
    differences = abs(a - a.T) / roots / roots[:, None]
    if not differences.max() > _ROUNDING:
        return None
    row, column = sorted(divmod(int(differences.argmax()), len(roots)))
    return row, column


def is_dominant(a: Any) -> bool:
    """Say whether each diagonal entry is as large as the rest of its row together.

    A symmetric matrix then has no negative eigenvalue, by Gershgorin's theorem.
    """
    return bool((abs(a).sum(axis=1) <= (2 + 8 * EPSILON) * a.diagonal()).all())


def definite_solver(a: Matrix) -> Callable[[Array], Array] | None:
    """Return the function that takes b and gives A⁻¹b, or None if A is not positive definite."""
    if isinstance(a, np.ndarray):
        from scipy.linalg import cho_factor, cho_solve

        try:
            factor = cho_factor(a, check_finite=False)
        except np.linalg.LinAlgError:
            return None
        return lambda b: np.asarray(cho_solve(factor, b, check_finite=False))
    from scipy.sparse.linalg import splu

    try:
        # Without row exchanges, LU's pivots have the signs of the eigenvalues.
        lu = splu(a.tocsc(), "MMD_AT_PLUS_A", diag_pivot_thresh=0, options={"SymmetricMode": True})
    except RuntimeError:
        return None
    is_definite = (lu.perm_r == lu.perm_c).all() and (lu.U.diagonal() > 0).all()
    return lu.solve if is_definite else None


def why_not_definite(a: Matrix) -> str | None:
    """Return the cause if A is not symmetric positive definite. A singular A may slip through."""
    rows, columns = a.shape
    if rows != columns:
        return tr(
            "A system needs a square A, not {rows:,} × {columns:,}.", rows=rows, columns=columns
        )
    if place := _asymmetry(a):
        i, j = place
        return tr(
            "A is not symmetric: row {i:,} has {upper} in column {j:,}, but row {j:,} has {lower} "
            "in column {i:,}.",
            i=i + 1,
            j=j + 1,
            upper=number(a[i, j], 15),
            lower=number(a[j, i], 15),
        )
    if (diagonal := a.diagonal()).min() <= 0:
        return tr(
            "A is not positive definite: its diagonal has {value} in row {row:,}.",
            value=number(diagonal.min()),
            row=int(diagonal.argmin()) + 1,
        )
    if is_dominant(a) or definite_solver(a):
        return None
    return tr("A is symmetric, but not positive definite: it has an eigenvalue of 0 or below.")
