"""A shape for each run, so that colour is never the only thing that tells two apart."""

import math
from functools import cache

from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QColor, QIcon, QPainter, QPainterPath, QPixmap, QPolygonF, QTransform

from descent_lab.gui.style.look import Look

STAR, SQUARE, DOT = "star", "square", "dot"
_OUTLINES = {
    SQUARE: ((1.25,) * 4, 45),
    "triangle": ((1.4,) * 3, 0),
    "diamond": ((1.35,) * 4, 0),
    "wedge": ((1.4,) * 3, 180),
    "pentagon": ((1.2,) * 5, 0),
    "spark": ((1.55, 0.65) * 4, 0),
    "cross": ((1.55, 0.65) * 4, 45),
    STAR: ((1.0, 0.42) * 5, 0),
}
"""The distance of each corner from the middle, and the first corner's angle from the top."""
_RUN_SHAPES = (DOT, "triangle", "diamond", SQUARE, "wedge", "pentagon", "spark", "cross")


def shape_of(colour: int) -> str:
    """Shapes shift along when the colours come round again."""
    return _RUN_SHAPES[(colour + colour // len(_RUN_SHAPES)) % len(_RUN_SHAPES)]


@cache
def outline(shape: str, radius: float) -> QPainterPath:
    path = QPainterPath()
    if shape == DOT:
        path.addEllipse(QPointF(), radius, radius)
        return path
    reaches, turn = _OUTLINES[shape]
    angles = (math.radians(turn) + math.tau * i / len(reaches) for i in range(len(reaches)))
    corners = [
        QPointF(r * math.sin(a), -r * math.cos(a)) for r, a in zip(reaches, angles, strict=True)
    ]
    path.addPolygon(QPolygonF(corners))
    path.closeSubpath()
    return QTransform.fromScale(radius, radius).map(path)


@cache
def swatch(shape: str, colour: str) -> QIcon:
    pixmap = QPixmap(48, 48)
    pixmap.fill(Qt.GlobalColor.transparent)
    with QPainter(pixmap) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.translate(24, 25)
        painter.fillPath(outline(shape, 23 if shape == STAR else 14), QColor(colour))
    icon = QIcon(pixmap)
    icon.addPixmap(pixmap, QIcon.Mode.Selected)
    return icon


def run_swatch(look: Look, colour: int) -> QIcon:
    return swatch(shape_of(colour), look.colour(colour))
