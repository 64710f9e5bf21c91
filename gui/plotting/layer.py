"""Fills a plot with pyqtgraph's items, and reuses them from one drawing to the next."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFontMetricsF, QPen
from PySide6.QtWidgets import QGraphicsItem, QGraphicsLineItem, QGraphicsPathItem

from descent_lab.core.basics.arrays import Array
from descent_lab.gui.plotting import strokes
from descent_lab.gui.plotting.items import CachedPicture, Clip, Group, Marker, Painting, PlotText
from descent_lab.gui.plotting.scales import Frame, PixelFrame
from descent_lab.gui.plotting.strokes import (
    DOT,
    NO_PEN,
    SOLID,
    Colour,
    brush_of,
    pen_of,
    symbol_size,
)
from descent_lab.gui.style.look import LIGHT, Look

Item = TypeVar("Item")
_DRAWN_ONE_BY_ONE = 20
"""Up to so many symbols are placed exactly. More are copied from one picture, which is quicker."""


class Layer:
    """A layer shows the items that the latest drawing asked for, in the order that it asked.

    Positions are values on the frame's scales, and any finite or other number is safe. Widths,
    radii and sizes are pixels, which grow with the look. For example:

        layer.area(np.r_[xs, xs[::-1]], np.r_[lows, highs[::-1]], layer.look.grid)
        layer.line(xs, ys, layer.look.ink, style=DASHED)
    """

    def __init__(self, parent: QGraphicsItem, under: "Layer | None" = None) -> None:
        self.group, self.under = Group(parent), under
        self.group.setZValue(under.group.zValue() + 1 if under else 1)
        self.frame: Frame = PixelFrame(QRectF(0, 0, 1, 1))
        self.look = LIGHT
        self.is_vector = False
        """Whether it is being drawn for a file, in which nothing may be cached as pixels."""
        self.labelled: list[QRectF] = []
        """The places that later labels keep clear of."""
        self.items: list[Any] = []
        self._pool: dict[object, list[Any]] = defaultdict(list)
        self._taken: Counter[object] = Counter()

    @contextmanager
    def redrawing(self, frame: Frame, look: Look, is_vector: bool) -> Iterator["Layer"]:
        """Begin a drawing, and afterwards hide the items that it did not ask for."""
        self.frame, self.look, self.is_vector = frame, look, is_vector
        self.labelled, self.items = list(self.under.labelled) if self.under else [], []
        self._taken.clear()
        try:
            yield self
        finally:
            for kind, items in self._pool.items():
                for item in items[self._taken[kind] :]:
                    item.hide()
                    if isinstance(item, CachedPicture):
                        item.forget()

    @contextmanager
    def within(self, frame: Frame) -> Iterator[Frame]:
        """Draw on other scales for a while, as for an inset."""
        outer, self.frame = self.frame, frame
        try:
            yield frame
        finally:
            self.frame = outer

    def in_pixels(self, rect: QRectF | None = None) -> Any:
        """Return a context in which positions are pixels, cut off at `rect` or else the frame."""
        return self.within(PixelFrame(rect or self.frame.rect))

    def take(self, kind: Callable[[], Item]) -> Item:
        """Return the next item of a kind, on top of those so far. Its coordinates are pixels."""
        pool, index = self._pool[kind], self._taken[kind]
        if index == len(pool):
            pool.append(kind())
            pool[index].setParentItem(self.group)
        self._taken[kind] += 1
        item = pool[index]
        if item.zValue() != len(self.items):
            item.setZValue(len(self.items))
        if not item.isVisible():
            item.show()
        self.items.append(item)
        found: Item = item
        return found

    def take_clipped(self, kind: Callable[[], Item]) -> Item:
        """Do as `take` does, for an item that must be cut off at the frame."""
        clip = self.take(Clip)
        clip.setRect(self.frame.rect)
        if type(clip.item) is not kind:
            clip.hold(kind())
        found: Item = clip.item
        return found

    def pen(self, colour: Colour, width: float = 1, style: Qt.PenStyle = SOLID) -> QPen:
        """Return a pen whose width has grown with the look."""
        return pen_of(colour, width * self.look.scale, style)

    def line(
        self, xs: Any, ys: Any, colour: Colour, width: float = 2, style: Qt.PenStyle = SOLID
    ) -> None:
        """Draw a line through the points, with a gap at any that is not finite."""
        # Paper is finer than the screen, and would show the corners that thinning leaves.
        segments = strokes.segments_along(self.frame.place(xs, ys), 2500 if self.is_vector else 0)
        self._stroke(segments, self.pen(colour, width, style))

    def segments(
        self, tails: Any, tips: Any, colour: Colour, width: float = 1, style: Qt.PenStyle = SOLID
    ) -> None:
        """Draw separate segments, such as stems or error bars. Each end is a pair (xs, ys)."""
        ends = np.broadcast_arrays(self.frame.place(*tails), self.frame.place(*tips))
        self._stroke(np.stack(ends, axis=-2).reshape(-1, 2, 2), self.pen(colour, width, style))

    def _stroke(self, segments: Array, pen: QPen) -> None:
        segments = strokes.clipped_to(self.frame.rect, segments)
        if not len(segments):
            return
        curve = self.take(pg.PlotCurveItem)
        # Qt is many times quicker at separate segments than at one self-crossing outline.
        is_segmented = pen.style() == SOLID and not self.is_vector
        curve.setSegmentedLineMode("on" if is_segmented else "off")
        if is_segmented:
            curve.setData(*segments.reshape(-1, 2).T, connect="pairs", pen=pen, antialias=True)
        else:
            xs, ys, connect = strokes.joined(segments)
            curve.setData(xs, ys, connect=connect, pen=pen, antialias=True)
        modes = QGraphicsItem.CacheMode
        is_worth_caching = len(segments) > 300 and not self.under and not self.is_vector
        curve.setCacheMode(modes.DeviceCoordinateCache if is_worth_caching else modes.NoCache)

    def horizontal(
        self, y: float, colour: Colour, width: float = 1, style: Qt.PenStyle = SOLID
    ) -> None:
        rect, row = self.frame.rect, self.frame.up(y)
        if rect.top() <= row <= rect.bottom():
            row = _middle_of_pixel(row)
            self._rule(QLineF(rect.left(), row, rect.right(), row), self.pen(colour, width, style))

    def vertical(
        self,
        x: float,
        colour: Colour,
        width: float = 1,
        style: Qt.PenStyle = SOLID,
        down_to: float = math.nan,
    ) -> None:
        """Draw a line down the frame, as far as the value `down_to` if that is in view."""
        rect, column, end = self.frame.rect, self.frame.across(x), self.frame.up(down_to)
        foot = rect.bottom() - self.frame.footroom
        foot = end if rect.top() <= end <= foot else foot
        if rect.left() <= column <= rect.right() + 0.5:
            column = _middle_of_pixel(column)
            self._rule(QLineF(column, rect.top(), column, foot), self.pen(colour, width, style))

    def _rule(self, line: QLineF, pen: QPen) -> None:
        rule = self.take(QGraphicsLineItem)
        rule.setPen(pen)
        rule.setLine(line)

    def points(
        self,
        xs: Any,
        ys: Any,
        colour: Colour,
        radius: float = 4,
        symbol: str = DOT,
        edge: Colour = "",
    ) -> None:
        """Draw one of pyqtgraph's symbols at each point. With no colour they are hollow."""
        pixels = self.frame.place(xs, ys).reshape(-1, 2)
        pixels = pixels[self.frame.holds(pixels)]
        if not len(pixels):
            return
        size = symbol_size(symbol, radius * self.look.scale)
        scatter = self.take(pg.ScatterPlotItem)
        scatter.viewTransformChanged()  # or it leaves out what lies beyond the plot's former size
        scatter.setData(
            pos=pixels,
            symbol=symbol,
            size=size,
            brush=brush_of(colour),
            pen=self.pen(edge, 1.2 / size) if edge else NO_PEN,  # the symbol's size scales it
            antialias=True,
            useCache=len(pixels) > _DRAWN_ONE_BY_ONE,
        )

    def marker(
        self,
        x: float,
        y: float,
        colour: Colour,
        radius: float = 5,
        symbol: str = DOT,
        edge: Colour = "",
    ) -> None:
        """Draw one symbol, cheaply enough to move it in every frame."""
        column, row = self.frame.across(x), self.frame.up(y)
        is_number = not math.isnan(column + row)
        if is_number and self.frame.rect.adjusted(-1, -1, 1, 1).contains(column, row):
            marker = self.take(Marker)
            marker.set_style(symbol, radius * self.look.scale, colour, edge)
            marker.setPos(column, row)

    def area(self, xs: Any, ys: Any, colour: Colour) -> None:
        """Fill the polygon with these corners, such as a band or a feasible region."""
        corners = self.frame.place(xs, ys)
        corners = corners[~np.isnan(corners).any(axis=1)].clip(-1e6, 1e6)
        shape = self.take_clipped(QGraphicsPathItem)
        shape.setPen(NO_PEN)
        shape.setBrush(QColor(colour))
        shape.setPath(strokes.path_through(corners))

    def box(self, xs: tuple[float, float], ys: tuple[float, float], colour: Colour) -> None:
        """Fill the rectangle between two values of x and two of y, such as a bar or a cell."""
        self.area(np.repeat(xs, 2), [*ys, *ys[::-1]], colour)

    def arrow(self, tail: Any, tip: Any, colour: Colour, width: float = 2) -> None:
        start, end = self.frame.place(*tail), self.frame.place(*tip)
        length = math.dist(start, end)
        if not 1 < length < math.inf:
            return
        head, back = min(10 * self.look.scale, length), (start - end) / length
        self._stroke(np.array([[start, end + 0.8 * head * back]]), self.pen(colour, width))
        if self.frame.holds(end):
            arrow, angle = self.take(pg.ArrowItem), math.degrees(math.atan2(back[1], back[0]))
            arrow.setStyle(
                angle=angle, headLen=head, tipAngle=46, pxMode=False, pen=None, brush=colour
            )
            arrow.setPos(*end)

    def text(
        self,
        words: str,
        x: float,
        y: float,
        colour: Colour = "",
        anchor: tuple[float, float] = (0.5, 0.5),
        size: float = 12,
        *,
        offset: tuple[float, float] = (0, 0),
        bold: bool = False,
        plate: Colour = "",
    ) -> QRectF:
        """Draw plain text, and return the pixels that it covers.

        The point, moved by `offset`, lies at the `anchor` fractions of the text's width and height.
        `plate` is the colour of a backing that keeps it legible over other marks.
        """
        font, scale = self.look.font(size, bold), self.look.scale
        box = QRectF(QPointF(), QFontMetricsF(font).size(Qt.TextFlag.TextSingleLine, words))
        left = self.frame.across(x) + offset[0] * scale - anchor[0] * box.width()
        top = self.frame.up(y) + offset[1] * scale - anchor[1] * box.height()
        box.translate(left, top)
        if math.isnan(left + top) or not box.intersects(self.group.scene().sceneRect()):
            return QRectF()
        text = self.take(PlotText)
        text.setFont(font)
        text.setText(words)
        text.setBrush(self.look.legible(colour, plate) if colour else QColor(self.look.ink))
        text.fill = brush_of(plate)
        text.setPos(round(left), round(top))
        return box

    def text_width(self, words: str, size: float = 12) -> float:
        return QFontMetricsF(self.look.font(size)).horizontalAdvance(words)

    def backing(self, opacity: float) -> QColor:
        """Return the colour of the paper, letting some of what lies under it through."""
        return strokes.translucent(self.look.paper, opacity)

    def picture(self, painting: Painting, about: object = None) -> None:
        """Paint in pixels with a `QPainter`, for what would take thousands of items.

        The screen keeps the result for as long as `about`, the frame and the look stay the same.
        """
        about = None if about is None else (about, self.frame, self.look)
        self.take(CachedPicture).set_painting(painting, self.frame.rect, about, not self.is_vector)


def _middle_of_pixel(place: float) -> float:
    # The nudge keeps a line on a pixel's edge from changing sides with the last bit of a pan.
    return math.floor(place + 1e-6) + 0.5
