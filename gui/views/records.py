"""Shows the Results and Iterates tables."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from PySide6.QtCore import QSize, QTimer, Signal
from PySide6.QtGui import QIcon, QResizeEvent
from PySide6.QtWidgets import QSizePolicy, QStackedWidget, QWidget
from typing_extensions import override

from descent_lab.core.analysis.diagnostics import instability, is_as_low_as_the_solution
from descent_lab.core.basics.language import tr
from descent_lab.core.diagnosis.verdict import Verdict
from descent_lab.core.problems.problem import required
from descent_lab.core.reporting.departures import remarks_on, sentences
from descent_lab.core.reporting.tables import COST, Row, Table, iterates_table, results_table
from descent_lab.core.running.departure import Cause
from descent_lab.core.running.results import Entry
from descent_lab.core.running.trace import Trace
from descent_lab.gui.model.session import Session
from descent_lab.gui.model.verdicts import WHY, Verdicts
from descent_lab.gui.plotting.strokes import STAR, run_swatch, swatch
from descent_lab.gui.style.look import Look
from descent_lab.gui.views.panel import Follower
from descent_lab.gui.widgets.basic import STRETCH, Caption, column, offer, row, tab_bar, tool
from descent_lab.gui.widgets.table import TableView

_MOST_ROWS = 24


class _Line(NamedTuple):
    """What stands under a run. It has no links while the diagnosis is being made again."""

    sentence: str
    is_quiet: bool = True
    has_links: bool = True
    remedy: str = ""
    own_fault: str = ""
    """The cause, if it lies in the run's own settings, so that no other run's line tells of it."""


class _Sentence(Caption):
    @override
    def sizeHint(self) -> QSize:
        return self.fontMetrics().size(0, self.text) + QSize(2, 0)


class VerdictLine(QWidget):
    """Covers a row of Results with a sentence, which gives way to its links."""

    def __init__(self, why: Callable[[], object], mend: Callable[[], object]) -> None:
        super().__init__(autoFillBackground=True)
        self.sentence = _Sentence("")
        self.sentence.setSizePolicy(QSizePolicy.Policy.Maximum, QSizePolicy.Policy.Preferred)
        self.why = tool(tr("Why?"), tr("Show the evidence."), why, "link")
        self.remedy = tool("", tr("Add the mended run beside this one."), mend, "link")
        self.setLayout(row(self.sentence, self.why, self.remedy, STRETCH, margins=(29, 0, 0, 0)))
        self._shown: object = None

    def present(self, line: _Line, look: Look) -> None:
        if self._shown != (line, look):
            self._shown = line, look
            self.sentence.say(line.sentence)
            self.sentence.setStyleSheet(f"color: {look.muted if line.is_quiet else look.caution}")
            self.sentence.updateGeometry()
            self.why.setVisible(line.has_links)
            offer(self.remedy, line.remedy)


def _has_arrived(trace: Trace) -> bool:
    return trace.steps > 0 and is_as_low_as_the_solution(trace, trace.at("objective", trace.steps))


class Records(Follower):
    """The records are the two tables under the plots, one on show at a time."""

    outgrown = Signal()
    """The table on show now needs another height."""

    def __init__(self, session: Session) -> None:
        super().__init__(view_state := session.view_state)
        self._session, self._verdicts = session, Verdicts(session, self)
        self._lines: dict[int, _Line] = {}
        """By their runs' places."""
        self._after_painting = QTimer(self, singleShot=True, interval=0)
        self._after_painting.timeout.connect(self._ask_for_verdicts)
        self._verdicts.advanced.connect(self.catch_up)
        session.opened.connect(self._begin_afresh)
        self.tabs = tab_bar(tr("Tables"), [tr("Results"), tr("Iterates")])
        self.results = TableView(view_state, tr("Results"), fewest=5)
        self.iterates = TableView(view_state, tr("Iterates"), digits=10)
        self._owners: list[int | None] = []
        self._selected_rows: list[int] = []
        self._caption, self._stack = Caption(), QStackedWidget()
        self._stack.addWidget(self.results)
        self._stack.addWidget(self.iterates)
        tip = tr("Copy this table for a spreadsheet, at full precision.")
        self.copy = tool(tr("Copy"), tip, lambda: self.current.copy())
        tip = tr("Show each run's work, and its rate of convergence beside theory's.")
        self.cost = tool(tr("Cost"), tip, lambda: view_state.flip(COST))
        self.cost.setCheckable(True)
        header = row(self.tabs, self._caption, self.cost, self.copy, margins=(9, 0, 0, 0))
        header.setStretchFactor(self._caption, 1)
        self.setLayout(column(header, self._stack, spacing=0))
        for follower in (self._stack.setCurrentIndex, self.catch_up, self.outgrown):
            self.tabs.currentChanged.connect(follower)
        self.results.horizontalScrollBar().rangeChanged.connect(self.outgrown)
        self.results.chosen.connect(self._select)
        self.iterates.chosen.connect(view_state.wants_step)

    @property
    def current(self) -> TableView:
        return self.iterates if self.tabs.currentIndex() else self.results

    def hides_runs(self, height: int, most_rows: int = _MOST_ROWS) -> bool:
        """Tell whether this height hides part of a race among three or more."""
        is_race = len(self.view_state.result.entries) > 2
        return is_race and height < self._height_for(min(len(self._owners), most_rows))

    def wanted_height(self, most: int) -> int:
        """Return the height of as many whole rows as `most` allows, and two at least."""
        if not self.isVisible():  # it has not been following the result
            self.follow_result()
        rows = min(max(len(self.current.table.rows), 2), _MOST_ROWS)
        heights = [self._height_for(count) for count in range(2, rows + 1)]
        return max((height for height in heights if height <= most), default=heights[0])

    def _height_for(self, rows: int) -> int:
        bar = self.current.horizontalScrollBar()
        around = self.tabs.sizeHint().height() + (bar.sizeHint().height() if bar.maximum() else 0)
        return around + self.results.height_for(rows)

    @override
    def follow_result(self) -> None:
        entry = self.view_state.selected
        is_open = self.view_state.hidden_after is None
        self.cost.setChecked(self.view_state.is_on(COST) and is_open)
        self.cost.setVisible(not self.tabs.currentIndex() and is_open)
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
        table, owners = results_table(result, self.cost.isChecked()), self._owners
        exact = len(table.rows) - len(result.entries)
        rows: list[Row] = list(table.rows[:exact])
        icons: dict[int, QIcon] = {0: swatch(STAR, look.ink)} if exact else {}
        self._owners, calm = [None] * exact, list[int]()
        self._lines, lined = self._verdict_lines(), dict[int, int]()
        for entry, cells in zip(result.entries, table.rows[exact:], strict=True):
            icons[len(rows)] = run_swatch(look, entry.run.colour)
            remarks = remarks_on(result, entry) if self.view_state.hidden_after is None else []
            agreement = result.agreements.get(entry.index) if remarks else None
            rows.append(cells)
            if line := self._lines.get(entry.index):
                lined[len(rows)] = entry.index
                rows.append([line.sentence])
                told = line.sentence if line.has_links else str(instability(entry.trace))
                remarks = [remark for remark in remarks if remark not in told]
            if agreement and (agreement.match or not agreement.departure):
                calm += (len(rows) + remarks.index(said) for said in sentences(agreement))
            elif not agreement and _has_arrived(entry.trace):
                calm += range(len(rows), len(rows) + len(remarks))
            rows += ([f"      {remark}"] for remark in remarks)
            self._owners += [entry.index] * (len(rows) - len(self._owners))
        was_pointed_at = self.results.selectionModel().hasSelection() and owners != self._owners
        self.results.present(Table(table.headers, rows), icons, calm)
        self._cover(lined)
        self._after_painting.start()
        if len(rows) != len(owners):
            self.outgrown.emit()
        selected = self.view_state.selected
        its_rows = [
            row for row, owner in enumerate(self._owners) if selected and owner == selected.index
        ]
        if its_rows and was_pointed_at:  # its rows may have moved
            self.results.point_at(its_rows[0])
        if its_rows and its_rows[-1] in lined and self._lines[lined[its_rows[-1]]].is_quiet:
            its_rows.pop()  # it is not worth scrolling to
        if its_rows != self._selected_rows or len(rows) != len(owners):
            self._selected_rows = its_rows
            self.results.reveal(its_rows)

    def _ask_for_verdicts(self) -> None:
        if self.results.isVisible() and not self._verdicts.is_held_back:
            self._verdicts.ask(self.view_state.result.entries)

    def _begin_afresh(self) -> None:
        self._lines = {}
        self.catch_up()

    def _verdict_lines(self) -> dict[int, _Line]:
        """Say each thing once, and spare only one line for runs that merely used up their steps.

        A line that several runs share goes to the selected one, and otherwise stays where it is.
        """
        lines: dict[int, _Line] = {}
        entries = () if self._verdicts.is_held_back else self.view_state.result.entries
        chosen = self.view_state.selected
        for entry in sorted(entries, key=lambda e: (e is not chosen, e.index not in self._lines)):
            line, said = self._line_for(entry), lines.values()
            quiet = {other.own_fault for other in said if other.is_quiet}
            is_repeat = line in said or (line and line.is_quiet and line.own_fault in quiet)
            if line and not (line.has_links and is_repeat):
                lines[entry.index] = line
        return lines

    def _line_for(self, entry: Entry) -> _Line | None:
        verdict, outcome = self._verdicts.of(entry), entry.trace.outcome
        if verdict is None:  # it keeps its row, or the plots would change size under a drag
            return _Line(tr("Working…"), has_links=False) if entry.index in self._lines else None
        if isinstance(verdict, str):
            return _Line(verdict) if verdict else None
        if not verdict.finding:
            return None
        cause, sentence, _, remedy = verdict.finding
        if agreement := self.view_state.result.agreements.get(entry.index):
            slip = agreement.departure.cause if agreement.departure else None
            if slip in (Cause.SIGN, Cause.LENGTH) or cause == "stopped-early":
                return None  # how it compares says more
        # It is no surprise to be short of the minimum after the steps that were asked for.
        heights, is_foreign = entry.trace["objective"], self.view_state.problem.objective.is_foreign
        is_on_its_way = heights[-1] < heights[0] and (cause == "stopped-early" or not is_foreign)
        is_quiet = bool(is_on_its_way and outcome and outcome.name == "steps")
        is_quiet |= cause == "kink" and remedy is None  # it is as low as it can go
        action = str(remedy.label) if remedy and self._verdicts.can_apply(remedy) else ""
        fault = cause if cause in ("rate-too-high", "rate-too-low", "batch-noise") else ""
        return _Line(str(sentence), is_quiet, remedy=action, own_fault=fault)

    def _cover(self, lined: dict[int, int]) -> None:
        """Put the line of each run, given by its place, over its row."""
        for place in range(len(self._owners)):
            cell = self.results.model().index(place, 0)
            widget = self.results.indexWidget(cell)
            if place in lined:
                if not isinstance(widget, VerdictLine):
                    widget = VerdictLine(partial(self._explain, place), partial(self._mend, place))
                    self.results.setIndexWidget(cell, widget)
                widget.present(self._lines[lined[place]], self.view_state.look)
            elif widget:
                self.results.setIndexWidget(cell, None)  # type: ignore[arg-type]

    def _explain(self, place: int) -> None:
        self._select(place)
        self._verdicts.retry(required(self.view_state.selected))
        self._session.wants_view.emit(WHY)

    def _mend(self, place: int) -> None:
        if self.results.isAncestorOf(self.window().focusWidget()):  # the link is about to go
            self.results.setFocus()
            self.results.point_at(place - 1)  # so the pointer follows to the new run
        self._select(place)
        if isinstance(verdict := self._verdicts.of(required(self.view_state.selected)), Verdict):
            self._verdicts.apply(required(required(verdict.finding).remedy))

    @override
    def resizeEvent(self, event: QResizeEvent) -> None:
        self.results.scrollToTop()
        self.results.reveal(self._selected_rows)

    @override
    def follow_step(self) -> None:
        if self.tabs.currentIndex():
            self.iterates.point_at(min(self.view_state.step, len(self.iterates.table.rows) - 1))

    def _select(self, index: int) -> None:
        if (owner := self._owners[index]) is not None:
            self.view_state.select(owner)
