"""What views with phases share: the title of a phase, and the buttons."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import QRectF
from PySide6.QtGui import QColor, QPainter
from PySide6.QtWidgets import QToolButton

from descent_lab.core.basics.language import tr
from descent_lab.gui.plotting.layer import Layer
from descent_lab.gui.style.typeset import draw_lines
from descent_lab.gui.views.panel import Panel
from descent_lab.gui.widgets.basic import tool, with_keys

_TITLE_SIZE = 17


def largest_type(layer: Layer, size: int) -> int:
    """Return this size of type, or on a slide one that leaves its sentence the largest text."""
    return min(size, _TITLE_SIZE) if layer.look.is_projected else size


def draw_phase_title(
    layer: Layer, area: QRectF, title: str, place: tuple[int, int] | None
) -> QRectF:
    """Head an area, and return the rest of it. `place` is the phase's index, and their count."""
    if place:
        index, count = place
        title = tr("{phase} of {phases}  ·  {title}", phase=index + 1, phases=count, title=title)
    bold_width = 1.15 * layer.text_width(title, _TITLE_SIZE)
    size = _TITLE_SIZE * min(1, area.width() / bold_width)
    box = layer.text(title, area.left() + 2, area.top(), layer.look.accent, (0, 0), size, bold=True)
    return area.adjusted(2, 1.3 * box.height(), -2, -2)


def draw_working(layer: Layer, area: QRectF, lines: Sequence[str], size: int, colour: str) -> None:
    """Centre lines of mathematics in an area, in type of at most this size."""
    pixels = largest_type(layer, size) * layer.look.scale

    def paint(painter: QPainter) -> None:
        painter.setPen(QColor(colour))
        draw_lines(painter, lines, area, pixels, is_centred=True)

    layer.picture(paint)


def phase_buttons(view: Panel) -> list[QToolButton]:
    back, on = partial(view.advance, -1), partial(view.advance, 1)
    return [
        tool(tr("‹ Back"), with_keys(tr("The phase before"), ","), back, "link"),
        tool(tr("Next phase ›"), with_keys(tr("The next phase"), "."), on, "link"),
    ]
