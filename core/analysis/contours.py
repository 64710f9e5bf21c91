"""Frames the plane of the paths, and traces the objective's contours over it."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from descent_lab.core.analysis.feasible_region import constrained_extent
from descent_lab.core.analysis.heights import Heights, heights_over, reporting
from descent_lab.core.analysis.penalty_ball import BallAndContour, ball_and_contour, ball_extent
from descent_lab.core.analysis.saddles import saddles
from descent_lab.core.basics.arrays import Array
from descent_lab.core.basics.progress import Progress
from descent_lab.core.problems.curve_sizes import visible_changes
from descent_lab.core.problems.plane import Box
from descent_lab.core.problems.problem import required
from descent_lab.core.running.results import Result
from descent_lab.core.running.setup import Setup
from descent_lab.core.running.trace import sample_steps

LEVELS = 16
_GRID = 160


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
        corners = np.array([(box.left, box.bottom), (box.right, box.top)])
        if ((corners[0] <= start) & (start <= corners[1])).all():
            return box
        shown = np.vstack([corners, start])
    else:
        shown = np.vstack([start, minima[:1], added])
    reach = np.ptp(shown, axis=0).max() or np.abs(shown).max() or 1.0
    for entry in result.entries:
        path = entry.trace.path[sample_steps(entry.trace.steps, 200, 100)]
        shown = np.vstack([shown, path[(np.abs(path - start) < 2 * reach).all(axis=1)]])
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
    limit = 3 * np.ptp(shown, axis=0)
    for entry in result.entries:
        path = entry.trace.path[sample_steps(entry.trace.steps, 200, 100)]
        shown = np.vstack([shown, path[(np.abs(path - start) < limit).all(axis=1)]])
    pad = 0.12 * np.ptp(shown, axis=0)
    # On a projector the formula lies along the bottom.
    (left, bottom), (right, top) = shown.min(axis=0) - pad * (1, 2), shown.max(axis=0) + pad
    return Box(left, right, bottom, top)


def grid_for(setup: Setup) -> int:
    """Return how many cells a side of the contours' grid has: fewer where f is dear."""
    rows = setup.problem.rows if setup.problem.curve else None
    return int(np.clip(_GRID * (50 / rows) ** 0.5, 56, _GRID)) if rows else _GRID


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
    bands = contour_bands(heights, box, minimum, base_level(setup), grid_for(setup))
    can_have_saddles = required(setup.plane).is_to_scale and not setup.minima.is_convex
    found = saddles(setup.problem.objective, box) if can_have_saddles else np.empty((0, 2))
    return Relief(box, bands, found, ball_and_contour(setup, box))


@np.errstate(all="ignore")
def contour_bands(
    heights_in_plane: Heights,
    box: Box,
    floor: Array | None,
    base: float = 0,
    cells: int = _GRID,
) -> list[Band]:
    """Trace the bands in fractions of the box. `floor` is a minimum, whose valley is followed.

    `base` is the `base_level`, so that the contours lie at round values of f.
    """
    from contourpy import FillType, LineType, contour_generator

    corner, size = np.array([box.left, box.bottom]), np.array([box.right, box.top])
    size -= corner

    def heights_at(fractions: Array) -> Array:
        return heights_in_plane(corner + size * fractions.reshape(-1, 2)).reshape(
            fractions.shape[:-1]
        )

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
        grid[..., 0],
        grid[..., 1],
        roots,
        line_type=LineType.Separate,
        fill_type=FillType.ChunkCombinedOffset,
    )
    bands = []
    for index, (low, high) in enumerate(pairwise([-1, *sorted(levels), np.inf])):
        (points,), (offsets,) = tracer.filled(low, high)[:2]
        rings = [] if points is None else np.split(points, offsets[1:-1])
        bands.append(
            Band(index / LEVELS, levels.get(low, math.nan), rings, list(tracer.lines(low)))
        )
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
