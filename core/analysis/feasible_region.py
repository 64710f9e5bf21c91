"""Finds the part of the plotted plane that meets the constraints."""

import numpy as np

from descent_lab.core.basics.arrays import Array, norm, norms
from descent_lab.core.exact.polyhedron import Polyhedron
from descent_lab.core.problems.plane import Box, Plane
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
