"""Draws images, heat maps, and scattered points from three to millions."""

from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen
from typing_extensions import override

from descent_lab.core.basics.arrays import Array
from descent_lab.gui.plotting import strokes
from descent_lab.gui.plotting.chart import ScaleAxis
from descent_lab.gui.plotting.layer import Layer
from descent_lab.gui.plotting.scales import Scale
from descent_lab.gui.plotting.strokes import DOT, Colour

COLOUR_BAR_WIDTH = 84
MAX_POINTS = 2000
"""Up to this many are drawn as symbols. More are drawn as their density."""
_MAX_PRINTED_POINTS = 10_000
_DENSITY_CELL = 2
_CHUNK = 1 << 15
"""So many points at a time stay in the processor's cache."""


class _SmoothImage(pg.ImageItem):  # type: ignore[misc]
    @override
    def paint(self, painter: QPainter, *arguments: object) -> None:
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
        super().paint(painter, *arguments)


def draw_backdrop(layer: Layer, colours: Any) -> None:
    """Fill the frame smoothly with rows of red, green, blue and alpha bytes, from the bottom up."""
    image = layer.take(_SmoothImage)
    pixels = np.ascontiguousarray(colours[::-1], np.uint8)
    image.setImage(pixels, axisOrder="row-major", autoLevels=False)
    image.setRect(layer.frame.rect)


def draw_image(layer: Layer, colours: Any, x: Scale, y: Scale) -> None:
    """Draw such rows of bytes as sharp cells, which reach from end to end of these scales."""
    frame, density = layer.frame, 2 if layer.is_vector else 1
    # Sampling at the frame's own pixels keeps the cells sharp at any zoom, and in any viewer.
    bordered = np.pad(np.asarray(colours, np.uint8), ((1, 1), (1, 1), (0, 0)))
    rows, columns = (
        _cells_under(shown, covered, round(density * pixels), count)
        for shown, covered, pixels, count in (
            (frame.y, y, frame.rect.height(), colours.shape[0]),
            (frame.x, x, frame.rect.width(), colours.shape[1]),
        )
    )
    draw_backdrop(layer, bordered.take(rows, axis=0).take(columns, axis=1))


def _cells_under(shown: Scale, covered: Scale, pixels: int, count: int) -> Any:
    """Count from 1, and give 0 or `count` + 1 for pixels that lie outside the image."""
    fractions = covered.fraction(shown.spaced(2 * pixels + 1)[1::2])
    return (np.nan_to_num(fractions, nan=-1) * count + 1).clip(0, count + 1).astype(np.intp)


class _ColourBar(pg.ColorBarItem):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__(interactive=False, colorMapMenu=False)
        self.getMenu().deleteLater()
        self.numbers = ScaleAxis("right")
        self.hideAxis("right")  # out of a scene, the axis that is replaced would stay on show
        self.setAxisItems({"right": self.numbers})
        for side in ("left", "top", "bottom"):
            self.hideAxis(side)
        self.layout.setContentsMargins(0, 0, 2, 0)


def draw_heat_map(
    layer: Layer, values: Array, x: Scale, y: Scale, heights: Scale, colours: pg.ColorMap
) -> None:
    """Draw rows of values as `draw_image` does, with a colour bar that is numbered by `heights`.

    An infinite value is grey, and one that is not a number is left blank.
    """
    look, rect = layer.look, layer.frame.rect
    cells = colours.map(np.nan_to_num(heights.fraction(values)).clip(0, 1))
    cells[np.isinf(values)] = QColor(look.rule).getRgb()
    cells[np.isnan(values)] = 0
    draw_image(layer, cells, x, y)
    bar, gap, width = layer.take(_ColourBar), 8 * look.scale, 10 * look.scale
    bar.setColorMap(colours)
    bar.layout.setColumnFixedWidth(1, width)
    bar.numbers.setWidth(COLOUR_BAR_WIDTH * look.scale - gap - width - 2)
    room = QRectF(
        rect.right() + gap, rect.top(), COLOUR_BAR_WIDTH * look.scale - gap, rect.height()
    )
    bar.setGeometry(room)
    bar.layout.activate()
    ticks = heights.ticks(max(3, int(rect.height() / look.scale / 40)))
    bar.numbers.show_ticks(heights, ticks, look, has_grid=False)
    bar.numbers.show_label(heights.label, look, rect.height())


def radius_among(count: int, layer: Layer) -> float:
    """Return the radius of a data point's symbol, among so many. Few may still crowd a column."""
    room = layer.frame.rect.width() / layer.look.scale / max(count, 1)
    return min(max(room / 3, 2.4), 4) if count <= 40 else 2.4 if count <= MAX_POINTS else 1.4


def draw_data(
    layer: Layer, xs: Array, ys: Array, colour: Colour, symbol: str = DOT, among: int = 0
) -> None:
    """Draw any number of points: as dots while they can be told apart, and then as a density."""
    if len(xs) <= (_MAX_PRINTED_POINTS if layer.is_vector else MAX_POINTS):
        layer.points(xs, ys, colour, radius_among(max(len(xs), among), layer), symbol)
        return
    frame = layer.frame
    columns, rows = (
        int(side / _DENSITY_CELL) + 1 for side in (frame.rect.width(), frame.rect.height())
    )
    # A border of one cell catches all that lies outside the frame.
    counts = np.zeros((rows + 2) * (columns + 2), np.intp)
    for start in range(0, len(xs), _CHUNK):
        part = slice(start, start + _CHUNK)
        across = (frame.x.fraction(xs[part]) * columns + 1).clip(0, columns + 1).astype(np.intp)
        up = (frame.y.fraction(ys[part]) * rows + 1).clip(0, rows + 1).astype(np.intp)
        np.add.at(counts, up * (columns + 2) + across, 1)
    density = np.log1p(counts.reshape(rows + 2, -1)[1:-1, 1:-1])
    cells = np.full((rows, columns, 4), QColor(colour).getRgb(), np.uint8)
    cells[..., 3] = np.where(density > 0, 70 + 150 * density / (density.max() or 1), 0)
    draw_image(layer, cells, frame.x, frame.y)


class _Specks(pg.PlotCurveItem):  # type: ignore[misc]
    """Segments of almost no length are the quickest points that pyqtgraph draws."""


def draw_specks(layer: Layer, xs: Any, ys: Array, colour: Colour, size: float) -> None:
    """Draw thousands of points as small squares, quickly enough to move them in every frame."""
    rect, pixels = layer.frame.rect, layer.frame.place(xs, ys)
    corner = np.array([rect.right(), rect.bottom()])
    ends = strokes.distinct(pixels[layer.frame.holds(pixels)], corner).repeat(2, axis=0)
    ends[1::2, 0] += 0.01
    pen = QPen(QColor(colour), size * layer.look.scale, c=Qt.PenCapStyle.SquareCap)
    specks = layer.take(_Specks)
    specks.setSegmentedLineMode("off" if layer.is_vector else "on")
    specks.setData(*ends.T, connect="pairs", pen=pen, antialias=False)
