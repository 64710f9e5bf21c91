"""Shows a page as a grid, with each column's role in its header."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any

from PySide6.QtCore import (
    QAbstractTableModel,
    QEvent,
    QItemSelectionRange,
    QRect,
    QSize,
    Qt,
    Signal,
)
from PySide6.QtGui import QColor, QKeyEvent, QMouseEvent, QPainter
from PySide6.QtWidgets import QHeaderView, QTableView
from typing_extensions import override

from descent_lab.core.basics.language import tr
from descent_lab.gui.style.look import LIGHT, Look
from descent_lab.gui.views.data.pages import Page
from descent_lab.gui.views.data.roles import WEIGHTINGS, Role, role_of
from descent_lab.gui.widgets.basic import described, tooltip
from descent_lab.gui.widgets.table import Index

_Data, _Align = Qt.ItemDataRole, Qt.AlignmentFlag
_COLUMN_WIDTH, _MAX_COLUMN_WIDTH, _REASON_WIDTH = 126, 230, 146
_MEASURED_COLUMNS = 60


class PageModel(QAbstractTableModel):
    """The model's first column ticks the rows that are used, and says why the others are not."""

    toggled = Signal(list)
    """With the rows to leave out or put back."""
    typed = Signal(int, int, str)
    """With a row and a column of the page, and the text that was typed there."""

    def __init__(self, parent: QTableView) -> None:
        super().__init__(parent)
        self.page: Page | None = None
        self.look, self.is_editable = LIGHT, False
        self.reason: Callable[[int], str] = str

    def show(self, page: Page) -> None:
        is_alike = self.page and (self.page.height, self.page.width) == (page.height, page.width)
        if not is_alike:
            self.beginResetModel()
        self.page, self.reason = page, lru_cache(512)(page.reason)
        if not is_alike:
            self.endResetModel()

    def role(self, section: int) -> Role | None:
        """Return the role of the column in a section of the header, if it can have one."""
        variable = self.page.variable(section - 1) if self.page and section > 0 else None
        if self.page and variable and (variable.usable or variable.cells):
            return role_of(variable.name, self.page.choice, self.page.weighting)
        return None

    @override
    def rowCount(self, parent: Index | None = None) -> int:
        return self.page.height if self.page else 0

    @override
    def columnCount(self, parent: Index | None = None) -> int:
        return self.page.width + 1 if self.page else 0

    @override
    def flags(self, index: Index) -> Qt.ItemFlag:
        flags = Qt.ItemFlag.ItemIsEnabled | Qt.ItemFlag.ItemIsSelectable
        if index.column() == 0:
            return flags | Qt.ItemFlag.ItemIsUserCheckable
        return flags | Qt.ItemFlag.ItemIsEditable if self.is_editable else flags

    @override
    def data(self, index: Index, role: int = _Data.DisplayRole) -> Any:
        if role not in _ANSWERED or self.page is None:
            return None
        row, column = index.row(), index.column()
        if role in (_Data.DisplayRole, _Data.EditRole):
            return self.page.text(row, column - 1) if column else self.reason(row)
        if role == _Data.ForegroundRole:
            return QColor(self.look.muted) if self.reason(row) else None
        if role == _Data.BackgroundRole:
            return QColor(self.look.grid) if self.reason(row) else None
        if role == _Data.TextAlignmentRole:
            return _RIGHT if column else None
        if column == 0:
            return Qt.CheckState.Unchecked if self.reason(row) else Qt.CheckState.Checked
        return None

    @override
    def setData(self, index: Index, value: Any, role: int = _Data.EditRole) -> bool:
        if index.column() == 0:
            self.toggled.emit([index.row()])
        elif value != self.data(index):
            self.typed.emit(index.row(), index.column() - 1, value)
        return True

    @override
    def headerData(
        self, section: int, orientation: Qt.Orientation, role: int = _Data.DisplayRole
    ) -> Any:
        if orientation == Qt.Orientation.Vertical:
            return str(section + 1) if role == _Data.DisplayRole else None
        if role not in (_Data.DisplayRole, _Data.ToolTipRole, _Data.AccessibleTextRole):
            return None
        name = self.page.heading(section - 1) if self.page and section else tr("Use")
        if role == _Data.DisplayRole or (own := self.role(section)) is None:
            return name if role != _Data.ToolTipRole else None
        text = tr("{name}: {role}. Click A, b or – to change that.", name=name, role=own.words)
        return tooltip(text) if role == _Data.ToolTipRole else text


_ANSWERED = frozenset(
    role.value
    for role in (
        *(_Data.DisplayRole, _Data.EditRole, _Data.ForegroundRole, _Data.BackgroundRole),
        *(_Data.TextAlignmentRole, _Data.CheckStateRole),
    )
)
_RIGHT = (_Align.AlignRight | _Align.AlignVCenter).value


class RoleHeader(QHeaderView):
    """Under each column's name, this header has a button for each role."""

    chosen = Signal(int, object)
    """With a column of the page and its new `Role`."""

    def __init__(self, model: PageModel) -> None:
        super().__init__(Qt.Orientation.Horizontal)
        self._model = model

    def buttons(self, section: int) -> dict[Role, QRect]:
        """Return where each role's button is. The one that the column has is the widest."""
        own, line = self._model.role(section), self.fontMetrics().height() + 4
        right = self.sectionViewportPosition(section) + self.sectionSize(section) - 6
        places = {}
        for role in reversed(Role) if own else ():
            if role in WEIGHTINGS and role is not own:
                continue
            width = (
                self.fontMetrics().horizontalAdvance(str(role.words)) + 12 if role is own else line
            )
            places[role] = QRect(right - width, line + 1, width, line - 1)
            right -= width + 2
        return places

    @override
    def sizeHint(self) -> QSize:
        return QSize(0, 2 * self.fontMetrics().height() + 13)

    @override
    def paintSection(self, painter: QPainter, rect: QRect, section: int) -> None:
        look, own = self._model.look, self._model.role(section)
        painter.fillRect(rect, QColor(look.paper))
        painter.fillRect(rect.adjusted(0, rect.height() - 1, 0, 0), QColor(look.rule))
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setFont(look.font(13, bold=own not in (None, Role.UNUSED)))
        painter.setPen(QColor(look.ink if own else look.muted))
        name, area = self._model.headerData(section, self.orientation()), rect.adjusted(6, 1, -7, 0)
        name = painter.fontMetrics().elidedText(name, Qt.TextElideMode.ElideMiddle, area.width())
        painter.drawText(area, _Align.AlignRight if section else _Align.AlignLeft, name)
        painter.setFont(look.font(12))
        fills = {Role.PREDICTOR: look.accent, Role.RESPONSE: look.caution, Role.UNUSED: look.rule}
        fills |= dict.fromkeys(WEIGHTINGS, look.muted)
        for role, place in self.buttons(section).items():
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(QColor(fills[role] if role is own else look.grid))
            painter.drawRoundedRect(place, 5, 5)
            ink = look.ink if role is Role.UNUSED else look.paper
            painter.setPen(QColor(ink if role is own else look.muted))
            painter.drawText(
                place, _Align.AlignCenter, str(role.words) if role is own else role.sign
            )

    @override
    def mousePressEvent(self, event: QMouseEvent) -> None:
        point = event.position().toPoint()
        section = self.logicalIndexAt(point)
        for role, place in self.buttons(section).items():
            if place.contains(point) and event.button() == Qt.MouseButton.LeftButton:
                self.chosen.emit(section - 1, role)
                return
        super().mousePressEvent(event)


class DataGrid(QTableView):
    """The grid asks its page only for the cells on the screen, however many there are."""

    def __init__(self) -> None:
        super().__init__(showGrid=False, wordWrap=False)
        self.setTabKeyNavigation(False)
        described(self, tr("The data")).setToolTip("")
        self.cells = PageModel(self)
        self.header = RoleHeader(self.cells)
        self.setHorizontalHeader(self.header)
        self.setModel(self.cells)
        self.setCornerButtonEnabled(False)
        self.setHorizontalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        self.verticalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        self.verticalHeader().setDefaultAlignment(_Align.AlignRight | _Align.AlignVCenter)
        self.verticalHeader().setSectionsClickable(False)
        self._sized_for: object = None

    def present(self, page: Page, look: Look, is_editable: bool) -> None:
        self.cells.look, self.cells.is_editable = look, is_editable
        self.cells.show(page)
        headings = [page.heading(column) for column in range(min(page.width, _MEASURED_COLUMNS))]
        if self._sized_for != (sized_for := (headings, page.height, look.scale)):
            self._sized_for, measure = sized_for, self.fontMetrics().horizontalAdvance
            self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 7)
            self.verticalHeader().setFixedWidth(measure("0" * len(str(page.height))) + 18)
            self.header.setDefaultSectionSize(round(_COLUMN_WIDTH * look.scale))
            self.setColumnWidth(0, round(_REASON_WIDTH * look.scale))
            rows = range(page.height)
            measured = {*rows[:12], *rows[-8:]}
            for column, heading in enumerate(headings):
                texts = [heading, *(page.text(row, column) for row in measured)]
                wanted = max(map(measure, texts)) / look.scale + 26
                width = min(max(wanted, _COLUMN_WIDTH), _MAX_COLUMN_WIDTH)
                self.setColumnWidth(column + 1, round(width * look.scale))
        self.viewport().update()
        self.header.viewport().update()

    @override
    def event(self, event: QEvent) -> bool:
        """Keep Space, which elsewhere plays the runs, for the box that has the focus."""
        is_space = isinstance(event, QKeyEvent) and event.key() == Qt.Key.Key_Space
        if is_space and event.type() == QEvent.Type.ShortcutOverride:
            event.setAccepted(self.currentIndex().column() == 0)
            return True
        return super().event(event)

    def selected_ranges(self) -> list[QItemSelectionRange]:
        """Return the selected rectangles, which is quick however many cells they hold."""
        selection = self.selectionModel().selection()
        return [selection.at(place) for place in range(selection.count())]

    def point_at(self, row: int) -> None:
        self.selectRow(row)
        self.scrollTo(self.cells.index(row, 0), QTableView.ScrollHint.PositionAtCenter)
