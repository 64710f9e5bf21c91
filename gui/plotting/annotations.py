"""Adds words and aids to a plot: labels, levels, messages, insets and handles."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF, QRectF, QSizeF, Qt
from PySide6.QtGui import QColor, QPainter, QPainterPath, QTextOption
from PySide6.QtWidgets import QGraphicsPathItem, QGraphicsTextItem

from descent_lab.gui.plotting.layer import Layer
from descent_lab.gui.plotting.scales import Frame, LogScale, Scale
from descent_lab.gui.plotting.strokes import DASHED, NO_PEN, Colour
from descent_lab.gui.style.typeset import typeset


def draw_label(
    layer: Layer,
    words: str,
    x: float,
    y: float,
    colour: Colour = "",
    gap: float = 11,
    clear_of: Any = ((), ()),
) -> None:
    """Put text beside a point, on the first side that is in view and still free.

    Sides that cover none of the points `clear_of`, as (xs, ys), come first.
    """
    rect, scale, point = layer.frame.rect, layer.look.scale, layer.frame.place(x, y)
    if not layer.frame.holds(point):
        return
    (column, row), gap = point, gap * scale
    size = QSizeF(layer.text_width(words) + 6, 16 * scale)
    rise, inset = gap + size.height() / 2, size.width() / 2 + 2
    middle = min(max(column, rect.left() + inset), rect.right() - inset)
    sides = (
        (middle, row - rise),
        (middle, row + rise),
        (column + gap + inset, row),
        (column - gap - inset, row),
    )
    others, reach = layer.frame.place(*clear_of), (inset + 3 * scale, 12 * scale)
    for centre in sorted(sides, key=lambda side: (abs(others - side) < reach).all(axis=1).any()):
        if try_label(layer, words, centre, size, colour):
            return


def try_label(layer: Layer, words: str, centre: Any, room: QSizeF, colour: Colour) -> bool:
    """Put text at a pixel if there is so much room for it, and tell whether there was."""
    box = QRectF(QPointF(), room)
    box.moveCenter(QPointF(*centre))
    if not claim(layer, box):
        return False
    with layer.in_pixels():
        layer.text(words, centre[0], centre[1], colour, plate=layer.backing(0.7))
    return True


def claim(layer: Layer, box: QRectF) -> bool:
    """Keep later labels off these pixels, if they are in view and clear of the labels so far."""
    is_free = layer.frame.rect.contains(box) and not any(map(box.intersects, layer.labelled))
    if is_free:
        layer.labelled.append(box)
    return is_free


def draw_exact_level(layer: Layer, value: float, words: str) -> None:
    """Show in ink where the exact solution lies on the upright axis."""
    frame, look = layer.frame, layer.look
    rect, row = frame.rect, frame.up(value)
    layer.horizontal(value, look.ink, 1.2, DASHED)
    with layer.in_pixels(rect.adjusted(-rect.left(), 0, 0, 0)):
        if isinstance(frame.y, LogScale) and not value:  # zero is off the scale, so break the axis
            layer.text("0", rect.left() - 6, row, look.muted, (1, 0.5), 11, offset=(0, 2))
            left, right = rect.left() + np.array([-4, 4]) * look.scale
            rows = row - np.array([3, 6]) * look.scale
            layer.segments((left, rows), (right, rows - 2 * look.scale), look.muted)
        if rect.top() <= row <= rect.bottom() - frame.footroom + 1:
            layer.labelled.append(layer.text(words, rect.left() + 5, row + 3, "", (0, 0), 11))


def draw_plate(layer: Layer, box: QRectF, opacity: float = 0.93, edge: Colour = "") -> None:
    """Back some pixels with paper, so that what goes over them is legible."""
    outline, plate = QPainterPath(), layer.take(_Plate)
    outline.addRoundedRect(box, 4, 4)
    plate.setPath(outline)
    plate.setBrush(layer.backing(opacity))
    plate.setPen(layer.pen(edge) if edge else NO_PEN)


class _Plate(QGraphicsPathItem):
    """A class of its own keeps plates apart from the layer's other paths."""


def draw_formula(layer: Layer, markup: str) -> None:
    """Put mathematics in the bottom left corner, if it fits."""
    size, ink = round(12 * layer.look.scale), QColor(layer.look.ink)
    formula = typeset(markup, size)
    box = QRectF(0, 0, formula.width + size, formula.height + 0.6 * size)
    box.moveBottomLeft(layer.frame.rect.bottomLeft() + QPointF(5, -5))

    def paint(painter: QPainter) -> None:
        painter.setPen(ink)
        formula.draw(painter, box.left() + size / 2, box.top() + 0.3 * size + formula.ascent)

    if claim(layer, box):
        draw_plate(layer, box, 0.8)
        with layer.in_pixels(box):
            layer.picture(paint)


def draw_message(layer: Layer, words: str) -> None:
    """Put a sentence in the middle of the frame, wrapped to fit."""
    rect, text = layer.frame.rect, layer.take(QGraphicsTextItem)
    text.document().setDefaultTextOption(QTextOption(Qt.AlignmentFlag.AlignCenter))
    text.setFont(layer.look.font(13))
    text.setDefaultTextColor(QColor(layer.look.muted))
    text.setPlainText(words)
    text.setTextWidth(rect.width() - 16)
    text.setPos(rect.center() - text.boundingRect().center())


def emptiest_corner(layer: Layer, size: QSizeF, clear_of: Any) -> QRectF:
    """Take the free corner that covers fewest of some points (xs, ys), or is furthest off."""
    frame = layer.frame
    room = frame.rect.adjusted(6, 4, -6 - size.width(), -6 - size.height())
    points = frame.place(*clear_of).reshape(-1, 2)
    points = points[frame.holds(points)]

    def crowding(box: QRectF) -> tuple[int, int, float]:
        offsets = np.abs(points - (box.center().x(), box.center().y()))
        gaps = (offsets - (size.width() / 2, size.height() / 2)).max(axis=1)
        overlaps = (box.intersected(other) for other in layer.labelled)
        hidden = sum(overlap.width() * overlap.height() for overlap in overlaps)
        return (
            int(4 * hidden / (size.width() * size.height())),
            int((gaps < 4).sum()),
            -gaps.min(initial=2 * size.height()),
        )

    corners = (room.topLeft(), room.topRight(), room.bottomLeft(), room.bottomRight())
    box = min((QRectF(corner, size) for corner in corners), key=crowding)
    layer.labelled.append(box)
    return box


@contextmanager
def inset(
    layer: Layer, title: str, x: Scale, y: Scale, clear_of: Any, lines: int = 6
) -> Iterator[Frame]:
    """Draw on a small plot in the corner furthest from some points, given as a pair (xs, ys).

    It is as high as so many lines of text, of which one lies under its frame.
    """
    look, line = layer.look, 20 * layer.look.scale
    size = QSizeF(max(1.5 * lines * line, layer.text_width(title, 11) + line), lines * line)
    box = emptiest_corner(layer, size, clear_of)
    draw_plate(layer, box, edge=look.rule)
    with layer.in_pixels():
        layer.text(title, box.center().x(), box.top() + 0.6 * line, size=11)
    with layer.within(Frame(box.adjusted(10, 1.2 * line, -10, -line), x, y)) as frame:
        yield frame


class Handle(pg.InfiniteLine):  # type: ignore[misc]
    """A handle is an upright line that the user drags, and that reports the value under it."""

    frame: Frame
    on_drag: Callable[[float, object], None]

    def __init__(self) -> None:
        super().__init__(angle=90, movable=True)
        self._gesture = object()
        self.setCursor(Qt.CursorShape.SizeHorCursor)
        self.sigDragged.connect(self._report)
        self.sigPositionChangeFinished.connect(self._end_gesture)

    def _report(self) -> None:
        self.on_drag(self.frame.round_values_at(self.pos())[0], self._gesture)

    def _end_gesture(self) -> None:
        self._gesture = object()


def draw_handle(layer: Layer, x: float, on_drag: Callable[[float, object], None]) -> None:
    """Draw an upright line to drag. `on_drag` gets each new value, and a gesture for undo."""
    if 0 <= layer.frame.x.fraction(x) <= 1:
        handle = layer.take_clipped(Handle)
        handle.frame, handle.on_drag = layer.frame, on_drag
        handle.setPen(layer.pen(layer.look.muted, 1.5))
        handle.setHoverPen(layer.pen(layer.look.accent, 5))
        handle.setPos(float(layer.frame.across(x)))
