"""Shows the fit over its regression statistics."""

import re
from collections.abc import Iterator

from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QLineEdit
from typing_extensions import override

from descent_lab.core.basics.errors import InputError
from descent_lab.core.basics.language import tr, tr_lazy, trn
from descent_lab.core.basics.progress import Progress
from descent_lab.core.problems.problem import required
from descent_lab.core.references.fit import Fit
from descent_lab.core.reporting import fit_statistics
from descent_lab.core.reporting.tables import Table
from descent_lab.core.running.results import Result
from descent_lab.gui.model.session import Session
from descent_lab.gui.model.view_state import Study
from descent_lab.gui.views.fit_plot import MAX_MOVING_ROWS, RESIDUALS, FitPlot
from descent_lab.gui.views.panel import Panel
from descent_lab.gui.widgets.basic import described, label, say
from descent_lab.gui.widgets.layouts import column, holding, row
from descent_lab.gui.widgets.table import TableView

_NAMED_INPUTS = 4
_CORRELATIONS = "correlations"


class FitView(Panel):
    """Offers the plot of the fit, the table of estimates, and a prediction."""

    name, title = "fit", tr_lazy("Fit")

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.plot = FitPlot(session)
        self._study: Study[str] = Study(self.view_state, self)
        self._study.advanced.connect(self.catch_up)
        self.numbers = TableView(self.view_state, tr("Regression estimates"), digits=6, fewest=3)
        self.overall, self.prediction = label(wrap=True), label(role="muted", wrap=True)
        self.query = described(QLineEdit(), tr("Predict at"), tr("Type the predictors' values."))
        self.query.setMaximumWidth(170)
        self.query.textChanged.connect(self.catch_up)
        asking = row(label(tr("Predict at"), "muted"), self.query, self.prediction, spacing=10)
        asking.setStretchFactor(self.prediction, 1)
        statistics = holding(column(self.numbers, self.overall, asking, spacing=3))
        self.band = self.toggle_of(
            lambda: self.plot.band_switch,
            "95 %",
            tr("Show the confidence intervals, and shade the fit's confidence band."),
        )
        self.correlations = self.toggle(
            _CORRELATIONS, tr("Correlations"), tr("List how the estimates' errors go together.")
        )
        options = [
            self.band,
            self.toggle(RESIDUALS, tr("Residuals"), tr("Plot what the fit of x* leaves over.")),
            self.correlations,
            self.copier(self.numbers),
        ]
        self.lay_out({self.plot: 1}, options, under=statistics, under_share=0)

    @property
    def _fit(self) -> Fit:
        return required(self.view_state.result.setup.fit)

    @staticmethod
    @override
    def report_title(result: Result) -> str:
        fit = result.setup.fit
        return tr("The estimates") if fit and fit.design.is_model and fit.has_minimum else ""

    @override
    def caption(self) -> str:
        if self._fit.data.predictor is not None:
            return ""
        if self.view_state.problem.classifier and not self.view_state.is_on(RESIDUALS):
            return tr("Dashed: the exact fit. Hollow: the solvers'.")
        if self.view_state.problem.curve:
            return tr("Uncoloured marks are the best fit found, and hollow marks the solvers'.")
        if len(self._fit.data.b) <= MAX_MOVING_ROWS:
            return tr("Stars are the exact fit, and hollow marks the solvers'.")
        return trn(
            "Uncoloured dots are the exact fit. Hollow marks are the solvers', on {count} row.",
            "Uncoloured dots are the exact fit. Hollow marks are the solvers', on {count} rows.",
            MAX_MOVING_ROWS,
        )

    @override
    def hint(self) -> str:
        if not self.plot.is_editable():
            return ""
        return tr("Drag a point. Double-click adds, right-click removes.")

    def _figures(self) -> str | None:
        """Return the fit's overall figures, once the worker has all its statistics."""
        fit = self._fit

        def work(progress: Progress) -> Iterator[str]:
            progress(tr("Working out the statistics"), None)
            _ = fit.statistics and fit.intervals(progress)  # the table's slowest part
            yield fit_statistics.fit_figures(fit)

        return self._study.get(fit, work)

    @override
    def prepare_for_export(self) -> None:
        self._figures()

    @override
    def table(self) -> Table | None:
        return None if self._figures() is None else fit_statistics.estimates_table(self._fit)

    @override
    def footnote(self) -> str:
        return self._figures() or ""

    @override
    def has_numbers(self) -> bool:
        return self.applies(self.view_state.result) and self._fit.has_minimum

    def _make_room(self) -> None:
        rows = max(2, round(self.height() / self.view_state.look.scale) // 100)
        rows = min(rows, self.view_state.problem.size)
        self.numbers.setFixedHeight(self.numbers.height_for(rows) + 2)

    @override
    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._make_room()

    @override
    def follow_result(self) -> None:
        super().follow_result()
        if not self.applies(self.view_state.result):
            return
        fit, found = self._fit, self._figures()
        self.band.setVisible(fit.has_statistics)
        self.correlations.setVisible(fit.has_statistics and fit.data.typed_model is not None)
        self._make_room()
        self.overall.setEnabled(found is not None)
        self.numbers.setEnabled(found is not None)
        if found is None:
            return
        # There is no room for both.
        is_on = self.plot.shows_band
        table = fit_statistics.estimates_table(fit, tests=not is_on, intervals=is_on)
        if fit.data.typed_model and self.view_state.is_on(_CORRELATIONS):
            table = fit_statistics.correlations_table(fit) or table
        self.numbers.present(table)
        # No line may break between a name and its figure.
        say(self.overall, re.sub(r"(?<=\S) (?=\S)", "\xa0", found))
        names = (
            fit.design.inputs
            if len(fit.design.inputs) <= _NAMED_INPUTS
            else (*fit.design.inputs[:_NAMED_INPUTS], "…")
        )
        self.query.setPlaceholderText(", ".join(names))
        try:
            asked = self.query.text().strip()
            said = asked and fit_statistics.prediction(fit, asked)
            self.prediction.setText(said.replace("± ", "±\xa0").replace(" %", "\xa0%"))
        except InputError as error:
            self.prediction.setText(str(error))
