"""Which colour and shape is which run, for where the sidebar is not there to say."""

from typing import NamedTuple, Self

from PySide6.QtCore import QLineF, QRectF, Qt
from PySide6.QtGui import QFontMetricsF, QPainter

from descent_lab.core.basics.settings import settings_of
from descent_lab.core.experiment.rules import describe_all
from descent_lab.core.running.results import Entry, Result, setting_text
from descent_lab.gui.plotting.canvas import DASHED, Canvas
from descent_lab.gui.style.look import Look

_SIZE, _LINE, _KEY, _GAP = 12, 18, 32, 20


class _Item(NamedTuple):
    words: str
    colour: int | None
    """None for the exact solution."""
    x: float
    row: int


def _in_full(entry: Entry) -> str:
    solver, own = entry.trace.solver, entry.run.rules
    values = {str(spec.label): getattr(solver, key) for key, spec in settings_of(solver).items()}
    settings = [setting_text(label, value) for label, value in values.items() if value]
    return ", ".join([solver.title, *settings]) + (f", until {describe_all(own)}" if own else "")


class Legend(NamedTuple):
    look: Look
    items: list[_Item]

    @classmethod
    def of(cls, result: Result, look: Look, width: float, settings: bool) -> Self:
        named: list[tuple[str, int | None]] = [
            (_in_full(entry) if settings else entry.label, entry.run.colour)
            for entry in result.entries
        ]
        if solution := result.setup.solution:
            named.append((solution.title, None))
        metrics, items, x, row = QFontMetricsF(look.font(_SIZE)), [], 0.0, 0
        for words, colour in named:
            words = metrics.elidedText(
                words, Qt.TextElideMode.ElideRight, width - _KEY * look.scale
            )
            room = _KEY * look.scale + metrics.horizontalAdvance(words)
            if x and x + room > width:
                x, row = 0, row + 1
            items.append(_Item(words, colour, x, row))
            x += room + _GAP * look.scale
        return cls(look, items)

    @property
    def height(self) -> float:
        return _LINE * self.look.scale * (self.items[-1].row + 1 if self.items else 0)

    def draw(self, painter: QPainter, area: QRectF) -> None:
        look, canvas = self.look, Canvas.plain(painter, self.look, area)
        for words, colour, offset, row in self.items:
            x, y = area.left() + offset, area.top() + _LINE * look.scale * (row + 0.5)
            stroke = QLineF(x + 1, y, x + (_KEY - 7) * look.scale, y)
            if colour is None:
                canvas.rule(stroke, look.ink, 1.2, DASHED)
                canvas.stars(stroke.center().toTuple(), 7)
            else:
                canvas.rule(stroke, look.colour(colour), 2)
                canvas.run_marks(stroke.center().toTuple(), colour, 4.5)
            canvas.text(words, x + _KEY * look.scale, y, anchor=(0, 0.5), size=_SIZE)
