"""What reaches the screen."""

from typing import NamedTuple
from unittest.mock import patch

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPoint, QRect, Qt
from PySide6.QtGui import QColor, QImage, QPainter
from PySide6.QtWidgets import QGraphicsTextItem, QGraphicsView, QLabel

from descent_lab.core.basics.notation import with_plain_numbers
from descent_lab.gui.plotting.items import Marker, PlotText
from descent_lab.gui.plotting.plot import Plot
from descent_lab.gui.style.typeset import Maths, can_typeset


class Mark(NamedTuple):
    x: float
    y: float
    colour: str
    symbol: str
    is_hollow: bool
    edge: str


class Drawn(NamedTuple):
    texts: list[str]
    marks: list[Mark]

    @property
    def text(self):
        return " ".join(self.texts)


def _area(widget):
    return QRect(widget.mapTo(widget.window(), QPoint()), widget.size())


def _array(pixmap):
    image = pixmap.toImage().convertToFormat(QImage.Format.Format_RGBX8888)
    flat = np.frombuffer(image.constBits(), np.uint8)
    return flat.reshape(image.height(), image.width(), 4)[..., :3].astype(np.int16)


def _plots_in(widget):
    return [widget] if isinstance(widget, Plot) else widget.findChildren(Plot)


def _mark(x, y, symbol, brush, pen):
    is_hollow = brush.style() == Qt.BrushStyle.NoBrush
    return Mark(
        x, y, (pen if is_hollow else brush).color().name(), symbol, is_hollow, pen.color().name()
    )


def _read_scene(scene, found):
    for item in scene.items(Qt.SortOrder.AscendingOrder):
        if not item.isVisible():
            continue
        if isinstance(item, QGraphicsTextItem) and item.toPlainText().strip():
            found.texts.append(item.toPlainText().strip())
        elif isinstance(item, PlotText) and item.text().strip():
            found.texts.append(item.text().strip())
        elif isinstance(item, Marker):
            found.marks.append(_mark(item.x(), item.y(), item.style[0], item.brush(), item.pen()))
        elif isinstance(item, pg.ScatterPlotItem):
            style = item.opts["symbol"], item.opts["brush"], item.opts["pen"]
            found.marks.extend(_mark(x, y, *style) for x, y in zip(*item.getData(), strict=True))


class Eyes:
    def pixels(self, widget):
        """Painted afresh, with nothing taken from a cache."""
        for plot in _plots_in(widget):
            plot.forget()
        return _array(widget.window().grab(_area(widget)))

    def on_screen(self, widget):
        """As all the repaints so far have left it."""
        window = widget.window()
        return _array(window.screen().grabWindow(window.winId(), *_area(widget).getRect()))

    def stale_pixels(self, widget, roughly=False):
        """`roughly` forgives smoothing, and one bright colour in the place of another."""
        shown, fresh = self.on_screen(widget), self.pixels(widget)
        differs = np.abs(shown - fresh).max(axis=2) > (100 if roughly else 8)
        if roughly:
            differs &= np.minimum(np.ptp(shown, axis=2), np.ptp(fresh, axis=2)) < 60
        return int(differs.sum())

    def where(self, widget, colour):
        """The x and y of each pixel of that colour."""
        close = np.abs(self.pixels(widget) - QColor(colour).getRgb()[:3]).max(axis=2) < 12
        return np.argwhere(close)[:, ::-1]

    def has_colour_at(self, widget, colour, point, within=2):
        distances = np.hypot(*(self.where(widget, colour) - point).T)
        return distances.min(initial=np.inf) <= within

    def drawn(self, widget):
        """The texts that are painted, and then the texts and marks in the scenes, bottom first."""
        found, draw_text, render = Drawn([], []), QPainter.drawText, QGraphicsView.render

        def note_text(painter, *arguments):
            found.texts.append(arguments[-1])
            return draw_text(painter, *arguments)

        def note_scene(view, *arguments):
            _read_scene(view.scene(), found)
            return render(view, *arguments)

        with (
            patch.object(QPainter, "drawText", note_text),
            patch.object(QGraphicsView, "render", note_scene),
        ):
            self.pixels(widget)
        for plot in filter(Plot.isVisible, _plots_in(widget)):
            _read_scene(plot.scene(), found)
        return found

    def maths(self, widget):
        """The words and then the LaTeX that are drawn, without spaces. A matrix reads [1;2]."""
        sources, draw = [], Maths.draw

        def note(maths, *arguments):
            assert can_typeset(maths.latex), maths.latex
            sources.append(maths.latex)
            draw(maths, *arguments)

        with patch.object(Maths, "draw", note):
            text = self.drawn(widget).text + "".join(sources)
        text = text.replace(r"\begin{bmatrix}", "[").replace(r"\end{bmatrix}", "]")
        return "".join(text.replace(r"\\", ";").split())

    def words(self, widget):
        labels = widget.findChildren(QLabel)
        return "\n".join(label.text() for label in labels if label.isVisible())

    def rows(self, table):
        """Each as the text under each heading."""
        assert table.isVisible()
        model = table.model()
        return [
            {name: model.index(row, at).data() for at, name in enumerate(table.table.headers)}
            for row in range(model.rowCount())
        ]

    def number(self, text):
        return float(with_plain_numbers(text).replace("−", "-").replace(",", "").removesuffix(" %"))
