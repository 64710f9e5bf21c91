"""Makes pens and symbols, and cuts and thins lines to what shows before Qt sees them."""

from functools import cache, lru_cache
from itertools import starmap

import numpy as np
import pyqtgraph as pg
from pyqtgraph.graphicsItems.ScatterPlotItem import Symbols
from PySide6.QtCore import QLineF, QRectF, Qt
from PySide6.QtGui import QBrush, QColor, QIcon, QPainter, QPainterPath, QPen, QPixmap, QTransform

from descent_lab.core.basics.arrays import Array
from descent_lab.gui.style.look import Look

DOT, SQUARE, STAR, CROSS = "o", "s", "star", "x"
_RUN_SYMBOLS = (DOT, "t1", "d", SQUARE, "t", "p", "+", CROSS)
_ENLARGED = {"t1": 1.1, "t": 1.1, "d": 1.4, SQUARE: 0.9, "p": 1.2, "+": 1.3, CROSS: 1.3}
"""At these sizes pyqtgraph's symbols look as heavy as a dot."""


def symbol_of(colour: int) -> str:
    """Return pyqtgraph's name for the symbol of the run with this colour."""
    return _RUN_SYMBOLS[colour % len(_RUN_SYMBOLS)]


def symbol_size(symbol: str, radius: float) -> float:
    """Return the size at which a symbol looks as heavy as a dot of this radius."""
    return 2 * radius * _ENLARGED.get(symbol, 1)


@cache
def outline(symbol: str, radius: float) -> QPainterPath:
    """Return a symbol's outline around the origin, in pixels."""
    size = symbol_size(symbol, radius)
    path: QPainterPath = QTransform.fromScale(size, size).map(Symbols[symbol])
    return path


@cache
def swatch(symbol: str, colour: str) -> QIcon:
    pixmap = QPixmap(48, 48)
    pixmap.fill(Qt.GlobalColor.transparent)
    with QPainter(pixmap) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.translate(24, 25)
        painter.fillPath(outline(symbol, 23 if symbol == STAR else 14), QColor(colour))
    icon = QIcon(pixmap)
    icon.addPixmap(pixmap, QIcon.Mode.Selected)
    return icon


def run_swatch(look: Look, colour: int) -> QIcon:
    return swatch(symbol_of(colour), look.colour(colour))


def envelope(values: Array, edges: Array) -> tuple[Array, Array, Array]:
    """Return the middle index, the least and the greatest of the values between each two edges."""
    starts = np.sort(np.clip(np.ceil(edges), 0, len(values)).astype(np.intp))
    starts = starts[np.diff(starts, prepend=-1) != 0]  # `np.unique` would import numpy.ma at launch
    stretch, firsts = values[: starts[-1]], starts[:-1]
    middles = (firsts + starts[1:] - 1) / 2
    return middles, np.fmin.reduceat(stretch, firsts), np.fmax.reduceat(stretch, firsts)


def simplified(points: Array) -> Array:
    """Drop the points, in pixels, that lie on a smooth stretch. A NaN stays, as a gap."""
    if len(points) < 16:
        return points
    moves = np.diff(points, axis=0)
    lengths = np.fmin(np.hypot(*moves.T), 1e3)
    reaches = np.maximum(lengths[1:], lengths[:-1])
    headings = np.arctan2(moves[:, 1], moves[:, 0])
    # Turning counts for nothing where the line hardly moves, as it does once a run has converged.
    turns = np.fmin(np.abs(headings[1:] - headings[:-1]), 7) * np.minimum(1, 2 * reaches)
    effort = np.zeros(len(moves), np.intp)
    effort[1:] = np.cumsum(turns / 0.08 + reaches / 14)
    kept = np.ones(len(points), bool)
    kept[1:-1] = effort[1:] > effort[:-1]
    return points[kept]


def without_retracing(segments: Array) -> Array:
    """Drop the segments that repeat another to a pixel, as most of a zigzag's do."""
    keys = segments.reshape(-1, 4).round().astype(np.int64) @ (1, 1 << 15, 1 << 30, 1 << 45)
    _, firsts = np.unique(keys, return_index=True)
    return segments[firsts]


def thickened(upper: Array, lower: Array, radius: float) -> Array:
    """Return the outline that a round pen would leave along both edges of a band."""
    sides = []
    for edge, outward in ((upper, -1), (lower, 1)):
        heights = outward * edge[:, 1]
        beside = np.pad(heights, 1, "edge")
        reach = np.maximum(beside[2:], beside[:-2]) + max(radius**2 - 1, 0.16) ** 0.5
        sides.append(np.column_stack([edge[:, 0], outward * np.maximum(heights + radius, reach)]))
    return np.concatenate([sides[0], sides[1][::-1]])


def distinct(points: Array, corner: Array) -> Array:
    """Return one point for each two-pixel cell that any falls in, from the origin to `corner`."""
    cells = (points[((points > 0) & (points < corner)).all(axis=1)] / 2).astype(np.intp)
    taken = np.zeros((corner / 2 + 1).astype(int), bool)
    taken[cells[:, 0], cells[:, 1]] = True
    return 2.0 * np.argwhere(taken) + 1


def clipped_to(rect: QRectF, segments: Array) -> Array:
    """Return the parts of the segments, as rows of two points, inside a rectangle.

    The method is Liang and Barsky's.
    """
    low = np.array([rect.left(), rect.top()]) - 0.5
    high = np.array([rect.right(), rect.bottom()]) + 0.5
    segments = segments[np.isfinite(segments).all(axis=(1, 2))]
    if ((segments >= low) & (segments <= high)).all():
        return segments
    # Measure from the nearer end, which a far one would swamp.
    size = np.abs(segments).max(axis=2)
    far_first = (size[:, 0] > 1e6) & (size[:, 0] > size[:, 1])
    segments[far_first] = segments[far_first, ::-1]
    start, move = segments[:, 0], segments[:, 1] - segments[:, 0]
    near, far = (low - start) / move, (high - start) / move
    enter = np.fmax.reduce(np.fmin(near, far), axis=1, initial=0.0)
    leave = np.fmin.reduce(np.fmax(near, far), axis=1, initial=1.0)
    inside = np.stack([start + enter[:, None] * move, start + leave[:, None] * move], axis=1)
    visible: Array = np.clip(inside[enter <= leave], low, high)
    return visible


Colour = str | QColor
SOLID, DASHED, DOTTED = Qt.PenStyle.SolidLine, Qt.PenStyle.DashLine, Qt.PenStyle.DotLine
NO_PEN = QPen(Qt.PenStyle.NoPen)
_THIN = 3
"""Up to this width, square ends look like round ones, and paint in less than half the time."""


def pen_of(colour: Colour, width: float, style: Qt.PenStyle = SOLID) -> QPen:
    """Return a pen that, unlike `pg.mkPen`'s, grows with the density and the size of a figure."""
    return _cached_pen(QColor(colour).rgba(), width, style)


@lru_cache(maxsize=256)
def _cached_pen(rgba: int, width: float, style: Qt.PenStyle) -> QPen:
    cap = Qt.PenCapStyle.RoundCap if style == SOLID and width > 1 else Qt.PenCapStyle.FlatCap
    return QPen(QColor.fromRgba(rgba), width, style, cap, Qt.PenJoinStyle.RoundJoin)


def translucent(colour: Colour, opacity: float) -> QColor:
    faded = QColor(colour)
    faded.setAlphaF(opacity)
    return faded


def brush_of(colour: Colour) -> QBrush:
    """Return a brush, or none for an empty colour. pyqtgraph caches symbols by its identity."""
    return _cached_brush(QColor(colour).rgba() if colour else None)


@lru_cache(maxsize=256)
def _cached_brush(rgba: int | None) -> QBrush:
    return QBrush() if rgba is None else QBrush(QColor.fromRgba(rgba))


def segments_along(points: Array, unthinned: int = 0) -> Array:
    """Return the segments that show a line through these pixels, as rows of two points."""
    points = simplified(points) if len(points) > unthinned else points
    return np.stack([points[:-1], points[1:]], axis=1)


def joined(segments: Array) -> tuple[Array, Array, Array]:
    """Return x, y and pyqtgraph's `connect`, so that dashes run on from segment to segment."""
    begins = np.ones(len(segments), bool)
    begins[1:] = (segments[1:, 0] != segments[:-1, 1]).any(axis=1)
    needed = np.column_stack([begins, np.ones_like(begins)]).ravel()
    continues = np.column_stack([np.ones_like(begins), ~np.roll(begins, -1)]).ravel()
    xs, ys = segments.reshape(-1, 2)[needed].T
    return xs, ys, continues[needed]


def path_through(points: Array) -> QPainterPath:
    path: QPainterPath = pg.arrayToQPath(points[:, 0], points[:, 1])
    return path


def paint_line(painter: QPainter, rect: QRectF, points: Array, pen: QPen) -> None:
    """Paint the part of a line through these pixels that lies in the rectangle."""
    segments = clipped_to(rect, segments_along(points))
    if not len(segments):
        return
    engine = painter.paintEngine()
    if pen.style() == SOLID and engine.type() == engine.Type.Raster:
        # Qt is many times quicker at separate segments than at one self-crossing outline.
        segments = without_retracing(segments)
        if pen.widthF() * painter.transform().m11() <= _THIN:
            pen = QPen(pen)
            pen.setCapStyle(Qt.PenCapStyle.SquareCap)
        painter.setPen(pen)
        painter.drawLines(list(starmap(QLineF, segments.reshape(-1, 4).tolist())))
    else:
        painter.strokePath(pg.arrayToQPath(*joined(segments)), pen)


def paint_symbols(
    painter: QPainter, points: Array, colour: Colour, symbol: str, radius: float
) -> None:
    shape, fill = outline(symbol, radius), QColor(colour)
    for x, y in points.tolist():
        painter.fillPath(shape.translated(x, y), fill)
