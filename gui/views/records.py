"""The Results and Iterates tables."""

from PySide6.QtCore import Signal
from PySide6.QtGui import QIcon, QShowEvent
from PySide6.QtWidgets import QStackedWidget

from descent_lab.core.analysis.diagnostics import remarks
from descent_lab.core.reporting.tables import Row, Table, iterates_table, results_table
from descent_lab.gui.model.view_state import ViewState
from descent_lab.gui.plotting.markers import STAR, run_swatch, swatch
from descent_lab.gui.views.panel import Follower
from descent_lab.gui.widgets.basic import Caption, column, row, tab_bar, tool
from descent_lab.gui.widgets.table import TableView


class Records(Follower):
    outgrown = Signal()
    """The table on show has another number of rows."""

    def __init__(self, view_state: ViewState) -> None:
        super().__init__(view_state)
        self.tabs = tab_bar("Tables", ["Results", "Iterates"])
        self.results = TableView(view_state, "Results")
        self.iterates = TableView(view_state, "Iterates", digits=10)
        self._owners: list[int | None] = []
        self._caption, self._stack = Caption(), QStackedWidget()
        self._stack.addWidget(self.results)
        self._stack.addWidget(self.iterates)
        self.copy = tool(
            "Copy", "Copy this table for a spreadsheet, at full precision.", self._copy
        )
        header = row(self.tabs, self._caption, self.copy, margins=(9, 0, 0, 0))
        header.setStretchFactor(self._caption, 1)
        self.setLayout(column(header, self._stack, spacing=2))
        self.tabs.currentChanged.connect(self._stack.setCurrentIndex)
        self.tabs.currentChanged.connect(self.catch_up)
        self.tabs.currentChanged.connect(self.outgrown)
        self.results.chosen.connect(self._select)
        self.iterates.chosen.connect(view_state.wants_step)

    @property
    def current(self) -> TableView:
        return self.iterates if self.tabs.currentIndex() else self.results

    def wanted_height(self, most: int) -> int:
        """For as many whole rows as there is room and use for."""
        rows = len(self.current.table.rows)
        above = self.tabs.sizeHint().height() + 4
        heights = (above + self.results.height_for(n) for n in range(min(rows, 24), 2, -1))
        return next((h for h in heights if h <= most), above + self.results.height_for(2))

    def follow_result(self) -> None:
        entry = self.view_state.selected
        if self.tabs.currentIndex():
            self._caption.say(f"{entry.label}. Click a row to go to that step." if entry else "")
            self.iterates.present(iterates_table(entry.trace) if entry else Table([], []))
        else:
            self._caption.say("")
            self._present_results()

    def _present_results(self) -> None:
        result, look = self.view_state.result, self.view_state.look
        table, before = results_table(result), len(self._owners)
        exact = len(table.rows) - len(result.entries)
        rows: list[Row] = list(table.rows[:exact])
        icons: dict[int, QIcon] = {0: swatch(STAR, look.ink)} if exact else {}
        self._owners = [None] * exact
        for entry, cells in zip(result.entries, table.rows[exact:], strict=True):
            icons[len(rows)] = run_swatch(look, entry.run.colour)
            rows += [cells, *([f"      {remark}"] for remark in remarks(entry.trace))]
            self._owners += [entry.index] * (len(rows) - len(self._owners))
        self.results.present(Table(table.headers, rows), icons)
        if len(rows) != before:
            self.outgrown.emit()

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self.outgrown.emit()

    def follow_step(self) -> None:
        if self.tabs.currentIndex():
            self.iterates.point_at(min(self.view_state.step, len(self.iterates.table.rows) - 1))

    def _select(self, index: int) -> None:
        if (owner := self._owners[index]) is not None:
            self.view_state.select(owner)

    def _copy(self) -> None:
        self.current.copy()
