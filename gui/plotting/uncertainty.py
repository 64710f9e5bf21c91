"""Draws how uncertain data and fits are, so that every view does it alike."""

import numpy as np
from PySide6.QtGui import QColor

from descent_lab.core.basics.arrays import Array
from descent_lab.core.basics.language import tr
from descent_lab.gui.plotting.images import MAX_POINTS
from descent_lab.gui.plotting.layer import Layer
from descent_lab.gui.plotting.legend import Key
from descent_lab.gui.style.look import mix

_CAPPED = 60


def draw_error_bars(layer: Layer, xs: Array, ys: Array, sizes: Array, across: bool = False) -> None:
    """Draw ± each size, upright unless `across`, for as many points as can be told apart."""
    if len(xs) > MAX_POINTS:
        return
    dx, dy = (sizes, 0) if across else (0, sizes)
    tails, tips = (xs - dx, ys - dy), (xs + dx, ys + dy)
    layer.segments(tails, tips, layer.look.muted, 1.2)
    if len(xs) <= _CAPPED:
        ends = np.vstack([layer.frame.place(*tails), layer.frame.place(*tips)])
        half = 3 * layer.look.scale * np.array((0, 1) if across else (1, 0))
        with layer.in_pixels():
            layer.segments((ends - half).T, (ends + half).T, layer.look.muted, 1.2)


def draw_band(layer: Layer, xs: Array, lows: Array, highs: Array) -> Key:
    """Shade a confidence band, and return its key for a legend."""
    colour = QColor(layer.look.ink)
    colour.setAlphaF(0.12)
    layer.area(np.r_[xs, xs[::-1]], np.r_[lows, highs[::-1]], colour)
    return Key(tr("95 % band"), mix(layer.look.paper, layer.look.ink, 0.2), "s")
