"""This module searches for a formula's local minima, and lists each one once."""

from collections.abc import Iterable, Sequence

import numpy as np

from descent_lab.core.basics.arrays import Array, norm
from descent_lab.core.formula.function import Function
from descent_lab.core.problems.surfaces.local_search import (
    Minimum,
    descend,
    isolated_minimum,
    regular_minimum,
)

_SAMPLES = 4096
_MAX_SEEDS = 40
# Descents are slow beside Newton's method, so a survey rations them.
_MAX_DESCENTS = 12
_MAX_FRUITLESS_DESCENTS = 2


def sample(low: Array, high: Array) -> Array:
    """Return points that cover a box: a grid in one or two unknowns, or else random rows."""
    if len(low) > 2:
        return np.random.default_rng(0).uniform(low, high, (_SAMPLES, len(low)))
    side = round(_SAMPLES ** (1 / len(low)))
    return np.stack(np.meshgrid(*np.linspace(low, high, side).T), axis=-1)


def survey(
    function: Function, low: Array, high: Array, known: Sequence[Minimum] = ()
) -> list[Minimum]:
    """Return the known minima and those under the lowest dips in a box, the lowest first."""
    found = list(known)
    descents = fruitless = 0
    for seed in _dips(function, sample(low, high))[:_MAX_SEEDS]:
        if minimum := regular_minimum(function, seed):
            found.append(minimum)
        elif descents < _MAX_DESCENTS and fruitless < _MAX_FRUITLESS_DESCENTS:
            descents += 1
            if minimum := _new_minimum_below(function, seed, found):
                found.append(minimum)
            else:
                fruitless += 1
    return _distinct(found)


def minima_below(
    function: Function, points: Iterable[Array], known: Sequence[Minimum] = ()
) -> list[Minimum]:
    """Return the known minima and those that lie downhill of the points, the lowest first."""
    found = list(known)
    for point in points:
        if minimum := _new_minimum_below(function, point, found):
            found.append(minimum)
    return _distinct(found)


def _new_minimum_below(function: Function, x: Array, known: Sequence[Minimum]) -> Minimum | None:
    # A second descent starts afresh where a long curved valley has worn the first one down.
    for _ in range(2):
        end = descend(function, x, 1e-3 * (1 + norm(x)))
        if end is None or any(minimum.is_at(end) for minimum in known):
            return None
        if minimum := regular_minimum(function, end):
            return minimum
        x = end
    return isolated_minimum(function, x)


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


def _distinct(found: Sequence[Minimum]) -> list[Minimum]:
    """Return each minimum once, the lowest first. Of equally low ones, the first found leads."""
    distinct: list[Minimum] = []
    for minimum in found:
        if not any(other.is_at(minimum.x) or minimum.is_at(other.x) for other in distinct):
            distinct.append(minimum)
    scale = 1 + max((abs(minimum.value) for minimum in distinct), default=0)
    return sorted(distinct, key=lambda minimum: round(minimum.value / scale, 14))
