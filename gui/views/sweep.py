"""Shows how the selected solver fares across one or two of its settings."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF
from typing_extensions import override

from descent_lab.core.analysis.sweep import Sweep, spaced, span, sweepable
from descent_lab.core.basics.arrays import Array
from descent_lab.core.basics.errors import Progress
from descent_lab.core.basics.language import tr, tr_lazy, trn
from descent_lab.core.basics.notation import number
from descent_lab.core.basics.settings import Number, with_values
from descent_lab.core.experiment.rules import last_step
from descent_lab.core.running.results import Entry
from descent_lab.gui.model.session import Session
from descent_lab.gui.plotting.annotations import draw_handle, draw_label, draw_message
from descent_lab.gui.plotting.images import draw_heat_map
from descent_lab.gui.plotting.layer import Layer
from descent_lab.gui.plotting.plot import Scales, StudyPlot
from descent_lab.gui.plotting.runs import named_values
from descent_lab.gui.plotting.scales import FractionScale, Frame, LogScale, Scale
from descent_lab.gui.plotting.strokes import DASHED, symbol_of
from descent_lab.gui.views.panel import Panel

_ACROSS, _UP, _FIGURE = "sweep-across", "sweep-up", "sweep-figure"
_LINE_CELLS, _MAP_CELLS, _MAX_STEPS = 192, 64, 2000


def _scale_for(spec: Number) -> type[Scale]:
    if spec.is_fraction:
        return FractionScale
    return LogScale if spec.logarithmic else Scale


@cache
def _bright_where_low() -> pg.ColorMap:
    viridis = pg.colormap.get("viridis")
    return pg.ColorMap(None, viridis.getLookupTable(1, 0, 256, alpha=True))


class SweepPlot(StudyPlot[tuple[Sweep, Array]]):
    """Shows one setting as a curve, or two as a heat map. A click applies them."""

    follows_step = False

    def __init__(self, session: Session) -> None:
        super().__init__(session.view_state, tr("The selected solver at many settings"))
        self._session = session

    @property
    def _entry(self) -> Entry:
        """The selected run is swept, or failing that the first one that has settings."""
        entries = filter(None, (self.view_state.selected, *self.view_state.result.entries))
        return next(entry for entry in entries if sweepable(entry.trace.solver))

    @property
    def _specs(self) -> dict[str, Number]:
        return sweepable(self._entry.trace.solver)

    def across_options(self) -> dict[str, str]:
        return {key: str(spec.label) for key, spec in self._specs.items()}

    def up_options(self) -> dict[str, str]:
        """Return the settings that can be swept beside the first."""
        across = self.view_state.chosen(_ACROSS, self._specs)
        others = {
            key: tr("and {setting}", setting=spec.label)
            for key, spec in self._specs.items()
            if key != across
        }
        return {"none": tr("alone")} | others

    def figure_options(self) -> dict[str, str]:
        if self.view_state.result.setup.reference is None:
            return {"last": tr("final objective")}
        return {"last": tr("final error"), "steps": tr("steps to tolerance")}

    def sweep(self) -> Sweep:
        view_state, trace = self.view_state, self._entry.trace
        setup, batch_size = trace.setup, trace.batches.size if trace.batches else 0
        scale = setup.scale_for(batch_size, trace.solver.is_preconditioned)
        usual = type(trace.solver).suited_to(scale, {})
        keys = [view_state.chosen(_ACROSS, self._specs), view_state.chosen(_UP, self.up_options())]
        specs = {key: self._specs[key] for key in keys if key in self._specs}
        cells = _LINE_CELLS if len(specs) == 1 else _MAP_CELLS
        axes = {
            key: spaced(spec, *span(spec, getattr(usual, key), setup.scale.gradient), cells)
            for key, spec in specs.items()
        }
        # Without the swept settings' own values, so that a click does not start it all again.
        # They count as chosen, since a rate set by a click brings other defaults with it.
        run = self._entry.run
        chosen = {**run.settings, **{key: getattr(usual, key) for key in specs}}
        solver = setup.solver_for(replace(run, settings=chosen))
        tolerance = None
        if view_state.chosen(_FIGURE, self.figure_options()) == "steps":
            tolerance = trace.rules.get("error", float(f"{0.01 * trace.at('error', 0):.1g}"))
        return Sweep(setup, solver, axes, min(last_step(trace.rules), _MAX_STEPS), tolerance)

    @override
    def placeholder_text(self) -> str:
        sweep = self.sweep()

        def work(progress: Progress) -> Iterator[tuple[Sweep, Array]]:
            return ((sweep, grid) for grid in sweep.grids(progress))

        about = (sweep.setup, sweep.solver, list(sweep.axes), sweep.steps, sweep.tolerance)
        return "" if self.study.get(about, work) else self.study.placeholder_text

    def _figure_scale(self) -> Scale:
        sweep, grid = self.found
        values, trace = grid[np.isfinite(grid)], self._entry.trace
        if sweep.tolerance is None:  # runs that got far worse would flatten all the rest
            first = trace.at("error" if sweep.setup.reference else "objective", 0)
            values = np.append(values[values <= first + 9 * abs(first)], first)
        label = self.figure_options()["last" if sweep.tolerance is None else "steps"]
        return (Scale if (values < 0).any() else LogScale).around(values, label=label)

    @override
    def has_colour_bar(self) -> bool:
        return self.found[1].ndim == 2

    @override
    def scales(self) -> Scales:
        half_a_cell = 0.5 / (_MAP_CELLS - 1) if self.has_colour_bar() else 0
        across, *up = (
            _scale_for(self._specs[key]).around(
                values, half_a_cell, label=str(self._specs[key].label)
            )
            for key, values in self.found[0].axes.items()
        )
        return across, up[0] if up else self._figure_scale()

    @override
    def draw_still(self, layer: Layer) -> None:
        (sweep, grid), entry = self.found, self._entry
        colour = layer.look.colour(entry.run.colour)
        now = [getattr(entry.trace.solver, key) for key in sweep.axes]
        if grid.ndim == 1:
            (tried,), heights = sweep.axes.values(), np.where(np.isinf(grid), np.nan, grid)
            layer.line(tried, heights, colour)
            draw_handle(layer, now[0], lambda value, gesture: self._apply([value], gesture))
            now.append(np.interp(now[0], tried, heights))
            if not np.isfinite(grid).any() and not self.study.pending:
                message = trn(
                    "No setting gets there in {count:,} step.",
                    "No setting gets there in {count:,} steps.",
                    sweep.steps,
                )
                draw_message(layer, message)
        else:
            draw_heat_map(layer, grid.T, *self.scales(), self._figure_scale(), _bright_where_low())
        _draw_stable_limit(layer, sweep)
        layer.marker(now[0], now[1], colour, 6.5, symbol_of(entry.run.colour), layer.look.paper)

    @override
    def facts(self) -> list[str]:
        sweep, grid = self.found
        if not np.isfinite(grid).any():
            return []
        best = np.unravel_index(np.where(np.isfinite(grid), grid, np.inf).argmin(), grid.shape)
        names = [self._figure_scale().label, *(str(self._specs[key].label) for key in sweep.axes)]
        settings = [tried[at] for tried, at in zip(sweep.axes.values(), best, strict=True)]
        return [tr("at best, {values}", values=named_values(names, [grid[best], *settings]))]

    def _apply(self, values: Sequence[float], gesture: object) -> None:
        if self.study.value is None:  # another sweep began during the drag
            return
        experiment = self._session.experiment
        for (key, tried), value in zip(self.found[0].axes.items(), values, strict=False):
            value = float(np.clip(value, tried[0], tried[-1]))
            experiment = experiment.with_setting(self._entry.index, key, value)
        self._session.edit(experiment, gesture)

    @override
    def press(self, frame: Frame, where: QPointF) -> bool:
        return True

    @override
    def drag(self, frame: Frame, where: QPointF, gesture: object) -> None:
        self._apply(frame.round_values_at(where), gesture)


def _draw_stable_limit(layer: Layer, sweep: Sweep) -> None:
    curvatures = sweep.setup.curvatures_for(sweep.solver)
    if not curvatures or not curvatures[1] or "learning_rate" not in sweep.axes:
        return
    if sweep.solver.is_scheduled:
        return
    others = {key: values for key, values in sweep.axes.items() if key != "learning_rate"}
    limit = with_values(sweep.solver, others).stable_rate(curvatures[1])
    if limit is None:
        return
    beside = next(iter(others.values()), layer.frame.y.spaced(3))
    xs, ys = np.broadcast_to(limit, beside.shape), beside
    if next(iter(sweep.axes)) != "learning_rate":
        xs, ys = ys, xs
    layer.line(xs, ys, layer.look.ink, 1.4, DASHED)
    words = "2/L" if np.allclose(limit * curvatures[1], 2) else tr("stable limit")
    column, row = layer.frame.place(xs, ys)[len(beside) // 2]
    with layer.in_pixels():
        draw_label(layer, words, column + layer.text_width(words) / 2 + 10, row, gap=0)


class SweepView(Panel):
    name, title = "rate-sweep", tr_lazy("Rate sweep")

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.plot = plot = SweepPlot(session)
        options = [
            self.chooser(_FIGURE, tr("What to compare"), plot.figure_options),
            self.chooser(_ACROSS, tr("The setting to sweep"), plot.across_options),
            self.chooser(_UP, tr("A second setting, for a heat map"), plot.up_options),
        ]
        self.lay_out({plot: 1}, options)

    @override
    def caption(self) -> str:
        sweep = self.plot.sweep()
        solver, steps = sweep.solver.title, sweep.steps
        if sweep.tolerance is None:
            return trn(
                "{solver}, {count:,} step", "{solver}, {count:,} steps", steps, solver=solver
            )
        return trn(
            "{solver}, {count:,} step, to an error of {error}",
            "{solver}, {count:,} steps, to an error of {error}",
            steps,
            solver=solver,
            error=number(sweep.tolerance),
        )

    @override
    def hint(self) -> str:
        return tr("Click to apply. Blanks diverged or fell short.")
