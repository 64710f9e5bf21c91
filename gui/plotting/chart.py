"""Sets up a `pg.PlotItem` whose axes are numbered by our scales."""

import html
import math
from collections.abc import Sequence

import pyqtgraph as pg
from PySide6.QtCore import QRectF, QSizeF, Qt
from PySide6.QtGui import QColor, QFontMetricsF, QPainter, QPainterPath
from PySide6.QtWidgets import QGraphicsItem, QGraphicsScene, QGraphicsView, QWidget
from typing_extensions import override

from descent_lab.gui.plotting.layer import Layer
from descent_lab.gui.plotting.scales import Frame, LogScale, Scale, Tick
from descent_lab.gui.plotting.strokes import pen_of
from descent_lab.gui.style.look import Look

TICK_SIZE = 11
_LINE = 16
"""The height of a line of labels."""


class ScaleAxis(pg.AxisItem):  # type: ignore[misc]
    """Takes its ticks from a `Scale`. Scrolling or dragging it moves that axis alone."""

    def __init__(self, orientation: str) -> None:
        self._bounds = QRectF()
        self._look: Look | None = None
        self._labelled: tuple[str, Look] | None = None
        super().__init__(orientation)
        self.enableAutoSIPrefix(False)
        self.setStyle(tickLength=0, tickAlpha=255, tickTextOffset=5)

    def show_ticks(self, scale: Scale, ticks: list[Tick], look: Look, has_grid: bool) -> None:
        """Put the ticks on the axis, once the layout has put it in its place."""
        low, high = self.range
        places = (min(max(scale.fraction(value), 1e-9), 1 - 1e-9) for value, _ in ticks)
        self.setTicks(
            [[(low + at * (high - low), tick[1]) for at, tick in zip(places, ticks, strict=True)]]
        )
        self.setGrid(255 if has_grid else False)
        if look != self._look:
            self._look = look
            self.setTickFont(look.font(TICK_SIZE))
            self.setPen(pen_of(look.rule, look.scale))
            self.setTickPen(pen_of(look.grid, look.scale))
            self.setTextPen(look.muted)
        self.prepareGeometryChange()
        self._bounds = self.mapRectFromScene(self.scene().sceneRect())

    def show_label(self, words: str, look: Look, room: float) -> None:
        """Name the axis, in plain text that is cut short to fit."""
        font = look.font(TICK_SIZE)
        words = QFontMetricsF(font).elidedText(words, Qt.TextElideMode.ElideRight, room)
        if self._labelled != (words, look):
            self._labelled = words, look
            self.label.setFont(font)
            self.label.setDefaultTextColor(QColor(look.muted))
            self.setLabel(words)
        self.resizeEvent()

    @override
    def labelString(self) -> str:
        return f"<span>{html.escape(self.labelText)}</span>"

    @override
    def boundingRect(self) -> QRectF:
        # pyqtgraph leaves out any number that reaches past this, as the first and last do.
        return self._bounds

    @override
    def shape(self) -> QPainterPath:
        path = QPainterPath()
        path.addRect(self.rect())
        return path

    @override
    def paint(self, painter: QPainter, *_: object) -> None:
        # pyqtgraph replays a QPicture, which a file of another resolution would draw out of place.
        if specs := self.generateDrawSpecs(painter):
            self.drawPicture(painter, *specs)


class Chart(pg.GraphicsView):  # type: ignore[misc]
    """A chart is a `pg.PlotItem` with two layers over it: one stands still, and one moves.

    Its view box counts in fractions of the unzoomed scales, so no extreme value reaches it.
    """

    def __init__(self, parent: QWidget | None = None) -> None:
        super().__init__(parent, background=None)
        self.box = pg.ViewBox(enableMenu=False, defaultPadding=0)
        self.box.setRange(QRectF(0, 0, 1, 1))
        self.box.setLimits(minXRange=1e-9, minYRange=1e-9, maxXRange=1e3, maxYRange=1e3)
        self.left, self.bottom = ScaleAxis("left"), ScaleAxis("bottom")
        self.plot_item = pg.PlotItem(
            viewBox=self.box, axisItems={"left": self.left, "bottom": self.bottom}, enableMenu=False
        )
        self.plot_item.hideButtons()
        self.plot_item.getMenu().deleteLater()  # it has no parent, and would outlive the plot
        self.setCentralItem(self.plot_item)
        self.still = Layer(self.plot_item)
        self.moving = Layer(self.plot_item, under=self.still)
        self.drawn_for: object = None
        """All that the still layer depends on, as of its latest drawing."""
        self.moved_to: object = None
        """The same for the moving layer."""
        self.frame: Frame | None = None
        """It is None while a message stands in for the plot."""
        self.numbers_x = True
        """It is False where a chart below numbers the axis that the two share."""
        self.aligned: Sequence[Scale] = ()
        """The vertical scales of a stack of charts whose frames must begin at the same place."""
        for item in (self.plot_item, self.box, self.left, self.bottom):
            # The axes go into a cached picture, so that a frame visits only what moves.
            item.setFlag(QGraphicsItem.GraphicsItemFlag.ItemHasNoContents)
        self.setCacheMode(QGraphicsView.CacheModeFlag.CacheNone)
        self.setAntialiasing(True)
        self.setViewportUpdateMode(QGraphicsView.ViewportUpdateMode.NoViewportUpdate)
        self.scene().setItemIndexMethod(QGraphicsScene.ItemIndexMethod.NoIndex)

    @override
    def viewRect(self) -> QRectF:
        # A chart for export is never shown, so its viewport is never laid out.
        rect: QRectF = self.scene().sceneRect()
        return rect

    def forget(self) -> None:
        """Let go of the cached pictures, and of the runs that they refer to."""
        self.drawn_for = None
        for layer in (self.still, self.moving):
            with layer.redrawing(layer.frame, layer.look, layer.is_vector):
                pass

    def lay_out(
        self, size: QSizeF, look: Look, scales: tuple[Scale, Scale] | None, right_margin: float = 0
    ) -> QRectF:
        """Make room for the axes of these scales, if any, and return what is left for the data."""
        bounds, line = QRectF(0, 0, size.width(), size.height()), _LINE * look.scale
        rect, margins = QRectF(bounds), (0, 0, 0, 0)
        for axis in (self.left, self.bottom):
            axis.setVisible(scales is not None)
        if scales:
            x, y = scales
            has_label = bool(x.label) and not _is_tucked(x, bounds.height(), look)
            lines = 2.25 if has_label else 1.25
            below = round(lines * line if self.numbers_x else 0.4 * line)
            rect.adjust(0, round(7 * look.scale), 0, -below)
            shared = [
                tick for each in self.aligned for most in (4, 12) for tick in each.ticks(most)
            ]
            widest = _widest(_ticks_up(y, rect, look) + shared, look)
            least = 30 if self.aligned else 50  # the live plots line up by this alone
            beside = round(max(least * look.scale, widest + 10) + (line if y.label else 0))
            rect.setLeft(beside)
            overhang = _widest(_ticks_across(x, rect, look), look) / 2 + 1
            rect.adjust(0, 0, -math.ceil(max(14 * look.scale, overhang, right_margin)), 0)
            rect.setSize(rect.size().expandedTo(QSizeF(20, 20)))
            margins = (2, round(rect.top()), round(bounds.right() - rect.right()), 2)
        self.left.setWidth(beside - 2 if scales else 0)
        self.bottom.setHeight(below - 2 if scales else 0)
        self.scene().setSceneRect(bounds)
        self.plot_item.layout.setContentsMargins(*margins)
        self.plot_item.setGeometry(bounds)
        self.plot_item.layout.activate()
        return rect

    def number_axes(self, has_grid: bool) -> None:
        """Put ticks and labels on the axes, for the frame that the still layer is drawing in."""
        frame, look, bounds = self.still.frame, self.still.look, self.viewRect()
        rect, up = frame.rect, _ticks_up(frame.y, frame.rect, look)
        if frame.footroom:
            clearance = 9 * look.scale if isinstance(frame.y, LogScale) else 1
            lowest = rect.bottom() - frame.footroom - clearance
            up = [(value, text) for value, text in up if not value or frame.up(value) <= lowest]
        self.left.show_ticks(frame.y, up, look, has_grid)
        self.left.show_label(frame.y.label, look, rect.height() + 14)
        across, label = _ticks_across(frame.x, rect, look), frame.x.label
        if not self.numbers_x:
            across, label = [(value, "") for value, _ in across], ""
        elif _is_tucked(frame.x, bounds.height(), look):
            with self.still.in_pixels():
                box = self.still.text(label, 0, rect.bottom() + 4, look.muted, (0, 0), TICK_SIZE)
            across = [
                t for t in across if frame.across(t[0]) - _widest([t], look) / 2 > box.right()
            ]
            label = ""
        self.bottom.show_ticks(frame.x, across, look, has_grid)
        self.bottom.show_label(label, look, 2 * (bounds.right() - rect.center().x()))
        with self.still.in_pixels(bounds):
            self.still.picture(self._paint_axes, about=(frame, has_grid))

    def _paint_axes(self, painter: QPainter) -> None:
        for axis in (self.left, self.bottom):
            painter.save()
            painter.translate(axis.scenePos())
            axis.paint(painter)
            painter.restore()


def link_across(charts: Sequence[Chart]) -> None:
    """Have charts follow one another's zoom along x."""

    def follow(_: object, stretch: list[float]) -> None:
        for box in (chart.box for chart in charts):
            if list(box.viewRange()[0]) != list(stretch):
                box.setXRange(*stretch, padding=0)

    for chart in charts:
        chart.box.sigXRangeChanged.connect(follow)


def _is_tucked(x: Scale, height: float, look: Look) -> bool:
    """Tell whether a count's short label shares the line of its ticks, as in a low plot."""
    width = QFontMetricsF(look.font(TICK_SIZE)).horizontalAdvance(x.label)
    return 0 < width < 42 * look.scale and x.whole and height < 230 * look.scale


def _widest(ticks: list[Tick], look: Look) -> float:
    metrics = QFontMetricsF(look.font(TICK_SIZE))
    return max((metrics.horizontalAdvance(text) for _, text in ticks), default=0)


def _ticks_up(y: Scale, rect: QRectF, look: Look) -> list[Tick]:
    pitch = 19 if rect.height() < 200 * look.scale else 40
    return y.ticks(max(4, int(rect.height() / look.scale / pitch)))


def _ticks_across(x: Scale, rect: QRectF, look: Look) -> list[Tick]:
    ticks = x.ticks(max(4, int(rect.width() / look.scale / 50)))
    room = int(rect.width() / (_widest(ticks, look) + 14 * look.scale))
    return ticks if len(ticks) <= room else x.ticks(max(room, 1))
