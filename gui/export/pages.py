"""This module flows text, tables and figures down the pages of a PDF."""

from collections.abc import Sequence

from PySide6.QtCore import QLineF, QRectF, Qt
from PySide6.QtGui import QColor, QFontMetricsF, QPainter, QPdfWriter, QTextLayout

from descent_lab.core.basics.language import trn
from descent_lab.core.reporting.tables import Table, cell_text
from descent_lab.gui.export.figure import Figure
from descent_lab.gui.export.lettering import write_text
from descent_lab.gui.plotting.strokes import pen_of
from descent_lab.gui.style.look import LIGHT
from descent_lab.gui.style.typeset import draw_stacked, stacked_height, typeset_lines

_MARGIN, _SIZE, _LEADING = 62, 12, 1.5
MAX_ROWS, _KEPT_TOGETHER = 60, 6


def _side_by_side(widths: list[float], room: float) -> list[list[int]]:
    """Return the columns in groups that fit the page, each led by the first."""
    groups = [[0]]
    for place in range(1, len(widths)):
        if len(groups[-1]) > 1 and sum(widths[p] for p in (*groups[-1], place)) > room:
            groups.append([0])
        groups[-1].append(place)
    return groups


class Pages:
    """Pages take one item after another, and begin a new page when they must."""

    def __init__(self, writer: QPdfWriter, painter: QPainter) -> None:
        page = QRectF(0, 0, writer.width(), writer.height())
        self.area = page.adjusted(_MARGIN, _MARGIN, -_MARGIN, -_MARGIN)
        self._writer, self._painter = writer, painter
        self._number = 0
        self._begin_page()

    def _begin_page(self) -> None:
        self._number += 1
        self._y = self.area.top()
        foot = (self.area.center().x(), self.area.bottom() + _MARGIN / 2)
        write_text(self._painter, str(self._number), *foot, LIGHT.muted, size=10, align=0.5)

    def _take(self, height: float, spare: float = 0) -> float:
        """Take room and return its top, on a new page unless `spare` more fits under it too."""
        if self._y + height + spare > self.area.bottom() and self._y > self.area.top():
            self._writer.newPage()
            self._begin_page()
        self._y += height
        return self._y - height

    def heading(self, words: str, keep_with: float = 17 * _KEPT_TOGETHER) -> None:
        """Write a heading, with room for `keep_with` more under it on the same page."""
        self._take(14, spare=30 + keep_with)
        self.paragraph(words, size=15, bold=True)

    def paragraph(
        self, words: str, colour: str = LIGHT.ink, size: int = _SIZE, bold: bool = False
    ) -> None:
        """Write wrapped text."""
        for text in words.splitlines():
            layout = QTextLayout(text, LIGHT.font(size, bold))
            layout.beginLayout()
            units = text.encode("utf-16-le", "replace")  # Qt counts in these
            while (line := layout.createLine()).isValid():
                line.setLineWidth(self.area.width())
                part = units[2 * line.textStart() :][: 2 * line.textLength()].decode("utf-16-le")
                top = self._take(_LEADING * size)
                write_text(self._painter, part, self.area.left(), top, colour, size, bold)
            layout.endLayout()
        if words:
            self._y += 4

    def mathematics(self, latex: str) -> None:
        """Write LaTeX, wrapped to the page."""
        for line in typeset_lines(latex, 15, self.area.width()):
            top = self._take(stacked_height([line]))
            self._painter.setPen(QColor(LIGHT.ink))
            draw_stacked(self._painter, [line], self.area.left(), top)

    def table(self, table: Table, digits: int = 7) -> None:
        """Write a table. The last cell of a short row is a remark, which runs on."""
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
            rest = trn(
                "The other row is in the .mat export.",
                "The other {count:,} rows are in the .mat export.",
                count - MAX_ROWS,
            )
            self.paragraph(rest, LIGHT.muted, 11)

    def _widths(self, columns: list[tuple[str, ...]], size: int) -> list[float]:
        """Return the columns' widths. Only words are ever so long as to be cut short."""
        measure, widest = QFontMetricsF(LIGHT.font(size)).horizontalAdvance, self.area.width() / 2
        return [min(max(map(measure, cells)) + size, widest) for cells in columns]

    def _rows(self, rows: list[list[str]], widths: list[float], size: int) -> None:
        """Write the rows. The first is the header, which each page repeats."""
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
            write_text(self._painter, words, x, top + 2, colour, size)
            x += widths[place]
        under = QLineF(self.area.left(), self._y, self.area.right(), self._y)
        self._painter.setPen(pen_of(LIGHT.muted if is_header else LIGHT.grid, 0.6))
        self._painter.drawLine(under)

    def height_of(self, figure: Figure) -> float:
        """Return the figure's height at the width of the page."""
        return figure.size.height() * self.area.width() / figure.size.width()

    def figure(self, figure: Figure) -> None:
        """Draw a figure at the width of the page."""
        top, painter = self._take(self.height_of(figure)), self._painter
        painter.save()
        painter.translate(self.area.left(), top)
        painter.scale(*[self.area.width() / figure.size.width()] * 2)
        figure.draw(painter)
        painter.restore()
