"""Lists the runs' values under the pointer."""

import math

from PySide6.QtCore import QRectF

from descent_lab.gui.plotting.annotations import draw_plate
from descent_lab.gui.plotting.layer import Layer
from descent_lab.gui.plotting.runs import StyledRun


def draw_read_out(
    layer: Layer, column: float, heading: str, rows: list[tuple[StyledRun, str]]
) -> None:
    """Draw a box of values beside a pixel column, split so as to fit the frame's height."""
    rect, line = layer.frame.rect, 15 * layer.look.scale
    per_column = max(1, int(rect.height() / line) - 1)
    width = max(map(layer.text_width, [heading, *(text for _, text in rows)])) + 2 * line
    columns = max(1, math.ceil(len(rows) / per_column))
    box = QRectF(0, rect.top(), width * columns, line * (1.4 + min(len(rows), per_column)))
    box.moveLeft(column + 12 if column < rect.center().x() else column - 12 - box.width())
    draw_plate(layer, box, edge=layer.look.rule)
    with layer.in_pixels(box):
        layer.text(heading, box.left() + 6, box.top() + 0.7 * line, anchor=(0, 0.5), bold=True)
        for index, (run, text) in enumerate(rows):
            x = box.left() + width * (index // per_column) + 0.7 * line
            y = box.top() + line * (1.7 + index % per_column)
            layer.marker(x, y, run.colour, 4, run.symbol)
            layer.text(text, x + 0.6 * line, y, anchor=(0, 0.5))
