"""The data, the exact fit and each solver's fit so far, with the regression statistics."""

import re
from collections.abc import Iterator

import numpy as np
from PySide6.QtCore import QPointF
from PySide6.QtGui import QContextMenuEvent, QMouseEvent, QResizeEvent
from PySide6.QtWidgets import QLineEdit

from descent_lab.core.basics.arrays import Array
from descent_lab.core.basics.errors import InputError
from descent_lab.core.basics.progress import Progress
from descent_lab.core.exact.regression import Regression
from descent_lab.core.problems.linear.edits import Edit
from descent_lab.core.problems.problem import required
from descent_lab.core.reporting import fit_statistics
from descent_lab.core.reporting.tables import Table
from descent_lab.core.running.results import Result
from descent_lab.gui.model.session import Session
from descent_lab.gui.model.view_state import Study
from descent_lab.gui.plotting.annotations import draw_label
from descent_lab.gui.plotting.axes import Axis
from descent_lab.gui.plotting.canvas import DASHED, Canvas
from descent_lab.gui.plotting.plot import Plot
from descent_lab.gui.plotting.scatter import FEW, draw_points, spread_out
from descent_lab.gui.style.look import mix
from descent_lab.gui.views.panel import Panel
from descent_lab.gui.views.solution import gliding_x
from descent_lab.gui.widgets.basic import column, described, holding, label, row, say
from descent_lab.gui.widgets.table import TableView

_RESIDUALS = "residuals"
_REACH = 9


class FitPlot(Plot):
    """With one predictor, b against it. With several, the prediction against b."""

    def __init__(self, session: Session) -> None:
        super().__init__(session.view_state, "The data and the fit")
        self._session = session
        self._held, self._pressed = 0, QPointF()

    def _points(self) -> tuple[Array, Array]:
        fit, residuals = (
            required(self.view_state.problem.fit),
            self.view_state.is_on(_RESIDUALS),
        )
        if (predictor := fit.data.predictor) is not None:
            return predictor, fit.residuals if residuals else fit.system.b
        return (fit.predicted, fit.residuals) if residuals else (fit.system.b, fit.predicted)

    def axes(self) -> tuple[Axis, Axis]:
        data, residuals = (
            required(self.view_state.problem.fit).data,
            self.view_state.is_on(_RESIDUALS),
        )
        predicted = f"predicted {data.target_name}"
        names = [data.predictor_name, data.target_name]
        if data.predictor is None:
            names = [predicted if residuals else f"observed {data.target_name}", predicted]
        if residuals:
            names[1] = "residual"
        across, up = (
            Axis.around([values.min(), values.max()], 0.1, label=name)
            for values, name in zip(self._points(), names, strict=True)
        )
        return across, up

    def _fit_line(self, canvas: Canvas, x: Array) -> Array:
        """For coefficients as the solvers have them."""
        fit, places = (
            required(self.view_state.problem.fit),
            np.linspace(canvas.x.low, canvas.x.high, 160),
        )
        if self.view_state.is_on(_RESIDUALS):
            x = x - fit.system.exact.x
        return canvas.place(places, fit.rows_for(places) @ x)

    def _draw_data(self, canvas: Canvas) -> None:
        fit, look, (xs, ys) = required(self.view_state.problem.fit), canvas.look, self._points()
        with canvas.within(canvas.frame):
            if fit.data.predictor is None:
                ends = np.array([canvas.x.low, canvas.x.high])
                perfect = canvas.place(ends, ends * (not self.view_state.is_on(_RESIDUALS)))
                canvas.line(perfect, look.muted, 1.2, DASHED)
                draw_points(canvas, xs, ys, look.ink)
                return
            if len(xs) <= FEW:
                sticks = np.stack([canvas.place(xs, ys), canvas.place(xs, ys - fit.residuals)], 1)
                canvas.segments(sticks, mix(look.paper, look.muted, 0.7))
            draw_points(canvas, xs, ys, look.muted)
            line = self._fit_line(canvas, fit.system.exact.x)
            canvas.line(line, look.ink)
            draw_label(canvas, "exact fit", line[2 * len(line) // 3], gap=18)

    def draw_live(self, canvas: Canvas) -> None:
        view_state, fit = self.view_state, required(self.view_state.problem.fit)
        canvas.layer("data", (fit, view_state.is_on(_RESIDUALS)), self._draw_data)
        with canvas.within(canvas.frame):
            for place, entry in enumerate(view_state.result.entries):
                x, colour = gliding_x(view_state, entry), entry.run.colour
                if fit.data.predictor is not None:
                    line = self._fit_line(canvas, x)
                    canvas.line(line, canvas.look.colour(colour))
                    # At its end, where the marker won't pass for one of the data.
                    inside = line[
                        (line[:, 1] > canvas.frame.top()) & (line[:, 1] < canvas.frame.bottom())
                    ]
                    canvas.run_marks(inside[2 + 3 * place :][:1], colour, 4.5)
                else:
                    rows = spread_out(len(fit.data.b))
                    b, predicted = fit.system.b[rows], fit.system.a[rows] @ x
                    pair = (
                        (predicted, b - predicted)
                        if view_state.is_on(_RESIDUALS)
                        else (b, predicted)
                    )
                    canvas.run_marks(canvas.place(*pair), colour, 2.6, ringed=False)

    def _is_editable(self) -> bool:
        return required(
            self.view_state.problem.fit
        ).data.predictor is not None and not self.view_state.is_on(_RESIDUALS)

    def _row_at(self, canvas: Canvas, where: QPointF) -> int | None:
        if not self._is_editable():
            return None
        distances = np.hypot(*(canvas.place(*self._points()) - (where.x(), where.y())).T)
        nearest = int(distances.argmin())
        near = distances[nearest] < _REACH * canvas.look.scale
        return required(self.view_state.problem.fit).row_of(nearest) if near else None

    def _edit(self, edit: Edit, gesture: object = None) -> None:
        experiment = self._session.experiment
        if data := experiment.source.data:
            self._session.edit(experiment.with_data(data.with_edit(edit)), gesture)

    def press(self, canvas: Canvas, where: QPointF) -> bool:
        row = self._row_at(canvas, where)
        self._held, self._pressed = row or 0, where
        return row is not None

    def drag(self, canvas: Canvas, where: QPointF, gesture: object) -> None:
        if where != self._pressed:  # a mere click must not round the point's values
            self._edit(Edit(self._held, canvas.round_values_at(where)), gesture)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if self._is_editable() and self.shown and self.shown.frame.contains(event.position()):
            place = self.shown.round_values_at(event.position())
            self._edit(Edit(required(self.view_state.problem.fit).next_row, place))
        else:
            super().mouseDoubleClickEvent(event)

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        if self.shown and (row := self._row_at(self.shown, QPointF(event.pos()))) is not None:
            self._edit(Edit(row))


class FitView(Panel):
    name, title = "fit", "Fit"

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.plot = FitPlot(session)
        self._study: Study[Regression] = Study(self.view_state, self)
        self._study.advanced.connect(self.catch_up)
        self.numbers = TableView(self.view_state, "Regression estimates", digits=6, fewest=3)
        self.overall, self.prediction = label(wrap=True), label(role="muted", wrap=True)
        self.query = described(QLineEdit(), "Predict at", "Type the predictors' values.")
        self.query.setMaximumWidth(170)
        self.query.textChanged.connect(self.catch_up)
        asking = row(label("Predict at", "muted"), self.query, self.prediction, spacing=10)
        asking.setStretchFactor(self.prediction, 1)
        statistics = holding(column(self.numbers, self.overall, asking, spacing=3))
        residuals = self.toggle(_RESIDUALS, "Residuals", "Plot what the exact fit leaves over.")
        self.lay_out(
            {self.plot: 1}, [residuals, self.copier(self.numbers)], under=statistics, under_share=0
        )

    @staticmethod
    def applies(result: Result) -> bool:
        return result.setup.problem.fit is not None

    @staticmethod
    def leads(result: Result) -> bool:
        return (fit := result.setup.problem.fit) is not None and fit.is_model

    @staticmethod
    def report_title(result: Result) -> str:
        return "Regression" if FitView.leads(result) else ""

    def caption(self) -> str:
        fit = required(self.view_state.problem.fit)
        if fit.data.predictor is not None:
            return ""
        sampled = len(spread_out(len(fit.data.b)))
        return "Uncoloured dots are the exact fit." + f" Solvers show {sampled} rows." * (
            sampled < len(fit.data.b)
        )

    def hint(self) -> str:
        single = required(self.view_state.problem.fit).data.predictor is not None
        return "Drag a point. Double-click adds, right-click removes." if single else ""

    def _regression(self) -> Regression | None:
        fit = required(self.view_state.problem.fit)

        def work(progress: Progress) -> Iterator[Regression]:
            progress("Working out the statistics", None)
            yield fit.regression

        return self._study.get(fit, work)

    def prepare_for_export(self) -> None:
        self._regression()

    def table(self) -> Table | None:
        found = self._regression()
        return (
            fit_statistics.estimates_table(required(self.view_state.problem.fit), found)
            if found
            else None
        )

    def footnote(self) -> str:
        found = self._regression()
        return fit_statistics.overall(found) if found else ""

    def _make_room(self) -> None:
        rows = max(2, round(self.height() / self.view_state.look.scale) // 100)
        rows = min(rows, self.view_state.result.setup.problem.size)
        self.numbers.setFixedHeight(self.numbers.height_for(rows) + 2)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._make_room()

    def follow_result(self) -> None:
        super().follow_result()
        if not self.applies(self.view_state.result):
            return
        fit = required(self.view_state.problem.fit)
        self._make_room()
        if (found := self._regression()) is None:
            self.overall.setEnabled(False)
            self.numbers.setEnabled(False)
            return
        self.overall.setEnabled(True)
        self.numbers.setEnabled(True)
        self.numbers.present(fit_statistics.estimates_table(fit, found))
        # No line may break between a name and its figure.
        say(self.overall, re.sub(r"(?<=\S) (?=\S)", "\xa0", fit_statistics.overall(found)))
        self.query.setPlaceholderText(", ".join(fit.inputs[:4]) + ", …" * (len(fit.inputs) > 4))
        try:
            asked = self.query.text().strip()
            self.prediction.setText(asked and fit_statistics.prediction(fit, found, asked))
        except InputError as error:
            self.prediction.setText(str(error))
