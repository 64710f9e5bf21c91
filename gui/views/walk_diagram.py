"""Draws the worked example's network, with only the numbers that are known so far."""

from itertools import product

import numpy as np
from PySide6.QtCore import QRectF

from descent_lab.core.basics.arrays import Array, norm
from descent_lab.core.basics.language import tr
from descent_lab.core.problems.networks.working import (
    BACK_TO_HIDDEN,
    BACK_TO_OUTPUT,
    ERROR,
    UPDATE,
    Working,
)
from descent_lab.gui.plotting.layer import Layer
from descent_lab.gui.plotting.strokes import DASHED

_WIDTH, _HEIGHT, _RADIUS, _TYPE = 620, 400, 38, 17
_COLUMNS, _ROWS = (40, 245, 450, 578), (88, 312)
"""The inputs, the hidden units, the outputs and the targets lie here, in a drawing of that size."""
_ERRORS_ACROSS = 530


class Diagram:
    """A diagram fills an area with the network as it stands at one stage of a step."""

    def __init__(self, layer: Layer, area: QRectF, working: Working, stage: int) -> None:
        self._layer, self._working, self._stage = layer, working, stage
        self._zoom = min(area.width() / _WIDTH, area.height() / _HEIGHT)
        self._centre = np.array([area.center().x(), area.center().y()])
        self._size = _TYPE * self._zoom / layer.look.scale
        self._forward, self._backward = layer.look.accent, layer.look.colour(1)

    def draw(self, lit: tuple[int, ...], is_backward: bool) -> list[QRectF]:
        """Draw it with arrows along the `lit` weights, and return where each weight's label is."""
        labels = self._draw_weights(lit, is_backward)
        self._draw_targets()
        for column, unit in product(range(3), range(2)):
            self._draw_unit(column, unit)
        return labels

    def _pixel(self, across: float, down: float) -> Array:
        pixel: Array = self._centre + self._zoom * np.array(
            [across - _WIDTH / 2, down - _HEIGHT / 2]
        )
        return pixel

    def _write(self, words: str, across: float, down: float, colour: str = "") -> None:
        """Write in the diagram's type, or smaller if a figure would be wider than a unit."""
        layer, (x, y) = self._layer, self._pixel(across, down)
        fit = min(1, 1.9 * _RADIUS * self._zoom / layer.text_width(words, self._size))
        layer.text(words, x, y, colour, size=fit * self._size)

    def _annotate(self, words: str, across: float, down: float, colour: str) -> None:
        x, y = self._pixel(across, down)
        self._layer.text(words, x, y, colour, size=self._size)

    def _draw_weights(self, lit: tuple[int, ...], is_backward: bool) -> list[QRectF]:
        layer, look, working = self._layer, self._layer.look, self._working
        bright, labels = self._backward if is_backward else self._forward, []
        for index, (column, unit, source) in enumerate(product(range(2), repeat=3)):
            tail = self._pixel(_COLUMNS[column], _ROWS[source])
            tip = self._pixel(_COLUMNS[column + 1], _ROWS[unit])
            rim = (tip - tail) * (_RADIUS + 2) * self._zoom / norm(tip - tail)
            start, end = (tip - rim, tail + rim) if is_backward else (tail + rim, tip - rim)
            colour = bright if index in lit else look.rule
            if index in lit and self._stage != UPDATE:
                layer.arrow(start, end, colour, 2.4)
            else:
                layer.segments(start, end, colour, 1.6)
            # Crossing edges are labelled past where they cross, and level ones clear of the arrow.
            if unit == source:
                place = (tail + tip) / 2 + (0, (18 if unit else -18) * self._zoom)
            else:
                place = tail + 0.66 * (tip - tail)
            labels.append((index, place))
        return [
            layer.text(
                f"{working.example.names[index]} = {working.brief(working.x[index])}",
                place[0],
                place[1],
                look.ink if index in lit else look.muted,
                size=0.9 * self._size,
                plate=look.paper,
            )
            for index, place in labels
        ]

    def _draw_unit(self, column: int, unit: int) -> None:
        layer, look, working, stage = self._layer, self._layer.look, self._working, self._stage
        across, down, outward = _COLUMNS[column], _ROWS[unit], 1 if unit else -1
        is_known, is_new = column <= stage + 1, column == stage + 1
        x, y = self._pixel(across, down)
        radius = _RADIUS * self._zoom / look.scale
        layer.points([x], [y], look.panel, radius, edge=self._forward if is_new else look.muted)
        self._write(working.example.unit_names[column][unit], across, down - 13, look.muted)
        output = working.brief(working.outputs[column][unit]) if is_known else "?"
        self._write(output, across, down + 8, self._forward if is_new else look.ink)
        if not column:
            return
        bias = tr("bias {bias}", bias=working.brief(working.layers[column - 1].biases[unit]))
        self._annotate(bias, across, down + 52 * outward, look.muted)
        if stage >= (BACK_TO_HIDDEN if column == 1 else BACK_TO_OUTPUT):
            delta = working.brief(working.deltas[column - 1][unit])
            self._annotate(f"δ = {delta}", across, down + 75 * outward, self._backward)

    def _draw_targets(self) -> None:
        layer, look, working = self._layer, self._layer.look, self._working
        across, colour = _COLUMNS[-1], self._backward if self._stage == ERROR else look.muted
        for unit, down in enumerate(_ROWS):
            output, target = self._pixel(_COLUMNS[-2], down), self._pixel(across, down)
            layer.segments(output, target, colour, 1.6, DASHED)
            left, top = self._pixel(across - _RADIUS, down - 28)
            right, bottom = self._pixel(across + _RADIUS, down + 28)
            layer.box((left, right), (top, bottom), look.grid)
            self._write(tr("target"), across, down - 13, look.muted)
            self._write(working.brief(working.targets[unit]), across, down + 8)
        if self._stage >= ERROR:
            total = f"E = {working.brief(working.errors.sum())}"
            self._annotate(total, _ERRORS_ACROSS, _HEIGHT / 2, self._backward)
