"""The points that meet bounds and linear constraints, and the kinks of Σwⱼ|xⱼ| among them."""

from typing import Any, NamedTuple, Self

import numpy as np

from descent_lab.core.basics.arrays import EPSILON, Array, Mask

TIGHT = 256 * EPSILON
"""A row holds with equality if it misses by no more than this share of its terms."""


class Polyhedron(NamedTuple):
    """A polyhedron has low ≤ x ≤ high, and normal·x ≤ limit, or = limit, for each row."""

    low: Array
    high: Array
    normals: Array
    limits: Array
    is_equality: Mask

    @classmethod
    def box(cls, low: Array, high: Array) -> Self:
        return cls(low, high, np.empty((0, len(low))), np.empty(0), np.empty(0, bool))

    @classmethod
    def whole(cls, size: int) -> Self:
        return cls.box(np.full(size, -np.inf), np.full(size, np.inf))

    @property
    def is_box(self) -> bool:
        return not len(self.limits)

    def with_rows(self, normals: Array, limits: Array, is_equality: bool = False) -> Self:
        return self._replace(
            normals=np.vstack([self.normals, normals]),
            limits=np.append(self.limits, limits),
            is_equality=np.append(self.is_equality, np.full(len(limits), is_equality)),
        )

    def with_bounds_as_rows(self) -> "Polyhedron":
        """Return the same set of points, described by rows alone."""
        unit, endless = np.eye(len(self.low)), np.full(len(self.low), np.inf)
        has_low, has_high = np.isfinite(self.low), np.isfinite(self.high)
        rows = self._replace(low=-endless, high=endless)
        rows = rows.with_rows(-unit[has_low], -self.low[has_low])
        return rows.with_rows(unit[has_high], self.high[has_high])

    def clip(self, x: Array) -> Array:
        """Return the nearest point within the bounds, to a point or to each row."""
        return np.minimum(np.maximum(x, self.low), self.high)

    def snapped(self, x: Array, rounding: Array | float) -> Array:
        """Clip x, and put on a bound, or on 0, whatever is within rounding of it."""
        x = np.where(np.abs(x) <= rounding, 0.0, x)
        x = np.where(x >= self.high - rounding, self.high, x)
        return np.where(x <= self.low + rounding, self.low, x)

    def slacks(self, x: Array) -> Array:
        """Return limit − normal·x for each row, as 0 where that is only rounding."""
        slacks = self.limits - x @ self.normals.T
        terms = np.abs(x) @ np.abs(self.normals).T + np.abs(self.limits)
        return np.where(np.abs(slacks) <= TIGHT * terms, 0.0, slacks)

    def tight_rows(self, x: Array) -> Mask:
        """Mark the rows that leave a feasible x no room."""
        return np.asarray(self.is_equality | (self.slacks(x) <= 0))

    def contains(self, x: Array) -> Mask:
        """Say whether a point, or each row, is feasible to rounding."""
        slacks = self.slacks(x)
        rows_hold = np.where(self.is_equality, slacks == 0, slacks >= 0).all(axis=-1)
        return np.asarray(rows_hold & ((self.low <= x) & (x <= self.high)).all(axis=-1))

    def subgradients(self, weights: Array, x: Array) -> tuple[Array, Array]:
        """Return the least and the greatest slope that the bounds and Σwⱼ|xⱼ| add at x."""
        return (
            np.where(x <= self.low, -np.inf, np.where(x > 0, weights, -weights)),
            np.where(x >= self.high, np.inf, np.where(x < 0, -weights, weights)),
        )

    def directions_at(self, x: Array) -> "Polyhedron":
        """Return the cone of the directions in which a feasible x may move."""
        tight = self.tight_rows(x)
        return Polyhedron(
            np.where(x <= self.low, 0.0, -np.inf),
            np.where(x >= self.high, 0.0, np.inf),
            self.normals[tight],
            np.zeros(tight.sum()),
            self.is_equality[tight],
        )


def shrink(values: Array, by: Any) -> Array:
    """Move each value toward zero by that much, which is called soft thresholding."""
    return np.asarray(values - np.minimum(np.maximum(values, -by), by))


def shortest_subgradient(x: Array, gradient: Array, weights: Any) -> Array:
    """Return the shortest subgradient of f + Σwⱼ|xⱼ|, which is zero just at its minimum."""
    return np.where(x == 0, shrink(gradient, weights), gradient + weights * np.sign(x))
