"""Shows a read-only table, whose rows copy to a spreadsheet at full precision."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any

from PySide6.QtCore import (
    QAbstractTableModel,
    QItemSelectionModel,
    QModelIndex,
    QPersistentModelIndex,
    QSignalBlocker,
    QSize,
    Qt,
    Signal,
)
from PySide6.QtGui import (
    QColor,
    QFontMetrics,
    QFontMetricsF,
    QIcon,
    QKeyEvent,
    QKeySequence,
    QResizeEvent,
)
from PySide6.QtWidgets import QApplication, QHeaderView, QTableView
from typing_extensions import override

from descent_lab.core.basics.errors import Progress
from descent_lab.core.basics.language import tr
from descent_lab.core.reporting.tables import Table, cell_text, spreadsheet_text
from descent_lab.gui.model.view_state import ViewState
from descent_lab.gui.style.look import TEXT_SIZE
from descent_lab.gui.style.shorten import shorten_distinctly
from descent_lab.gui.widgets.basic import tooltip

Index = QModelIndex | QPersistentModelIndex
_Role = Qt.ItemDataRole
_DISPLAY, _ICON, _COLOUR, _TIP = (
    role.value
    for role in (_Role.DisplayRole, _Role.DecorationRole, _Role.ForegroundRole, _Role.ToolTipRole)
)
_ROWS_MEASURED = 40
_PADDING, _NARROWEST_WORDS, _NARROWEST_RUN, _WIDEST_HEADING = 16, 170, 195, 420


class _Model(QAbstractTableModel):
    """The last cell of a short row is a remark, which spans the rest of the row."""

    table = Table([], [])
    icons: Mapping[int, QIcon] = {}
    remark_colour = QColor()
    calm_rows: Collection[int] = ()
    digits = 7
    short_names: Mapping[int, str] = {}

    @override
    def rowCount(self, parent: Index | None = None) -> int:
        return len(self.table.rows)

    @override
    def columnCount(self, parent: Index | None = None) -> int:
        return len(self.table.headers)

    @override
    def headerData(self, section: int, orientation: Qt.Orientation, role: int = _DISPLAY) -> Any:
        if role == _DISPLAY and orientation == Qt.Orientation.Horizontal:
            return self.table.headers[section]
        return tooltip(self.table.headers[section]) if role == _TIP else None

    @override
    def data(self, index: Index, role: int = _DISPLAY) -> Any:
        if role == _ICON:
            return None if index.column() else self.icons.get(index.row())
        if role not in (_DISPLAY, _COLOUR, _TIP):
            return None
        cells, column = self.table.rows[index.row()], index.column()
        if column >= len(cells):
            return None
        if role == _COLOUR:
            is_remark = column + 1 == len(cells) < self.columnCount()
            return self.remark_colour if is_remark and index.row() not in self.calm_rows else None
        if role == _TIP:
            return tooltip(cell_text(cells[column], 17))
        if column == 0 and index.row() in self.short_names:
            return self.short_names[index.row()]
        return cell_text(cells[column], self.digits)


class TableView(QTableView):
    """A table view fits its columns to their contents and to the room."""

    chosen = Signal(int)
    """The user went to this row."""

    def __init__(self, view_state: ViewState, name: str, digits: int = 7, fewest: int = 0) -> None:
        """Show `digits` digits, or as few as `fewest` where that spares a scroll bar."""
        super().__init__(showGrid=False, wordWrap=False)
        self.setTabKeyNavigation(False)
        self.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self._view_state, self._model = view_state, _Model(self)
        self._model.digits = digits
        self._digits = range(digits, (fewest or digits) - 1, -1)
        self._widths: list[int] = []
        self._headings: dict[int, int] = {}
        """The width that each column keeps for its heading."""
        self._measured_in = 0.0
        self.setModel(self._model)
        self.setAccessibleName(name)
        self.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.setHorizontalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        self.verticalHeader().hide()
        self.verticalHeader().setMinimumSectionSize(10)
        self.verticalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        header = self.horizontalHeader()
        header.setDefaultAlignment(Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter)
        header.setSectionsClickable(False)
        header.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.setMinimumHeight(48)
        self.pressed.connect(lambda index: self.chosen.emit(index.row()))

    @property
    def table(self) -> Table:
        return self._model.table

    def height_for(self, rows: int) -> int:
        scale = self._view_state.look.scale
        header = max(round(22 * scale), self.horizontalHeader().sizeHint().height())
        return header + rows * round(22 * scale)

    def width_for(self, digits: int) -> int:
        """Return the width that shows every column, with so many digits."""
        return sum(self._measure(digits))

    def reveal(self, rows: Sequence[int]) -> None:
        """Scroll as little as shows these neighbouring rows, or the first of them that fit."""
        self.updateGeometries()  # the scroll bar has yet to hear of new rows
        for row in (*rows[-1:], *rows[:1]):
            self.scrollTo(self._model.index(row, max(self.columnAt(0), 0)))
        if rows and (bar := self.verticalScrollBar()).value() < rows[0]:
            bar.setValue(self._first_whole_row(bar.value()))

    def _first_whole_row(self, start: int) -> int:
        """Pass over remarks, which at the top would seem to be on no run."""
        return min((row for row in self._model.icons if row >= start), default=start)

    @override
    def updateGeometries(self) -> None:
        bar = self.verticalScrollBar()
        place = bar.value()
        super().updateGeometries()
        if bar.maximum():
            # At its very maximum Qt shows the last rows, whichever that leaves at the top.
            whole = self._first_whole_row(bar.maximum())
            bar.setMaximum(whole + (whole > bar.maximum()))
            bar.setValue(place)

    def present(
        self, table: Table, icons: Mapping[int, QIcon] | None = None, calm: Collection[int] = ()
    ) -> None:
        """Show a table, with `icons` at the starts of rows. Remarks are warnings unless `calm`."""
        model, look = self._model, self._view_state.look
        alike = table.headers == model.table.headers and len(table.rows) == len(model.table.rows)
        was_at = max(self.currentIndex().row(), 0)
        if not alike:
            model.beginResetModel()
        model.short_names, model.calm_rows = {}, calm
        model.table, model.icons, model.remark_colour = table, icons or {}, QColor(look.caution)
        if not alike:
            model.endResetModel()
        if self.hasFocus() and not self.currentIndex().isValid():  # or the focus would not show
            cell = model.index(min(was_at, len(table.rows) - 1), 0)
            self.selectionModel().setCurrentIndex(cell, QItemSelectionModel.SelectionFlag.NoUpdate)
        self.verticalHeader().setDefaultSectionSize(round(22 * look.scale))
        self.setIconSize(QSize(14, 14) * look.scale)
        self.clearSpans()
        for index in range(min(len(table.rows), _ROWS_MEASURED)):
            if spare := len(table.headers) - len(table.rows[index]):
                self.setSpan(index, len(table.rows[index]) - 1, 1, spare + 1)
        measured = self._measure(self._digits[0])
        # Columns only widen while the numbers change, so that they don't jitter.
        steady = alike and self._measured_in == look.scale
        self._widths = list(map(max, measured, self._widths)) if steady else measured
        self._measured_in = look.scale
        if not steady:
            most = round(_WIDEST_HEADING * look.scale)
            headings = map(QFontMetrics(look.font(TEXT_SIZE)).horizontalAdvance, table.headers)
            self._headings = {k: min(width + _PADDING, most) for k, width in enumerate(headings)}
        self._fit()
        self.viewport().update()

    def point_at(self, row: int) -> None:
        """Highlight a row, without emitting `chosen`."""
        if row != self.currentIndex().row() or not self.selectionModel().hasSelection():
            with QSignalBlocker(self):
                self.selectRow(row)

    @override
    def currentChanged(self, current: Index, previous: Index) -> None:
        super().currentChanged(current, previous)
        if current.isValid() and self.selectionModel().hasSelection():
            self.chosen.emit(current.row())

    def _measure(self, digits: int) -> list[int]:
        table, look = self.table, self._view_state.look
        metrics, count = QFontMetrics(look.font(TEXT_SIZE)), len(table.rows)
        texts = [[header] for header in table.headers]
        for index in {*range(min(count, _ROWS_MEASURED)), *range(count)[-1:]}:
            cells = table.rows[index]
            for column, cell in enumerate(cells if len(cells) == len(texts) else cells[:-1]):
                texts[column].append(cell_text(cell, digits))
        widths = [max(map(metrics.horizontalAdvance, column)) + _PADDING for column in texts]
        if widths and self._model.icons:
            widths[0] += round(22 * look.scale)
        return widths

    def _fit(self) -> None:
        for digits in self._digits:
            self._model.digits = digits
            widths = self._capped(
                self._widths if digits == self._digits[0] else self._measure(digits)
            )
            if sum(widths) <= self.viewport().width():
                break
        spare = max(0, self.viewport().width() - sum(widths))
        for column, width in enumerate(widths):
            self.setColumnWidth(column, width + spare // len(widths))
        self._shorten_names()

    def _shorten_names(self) -> None:
        """Shorten the names of the runs, which are the rows with icons, so that they differ."""
        rows, look = list(self._model.icons), self._view_state.look
        names = [cell_text(self.table.rows[row][0]) for row in rows]
        room = self.columnWidth(0) - _PADDING - round(22 * look.scale) + 1
        short = shorten_distinctly(names, QFontMetricsF(look.font(TEXT_SIZE)), room)
        self._model.short_names = dict(zip(rows, short, strict=True))

    def _capped(self, widths: list[int]) -> list[int]:
        """Return widths in which words give way, the longest first.

        No number is cut, and nor is a heading of any usual length, whose meaning that could change.
        """
        room, cap = self.viewport().width(), max(widths, default=0)
        least = (_NARROWEST_RUN if self._model.icons else _NARROWEST_WORDS) * self._measured_in
        while cap > least and sum(min(width, cap) for width in widths) > room:
            cap -= max(4, (cap - room) // 2)
        return [min(width, max(cap, self._headings.get(k, 0))) for k, width in enumerate(widths)]

    @override
    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._fit()
        bar = self.verticalScrollBar()
        bar.setValue(self._first_whole_row(bar.value()))

    @override
    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.matches(QKeySequence.StandardKey.Copy):
            selection = self.selectionModel().selection()
            ranges = map(selection.at, range(selection.count()))
            self.copy(sorted((part.top(), part.bottom() + 1) for part in ranges))
        else:
            super().keyPressEvent(event)

    def copy(self, stretches: list[tuple[int, int]] | None = None) -> None:
        """Copy the rows between each pair of indices, or else all of them, under the headers."""
        table = self.table

        def as_text(progress: Progress) -> Iterator[str]:
            parts = [spreadsheet_text([table.headers])]
            for start, stop in stretches or [(0, len(table.rows))]:
                for first in range(start, stop, 500):
                    progress(tr("Copying the table"), (first - start) / (stop - start))
                    block = range(first, min(first + 500, stop))
                    parts.append(spreadsheet_text(table.rows[index] for index in block))
            yield "".join(parts)

        self._view_state.jobs.start(
            as_text, QApplication.clipboard().setText, self._view_state.failed.emit
        )
