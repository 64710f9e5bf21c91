"""This module finds out when two classes can be separated, so that no logistic fit is best."""

import numpy as np

from descent_lab.core.basics.arrays import Array, Mask, norms
from descent_lab.core.basics.language import Words, tr_lazy, trn
from descent_lab.core.problems.linear.row_sum import RowSum
from descent_lab.core.problems.linear.row_sum_minimum import least_curvature

_FLAT = 1e-7
"""A curvature below this share of least squares' is worth looking into."""
_SURE = 10.0
"""Rows on the right side by more than these log odds may be on their way to certainty."""
_TIE = 1e-9


class Separable(Exception):
    """Some direction moves no row towards the wrong side, and some away from it."""

    def __init__(self, reason: Words) -> None:
        super().__init__()
        self.reason = reason


def check_overlap(total: RowSum, whitening: Array | None, residuals: Array, hessian: Array) -> None:
    """Raise `Separable` if this point of Newton's method proves that f has no minimum.

    A row's residual is the log odds of the wrong class. `whitening` makes A's columns orthonormal.
    """
    if residuals.max() < -_TIE * np.abs(residuals).max():
        raise Separable(
            tr_lazy(
                "The classes are separable, so there is no minimum: f falls towards 0 for ever "
                "as x grows. Ridge gives it one."
            )
        )
    is_sure = residuals < -_SURE
    if whitening is None or not is_sure.any():
        return
    if least_curvature(hessian, whitening) > _FLAT:
        return
    rows = np.asarray(total.a @ whitening) * total.factors[:, None]
    if count := _count_separated(rows / np.maximum(norms(rows), 1e-300)[:, None], is_sure):
        raise Separable(
            trn(
                "The classes are separable in part: {count:,} row can be told apart with "
                "certainty, so there is no minimum, and x grows for ever. Ridge gives it one.",
                "The classes are separable in part: {count:,} rows can be told apart with "
                "certainty, so there is no minimum, and x grows for ever. Ridge gives it one.",
                count,
            )
        )


def _count_separated(rows: Array, is_sure: Mask) -> int:
    """Count the sure rows that a direction can make surer, while it leaves all others alone."""
    from scipy.linalg import null_space
    from scipy.optimize import linprog

    free = null_space(np.linalg.qr(rows[~is_sure], mode="r"), _TIE)
    moves = rows[is_sure] @ free
    moves = moves[norms(moves) > _TIE]
    if not moves.size:
        return 0
    moves /= norms(moves)[:, None]
    best = linprog(moves.sum(axis=0), moves, np.zeros(len(moves)), bounds=(-1, 1))
    if not best.success or best.fun > -1e-6:
        return 0
    return len(moves)
