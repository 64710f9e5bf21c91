"""Shows the fit over its statistics, and lets the mouse edit its measurements and its range."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from PySide6.QtCore import QPointF, Signal
from PySide6.QtGui import QContextMenuEvent, QMouseEvent, QResizeEvent
from PySide6.QtWidgets import QBoxLayout, QToolButton
from typing_extensions import override

from descent_lab.core.analysis.diagnostics import FAR, relative_error
from descent_lab.core.basics.errors import InputError, Progress
from descent_lab.core.basics.language import tr, tr_lazy, trn
from descent_lab.core.basics.settings import settings_of
from descent_lab.core.experiment.figure_format import BAND, RACE, FigureFormat, why_no_terms
from descent_lab.core.problems.problem import required
from descent_lab.core.references.fit import Fit
from descent_lab.core.reporting import fit_statistics
from descent_lab.core.reporting.tables import ColumnRows, Table
from descent_lab.core.running.results import Result
from descent_lab.core.sources.edits import Edit
from descent_lab.core.sources.fit_range import FitRange
from descent_lab.gui.model.session import Session
from descent_lab.gui.model.view_state import Study
from descent_lab.gui.plotting.chart import link_across
from descent_lab.gui.plotting.layer import Layer
from descent_lab.gui.plotting.plot import Plot
from descent_lab.gui.plotting.scales import Frame
from descent_lab.gui.plotting.strokes import translucent
from descent_lab.gui.views.fit_plot import LOG_X, LOG_Y, MAX_MOVING_ROWS, RESIDUALS, FitPlot
from descent_lab.gui.views.panel import Panel
from descent_lab.gui.widgets.basic import (
    STRETCH,
    LineEdit,
    column,
    described,
    holding,
    label,
    row,
    say,
    tool,
)
from descent_lab.gui.widgets.table import TableView

_MAX_DRAGGED_ROWS = 60
"""Among more, a drag that is meant to pan would too often catch a measurement."""
_REACH, _WOBBLE = 9, 4


class EditableFitPlot(FitPlot):
    ranged = Signal()
    """The drag that `is_ranging` waited for is over."""

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._session = session
        self.is_ranging = False
        """Whether the next drag chooses the stretch to fit."""
        self._stretch: list[float] = []
        self._held_row, self._held_x, self._pressed = 0, 0.0, QPointF()

    @override
    def draw_moving(self, layer: Layer) -> None:
        if self._stretch:
            shade = translucent(layer.look.colour(0), 0.18)
            low, high = layer.frame.y.spaced(2)
            layer.box((self._stretch[0], self._stretch[-1]), (low, high), shade)
        super().draw_moving(layer)

    def is_editable(self) -> bool:
        """Tell whether points can be removed."""
        data = self._fit.data
        is_curve = data.predictor is not None and data.is_editable and data.loss.is_of_residuals
        return is_curve and not self._shows_residuals

    def is_draggable(self) -> bool:
        """Tell whether a drag moves a point, and a double click adds one."""
        return self.is_editable() and len(self._fit.data.b) <= _MAX_DRAGGED_ROWS

    def _point_at(self, frame: Frame, where: QPointF) -> int | None:
        if not self.is_editable():
            return None
        distances = np.hypot(*(frame.place(*self._points()) - (where.x(), where.y())).T)
        nearest = int(distances.argmin())
        is_near = distances[nearest] < _REACH * self.view_state.look.scale
        return nearest if is_near else None

    def _edit(self, edit: Edit, gesture: object = None) -> None:
        experiment = self._session.experiment
        if data := experiment.data:
            self._session.edit(experiment.with_data(data.with_edit(edit)), gesture)

    @override
    def press(self, frame: Frame, where: QPointF) -> bool:
        if self.is_ranging:
            self._stretch, self._pressed = [frame.round_values_at(where)[0]], where
            return True
        if not self.is_draggable() or (point := self._point_at(frame, where)) is None:
            return False
        self._held_row, self._pressed = int(self._fit.data.edit_rows[point]), where
        self._held_x = float(self._points()[0][point])
        return True

    @override
    def drag(self, frame: Frame, where: QPointF, gesture: object) -> None:
        if self._stretch:
            self._stretch[1:] = [frame.round_values_at(where)[0]]
        elif where != self._pressed:  # a mere click must not round the point's values
            x, y = frame.round_values_at(where)
            is_upright = abs(where.x() - self._pressed.x()) < _WOBBLE
            self._edit(Edit(self._held_row, (self._held_x if is_upright else x, y)), gesture)

    @override
    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        super().mouseReleaseEvent(event)
        stretch, self._stretch = self._stretch, []
        if stretch and abs(event.position().x() - self._pressed.x()) > _REACH:
            self._session.edit(
                self._session.experiment.with_modifier(FitRange((min(stretch), max(stretch))))
            )
            self.ranged.emit()

    @override
    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if self.is_draggable() and self.shown and self.shown.rect.contains(event.position()):
            self._edit(Edit(self._fit.data.next_row, self.shown.round_values_at(event.position())))
        else:
            super().mouseDoubleClickEvent(event)

    @override
    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        if self.shown and (point := self._point_at(self.shown, QPointF(event.pos()))) is not None:
            self._edit(Edit(int(self._fit.data.edit_rows[point])))


_NAMED_INPUTS = 4
_CORRELATIONS = "correlations"
_WIDTH_FOR_TWO_ABREAST, _GUTTER, _HEIGHT_OF_FIGURES = 820, 24, 190
_QUICK = 10**6
"""A design with no more entries has its standard errors within a frame or two."""


class FitView(Panel):
    name, title = "fit", tr_lazy("Fit")

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.plot = EditableFitPlot(session)
        self.beneath = FitPlot(session, above=self.plot)
        link_across([self.plot, self.beneath])
        self._study: Study[str] = Study(self.view_state, self)
        self._study.advanced.connect(self.catch_up)
        self.numbers = TableView(self.view_state, tr("Regression estimates"), digits=6, fewest=3)
        self.overall, self.prediction = label(wrap=True), label(role="muted", wrap=True)
        self.query = described(LineEdit(), tr("Predict at"), tr("Type the predictors' values."))
        self.query.setMaximumWidth(170)
        self.query.textChanged.connect(self.catch_up)
        session.opened.connect(self.query.clear)
        self._asking = row(label(tr("Predict at"), "muted"), self.query, STRETCH, spacing=10)
        self._answering = row(self._asking, self.prediction, spacing=10)
        self._statistics = column(self.numbers, self.overall, self._answering, STRETCH, spacing=3)
        tip = tr("Watch the solvers find this fit.")
        self.race = self.checkable(tr("Race"), tip, self._flip_race, lambda: not self.is_fit_alone)
        tip = tr("Drag across the plot to fit only that stretch.")
        self.range = tool(tr("Range"), tip, self.catch_up)
        self.plot.ranged.connect(self.range.click)
        self.range.setCheckable(True)
        axes = {LOG_X: tr_lazy("Horizontal"), LOG_Y: tr_lazy("Vertical")}
        self.log = self.switch_menu(tr("Log axes"), axes, tr("Make an axis logarithmic."))
        self.parts = {key: self._part_toggle(key) for key in ("residuals", "terms")}
        tip = tr("Plot what the fit of x* leaves over.")
        self.residuals = self.toggle(RESIDUALS, tr("Residuals"), tip)
        tip = tr("Show the confidence intervals, and shade the fit's confidence band.")
        self.band = self.toggle(BAND, "95 %", tip, self.plot.has_band_by_default)
        self.correlations = self.toggle(
            _CORRELATIONS, tr("Correlations"), tr("List how the estimates' errors go together.")
        )
        options = [self.range, self.log, self.band, self.residuals, *self.parts.values()]
        options += [self.correlations, self.copier(self.numbers), self.race]
        plots: dict[Plot, int] = {self.plot: 5, self.beneath: 2}
        self.lay_out(plots, options, under=holding(self._statistics), under_share=0)
        self.show_if(self.beneath, lambda: self.is_fit_alone and self.view_state.figure.residuals)

    def _part_toggle(self, key: str) -> QToolButton:
        """Return a button for a part of the fit, which the screen and the figure share."""

        def flip() -> None:
            experiment = self.session.experiment
            flipped: dict[str, Any] = {key: not getattr(experiment.figure, key)}
            self.session.edit(replace(experiment, figure=replace(experiment.figure, **flipped)))

        spec = settings_of(FigureFormat)[key]
        return self.checkable(
            str(spec.label), str(spec.help), flip, lambda: getattr(self.view_state.figure, key)
        )

    def _flip_race(self) -> None:
        self.view_state.choose(RACE, "on" if self.is_fit_alone else "off")

    @property
    @override
    def is_fit_alone(self) -> bool:
        return not self.view_state.is_racing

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
        if self._fit.data.predictor is not None or self.is_fit_alone:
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
        if self.range.isChecked():
            return tr("Drag across the stretch to fit.")
        entry, result = self.view_state.selected, self.view_state.result
        is_tried = self.is_fit_alone and result.experiment.start != "default"
        if is_tried and entry and self.view_state.is_complete and relative_error(entry.trace) > FAR:
            return tr("From your start, {solver} misses this fit. See Race.", solver=entry.label)
        if not self.plot.is_draggable():
            return ""
        return tr("Drag a point. Double-click adds, right-click removes.")

    def _figures(self) -> str | None:
        """Return the fit's overall figures, once the worker has its intervals too."""
        fit = self._fit

        def work(progress: Progress) -> Iterator[str]:
            progress(tr("Working out the statistics"), None)
            if fit_statistics.shown_statistics(fit):
                fit.intervals(progress)  # the table's slowest part
            yield fit_statistics.fit_figures(fit)

        return self._study.get(fit, work)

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
        """Put the numbers beside a fit that has the room, where there is height for every row."""
        look, way = self.view_state.look, QBoxLayout.Direction
        is_beside = self.is_fit_alone and self.width() >= look.room_for(_WIDTH_FOR_TWO_ABREAST)
        width = self.numbers.width_for(6) + _GUTTER if is_beside else 0
        wanted = min(width / max(self.width(), 1), 0.52)
        self.put_numbers_beside(max(55, round(100 * wanted / (1 - wanted))) if is_beside else 0)
        self._statistics.setSpacing(10 if is_beside else 3)
        self._answering.setDirection(way.TopToBottom if is_beside else way.LeftToRight)
        self._answering.setStretchFactor(self.prediction, 0 if is_beside else 1)
        height = round(self.height() / look.scale)
        rows = (height - _HEIGHT_OF_FIGURES) // 22 if is_beside else height // 100
        rows = min(max(2, rows), len(self.numbers.table.rows))
        bar = self.numbers.horizontalScrollBar()
        self.numbers.setFixedHeight(
            self.numbers.height_for(rows) + 2 + (bar.sizeHint().height() if bar.maximum() else 0)
        )

    def _offer_options(self) -> None:
        view_state, fit, is_alone = self.view_state, self._fit, self.is_fit_alone
        self.band.setVisible(fit.has_statistics and fit_statistics.is_regression(fit.design))
        self.correlations.setVisible(fit.has_statistics and fit.data.typed_model is not None)
        self.race.setVisible((view_state.can_show_fit_alone and fit.design.is_model) or is_alone)
        self.residuals.setHidden(is_alone)
        self.log.setVisible(is_alone or view_state.is_on(LOG_X) or view_state.is_on(LOG_Y))
        self.parts["residuals"].setVisible(is_alone)
        self.parts["terms"].setVisible(is_alone and not why_no_terms(self, view_state.problem))
        has_range = is_alone or fit.data.out_of_range is not None
        self.range.setVisible(has_range and fit.data.predictor is not None)
        self.plot.is_ranging = self.range.isChecked() and not self.range.isHidden()

    def _estimates(self, has_intervals: bool) -> Table:
        """Return the table, with dots for the intervals until the worker has them."""
        fit, is_on = self._fit, self.plot.shows_band  # there is no room for both them and tests
        wants_correlations = fit.data.typed_model and self.view_state.is_on(_CORRELATIONS)
        if wants_correlations and (table := fit_statistics.correlations_table(fit)):
            return table
        if has_intervals or not (is_on and fit.is_profiled):
            return fit_statistics.estimates_table(fit, tests=not is_on, intervals=is_on)
        known = fit_statistics.estimates_table(fit, tests=False, intervals=False)
        headers = [*known.headers, tr("Lower 95 %"), tr("Upper 95 %")]
        return Table(headers, [[*cells, "…", "…"] for cells in known.rows])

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
        self._offer_options()
        if found is None and not fit.data.typed_model and len(fit.data.b) * len(fit.x) > _QUICK:
            columns = [fit.design.names, fit.design.reported(fit.x)]
            self.numbers.present(Table([tr("Term"), tr("Estimate")], ColumnRows(columns)))
            say(self.overall, self._study.placeholder_text)
            self.prediction.clear()
            self._make_room()
            return
        self.numbers.present(self._estimates(found is not None))
        self._make_room()
        found = fit_statistics.fit_figures(fit) if found is None else found
        # No line may break between a name and its figure.
        say(self.overall, re.sub(r"(?<=\S) (?=\S)", "\xa0", found))
        names = fit.design.inputs
        if len(names) > _NAMED_INPUTS:
            names = (*names[:_NAMED_INPUTS], "…")
        self.query.setPlaceholderText(", ".join(names))
        try:
            asked = self.query.text().strip()
            said = asked and fit_statistics.prediction(fit, asked)
            self.prediction.setText(said.replace("± ", "±\xa0").replace(" %", "\xa0%"))
        except InputError as error:
            self.prediction.setText(str(error))
