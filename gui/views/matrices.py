"""Draws small matrices side by side, as large as the room allows."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QRectF

from descent_lab.core.basics.arrays import Array
from descent_lab.core.basics.notation import number, without_rounding
from descent_lab.core.exact.walkthrough import DIGITS, Display
from descent_lab.gui.plotting.layer import Layer
from descent_lab.gui.style.look import mix

_MEASURED_AT = 40
_ROW, _HEADING, _PADDING, _GAP, _LEAST_COLUMN = 1.6, 1.7, 1.0, 1.6, 1.6
"""These lengths are in ems."""


class _Grid(NamedTuple):
    """A grid holds the text of a matrix, and where its columns begin and end, in ems."""

    display: Display
    texts: list[list[str]]
    edges: Array


def _grid(layer: Layer, display: Display, is_by_hand: bool) -> _Grid:
    entries = display.entries
    if is_by_hand or layer.look.is_projected:
        entries = without_rounding(entries, np.fmax.reduce(abs(entries)))
    texts = [["·" if np.isnan(v) else number(v, DIGITS) for v in row] for row in entries]
    em = layer.look.font(_MEASURED_AT).pixelSize()
    widths = np.max([[layer.text_width(text, _MEASURED_AT) for text in row] for row in texts], 0)
    return _Grid(
        display, texts, np.cumsum([0, *(np.maximum(widths / em, _LEAST_COLUMN) + _PADDING)])
    )


def draw_matrices(
    layer: Layer, area: QRectF, displays: Sequence[Display], size: float, is_by_hand: bool = False
) -> None:
    """Draw them in a row, in type of at most this plain size. By hand, rounding leaves 0."""
    grids = [_grid(layer, display, is_by_hand) for display in displays]
    width = sum(grid.edges[-1] for grid in grids) + _GAP * (len(grids) - 1)
    height = _HEADING + _ROW * max(len(grid.texts) for grid in grids)
    em = min(size * layer.look.scale, (area.width() - 4) / width, (area.height() - 2) / height)
    left = area.center().x() - em * width / 2
    top = area.center().y() + em * (_HEADING - height / 2)
    for grid in grids:
        _draw_grid(layer, grid, left, top, em)
        left += em * (grid.edges[-1] + _GAP)


def _draw_grid(layer: Layer, grid: _Grid, left: float, top: float, em: float) -> None:
    look, display, size = layer.look, grid.display, em / layer.look.scale
    xs, ys = left + em * grid.edges, top + em * _ROW * np.arange(len(grid.texts) + 1)
    for row, column in np.argwhere(display.lit):
        tone = look.colour(1) if display.cleared[row, column] else look.accent
        cell = (xs[column], xs[column + 1] + 0.5), (ys[row], ys[row + 1] + 0.5)
        layer.box(*cell, mix(look.paper, tone, 0.14))
    for (row, column), is_cleared in np.ndenumerate(display.cleared):
        x, y = xs[column : column + 2].mean(), ys[row : row + 2].mean()
        colour = look.colour(1) if is_cleared else look.ink
        layer.text(grid.texts[row][column], x, y, colour, size=size, bold=bool(is_cleared))
    for side, serif in ((xs[0], 0.3 * em), (xs[-1], -0.3 * em)):
        layer.line([side + serif, side, side, side + serif], ys[[0, 0, -1, -1]], look.ink, 1.3)
    if display.is_augmented:
        layer.line(xs[[-2, -2]], ys[[0, -1]], look.muted, 1)
    layer.text(display.name, (xs[0] + xs[-1]) / 2, top - 0.2 * em, look.muted, (0.5, 1), size)
