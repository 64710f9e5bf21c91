"""Central differences for an f that comes without its gradient.

Each unknown's step is chosen once, at the start: long enough for f to feel it through its own
noise, and short enough that a shorter one gives the same slope.
"""

import math
from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

import numpy as np

from descent_lab.core.basics.arrays import EPSILON, Array, norm
from descent_lab.core.basics.on_demand import Memo
from descent_lab.core.problems.objective import Profile

PROFILE_PRICE = 3
"""The values of f that one point of a line's profile takes."""
_TRIES = 12


class _Grain(NamedTuple):
    noise: float
    share: float
    """The step that suits such noise, as a share of an unknown's size."""


class Differences:
    """The gradient of `value` at a point or at each row."""

    def __init__(self, value: Callable[[Array], Array], start: Array) -> None:
        self._value, self._start = value, start
        self._known = Memo[bytes, tuple[Array, int]](size=capacity(start))

    def __call__(self, x: Array) -> Array:
        return np.array([self(row) for row in x]) if x.ndim > 1 else self.priced(x)[0].copy()

    def priced(self, x: Array) -> tuple[Array, int]:
        """Return the gradient at one point, and how many values of f it takes."""
        return self._known.get(x.tobytes(), lambda: self._priced(x))

    def profile(self, x: Array, direction: Array) -> Profile:
        """Follow f along a line, with differences along that line alone."""
        unit = direction / norm(direction)

        def at(alpha: float) -> tuple[float, float, float]:
            point = x - alpha * direction
            step = 1 / norm(unit / self._steps_at(point))
            behind, here, ahead = self._value(point - np.outer([-step, 0, step], unit))
            if np.isfinite(here) and not np.isfinite(ahead + behind):
                return here, -float(self(point) @ unit), math.nan
            rise = ahead - behind if abs(ahead - behind) > 4 * EPSILON * abs(here) else 0.0
            return here, rise / (2 * step), (ahead - 2 * here + behind) / step / step

        return at

    def _steps_at(self, x: Array) -> Array:
        return self._first_steps * np.maximum(np.abs(x) / self._sizes, 0.1)

    @cached_property
    def _first_steps(self) -> Array:
        return np.array([self._suited_step(self._start, j) for j in range(len(self._start))])

    @cached_property
    def _sizes(self) -> Array:
        return np.where(self._start == 0, self._first_steps / self._grain.share, abs(self._start))

    @cached_property
    def _grain(self) -> _Grain:
        return _grain(self._value, self._start)

    @np.errstate(all="ignore")
    def _priced(self, x: Array) -> tuple[Array, int]:
        steps = self._steps_at(x)
        sides = np.array([self._beside(x, j, step) for j, step in enumerate(steps)])
        gradient = (sides[:, 0] - sides[:, 1]) / ((x + steps) - (x - steps))
        at_edges = np.flatnonzero(np.isfinite(sides).sum(axis=1) == 1)
        # An edge is mostly at 0, which a step in proportion never crosses.
        for j in at_edges.tolist():
            step, here = self._grain.share * abs(x[j]), self._value(x)
            ahead, behind = self._beside(x, j, step)
            one_sided = (sides[j] - here) * (1, -1) / steps[j]
            is_felt = 1e3 * EPSILON * abs(here) < abs(ahead - here) + abs(behind - here) < math.inf
            gradient[j] = (
                (ahead - behind) / (2 * step) if is_felt else one_sided[np.isfinite(sides[j])][0]
            )
        return gradient, 2 * (len(x) + len(at_edges))

    def _beside(self, x: Array, j: int, step: float) -> Array:
        points = np.array([x, x])
        points[:, j] += step, -step
        return self._value(points)

    def _suited_step(self, x: Array, j: int) -> float:
        noise, share = self._grain
        # A start of 0 says nothing of an unknown's size, so f must feel its step the more plainly.
        felt = noise * (100 if x[j] else max(100, 0.1 / share**2))
        here, usual = self._value(x), share * float(abs(x[j]) or 1)
        steps = (usual * 10.0**power for power in range(_TRIES))
        step = next((h for h in steps if not max(abs(self._beside(x, j, h) - here)) < felt), usual)
        for _ in range(2 * _TRIES):
            rise, short_rise = (np.subtract(*self._beside(x, j, h)) for h in (step, step / 4))
            if abs(rise - 4 * short_rise) <= 40 * noise + share**2 * abs(rise):
                return step
            step /= 4
        return usual


def capacity(x: Array) -> int:
    """Return how many points of this size a cache may hold."""
    return max(8, min(2**14, 2**21 // len(x)))


def _grain(value: Callable[[Array], Array], x: Array) -> _Grain:
    """Sixth differences leave only noise, once the points are close (Moré and Wild, 2011)."""
    sizes = np.where(x == 0, 1.0, np.abs(x))
    line = np.outer(np.arange(12) / 12, sizes * np.random.default_rng(0).uniform(0.5, 1, len(x)))
    samples = [value(x + width * line) for width in 0.3 * 0.01 ** np.arange(7)]
    samples = [each for each in samples if np.isfinite(each).all() and len(set(each)) > 6]
    if not samples:
        return _Grain(EPSILON * abs(float(value(x))), EPSILON ** (1 / 3))
    noise = min(norm(np.diff(each, 6)) for each in samples) / math.sqrt(6 * math.comb(12, 6))
    noise = max(noise, EPSILON * abs(samples[0][0]) / 4)
    return _Grain(noise, float(np.clip(noise / np.ptp(samples[0]), EPSILON, 1e-3) ** (1 / 3)))
