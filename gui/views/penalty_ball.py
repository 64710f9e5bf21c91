"""Draws a penalty's disc or diamond, and the contour of f that touches it at x*.

x* is also the lowest point of f among all those with no greater a penalty than its own.
"""

from PySide6.QtCore import QRectF
from PySide6.QtGui import QColor

from descent_lab.core.analysis.penalty_ball import BallAndContour
from descent_lab.core.basics.language import tr
from descent_lab.gui.plotting.annotations import draw_label
from descent_lab.gui.plotting.layer import Layer
from descent_lab.gui.plotting.strokes import DASHED


def draw_penalty_ball(layer: Layer, found: BallAndContour | None) -> None:
    """Draw the penalty's level set, the contour that touches it, and f's own minimum."""
    if found is None:
        return
    look, shade = layer.look, QColor(layer.look.caution)
    shade.setAlphaF(0.14)
    xs, ys = found.ball.T
    layer.area(xs, ys, shade)
    layer.line(xs, ys, look.caution, 1.8)
    for line in found.contour:
        layer.line(line[:, 0], line[:, 1], look.ink, 1.5, DASHED)
    if found.unpenalised is not None:
        x, y = found.unpenalised
        layer.marker(x, y, look.paper, 4, edge=look.ink)
        draw_label(layer, tr("no penalty"), x, y)
        (column, row), reach = layer.frame.place(x, y), 6 * look.scale
        layer.labelled.append(QRectF(column - reach, row - reach, 2 * reach, 2 * reach))
