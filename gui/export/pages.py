"""Text, tables and figures flowed down the pages of a PDF."""

from collections.abc import Sequence

from PySide6.QtCore import QLineF, QRectF, Qt
from PySide6.QtGui import QColor, QFontMetricsF, QPainter, QPdfWriter, QTextLayout

from descent_lab.core.reporting.tables import Table, cell_text
from descent_lab.gui.export.figure import Figure
from descent_lab.gui.plotting.canvas import Canvas
from descent_lab.gui.style.look import LIGHT
from descent_lab.gui.style.typeset import draw_stacked, stacked_height, typeset_lines

_MARGIN, _SIZE, _LEADING = 62, 12, 1.5
MAX_ROWS, _KEPT_TOGETHER = 60, 6


def _side_by_side(widths: list[float], room: float) -> list[list[int]]:
    """The columns in groups that fit the page, each led by the first."""
    groups = [[0]]
    for place in range(1, len(widths)):
        if len(groups[-1]) > 1 and sum(widths[p] for p in (*groups[-1], place)) > room:
            groups.append([0])
        groups[-1].append(place)
    return groups


class Pages:
    def __init__(self, writer: QPdfWriter, painter: QPainter) -> None:
        page = QRectF(0, 0, writer.width(), writer.height())
        self.area = page.adjusted(_MARGIN, _MARGIN, -_MARGIN, -_MARGIN)
        self._writer, self._canvas = writer, Canvas.plain(painter, LIGHT, page)
        self._number = 0
        self._begin_page()

    def _begin_page(self) -> None:
        self._number += 1
        self._y = self.area.top()
        foot = (self.area.center().x(), self.area.bottom() + _MARGIN / 2)
        self._canvas.text(str(self._number), *foot, LIGHT.muted, size=10)

    def _take(self, height: float, spare: float = 0) -> float:
        """The top of so much room, on a new page unless `spare` more would fit under it too."""
        if self._y + height + spare > self.area.bottom() and self._y > self.area.top():
            self._writer.newPage()
            self._begin_page()
        self._y += height
        return self._y - height

    def heading(self, words: str, keep_with: float = 17 * _KEPT_TOGETHER) -> None:
        self._take(14, spare=30 + keep_with)
        self.paragraph(words, size=15, bold=True)

    def paragraph(
        self, words: str, colour: str = LIGHT.ink, size: int = _SIZE, bold: bool = False
    ) -> None:
        for text in words.splitlines():
            layout = QTextLayout(text, LIGHT.font(size, bold))
            layout.beginLayout()
            units = text.encode("utf-16-le", "replace")  # Qt counts in these
            while (line := layout.createLine()).isValid():
                line.setLineWidth(self.area.width())
                part = units[2 * line.textStart() :][: 2 * line.textLength()].decode("utf-16-le")
                top = self._take(_LEADING * size)
                self._canvas.text(part, self.area.left(), top, colour, (0, 0), size, bold)
            layout.endLayout()
        self._y += 4 * bool(words)

    def mathematics(self, latex: str) -> None:
        for line in typeset_lines(latex, 15, self.area.width()):
            top = self._take(stacked_height([line]))
            self._canvas.painter.setPen(QColor(LIGHT.ink))
            draw_stacked(self._canvas.painter, [line], self.area.left(), top)

    def table(self, table: Table, digits: int = 7) -> None:
        """The last cell of a short row is a remark, which runs on."""
        count = len(table.rows)
        rows = [[cell_text(c, digits) for c in table.rows[i]] for i in range(min(count, MAX_ROWS))]
        full = [row for row in (table.headers, *rows) if len(row) == len(table.headers)]
        columns, room = list(zip(*full, strict=True)), self.area.width()
        size = next((size for size in (10, 9) if sum(self._widths(columns, size)) <= room), 8)
        widths = self._widths(columns, size)
        for part in _side_by_side(widths, room):
            chosen = [
                [row[place] for place in part if place < len(row)] for row in (table.headers, *rows)
            ]
            stretch = room / sum(widths[place] for place in part)
            self._rows(chosen, [stretch * widths[place] for place in part], size)
        if count > MAX_ROWS:
            rest = f"The other {count - MAX_ROWS:,} rows are in the .mat export."
            self.paragraph(rest, LIGHT.muted, 11)

    def _widths(self, columns: list[tuple[str, ...]], size: int) -> list[float]:
        """Only words are ever so long as to be cut short."""
        measure, widest = QFontMetricsF(LIGHT.font(size)).horizontalAdvance, self.area.width() / 2
        return [min(max(map(measure, cells)) + size, widest) for cells in columns]

    def _rows(self, rows: list[list[str]], widths: list[float], size: int) -> None:
        """The first is the header, which each page repeats."""
        self._take(0, spare=(size + 7) * min(len(rows), _KEPT_TOGETHER))
        for index, cells in enumerate(rows[1:]):
            self._take(0, spare=size + 7)
            if not index or self._y == self.area.top():
                self._row(rows[0], widths, size, is_header=True)
            self._row(cells, widths, size)
        self._y += 8

    def _row(
        self, cells: Sequence[str], widths: list[float], size: int, is_header: bool = False
    ) -> None:
        top, x = self._take(size + 7), self.area.left()
        metrics = QFontMetricsF(LIGHT.font(size))
        for place, cell in enumerate(cells):
            is_remark = place + 1 == len(cells) < len(widths)
            room = self.area.right() - x if is_remark else widths[place] - 2
            words = metrics.elidedText(cell, Qt.TextElideMode.ElideRight, room)
            colour = LIGHT.caution if is_remark else LIGHT.muted if is_header else LIGHT.ink
            self._canvas.text(words, x, top + 2, colour, (0, 0), size)
            x += widths[place]
        under = QLineF(self.area.left(), self._y, self.area.right(), self._y)
        self._canvas.rule(under, LIGHT.muted if is_header else LIGHT.grid, 0.6)

    def height_of(self, figure: Figure) -> float:
        return figure.size.height() * self.area.width() / figure.size.width()

    def figure(self, figure: Figure) -> None:
        top, painter = self._take(self.height_of(figure)), self._canvas.painter
        with self._canvas.within():
            painter.translate(self.area.left(), top)
            painter.scale(*[self.area.width() / figure.size.width()] * 2)
            figure.draw(painter)
