"""This module searches for a formula's local minima, and lists each one once."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from descent_lab.core.basics.arrays import Array, norm
from descent_lab.core.basics.language import Words, tr_lazy
from descent_lab.core.basics.notation import number
from descent_lab.core.formula.function import Function
from descent_lab.core.references.reference import Kind, Reference
from descent_lab.core.references.descents import (
    LocalMinimum,
    descend,
    isolated_minimum,
    regular_minimum,
)

_SAMPLES = 64**2
_MAX_SEEDS = 40
# Descents are slow beside Newton's method, so a survey rations them.
_MAX_DESCENTS = 12
_MAX_FRUITLESS_DESCENTS = 2
_UNCERTAINTY_WORTH_TELLING = 1e-6


class Region(NamedTuple):
    """A region is a box in any number of unknowns, between two corners."""

    low: Array
    high: Array

    @classmethod
    def around(cls, start: Array) -> Self:
        """Return a cube about the origin that holds the start well inside it."""
        corner = np.full(len(start), max(5.0, 2 * float(np.abs(start).max())))
        return cls(-corner, corner)

    @property
    def width(self) -> float:
        """Return its extent along the first unknown."""
        return float(self.high[0] - self.low[0])

    def sample(self, count: int) -> Array:
        """Return `count` points: a grid in one or two unknowns, or else seeded random rows."""
        size = len(self.low)
        if size > 2:
            return np.random.default_rng(0).uniform(self.low, self.high, (count, size))
        lines = np.linspace(self.low, self.high, round(count ** (1 / size))).T
        return np.stack(np.meshgrid(*lines), axis=-1)


def survey(function: Function, start: Array, region: Region) -> list[LocalMinimum]:
    """Return the minima below the start and under the region's lowest dips, some repeated."""
    found = _reached_by_descent(function, start, [])
    descents = fruitless = 0
    for seed in _dips(function, region.sample(_SAMPLES))[:_MAX_SEEDS]:
        if minimum := regular_minimum(function, seed):
            found.append(minimum)
        elif descents < _MAX_DESCENTS and fruitless < _MAX_FRUITLESS_DESCENTS:
            new = _reached_by_descent(function, seed, found)
            found += new
            descents += 1
            if not new:
                fruitless += 1
    return found


def new_minima_below(
    function: Function, x: Array, known: Sequence[LocalMinimum]
) -> list[LocalMinimum]:
    """Return the minimum at or downhill of a point, or nothing if it is known or none is found."""
    if any(minimum.is_at(x) for minimum in known):
        return []
    nearby = regular_minimum(function, x)
    # From further off, Newton's method may have leapt to another basin.
    if nearby and norm(nearby.x - x) < 1e-2 * (1 + norm(x)):
        return [nearby]
    return _reached_by_descent(function, x, known)


def as_reference(found: Sequence[LocalMinimum], kind: Kind) -> Reference | None:
    """Return each minimum once, the lowest first. Of equally low ones, the first found leads."""
    distinct: list[LocalMinimum] = []
    for minimum in found:
        if not any(other.is_at(minimum.x) or minimum.is_at(other.x) for other in distinct):
            distinct.append(minimum)
    if not distinct:
        return None
    scale = 1 + max(abs(minimum.value) for minimum in distinct)
    distinct.sort(key=lambda minimum: round(minimum.value / scale, 14))
    best = distinct[0]
    remarks: tuple[Words, ...] = ()
    if best.uncertainty > _UNCERTAINTY_WORTH_TELLING * (1 + norm(best.x)):
        distance = number(best.uncertainty, 1)
        remarks = (tr_lazy("The search places x* only to about {distance}.", distance=distance),)
    return Reference(np.array([minimum.x for minimum in distinct]), best.value, kind, remarks)


def _reached_by_descent(
    function: Function, x: Array, known: Sequence[LocalMinimum]
) -> list[LocalMinimum]:
    # A second descent starts afresh where a long curved valley has worn the first one down.
    for _ in range(2):
        end = descend(function, x, 1e-3 * (1 + norm(x)))
        if end is None or any(minimum.is_at(end) for minimum in known):
            return []
        if minimum := regular_minimum(function, end):
            return [minimum]
        x = end
    minimum = isolated_minimum(function, x)
    return [minimum] if minimum else []


def _dips(function: Function, points: Array) -> Array:
    """Return the sampled points, lowest first. Of a grid, only those with no lower neighbour."""
    heights = np.nan_to_num(function.value.over(points)[..., 0], nan=np.inf, posinf=np.inf)
    is_dip = np.isfinite(heights)
    if heights.ndim == points.shape[-1]:
        padded = np.pad(heights, 1, mode="edge")
        windows = np.lib.stride_tricks.sliding_window_view(padded, (3,) * heights.ndim)
        around = windows.reshape(*heights.shape, -1)
        is_dip &= (heights == around.min(axis=-1)) & (heights < around.max(axis=-1))
    lowest_first: Array = points[is_dip][np.argsort(heights[is_dip], kind="stable")]
    return lowest_first
