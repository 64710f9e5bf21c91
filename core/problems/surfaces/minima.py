"""Finds a surface's local minima numerically."""

import math
from collections.abc import Iterable

import numpy as np

from descent_lab.core.basics.arrays import Array
from descent_lab.core.formula.function import Function
from descent_lab.core.problems.plane import Box
from descent_lab.core.problems.reference import Kind, Reference
from descent_lab.core.problems.surfaces.line_search import first_minimum, newton_direction

Point = tuple[float, float]

_STEEPEST_STEPS = 20
_NEWTON_STEPS = 120
_NEWTON_STEPS_FROM_A_DIP = 30
_SURVEY_SIDE = 64
_MAX_SURVEYED = 40
_ANGLES = np.linspace(0, 2 * np.pi, 32, endpoint=False)
_RING = np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)]).round(15)


def grid(box: Box, side: int) -> Array:
    """side × side points, with their coordinates along the last axis."""
    across, up = np.linspace(box.left, box.right, side), np.linspace(box.bottom, box.top, side)
    return np.stack(np.meshgrid(across, up), axis=-1)


def survey(function: Function, box: Box, stride: float) -> list[Point]:
    """The minima under the lowest dips of a grid."""
    points = grid(box, _SURVEY_SIDE)
    heights = function.value.over(points)[..., 0]
    windows = np.lib.stride_tricks.sliding_window_view(heights, (3, 3))
    inner = heights[1:-1, 1:-1]
    dips = (inner == windows.min(axis=(2, 3))) & (inner < windows.max(axis=(2, 3)))
    lowest_first = (points[1:-1, 1:-1][dips] * function.uses)[np.argsort(inner[dips])]
    seeds = list(dict.fromkeys(map(tuple, lowest_first.tolist())))[:_MAX_SURVEYED]
    ends = [_settle(function, x, y, stride, _NEWTON_STEPS_FROM_A_DIP) for x, y in seeds]
    return [point for point in ends if point]


def reached_from(function: Function, start: Array, stride: float) -> list[Point]:
    """Where descent ends, both with whole line searches and in short steps."""
    found = []
    for longest in (math.inf, stride):
        x, y = start.tolist()
        for _ in range(_STEEPEST_STEPS):
            gx, gy = function.gradient.at(x, y)
            alpha = first_minimum(function.taylor, x, y, gx, gy, stride)
            steepness = math.hypot(gx, gy)
            if not 1e-6 * stride < alpha * steepness < math.inf:
                break
            alpha = min(alpha, longest / steepness)
            x, y = x - alpha * gx, y - alpha * gy
        if minimum := _settle(function, x, y, stride, _NEWTON_STEPS):
            found.append(minimum)
    return found


def _settle(function: Function, x: float, y: float, stride: float, steps: int) -> Point | None:
    """The minimum that Newton's method reaches, if it reaches one."""
    for _ in range(steps):
        dx, dy = newton_direction(*function.taylor.at(x, y)[1:])
        alpha = first_minimum(function.taylor, x, y, dx, dy, stride)
        if alpha == math.inf:
            return None
        size = stride + math.hypot(x, y)
        if not alpha * math.hypot(dx, dy) > 1e-12 * size:
            point = polish(function, x, y)
            if _is_minimum(function, point, 1e-5 * size):
                return point
            # Wedged in a crease: go on by the lowest way round it.
            heights = function.value.over((x, y) + 1e-5 * size * _RING)[:, 0]
            dx, dy = (-_RING[np.nan_to_num(heights, nan=np.inf).argmin()]).tolist()
            alpha = first_minimum(function.taylor, x, y, dx, dy, stride)
            if not 1e-5 * size < alpha < math.inf:
                return None
        x, y = x - alpha * dx, y - alpha * dy
    return None


def polish(function: Function, x: float, y: float) -> Point:
    """The last digits of a point that is already near a minimum."""

    def steepness(point: Point) -> float:
        return math.hypot(*function.gradient.at(*point))

    for _ in range(8):
        dx, dy = newton_direction(*function.taylor.at(x, y)[1:])
        if math.hypot(dx, dy) > 0.01 or not steepness((x - dx, y - dy)) < steepness((x, y)):
            break
        x, y = x - dx, y - dy
    rounded = round(x, 9) + 0.0, round(y, 9) + 0.0
    return rounded if steepness(rounded) <= steepness((x, y)) else (x, y)


def _is_minimum(function: Function, point: Point, radius: float) -> bool:
    """Judged by the gradients on a small ring, since H says nothing of x⁴, x³ or |x|."""
    ring = _RING[~_RING[:, np.logical_not(function.uses)].any(axis=1)]
    around = function.taylor.over(point + radius * ring)
    rises, gradients = around[:, 0] - function.value.at(*point), around[:, 1:3]
    outward = (gradients * ring).sum(axis=1)
    bearings = np.sort(np.arctan2(gradients[:, 1], gradients[:, 0]))
    # Gradients that all fit in a half-plane leave a way down between the ring's points.
    surrounded = np.diff(bearings, append=bearings[0] + 2 * np.pi).max() < np.pi - 1e-14
    # The pole of log(x² + y²) lies far deeper than the slopes round it account for.
    floored = rises.min() <= 5 * radius * outward.max() + 1e-14 * np.abs(around[:, 0]).max()
    return bool((outward > 0).all() and (surrounded or len(ring) == 2) and floored)


def as_solution(function: Function, found: Iterable[Point], label: Kind) -> Reference | None:
    """Each minimum once, the lowest first. Of equally low ones, the first found leads."""
    distinct: list[Point] = []
    for x, y in found:
        point = (x * function.uses[0] + 0.0, y * function.uses[1] + 0.0)
        apart = 1e-5 * (0.1 + math.hypot(*point))
        if all(math.dist(point, other) > apart for other in distinct):
            distinct.append(point)
    if not distinct:
        return None
    values = [function.value.at(*point) for point in distinct]
    order = np.argsort(np.round(np.divide(values, 1 + np.abs(values).max()), 14), kind="stable")
    points = np.array(distinct)[order]
    if all(function.uses):
        return Reference(points, min(values), label)
    unused = function.names[function.uses.index(False)]
    remark = (
        f"f does not depend on {unused}, so each minimum is a whole line, marked at {unused} = 0."
    )
    return Reference(
        points, min(values), label, (remark,), row_space=np.array([function.uses], float)
    )
