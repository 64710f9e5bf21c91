"""What views with stages share: the title of a stage, and the buttons."""

from functools import partial

from PySide6.QtCore import QRectF
from PySide6.QtWidgets import QToolButton

from descent_lab.core.basics.language import tr
from descent_lab.gui.plotting.layer import Layer
from descent_lab.gui.views.panel import Panel
from descent_lab.gui.widgets.basic import tool, with_keys

_TITLE_SIZE = 17


def draw_stage_title(
    layer: Layer, area: QRectF, title: str, place: tuple[int, int] | None
) -> QRectF:
    """Head an area, and return the rest of it. `place` is the stage's index, and their count."""
    if place:
        index, count = place
        title = tr("{stage} of {stages}  ·  {title}", stage=index + 1, stages=count, title=title)
    bold_width = 1.15 * layer.text_width(title, _TITLE_SIZE)
    size = _TITLE_SIZE * min(1, area.width() / bold_width)
    box = layer.text(title, area.left() + 2, area.top(), layer.look.accent, (0, 0), size, bold=True)
    return area.adjusted(2, 1.3 * box.height(), -2, -2)


def stage_buttons(view: Panel) -> list[QToolButton]:
    back, on = partial(view.advance, -1), partial(view.advance, 1)
    return [
        tool(tr("‹ Back"), with_keys(tr("The stage before"), ","), back, "link"),
        tool(tr("Next stage ›"), with_keys(tr("The next stage"), "."), on, "link"),
    ]
