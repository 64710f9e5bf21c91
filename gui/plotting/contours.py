"""Shades the ground between contour lines, and writes their levels on them."""

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPainterPath

from descent_lab.core.analysis.contours import Band, Relief
from descent_lab.core.basics.arrays import Array
from descent_lab.core.basics.notation import number
from descent_lab.gui.plotting import strokes
from descent_lab.gui.plotting.annotations import claim
from descent_lab.gui.plotting.layer import Layer
from descent_lab.gui.plotting.scales import Frame
from descent_lab.gui.plotting.strokes import path_through
from descent_lab.gui.style.look import Look, mix

_LEVEL_SIZE = 10
_PLACES_TRIED = 40
_COARSE = 5
"""Paths are kept clear of on a grid this many times coarser than `strokes.distinct`'s."""


def _shade(look: Look, band: Band) -> QColor:
    return mix(look.paper, look.land, 0.12 + 0.88 * band.height)


def _pixels(frame: Frame, relief: Relief, fractions: Array) -> Array:
    """Place fractions of the traced box, which after a pan or a zoom is not yet the frame's."""
    low, high = frame.place(relief.box[:2], relief.box[2:]).clip(-1e6, 1e6)
    pixels: Array = low + fractions * (high - low)
    return pixels


def draw_bands(layer: Layer, relief: Relief) -> None:
    frame, look, bands = layer.frame, layer.look, relief.bands
    pen = layer.pen(mix(look.land, look.muted, 0.35), 0.8)

    def path_of(lines: list[Array]) -> QPainterPath:
        path = QPainterPath()
        for line in lines:
            path.addPath(path_through(_pixels(frame, relief, line.clip(0, 1))))
        return path

    def paint(painter: QPainter) -> None:
        if relief.box != (frame.x.low, frame.x.high, frame.y.low, frame.y.high):
            painter.setClipRect(frame.rect)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
        for band in bands:
            painter.fillPath(path_of(band.rings), _shade(look, band))
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(pen)
        painter.setBrush(Qt.BrushStyle.NoBrush)
        for band in bands:
            painter.drawPath(path_of(band.lines))
        painter.drawRect(frame.rect)  # where the lines leave the view, they run along this

    layer.picture(paint, about=relief)


def label_levels(layer: Layer, relief: Relief, paths: list[Array]) -> None:
    """Write the level on every other contour, wherever it is furthest from some paths of values."""
    frame, look = layer.frame, layer.look
    # A row that is not a number parts each path from the next.
    pixels = frame.place(*np.vstack([np.vstack([path, (np.nan, np.nan)]) for path in paths]).T)
    between = pixels[:-1] + np.linspace(0, 1, 8)[:, None, None] * np.diff(pixels, axis=0)
    taken = np.vstack([pixels, *between])
    corner = np.array([frame.rect.right(), frame.rect.bottom()])
    taken = _COARSE * strokes.distinct(taken[frame.holds(taken)] / _COARSE, corner / _COARSE)
    for band in relief.bands[:0:-2]:
        if not band.lines or np.isnan(band.level):
            continue
        is_round = float(f"{band.level:.6g}") == float(f"{band.level:.10g}")
        words, places = number(band.level, 6 if is_round else 10), np.vstack(band.lines)
        box = QRectF(0, 0, layer.text_width(words, _LEVEL_SIZE) + 8, 14 * look.scale)
        places = places[((places > 0.03) & (places < 0.97)).all(axis=1)]
        places = _pixels(frame, relief, places[:: len(places) // _PLACES_TRIED + 1])
        places = places[frame.holds(places)]
        across = np.abs(places[:, :1] - taken[:, 0]) - box.width() / 2
        up = np.abs(places[:, 1:] - taken[:, 1]) - box.height() / 2
        clearances = np.maximum(across, up).min(axis=1, initial=frame.rect.width())
        for index in np.argsort(-clearances):
            box.moveCenter(QPointF(*places[index]))
            if clearances[index] > 8 * look.scale and claim(layer, box):
                taken = np.vstack([taken, places[index]])
                with layer.in_pixels():
                    x, y = places[index]
                    layer.text(words, x, y, look.muted, size=_LEVEL_SIZE, plate=_shade(look, band))
                break
