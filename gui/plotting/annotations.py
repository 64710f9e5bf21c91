"""The words on a plot: labels, keys and messages."""

import math
from typing import Any

from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor

from descent_lab.gui.plotting.axes import LogAxis
from descent_lab.gui.plotting.canvas import DASHED, Canvas, Colour
from descent_lab.gui.style.typeset import typeset


def draw_label(
    canvas: Canvas, words: str, point: Any, colour: Colour = "", gap: float = 11
) -> None:
    """Text beside a point, on the first side that is inside the frame and still free."""
    x, y = point
    if not canvas.frame.adjusted(-1, -1, 1, 1).contains(x, y) or math.isnan(x + y):
        return
    scale = canvas.look.scale
    gap, box = gap * scale, QRectF(0, 0, canvas.width_of(words) + 6, 16 * scale)
    above, below = y - gap - box.height() / 2, y + gap + box.height() / 2
    inset = box.width() / 2 + 2
    middle = min(max(x, canvas.frame.left() + inset), canvas.frame.right() - inset)
    for centre in (
        (middle, above),
        (middle, below),
        (x + gap + inset, y),
        (x - gap - inset, y),
    ):
        box.moveCenter(QPointF(*centre))
        if canvas.frame.contains(box) and not any(map(box.intersects, canvas.labelled)):
            canvas.labelled.append(box)
            canvas.plate(box, 0.7)
            canvas.text(words, *centre, colour)
            return


def draw_exact_level(canvas: Canvas, value: float, words: str) -> None:
    """Where the exact solution lies on the upright axis, in ink."""
    y = canvas.up(value)
    canvas.level(y, canvas.look.ink, 1.2, DASHED)
    if isinstance(canvas.y, LogAxis) and not value:
        _break_axis(canvas, y)
    if canvas.frame.top() <= y <= canvas.frame.bottom() - canvas.footroom + 1:
        canvas.labelled.append(canvas.text(words, canvas.frame.left() + 5, y + 1, "", (0, 0), 11))


def _break_axis(canvas: Canvas, zero: float) -> None:
    """Show that zero is off the scale."""
    x, unit = canvas.frame.left(), canvas.look.scale
    canvas.text("0", x - 6, zero + 2 * unit, canvas.look.muted, (1, 0.5), 11)
    for rise in (4, 7):
        y = zero - rise * unit
        canvas.rule(QLineF(x - 4 * unit, y + unit, x + 4 * unit, y - unit), canvas.look.muted)


def draw_key(
    canvas: Canvas, row: int, words: str, colour: Colour, shape: str, style: Qt.PenStyle | None
) -> None:
    """One line of a legend in the top left corner, or from row −1 up in the bottom left."""
    line = 15 * canvas.look.scale
    x, y = canvas.frame.left() + 8, canvas.frame.top() + line * (row + 0.6)
    y += (canvas.frame.height() - 0.3 * line) * (row < 0)
    canvas.plate(QRectF(x - 3, y - line / 2, 2.4 * line + canvas.width_of(words, 11), line), 0.85)
    if style:
        canvas.rule(QLineF(x, y, x + 1.8 * line, y), colour, 1.6, style)
    canvas.marks((x + 0.9 * line, y), colour, 3.4, shape)
    canvas.text(words, x + 2.1 * line, y, anchor=(0, 0.5), size=11)


def draw_formula(canvas: Canvas, markup: str) -> None:
    """In the bottom left corner, if it fits."""
    size = round(13 * canvas.look.scale)
    line = typeset(markup, size)
    box = QRectF(
        canvas.frame.left() + 5,
        canvas.frame.bottom() - 5 - 1.7 * size,
        line.width + size,
        1.7 * size,
    )
    if canvas.frame.contains(box):
        canvas.plate(box, 0.8)
        canvas.labelled.append(box)
        canvas.painter.setPen(QColor(canvas.look.ink))
        line.draw(canvas.painter, box.left() + size / 2, box.bottom() - size / 2)


def draw_message(canvas: Canvas, words: str) -> None:
    canvas.painter.setFont(canvas.look.font(13))
    canvas.painter.setPen(QColor(canvas.look.muted))
    flags = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap
    canvas.painter.drawText(canvas.frame.adjusted(12, 0, -12, 0), flags, words)
