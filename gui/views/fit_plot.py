"""This module plots the data, the exact fit and each solver's fit so far."""

import numpy as np
from PySide6.QtCore import QPointF
from PySide6.QtGui import QContextMenuEvent, QMouseEvent
from typing_extensions import override

from descent_lab.core.basics.arrays import Array, Indices
from descent_lab.core.basics.language import tr
from descent_lab.core.problems.linear.edits import Edit
from descent_lab.core.problems.linear.fit import Fit
from descent_lab.core.problems.problem import required
from descent_lab.gui.model.session import Session
from descent_lab.gui.plotting.frame import Frame
from descent_lab.gui.plotting.images import MAX_POINTS, draw_data
from descent_lab.gui.plotting.layer import Layer
from descent_lab.gui.plotting.legend import Key, draw_legend
from descent_lab.gui.plotting.markers import DOT, STAR
from descent_lab.gui.plotting.plot import Plot, Scales
from descent_lab.gui.plotting.runs import gliding_x, styled_runs
from descent_lab.gui.plotting.scales import Scale
from descent_lab.gui.plotting.strokes import DASHED
from descent_lab.gui.style.look import mix

RESIDUALS = "residuals"
MAX_MOVING_ROWS = 200
"""So many of each solver's predictions can be moved in every frame."""
_REACH = 9


def _sampled_rows(count: int) -> Indices:
    return np.linspace(0, count - 1, min(count, MAX_MOVING_ROWS)).round().astype(np.intp)


class FitPlot(Plot):
    """With one predictor, this plots b against it. With several, the prediction against b."""

    def __init__(self, session: Session) -> None:
        super().__init__(session.view_state, tr("The data and the fit"))
        self._session = session
        self._held_row, self._pressed = 0, QPointF()

    @property
    def _fit(self) -> Fit:
        return required(self.view_state.problem.fit)

    @property
    def _shows_residuals(self) -> bool:
        return self.view_state.is_on(RESIDUALS)

    def _points(self) -> tuple[Array, Array]:
        fit = self._fit
        if fit.data.predictor is None:
            return self._against_prediction(fit.system.b, fit.predicted)
        return fit.data.predictor, fit.residuals if self._shows_residuals else fit.system.b

    def _against_prediction(self, b: Array, predicted: Array) -> tuple[Array, Array]:
        return (predicted, b - predicted) if self._shows_residuals else (b, predicted)

    @override
    def scales(self) -> Scales:
        data = self._fit.data
        across, up = data.predictor_name, data.target_name
        if data.predictor is None:
            up = tr("predicted {name}", name=data.target_name)
            across = up if self._shows_residuals else tr("observed {name}", name=data.target_name)
        if self._shows_residuals:
            up = tr("residual")
        xs, ys = self._points()
        return (
            Scale.around([xs.min(), xs.max()], 0.1, label=across),
            Scale.around([ys.min(), ys.max()], 0.1, label=up),
        )

    @override
    def draw_still(self, layer: Layer) -> None:
        fit, look, (xs, ys) = self._fit, layer.look, self._points()
        if fit.data.predictor is None:
            ends = layer.frame.x.spaced(2)
            layer.line(ends, 0 if self._shows_residuals else ends, look.muted, 1.2)
            if len(xs) <= MAX_MOVING_ROWS:
                layer.points(xs, ys, look.ink, 6.5 if len(xs) <= 60 else 4.5, STAR)
            else:
                draw_data(layer, xs, ys, look.ink)
            return
        if len(xs) <= MAX_POINTS:
            layer.segments((xs, ys), (xs, ys - fit.residuals), mix(look.paper, look.muted, 0.7))
        draw_data(layer, xs, ys, look.muted)

    @override
    def draw_moving(self, layer: Layer) -> None:
        if self._fit.data.predictor is None:
            self._draw_predictions(layer)
        else:
            self._draw_curves(layer)

    def _draw_predictions(self, layer: Layer) -> None:
        """Draw them hollow, so as not to pass for data."""
        system = self._fit.system
        rows = _sampled_rows(len(system.b))
        for run in styled_runs(self.view_state, layer.look):
            predicted = np.asarray(system.a[rows] @ gliding_x(self.view_state, run.entry))
            xs, ys = self._against_prediction(system.b[rows], predicted)
            layer.points(xs, ys, "", 0.6 * run.radius, run.symbol, edge=run.colour)

    def _draw_curves(self, layer: Layer) -> None:
        """Draw the exact fit dashed and on top, so that it shows where a solver has reached it."""
        fit, look, frame = self._fit, layer.look, layer.frame
        xs, exact = frame.x.spaced(160), fit.system.exact.x
        rows, origin = fit.rows_for(xs), exact if self._shows_residuals else 0

        def mark(ys: Array, place: int, colour: str, radius: float, symbol: str) -> None:
            """Near an end of the curve, a symbol won't pass for one of the data."""
            in_view = np.flatnonzero(frame.holds(frame.place(xs, ys)))
            for index in in_view[place:][:1]:
                layer.marker(xs[index], ys[index], colour, radius, symbol, look.paper)

        for run in styled_runs(self.view_state, look):
            ys = rows @ (gliding_x(self.view_state, run.entry) - origin)
            layer.line(xs, ys, run.colour, run.width + 0.4)
            mark(
                ys,
                2 + 3 * self.view_state.result.entries.index(run.entry),
                run.colour,
                4.5,
                run.symbol,
            )
        ys = rows @ (exact - origin)
        layer.line(xs, ys, look.ink, 1.4, DASHED)
        mark(ys, -5, look.ink, 10, STAR)
        data = tr("its residuals") if self._shows_residuals else tr("data")
        keys = [Key(tr("exact fit"), look.ink, STAR, DASHED), Key(data, look.muted, DOT)]
        points = np.array([values[_sampled_rows(len(values))] for values in self._points()])
        draw_legend(layer, keys, clear_of=np.hstack([points, [xs, ys]]))

    def _is_editable(self) -> bool:
        return self._fit.data.predictor is not None and not self._shows_residuals

    def _row_at(self, frame: Frame, where: QPointF) -> int | None:
        if not self._is_editable():
            return None
        distances = np.hypot(*(frame.place(*self._points()) - (where.x(), where.y())).T)
        nearest = int(distances.argmin())
        is_near = distances[nearest] < _REACH * self.view_state.look.scale
        return self._fit.row_of(nearest) if is_near else None

    def _edit(self, edit: Edit, gesture: object = None) -> None:
        experiment = self._session.experiment
        if data := experiment.source.data:
            self._session.edit(experiment.with_data(data.with_edit(edit)), gesture)

    @override
    def press(self, frame: Frame, where: QPointF) -> bool:
        row = self._row_at(frame, where)
        self._held_row, self._pressed = row or 0, where
        return row is not None

    @override
    def drag(self, frame: Frame, where: QPointF, gesture: object) -> None:
        if where != self._pressed:  # a mere click must not round the point's values
            self._edit(Edit(self._held_row, frame.round_values_at(where)), gesture)

    @override
    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if self._is_editable() and self.shown and self.shown.rect.contains(event.position()):
            self._edit(Edit(self._fit.next_row, self.shown.round_values_at(event.position())))
        else:
            super().mouseDoubleClickEvent(event)

    @override
    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        if self.shown and (row := self._row_at(self.shown, QPointF(event.pos()))) is not None:
            self._edit(Edit(row))
