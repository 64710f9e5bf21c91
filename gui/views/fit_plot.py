"""Plots the data, the exact fit and each solver's fit so far."""

from typing import Any

import numpy as np
from typing_extensions import override

from descent_lab.core.basics.arrays import Array, Indices, Matrix
from descent_lab.core.basics.language import tr, trn
from descent_lab.core.experiment.figure_format import BAND, why_no_terms
from descent_lab.core.files.naming import excerpt
from descent_lab.core.formula.terms import summands
from descent_lab.core.problems.observations import Observations
from descent_lab.core.problems.problem import required
from descent_lab.core.references.fit import Fit
from descent_lab.core.reporting.fit_statistics import in_brief
from descent_lab.gui.model.session import Session
from descent_lab.gui.plotting.images import MAX_POINTS, draw_data, radius_among
from descent_lab.gui.plotting.layer import Layer
from descent_lab.gui.plotting.legend import Key, draw_legend
from descent_lab.gui.plotting.measurements import (
    draw_band,
    draw_error_bars,
    draw_level_at_zero,
    mark_log_axes,
)
from descent_lab.gui.plotting.plot import Plot, Scales
from descent_lab.gui.plotting.runs import gliding_x, named_values, objectives, spread, styled_runs
from descent_lab.gui.plotting.scales import BrokenLogScale, Frame, Scale
from descent_lab.gui.plotting.strokes import DASHED, DOT, SOLID, STAR, symbol_of
from descent_lab.gui.style.look import Look, mix

RESIDUALS, LOG_X, LOG_Y = "residuals", "fit-log-x", "fit-log-y"
MAX_MOVING_ROWS = 200
"""So many of each solver's predictions can be moved in every frame."""
_SAMPLES, _FINE, _FINEST = 160, 640, 2400
_MAX_NAMED_LEVELS = 12
_HELD_OUT = "d"


def _sampled_rows(count: int, most: int = MAX_MOVING_ROWS) -> Indices:
    return np.linspace(0, count - 1, min(count, most)).round().astype(np.intp)


class FitPlot(Plot):
    """With one predictor, this plots b against it. With several, the prediction against b.

    Two classes with several predictors are plotted against their log odds, around the sigmoid.
    """

    shows_iterates = True

    def __init__(self, session: Session, above: "FitPlot | None" = None) -> None:
        """With a plot `above` it, this one shows that one's residuals."""
        super().__init__(
            session.view_state, tr("Residuals") if above else tr("The data and the fit")
        )
        self._is_beneath = above is not None
        self._pair: list[Plot] = [self]
        if above:
            above._pair = self._pair = [above, self]
        self._keys: list[Key] = []
        """Those of what stands still, besides the data."""

    @property
    def _fit(self) -> Fit:
        return required(self.view_state.result.setup.fit)

    @property
    def _shows_residuals(self) -> bool:
        if not self.view_state.is_racing:
            return self._is_beneath
        return self.view_state.is_on(RESIDUALS) and self._fit.has_minimum

    @property
    def _is_asked_for(self) -> bool:
        """Tell whether a lesson is asking for the fit itself, so that only the data may show."""
        lesson, last = self.view_state.result.experiment, self.view_state.hidden_after
        asked = last is not None and lesson.stages and lesson.stages[lesson.stage].question
        return bool(asked and (asked.answer or "").startswith("exact."))

    @override
    def stack(self) -> list[Plot]:
        view_state = self.view_state
        is_stacked = view_state.figure.residuals and not view_state.is_racing
        return self._pair if is_stacked and self._fit.data.predictor is not None else [self]

    def has_band_by_default(self) -> bool:
        return self.view_state.problem.curve is not None

    @property
    def shows_band(self) -> bool:
        return self.view_state.is_on(BAND, self.has_band_by_default())

    @property
    def _has_band(self) -> bool:
        is_asked = self.shows_band and self._fit.data.predictor is not None and not self._is_beneath
        return is_asked and self._fit.statistics is not None

    @property
    def _levels(self) -> list[int]:
        """Return those that have rows, and so a curve. A model with no k[drug] has the one."""
        return [int(level) for level in np.flatnonzero(np.bincount(self._fit.data.level_of_row))]

    def _data_keys(self, look: Look) -> dict[int, Key]:
        """Return how each level's rows are drawn. In a race, colours are for the solvers."""
        if not (names := self._fit.data.level_names):
            return {0: Key(self._data_label(), look.muted, DOT)}
        if self.view_state.is_racing:
            return {i: Key(excerpt(names[i], 30), look.muted, symbol_of(i)) for i in self._levels}
        return {
            i: Key(excerpt(names[i], 30), look.colour(i), symbol_of(i), SOLID) for i in self._levels
        }

    def _points(self) -> tuple[Array, Array]:
        return self._placed(self._fit.data, self._fit.design.columns, self._fit.x)

    def _held_out_points(self) -> tuple[Array, Array]:
        fit = self._fit
        if fit.data.held_out is None:
            return np.empty(0), np.empty(0)
        return self._placed(fit.data.held_out, fit.design.held_out_columns, fit.x)

    def _placed(self, data: Observations, columns: Matrix, x: Array) -> tuple[Array, Array]:
        """Return where some rows lie on the plot, given the coefficients that predict them."""
        if data.predictor is not None and not self._shows_residuals:
            return data.predictor, data.b
        if self._is_by_log_odds:
            return self._fit.design.scores(columns, x), data.b
        predicted = self._fit.design.predictions(columns, x)
        if not self._shows_residuals:
            return data.b, predicted
        return predicted if data.predictor is None else data.predictor, data.b - predicted

    @property
    def _is_by_log_odds(self) -> bool:
        return self._is_b_across and not self._fit.data.loss.is_of_residuals

    @property
    def _is_b_across(self) -> bool:
        return self._fit.data.predictor is None and not self._shows_residuals

    @override
    def scales(self) -> Scales:
        fit, data = self._fit, self._fit.data
        across, up = (
            f"{name} ({data.units[name]})" if data.units.get(name) else name
            for name in (data.predictor_name, fit.design.predicted_name)
        )
        if self._is_by_log_odds:
            across = tr("log odds at x*")
        elif data.predictor is None:
            up = tr("predicted {name}", name=fit.design.predicted_name)
            across = up if self._shows_residuals else tr("observed {name}", name=data.target_name)
        if self._shows_residuals:
            up = tr("residual")
        (xs, ys), others = self._points(), [self._held_out_points(), self._left_out_points()]
        bars = 0 if (sizes := fit.error_bars) is None else np.minimum(sizes, np.ptp(data.b))
        dx, dy = (bars, 0) if self._is_b_across else (0, bars)
        if self._shows_terms:
            at = np.linspace(xs.min(), xs.max(), _SAMPLES)
            terms = np.vstack([self._terms(at, level) for level in self._levels])
            reach = np.ptp(ys)  # terms that cancel must not squeeze the data
            others.append((xs[:1], terms.ravel().clip(ys.min() - reach, ys.max() + reach)))
        if self._has_band and not self._shows_residuals:
            at, reach = np.linspace(xs.min(), xs.max(), 9), np.ptp(ys) / 3
            edges = np.hstack([fit.band(fit.design.rows_for(at, each)) for each in self._levels])
            others.append((xs[:1], edges.ravel().clip(ys.min() - reach, ys.max() + reach)))
        pad = 0.1 if self.view_state.is_racing else 0.05

        def around(axis: int, values: Array, reach: Array | int, label: str, is_log: bool) -> Scale:
            if is_log:
                tops = (values + reach)[values > 0]
                lows = (values - reach)[values - reach > values / 10]
                return BrokenLogScale.of(
                    np.r_[values, tops, lows, others[0][axis], others[1][axis]], pad, label
                )
            every = np.concatenate([values - reach, values + reach, *(o[axis] for o in others)])
            return Scale.around([np.nanmin(every), np.nanmax(every)], pad, label=label)

        is_on = self.view_state.is_on
        is_log_y = is_on(LOG_Y) and not self._shows_residuals
        return around(0, xs, dx, across, is_on(LOG_X)), around(1, ys, dy, up, is_log_y)

    @override
    def facts(self) -> list[str]:
        state, fit = self.view_state, self._fit
        facts = [trn("{count:,} row", "{count:,} rows", len(fit.data.b))]
        if fit.has_minimum and state.hidden_after is None:
            words = named_values(state.problem.names, state.problem.reported(fit.x))
            if self._shows_residuals:
                words = spread(fit.residuals)
            facts.append(tr("{name}: {words}", name=fit.title, words=words))
        return facts + (objectives(state) if state.is_racing else [])

    @override
    def draw_still(self, layer: Layer) -> None:
        fit, look, (xs, ys) = self._fit, layer.look, self._points()
        is_racing, self._keys = self.view_state.is_racing, []
        if self._is_by_log_odds:
            odds = self._across(layer.frame)
            layer.line(odds, fit.design.mean(odds), look.ink, 1.4, DASHED)
        elif fit.data.predictor is None:
            ends = layer.frame.x.spaced(_SAMPLES)
            layer.line(ends, 0 if self._shows_residuals else ends, look.muted, 1.2)
        elif self._has_band:
            self._draw_band(layer)
        self._draw_left_out(layer)
        has_stems = is_racing and len(xs) <= MAX_POINTS and not fit.data.levels
        if (sizes := fit.error_bars) is not None:
            draw_error_bars(layer, xs, ys, sizes, self._is_b_across)
        elif fit.data.predictor is not None and has_stems and not self._is_asked_for:
            centres = 0 * ys if self._shows_residuals else fit.predicted
            layer.segments((xs, ys), (xs, centres), mix(look.paper, look.muted, 0.7))
        if fit.data.predictor is not None or self._is_by_log_odds or not is_racing:
            levels = fit.data.level_of_row
            for level, key in self._data_keys(look).items():
                own = levels == level
                draw_data(layer, xs[own], ys[own], key.colour, key.symbol, among=len(xs))
        elif len(xs) <= MAX_MOVING_ROWS:
            layer.points(xs, ys, look.ink, 6.5 if len(xs) <= 60 else 4.5, STAR)
        else:
            draw_data(layer, xs, ys, look.ink)
        self._draw_special_rows(layer)
        if self._is_beneath:
            layer.horizontal(0, look.ink)
        elif not is_racing and fit.data.predictor is not None:
            self._draw_fit(layer)
        self._keys += mark_log_axes(layer, xs, ys)
        if not (is_racing or self._is_beneath or self.is_legend_outside):
            self._draw_legend(layer)

    def _across(self, frame: Frame) -> Array:
        """Return where curves are sampled. A fit by itself ends with its rows, until zoomed out."""
        data = self._fit.data
        is_racing = self.view_state.is_racing
        count = _FINEST if not is_racing else _FINE if data.typed_model else _SAMPLES
        xs = np.asarray(frame.x.spaced(count))
        if isinstance(frame.x, BrokenLogScale):
            xs = np.where(frame.x.warp(xs) < frame.x.resumes, np.nan, xs)
        if is_racing or data.predictor is None or np.ptp(self.box.viewRange()[0]) > 1.01:
            return xs
        return xs.clip(data.predictor.min(), data.predictor.max())

    @property
    def _shows_terms(self) -> bool:
        state = self.view_state
        is_asked = state.figure.terms and not (state.is_racing or self._is_beneath)
        return is_asked and not why_no_terms(self, state.problem)

    def _terms(self, xs: Array, level: int) -> Array:
        """Return a row for each term of the model's sum."""
        design, x = self._fit.design, self._fit.x
        model = required(design.data.typed_model)
        x = design.scaling.undo(x) if design.scaling else x
        evaluate = model.evaluator(summands(model.term))
        inputs = design.data.model_inputs(xs[:, None], level)
        terms = evaluate(x, inputs).T
        if model.is_linear:  # its known terms have been taken off b
            terms -= evaluate(0 * x, inputs).T
        return terms[(abs(terms) > 0).any(axis=1)]

    def _draw_fit(self, layer: Layer) -> None:
        fit, look, result = self._fit, layer.look, self.view_state.result
        xs, has_levels = self._across(layer.frame), bool(fit.data.level_names)
        shows_start = isinstance(result.experiment.start, dict) and not self.is_exporting
        for level in self._levels:
            rows, colour = fit.design.rows_for(np.r_[0, xs], level), look.colour(level)
            for term in self._terms(xs, level) if self._shows_terms else ():
                layer.line(xs, term, colour if has_levels else look.colour(1), 1.3, DASHED)
            if shows_start:
                ys = fit.design.predictions(rows[1:], result.setup.start)
                layer.line(xs, ys, look.muted, 1.2, DASHED)
            ys = fit.design.predictions(rows, fit.x)
            layer.line(xs, ys[1:], colour, 2.4)
            draw_level_at_zero(layer, ys[0], colour, 2.4)
        of_terms = look.muted if has_levels else look.colour(1)
        keys = {
            Key(tr("fit"), look.colour(0), "", SOLID): not has_levels,
            Key(tr("each term"), of_terms, "", DASHED): self._shows_terms,
            Key(tr("start"), look.muted, "", DASHED): shows_start,
        }
        self._keys[:0] = [key for key, is_drawn in keys.items() if is_drawn]

    def _draw_legend(self, layer: Layer, first: Any = (), curve: Any = ((), ())) -> None:
        of_data = list(self._data_keys(layer.look).values())
        keys = [*first, *(of_data if len(of_data) <= _MAX_NAMED_LEVELS else ()), *self._keys]
        points = np.hstack([self._points(), self._left_out_points(), self._held_out_points()])
        rows = _sampled_rows(points.shape[1], MAX_MOVING_ROWS if first else MAX_POINTS)
        is_crowded = draw_legend(layer, keys, clear_of=np.hstack([points[:, rows], curve]))
        self.crowded_keys = keys if is_crowded else []

    def _draw_band(self, layer: Layer) -> None:
        fit, xs = self._fit, self._across(layer.frame)
        xs = xs[~np.isnan(xs)]
        for level in self._levels:
            scores, margins, _ = fit.margins(fit.design.rows_for(xs, level))
            origin = fit.design.mean(scores) if self._shows_residuals else 0
            lows, highs = (fit.design.mean(scores + side * margins) - origin for side in (-1, 1))
            key = draw_band(layer, xs, lows, highs)
        self._keys.append(key)

    def _left_out_points(self) -> tuple[Array, Array]:
        """Return the rows beyond the range. They have no residuals, but keep their room along x."""
        if (data := self._fit.data.out_of_range) is None or data.predictor is None:
            return np.empty(0), np.empty(0)
        return data.predictor, data.b + (np.nan if self._shows_residuals else 0)

    def _draw_left_out(self, layer: Layer) -> None:
        look, (xs, ys) = layer.look, self._left_out_points()
        if self._shows_residuals or not len(xs):
            return
        colour = mix(look.paper, look.muted, 0.8 if len(xs) <= MAX_MOVING_ROWS else 0.35)
        every = 1 + len(xs) // MAX_POINTS
        radius = 0.9 * radius_among(len(self._fit.data.b), layer)
        layer.points(xs[::every], ys[::every], "", radius, edge=colour)
        self._keys.append(Key(tr("left out"), colour, DOT, is_hollow=True))

    def _draw_special_rows(self, layer: Layer) -> None:
        """Mark the rows that are held out, and those that a robust loss takes for outliers."""
        look, is_outlier = layer.look, self._fit.is_outlier
        for (xs, ys), key in (
            (self._held_out_points(), Key(tr("held out"), look.caution, _HELD_OUT)),
            ([each[is_outlier] for each in self._points()], Key(tr("beyond δ"), look.alarm, DOT)),
        ):
            if len(xs):
                every = 1 + len(xs) // MAX_POINTS
                radius = 4 if len(is_outlier) <= 40 else 2.8
                layer.points(xs[::every], ys[::every], key.colour, radius, key.symbol)
                self._keys.append(key)

    @override
    def draw_moving(self, layer: Layer) -> None:
        if not self.view_state.is_racing or self._is_asked_for:
            return
        if self._fit.data.predictor is None:
            self._draw_predictions(layer)
        else:
            curves = [self._draw_curves(layer, level) for level in self._levels]
            words = in_brief(self._fit) if layer.look.is_projected else ""  # it has no table
            key = Key(words or str(self._fit.title), layer.look.ink, STAR, DASHED)
            self._draw_legend(layer, [key] if self._fit.has_minimum else [], np.hstack(curves))

    def _draw_predictions(self, layer: Layer) -> None:
        """Draw them hollow, so as not to pass for data."""
        fit = self._fit
        rows = _sampled_rows(len(fit.data.b))
        sample = fit.data.taking(rows), fit.design.columns[rows]
        for run in styled_runs(self.view_state, layer.look):
            x = gliding_x(self.view_state, run.entry)
            if self._is_by_log_odds:
                xs, ys = fit.design.scores(sample[1], fit.x), fit.design.predictions(sample[1], x)
            else:
                xs, ys = self._placed(*sample, x)
            layer.points(xs, ys, "", 0.6 * run.radius, run.symbol, edge=run.colour)
        if self._keys:
            draw_legend(layer, self._keys, clear_of=self._placed(*sample, fit.x))

    @np.errstate(all="ignore")
    def _draw_curves(self, layer: Layer, level: int) -> Array:
        """Draw the exact fit dashed and on top, so that it shows where a solver has reached it."""
        fit, look, frame = self._fit, layer.look, layer.frame
        xs = self._across(frame)
        rows, stride = fit.design.rows_for(xs, level), len(xs) // _SAMPLES
        exact = fit.design.predictions(rows, fit.x)
        origin = exact if self._shows_residuals else 0

        def mark(ys: Array, place: int, colour: str, radius: float, symbol: str) -> None:
            """Near an end of the curve, a symbol won't pass for one of the data."""
            in_view = np.flatnonzero(frame.holds(frame.place(xs, ys)))
            for index in in_view[place:][:1]:
                layer.marker(xs[index], ys[index], colour, radius, symbol, look.paper)

        for run in styled_runs(self.view_state, look):
            ys = fit.design.predictions(rows, gliding_x(self.view_state, run.entry)) - origin
            layer.line(xs, ys, run.colour, run.width + 0.4)
            place = stride * (2 + 3 * self.view_state.result.entries.index(run.entry))
            mark(ys, place, run.colour, 4.5, run.symbol)
        ys = exact - origin
        layer.line(xs, ys, look.ink, 1.4 if self.view_state.selected else 2.4, DASHED)
        mark(ys, -5 * stride, look.ink, 10, STAR)
        return np.array([xs, ys])

    def _data_label(self) -> str:
        if self._shows_residuals:
            return tr("its residuals")
        said = tr("data")
        if self._fit.error_bars is not None:
            said = tr("data ± σ") if self._fit.data.has_sigma else tr("data ± s/√w")
        source = self.view_state.result.experiment.data
        return tr("{data}, edited", data=said) if source and source.edits else said
