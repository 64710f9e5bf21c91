"""The direct methods and the runs side by side: how accurate, and how fast."""

from collections.abc import Callable, Iterator

import numpy as np
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QFontMetricsF

from descent_lab.core.analysis import comparison
from descent_lab.core.basics.notation import number
from descent_lab.core.basics.progress import Progress
from descent_lab.core.exact.comparison import Comparison
from descent_lab.core.reporting import method_tables
from descent_lab.core.reporting.tables import Table
from descent_lab.core.running.results import Result
from descent_lab.gui.model.session import Session
from descent_lab.gui.model.view_state import Study, ViewState
from descent_lab.gui.plotting.axes import LogAxis
from descent_lab.gui.plotting.canvas import Canvas
from descent_lab.gui.plotting.plot import Plot
from descent_lab.gui.views.panel import Panel
from descent_lab.gui.widgets.basic import button
from descent_lab.gui.widgets.table import TableView

_FIGURES: dict[str, Callable[[Comparison], float]] = {
    "‖x − x*‖": lambda found: found.distance,
    "‖Ax − b‖": lambda found: found.residual_norm,
    "‖Aᵀr‖": lambda found: found.gradient_norm,
    "‖QᵀQ − I‖": lambda found: found.orthogonality_loss,
}
_FIGURE, _AT_ONCE = "direct-figure", "compare-at-once"


def _about(result: Result) -> object:
    return result.setup.problem, [(entry.trace, entry.label) for entry in result.entries]


class BarsPlot(Plot):
    has_axes = follows_step = False

    def __init__(self, view_state: ViewState, study: Study[list[Comparison]]) -> None:
        super().__init__(view_state, "The accuracy and the time of each method")
        study.advanced.connect(self.refresh)
        self._study = study

    def placeholder_text(self) -> str:
        if not self._study.is_about(_about(self.view_state.result)):
            return "Press Compare, or the . key, to run and time every direct method."
        return "" if self._study.value else self._study.placeholder_text

    def draw_still(self, canvas: Canvas) -> None:
        found, look, area = self._study.value or [], canvas.look, canvas.frame
        pitch = min(30 * look.scale, (area.height() - 22 * look.scale) / len(found))
        size = min(12, pitch / look.scale - 2)
        tops = area.top() + 22 * look.scale + pitch * np.arange(len(found))
        names = min(max(canvas.width_of(row.title, size) for row in found) + 12, 0.4 * area.width())
        metrics = QFontMetricsF(look.font(size))
        for row, top in zip(found, tops, strict=True):
            title = metrics.elidedText(row.title, Qt.TextElideMode.ElideMiddle, names - 10)
            canvas.text(
                title, area.left() + names - 10, top + pitch / 2, anchor=(1, 0.5), size=size
            )
            if row.breakdown:
                where = (area.left() + names, top + pitch / 2)
                reason = metrics.elidedText(
                    row.breakdown, Qt.TextElideMode.ElideRight, area.width() - names
                )
                canvas.text(reason, *where, look.caution, (0, 0.5), size)
        colours = {e.label: look.colour(e.run.colour) for e in self.view_state.result.entries}
        figure, width = self.view_state.chosen(_FIGURE, _FIGURES), (area.width() - names) / 2
        columns: dict[str, Callable[[Comparison], float]] = {
            figure: _FIGURES[figure],
            "mean time, ms": lambda row: 1e3 * row.timing.mean,
        }
        for place, (heading, value_of) in enumerate(columns.items()):
            left, values = area.left() + names + place * width, [value_of(row) for row in found]
            scale = LogAxis.around(values, 0)
            scale = LogAxis(scale.low - max(0.5, 0.08 * scale.span), scale.high)
            canvas.text(f"{heading}  (log)", left, area.top() + 3, look.muted, (0, 0), 11)
            for row, top, value in zip(found, tops, values, strict=True):
                if not row.breakdown:
                    share = scale.fraction(value) if 0 < value < np.inf else 0
                    bar = QRectF(
                        left, top + 0.2 * pitch, share * (width - 70 * look.scale), 0.6 * pitch
                    )
                    canvas.painter.fillRect(bar, QColor(colours.get(row.title, look.muted)))
                    where = (bar.right() + 5, bar.center().y())
                    canvas.text(number(value, 3), *where, anchor=(0, 0.5), size=size - 1)


class DirectView(Panel):
    name, title = "direct-methods", "Direct methods"
    stands_alone = True

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.study: Study[list[Comparison]] = Study(self.view_state, self)
        self.study.advanced.connect(self.catch_up)
        self.plot = BarsPlot(self.view_state, self.study)
        self.numbers = TableView(self.view_state, "The methods compared", digits=5)
        self.compare = button("Compare", "Run and time every method (.)", lambda: self.advance(1))
        self.compare.setProperty("role", "main")
        figure = self.chooser(_FIGURE, "What the first bars show", lambda: {f: f for f in _FIGURES})
        self.lay_out(
            {self.plot: 1}, [figure, self.copier(self.numbers)], self.compare, self.numbers, 120
        )

    @staticmethod
    def applies(result: Result) -> bool:
        return result.setup.problem.system is not None

    @staticmethod
    def report_title(result: Result) -> str:
        return "Direct methods and timings"

    def caption(self) -> str:
        return method_tables.timing_method(self.study.value or []) if self.table() else ""

    def table(self) -> Table | None:
        current = self.study.is_about(_about(self.view_state.result))
        return (
            method_tables.methods_table(self.study.value) if current and self.study.value else None
        )

    def prepare_for_export(self) -> None:
        if not self.study.is_about(_about(self.view_state.result)):
            self._compare()

    def advance(self, steps: int) -> None:
        self.view_state.wants_step.emit(self.view_state.step)  # playing would disturb the timings
        self._compare()

    def footnote(self) -> str:
        return "The spread is their standard deviation. Timed runs record nothing."

    def follow_result(self) -> None:
        super().follow_result()
        table = self.table() or Table([], [])
        self.numbers.present(table)
        self.numbers.setMaximumHeight(self.numbers.height_for(len(table.rows) + 1))
        if self.view_state.is_on(_AT_ONCE) and self.applies(self.view_state.result):
            self.prepare_for_export()

    def has_numbers(self) -> bool:
        return self.table() is not None

    def _compare(self) -> None:
        result = self.view_state.result

        def work(progress: Progress) -> Iterator[list[Comparison]]:
            # All at the end: painting each row as it came would disturb the timing of the next.
            yield list(comparison.compare_methods(result, progress))

        self.study.start(_about(result), work)
        self.plot.refresh()
