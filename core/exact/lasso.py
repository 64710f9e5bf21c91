"""This module finds the minimum of ½‖Mx − c‖² + ½Σdⱼxⱼ² + Σwⱼ|xⱼ|, with exact zeros.

Once it is known which unknowns are not zero, and their signs, the minimum solves a linear system.
An active-set search finds those signs (Lee, Battle, Raina and Ng, 2006), changing many at a time.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from descent_lab.core.basics.arrays import EPSILON, Array, Mask, norm
from descent_lab.core.basics.language import tr_lazy
from descent_lab.core.basics.progress import Progress, quietly
from descent_lab.core.exact.columns import Columns

_SEARCHING = tr_lazy("Finding which coefficients are zero")
_FIRST_BATCH = 10
_HALVINGS = 6


def shrink(values: Array, by: Any) -> Array:
    """Move each value toward zero by that much, which is called soft thresholding."""
    shrunk: Array = values - np.minimum(np.maximum(values, -by), by)
    return shrunk


def shortest_subgradient(x: Array, gradient: Array, weights: Any) -> Array:
    """Return the shortest subgradient of f + Σwⱼ|xⱼ|, which is zero just at its minimum."""
    return np.where(x == 0, shrink(gradient, weights), gradient + weights * np.sign(x))


@dataclass(frozen=True, eq=False)
class Lasso:
    """A lasso is the columns of M with c, the weights w, and the ridge's weights d."""

    columns: Columns
    weights: Array
    ridge: Array

    def value(self, x: Array) -> float:
        """Return the objective."""
        residual = self.columns.residual(x)
        return float((residual @ residual + self.ridge @ (x * x)) / 2 + self.weights @ np.abs(x))

    def gradient(self, x: Array) -> Array:
        """Return the gradient of the smooth part."""
        return self.columns.gradient(x) + self.ridge * x

    def noise(self, x: Array) -> Array:
        """Return about how much rounding there is in each component of the gradient."""
        lengths = self.columns.lengths
        size = norm(self.columns.target) + norm(lengths * x)
        noise: Array = 2 * EPSILON * (lengths * size + self.weights + self.ridge * np.abs(x))
        return noise

    def is_optimal(self, x: Array) -> bool:
        """Say whether x meets the optimality conditions, to rounding."""
        left = shortest_subgradient(x, self.gradient(x), self.weights)
        return bool((np.abs(left) <= 1000 * self.noise(x)).all())

    @np.errstate(all="ignore")
    def minimise(self, start: Array, progress: Progress = quietly) -> Array:
        """Return the minimum. It is found soonest from the one for a nearby λ."""
        x = self._descend(start, np.sign(start), progress)
        seen, is_careful = {np.sign(x).tobytes()}, False
        while True:
            gradient = self.gradient(x)
            excess = (np.abs(gradient) - self.weights - self.noise(x)) / self.columns.lengths
            candidates = np.flatnonzero((x == 0) & (excess > 0) & ~self._free)
            if not len(candidates):
                return x
            batch = 1 if is_careful else self._batch(x)
            entering = candidates[np.argsort(-excess[candidates], kind="stable")[:batch]]
            signs = np.sign(x)
            signs[entering] = -np.sign(gradient[entering])
            x = self._descend(x, signs, progress)
            # One unknown at a time always gains, so signs can then recur only through rounding.
            has_recurred = (pattern := np.sign(x).tobytes()) in seen
            if has_recurred and is_careful:
                return x
            is_careful = has_recurred
            seen.add(pattern)

    def on_face(self, signs: Array) -> Array:
        """Return the stationary point among those with these zeros, as if these signs held."""
        chosen, x = np.flatnonzero(self.face(signs)), np.zeros(len(signs))
        x[chosen] = self.columns.minimise(
            chosen, (self.weights * signs)[chosen], self.ridge[chosen]
        )
        return x

    def face(self, signs: Array) -> Mask:
        """Mark the unknowns that may move: those with a sign, and those with no penalty."""
        moving: Mask = (signs != 0) | self._free
        return moving

    @cached_property
    def _free(self) -> Mask:
        free: Mask = self.weights == 0
        return free

    def _batch(self, x: Array) -> int:
        """Return how many unknowns to let in at once, short of making the columns dependent."""
        active, rows = int(self.face(x).sum()), len(self.columns.target)
        room = len(x) if self.ridge.any() else rows - active
        return max(1, min(max(_FIRST_BATCH, active), room))

    def _descend(self, x: Array, signs: Array, progress: Progress) -> Array:
        """Go to the minimum with these signs, dropping each unknown that reaches zero."""
        signs = np.where(self._free, 0, signs)
        while True:
            progress(str(_SEARCHING), None)
            goal = self.on_face(signs)
            crossing = (signs != 0) & (signs * goal <= 0)
            if not crossing.any():
                return goal
            if (unwilling := crossing & (x == 0)).any():
                signs = np.where(unwilling, 0, signs)
                continue
            height = self.value(x)
            *bold, sure = _moves(x, goal, signs, crossing)
            x = next((trial for trial in bold if self.value(trial) < height), sure)
            signs = signs * (x != 0)


def _moves(x: Array, goal: Array, signs: Array, crossing: Mask) -> Iterator[Array]:
    """Yield ever shorter moves toward the goal, clipped at zero. The last stops at the first."""
    shares = np.where(crossing, x / (x - goal), np.inf)
    first = shares.min()
    for share in (*(0.5**k for k in range(_HALVINGS) if 0.5**k > first), first):
        moved = x + share * (goal - x)
        yield np.where((shares <= share) | (signs * moved < 0), 0.0, moved)
