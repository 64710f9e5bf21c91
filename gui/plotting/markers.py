"""Gives each run a symbol, so that colour never has to tell two apart by itself."""

from functools import cache

from pyqtgraph.graphicsItems.ScatterPlotItem import Symbols
from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QIcon, QPainter, QPainterPath, QPixmap, QTransform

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
