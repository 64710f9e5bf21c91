"""Draws the objective as a landscape in 3D.

It is painted back to front, so it needs no OpenGL and exports as vectors like any other plot.
"""

import math
from functools import partial

import numpy as np
from PySide6.QtCore import QPointF
from PySide6.QtGui import QColor, QPainter, QPolygonF
from typing_extensions import override

from descent_lab.core.analysis import contours
from descent_lab.core.analysis.heights import reporting
from descent_lab.core.basics.arrays import Array, Indices
from descent_lab.core.basics.errors import Progress
from descent_lab.core.basics.language import tr, tr_lazy
from descent_lab.core.basics.notation import number
from descent_lab.core.problems.plane import Box
from descent_lab.core.running.results import Entry, Result
from descent_lab.gui.model.session import Session
from descent_lab.gui.plotting.layer import Layer
from descent_lab.gui.plotting.plot import Scales
from descent_lab.gui.plotting.runs import styled_runs
from descent_lab.gui.plotting.scales import Frame, LogScale, Scale, Tick
from descent_lab.gui.plotting.trails import draw_heads, draw_trails, drawn_steps
from descent_lab.gui.style.look import Look, mix
from descent_lab.gui.views.panel import Panel
from descent_lab.gui.views.path import PlanePlot, draw_landmarks
from descent_lab.gui.widgets.basic import tool, with_keys

_CELLS = 40
_BASE, _HEIGHT = -0.22, 0.55
"""The landscape stands on a unit square at this level, and is this high."""
_BASE_CORNERS = np.array(
    [(x, y, _BASE) for x, y in ((-0.5, -0.5), (0.5, -0.5), (0.5, 0.5), (-0.5, 0.5))]
)
_LOG_HEIGHT = "log-height"


class _Landscape:
    """A landscape is the objective over the first view of the plane, shrunk to about a unit."""

    @np.errstate(all="ignore")
    def __init__(self, result: Result, box: Box, is_logarithmic: bool, progress: Progress) -> None:
        setup = result.setup
        self._heights = contours.heights_of(setup)
        self._is_logarithmic, self._base_level = is_logarithmic, contours.base_level(setup)
        self.ranges = np.reshape(box, (2, 2))
        self._middle, self._size = self.ranges.mean(axis=1), np.ptp(self.ranges, axis=1)
        side = np.linspace(-0.5, 0.5, _CELLS + 1)
        places = self._middle + self._size * np.stack(np.meshgrid(side, side), -1).reshape(-1, 2)
        everywhere = reporting(self._heights, progress)(places)
        heights = everywhere[np.isfinite(everywhere)]
        self._lowest = heights.min() if len(heights) else 0.0
        self._rise = (np.ptp(heights) if len(heights) else 0.0) or 1.0
        self.grid = self.lift(places, everywhere).reshape(_CELLS + 1, _CELLS + 1, 3)
        self._walked = {
            entry.index: (steps, reporting(self._heights, progress)(entry.trace.path[steps]))
            for entry in result.entries
            for steps in [drawn_steps(entry.trace)]
        }

    def under(self, entry: Entry, steps: Indices) -> Array:
        """Return the points of the landscape under a run. Only its two ends are worked out now."""
        places = entry.trace.path[steps]
        heights = np.interp(steps, *self._walked.get(entry.index, ([0], [np.nan])))
        heights[[0, -1]] = self._heights(places[[0, -1]])
        return self.lift(places, heights)

    def lift(self, places: Array, heights: Array | None = None) -> Array:
        """Return the points of the landscape over rows of the plane's coordinates."""
        levels = self._level(self._heights(places) if heights is None else heights)
        return np.column_stack([(places - self._middle) / self._size, levels])

    def _level(self, heights: Array) -> Array:
        shares = (heights - self._lowest) / self._rise
        if self._is_logarithmic:
            shares = np.arcsinh(1e3 * shares) / np.arcsinh(1e3)
        levels: Array = _BASE + _HEIGHT * shares
        return levels

    def height_ticks(self) -> list[Tick]:
        """Return levels of the landscape at which f is round, with its values there."""
        low, high = self._base_level + self._lowest + np.array([0, self._rise])
        scale = Scale.around([low, high], pad=0)
        if self._is_logarithmic and low >= 0:
            scale = LogScale.around([low + 1e-3 * self._rise, high], pad=0)
        ticks: list[Tick] = []
        for value, text in scale.ticks(4):
            level = float(self._level(np.array(value - self._base_level)))
            is_apart = not ticks or level - ticks[-1][0] > 0.12 * _HEIGHT
            if is_apart and -1e-9 <= level - _BASE <= _HEIGHT + 1e-9:
                ticks.append((level, text))
        return ticks


class SurfacePlot(PlanePlot[_Landscape]):
    """Shows the paths on the landscape, from a camera that the user orbits."""

    has_axes = False

    def __init__(self, session: Session) -> None:
        super().__init__(session, tr("The objective as a landscape, with the solvers' paths"))
        self.azimuth, self.elevation = 25.0, 42.0
        self._grabbed = QPointF()

    @override
    def is_to_scale(self) -> bool:
        return True

    @override
    def scales(self) -> Scales:
        return Scale(-0.9, 0.75), Scale(-0.66, 0.66)

    def _camera(self) -> Array:
        """Return rows that point right, up and toward the viewer."""
        turn, tilt = math.radians(self.azimuth), math.radians(self.elevation)
        right = np.array([math.cos(turn), math.sin(turn), 0])
        toward = np.array([right[1] * math.cos(tilt), -right[0] * math.cos(tilt), math.sin(tilt)])
        return np.array([right, np.cross(toward, right), toward])

    @override
    def draw_still(self, layer: Layer) -> None:
        result, camera = self.view_state.result, self._camera()
        shape = contours.overview(result), self.view_state.is_on(_LOG_HEIGHT)
        screen = camera[:2].T
        xs, ys = (_BASE_CORNERS[[0, 1, 2, 3, 0]] @ screen).T
        layer.line(xs, ys, layer.look.rule, 1)
        entries = {entry.trace: entry for entry in result.entries}
        about = shape, entries, self.view_state.steps
        if (land := self.traced(about, partial(_Landscape, result, *shape))) is None:
            return
        layer.picture(partial(_paint_cells, layer.frame, layer.look, land.grid, camera))
        _draw_height_axis(layer, land, camera)
        if unknowns := self.plane.unknowns:
            _label_edges(layer, land, camera, [result.setup.problem.names[j] for j in unknowns])
        runs = styled_runs(self.view_state, layer.look)
        draw_trails(layer, runs, lambda trace, steps: land.under(entries[trace], steps) @ screen)
        landmarks = land.lift(np.vstack(contours.landmarks(result.setup))) @ screen
        draw_landmarks(layer, result.setup, landmarks[0], landmarks[1:])

    @override
    def draw_moving(self, layer: Layer) -> None:
        draw_heads(layer, self.view_state.position)

    def orbit(self, turn: float, tilt: float) -> None:
        self.azimuth += turn
        self.elevation = min(max(self.elevation + tilt, 5), 90)
        self.refresh()

    @override
    def press(self, frame: Frame, where: QPointF) -> bool:
        self._grabbed = where
        return True

    @override
    def drag(self, frame: Frame, where: QPointF, gesture: object) -> None:
        moved, self._grabbed = where - self._grabbed, where
        self.orbit(-0.4 * moved.x(), 0.3 * moved.y())


def _paint_cells(frame: Frame, look: Look, grid: Array, camera: Array, painter: QPainter) -> None:
    cells = np.stack([grid[:-1, :-1], grid[:-1, 1:], grid[1:, 1:], grid[1:, :-1]], axis=2)
    cells = cells[np.isfinite(cells).all(axis=(2, 3))]
    cells = cells[np.argsort(cells.mean(axis=1)[:, :2] @ camera[2, :2])]
    normals = np.cross(cells[:, 2] - cells[:, 0], cells[:, 3] - cells[:, 1])
    light = normals @ (np.array([-0.45, 0.6, 0.66]) @ camera) / np.linalg.norm(normals, axis=1)
    tones = (mix(look.paper, look.land, 0.7), mix(look.land, look.accent, 0.5))
    low, high = np.array([tone.getRgbF() for tone in tones])[:, :3]
    shares = (cells[:, :, 2].mean(axis=1, keepdims=True) - _BASE) / _HEIGHT
    colours = (low + shares * (high - low)) * (0.8 + 0.27 * np.abs(light[:, None]))
    fills = (255 * colours.clip(0, 1)).astype(int).tolist()
    pixels = frame.place(cells @ camera[0], cells @ camera[1]).clip(-1e4, 1e4)
    painter.setClipRect(frame.rect)
    for corners, fill in zip(pixels.tolist(), fills, strict=True):
        colour = QColor(*fill)
        painter.setBrush(colour)
        painter.setPen(colour.darker(110))
        painter.drawConvexPolygon(QPolygonF([QPointF(*corner) for corner in corners]))


def _draw_height_axis(layer: Layer, land: _Landscape, camera: Array) -> None:
    """Draw it on the corner furthest to the left, where nothing hides it."""
    if camera[1, 2] < 0.35:  # seen from above, heights have no room
        return
    look, corner = layer.look, min(_BASE_CORNERS, key=lambda corner: float(corner @ camera[0]))
    x, foot = camera[:2] @ corner
    x, top = x - 0.02, foot + _HEIGHT * camera[1, 2]
    layer.line(x, [foot, top], look.muted, 1)
    layer.text("f", x, top, look.muted, (0.5, 1), offset=(0, -5))
    for level, text in land.height_ticks():
        y = foot + (level - _BASE) * camera[1, 2]
        layer.line([x - 0.012, x], y, look.muted, 1)
        layer.text(text, x - 0.02, y, look.muted, (1, 0.5), 11)


def _label_edges(layer: Layer, land: _Landscape, camera: Array, names: list[str]) -> None:
    """Write the name and the range of each unknown along the nearer of its two edges."""
    for axis, (name, (low, high)) in enumerate(zip(names, land.ranges, strict=True)):
        along, outward = np.eye(3)[axis], np.eye(3)[1 - axis]
        middle = 0.56 * outward * np.sign(outward @ camera[2]) + (0, 0, _BASE)
        for share in (0.1, 0.5, 0.9):
            words = name if share == 0.5 else number(low + share * (high - low), 3)
            x, y = camera[:2] @ (middle + (share - 0.5) * along)
            layer.text(words, x, y, layer.look.muted, size=12 if share == 0.5 else 11)


class SurfaceView(Panel):
    name, title = "surface", tr_lazy("Surface")

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.plot = SurfacePlot(session)
        left = with_keys(tr("Turn the landscape to the left"), ",")
        right = with_keys(tr("Turn the landscape to the right"), ".")
        options = [
            tool("↺", left, lambda: self.advance(-1)),
            tool("↻", right, lambda: self.advance(1)),
            self.toggle(_LOG_HEIGHT, tr("log"), tr("Flatten the walls, to show the valley floor.")),
        ]
        self.lay_out({self.plot: 1}, options)

    @override
    def advance(self, steps: int) -> None:
        self.plot.orbit(-15 * steps, 0)

    @override
    def caption(self) -> str:
        plane = self.view_state.result.setup.plane
        return tr("f over the same slice as the contours.") if plane and plane.is_slice else ""

    @override
    def hint(self) -> str:
        return tr("Drag to orbit, scroll to zoom.")
