"""Builds legends: inside a plot, and for all the runs where no sidebar names them."""

import html
from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFontMetricsF, QPainter
from PySide6.QtWidgets import QGraphicsItem, QGraphicsScene
from typing_extensions import override

from descent_lab.core.basics.language import tr
from descent_lab.core.running.labels import settings_texts, with_rules
from descent_lab.core.running.results import Entry, Result
from descent_lab.gui.plotting.annotations import emptiest_corner
from descent_lab.gui.plotting.items import paint_scene
from descent_lab.gui.plotting.layer import Layer
from descent_lab.gui.plotting.strokes import (
    DASHED,
    NO_PEN,
    SOLID,
    STAR,
    Colour,
    outline,
    pen_of,
    symbol_of,
)
from descent_lab.gui.style.look import Look
from descent_lab.gui.style.shorten import shorten_distinctly

_SAMPLE_WIDTH, _GAP = 26, 16


class Key(NamedTuple):
    """A key is one line of a legend: words, and a sample with a symbol, a line or both."""

    words: str
    colour: Colour
    symbol: str = ""
    style: Qt.PenStyle | None = None
    is_hollow: bool = False


class _Sample(pg.ItemSample):  # type: ignore[misc]
    """Unlike pyqtgraph's own, it grows with the look, and a click hides nothing."""

    def __init__(self, key: Key, scale: float) -> None:
        super().__init__(key)
        self._scale = scale
        self.setFixedWidth(_SAMPLE_WIDTH * scale)
        self.setFixedHeight(14 * scale)

    @override
    def boundingRect(self) -> QRectF:
        rect: QRectF = self.rect()
        return rect

    @override
    def paint(self, painter: QPainter, *_: object) -> None:
        key, middle = self.item, self.rect().center()
        if key.style:
            painter.setPen(
                pen_of(key.colour, (2 if key.style == SOLID else 1.4) * self._scale, key.style)
            )
            painter.drawLine(QLineF(1, middle.y(), self.width() - 1, middle.y()))
        if key.symbol:
            shape = outline(key.symbol, (7 if key.symbol == STAR else 4) * self._scale)
            if key.is_hollow:
                painter.strokePath(shape.translated(middle), pen_of(key.colour, self._scale))
            else:
                painter.fillPath(shape.translated(middle), QColor(key.colour))

    @override
    def mouseClickEvent(self, event: object) -> None:
        pass


class _KeyList(pg.LegendItem):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__(sampleType=_Sample, pen=NO_PEN)
        self.setFlag(QGraphicsItem.GraphicsItemFlag.ItemIgnoresTransformations, False)
        self._about: object = None

    def show_keys(self, keys: Sequence[Key], look: Look, size: int, gap: float = 0) -> None:
        if (keys, look) == self._about:
            return
        self._about = (keys, look)
        self.clear()
        self.setLabelTextColor(look.ink)
        self.setLabelTextSize(f"{look.font(size).pixelSize()}px")
        self.layout.setContentsMargins(3, 2, 3, 2)
        for index, key in enumerate(keys):
            self.addItem(_Sample(key, look.scale), html.escape(key.words))
            label = self.getLabel(key)
            label.item.setFont(look.font(size))
            label.item.document().setDocumentMargin(0)
            label.updateMin()
            if index:
                self.layout.setColumnSpacing(2 * index - 1, gap)
        self.layout.activate()
        self.resize(self.minimumSize())
        self.layout.activate()

    @override
    def mouseDragEvent(self, event: Any) -> None:
        event.ignore()


def draw_legend(layer: Layer, keys: list[Key], clear_of: Any) -> bool:
    """Put a legend where it covers least of some points (xs, ys), and tell if it covers any."""
    legend = layer.take(_KeyList)
    legend.show_keys(keys, layer.look, 11)
    legend.setBrush(layer.backing(0.97))
    box = emptiest_corner(layer, legend.geometry().size(), clear_of)
    legend.setPos(box.topLeft().toPoint())
    offsets = abs(layer.frame.place(*clear_of) - (box.center().x(), box.center().y()))
    reach = np.array([box.width(), box.height()]) / 2 + 3 * layer.look.scale  # a point has a size
    return bool((offsets < reach).all(axis=-1).any())


class Legend(NamedTuple):
    """A legend of all the runs and the exact solution flows in rows, under a figure or a title."""

    look: Look
    rows: list[list[Key]]

    @classmethod
    def of(cls, result: Result, look: Look, width: float, settings: bool) -> Self:
        """Lay out a result's legend. With `settings`, each solver is described in full."""
        keys = [
            Key(
                _in_full(entry) if settings else entry.label,
                look.colour(entry.run.colour),
                symbol_of(entry.run.colour),
                SOLID,
            )
            for entry in result.entries
        ]
        if reference := result.setup.reference:
            title = tr("Minimum") if reference.kind == "local" else reference.title
            keys.append(Key(title, look.ink, STAR, DASHED))
        return cls.flowing(keys, look, width)

    @classmethod
    def flowing(cls, keys: Sequence[Key], look: Look, width: float) -> Self:
        """Lay out keys in as many rows as they need."""
        metrics, sample = QFontMetricsF(look.font(12)), _SAMPLE_WIDTH * look.scale + 12
        labels = shorten_distinctly([key.words for key in keys], metrics, width - sample)
        rows: list[list[Key]] = []
        taken = width
        for key, label in zip(keys, labels, strict=True):
            room = sample + metrics.horizontalAdvance(label)
            if taken + room > width:
                rows.append([])
                taken = 0
            rows[-1].append(key._replace(words=label))
            taken += room + _GAP * look.scale
        return cls(look, rows)

    @property
    def height(self) -> float:
        return 18 * self.look.scale * len(self.rows)

    def draw(self, painter: QPainter, area: QRectF) -> None:
        """Paint it from the top left corner of an area."""
        scene, lists = QGraphicsScene(), []
        for index, keys in enumerate(self.rows):
            lists.append(row := _KeyList())
            scene.addItem(row)
            row.setColumnCount(len(keys))
            row.show_keys(keys, self.look, 12, _GAP * self.look.scale)
            middle = (index + 0.5) * self.height / len(self.rows)
            row.setPos(QPointF(-3, round(middle - row.height() / 2)))
        paint_scene(painter, area, scene)


def _in_full(entry: Entry) -> str:
    solver, own_rules = entry.trace.solver, entry.run.rules
    label = tr(", ").join([str(solver.title), *settings_texts(solver)])
    return with_rules(label, own_rules) if own_rules else label
