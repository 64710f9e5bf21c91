"""Shows what each unit of a network responds to, as a small map of two features."""

import math
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QColor, QImage, QPainter
from typing_extensions import override

from descent_lab.core.basics.arrays import Array
from descent_lab.core.basics.language import tr, tr_lazy
from descent_lab.core.problems.classifier import Classifier
from descent_lab.core.problems.networks.network import Training
from descent_lab.core.problems.problem import required
from descent_lab.gui.model.session import Session
from descent_lab.gui.plotting.layer import Layer
from descent_lab.gui.plotting.plot import Plot, Scales
from descent_lab.gui.plotting.runs import selected_x
from descent_lab.gui.plotting.scales import Frame
from descent_lab.gui.style.look import Look
from descent_lab.gui.views.classes import chosen_features, feature_chooser, feature_scales
from descent_lab.gui.views.panel import Panel

_GRID = 24
_STRONGEST = 4
"""So many weights are drawn into the unit under the pointer, and as many out of it."""
_TILE_SHARE, _DEEPEST_TINT = 0.9, 0.7
_OUTER_WIDTH, _GAP = 0.34, 0.14
"""The inputs, the outputs and the arrows are so wide, where a hidden layer's width is 1."""


class _Block(NamedTuple):
    """A block is the room of one layer, with a square tile for each unit."""

    area: QRectF
    tiles: list[QRectF]


def _blocks(sizes: tuple[int, ...], area: QRectF, line: float) -> list[_Block]:
    """Lay the layers out in a row. The inputs and the outputs keep a `line` for each name."""
    widths = [_OUTER_WIDTH, *(1.0 for _ in sizes[2:]), _OUTER_WIDTH]
    unit, left, blocks = area.width() / (sum(widths) + _GAP * (len(sizes) - 1)), area.left(), []
    for depth, (count, width) in enumerate(zip(sizes, widths, strict=True)):
        room = QRectF(left, area.top(), unit * width, area.height())
        is_hidden = 0 < depth < len(sizes) - 1
        blocks.append(_Block(room, _tiles(count, room, 0 if is_hidden else line)))
        left += unit * (width + _GAP)
    return blocks


def _tiles(count: int, room: QRectF, line: float) -> list[QRectF]:
    """Return the largest squares that fit in the room, with a `line` under each."""

    def pitch_with(columns: int) -> float:
        return min(room.width() / columns, room.height() / math.ceil(count / columns) - line)

    columns = 1 if line else max(range(1, count + 1), key=pitch_with)
    pitch, rows = max(pitch_with(columns), 1), math.ceil(count / columns)
    side = _TILE_SHARE * pitch
    corner = room.center() - QPointF(columns * pitch + side - pitch, rows * (pitch + line)) / 2
    places = (divmod(index, columns) for index in range(count))
    return [
        QRectF(column * pitch, row * (pitch + line), side, side).translated(corner)
        for row, column in places
    ]


def _images(responses: Array, look: Look) -> list[QImage]:
    """Colour each unit's responses, which run from −1 to 1, over the grid from its top left."""
    panel, high, low = (
        np.array(QColor(colour).getRgb()) for colour in (look.panel, look.accent, look.colour(1))
    )
    shares = _DEEPEST_TINT * responses[..., None]
    colours = panel + np.abs(shares) * (np.where(shares > 0, high, low) - panel)
    layout = QImage.Format.Format_RGBA8888
    return [
        QImage(unit.tobytes(), _GRID, _GRID, layout).copy() for unit in colours.astype(np.uint8)
    ]


class ResponsesPlot(Plot):
    """Gives each unit a tile, which is dark for the samples that excite the unit."""

    shows_iterates = True
    _is_pointing = False

    @property
    def glides(self) -> bool:  # type: ignore[override]
        """Tell whether to follow the pointer, which shows a unit's weights."""
        return self.underMouse() or self._is_pointing

    @override
    def draw_moving(self, layer: Layer) -> None:
        network, look = required(self.view_state.problem.training), layer.look
        classifier = required(self.view_state.problem.classifier)
        x, line = selected_x(self.view_state), 16 * look.scale
        pair, scales = chosen_features(self.view_state), feature_scales(self.view_state)
        across, up = (scale.spaced(2 * _GRID + 1)[1::2] for scale in scales)
        points = np.stack(np.meshgrid(across, up[::-1]), axis=-1).reshape(-1, 2)
        responses = network.responses(x, classifier.completed(pair, points))
        blocks = _blocks(network.sizes, layer.frame.rect.adjusted(4, 1.5 * line, -4, 0), line)

        def paint(painter: QPainter) -> None:
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            for block, units in zip(blocks, responses, strict=True):
                for tile, image in zip(block.tiles, _images(units, look), strict=True):
                    painter.drawImage(tile, image)

        layer.picture(paint)
        _label(layer, network, blocks)
        _draw_samples(layer, classifier, blocks[-1].tiles, pair, scales)
        if layer is self.moving:
            self._is_pointing = self._draw_weights(layer, network, blocks)

    def _draw_weights(self, layer: Layer, network: Training, blocks: list[_Block]) -> bool:
        """Draw the strongest weights of the unit under the pointer, and tell if there is one."""
        units = (
            (depth, unit, tile)
            for depth, block in enumerate(blocks)
            for unit, tile in enumerate(block.tiles)
            if self.pointer and tile.contains(self.pointer)
        )
        if not (pointed := next(units, None)):
            return False
        (depth, unit, tile), look = pointed, layer.look
        layers, sides = network.layers(selected_x(self.view_state)), []
        if depth:
            sides.append((layers[depth - 1].weights[unit], blocks[depth - 1]))
        if depth < len(layers):
            sides.append((layers[depth].weights[:, unit], blocks[depth + 1]))
        for weights, block in sides:
            for other in np.argsort(np.abs(weights))[-_STRONGEST:]:
                end = block.tiles[other].center()
                colour = look.ink if weights[other] > 0 else look.colour(1)
                layer.segments(tile.center().toTuple(), end.toTuple(), colour, 1.6)
                words = f"{weights[other]:+.2f}".replace("-", "−")
                layer.text(words, end.x(), end.y(), colour, size=11, plate=look.paper)
        return True


def _label(layer: Layer, network: Training, blocks: list[_Block]) -> None:
    """Head each layer, name the inputs and the outputs, and join the layers with arrows."""
    look, last = layer.look, len(blocks) - 1
    hidden = [tr("Hidden layer {number}", number=depth) for depth in range(1, last)]
    for heading, block in zip([tr("Inputs"), *hidden, tr("Outputs")], blocks, strict=True):
        size = 13 * min(1, block.area.width() / layer.text_width(heading, 13))
        top = min(each.tiles[0].top() for each in blocks) - 4
        layer.text(heading, block.area.center().x(), top, look.muted, (0.5, 1), size)
    for depth in (0, last):
        for name, tile in zip(network.unit_names[depth], blocks[depth].tiles, strict=True):
            name = name.partition(" (")[0]
            size = 12 * min(1, 1.1 * blocks[depth].area.width() / layer.text_width(name))
            layer.text(name, tile.center().x(), tile.bottom(), anchor=(0.5, 0), size=size)
    for before, after in pairwise(blocks):
        middle = before.area.center().y()
        layer.arrow((before.area.right() + 3, middle), (after.area.left() - 3, middle), look.muted)


def _draw_samples(
    layer: Layer, classifier: Classifier, tiles: list[QRectF], pair: tuple[int, int], scales: Scales
) -> None:
    """Put each class's samples on the tile of the output that should respond to them."""
    for label, tile in enumerate(tiles):
        with layer.within(Frame(tile, *scales)):
            xs, ys = classifier.features[classifier.labels == label][:, pair].T
            layer.points(xs, ys, layer.look.ink, 1.2)


class NetworkView(Panel):
    """Shows a network that is too large to work through by hand."""

    name, title = "network", tr_lazy("Network")
    side_by_side = True  # its layers need the width

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.plot = ResponsesPlot(self.view_state, tr("What each unit of the network responds to"))
        self.lay_out({self.plot: 1}, [feature_chooser(self)])

    @override
    def caption(self) -> str:
        entry = self.view_state.selected
        run = entry.label if entry else tr("The start")
        return tr("{run}. Blue: where a unit fires.", run=run)

    @override
    def hint(self) -> str:
        return tr("Point at a unit for its strongest weights.")
