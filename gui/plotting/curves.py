"""Draws curves against the step once, and reveals them as the step moves on.

Handing a `pg.PlotCurveItem` new data in every frame takes many times longer than a frame may.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QPainter, QPen
from typing_extensions import override

from descent_lab.core.basics.arrays import Array
from descent_lab.gui.plotting import strokes
from descent_lab.gui.plotting.frame import Frame
from descent_lab.gui.plotting.items import CachedPicture, Painting
from descent_lab.gui.plotting.layer import Layer
from descent_lab.gui.plotting.strokes import SOLID, paint_line, path_through

_FAINT = 0.22
"""The opacity of what is still to come."""
_JAGGED = 40
"""A band that is thick in more pixel columns than this is too slow to outline with a pen."""


class Pace(NamedTuple):
    """A pace relates a run's steps to an axis that may count something else, such as its work."""

    place: Callable[[Any], Any] = lambda steps: steps
    steps_at: Callable[[Any], Any] = lambda places: places


BY_STEP = Pace()


class _Curves(CachedPicture):
    frame: Frame
    pace: Pace
    last_step: int
    _cursor: float

    @override
    def reveal(self, position: float) -> None:
        rect = self.rect()
        cursor = rect.right()
        if position < self.last_step:
            cursor = self.frame.across(self.pace.place(position))
        self._cursor = round(min(max(cursor, rect.left()), rect.right()))

    @override
    def paint(self, painter: QPainter, *_: object) -> None:
        past, future = QRectF(self.rect()), QRectF(self.rect())
        past.setRight(self._cursor)
        future.setLeft(self._cursor)
        for part, opacity in ((future, _FAINT), (past, 1)):
            if part.width() > 0:
                painter.save()
                painter.setClipRect(part, Qt.ClipOperation.IntersectClip)
                painter.setOpacity(opacity)
                self._paint_whole(painter)
                painter.restore()


def draw_revealed(layer: Layer, painting: Painting, last_step: int, pace: Pace = BY_STEP) -> None:
    """Show a picture whose x is the step: in full up to the current step, and faint beyond it."""
    curves = layer.take(_Curves)
    curves.frame, curves.last_step, curves.pace = layer.frame, last_step, pace
    curves.set_painting(
        painting, layer.frame.rect.adjusted(-1, -1, 8, 1), None, not layer.is_vector
    )


def paint_curve(
    painter: QPainter, frame: Frame, values: Array, pen: QPen, pace: Pace = BY_STEP
) -> None:
    """Paint the values against their index. Where many share a pixel, fill the band they span."""
    edges = pace.steps_at(frame.x.spaced(int(frame.rect.width()) + 1))
    outer = np.concatenate([[edges[0] - 1], edges, edges[-1] + [1, 2]])
    indices, lows, highs = strokes.envelope(values, outer)
    defined = ~np.isnan(lows)
    places = pace.place(indices[defined])
    lower, upper = (frame.place(places, side[defined]) for side in (lows, highs))
    is_thick = lower[:, 1] - upper[:, 1] > 1

    def fill(corners: Array) -> None:
        painter.fillPath(path_through(np.nan_to_num(corners).clip(-1e4, 1e4)), pen.color())

    if is_thick.sum() > _JAGGED and pen.style() == SOLID:
        first = int(is_thick.argmax())  # on a log axis, the steps before it lie pixels apart
        fill(strokes.thickened(upper[first:], lower[first:], pen.widthF() / 2))
        if first:
            paint_line(painter, frame.rect, upper[: first + 1], pen)
        return
    # The two edges of a thin band wobble, which would defeat the thinning. Its middle does not.
    upper[~is_thick] = lower[~is_thick] = (upper + lower)[~is_thick] / 2
    if is_thick.any():
        fill(np.concatenate([upper, lower[::-1]]))
        paint_line(painter, frame.rect, lower, pen)
    paint_line(painter, frame.rect, upper, pen)
