"""Draws the runs' curves and paths once, and reveals them as the step moves on.

Handing a `pg.PlotCurveItem` new data in every frame takes many times longer than a frame may.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QPainter, QPen
from typing_extensions import override

from descent_lab.core.basics.arrays import Array, Indices
from descent_lab.core.running.trace import Trace, sample_steps
from descent_lab.gui.plotting import strokes
from descent_lab.gui.plotting.annotations import draw_label
from descent_lab.gui.plotting.items import CachedPicture, Painting
from descent_lab.gui.plotting.layer import Layer
from descent_lab.gui.plotting.runs import StyledRun
from descent_lab.gui.plotting.scales import Frame
from descent_lab.gui.plotting.strokes import SOLID, paint_line, path_through

_FAINT = 0.22
"""The opacity of what is still to come."""
_JAGGED = 40
"""A band that is thick in more pixel columns than this is too slow to outline with a pen."""


class Pace(NamedTuple):
    """A pace relates a run's steps to an axis that may count something else, such as its work."""

    place: Callable[[Any], Any] = lambda steps: steps
    steps_at: Callable[[Any], Any] = lambda places: places


BY_STEP = Pace()


class _Curves(CachedPicture):
    frame: Frame
    pace: Pace
    last_step: int
    _cursor: float

    @override
    def reveal(self, position: float) -> None:
        rect = self.rect()
        cursor = rect.right()
        if position < self.last_step:
            cursor = self.frame.across(self.pace.place(position))
        self._cursor = round(min(max(cursor, rect.left()), rect.right()))

    @override
    def paint(self, painter: QPainter, *_: object) -> None:
        past, future = QRectF(self.rect()), QRectF(self.rect())
        past.setRight(self._cursor)
        future.setLeft(self._cursor)
        for part, opacity in ((future, _FAINT), (past, 1)):
            if part.width() > 0:
                painter.save()
                painter.setClipRect(part, Qt.ClipOperation.IntersectClip)
                painter.setOpacity(opacity)
                self._paint_whole(painter)
                painter.restore()


def draw_revealed(layer: Layer, painting: Painting, last_step: int, pace: Pace = BY_STEP) -> None:
    """Show a picture whose x is the step: in full up to the current step, and faint beyond it."""
    curves = layer.take(_Curves)
    curves.frame, curves.last_step, curves.pace = layer.frame, last_step, pace
    curves.set_painting(
        painting, layer.frame.rect.adjusted(-1, -1, 8, 1), None, not layer.is_vector
    )


def paint_curve(
    painter: QPainter, frame: Frame, values: Array, pen: QPen, pace: Pace = BY_STEP
) -> None:
    """Paint the values against their index. Where many share a pixel, fill the band they span."""
    edges = pace.steps_at(frame.x.spaced(int(frame.rect.width()) + 1))
    outer = np.concatenate([[edges[0] - 1], edges, edges[-1] + [1, 2]])
    indices, lows, highs = strokes.envelope(values, outer)
    defined = ~np.isnan(lows)
    places = pace.place(indices[defined])
    lower, upper = (frame.place(places, side[defined]) for side in (lows, highs))
    is_thick = lower[:, 1] - upper[:, 1] > 1

    def fill(corners: Array) -> None:
        painter.fillPath(path_through(np.nan_to_num(corners).clip(-1e4, 1e4)), pen.color())

    if is_thick.sum() > _JAGGED and pen.style() == SOLID:
        first = int(is_thick.argmax())  # on a log axis, the steps before it lie pixels apart
        fill(strokes.thickened(upper[first:], lower[first:], pen.widthF() / 2))
        if first:
            paint_line(painter, frame.rect, upper[: first + 1], pen)
        return
    # The two edges of a thin band wobble, which would defeat the thinning. Its middle does not.
    upper[~is_thick] = lower[~is_thick] = (upper + lower)[~is_thick] / 2
    if is_thick.any():
        fill(np.concatenate([upper, lower[::-1]]))
        paint_line(painter, frame.rect, lower, pen)
    paint_line(painter, frame.rect, upper, pen)


Placer = Callable[[Trace, Indices], Array]
"""It gives a run's points at some of its steps, as rows of two values."""
_MAX_HOPS, _MAX_DOTS, _MAX_NUMBERS = 300, 300, 6
_CELL = 3
"""Paths that stay within about so many pixels of each other coincide."""
_HIDDEN = 0.6
"""A path is widened if another covers more than this share of it."""


def drawn_steps(trace: Trace) -> Indices:
    return sample_steps(trace.steps, dense=2000, sparse=500)


@np.errstate(all="ignore")
def _bounces_outward(trace: Trace) -> bool:
    """Tell whether a run hops to and fro and ends above its start, so that its hops overlap."""
    # On the graph of one unknown, the heights tell hops apart.
    if trace.setup.plane is None or trace.at("objective", trace.steps) <= trace.at("objective", 0):
        return False
    moves = np.diff(trace.path[: _MAX_HOPS + 1], axis=0)
    ways = moves / np.hypot(*moves.T)[:, None]
    return bool((np.vecdot(ways[1:], ways[:-1]) < -0.9).any())


class Trail(CachedPicture):
    """A trail is one run's path. Playing forward adds to its pixels, and never starts again."""

    def set_run(self, layer: Layer, run: StyledRun, place: Placer) -> None:
        self.run, self._place = run, place
        self._frame, self._scale = layer.frame, layer.look.scale
        self._is_numbered = _bounces_outward(run.trace)
        self._steps = drawn_steps(run.trace)
        self._step = 0
        self.set_painting(self._paint_so_far, layer.frame.rect, None, not layer.is_vector)

    def pixels(self, steps: Indices) -> Array:
        """Return where the run is at these steps."""
        return self._frame.place(*self._place(self.run.trace, steps).T)

    def course(self, first: int, last: int, share: float = 1) -> Array:
        """Return the line from one step to another. Only `share` of a single step is taken."""
        points = self.pixels(self._steps_between(first, last))
        if share < 1:
            points[-1] = points[0] + share * (points[-1] - points[0])
        return points

    def covered_cells(self) -> set[int]:
        """Return the cells of a coarse grid that the whole path runs through."""
        ends = strokes.segments_along(self.course(0, self.run.trace.steps))
        ends = strokes.clipped_to(self._frame.rect, ends)[:400]
        lengths = np.hypot(*(ends[:, 1] - ends[:, 0]).T)
        if not len(ends):
            return set()
        # Along the segments laid end to end, sample about once a pixel.
        reach = np.cumsum(lengths)
        along = np.linspace(0, reach[-1], min(int(reach[-1]) + 1, 3000), endpoint=False)
        index = np.searchsorted(reach, along).clip(max=len(ends) - 1)
        rest = np.nan_to_num((reach[index] - along) / lengths[index])[:, None]
        cells = (ends[index, 1] + rest * (ends[index, 0] - ends[index, 1])) // _CELL
        return set((cells @ (1, 1 << 16)).astype(int).tolist())

    def _steps_between(self, first: int, last: int) -> Indices:
        steps = self._steps
        between = steps[np.searchsorted(steps, first, "right") : np.searchsorted(steps, last)]
        return np.concatenate([[first], between, [last]])

    @override
    def reveal(self, position: float) -> None:
        drawn, self._step = self._step, min(int(position), self.run.trace.steps)
        if self._step < drawn:
            self._pixmap = None
        elif self._step > drawn:
            self._paint_on_pixmap(lambda painter: self._paint_stretch(painter, drawn))

    @override
    def forget(self) -> None:
        super().forget()
        for name in ("run", "_place"):
            vars(self).pop(name, None)

    def _paint_so_far(self, painter: QPainter) -> None:
        if self._step:
            self._paint_stretch(painter, 0)

    def _paint_stretch(self, painter: QPainter, first: int) -> None:
        run, frame, scale = self.run, self._frame, self._scale
        pen = strokes.pen_of(run.colour, run.width * scale)
        strokes.paint_line(painter, frame.rect, self.course(first, self._step), pen)
        steps = self._steps_between(first, self._step)
        if len(steps) == self._step - first + 1:  # otherwise dots would pass for all the steps
            points = self.pixels(steps)
            is_apart = np.hypot(*np.diff(points, axis=0).T) > 4 * scale
            dots = points[1:][is_apart & frame.holds(points[1:])][:_MAX_DOTS]
            radius = min(max(2.5, 1.1 + run.width / 2), 3.2) * scale
            strokes.paint_symbols(painter, dots, run.colour, run.symbol, radius)

    def draw_head(self, layer: Layer, position: float) -> None:
        """Draw the part of the path that is gliding between two steps, and its marker."""
        run, step = self.run, min(int(position), self.run.trace.steps)
        with layer.in_pixels():
            if position > step and step < run.trace.steps:
                points = self.course(step, step + 1, position - step)
                layer.line(points[:, 0], points[:, 1], run.colour, run.width)
            else:
                points = self.pixels(np.array([step]))
            if self._is_numbered:
                self._number_hops(layer, step)
            run.draw_head(layer, points[-1, 0], points[-1, 1], wider_by=1)

    def _number_hops(self, layer: Layer, step: int) -> None:
        points = self.pixels(np.arange(min(step, _MAX_HOPS) + 1))
        is_long = np.hypot(*np.diff(points, axis=0).T) > 40 * self._scale
        numbered = 1 + np.flatnonzero(is_long & self._frame.holds(points[1:]))
        for hop in numbered[-_MAX_NUMBERS:][::-1]:
            draw_label(layer, str(hop), points[hop, 0], points[hop, 1], self.run.colour, gap=5)


def draw_trails(layer: Layer, runs: list[StyledRun], place: Placer) -> None:
    """Draw the paths in a still layer. One that others would hide is widened to show under them."""
    trails = [layer.take(Trail) for _ in runs]
    for trail, run in zip(trails, runs, strict=True):
        trail.set_run(layer, run, place)
    if len(trails) < 2:
        return
    above: list[tuple[set[int], StyledRun]] = []
    for trail in reversed(trails):
        cells = trail.covered_cells()
        covers = [run for others, run in above if len(cells & others) > _HIDDEN * len(cells)]
        if covers:
            widest = max(covers, key=lambda run: run.width)
            width = min(widest.width + 3, 10)
            trail.run = replace(trail.run, width=width, radius=min(widest.radius + 0.8, 8))
        above.append((cells, trail.run))


def draw_heads(layer: Layer, position: float) -> None:
    """Draw the moving ends of the paths that `draw_trails` has put in the layer under this one."""
    for item in layer.under.items if layer.under else ():
        if isinstance(item, Trail):
            item.draw_head(layer, position)
