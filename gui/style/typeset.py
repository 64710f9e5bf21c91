r"""Sets LaTeX as mathematics, in outlines that any painter can draw.

    maths = typeset(r"\frac{1}{2}\|Ax - b\|^2", 16)
    maths.draw(painter, x, baseline)  # in the colour of the painter's pen

What cannot be set, because it is malformed or too intricate, comes out as its own text.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from importlib import import_module
from typing import ClassVar

from PySide6.QtCore import QRectF, Qt, QThread
from PySide6.QtGui import QPainter, QPainterPath, QTransform
from typing_extensions import override

_ASCENT, _DESCENT, _LINE_GAP = 0.8, 0.25, 0.35
"""The least room above and below a baseline, and that between two lines, in ems."""
_MAX_HEIGHT = 40
"""Anything taller, in ems, is a fault of the layout, such as an empty row gives."""
_MAX_SHOWN_AS_TEXT = 200
_GAP, _ROW_GAP = 1.5, 0.2
"""The room between two equations, and between two rows, in ems."""


@dataclass(frozen=True)
class _Unbreakable:
    """A piece is mathematics that no line breaks inside, measured in ems."""

    path: QPainterPath
    width: float
    ascent: float
    descent: float


@dataclass(frozen=True)
class Maths:
    """One line of mathematics is measured in pixels from the start of its baseline."""

    latex: str
    size: float
    pieces: tuple[_Unbreakable, ...]

    @property
    def width(self) -> float:
        return self.size * sum(piece.width for piece in self.pieces)

    @property
    def ascent(self) -> float:
        """Return how far the line reaches above its baseline."""
        return self.size * max(piece.ascent for piece in self.pieces)

    @property
    def descent(self) -> float:
        """Return how far the line reaches below its baseline."""
        return self.size * max(piece.descent for piece in self.pieces)

    @property
    def height(self) -> float:
        return self.ascent + self.descent

    @cached_property
    def outline(self) -> QPainterPath:
        path, x = QPainterPath(), 0.0
        path.setFillRule(Qt.FillRule.WindingFill)
        for piece in self.pieces:
            path.addPath(QTransform(self.size, 0, 0, self.size, x, 0).map(piece.path))
            x += self.size * piece.width
        return path

    def draw(self, painter: QPainter, x: float, baseline: float) -> None:
        """Draw the line in the colour of the painter's pen."""
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.fillPath(self.outline.translated(x, baseline), painter.pen().color())
        painter.restore()


class TypesetterLoader(QThread):
    """A loader imports the typesetter in the background, so that a window can open without it.

    From when it is made until it has finished, all mathematics comes out blank.
    """

    is_pending: ClassVar[bool] = False

    def __init__(self) -> None:
        super().__init__()
        TypesetterLoader.is_pending = True

    @override
    def run(self) -> None:
        try:
            import_module("descent_lab.gui.style.mathml")
            import_module("descent_lab.gui.style.outlines")
        finally:
            TypesetterLoader.is_pending = False

    def end(self) -> None:
        """Wait for the import if it has begun. If not, the next mathematics will make it."""
        self.wait()
        TypesetterLoader.is_pending = False


def typeset(latex: str, size: float, inline: bool = False) -> Maths:
    """Set LaTeX in type of `size` pixels. Inline fractions are small, to fit a line of text."""
    if TypesetterLoader.is_pending:
        return Maths(latex, size, (_piece(QPainterPath(), 1),))
    return Maths(latex, size, _pieces(latex, inline) or _as_text(latex))


def can_typeset(latex: str, inline: bool = False) -> bool:
    """Tell whether LaTeX comes out as mathematics rather than as its own text."""
    return TypesetterLoader.is_pending or bool(_pieces(latex, inline))


def typeset_lines(latex: str, size: float, width: float, inline: bool = False) -> list[Maths]:
    """Set LaTeX in lines no wider than `width`, as far as its relations and signs allow."""
    lines: list[list[_Unbreakable]] = [[]]
    for piece in typeset(latex, size, inline).pieces:
        if lines[-1] and size * sum(each.width for each in (*lines[-1], piece)) > width:
            lines.append([])
        lines[-1].append(piece)
    return [Maths(latex, size, tuple(line)) for line in lines]


def stacked_height(lines: Sequence[Maths]) -> float:
    return sum(line.height + _LINE_GAP * line.size for line in lines)


def draw_stacked(painter: QPainter, lines: Sequence[Maths], left: float, top: float) -> None:
    for line in lines:
        line.draw(painter, left, top + _LINE_GAP * line.size / 2 + line.ascent)
        top += stacked_height([line])


def draw_lines(
    painter: QPainter, lines: Sequence[str], area: QRectF, size: float, is_centred: bool = False
) -> None:
    """Draw lines of LaTeX one under another, in smaller type if that is what it takes to fit.

    They begin at the top left of the area, unless they are centred in it as a block.
    """
    in_ems = [typeset(line, 1) for line in lines]
    widest = max(1.0, *(line.width for line in in_ems))
    size = min(size, area.height() / stacked_height(in_ems), area.width() / widest)
    block = QRectF(area.left(), area.top(), size * widest, size * stacked_height(in_ems))
    if is_centred:
        block.moveCenter(area.center())
    draw_stacked(painter, [typeset(line, size) for line in lines], block.left(), block.top())


@lru_cache(maxsize=160)  # enough for the fullest screen, at about 40 kB each
def _pieces(latex: str, inline: bool) -> tuple[_Unbreakable, ...]:
    from descent_lab.gui.style import mathml, outlines  # slow to import

    try:
        pieces = tuple(_piece(*outlines.outline_of(row, inline)) for row in mathml.pieces_of(latex))
    except Exception:  # neither library has one class for what it cannot read
        return ()
    return pieces if all(piece.ascent + piece.descent < _MAX_HEIGHT for piece in pieces) else ()


def _as_text(latex: str) -> tuple[_Unbreakable]:
    from descent_lab.gui.style import outlines

    return (_piece(*outlines.text_outline(" ".join(latex[:_MAX_SHOWN_AS_TEXT].split()))),)


def _piece(path: QPainterPath, width: float) -> _Unbreakable:
    box = path.boundingRect()
    return _Unbreakable(path, width, max(_ASCENT, -box.top()), max(_DESCENT, box.bottom()))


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
        return len(self._rows) > 1

    def fits(self, area: QRectF) -> bool:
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
