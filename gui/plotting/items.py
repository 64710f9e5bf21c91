"""The few graphics items that pyqtgraph lacks, or has only in a slower form."""

from collections.abc import Callable
from typing import Any

import numpy as np
from PySide6.QtCore import QPoint, QPointF, QRect, QRectF, Qt
from PySide6.QtGui import QBrush, QPainter, QPixmap
from PySide6.QtWidgets import (
    QGraphicsItem,
    QGraphicsPathItem,
    QGraphicsRectItem,
    QGraphicsScene,
    QGraphicsSimpleTextItem,
    QGraphicsView,
)
from typing_extensions import override

from descent_lab.gui.plotting.strokes import NO_PEN, Colour, brush_of, outline, pen_of

Painting = Callable[[QPainter], None]


class Group(QGraphicsRectItem):
    def __init__(self, parent: QGraphicsItem | None = None) -> None:
        super().__init__(parent)
        self.setPen(NO_PEN)
        self.setFlag(QGraphicsItem.GraphicsItemFlag.ItemHasNoContents)


class Clip(Group):
    """A clip holds one item, and cuts it off at its own rectangle."""

    def __init__(self) -> None:
        super().__init__()
        self.setFlag(QGraphicsItem.GraphicsItemFlag.ItemClipsChildrenToShape)
        self.item: Any = None

    def hold(self, item: Any) -> None:
        if self.item is not None:
            self.scene().removeItem(self.item)
        self.item = item
        item.setParentItem(self)


class Marker(QGraphicsPathItem):
    """A marker is one symbol. It moves twenty times faster than a `pg.ScatterPlotItem` does."""

    style: tuple[str, float, Colour, Colour] | None = None

    def set_style(self, symbol: str, radius: float, fill: Colour, edge: Colour) -> None:
        """Set how it looks. An empty colour leaves that part out."""
        if (symbol, radius, fill, edge) != self.style:
            self.style = (symbol, radius, fill, edge)
            self.setPath(outline(symbol, radius))
            self.setBrush(brush_of(fill))
            self.setPen(pen_of(edge, max(1.2, radius / 5)) if edge else NO_PEN)


class PlotText(QGraphicsSimpleTextItem):
    """A line of text on a rounded plate. A `pg.TextItem` takes ten times as long to make."""

    fill = QBrush()

    @override
    def paint(self, painter: QPainter, *details: Any) -> None:
        if self.fill.style() != Qt.BrushStyle.NoBrush:
            painter.setPen(NO_PEN)
            painter.setBrush(self.fill)
            painter.drawRoundedRect(self.boundingRect().adjusted(-3, -1, 3, 1), 4, 4)
        super().paint(painter, *details)


class CachedPicture(QGraphicsRectItem):
    """A picture is painted once and kept as pixels, except in a vector export."""

    def __init__(self) -> None:
        super().__init__()
        self.setPen(NO_PEN)
        self._pixmap: QPixmap | None = None
        self._about: object = None
        self.forget()

    def set_painting(
        self, painting: Painting, rect: QRectF, about: object, is_cached: bool
    ) -> None:
        """Show what `painting` paints. It is painted again unless `about` is the same as before."""
        self.setRect(QRectF(rect.toAlignedRect()))
        if about is None or about != self._about:
            self._pixmap = None
        self._painting, self._about, self._is_cached = painting, about, is_cached

    def forget(self) -> None:
        """Let go of the pixels, and of the data that they show."""
        self.set_painting(lambda painter: None, QRectF(), None, is_cached=False)

    def reveal(self, position: float) -> None:
        """Show as much as belongs to this step. A plain picture always shows everything."""

    @override
    def paint(self, painter: QPainter, *_: object) -> None:
        self._paint_whole(painter)

    def _paint_whole(self, painter: QPainter) -> None:
        if not self._is_cached:
            self._painting(painter)
            return
        density = painter.device().devicePixelRatioF()
        if self._pixmap is None or self._pixmap.devicePixelRatio() != density:
            self._pixmap = QPixmap(
                QRectF(QPointF(), self.rect().size() * density).toAlignedRect().size()
            )
            self._pixmap.setDevicePixelRatio(density)
            self._pixmap.fill(Qt.GlobalColor.transparent)
            self._paint_on_pixmap(self._painting)
        painter.drawPixmap(self.rect().topLeft(), self._pixmap)

    def _paint_on_pixmap(self, painting: Painting) -> None:
        if self._pixmap is not None:
            with QPainter(self._pixmap) as painter:
                painter.setRenderHint(QPainter.RenderHint.Antialiasing)
                painter.translate(-self.rect().topLeft())
                painting(painter)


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
