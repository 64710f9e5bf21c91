"""Draws x as an image for each run, beside the data, the truth and x*."""

import math
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QRectF

from descent_lab.core.analysis.layout import as_image
from descent_lab.core.basics.arrays import Array
from descent_lab.core.basics.language import tr
from descent_lab.core.basics.notation import percent
from descent_lab.gui.model.view_state import ViewState
from descent_lab.gui.plotting.frame import Frame
from descent_lab.gui.plotting.images import draw_image
from descent_lab.gui.plotting.layer import Layer
from descent_lab.gui.plotting.runs import gliding_x
from descent_lab.gui.plotting.scales import Scale

_GAP, _CAPTION = 10, 36
_WHOLE = Scale(0, 1)


class _Tile(NamedTuple):
    x: Array
    title: str
    note: str = ""
    colour: str = ""
    greys: tuple[float, float] | None = None
    """The values that are black and white, where they are not its own least and greatest."""


class SolutionImages:
    """The pictures stand in the grid that makes them largest: b, each run, the truth, and x*."""

    def __init__(self, view_state: ViewState, line: int, is_by_rows: bool) -> None:
        self._view_state, self._line, self._is_by_rows = view_state, line, is_by_rows
        setup = view_state.result.setup
        problem, truth = setup.problem, setup.problem.truth
        self._greys: tuple[float, float] | None = None
        self._before: list[_Tile] = []
        self._after: list[_Tile] = []
        if (data := problem.observations) and len(data.b) == problem.size and np.ptp(data.b):
            self._before.append(_Tile(data.b, tr("the data, {name}", name=data.target_name)))
        if truth:
            self._greys = (float(truth.values.min()), float(truth.values.max()))
            self._after.append(_Tile(truth.values, tr("the truth, {name}", name=truth.name)))
        if reference := setup.reference:
            x, title = problem.reported(reference.x), reference.marked()
            if setup.noise:
                self._after.append(_Tile(x, title, tr("mostly noise")))
            else:
                self._greys = self._greys or (float(x.min()), float(x.max()))
                self._after.append(_Tile(x, title, self._distance(x), greys=self._greys))

    def draw_still(self, layer: Layer) -> None:
        boxes = self._boxes(layer)
        del boxes[len(self._before) : len(boxes) - len(self._after)]
        for tile, box in zip(self._before + self._after, boxes, strict=True):
            self._draw(layer, tile, box)

    def draw_moving(self, layer: Layer) -> None:
        view_state, boxes = self._view_state, self._boxes(layer)[len(self._before) :]
        for entry, box in zip(view_state.result.entries, boxes, strict=False):
            x = view_state.problem.reported(gliding_x(view_state, entry))
            step = min(view_state.step, entry.trace.steps)
            note = f"k = {step:,}"
            if view_state.problem.truth:
                note += "  ·  " + self._distance(
                    view_state.problem.reported(entry.trace.state(step).x)
                )
            colour = layer.look.colour(entry.run.colour)
            self._draw(layer, _Tile(x, entry.label, note, colour, self._greys), box)

    def _distance(self, x: Array) -> str:
        if (truth := self._view_state.problem.truth) is None:
            return ""
        return tr("{share} off", share=percent(truth.share(truth.distances(x[None])[0])))

    def _boxes(self, layer: Layer) -> list[QRectF]:
        """Return the pixels of each picture, with room under it for two lines of text."""
        count = len(self._before) + len(self._view_state.result.entries) + len(self._after)
        rect, gap, caption = layer.frame.rect, _GAP * layer.look.scale, _CAPTION * layer.look.scale
        lines = self._view_state.problem.size / self._line
        aspect = lines / self._line if self._is_by_rows else self._line / lines

        def width_in(columns: int) -> float:
            height = rect.height() / math.ceil(count / columns) - caption
            return max(1.0, min(rect.width() / columns - gap, height / aspect))

        columns = max(range(1, max(count, 1) + 1), key=width_in)
        width, rows = width_in(columns), math.ceil(count / columns)
        across, down = rect.width() / columns, width * aspect + caption
        across = min(across, 1.25 * width + gap)
        left = rect.center().x() - columns * across / 2 + (across - width) / 2
        top = rect.center().y() - rows * down / 2
        places = (divmod(place, columns) for place in range(count))
        return [QRectF(left + j * across, top + i * down, width, width * aspect) for i, j in places]

    def _draw(self, layer: Layer, tile: _Tile, box: QRectF) -> None:
        black, white = tile.greys or (tile.x.min(), tile.x.max())
        shades = np.nan_to_num((tile.x - black) / (white - black)).clip(0, 1)
        pixels = as_image(np.rint(255 * shades), self._line, self._is_by_rows)[::-1]
        colours = np.dstack([pixels, pixels, pixels, np.full(pixels.shape, 255)])
        with layer.within(Frame(box, _WHOLE, _WHOLE)):
            draw_image(layer, colours, _WHOLE, _WHOLE)
        scale, room = layer.look.scale, box.width() + 0.8 * _GAP * layer.look.scale
        lines = ((tile.title, tile.colour or layer.look.ink, 10), (tile.note, layer.look.muted, 25))
        for words, colour, drop in lines:
            size = 11 if layer.text_width(words, 11) <= room or not layer.look.is_projected else 9
            while len(words) > 2 and layer.text_width(words, size) > room:
                words = words[:-2] + "…"
            if words:
                layer.text(words, box.center().x(), box.bottom() + drop * scale, colour, size=size)
