"""This module describes the minimum of a convex problem with a penalty, once it is found."""

from collections.abc import Callable
from weakref import WeakKeyDictionary

import numpy as np

from descent_lab.core.basics.arrays import EPSILON, Array, Matrix, squares
from descent_lab.core.basics.language import tr_lazy
from descent_lab.core.basics.matrices import column_lengths, dense
from descent_lab.core.basics.progress import Progress
from descent_lab.core.exact.penalised import PenalisedLeastSquares
from descent_lab.core.problems.composite.terms import Terms
from descent_lab.core.problems.system import accuracy_remarks
from descent_lab.core.problems.objective import Objective
from descent_lab.core.problems.problem import Problem
from descent_lab.core.references.reference import Reference

_TIE = 1e-9
_MAX_TIED_WORK = 10**9
_MAX_ROW_SPACE = 4000
_NOT_UNIQUE = tr_lazy(
    "The minimum is not unique: the lasso can share a weight among dependent columns in many "
    "ways. x* is one of them, and error leaves out the differences between them."
)

_kept: WeakKeyDictionary[Problem, PenalisedLeastSquares] = WeakKeyDictionary()


def penalised_least_squares(smooth: Problem) -> PenalisedLeastSquares | None:
    """Return what solves a problem for any λ, if f is ½‖Ax − b‖². It lasts as long as f does."""
    system = smooth.system
    if system is None or smooth.objective.residual is None:
        return None
    if smooth not in _kept:
        reduced, penalised = system.exact.reduced, Terms(smooth).penalised
        _kept[smooth] = PenalisedLeastSquares(system.a, system.b, reduced, penalised)
    return _kept[smooth]


def least_squares_reference(
    solver: PenalisedLeastSquares, terms: Terms, objective: Objective, progress: Progress
) -> Reference:
    """Return the reference of least squares with a penalty."""
    x, accuracy = solver.solve(terms.ridge, terms.lasso, progress)
    if accuracy is not None:
        remarks = tuple(accuracy_remarks(accuracy))
        return Reference(x[None], float(objective.value(x)), "approximate", remarks)
    system = terms.smooth.system
    is_unique = terms.ridge or (system and system.exact.rank == len(x))
    return convex_reference(objective, x, None if is_unique else solver.reduced.matrix)


def convex_reference(objective: Objective, x: Array, root: "Matrix | None") -> Reference:
    """Describe the minimum x. Where there may be others, `root` has the null space of H."""
    gaps = _gaps(objective, x) if objective.is_quadratic else None
    flat = None if root is None else _flat_directions(objective, x, root)
    if flat is None or not len(flat):
        return Reference(x[None], float(objective.value(x)), gaps=gaps)
    # Equal columns then get equal coefficients, whichever the search happened to meet first.
    shortest = x - (flat @ x) @ flat
    gradient = objective.gradient(x)
    if (_weights(objective, x) * shortest * gradient <= 0).all():
        x = shortest
    value = float(objective.value(x))
    return Reference(x[None], value, "exact", (_NOT_UNIQUE,), rows_across(flat), gaps)


def rows_across(flat: Array) -> Array | None:
    """Return orthonormal rows at right angles to these, unless there would be too many."""
    if flat.shape[1] > _MAX_ROW_SPACE:
        return None
    return np.linalg.qr(flat.T, mode="complete").Q.T[len(flat) :]


def _weights(objective: Objective, x: Array) -> Array:
    return objective.proximal.weights if objective.proximal else np.zeros(len(x))


def _gaps(objective: Objective, best: Array) -> Callable[[Array], Array]:
    """Return f − f(x*) as a sum of terms that are none of them negative, so nothing cancels."""
    weights = _weights(objective, best)
    slopes = np.clip(objective.gradient(best), -weights, weights)
    slopes = np.where(best == 0, slopes, -weights * np.sign(best))
    linear, hessian = objective.residual, objective.hessian

    def gaps(xs: Array) -> Array:
        offsets = xs - best
        if linear:
            doubled = squares(linear.times(offsets))
        else:
            assert hessian
            doubled = np.abs(np.vecdot(offsets @ hessian(best), offsets))
        return np.asarray(doubled / 2 + (weights * np.abs(xs) + slopes * xs).sum(axis=-1))

    return gaps


def _flat_directions(objective: Objective, x: Array, root: Matrix) -> Array | None:
    """Return orthonormal rows along which the minimum extends, or None if that is too dear."""
    weights = _weights(objective, x)
    is_tied = np.abs(objective.gradient(x)) >= (1 - _TIE) * weights
    tied = np.flatnonzero(is_tied | (x != 0))
    if not 0 < max(root.shape[0], len(tied)) * len(tied) ** 2 <= _MAX_TIED_WORK:
        return None
    columns = dense(root[:, tied])  # type: ignore[arg-type]
    lengths = column_lengths(columns)
    _, values, axes = np.linalg.svd(columns / lengths, full_matrices=len(columns) < len(tied))
    rank = int((values > 100 * len(tied) * EPSILON * values[0]).sum())
    # Columns that take no part in a dependence must keep their exact zeros.
    null_space = np.where(np.abs(axes[rank:]) < _TIE, 0, axes[rank:]) / lengths
    involved = null_space.any(axis=0)
    flat = np.zeros((len(null_space), len(x)))
    flat[:, tied[involved]] = np.linalg.qr(null_space[:, involved].T).Q.T
    return flat
