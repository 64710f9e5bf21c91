"""Arranges equations side by side, and then in rows."""

from PySide6.QtCore import QRectF
from PySide6.QtGui import QPainter

from descent_lab.gui.style.typeset import Maths, typeset_lines

_GAP, _ROW_GAP = 1.5, 0.2
"""The room between two equations, and between two rows, in ems."""


class Flow:
    """A flow holds equations in rows no wider than `width`, where that is possible."""

    def __init__(self, equations: list[str], size: float, width: float) -> None:
        self.equations, self._size = equations, size
        self._rows: list[list[Maths]] = []
        for equation in equations:
            for line in typeset_lines(equation, size, width):
                if self._rows and self._width_of([*self._rows[-1], line]) <= width:
                    self._rows[-1].append(line)
                else:
                    self._rows.append([line])

    @property
    def height(self) -> float:
        return sum(sum(self._reach_of(row)) for row in self._rows)

    @property
    def is_wrapped(self) -> bool:
        """Tell whether there is more than one row."""
        return len(self._rows) > 1

    def fits(self, area: QRectF) -> bool:
        """Tell whether every row lies inside `area`."""
        widest = max(map(self._width_of, self._rows), default=0)
        return widest <= area.width() and self.height <= area.height()

    def draw(self, painter: QPainter, area: QRectF) -> None:
        """Draw the rows from the left of `area`, centred in its height."""
        y = area.center().y() - self.height / 2
        for row in self._rows:
            above, below = self._reach_of(row)
            x = area.left()
            for line in row:
                line.draw(painter, x, y + above)
                x += line.width + _GAP * self._size
            y += above + below

    def _width_of(self, row: list[Maths]) -> float:
        return sum(line.width for line in row) + _GAP * self._size * (len(row) - 1)

    def _reach_of(self, row: list[Maths]) -> tuple[float, float]:
        """Return the room that a row takes above and below its baseline."""
        below = max(line.descent for line in row) + _ROW_GAP * self._size
        return max(line.ascent for line in row), below
