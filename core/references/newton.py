"""Newton's method, by which every x* that no formula gives is found.

Each step goes to the exact minimum of a quadratic model of f plus the lasso, on the feasible set
(Lee, Sun and Saunders, 2014), so zeros and bounds are met exactly. f stops falling visibly when x
has half its digits. The rest come from whole steps, for as long as those keep shrinking.
"""

import math
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import NamedTuple

import numpy as np

from descent_lab.core.basics.arrays import EPSILON, Array, norm, norms
from descent_lab.core.basics.errors import Progress, quietly
from descent_lab.core.basics.language import tr_lazy
from descent_lab.core.exact.active_face import Columns
from descent_lab.core.exact.programme import Programme
from descent_lab.core.exact.projection import near_minimum
from descent_lab.core.problems.objective import Objective
from descent_lab.core.problems.proximal import Proximal

FINDING = tr_lazy("Finding the minimum")
LEAST_CURVATURE = 1e-13
"""That of a model whose Hessian has a unit diagonal."""
_RUNAWAY = 30
"""After so many steps in a row that carry x half as far out again, f is taken to have no floor."""
_STUMBLES = 5
"""After so many steps that were cut to next to nothing, f is taken to have a kink there."""
_SAFE_INVERSE = 1e3
_ROUNDING = 1e-9
"""A minimum's optimality measure is at most this share of the terms that cancel in it."""


class Quadratic(NamedTuple):
    """A model of f after a move d: value + gradientᵀd + ½‖root·d‖²."""

    value: float
    gradient: Array
    root: Array
    inverse: Array
    """The root's."""
    rounding: float
    """A fall in f of no more than this can't be seen."""


LocalModel = Callable[[Array, float], Quadratic | None]
"""Takes x and a damping from 0 to 1, which it may ignore. It gives None outside f's domain."""


@np.errstate(all="ignore")
def newton(
    objective: Objective,
    start: Array,
    progress: Progress = quietly,
    model: LocalModel | None = None,
    steps: int = 200,
    is_convex: bool = False,
    damping: float = 0.0,
) -> tuple[Array, bool]:
    """Return where it ends, and whether its model promised no further fall there."""
    model = model or partial(_from_hessian, objective)
    x, proximal = objective.proximal_step(start, 0.0), objective.proximal
    settled, level, shortest, outward, stumbles = None, math.inf, math.inf, 0, 0
    for _ in range(steps):
        progress(str(FINDING), None)
        if outward == _RUNAWAY or stumbles == _STUMBLES or (local := model(x, damping)) is None:
            break
        goal = _lowest(local, x, proximal, progress)
        promise = -float(local.gradient @ (goal - x))
        if proximal:
            promise += float(proximal.weights @ (np.abs(x) - np.abs(goal)))
        if promise <= local.rounding:
            length = norm(local.root @ (goal - x))
            if length < shortest:
                settled, level = x, local.value - local.rounding
            if not damping and not 0 < length < 0.95 * shortest:
                break
            # Where every row is saturated, a model that is all but level may point far uphill.
            if not objective.value(goal) <= local.value + 1e6 * local.rounding:
                break
            x, shortest, damping = goal, math.inf if damping else length, 0.0
            continue
        moved, height, share = _line_search(objective, x, goal, local.value, promise, is_convex)
        if not height < min(level, local.value) and (settled is not None or damping == 1):
            break
        if share < 1 and is_convex:
            damping = min(max(damping, LEAST_CURVATURE) / share, 1.0)
        elif not height < local.value:
            break
        else:
            damping = damping / 10 if damping > LEAST_CURVATURE else 0.0
        outward = outward + 1 if norm(moved) > 1.5 * norm(x) > 1.5 and not is_convex else 0
        stumbles += share < 1e-8 and not is_convex
        x, settled, level, shortest = moved, None, math.inf, math.inf
    return (x, False) if settled is None else (settled, True)


@np.errstate(all="ignore")
def smooth_minimum(objective: Objective, start: Array, progress: Progress) -> Array | None:
    """Return the minimum below a start, if Newton's method finds one."""
    if objective.hessian is None:
        return None
    x, _ = newton(objective, start, progress)
    first_slopes = np.abs(objective.gradient(objective.proximal_step(start, 0.0)))
    return x if _is_minimum(objective, x, first_slopes) else None


def positive_root(hessian: Array) -> tuple[Array, Array]:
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
    roots = np.sqrt(np.maximum(np.abs(curvatures), LEAST_CURVATURE))
    return (axes * roots).T * sizes, axes / roots / sizes[:, None]


def _from_hessian(objective: Objective, x: Array, damping: float) -> Quadratic | None:
    assert objective.hessian
    value, gradient, hessian = objective.value(x), objective.gradient(x), objective.hessian(x)
    if not np.isfinite(value + gradient.sum() + hessian.sum()):
        return None
    proximal, peak = objective.proximal, np.abs(hessian).max()
    if proximal and proximal.feasible and np.linalg.eigvalsh(hessian)[0] < -_ROUNDING * peak:
        # Turning over a downward curve across a constraint would spoil the curve along it.
        axes = proximal.feasible.open_directions(x, gradient, proximal.weights, 0.0)
        along = axes.T @ axes
        hessian = along @ hessian @ along + peak * (np.eye(len(x)) - along)
    root, inverse = positive_root(hessian)
    # f may be a small difference of terms that are as large as its curvature makes them.
    terms = abs(value) + np.abs(gradient) @ np.abs(x) + norm(norms(root.T) * x) ** 2 / 64
    return Quadratic(float(value), gradient, root, inverse, 64 * EPSILON * float(terms))


def _lowest(local: Quadratic, x: Array, proximal: Proximal | None, progress: Progress) -> Array:
    if proximal is None:
        return x - local.inverse @ (local.gradient @ local.inverse)
    columns, zeros = Columns(local.root, local.root @ x), np.zeros(len(x))
    model = Programme(columns, proximal.region, local.gradient, proximal.weights, zeros)
    goal = model.minimise(near_minimum(model, x, progress), progress).x
    # Unknowns that a row links share their rounding, which would keep one from its zero.
    dust = 8 * EPSILON * norm(columns.lengths * (np.abs(x) + np.abs(goal))) / columns.lengths
    return proximal.step(model.region.snapped(goal, dust * model.region.normals.any(axis=0)), 0.0)


def _line_search(
    objective: Objective, x: Array, goal: Array, height: float, promise: float, is_convex: bool
) -> tuple[Array, float, float]:
    """Return a point towards the goal that is low enough, with its f and its share of the way.

    A convex f has one valley along the line, so there it goes on to near the bottom.
    """

    def at(share: float) -> tuple[Array, float, float]:
        point = goal if share == 1 else x + share * (goal - x)
        point = objective.proximal_step(point, 0.0) if share > 1 else point
        return point, float(objective.value(point)), share

    best = at(1.0)
    while not best[1] <= height - 1e-4 * best[2] * promise:
        if best[2] < 1e-30:
            return x, height, best[2]
        best = at(best[2] / 2)
    # A parabola falls by half of what its slope promises.
    factor = 0.5 if best[2] < 1 else 2 if height - best[1] > 0.6 * promise else 0
    while is_convex and factor and best[2] < 1e3 and (trial := at(best[2] * factor))[1] < best[1]:
        best = trial
    return best


def _is_minimum(objective: Objective, x: Array, first_slopes: Array) -> bool:
    """Say whether x is stationary, and f curves down along none of the unknowns that can move."""
    assert objective.hessian
    gradient, hessian = objective.gradient(x), objective.hessian(x)
    if not np.isfinite(objective.value(x) + gradient.sum() + hessian.sum()):
        return False
    proximal = objective.proximal_part(len(x))
    noise = _ROUNDING * norm(np.abs(hessian) @ np.abs(x) + np.abs(gradient) + 1e-4 * first_slopes)
    if norm(proximal.optimality(x, gradient)) > noise:
        return False
    # A constraint may hold x against a downward curve, so only what nothing holds is tested.
    if proximal.feasible:
        axes = proximal.feasible.open_directions(x, gradient, proximal.weights, noise)
    else:
        axes = np.eye(len(x))[np.abs(np.abs(gradient) - proximal.weights) <= noise]
    curvatures = np.linalg.eigvalsh(axes @ hessian @ axes.T)
    return not len(curvatures) or bool(curvatures[0] >= -_ROUNDING * np.abs(curvatures).max())
