"""The marks that a plot can make. The same calls draw on the screen and into vector files."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFontMetricsF, QImage, QPainter, QPen, QPixmap, QPolygonF
from shiboken6 import wrapInstance

from descent_lab.core.basics.arrays import Array
from descent_lab.gui.plotting import thinning
from descent_lab.gui.plotting.axes import Axis
from descent_lab.gui.plotting.markers import DOT, STAR, outline, shape_of
from descent_lab.gui.style.look import Look

Colour = str | QColor
DASHED, DOTTED, SOLID = Qt.PenStyle.DashLine, Qt.PenStyle.DotLine, Qt.PenStyle.SolidLine
_JAGGED = 40
"""A band that is thick in more pixel columns than this is too slow to outline with a pen."""
FAINT = 0.22
"""The opacity of what is still to come."""


@dataclass
class Layer:
    about: object
    pixmap: QPixmap
    reach: float = -1


@dataclass
class Canvas:
    """Positions are pixels unless they are called values. Sizes grow with the look's scale."""

    painter: QPainter
    look: Look
    bounds: QRectF
    frame: QRectF
    x: Axis
    y: Axis
    footroom: float = 0
    """The height of a band at the bottom that is kept for labels."""
    layers: dict[str, Layer] | None = None
    """Only the screen keeps pictures of what it has drawn."""
    labelled: list[QRectF] = field(default_factory=list)

    @classmethod
    def plain(cls, painter: QPainter, look: Look, area: QRectF) -> "Canvas":
        """For text and marks with no axes."""
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        return cls(painter, look, area, area, Axis(), Axis())

    def across(self, values: Any) -> Any:
        return self.frame.left() + self.x.fraction(values) * self.frame.width()

    def up(self, values: Any) -> Any:
        """Zero has no place on a logarithmic axis, so it is drawn on the floor."""
        fraction = self.y.fraction(values)
        floor = max(self.footroom, 3) / self.frame.height()
        if isinstance(fraction, np.ndarray):
            fraction[fraction == -np.inf] = floor
        elif fraction == -np.inf:
            fraction = floor
        return self.frame.bottom() - fraction * self.frame.height()

    def place(self, xs: Any, ys: Any) -> Array:
        return np.stack([self.across(xs), self.up(ys)], axis=-1)

    def round_values_at(self, where: QPointF) -> tuple[float, float]:
        """The values under a point, kept inside the frame, to no more digits than a pixel has."""
        frame = self.frame
        return (
            self.x.round_value((where.x() - frame.left()) / frame.width(), frame.width()),
            self.y.round_value((frame.bottom() - where.y()) / frame.height(), frame.height()),
        )

    def pen(self, colour: Colour, width: float, style: Qt.PenStyle = SOLID) -> QPen:
        rgba = colour if isinstance(colour, str) else colour.rgba()
        return _pen(rgba, width * self.look.scale, style, style == SOLID and width > 1)

    @contextmanager
    def within(self, area: QRectF | None = None, opacity: float = 1.0) -> Iterator[None]:
        self.painter.save()
        if area is not None:
            self.painter.setClipRect(area, Qt.ClipOperation.IntersectClip)
        self.painter.setOpacity(self.painter.opacity() * opacity)
        try:
            yield
        finally:
            self.painter.restore()

    def layer(self, name: str, about: object, draw: Callable[["Canvas"], None]) -> None:
        """Draw something that stays the same for as long as `about` and the axes do."""
        self.growing(name, about, 0, lambda canvas, _: draw(canvas))

    def growing(
        self, name: str, about: object, reach: float, draw: Callable[["Canvas", float], None]
    ) -> None:
        """A layer that is added to as `reach` grows. `draw` gets the reach already drawn."""
        if self.layers is None:
            draw(self, -1)
            return
        density = self.painter.device().devicePixelRatioF()
        about = (about, self.x, self.y, self.bounds, self.look, density)
        layer = self.layers.get(name)
        if layer is None or layer.about != about or layer.reach > reach:
            pixmap = QPixmap((self.bounds.size() * density).toSize())
            pixmap.setDevicePixelRatio(density)
            pixmap.fill(Qt.GlobalColor.transparent)
            layer = self.layers[name] = Layer(about, pixmap)
        if layer.reach < reach:
            with QPainter(layer.pixmap) as painter:
                painter.setRenderHint(QPainter.RenderHint.Antialiasing)
                draw(replace(self, painter=painter), layer.reach)
            layer.reach = reach
        self.painter.drawPixmap(0, 0, layer.pixmap)

    def segments(
        self, ends: Array, colour: Colour, width: float = 1, style: Qt.PenStyle = SOLID
    ) -> None:
        """`ends` has two points in each row."""
        corners = np.reshape(self.frame.adjusted(-20, -20, 20, 20).getCoords(), (2, 2))  # type: ignore[call-overload]
        ends = thinning.clipped(ends, *corners)
        if not len(ends):
            return
        pen = self.pen(colour, width, style)
        if self.layers is not None and style == SOLID:
            # Qt is many times quicker at separate segments than at one self-crossing outline.
            self.painter.setPen(pen)
            lines = np.ascontiguousarray(ends, float)  # laid out as Qt's own are
            first: Any = wrapInstance(lines.ctypes.data, QLineF)
            self.painter.drawLines(first, len(lines))
            return
        begins = np.concatenate([[True], (ends[1:, 0] != ends[:-1, 1]).any(axis=1)])
        needed = np.column_stack([begins, np.ones_like(begins)]).ravel()
        joined = np.column_stack([np.ones_like(begins), ~np.roll(begins, -1)]).ravel()
        xs, ys = ends.reshape(-1, 2)[needed].T
        self.painter.strokePath(pg.arrayToQPath(xs, ys, joined[needed]), pen)

    def line(
        self, points: Array, colour: Colour, width: float = 2, style: Qt.PenStyle = SOLID
    ) -> None:
        points = thinning.simplified(points)
        self.segments(np.stack([points[:-1], points[1:]], axis=1), colour, width, style)

    def curve(
        self, values: Array, colour: Colour, width: float = 2, style: Qt.PenStyle = SOLID
    ) -> None:
        """The values against their index. Where many share a pixel, the band that they fill."""
        fractions = np.linspace(0, 1, int(self.frame.width()) + 1)
        edges = self.x.unwarp(self.x.low + fractions * self.x.span)
        outer = [edges[0] - 1, *edges, edges[-1] + 1, edges[-1] + 2]
        indices, lows, highs = thinning.envelope(values, np.array(outer))
        defined = ~np.isnan(lows)
        lower, upper = (self.place(indices[defined], side[defined]) for side in (lows, highs))
        is_thick = lower[:, 1] - upper[:, 1] > 1
        if is_thick.sum() > _JAGGED and style == SOLID:
            self.area(thinning.thickened(upper, lower, width * self.look.scale / 2), colour)
            return
        # The two edges of a thin band wobble, which would defeat `simplified`. Its middle does not.
        upper[~is_thick] = lower[~is_thick] = (upper + lower)[~is_thick] / 2
        if is_thick.any():
            self.area(np.concatenate([upper, lower[::-1]]), colour)
            self.line(lower, colour, width, style)
        self.line(upper, colour, width, style)

    def area(self, corners: Array, colour: Colour) -> None:
        self.painter.setPen(Qt.PenStyle.NoPen)
        self.painter.setBrush(QColor(colour))
        self.painter.drawPolygon(polygon(np.clip(corners, -1e4, 1e4)))

    def rule(
        self, ends: QLineF, colour: Colour, width: float = 1, style: Qt.PenStyle = SOLID
    ) -> None:
        if abs(ends.x1()) + abs(ends.y1()) < 1e5:
            self.painter.setPen(self.pen(colour, width, style))
            self.painter.drawLine(ends)

    def level(self, y: float, colour: Colour, width: float = 1, style: Qt.PenStyle = SOLID) -> None:
        if self.frame.top() <= y <= self.frame.bottom():
            y = _mid_pixel(y)
            self.rule(QLineF(self.frame.left(), y, self.frame.right(), y), colour, width, style)

    def upright(
        self, x: float, colour: Colour, width: float = 1, style: Qt.PenStyle = SOLID
    ) -> None:
        if self.frame.left() <= x <= self.frame.right() + 0.5:
            x = _mid_pixel(x)
            foot = self.frame.bottom() - self.footroom
            self.rule(QLineF(x, self.frame.top(), x, foot), colour, width, style)

    def marks(
        self, points: Any, colour: Colour, radius: float, shape: str = DOT, edge: Colour = ""
    ) -> None:
        painter, path = self.painter, outline(shape, radius * self.look.scale)
        painter.setPen(self.pen(edge, 1.2) if edge else Qt.PenStyle.NoPen)
        painter.setBrush(QColor(colour) if colour else Qt.BrushStyle.NoBrush)
        visible = self.frame.adjusted(-1, -1, 1, 1)
        for x, y in np.asarray(points).reshape(-1, 2).tolist():
            if visible.contains(x, y) and not math.isnan(x + y):
                painter.drawPath(path.translated(x, y))

    def dots(self, points: Array, colour: Colour, size: float) -> None:
        """For thousands of points, which would take too long as `marks`."""
        with self.within():
            self.painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
            self.painter.setPen(_pen(QColor(colour).rgba(), size * self.look.scale, SOLID, False))
            corner = np.array(self.bounds.bottomRight().toTuple())
            self.painter.drawPoints(polygon(thinning.distinct(points, corner)))

    def run_marks(self, points: Any, colour: int, radius: float = 5, ringed: bool = True) -> None:
        edge = self.look.paper if ringed else ""
        self.marks(points, self.look.colour(colour), radius, shape_of(colour), edge)

    def stars(self, points: Any, radius: float = 10) -> None:
        self.marks(points, self.look.ink, radius, STAR)

    def arrow(self, tail: Array, tip: Array, colour: Colour, width: float = 2) -> None:
        length = math.dist(tail, tip)
        if 1 < length < math.inf:
            back = (tail - tip) / length * min(10 * self.look.scale, length)
            side = 0.42 * np.array([-back[1], back[0]])
            self.line(np.array([tail, tip + 0.8 * back]), colour, width)
            self.area(np.array([tip, tip + back + side, tip + back - side]), colour)

    def text(
        self,
        words: str,
        x: float,
        y: float,
        colour: Colour = "",
        anchor: tuple[float, float] = (0.5, 0.5),
        size: float = 12,
        bold: bool = False,
    ) -> QRectF:
        """Plain text, with the point at the `anchor` fractions of its width and height."""
        font = self.look.font(size, bold)
        metrics = QFontMetricsF(font)
        width, height = metrics.horizontalAdvance(words), metrics.height()
        box = QRectF(x - anchor[0] * width, y - anchor[1] * height, width, height)
        self.painter.setFont(font)
        self.painter.setPen(QColor(colour or self.look.ink))
        baseline = box.top() + metrics.ascent()
        if self.layers is not None:  # half way between pixels, Qt would round it either way
            baseline = _mid_pixel(baseline + 0.5) - 0.5
        self.painter.drawText(QPointF(box.left(), baseline), words)
        return box

    def width_of(self, words: str, size: float = 12) -> float:
        return QFontMetricsF(self.look.font(size)).horizontalAdvance(words)

    def plate(self, box: QRectF, opacity: float = 0.93, edge: Colour = "") -> None:
        """A backing that keeps text legible over other marks."""
        backing = QColor(self.look.paper)
        backing.setAlphaF(opacity)
        self.painter.setBrush(backing)
        self.painter.setPen(self.pen(edge, 1) if edge else Qt.PenStyle.NoPen)
        self.painter.drawRoundedRect(box, 4, 4)

    def picture(self, colours: Any, area: QRectF, smooth: bool = False) -> None:
        """Rows of red, green, blue and alpha bytes, the first row at the bottom."""
        pixels = np.ascontiguousarray(colours[::-1], dtype=np.uint8)
        image = pg.functions.ndarray_to_qimage(pixels, QImage.Format.Format_RGBA8888).copy()
        if self.layers is None and not smooth:  # viewers of vector files blur a small image
            image = image.scaled(image.size() * max(1, 1024 // max(pixels.shape)))
        with self.within(self.frame):
            self.painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, smooth)
            self.painter.drawImage(area, image)


def _mid_pixel(place: float) -> float:
    """The nudge keeps a line on a pixel's edge from changing sides with the last bit of a pan."""
    return math.floor(place + 1e-6) + 0.5


@lru_cache(maxsize=256)
def _pen(colour: str | int, width: float, style: Qt.PenStyle, is_rounded: bool) -> QPen:
    cap = Qt.PenCapStyle.RoundCap if is_rounded else Qt.PenCapStyle.FlatCap
    return QPen(QColor(colour), width, style, cap, Qt.PenJoinStyle.RoundJoin)


def polygon(points: Array) -> QPolygonF:
    shape: QPolygonF = pg.functions.create_qpolygonf(len(points))
    pg.functions.ndarray_from_qpolygonf(shape)[:] = points
    return shape
