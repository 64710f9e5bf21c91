"""Proofs that two classes are separable, so that logistic regression has no minimum.

They are if some direction moves no row towards its wrong side, and some away from it. Each
function here raises `NoMinimum` if it finds one. A residual is the log odds of a row's wrong class.
"""

import numpy as np

from descent_lab.core.basics.arrays import Array, Mask, norms
from descent_lab.core.basics.language import tr_lazy
from descent_lab.core.basics.matrices import column_lengths, dense
from descent_lab.core.basics.progress import Progress
from descent_lab.core.exact.auto import solve
from descent_lab.core.exact.estimates import Covariance
from descent_lab.core.exact.polyhedron import Polyhedron
from descent_lab.core.problems.residuals import Residuals
from descent_lab.core.references.minima import NoMinimum

_TIE = 1e-9
_WHOLLY = tr_lazy(
    "The classes are separable, so there is no minimum: f falls towards 0 for ever as x grows. "
    "Ridge gives it one."
)
_PARTLY = tr_lazy(
    "The classes are separable at least in part, so there is no minimum: some rows become ever "
    "more certain as x grows. Ridge gives it one."
)
_WITHIN = tr_lazy(
    "The classes are separable within the constraints, so there is no minimum. Ridge gives it one."
)


def refuse_wholly(residuals: Array) -> None:
    """Look whether every row is on its right side already."""
    if residuals.max() < -_TIE * np.abs(residuals).max():
        raise NoMinimum(_WHOLLY, is_separable=True)


def refuse_partly(odds: Residuals, is_sure: Mask, progress: Progress) -> None:
    """Look for a direction that makes some sure rows surer, and leaves all others as they are."""
    from scipy.linalg import null_space

    sure, rest = odds.on_rows(np.flatnonzero(is_sure)), odds.on_rows(np.flatnonzero(~is_sure))
    rows = dense(sure.weighted(sure.inputs))
    moves = rows / column_lengths(rows)
    if len(rest.b) and (held := Covariance.of(solve(rest.inputs, rest.b, progress))):
        if held.row_space is None or held.lengths is None:
            return
        is_free = np.isnan(held.deviations(rows))
        moves = rows[is_free] / held.lengths @ null_space(held.row_space)
    if moves.size and _can_fall(moves, Polyhedron.whole(moves.shape[1])):
        raise NoMinimum(_PARTLY, is_separable=True)


def refuse_within(odds: Residuals, region: Polyhedron) -> None:
    """Look for such a direction among those in which a region has no end."""
    rows = dense(odds.weighted(odds.inputs))
    lengths = column_lengths(rows)
    if _can_fall(rows / lengths, region._replace(normals=region.normals / lengths)):
        raise NoMinimum(_WITHIN, is_separable=True)


def _can_fall(moves: Array, region: Polyhedron) -> bool:
    """Say whether an endless direction d of the region has moves·d ≤ 0, and not all 0."""
    from scipy.optimize import linprog

    moves, normals = (
        each / np.maximum(norms(each), 1e-300)[:, None] for each in (moves, region.normals)
    )
    rising = np.vstack([moves, normals, -normals[region.is_equality]])
    ends = np.column_stack([-1.0 * np.isinf(region.low), np.isinf(region.high)])
    best = linprog(moves.sum(axis=0), rising, np.zeros(len(rising)), bounds=ends.tolist())
    return bool(best.success and best.fun < -1e-6)
