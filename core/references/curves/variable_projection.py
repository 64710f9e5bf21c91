"""Takes many guesses downhill at once, by variable projection.

The unknowns that enter linearly are solved for, and only the others take Levenberg-Marquardt
steps. That makes the basins far wider (Golub and Pereyra, 1973).
"""

from collections.abc import Callable
from typing import NamedTuple, Self

import numpy as np

from descent_lab.core.basics.arrays import Array, Mask
from descent_lab.core.problems.loss import SQUARED
from descent_lab.core.problems.proximal import pinned
from descent_lab.core.references.curves.curve import Curve

_MIN_DAMPING, _FIRST_DAMPING, _MAX_DAMPING = 1e-14, 1e-3, 1e8
_REWEIGHTINGS = 3


class Candidates(NamedTuple):
    """Candidates are rows of points, each with its f, which is ∞ where the model is undefined."""

    points: Array
    heights: Array

    def lowest(self, count: int | None = None) -> Self:
        """Return the lowest points in order, without those where f is not finite."""
        order = np.argsort(self.heights, kind="stable")[:count]
        order = order[np.isfinite(self.heights[order])]
        return type(self)(self.points[order], self.heights[order])

    def joined(self, other: Self) -> Self:
        return type(self)(*map(np.concatenate, zip(self, other, strict=True)))


@np.errstate(all="ignore")
def projected(curve: Curve, points: Array) -> Candidates:
    """Return the points with the best values for their linear unknowns."""
    both = curve.in_blocks(lambda block: _projected(curve, block), points)
    return Candidates(both[:, :-1], np.nan_to_num(both[:, -1], nan=np.inf, posinf=np.inf))


@np.errstate(all="ignore")
def descended(
    curve: Curve, candidates: Candidates, steps: int, tolerance: float, pause: Callable[[], None]
) -> Candidates:
    """Step each point until f falls by less than a share `tolerance`. `pause` may cancel."""
    points, heights = candidates.points.copy(), candidates.heights.copy()
    damping = np.full(len(points), _FIRST_DAMPING)
    stiffness = np.zeros_like(points)
    is_damped = np.ones(points.shape[1])
    is_damped[curve.model.linear] = 0
    moving = np.flatnonzero(np.isfinite(heights))
    for _ in range(steps):
        if not len(moving):
            break
        pause()
        x = points[moving]
        both = curve.in_blocks(lambda block: _linearised(curve, block), x)
        equations, units = both[..., :-1], both[..., -1]
        diagonal = np.nan_to_num(equations.diagonal(axis1=1, axis2=2), posinf=0)
        # An unknown whose effect has faded stays damped for a while, or it would fly off.
        stiffness[moving] = np.maximum(diagonal, stiffness[moving] / 4)
        added = damping[moving, None] * is_damped * stiffness[moving]
        step = _solved(equations, ~pinned(x, equations[..., -1], *curve.box), added)
        trial = projected(curve, curve.clipped(x - step * units))
        drop = heights[moving] - trial.heights
        is_lower = drop > 0
        is_done = np.abs(drop) <= tolerance * heights[moving]
        is_done &= damping[moving] < _FIRST_DAMPING
        points[moving[is_lower]] = trial.points[is_lower]
        heights[moving[is_lower]] = trial.heights[is_lower]
        damping[moving] = np.maximum(damping[moving] * np.where(is_lower, 0.15, 8), _MIN_DAMPING)
        moving = moving[~is_done & (damping[moving] < _MAX_DAMPING)]
    return Candidates(points, heights)


def _linearised(curve: Curve, points: Array) -> Array:
    """Return the normal equations, with each unknown's unit in them as a last column."""
    equations, units = _normal(*curve.reweighted(points), curve.model.linear)
    return np.concatenate([equations, units[..., None]], axis=-1)


def _projected(curve: Curve, points: Array) -> Array:
    linear, points = curve.model.linear, points.copy()
    known, columns = curve.model.separated(points, curve.inputs)
    residuals, columns = curve.scaled(known - curve.b), curve.weighted(columns)
    points[:, linear] = 0
    is_free = np.ones((len(points), len(linear)), bool)
    passes = 1 + _REWEIGHTINGS if curve.loss != SQUARED else 2 if curve.bounds else 1
    for done in range(passes if linear else 0):
        if done:
            roots = np.sqrt(curve.loss.weights(residuals))
            equations, units = _normal(residuals * roots, columns * roots[..., None], slice(None))
        else:
            equations, units = _normal(residuals, columns, slice(None))
        before = points[:, linear]
        points[:, linear] = wanted = before - _solved(equations, is_free) * units
        points = curve.clipped(points)
        is_free &= points[:, linear] == wanted
        residuals = residuals + (columns @ (points[:, linear] - before)[..., None])[..., 0]
    return np.column_stack([points, curve.total(residuals)])


def _normal(residuals: Array, columns: Array, linear: list[int] | slice) -> tuple[Array, Array]:
    """Return JᵀJ for each point, with Jᵀr as one more column, and the unknowns' units in them.

    The unit is 1, but for a linear unknown whose column can't be squared, like exp(k·year).
    """
    gram, pulls = columns.mT @ columns, columns.mT @ residuals[..., None]
    squared, units = gram.diagonal(axis1=1, axis2=2)[:, linear], np.ones(gram.shape[:2])
    if len(far := np.flatnonzero(((squared < 1e-280) | (squared > 1e280)).any(axis=1))):
        extreme, scales = columns[far], units[far]
        scales[:, linear] = 1 / np.abs(extreme[..., linear]).max(axis=1).clip(1e-305)
        extreme *= scales[:, None]
        gram[far], pulls[far] = extreme.mT @ extreme, extreme.mT @ residuals[far, :, None]
        units[far] = scales
    return np.concatenate([gram, pulls], axis=-1), units


def _solved(equations: Array, is_free: Mask, added: Array | float = 0.0) -> Array:
    """Solve normal equations for the free unknowns, with `added` on the diagonal."""
    diagonal = equations.diagonal(axis1=1, axis2=2) + added
    is_sound = np.isfinite(equations).all(axis=2) & (diagonal > 1e-290) & (diagonal < np.inf)
    factors = np.where(is_free & is_sound, diagonal**-0.5, 0)
    equations = np.nan_to_num(equations) * factors[..., None]
    matrices, places = equations[..., :-1] * factors[:, None], np.arange(diagonal.shape[1])
    matrices[:, places, places] = 1 + len(places) * _MIN_DAMPING
    return np.asarray(np.linalg.solve(matrices, equations[..., -1:])[..., 0] * factors)
