"""Mathematics in the sidebar: the function that is minimised, and a model."""

import math

from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget
from typing_extensions import override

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

    def __init__(self, view_state: ViewState, width: int, name: str, most_lines: int = 40) -> None:
        super().__init__()
        self._view_state, self._width, self.lines = view_state, width, list[Maths]()
        self._latex, self._most_lines = "", most_lines
        self.setAccessibleName(name)
        view_state.changed.connect(self._lay_out)

    def present(self, latex: str) -> None:
        """Show this, in type small enough for its widest term."""
        self._latex = latex
        self._lay_out()

    def _lay_out(self) -> None:
        if not (latex := self._latex):
            return
        widest = max(line.width for line in typeset_lines(latex, _SIZE, self._width, inline=True))
        size = _SIZE * min(1, self._width / widest)
        self.lines = typeset_lines(latex, size, self._width, inline=True)
        if len(self.lines) > self._most_lines:
            self.lines[self._most_lines - 1 :] = [typeset(r"\cdots", size)]
        self.setFixedHeight(math.ceil(stacked_height(self.lines)))
        self.update()

    @override
    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setPen(QColor(self._view_state.look.ink))
            draw_stacked(painter, self.lines, 0, 0)
