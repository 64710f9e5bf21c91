"""Chooses the plane in which paths and contours are drawn."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from descent_lab.core.basics.arrays import Array, norm


class Box(NamedTuple):
    left: float
    right: float
    bottom: float
    top: float


@dataclass(frozen=True, eq=False)
class Plane:
    """A plane gives two coordinates to points of any number of unknowns."""

    origin: Array
    axes: Array
    """Two orthonormal rows."""
    unknowns: tuple[int, int] | None = None
    """Where the coordinates are two of the unknowns themselves: their places."""
    focus: Array | None = None
    """Where those have units of their own, and are not drawn to scale: the point to look at."""

    @property
    def is_to_scale(self) -> bool:
        """Say whether lengths and angles in it mean anything."""
        return not self.is_slice and self.focus is None

    @property
    def is_slice(self) -> bool:
        """Say whether there are more unknowns than the plane can show."""
        return len(self.origin) > 2

    def project(self, xs: Array) -> Array:
        """Return the coordinates of the nearest point of the plane to each row."""
        return (xs - self.origin) @ self.axes.T

    def lift(self, places: Array) -> Array:
        """Return the points that have these coordinates."""
        return places @ self.axes + self.origin


WHOLE_PLANE = Plane(np.zeros(2), np.eye(2), (0, 1))


def plane_of(unknowns: tuple[int, int], focus: Array) -> Plane:
    """Return the plane in which two unknowns vary, and the others are as in `focus`."""
    axes = np.eye(len(focus))[list(unknowns)]
    return Plane(np.where(axes.any(axis=0), 0.0, focus), axes, unknowns, focus)


def plane_through(start: Array, goal: Array, direction: Array) -> Plane:
    """Return the plane along `direction` with `goal` at its origin and `start` to its left."""
    axes: list[Array] = []
    # The unit vectors stand in where the start is the goal, or lies along the direction.
    for candidate in (goal - start, direction, *np.eye(2, len(goal))):
        axis = candidate
        for earlier in axes * 2:  # twice is enough to be orthogonal to rounding
            axis = axis - (axis @ earlier) * earlier
        if norm(axis) > 1e-10 * norm(candidate) and len(axes) < 2:
            axes.append(axis / norm(axis))
    return Plane(goal, np.array(axes))
