"""Makes pens, and cuts lines to the frame before Qt sees their far ends."""

from functools import lru_cache
from itertools import starmap

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QLineF, QRectF, Qt
from PySide6.QtGui import QBrush, QColor, QPainter, QPainterPath, QPen

from descent_lab.core.basics.arrays import Array
from descent_lab.gui.plotting import thinning
from descent_lab.gui.plotting.markers import outline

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


def brush_of(colour: Colour) -> QBrush:
    """Return a brush, or none for an empty colour. pyqtgraph caches symbols by its identity."""
    return _cached_brush(QColor(colour).rgba() if colour else None)


@lru_cache(maxsize=256)
def _cached_brush(rgba: int | None) -> QBrush:
    return QBrush() if rgba is None else QBrush(QColor.fromRgba(rgba))


def segments_along(points: Array, unthinned: int = 0) -> Array:
    """Return the segments that show a line through these pixels, as rows of two points."""
    points = thinning.simplified(points) if len(points) > unthinned else points
    return np.stack([points[:-1], points[1:]], axis=1)


def clipped_to(rect: QRectF, segments: Array) -> Array:
    """Return the parts of the segments that lie in the rectangle."""
    low, high = np.array([(rect.left(), rect.top()), (rect.right(), rect.bottom())])
    return thinning.clipped(segments, low - 0.5, high + 0.5)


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
        segments = thinning.without_retracing(segments)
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
