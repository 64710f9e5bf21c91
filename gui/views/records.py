"""Shows the Results and Iterates tables."""

from PySide6.QtCore import Signal
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QStackedWidget
from typing_extensions import override

from descent_lab.core.basics.language import tr
from descent_lab.core.reporting.departures import remarks_on, sentences
from descent_lab.core.reporting.tables import COST, Row, Table, iterates_table, results_table
from descent_lab.gui.model.view_state import ViewState
from descent_lab.gui.plotting.markers import STAR, run_swatch, swatch
from descent_lab.gui.views.panel import Follower
from descent_lab.gui.widgets.basic import tab_bar, tool
from descent_lab.gui.widgets.caption import Caption
from descent_lab.gui.widgets.layouts import column, row
from descent_lab.gui.widgets.table import TableView


class Records(Follower):
    """The records are the two tables under the plots, one on show at a time."""

    outgrown = Signal()
    """The table on show now needs another height."""

    def __init__(self, view_state: ViewState) -> None:
        super().__init__(view_state)
        self.tabs = tab_bar(tr("Tables"), [tr("Results"), tr("Iterates")])
        self.results = TableView(view_state, tr("Results"))
        self.iterates = TableView(view_state, tr("Iterates"), digits=10)
        self._owners: list[int | None] = []
        self._selected_rows: list[int] = []
        self._caption, self._stack = Caption(), QStackedWidget()
        self._stack.addWidget(self.results)
        self._stack.addWidget(self.iterates)
        self.copy = tool(
            tr("Copy"), tr("Copy this table for a spreadsheet, at full precision."), self._copy
        )
        tip = tr("Show each run's work, and its rate of convergence beside theory's.")
        self.cost = tool(tr("Cost"), tip, lambda: view_state.flip(COST))
        self.cost.setCheckable(True)
        header = row(self.tabs, self._caption, self.cost, self.copy, margins=(9, 0, 0, 0))
        header.setStretchFactor(self._caption, 1)
        self.setLayout(column(header, self._stack, spacing=2))
        self.tabs.currentChanged.connect(self._stack.setCurrentIndex)
        self.tabs.currentChanged.connect(self.catch_up)
        self.tabs.currentChanged.connect(self.outgrown)
        self.results.horizontalScrollBar().rangeChanged.connect(self.outgrown)
        self.results.verticalScrollBar().rangeChanged.connect(self._reveal_selected)
        self.results.chosen.connect(self._select)
        self.iterates.chosen.connect(view_state.wants_step)

    @property
    def current(self) -> TableView:
        return self.iterates if self.tabs.currentIndex() else self.results

    def wanted_height(self, most: int) -> int:
        """Return the height of as many whole rows as `most` allows, and two at least."""
        if not self.isVisible():  # it has not been following the result
            self.follow_result()
        rows = len(self.current.table.rows)
        above = self.tabs.sizeHint().height() + 4
        if (bar := self.current.horizontalScrollBar()).maximum():
            above += bar.sizeHint().height()
        heights = [above + self.results.height_for(n) for n in range(2, min(max(rows, 2), 24) + 1)]
        return max((height for height in heights if height <= most), default=heights[0])

    @override
    def follow_result(self) -> None:
        entry = self.view_state.selected
        self.cost.setChecked(self.view_state.is_on(COST))
        self.cost.setVisible(not self.tabs.currentIndex())
        if self.tabs.currentIndex():
            self._caption.say(
                tr("{run}. Click a row to go to that step.", run=entry.label) if entry else ""
            )
            self.iterates.present(iterates_table(entry.trace) if entry else Table([], []))
        else:
            rates = tr("A rate is what each step multiplies f(x) − f(x*) by.")
            self._caption.say(rates if self.cost.isChecked() else "")
            self._present_results()

    def _present_results(self) -> None:
        result, look = self.view_state.result, self.view_state.look
        table, before = results_table(result, self.view_state.is_on(COST)), len(self._owners)
        exact = len(table.rows) - len(result.entries)
        rows: list[Row] = list(table.rows[:exact])
        icons: dict[int, QIcon] = {0: swatch(STAR, look.ink)} if exact else {}
        self._owners, calm = [None] * exact, list[int]()
        for entry, cells in zip(result.entries, table.rows[exact:], strict=True):
            icons[len(rows)] = run_swatch(look, entry.run.colour)
            agreement, remarks = result.agreements.get(entry.index), remarks_on(result, entry)
            if agreement and (agreement.match or not agreement.departure):
                calm += (len(rows) + 1 + remarks.index(said) for said in sentences(agreement))
            rows += [cells, *([f"      {remark}"] for remark in remarks)]
            self._owners += [entry.index] * (len(rows) - len(self._owners))
        self.results.present(Table(table.headers, rows), icons, calm)
        if len(rows) != before:
            self.outgrown.emit()
        selected = self.view_state.selected
        its_rows = [
            row for row, owner in enumerate(self._owners) if selected and owner == selected.index
        ]
        if its_rows != self._selected_rows:
            self._selected_rows = its_rows
            self._reveal_selected()

    def _reveal_selected(self) -> None:
        self.results.reveal(self._selected_rows)

    @override
    def follow_step(self) -> None:
        if self.tabs.currentIndex():
            self.iterates.point_at(min(self.view_state.step, len(self.iterates.table.rows) - 1))

    def _select(self, index: int) -> None:
        if (owner := self._owners[index]) is not None:
            self.view_state.select(owner)

    def _copy(self) -> None:
        self.current.copy()
