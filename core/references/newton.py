"""This module minimises a smooth function with a proximal part, by Newton's method.

Each step goes to the exact minimum of f's quadratic model plus the lasso, on the feasible set
(Lee, Sun and Saunders, 2014). Near x* the steps shrink quadratically, and the zeros are exact.
"""

import math
from contextlib import suppress

import numpy as np

from descent_lab.core.basics.arrays import EPSILON, Array, norm
from descent_lab.core.basics.language import tr
from descent_lab.core.basics.progress import Progress
from descent_lab.core.exact.columns import Columns
from descent_lab.core.exact.programme import Programme
from descent_lab.core.problems.objective import Objective
from descent_lab.core.problems.proximal import Proximal

_MAX_STEPS = 200
_RUNAWAY = 30
"""After so many steps in a row that carry x half as far out again, f is taken to have no floor."""
_LEAST_CURVATURE = 1e-13
"""The model's least curvature, for a Hessian with a unit diagonal."""
_SAFE_INVERSE = 1e3
_ROUNDING = 1e-9
"""A minimum's optimality measure is at most this share of the terms that cancel in it."""


@np.errstate(all="ignore")
def newton_minimum(objective: Objective, start: Array, progress: Progress) -> Array | None:
    """Return the minimum that lies below a start, or None if none is found there."""
    if objective.hessian is None:
        return None
    proximal = objective.proximal or Proximal(np.zeros(len(start)))
    x, last_length = proximal.step(start, 0.0), math.inf
    first_slopes, outward = np.abs(objective.gradient(x)), 0
    for _ in range(_MAX_STEPS):
        progress(tr("Finding the minimum"), None)
        value, gradient, hessian = objective.value(x), objective.gradient(x), objective.hessian(x)
        if not all(np.isfinite(each).all() for each in (value, gradient, hessian)):
            return None
        goal = _model_minimum(proximal, hessian, gradient, x, progress)
        length, rounding = norm(goal - x), 64 * EPSILON * abs(value)
        promised = gradient @ (goal - x) + proximal.value(goal) - proximal.value(x)
        # Values show only half of x's digits. The rest come while the steps go on shrinking.
        is_near = -promised <= rounding or length <= 1e-8 * norm(x)
        if not length or (is_near and length >= last_length):
            break
        moved = goal if is_near else _backtrack(objective, x, goal, value + rounding, promised)
        if moved is None or (not is_near and norm(moved - x) <= EPSILON * norm(x)):
            break
        outward = outward + 1 if norm(moved) > 1.5 * norm(x) > 1.5 else 0
        if outward == _RUNAWAY:
            return None
        x, last_length = moved, length if is_near else math.inf
    return x if _is_minimum(objective, proximal, x, first_slopes) else None


def _backtrack(
    objective: Objective, x: Array, goal: Array, height: Array, promised: float
) -> Array | None:
    trial, share = goal, 1.0
    while not objective.value(trial) <= height + 1e-4 * share * promised:
        share /= 2
        trial = x + share * (goal - x)
        if share < 1e-30:
            return None
    return trial


def _model_minimum(
    proximal: Proximal, hessian: Array, gradient: Array, x: Array, progress: Progress
) -> Array:
    if feasible := proximal.feasible:
        if np.linalg.eigvalsh(hessian)[0] < -_ROUNDING * np.abs(hessian).max():
            # Turning over a downward curve across a constraint would spoil the curve along it.
            axes = feasible.open_directions(x, gradient, proximal.weights, 0.0)
            along = axes.T @ axes
            hessian = along @ hessian @ along + np.abs(hessian).max() * (np.eye(len(x)) - along)
        root = _positive_root(hessian)[0]
        return feasible.minimise_model(root, gradient, x, proximal.weights, progress)
    root, inverse = _positive_root(hessian)
    if not proximal.weights.any():
        return x - inverse @ (gradient @ inverse)
    columns = Columns(root, root @ x - gradient @ inverse)
    model = Programme.unconstrained(columns, proximal.weights, np.zeros(len(x)))
    return model.minimise(x, progress).x


def _positive_root(hessian: Array) -> tuple[Array, Array]:
    """Return R and R⁻¹, where RᵀR is H with its negative curvatures turned over."""
    sizes = np.sqrt(np.abs(hessian.diagonal()))
    sizes[sizes == 0] = sizes.max() or 1.0
    unit = hessian / sizes / sizes[:, None]
    with suppress(np.linalg.LinAlgError):  # Cholesky's factor is far quicker, where it is safe
        root = np.linalg.cholesky(unit).T
        inverse = np.linalg.inv(root)
        if np.abs(inverse).max() < _SAFE_INVERSE:
            return root * sizes, inverse / sizes[:, None]
    curvatures, axes = np.linalg.eigh(unit)
    roots = np.sqrt(np.maximum(np.abs(curvatures), _LEAST_CURVATURE))
    return (axes * roots).T * sizes, axes / roots / sizes[:, None]


def _is_minimum(objective: Objective, proximal: Proximal, x: Array, first_slopes: Array) -> bool:
    """Say whether x is stationary, and f curves down along none of the unknowns that can move."""
    assert objective.hessian
    gradient, hessian = objective.gradient(x), objective.hessian(x)
    if not (np.isfinite(gradient).all() and np.isfinite(hessian).all()):
        return False
    sizes = np.abs(hessian) @ np.abs(x) + np.abs(gradient) + 1e-4 * first_slopes
    if norm(proximal.optimality(x, gradient)) > _ROUNDING * norm(sizes):
        return False
    # A constraint may hold x against a downward curve, so only what nothing holds is tested.
    noise = _ROUNDING * norm(sizes)
    if proximal.feasible:
        axes = proximal.feasible.open_directions(x, gradient, proximal.weights, noise)
    else:
        axes = np.eye(len(x))[np.abs(np.abs(gradient) - proximal.weights) <= noise]
    curvatures = np.linalg.eigvalsh(axes @ hessian @ axes.T)
    return not len(curvatures) or bool(curvatures[0] >= -_ROUNDING * np.abs(curvatures).max())
