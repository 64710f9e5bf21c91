"""Sets the direct methods and the runs side by side: how accurate, and how fast."""

from collections.abc import Callable, Iterator

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QFontMetricsF
from typing_extensions import override

from descent_lab.core.analysis import comparison
from descent_lab.core.basics.arrays import Array, dense
from descent_lab.core.basics.errors import Progress
from descent_lab.core.basics.language import paragraph, tr, tr_lazy
from descent_lab.core.basics.notation import number
from descent_lab.core.exact.comparison import Comparison
from descent_lab.core.exact.walkthrough import MAX_COLUMNS, MAX_ROWS, display
from descent_lab.core.problems.problem import required
from descent_lab.core.reporting import method_tables
from descent_lab.core.reporting.tables import Table
from descent_lab.core.running.results import Result
from descent_lab.gui.model.session import Session
from descent_lab.gui.model.view_state import ViewState
from descent_lab.gui.plotting.layer import Layer
from descent_lab.gui.plotting.plot import StudyPlot
from descent_lab.gui.plotting.scales import LogScale
from descent_lab.gui.style.look import mix
from descent_lab.gui.style.shorten import shorten_distinctly
from descent_lab.gui.views.direct_steps import draw_matrices
from descent_lab.gui.views.panel import Panel
from descent_lab.gui.widgets.basic import button, with_keys
from descent_lab.gui.widgets.table import TableView

_FIGURES: dict[str, Callable[[Comparison], float]] = {
    "‖x − x*‖": lambda found: found.distance,
    "‖Ax − b‖": lambda found: found.residual_norm,
    "‖Aᵀr‖": lambda found: found.gradient_norm,
    "‖QᵀQ − I‖": lambda found: found.orthogonality_loss,
}
_FIGURE, _AT_ONCE = "direct-figure", "compare-at-once"
_MATRIX, _MATRIX_SHARE = "show-matrix", 0.42
_ELIDED = Qt.TextElideMode.ElideRight


def _is_small(view_state: ViewState) -> bool:
    system = view_state.problem.system
    return system is not None and system.a.shape[0] <= MAX_ROWS and system.a.shape[1] <= MAX_COLUMNS


def _shows_matrix(view_state: ViewState) -> bool:
    return view_state.is_on(_MATRIX) and _is_small(view_state)


_QUICK_WORK = 2 * 10**6
"""Past this m·n·min(m, n) the timings take seconds, so the report has them only if on show."""


def _bar_shares(values: list[float]) -> Array:
    """Return the bars' lengths on a log scale, where the longest is 1 and the shortest shows."""
    scale = LogScale.around(values, 0)
    scale = LogScale(scale.low - max(0.5, 0.08 * scale.span), scale.high)
    shares: Array = np.nan_to_num(scale.fraction(np.array(values)), posinf=0, neginf=0)
    return shares


class BarsPlot(StudyPlot[list[Comparison]]):
    """Gives each method a row, with one bar for its accuracy and one for its time."""

    follows_step = False

    @property
    def _subject(self) -> object:
        """All that a comparison depends on."""
        result = self.view_state.result
        return result.setup.problem, [(entry.trace, entry.label) for entry in result.entries]

    @property
    def is_current(self) -> bool:
        return self.study.is_about(self._subject)

    def compare(self) -> None:
        result = self.view_state.result

        def work(progress: Progress) -> Iterator[list[Comparison]]:
            # All at the end: painting each row as it came would disturb the timing of the next.
            yield list(comparison.compare_methods(result, progress))

        self.study.start(self._subject, work)
        self.refresh()

    @override
    def placeholder_text(self) -> str:
        if not self.is_current:
            return tr("Press Compare, or the . key, to run and time every direct method.")
        return "" if self.study.value else self.study.placeholder_text

    @override
    def draw_still(self, layer: Layer) -> None:
        rows, look, rect = self.found, layer.look, layer.frame.rect
        pitch = min(30 * look.scale, (rect.height() - 22 * look.scale) / len(rows))
        size, titles = min(12, pitch / look.scale - 2), [str(row.title) for row in rows]
        middles = 22 * look.scale + pitch * (np.arange(len(rows)) + 0.5)
        left = min(max(layer.text_width(title, size) for title in titles) + 12, 0.4 * rect.width())
        shows_matrix = _shows_matrix(self.view_state)
        beside = rect.adjusted((1 - _MATRIX_SHARE) * rect.width(), 0, 0, 0)
        room = (beside.left() if shows_matrix else rect.width()) - left
        metrics, width = QFontMetricsF(look.font(size)), room if shows_matrix else room / 2
        broken = [y + pitch / 2 for row, y in zip(rows, middles, strict=True) if row.breakdown]
        is_cramped = any(metrics.horizontalAdvance(str(row.breakdown)) > room for row in rows)
        if broken and is_cramped and broken[-1] < 0.6 * rect.height():
            beside.setTop(broken[-1])  # the matrices make way for the reasons
            room = rect.width() - left
        short_titles = shorten_distinctly(titles, metrics, left - 10)
        for row, title, y in zip(rows, short_titles, middles, strict=True):
            layer.text(title, left - 10, y, anchor=(1, 0.5), size=size)
            if row.breakdown:
                reason = metrics.elidedText(str(row.breakdown), _ELIDED, room - 12)
                end = left + max(width - 24, metrics.horizontalAdvance(reason) + 12)
                rise = 0.42 * pitch
                layer.box((left, end), (y - rise, y + rise), mix(look.paper, look.alarm, 0.16))
                layer.text(reason, left + 6, y, look.alarm, (0, 0.5), size)
        colours = {e.label: look.colour(e.run.colour) for e in self.view_state.result.entries}
        figure = self.view_state.chosen(_FIGURE, _FIGURES)
        bars = [(left, figure, [_FIGURES[figure](row) for row in rows])]
        if shows_matrix:
            a = dense(required(self.view_state.problem.system).a)
            draw_matrices(layer, beside, [display("A", a), display("AᵀA", a.T @ a)], 24)
        else:
            times = [1e3 * row.timing.mean for row in rows]
            bars.append((left + width, tr("mean time, ms"), times))
        for x, heading, values in bars:
            layer.text(tr("{figure}  (log)", figure=heading), x, 3, look.muted, (0, 0), 11)
            failure = [1.0] if broken and x == left else []  # beside it, 10⁻¹⁵ is a short bar
            ends = x + _bar_shares(values + failure)[: len(rows)] * (width - 95 * look.scale)
            for row, y, end, value in zip(rows, middles, ends, values, strict=True):
                if not row.breakdown:
                    colour = colours.get(str(row.title), look.muted)
                    layer.box((x, end), (y - 0.3 * pitch, y + 0.3 * pitch), colour)
                    layer.text(number(value, 3), end + 5, y, anchor=(0, 0.5), size=size - 1)


class DirectView(Panel):
    """Runs and times every direct method when it is asked to."""

    name, title = "direct-methods", tr_lazy("Direct methods")
    stands_alone = True
    shows_runs = False

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.plot = BarsPlot(self.view_state, tr("The accuracy and the time of each method"))
        self.plot.study.advanced.connect(self.catch_up)
        self.numbers = TableView(self.view_state, tr("The methods compared"), digits=5)
        tip = with_keys(tr("Run and time every method"), ".")
        self.compare = button(tr("Compare"), tip, lambda: self.advance(1))
        self.compare.setProperty("role", "main")
        matrix = self.toggle(_MATRIX, "A", tr("Show A and AᵀA in place of the times."))
        self.show_if(matrix, lambda: _is_small(self.view_state))
        options = [
            matrix,
            self.chooser(_FIGURE, tr("What the first bars show"), lambda: {f: f for f in _FIGURES}),
            self.copier(self.numbers),
        ]
        self.lay_out({self.plot: 1}, options, self.compare, self.numbers, under_share=120)

    @staticmethod
    @override
    def report_title(result: Result) -> str:
        rows, columns = required(result.setup.problem.system).a.shape
        is_quick = rows * columns * min(rows, columns) <= _QUICK_WORK
        return tr("Direct methods and timings") if is_quick else ""

    @override
    def caption(self) -> str:
        is_timed = self.table() and not _shows_matrix(self.view_state)
        return method_tables.timing_method(self.plot.found) if is_timed else ""

    @override
    def table(self) -> Table | None:
        found = self.plot.study.value
        return method_tables.methods_table(found) if found and self.plot.is_current else None

    @override
    def prepare_for_export(self) -> None:
        if not self.plot.is_current:
            self.plot.compare()

    @override
    def advance(self, steps: int) -> None:
        self.view_state.wants_step.emit(self.view_state.step)  # playing would disturb the timings
        self.plot.compare()

    @override
    def footnote(self) -> str:
        spread = tr("The spread is their standard deviation. Timed runs record nothing.")
        return paragraph([method_tables.timing_method(self.plot.found), spread])

    @override
    def follow_result(self) -> None:
        super().follow_result()
        table = self.table() or Table([], [])
        self.numbers.present(table)
        self.numbers.setMaximumHeight(self.numbers.height_for(len(table.rows) + 1))
        if self.view_state.is_on(_AT_ONCE) and self.applies(self.view_state.result):
            self.prepare_for_export()

    @override
    def has_numbers(self) -> bool:
        is_slide = self.view_state.look.is_projected and _shows_matrix(self.view_state)
        return self.table() is not None and not is_slide
