"""Finds the minimum of a convex quadratic plus Σwⱼ|xⱼ|, under linear constraints.

Bounds and the lasso's zeros are both kinks. Once it is known which unknowns rest on a kink, and
which rows are tight, the minimum solves a linear system. An active-set search finds that face,
changing many unknowns at a time. Each face that it settles on is lower than the last.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np

from descent_lab.core.basics.arrays import EPSILON, Array, Mask, norm, norms, squares
from descent_lab.core.basics.errors import Progress, quietly
from descent_lab.core.basics.language import tr_lazy
from descent_lab.core.exact.active_face import Columns, Face, FaceStep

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


SEARCHING = tr_lazy("Finding which constraints are active")
_FIRST_BATCH = 10
_HALVINGS = 10


class Unbounded(Exception):
    """The objective falls without end along a feasible ray."""


class Solution(NamedTuple):
    """A solution has gradient + normalsᵀ·multipliers = 0, but for what its kinks hold."""

    x: Array
    multipliers: Array
    """One for each row, and at least 0 for an inequality."""


def least_slopes(region: Polyhedron, weights: Array, x: Array, gradient: Array) -> Array:
    """Return what the bounds and the lasso can't cancel of a gradient, at a point or each row."""
    below, above = region.subgradients(weights, x)
    return gradient + np.minimum(np.maximum(-gradient, below), above)


@dataclass(frozen=True, eq=False)
class Programme:
    """A programme is ½‖Mx − c‖² + ½Σridgeⱼxⱼ² + slopesᵀx + Σweightsⱼ|xⱼ| on a region.

    M may have any rank, and rows may repeat. This is non-negative least squares:

        zeros = np.zeros(n)
        positive = Polyhedron.box(zeros, zeros + np.inf)
        Programme(Columns(a, b), positive, zeros, zeros, zeros).minimise(zeros).x
    """

    columns: Columns
    region: Polyhedron
    slopes: Array
    weights: Array
    ridge: Array

    def value(self, x: Array) -> float:
        residual = self.columns.residual(x)
        linear = self.slopes @ x + self.weights @ np.abs(x)
        return float((residual @ residual + self.ridge @ (x * x)) / 2 + linear)

    def gradient(self, x: Array) -> Array:
        return self.columns.gradient(x) + self.ridge * x + self.slopes

    def noise(self, x: Array) -> Array:
        """Return about how much rounding there is in each component of the gradient."""
        lengths = self.columns.lengths
        size = norm(self.columns.target) + norm(lengths * x)
        others = self.weights + np.abs(self.slopes) + self.ridge * np.abs(x)
        return np.asarray(2 * EPSILON * (lengths * size + others))

    def face(self, x: Array, rows: Mask) -> Face:
        """Return the face that holds these rows, and the unknowns that x has on a kink."""
        return self.face_between(*self._pieces(x), rows)

    @np.errstate(all="ignore")
    def minimise(self, start: Array, progress: Progress = quietly) -> Solution:
        """Return the minimum from a feasible start, or raise `Unbounded`."""
        region = self.region
        x, rows = self._descend(start, region.tight_rows(start), progress)
        seen, is_careful = {self._pattern(x, rows)}, False
        while True:
            multipliers, downhill = self._balance(x, rows, is_careful)
            loose = (multipliers < 0) & ~region.is_equality
            if not downhill.any() and not loose.any():
                return Solution(x, multipliers)
            if is_careful and not region.is_box:
                moved = self._slide(x, downhill, (multipliers != 0) | region.is_equality)
                new_x, rows = self._descend(*moved, progress)
            else:
                entering = self._strongest(downhill, 1 if is_careful else self._batch(x))
                new_x, rows = self._descend(x, rows & ~loose, progress, entering)
            # A careful step always gains, so a face can then recur only through rounding.
            has_recurred = (pattern := self._pattern(new_x, rows)) in seen
            if has_recurred and is_careful:
                return Solution(new_x, self._balance(new_x, rows, is_careful)[0])
            x, is_careful = new_x, has_recurred
            seen.add(pattern)

    @cached_property
    def sizes(self) -> Array:
        """Return the square root of the curvature along each unknown, or 1 if there is none."""
        return np.hypot(self.columns.lengths, np.sqrt(self.ridge))

    def _pieces(self, x: Array, heading: Array | float = 0.0) -> tuple[Array, Array]:
        """Return each unknown's range up to the next kinks. One on a kink needs a heading."""
        low, high, has_kink = self.region.low, self.region.high, self.weights > 0
        side = np.where(x == 0, heading, x)
        is_held = (heading == 0) & ((x <= low) | (x >= high) | (has_kink & (x == 0)))
        low = np.where(has_kink & (side > 0), np.maximum(low, 0), low)
        high = np.where(has_kink & (side < 0), np.minimum(high, 0), high)
        return np.where(is_held, x, low), np.where(is_held, x, high)

    def face_between(self, low: Array, high: Array, rows: Mask) -> Face:
        return Face(self.columns, self.ridge, np.flatnonzero(low < high), self.region.normals[rows])

    def _pattern(self, x: Array, rows: Mask) -> int:
        low, high = self._pieces(x)
        return hash((low.tobytes(), high.tobytes(), rows.tobytes()))

    def _batch(self, x: Array) -> int:
        """Return how many unknowns to let go at once, short of making the columns dependent."""
        free = int(np.less(*self._pieces(x)).sum())
        room = len(x) if self.ridge.any() else len(self.columns.target) - free
        return max(1, min(max(_FIRST_BATCH, free), room))

    def _strongest(self, downhill: Array, count: int) -> Array:
        strongest = downhill.copy()
        strongest[np.argsort(-np.abs(downhill) * self.sizes, kind="stable")[count:]] = 0
        return strongest

    def _balance(self, x: Array, rows: Mask, is_careful: bool) -> tuple[Array, Array]:
        """Return the rows' multipliers, and the way down that is left, at a face's minimum."""
        region, gradient, noise = self.region, self.gradient(x), self.noise(x)
        multipliers, may_move = np.zeros(len(rows)), np.equal(*self._pieces(x))
        if is_careful and not region.is_box:
            rows = rows | region.tight_rows(x)
            multipliers = best_multipliers(region, self.weights, x, gradient, rows, self.sizes)
            noise += 8 * EPSILON * np.abs(multipliers) @ np.abs(region.normals)
            noise, may_move = 8 * self.sizes * norm(noise / self.sizes), np.ones(len(x), bool)
        elif rows.any():
            face = self.face(x, rows)
            found = face.multipliers(gradient + self.weights * np.sign(x))
            rounding = face.multiplier_noise(noise + 2 * EPSILON * np.abs(gradient))
            multipliers[rows] = np.where(np.abs(found) > rounding, found, 0.0)
            noise += rounding @ np.abs(region.normals[rows])
        left = least_slopes(region, self.weights, x, gradient + multipliers @ region.normals)
        if not (may_move & (np.abs(left) > noise)).any():
            return multipliers, np.zeros(len(x))
        return multipliers, -left * may_move / self.sizes**2

    def _slide(self, x: Array, downhill: Array, rows: Mask) -> tuple[Array, Mask]:
        """Go the steepest way down, and return the point with its tight rows."""
        scaled = downhill * self.sizes
        downhill = np.where(np.abs(scaled) > 1e-10 * norm(scaled), downhill, 0.0)
        # Shorter than the line's minimum will do, as the face's minimum is sought next.
        curvature = squares(np.asarray(self.columns.matrix @ downhill)) + downhill**2 @ self.ridge
        length = min(1.0, squares(scaled) / (curvature or squares(scaled)))
        low, high = self._pieces(x, downhill)
        moved, reached = self._advance(x, FaceStep(length * downhill), low, high, rows)
        return moved, rows | reached

    def _descend(
        self, x: Array, rows: Mask, progress: Progress, heading: Array | float = 0.0
    ) -> tuple[Array, Mask]:
        """Go to a face's minimum, holding each unknown and row that stops x on the way."""
        low, high = self._pieces(x, heading)
        while True:
            progress(str(SEARCHING), None)
            signs = np.where(low >= 0, 1.0, -1.0)
            step = self.face_between(low, high, rows).step(x, self.slopes + self.weights * signs)
            held = ((x <= low) & (step.change < 0)) | ((x >= high) & (step.change > 0))
            if not held.any():
                x, reached = self._advance(x, step, low, high, rows)
                held = (low < high) & ((x <= low) | (x >= high))
                if not held.any() and not reached.any():
                    return x, rows
                rows = rows | reached
            low, high = np.where(held, x, low), np.where(held, x, high)

    def _advance(
        self, x: Array, step: FaceStep, low: Array, high: Array, rows: Mask
    ) -> tuple[Array, Mask]:
        """Take as much of a step as is feasible, and mark the rows that stop it."""
        region, change = self.region, step.change
        ends = np.where(change > 0, high, low)
        shares = np.where(change == 0, np.inf, (ends - x) / change)
        rates = region.normals @ change
        rounding = 1e-13 * norms(region.normals / self.sizes) * norm(change * self.sizes)
        row_shares = np.where(
            ~rows & (rates > rounding), np.maximum(region.slacks(x), 0) / rates, np.inf
        )
        first = min(shares.min(), row_shares.min(initial=np.inf), np.inf if step.is_ray else 1.0)
        if first == np.inf:
            raise Unbounded

        def moved_by(share: float) -> Array:
            moved = x + share * change
            # What ends within rounding of a kink is on it.
            near = np.abs(moved - ends) <= 4 * EPSILON * (np.abs(x) + np.abs(moved))
            return np.where((shares <= share) | near, ends, moved)

        best = moved_by(first)
        if region.is_box and not step.is_ray and first < 1:
            height = self.value(best)
            bolder = (moved_by(0.5**k) for k in range(_HALVINGS) if 0.5**k > first)
            best = next((trial for trial in bolder if self.value(trial) < height), best)
        return best, row_shares <= first


def best_multipliers(
    region: Polyhedron, weights: Array, x: Array, gradient: Array, rows: Mask, sizes: Array
) -> Array:
    """Return the multipliers of these rows that leave the least of gradient / sizes.

    What they leave is the steepest feasible way down, even where the rows are dependent, so
    degeneracy can't make a cycle.
    """
    multipliers, count = np.zeros(len(rows)), int(rows.sum())
    if not count:
        return multipliers
    below, above = region.subgradients(weights, x)
    kinks = below < above
    matrix = np.hstack([region.normals[rows].T, np.eye(len(x))[:, kinks]])
    columns = Columns(matrix / sizes[:, None], (-gradient - np.where(kinks, 0.0, below)) / sizes)
    allowed = Polyhedron.box(
        np.append(np.where(region.is_equality[rows], -np.inf, 0.0), below[kinks]),
        np.append(np.full(count, np.inf), above[kinks]),
    )
    zeros = np.zeros(matrix.shape[1])
    balance = Programme(columns, allowed, zeros, zeros, zeros).minimise(allowed.clip(zeros))
    multipliers[rows] = balance.x[:count]
    return multipliers
