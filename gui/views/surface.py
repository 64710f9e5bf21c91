"""The objective as a landscape in 3D.

It is painted back to front, so it needs no OpenGL and exports as vectors like any other plot.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QPointF
from PySide6.QtGui import QColor, QPainter, QPolygonF

from descent_lab.core.analysis import contours
from descent_lab.core.basics.arrays import Array, Indices
from descent_lab.core.basics.notation import number
from descent_lab.core.running.results import Entry, Result
from descent_lab.gui.model.session import Session
from descent_lab.gui.model.view_state import ViewState
from descent_lab.gui.plotting.axes import Axis
from descent_lab.gui.plotting.canvas import Canvas
from descent_lab.gui.plotting.plot import Plot
from descent_lab.gui.plotting.trails import Trails
from descent_lab.gui.style.look import mix
from descent_lab.gui.views.panel import Panel
from descent_lab.gui.views.path import PathView, draw_landmarks
from descent_lab.gui.widgets.basic import tool

_CELLS = 40
_HEIGHT = 0.55
"""Of the landscape, whose base is a unit square."""
_LOG_HEIGHT = "log-height"


class _Land(NamedTuple):
    corners: Array
    """A grid of points in the model's space."""
    lift: Callable[[Array], Array]
    """From the plane's coordinates to points on the landscape."""


@np.errstate(all="ignore")
def _land(result: Result, logarithmic: bool) -> _Land:
    assert result.setup.plane
    heights_over, box = (
        result.setup.problem.heights_over(result.setup.plane),
        contours.overview(result),
    )
    middle = np.array([box.left + box.right, box.bottom + box.top]) / 2
    size = np.array([box.right - box.left, box.top - box.bottom])
    side = np.linspace(-0.5, 0.5, _CELLS + 1)
    places = middle + size * np.stack(np.meshgrid(side, side), axis=-1).reshape(-1, 2)
    heights = heights_over(places)
    heights = heights[np.isfinite(heights)]
    lowest, rise = (heights.min(), np.ptp(heights) or 1.0) if len(heights) else (0.0, 1.0)

    def lift(places: Array) -> Array:
        shares = (heights_over(places) - lowest) / rise
        if logarithmic:
            shares = np.arcsinh(1e3 * shares) / np.arcsinh(1e3)
        return np.column_stack([(places - middle) / size, _HEIGHT * (shares - 0.4)])

    return _Land(lift(places).reshape(_CELLS + 1, _CELLS + 1, 3), lift)


class SurfacePlot(Plot):
    has_axes = False

    def __init__(self, view_state: ViewState) -> None:
        super().__init__(view_state, "The objective as a landscape, with the solvers' paths")
        self.azimuth, self.elevation = 25.0, 42.0
        self._grabbed = QPointF()
        self._built: tuple[int, _Land] | None = None

    def is_to_scale(self) -> bool:
        return True

    def axes(self) -> tuple[Axis, Axis]:
        return Axis(-0.72, 0.72), Axis(-0.66, 0.66)

    def _camera(self) -> Array:
        """Its rows point right, up and toward the viewer."""
        turn, tilt = math.radians(self.azimuth), math.radians(self.elevation)
        right = np.array([math.cos(turn), math.sin(turn), 0])
        toward = np.array([right[1] * math.cos(tilt), -right[0] * math.cos(tilt), math.sin(tilt)])
        return np.array([right, np.cross(toward, right), toward])

    def draw_live(self, canvas: Canvas) -> None:
        view_state, camera = self.view_state, self._camera()
        if not self._built or self._built[0] != self.revision:
            self._built = (self.revision, _land(view_state.result, view_state.is_on(_LOG_HEIGHT)))
        land, about = self._built[1], (self.revision, self.azimuth, self.elevation)

        def seen(points: Array) -> Array:
            return canvas.place(points @ camera[0], points @ camera[1])

        def place(entry: Entry, steps: Indices) -> Array:
            return seen(land.lift(entry.trace.path[steps]))

        def draw_marks(layer: Canvas) -> None:
            start, minima = contours.landmarks(view_state.result.setup)
            pixels = seen(land.lift(np.vstack([start, minima])))
            draw_landmarks(layer, view_state.result, pixels[0], pixels[1:])

        canvas.layer("land", about, lambda layer: self._draw_land(layer, land.corners, seen))
        trails = Trails(view_state.result.entries, place, about)
        trails.draw_lines(canvas, view_state.position)
        canvas.layer("landmarks", about, draw_marks)
        trails.draw_heads(canvas, view_state.position)

    def _draw_land(self, canvas: Canvas, grid: Array, seen: Callable[[Array], Array]) -> None:
        look, painter, camera = canvas.look, canvas.painter, self._camera()
        base = np.array(
            [(x, y, -0.4 * _HEIGHT) for x, y in ((-1, -1), (1, -1), (1, 1), (-1, 1), (-1, -1))]
        )
        base[:, :2] /= 2
        canvas.line(seen(base), look.rule, 1)
        cells = np.stack([grid[:-1, :-1], grid[:-1, 1:], grid[1:, 1:], grid[1:, :-1]], axis=2)
        cells = cells[np.isfinite(cells).all(axis=(2, 3))]
        cells = cells[np.argsort(cells.mean(axis=1)[:, :2] @ camera[2, :2])]
        normals = np.cross(cells[:, 2] - cells[:, 0], cells[:, 3] - cells[:, 1])
        light = normals @ (np.array([-0.45, 0.6, 0.66]) @ camera) / np.linalg.norm(normals, axis=1)
        tones = (mix(look.paper, look.land, 0.7), mix(look.land, look.accent, 0.5))
        low, high = np.array([tone.getRgbF() for tone in tones])[:, :3]
        shares = cells[:, :, 2].mean(axis=1, keepdims=True) / _HEIGHT + 0.4
        colours = (low + shares * (high - low)) * (0.8 + 0.27 * np.abs(light[:, None]))
        fills = (255 * colours.clip(0, 1)).astype(int).tolist()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        for corners, fill in zip(seen(cells).clip(-1e4, 1e4).tolist(), fills, strict=True):
            colour = QColor(*fill)
            painter.setBrush(colour)
            painter.setPen(colour.darker(110))
            painter.drawConvexPolygon(QPolygonF([QPointF(*corner) for corner in corners]))
        self._draw_edges(canvas, seen)

    def _draw_edges(self, canvas: Canvas, seen: Callable[[Array], Array]) -> None:
        """The name and the range of each unknown, along the nearer of its two edges."""
        setup, toward = self.view_state.result.setup, self._camera()[2]
        if not setup.plane or setup.plane.is_slice:
            return
        ranges = np.reshape(contours.overview(self.view_state.result), (2, 2))
        for axis, (name, ends) in enumerate(zip(setup.problem.names, ranges, strict=True)):
            along, outward = np.eye(3)[axis], np.eye(3)[1 - axis]
            middle = 0.56 * outward * np.sign(outward @ toward) - (0, 0, 0.4 * _HEIGHT)
            for share in (0.1, 0.5, 0.9):
                words = name if share == 0.5 else number(ends[0] + share * (ends[1] - ends[0]), 3)
                x, y = seen(middle + (share - 0.5) * along)
                canvas.text(words, x, y, canvas.look.muted, size=12 if share == 0.5 else 11)

    def orbit(self, turn: float, tilt: float) -> None:
        self.azimuth += turn
        self.elevation = min(max(self.elevation + tilt, 5), 90)
        self.redraw()

    def press(self, canvas: Canvas, where: QPointF) -> bool:
        self._grabbed = where
        return True

    def drag(self, canvas: Canvas, where: QPointF, gesture: object) -> None:
        moved, self._grabbed = where - self._grabbed, where
        self.orbit(-0.4 * moved.x(), 0.3 * moved.y())


class SurfaceView(Panel):
    name, title = "surface", "Surface"
    applies = staticmethod(PathView.applies)

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.plot = SurfacePlot(self.view_state)
        self.lay_out(
            {self.plot: 1},
            [
                tool("↺", "Turn the landscape to the left (,)", lambda: self.advance(-1)),
                tool("↻", "Turn the landscape to the right (.)", lambda: self.advance(1)),
                self.toggle(_LOG_HEIGHT, "log", "Flatten the walls, to show the valley floor."),
            ],
        )

    def advance(self, steps: int) -> None:
        self.plot.orbit(-15 * steps, 0)

    def caption(self) -> str:
        plane = self.view_state.result.setup.plane
        return "f over the Path tab's slice." if plane and plane.is_slice else ""

    def hint(self) -> str:
        return "Drag to orbit, scroll to zoom."
