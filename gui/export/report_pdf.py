"""Renders a report as PDF. It cuts each part into strips, and deals them onto pages."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import accumulate, zip_longest
from pathlib import Path
from typing import NamedTuple

from PySide6.QtCore import QLineF, QPointF, Qt
from PySide6.QtGui import QColor, QFont, QFontMetricsF, QPageSize, QPainter, QTextLine

from descent_lab.core.basics.errors import Progress
from descent_lab.core.basics.language import tr
from descent_lab.core.basics.notes import Block
from descent_lab.core.reporting.report import parts as report
from descent_lab.core.reporting.report.parts import (
    NumberedTable,
    Part,
    fit_columns,
    leads_on,
    plain,
)
from descent_lab.gui.export.pictures import pdf_pages
from descent_lab.gui.plotting.strokes import pen_of
from descent_lab.gui.style.look import LIGHT
from descent_lab.gui.style.prose import ProseDocument

TEXT_WIDTH, _TEXT_HEIGHT, _LEFT, _TOP = 660, 990, 67, 62
"""They place the text on an A4 page, in pixels of 1/96 inch."""
_BODY, _TABLE, _TITLE, _HEADINGS = 14, 13, 26, {1: 18, 2: 15}
_CODE, _FIXED_FACES = 12, ("Consolas", "Menlo", "DejaVu Sans Mono", "Courier New")  # not words
_GAP, _PADDING, _INDENT = 8, 5, 30
_ASCENT, _DESCENT = 1.15, 0.3
_KEPT_ROWS, _SHORT_TABLE = 3, 10
"""A page takes at least the first number of rows, and a table as short as the second whole."""
_Align = Qt.AlignmentFlag


class _Strip(NamedTuple):
    """A strip is drawn from the painter's origin, and never broken across pages."""

    height: float
    draw: Callable[[QPainter], object] | None = None
    """A gap draws nothing, and is dropped at the top of a page."""
    is_tied: bool = False
    """Whether it stays on the same page as the next."""
    header: "_Strip | None" = None
    """What to repeat above it, if it opens a page."""


def write_pdf(parts: Sequence[Part], path: Path, progress: Progress) -> None:
    """Write a report on A4 pages, with its figures as vectors."""
    pages = _Pages()
    for part, following in zip_longest(parts, parts[1:]):
        progress(tr("Writing the report"), None)
        strips = list(_strips(part))
        if leads_on(part, following):
            strips = _tied(strips)
        if isinstance(part, report.Heading):
            pages.place_waiting()
        pages.add(strips, may_wait=isinstance(part, report.Picture))
    pages.place_waiting()
    title = next(part.title for part in parts if isinstance(part, report.Masthead))
    with pdf_pages(path, QPageSize(QPageSize.PageSizeId.A4), title) as (writer, painter):
        for number, page in enumerate(pages.filled, 1):
            progress(tr("Writing the report"), number / len(pages.filled))
            if number > 1:
                writer.newPage()
            painter.resetTransform()
            painter.translate(_LEFT, _TOP)
            _draw_stacked(page, painter)
            foot = _lines(plain(number), _font(_CODE), align=_Align.AlignHCenter)
            _draw_stacked(foot, painter, y=_TEXT_HEIGHT + 20)


class _Pages:
    """Pages fill with strips. A figure that does not fit waits, and lets what follows go first."""

    def __init__(self) -> None:
        self.filled: list[list[_Strip]] = [[]]
        self._tied: list[_Strip] = []
        self._waiting: list[_Strip] = []

    def add(self, strips: list[_Strip], may_wait: bool = False) -> None:
        if may_wait:
            self.place_waiting()  # which keeps the figures in order
            if not self._tied and not self._fits(strips):
                self._waiting = strips
                return
        for strip in strips:
            self._tied.append(strip)
            if not strip.is_tied:
                self._place(self._tied)
                self._tied = []

    def place_waiting(self) -> None:
        if self._waiting:
            self._turn()

    def _fits(self, strips: list[_Strip]) -> bool:
        return _height([*self.filled[-1], *strips]) <= _TEXT_HEIGHT

    def _turn(self) -> None:
        self.filled.append(self._waiting)
        self._waiting = []

    def _place(self, strips: list[_Strip]) -> None:
        if not any(strip.draw for strip in strips):
            self.filled[-1] += strips
        elif _height(strips) > _TEXT_HEIGHT and len(strips) > 1:
            for strip in strips:
                self._place([strip])
        else:
            while self.filled[-1] and not self._fits(strips):
                self._turn()
                if (header := strips[0].header) is not None:
                    strips = [header, *strips]
            is_at_top = not self.filled[-1]
            self.filled[-1] += strips[1:] if is_at_top and not strips[0].draw else strips


def _height(strips: Sequence[_Strip]) -> float:
    return sum(strip.height for strip in strips)


def _tied(strips: Sequence[_Strip]) -> list[_Strip]:
    return [strip._replace(is_tied=True) for strip in strips]


def _draw_stacked(strips: Sequence[_Strip], painter: QPainter, x: float = 0, y: float = 0) -> None:
    for strip in strips:
        if strip.draw:
            painter.save()
            painter.translate(x, y)
            strip.draw(painter)
            painter.restore()
        y += strip.height


def _strips(part: Part) -> Iterator[_Strip]:
    centred = partial(_lines, align=_Align.AlignHCenter)
    match part:
        case report.Masthead(title, details):
            yield from centred(plain(title), _font(_TITLE, bold=True))
            yield _Strip(_GAP)
            yield from centred(plain("\u2003\u2003".join(details)), _font(_BODY))
            yield from (_Strip(_GAP), _rule(0.8))
        case report.Heading(text, level):
            yield _Strip(_HEADINGS[level], is_tied=True)
            yield from _lines(plain(text), _font(_HEADINGS[level], bold=True))
        case Block():
            yield _Strip(_GAP / 2 if part.depth else _GAP, is_tied=True)
            yield from _lines(part, _font(_BODY))
        case report.Picture(figure, caption):
            yield from _tied([_Strip(figure.size.height(), figure.draw)])
            yield from _tied(centred(plain(caption), _font(_TABLE)))
            yield _Strip(_GAP)
        case NumberedTable():
            metrics = QFontMetricsF(_font(_TABLE))
            yield _Strip(2 * _GAP, is_tied=True)
            yield from _tied(centred(plain(part.caption), _font(_TABLE)))
            for table in fit_columns(
                part, TEXT_WIDTH, lambda text: metrics.horizontalAdvance(text) + 2 * _PADDING + 1
            ):
                yield from _table(table)
        case report.Listing(lines):
            font = _font(_CODE)
            font.setFamilies([*_FIXED_FACES, *font.families()])
            for number, line in enumerate(lines, 1):
                yield from _lines(plain(line, 1)._replace(number=number), font, is_code=True)
        case report.Room(lines):
            yield _Strip(1.5 * _BODY * lines, lambda _: None)


def _font(size: int, bold: bool = False) -> QFont:
    font = QFont(LIGHT.font(size, bold))
    font.setHintingPreference(QFont.HintingPreference.PreferNoHinting)
    font.setFeature(QFont.Tag("liga"), 0)  # or "fit" would be copied with a ligature
    return font


def _lines(
    block: Block,
    font: QFont,
    width: float = TEXT_WIDTH,
    align: _Align = _Align.AlignLeft,
    is_code: bool = False,
) -> list[_Strip]:
    """Wrap a paragraph, and return a strip for each of its lines."""
    document = ProseDocument([block._replace(depth=0)], font)
    option = document.defaultTextOption()
    option.setAlignment(align)
    option.setUseDesignMetrics(True)
    document.setDefaultTextOption(option)
    indent = _INDENT * block.depth
    document.setTextWidth(width - indent)
    document.size()  # which lays it out
    paragraphs = map(document.findBlockByNumber, range(document.blockCount()))
    layouts = [paragraph.layout() for paragraph in paragraphs]
    lines = [layout.lineAt(at) for layout in layouts for at in range(layout.lineCount())]
    marker = "•" if block.number is None else f"{block.number}{'' if is_code else '.'}"
    size = font.pixelSize()

    def strip(line: QTextLine) -> _Strip:
        # Lines are evenly spaced whatever faces they draw on, unless mathematics needs more.
        ascent = max(line.ascent(), _ASCENT * size)
        height = ascent + max(line.descent(), _DESCENT * size)

        def draw(painter: QPainter, _: object = document) -> None:  # a line needs its document
            painter.setPen(QColor(LIGHT.ink))
            line.draw(painter, QPointF(indent, ascent - line.ascent() - line.y()))
            if block.depth and line is lines[0]:
                painter.setFont(font)
                painter.setPen(QColor(LIGHT.muted if is_code else LIGHT.ink))
                left = indent - QFontMetricsF(font).horizontalAdvance(f"{marker}  ")
                painter.drawText(QPointF(left, ascent), marker)

        return _Strip(height, draw)

    return [strip(line) for line in lines]


def _rule(thickness: float, width: float = TEXT_WIDTH) -> _Strip:
    def draw(painter: QPainter) -> None:
        painter.setPen(pen_of(LIGHT.ink, thickness))
        painter.drawLine(QLineF((TEXT_WIDTH - width) / 2, 2, (TEXT_WIDTH + width) / 2, 2))

    return _Strip(5, draw)


def _table(table: NumberedTable) -> Iterator[_Strip]:
    """Yield a table with three rules, as journals set them."""
    rows, width = table.rows, sum(table.widths)
    top = [_rule(1.2, width), _row(table, table.headers), _rule(0.6, width)]
    header = _Strip(_height(top), partial(_draw_stacked, top), is_tied=True)
    yield from (_Strip(_GAP / 2, is_tied=True), header)
    for index, cells in enumerate(rows):
        is_near_an_end = index < _KEPT_ROWS - 1 or index >= len(rows) - _KEPT_ROWS
        is_tied = is_near_an_end or len(rows) <= _SHORT_TABLE
        yield _row(table, cells)._replace(is_tied=is_tied, header=header)
    yield from (_rule(1.2, width), _Strip(_GAP / 2))


def _row(table: NumberedTable, cells: Sequence[str]) -> _Strip:
    margin = (TEXT_WIDTH - sum(table.widths)) / 2
    lefts, columns = list(accumulate(table.widths, initial=margin)), []
    for place, cell in enumerate(cells):
        width = lefts[-1] - lefts[place] if place + 1 == len(cells) else table.widths[place]
        align = _Align.AlignRight if table.is_flush_right(cells, place) else _Align.AlignLeft
        columns.append(_lines(plain(cell), _font(_TABLE), width - 2 * _PADDING, align))

    def draw(painter: QPainter) -> None:
        for left, lines in zip(lefts, columns, strict=False):
            _draw_stacked(lines, painter, left + _PADDING)

    return _Strip(max(map(_height, columns)) + 1, draw)
