"""Frames the plane of the paths, and traces the objective's contours and saddles over it."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from descent_lab.core.analysis.heights import Heights, heights_over, reporting
from descent_lab.core.analysis.regions import (
    BallAndContour,
    ball_and_contour,
    ball_extent,
    constrained_extent,
    corners_of,
)
from descent_lab.core.basics.arrays import Array
from descent_lab.core.basics.errors import Progress
from descent_lab.core.problems.objective import Objective
from descent_lab.core.problems.plane import Box
from descent_lab.core.problems.problem import required
from descent_lab.core.problems.scale import visible_changes
from descent_lab.core.running.results import Result
from descent_lab.core.running.setup import Setup
from descent_lab.core.running.trace import sample_steps

LEVELS = 16
_GRID = 160
MAX_SADDLES = 8
"""More than this would litter the plot, so then none is given."""
_CELLS = 48
_MAX_CANDIDATES = 400


def landmarks(setup: Setup) -> tuple[Array, Array]:
    """Return the start and the known minima, in the plane's coordinates."""
    assert setup.plane
    minima = setup.reference.points if setup.reference else np.empty((0, setup.problem.size))
    return setup.plane.project(setup.start), setup.plane.project(minima)


def overview(result: Result) -> Box:
    """Return a box that holds the start, x*, and as much of the paths as does not dwarf them."""
    start, minima = landmarks(result.setup)
    if result.setup.problem.curve:
        return _overview_in_own_units(result)
    added = np.vstack([ball_extent(result.setup), constrained_extent(result.setup)])
    if (box := result.setup.box) and not len(added):
        corners = corners_of(box)[::2]
        if ((corners[0] <= start) & (start <= corners[1])).all():
            return box
        shown = np.vstack([corners, start])
    else:
        shown = np.vstack([start, minima[:1], added])
    reach = np.ptp(shown, axis=0).max() or np.abs(shown).max() or 1.0
    shown = np.vstack([shown, *_iterates_near(result, start, 2 * reach)])
    low, high = shown.min(axis=0), shown.max(axis=0)
    pad = np.maximum(0.12 * (high - low), np.where(high - low > 1e-3 * reach, 0, 0.2 * reach))
    (left, bottom), (right, top) = low - pad, high + pad
    return Box(left, right, bottom, top)


def _overview_in_own_units(result: Result) -> Box:
    """Frame each of a curve's parameters by itself, with some of the bowl on every side of x*."""
    setup, plane = result.setup, required(result.setup.plane)
    focus, curve = required(plane.focus), required(setup.problem.design).residuals
    start, centre, room = map(plane.project, (setup.start, focus, visible_changes(curve, focus)))
    shown = np.vstack([start, centre - room, centre + room])
    shown = np.vstack([shown, *_iterates_near(result, start, 3 * np.ptp(shown, axis=0))])
    pad = 0.12 * np.ptp(shown, axis=0)
    # On a projector the formula lies along the bottom.
    (left, bottom), (right, top) = shown.min(axis=0) - pad * (1, 2), shown.max(axis=0) + pad
    return Box(left, right, bottom, top)


def _iterates_near(result: Result, start: Array, limit: Array | float) -> list[Array]:
    paths = (trace.path[sample_steps(trace.steps, 200, 100)] for trace in result.traces)
    return [path[(np.abs(path - start) < limit).all(axis=1)] for path in paths]


def _in_fractions(box: Box) -> tuple[Array, Array]:
    """Return the corner and the size that turn fractions of a box into coordinates."""
    low, high = corners_of(box)[::2]
    return low, high - low


def heights_of(setup: Setup) -> Heights:
    """Return f over the set-up's plane, less its `base_level`."""
    anchor = setup.reference.x if setup.reference else np.zeros(setup.problem.size)
    plane = required(setup.plane)
    return heights_over(setup.problem, plane, anchor if plane.focus is None else plane.focus)


def base_level(setup: Setup) -> float:
    """Return the constant that `heights_of` leaves out of f."""
    assert setup.plane
    start, minima = landmarks(setup)
    place = minima[:1] if len(minima) else start[None]
    heights = heights_of(setup)(place)
    level = float((setup.problem.objective.value(setup.plane.lift(place)) - heights)[0])
    return level if math.isfinite(level) else 0.0


class Band(NamedTuple):
    """A band is the ground between two contour levels."""

    height: float
    """From 0 at the lowest level to 1 at the highest."""
    level: float
    """f along its lower edge. It is NaN for the lowest band, and where levels differ too little."""
    rings: list[Array]
    """The outline of the ground between this level and the next, holes included."""
    lines: list[Array]


@dataclass(frozen=True, eq=False)
class Relief:
    """All that is traced of f within a box."""

    box: Box
    bands: list[Band]
    saddles: Array
    ball: BallAndContour | None


@np.errstate(all="ignore")
def relief(setup: Setup, box: Box, progress: Progress) -> Relief:
    """Trace the contours, the saddles and any penalty's level set."""
    minimum, heights = next(iter(landmarks(setup)[1]), None), reporting(heights_of(setup), progress)
    rows = setup.problem.rows if setup.problem.curve else None
    cells = int(np.clip(_GRID * (50 / rows) ** 0.5, 56, _GRID)) if rows else _GRID  # f is dear
    bands = contour_bands(heights, box, minimum, base_level(setup), cells)
    can_have_saddles = required(setup.plane).is_to_scale and not setup.minima.is_convex
    found = saddles(setup.problem.objective, box) if can_have_saddles else np.empty((0, 2))
    return Relief(box, bands, found, ball_and_contour(setup, box))


@np.errstate(all="ignore")
def contour_bands(
    heights_in_plane: Heights, box: Box, floor: Array | None, base: float = 0, cells: int = _GRID
) -> list[Band]:
    """Trace the bands in fractions of the box. `floor` is a minimum, whose valley is followed.

    `base` is the `base_level`, so that the contours lie at round values of f.
    """
    from contourpy import contour_generator

    corner, size = _in_fractions(box)

    def heights_at(fractions: Array) -> Array:
        places = corner + size * fractions.reshape(-1, 2)
        return heights_in_plane(places).reshape(fractions.shape[:-1])

    grid = _grid_along_valley(heights_at, None if floor is None else (floor - corner) / size, cells)
    heights = np.ma.masked_invalid(heights_at(grid))
    in_view = heights[((grid >= 0) & (grid <= 1)).all(axis=-1)].compressed()
    if len(in_view) < 2 or not np.ptp(in_view) > 1e-13 * np.abs(in_view).max():
        return []
    # The root of a bowl is a cone, which straight interpolation gets right even in a thin valley.
    lowest = heights.min()
    roots = np.ma.sqrt(heights - lowest)
    # Equal shares of the view would all go to the walls, so the low ground gets more.
    shares = np.linspace(0, 1, LEVELS + 2)[1:-1] ** 2.3
    rounded = _rounded_levels(np.unique(np.quantile(in_view, shares)), base)
    levels = {math.sqrt(height - lowest): f for height, f in rounded.items() if height > lowest}
    tracer: Any = contour_generator(
        grid[..., 0], grid[..., 1], roots, fill_type="ChunkCombinedOffset"
    )
    bands = []
    for index, (low, high) in enumerate(pairwise([-1, *sorted(levels), np.inf])):
        (points,), (offsets,) = tracer.filled(low, high)[:2]
        rings = [] if points is None else np.split(points, offsets[1:-1])
        level, lines = levels.get(low, math.nan), list(tracer.lines(low))
        bands.append(Band(index / LEVELS, level, rings, lines))
    return bands


def _rounded_levels(heights: Array, base: float) -> dict[float, float]:
    """Move each height a little, to where f has few digits, and give that f."""
    gaps = np.diff(heights, prepend=-np.inf, append=np.inf)
    rounded = {}
    for height, gap in zip(heights.tolist(), np.minimum(gaps[:-1], gaps[1:]).tolist(), strict=True):
        if 1e-8 * abs(base + height) < gap < math.inf and gap > 1e-300:
            level = round(base + height, -math.floor(math.log10(gap / 2)))
            rounded[level - base] = level
        else:
            rounded[height] = math.nan
    return rounded


def _grid_along_valley(
    heights_at: Callable[[Array], Array], floor: Array | None, cells: int
) -> Array:
    """Lay the grid along the valley, since one that crossed it aslant would draw beads."""
    axes, anchor = np.eye(2), np.zeros(2)
    if floor is not None and np.abs(floor).max() < 1e6:
        steps = 1e-3 * max(1, np.abs(floor).max()) * np.array([-1.0, 0.0, 1.0])
        patch = heights_at(floor + np.stack(np.meshgrid(steps, steps, indexing="ij"), axis=-1))
        twist = (patch[0, 0] + patch[2, 2] - patch[0, 2] - patch[2, 0]) / 4
        bends = [[np.diff(patch[:, 1], 2)[0], twist], [twist, np.diff(patch[1], 2)[0]]]
        if np.isfinite(bends).all():
            axes, anchor = np.linalg.eigh(bends)[1].T, floor
    corners = (np.array([[0, 0], [0, 1], [1, 0], [1, 1]]) - anchor) @ axes.T * cells
    lines = (np.arange(np.floor(side.min()) - 1, side.max() + 2) / cells for side in corners.T)
    grid: Array = anchor + np.stack(np.meshgrid(*lines), axis=-1) @ axes
    return grid


@np.errstate(all="ignore")
def saddles(objective: Objective, box: Box) -> Array:
    """Return the points in the box where the gradient is zero and f curves both up and down.

    Newton's method sets out from each cell of a grid in which both slopes change sign.
    """
    corner, size = _in_fractions(box)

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
