"""Writes the plain text of figures and reports."""

from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QColor, QFontMetricsF, QPainter

from descent_lab.gui.style.look import LIGHT


def write_text(
    painter: QPainter,
    words: str,
    x: float,
    y: float,
    colour: str = LIGHT.ink,
    size: float = 12,
    bold: bool = False,
    align: float = 0,
) -> QRectF:
    """Write a line whose top is at y, with the share `align` of it left of x. Return its box."""
    font = LIGHT.font(size, bold)
    metrics = QFontMetricsF(font)
    width = metrics.horizontalAdvance(words)
    box = QRectF(x - align * width, y, width, metrics.height())
    painter.setFont(font)
    painter.setPen(QColor(colour))
    painter.drawText(QPointF(box.left(), y + metrics.ascent()), words)
    return box
