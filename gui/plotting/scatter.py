"""Scattered points, from three to millions."""

import numpy as np
from PySide6.QtGui import QColor

from descent_lab.core.basics.arrays import Array, Indices
from descent_lab.gui.plotting.canvas import Canvas

FEW = 2000
"""Up to this many are drawn one by one. More are drawn as their density."""
_CELL = 2
_MOVING = 200
_CACHED = 1 << 15
"""So many points at a time stay in the processor's cache."""


def spread_out(count: int) -> Indices:
    """As many of the rows as can be moved in every frame."""
    return np.linspace(0, count - 1, min(count, _MOVING)).round().astype(np.intp)


def draw_points(canvas: Canvas, xs: Array, ys: Array, colour: str) -> None:
    if len(xs) <= FEW:
        canvas.marks(canvas.place(xs, ys), colour, 4 if len(xs) <= 40 else 2.4)
        return
    columns, rows = (
        int(side / _CELL) + 1 for side in (canvas.frame.width(), canvas.frame.height())
    )
    # A border of one cell catches all that lies outside the frame.
    counts = np.zeros((rows + 2) * (columns + 2), np.intp)
    for start in range(0, len(xs), _CACHED):
        part = slice(start, start + _CACHED)
        across = (canvas.x.fraction(xs[part]) * columns + 1).clip(0, columns + 1).astype(np.intp)
        up = (canvas.y.fraction(ys[part]) * rows + 1).clip(0, rows + 1).astype(np.intp)
        np.add.at(counts, up * (columns + 2) + across, 1)
    density = np.log1p(counts.reshape(rows + 2, -1)[1:-1, 1:-1])
    cells = np.full((rows, columns, 4), QColor(colour).getRgb())
    cells[..., 3] = (density > 0) * (70 + 150 * density / (density.max() or 1))
    canvas.picture(cells, canvas.frame)
