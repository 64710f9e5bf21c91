"""Finds the saddle points of an objective in two unknowns, for a plot to mark."""

import numpy as np

from descent_lab.core.basics.arrays import Array
from descent_lab.core.problems.objective import Objective
from descent_lab.core.problems.plane import Box

MAX_SADDLES = 8
"""More than this would litter the plot, so then none is given."""
_CELLS = 48
_MAX_CANDIDATES = 400


@np.errstate(all="ignore")
def saddles(objective: Objective, box: Box) -> Array:
    """Return the points in the box where the gradient is zero and f curves both up and down.

    Newton's method sets out from each cell of a grid in which both slopes change sign.
    """
    corner = np.array([box.left, box.bottom])
    size = np.array([box.right, box.top]) - corner

    def slopes(fractions: Array) -> Array:
        points = corner + size * fractions.reshape(-1, 2)
        return np.reshape(objective.gradient(points) * size, fractions.shape)

    def hessians(fractions: Array, step: float) -> Array:
        columns = [slopes(fractions + way) - slopes(fractions - way) for way in step * np.eye(2)]
        return np.stack(columns, axis=-1) / (2 * step)

    side = np.linspace(0, 1, _CELLS + 1)
    grid = np.stack(np.meshgrid(side, side), axis=-1)
    at = slopes(grid)
    corners = np.stack([at[:-1, :-1], at[:-1, 1:], at[1:, :-1], at[1:, 1:]])
    is_crossed = ((corners.min(axis=0) <= 0) & (corners.max(axis=0) >= 0)).all(axis=-1)
    points: Array = grid[:-1, :-1][is_crossed][:_MAX_CANDIDATES] + 0.5 / _CELLS
    if not len(points):
        return points
    for _ in range(8):
        ((a, b), (c, d)), (across, up) = hessians(points, 1e-5).transpose(1, 2, 0), slopes(points).T
        moves = np.stack([d * across - b * up, a * up - c * across], axis=-1)
        moves /= (a * d - b * c)[:, None]
        points = points - moves
    # A kink or a pole has no Hessian, and differences of two sizes disagree there.
    fine, coarse = hessians(points, 1e-5), hessians(points, 1e-4)
    largest = np.abs(fine).max(axis=(1, 2))
    is_smooth = np.abs(fine - coarse).max(axis=(1, 2)) < 0.01 * largest
    (a, b), (c, d) = (fine / largest[:, None, None]).transpose(1, 2, 0)
    is_found = ((np.abs(moves) < 1e-8) & (points >= 0) & (points <= 1)).all(axis=1)
    points = points[is_found & is_smooth & (a * d - b * c < -1e-6)]
    is_repeat = np.tril(np.abs(points[:, None] - points).max(axis=2, initial=0) < 1e-5, -1)
    points = points[~is_repeat.any(axis=1)]
    found: Array = corner + size * points
    return found if len(found) <= MAX_SADDLES else found[:0]
