"""Traces the sets that hold x* in the plotted plane: the feasible region, and a penalty's ball."""

from typing import Any, NamedTuple

import numpy as np

from descent_lab.core.analysis.heights import heights_over
from descent_lab.core.basics.arrays import Array, norm, norms
from descent_lab.core.exact.programme import Polyhedron
from descent_lab.core.problems.plane import WHOLE_PLANE, Box, Plane
from descent_lab.core.problems.problem import Composition
from descent_lab.core.running.setup import Setup

_SLACK = 1e-9
"""Each edge gives way by this share of the view, so that an equality leaves a sliver."""


def free_minimum(setup: Setup) -> Array:
    """Return, as one row or none, the minimum of a bowl that the constraints keep out of reach."""
    whole, feasible, own = setup.problem.composition, setup.feasible, setup.free_reference
    is_bowl = whole and whole.smooth.curvatures and not whole.is_penalised
    if is_bowl and feasible and own and own.is_unique and not feasible.region.contains(own.x):
        return own.points
    return np.empty((0, 2))


def constrained_extent(setup: Setup) -> Array:
    """Return points that a view has to hold, to leave room round x* for the forces on it."""
    if not (setup.active and setup.reference and setup.problem.size == 2):
        return np.empty((0, 2))
    x, free = setup.reference.x, free_minimum(setup)
    reach = np.abs(setup.start - x).max() or np.abs(free - x).max(initial=0) or norm(x) or 1.0
    near = free[np.abs(free - x).max(axis=1) <= 3 * reach]
    return np.vstack([x - 0.3 * reach, x + 0.3 * reach, near])


def corners_of(box: Box) -> Array:
    """Return a box's corners, anticlockwise."""
    left, right, bottom, top = box
    return np.array([(left, bottom), (right, bottom), (right, top), (left, top)])


def feasible_polygon(region: Polyhedron, plane: Plane, box: Box) -> Array:
    """Return the corners of the feasible part of a box, anticlockwise. There may be none."""
    unit, equal = plane.axes.T, region.is_equality
    rows, room = region.normals @ unit, region.limits - region.normals @ plane.origin
    normals = np.vstack([rows, -rows[equal], unit, -unit])
    limits = np.concatenate(
        [room, -room[equal], region.high - plane.origin, plane.origin - region.low]
    )
    lengths = norms(region.normals)
    lengths = np.concatenate([lengths, lengths[equal], np.ones(2 * len(unit))])
    corners = corners_of(box)
    limits += _SLACK * lengths * np.ptp(corners, axis=0).min()
    cuts = (corners @ normals.T > limits).any(axis=0)
    for normal, limit in zip(normals[cuts], limits[cuts], strict=True):
        corners = _cut(corners, corners @ normal - limit)
    return corners


def _cut(corners: Array, excess: Array) -> Array:
    """Keep the part of a convex polygon where a linear function, given at its corners, is ≤ 0."""
    if not (excess > 0).any():
        return corners
    kept = []
    for k in range(len(corners)):
        before, here = excess[k - 1], excess[k]
        if (before > 0) != (here > 0):
            kept.append(corners[k - 1] + before / (before - here) * (corners[k] - corners[k - 1]))
        if here <= 0:
            kept.append(corners[k])
    return np.reshape(kept, (-1, 2))


_GRID = 301


class BallAndContour(NamedTuple):
    """Two curves touch at x*, and f's own minimum lies at the middle of one of them."""

    ball: Array
    """A disc for ridge and a diamond for the lasso. With an intercept it is a band."""
    contour: list[Array]
    unpenalised: Array | None


def penalty_terms(setup: Setup) -> Composition | None:
    """Return the terms of a problem in two unknowns with a penalty and an x*."""
    terms = setup.problem.composition
    is_drawn = terms and (terms.ridge or terms.lasso) and not terms.feasible
    return terms if is_drawn and setup.problem.size == 2 and setup.reference else None


def ball_extent(setup: Setup) -> Array:
    """Return points that a view has to hold, to show the two curves touch."""
    terms, own = penalty_terms(setup), setup.free_reference
    if terms is None or setup.reference is None:
        return np.empty((0, 2))
    x = setup.reference.x
    corners = _ball(terms, x) if terms.penalised.all() else x[None]
    # On a projector the formula lies along the bottom.
    corners = np.vstack([corners, corners.min(axis=0) - (0, 0.15) * np.ptp(corners, axis=0)])
    return corners if own is None else np.vstack([corners, own.x])


@np.errstate(all="ignore")
def ball_and_contour(setup: Setup, box: Box) -> BallAndContour | None:
    """Return the curves within a box, if the problem has two unknowns and a penalty."""
    from contourpy import contour_generator

    terms = penalty_terms(setup)
    if terms is None or setup.reference is None or not terms.penalised.any():
        return None
    x = setup.reference.x
    heights = heights_over(terms.smooth, WHOLE_PLANE, x)
    if terms.penalised.all():
        ball = _ball(terms, x)
    else:
        sides = np.array([[box.left, box.bottom], [box.right, box.top]])
        low, high = np.where(terms.penalised, np.outer([-1, 1], np.abs(x)), sides)
        ball = np.array([low, (high[0], low[1]), high, (low[0], high[1]), low])
    across, up = np.linspace(box.left, box.right, _GRID), np.linspace(box.bottom, box.top, _GRID)
    grid = np.stack(np.meshgrid(across, up), axis=-1).reshape(-1, 2)
    tracer: Any = contour_generator(across, up, heights(grid).reshape(_GRID, _GRID))
    own = setup.free_reference
    return BallAndContour(ball, list(tracer.lines(heights(x[None])[0])), own.x if own else None)


def _ball(terms: Composition, x: Array) -> Array:
    angles = np.radians(np.arange(361))
    rays = np.column_stack([np.cos(angles), np.sin(angles)])
    # Along each ray the penalty is ½·ridge·r² + slope·r.
    level, slopes = terms.penalty(x), terms.lasso * np.abs(rays).sum(axis=1)
    if not level:
        return np.zeros_like(rays)
    radii = 2 * level / (slopes + np.sqrt(slopes**2 + 2 * terms.ridge * level))
    return np.asarray(radii[:, None] * rays)
