"""Mathematics in the sidebar: the function that is minimised, and a model."""

import math

from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget
from typing_extensions import override

from descent_lab.core.basics.language import tr
from descent_lab.core.basics.notation import tex_goal
from descent_lab.gui.model.view_state import ViewState
from descent_lab.gui.style.typeset import (
    Maths,
    draw_stacked,
    stacked_height,
    typeset,
    typeset_lines,
)

_SIZE = 15


class MathsLabel(QWidget):
    """Its LaTeX wraps to `width`, and is cut short after `most_lines`."""

    most_lines = 40

    def __init__(self, view_state: ViewState, width: int, name: str) -> None:
        super().__init__()
        self._view_state, self._width, self.lines = view_state, width, list[Maths]()
        self._latex = ""
        self.setAccessibleName(name)
        view_state.changed.connect(self._lay_out)

    def present(self, latex: str) -> None:
        """Show this, in type small enough for its widest term."""
        self._latex = latex
        self._lay_out()

    def _lay_out(self) -> None:
        latex = self._latex
        if not latex:
            return
        widest = max(line.width for line in typeset_lines(latex, _SIZE, self._width, inline=True))
        size = _SIZE * min(1, self._width / widest)
        self.lines = typeset_lines(latex, size, self._width, inline=True)
        if len(self.lines) > self.most_lines:
            self.lines[self.most_lines - 1 :] = [typeset(r"\cdots", size)]
        self.setFixedHeight(math.ceil(stacked_height(self.lines)))
        self.update()

    @override
    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setPen(QColor(self._view_state.look.ink))
            draw_stacked(painter, self.lines, 0, 0)


class ObjectiveLabel(MathsLabel):
    most_lines = 5

    def __init__(self, view_state: ViewState, width: int) -> None:
        super().__init__(view_state, width, tr("The objective"))

    @override
    def present(self, latex: str) -> None:
        super().present(tex_goal(latex))
