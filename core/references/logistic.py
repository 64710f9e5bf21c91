"""This module finds the best logistic fit, or proves that the classes are separable.

A row's residual is the log odds of its wrong class.
"""

from contextlib import suppress
from typing import Any, cast

import numpy as np

from descent_lab.core.basics.arrays import Array, Mask, norms
from descent_lab.core.basics.language import Words, tr_lazy
from descent_lab.core.basics.matrices import dense
from descent_lab.core.basics.progress import Progress
from descent_lab.core.exact.auto import solve
from descent_lab.core.exact.estimates import Covariance
from descent_lab.core.exact.result import Exact
from descent_lab.core.problems.residuals import RowSum
from descent_lab.core.references.losses import (
    Coordinates,
    least_curvature,
    minimum_from,
)

_FLAT = 1e-7
"""A curvature below this share of least squares' is worth looking into."""
_SURE = 10.0
"""Rows on the right side by more than these log odds may be on their way to certainty."""
_TIE = 1e-9
_MULTIPLES = (0, 4, 5, 6.5, 8, 10, 13, 17)
_WHOLLY = tr_lazy(
    "The classes are separable, so there is no minimum: f falls towards 0 for ever as x grows. "
    "Ridge gives it one."
)
_PARTLY = tr_lazy(
    "The classes are separable at least in part, so there is no minimum: some rows become ever "
    "more certain as x grows. Ridge gives it one."
)


class Separable(Exception):
    """Some direction moves no row towards the wrong side, and some away from it."""

    def __init__(self, reason: Words) -> None:
        super().__init__()
        self.reason = reason


@np.errstate(all="ignore")
def logistic_minimum(total: RowSum, exact: Exact, guess: Array, progress: Progress) -> Array | None:
    """Return x*, or None if it can't be found, or raise `Separable`.

    `exact` is any least-squares solve with A. The search sets out from a multiple of `guess`.
    """
    if exact.rank == 0:
        return np.zeros(len(guess))
    coordinates, flat_rows = Coordinates(total, exact), list[Mask]()

    def watch(residuals: Array, hessian: Array) -> None:
        if residuals.max() < -_TIE * np.abs(residuals).max():
            raise Separable(_WHOLLY)
        is_sure, whitening = residuals < -_SURE, coordinates.whitening
        if whitening is not None and is_sure.any() and least_curvature(hessian, whitening) < _FLAT:
            flat_rows[:] = [is_sure]
            if _can_be_made_surer(total, is_sure, progress):
                raise Separable(_PARTLY)

    start = coordinates.of(guess)
    values = total.value_from(np.outer(_MULTIPLES, coordinates.total.residuals(start)))
    z = minimum_from(coordinates.total, _MULTIPLES[values.argmin()] * start, progress, watch)
    x = None if z is None else coordinates.x_at(z)
    if not flat_rows or _is_stationary(total, x):
        return x
    # A row that lies vastly far out costs the others their digits in z, but not in x itself.
    if x is not None and _is_stationary(total, x := minimum_from(total, x, progress)):
        return x
    # It may also hide their curvature, though at x* it does not count at all.
    rest = total.taking(np.flatnonzero(~flat_rows[0]))
    with suppress(Separable):
        x = logistic_minimum(rest, solve(rest.a, rest.target, progress), 0 * guess, progress)
    return x if _is_stationary(total, x) else None


def _is_stationary(total: RowSum, x: Array | None) -> bool:
    """Say whether each component of the gradient is negligible beside the pulls that make it."""
    if x is None:
        return False
    residuals, sizes = total.residuals(x), cast(Any, abs(total.a))
    pulls = sizes.T @ (total.counts * total.loss.slope(residuals))
    return bool((np.abs(total.gradient_from(residuals)) <= 1e-7 * pulls).all())


def _can_be_made_surer(total: RowSum, is_sure: Mask, progress: Progress) -> bool:
    """Say whether a direction raises the odds of some sure rows, and lowers or moves no others."""
    from scipy.linalg import null_space
    from scipy.optimize import linprog

    sure, rest = total.taking(np.flatnonzero(is_sure)), total.taking(np.flatnonzero(~is_sure))
    rows = dense(sure.a) * sure.factors[:, None]
    moves = rows / np.maximum(norms(rows.T), 1e-300)
    if len(rest.target) and (held := Covariance.of(solve(rest.a, rest.target, progress))):
        if held.row_space is None or held.lengths is None:
            return False
        is_free = np.isnan(held.deviations(rows))
        moves = rows[is_free] / held.lengths @ null_space(held.row_space)
    if not moves.size:
        return False
    moves /= np.maximum(norms(moves), 1e-300)[:, None]
    best = linprog(moves.sum(axis=0), moves, np.zeros(len(moves)), bounds=(-1, 1))
    return bool(best.success and best.fun < -1e-6)
