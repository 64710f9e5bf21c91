"""Paints a scene of pyqtgraph items into a figure."""

import numpy as np
from PySide6.QtCore import QPoint, QRect, QRectF, Qt
from PySide6.QtGui import QPainter
from PySide6.QtWidgets import QGraphicsScene, QGraphicsView
from typing_extensions import override


class _UnclippedView(QGraphicsView):
    """Within an outer clip, Qt's SVG writer leaves one item's clip on the items that follow."""

    @override
    def drawBackground(self, painter: QPainter, rect: QRectF | QRect) -> None:
        painter.setClipRect(rect, Qt.ClipOperation.NoClip)


@np.errstate(all="ignore")
def paint_scene(painter: QPainter, area: QRectF, scene: QGraphicsScene) -> None:
    """Paint a scene at its own size, as vectors, with its origin at the corner of an area."""
    options = {"antialias": True, "resolutionScale": painter.transform().m11()}
    for item in scene.items():
        if hasattr(item, "setExportMode"):
            item.setExportMode(True, options)
    view, source = _UnclippedView(), QRect(QPoint(), area.size().toSize())
    view.setAlignment(Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignTop)
    view.setSceneRect(source)
    view.setScene(scene)
    view.setRenderHint(QPainter.RenderHint.Antialiasing)
    view.render(painter, QRectF(area.topLeft(), source.size()), source)
    view.setScene(None)
