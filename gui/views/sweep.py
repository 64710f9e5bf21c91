"""How the selected solver fares across one or two of its settings."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QColor

from descent_lab.core.analysis.sweep import Sweep, spaced, span, sweepable
from descent_lab.core.basics.arrays import Array
from descent_lab.core.basics.notation import number
from descent_lab.core.basics.progress import Progress
from descent_lab.core.basics.settings import Number
from descent_lab.core.experiment.rules import last_step
from descent_lab.core.running.results import Entry, Result
from descent_lab.gui.model.session import Session
from descent_lab.gui.model.view_state import Study, ViewState
from descent_lab.gui.plotting.annotations import draw_label, draw_message
from descent_lab.gui.plotting.axes import Axis, FractionAxis, LogAxis
from descent_lab.gui.plotting.canvas import DASHED, Canvas
from descent_lab.gui.plotting.plot import Plot
from descent_lab.gui.views.panel import Panel

_ACROSS, _UP, _FIGURE = "sweep-across", "sweep-up", "sweep-figure"
_LINE_CELLS, _MAP_CELLS, _MAX_STEPS = 192, 64, 2000


def _swept(view_state: ViewState) -> Entry | None:
    """The selected run, or failing that the first one that has settings."""
    entries = filter(None, (view_state.selected, *view_state.result.entries))
    return next((entry for entry in entries if sweepable(entry.trace.solver)), None)


def _axis_for(spec: Number) -> type[Axis]:
    return FractionAxis if spec.is_fraction else LogAxis if spec.logarithmic else Axis


class SweepPlot(Plot):
    follows_step = False

    def __init__(self, session: Session) -> None:
        super().__init__(session.view_state, "The selected solver at many settings")
        self._session = session
        self._study: Study[tuple[Sweep, Array]] = Study(self.view_state, self)
        self._study.advanced.connect(self.refresh)

    @property
    def entry(self) -> Entry:
        entry = _swept(self.view_state)
        assert entry
        return entry

    @property
    def specs(self) -> dict[str, Number]:
        return sweepable(self.entry.trace.solver)

    def across_options(self) -> dict[str, str]:
        return {key: str(spec.label) for key, spec in self.specs.items()}

    def up_options(self) -> dict[str, str]:
        across = self.view_state.chosen(_ACROSS, self.specs)
        others = {key: f"and {spec.label!s}" for key, spec in self.specs.items() if key != across}
        return {"none": "alone"} | others

    def figure_options(self) -> dict[str, str]:
        if self.view_state.result.setup.reference is None:
            return {"last": "final objective"}
        return {"last": "final error", "steps": "steps to tolerance"}

    def sweep(self) -> Sweep:
        view_state, trace = self.view_state, self.entry.trace
        setup, usual = trace.setup, type(trace.solver).suited_to(trace.setup.scale, {})
        keys = [view_state.chosen(_ACROSS, self.specs), view_state.chosen(_UP, self.up_options())]
        specs = {key: self.specs[key] for key in keys if key in self.specs}
        cells = _LINE_CELLS if len(specs) == 1 else _MAP_CELLS
        axes = {
            key: spaced(spec, *span(spec, getattr(usual, key), setup.scale.gradient), cells)
            for key, spec in specs.items()
        }
        # Without the swept settings' own values, so that a click does not start it all again.
        solver = replace(trace.solver, **{key: getattr(usual, key) for key in specs})
        tolerance = None
        if view_state.chosen(_FIGURE, self.figure_options()) == "steps":
            tolerance = trace.rules.get("error", float(f"{0.01 * trace.at('error', 0):.1g}"))
        return Sweep(setup, solver, axes, min(last_step(trace.rules), _MAX_STEPS), tolerance)

    def placeholder_text(self) -> str:
        sweep = self.sweep()

        def work(progress: Progress) -> Iterator[tuple[Sweep, Array]]:
            return ((sweep, grid) for grid in sweep.grids(progress))

        about = (sweep.setup, sweep.solver, list(sweep.axes), sweep.steps, sweep.tolerance)
        return "" if self._study.get(about, work) else self._study.placeholder_text

    @property
    def found(self) -> tuple[Sweep, Array]:
        assert self._study.value
        return self._study.value

    def _figure_axis(self) -> Axis:
        """Runs that got worse than they began would flatten all the rest."""
        sweep, grid = self.found
        values, trace = grid[np.isfinite(grid)], self.entry.trace
        first = trace.at("error" if sweep.setup.reference else "objective", 0)
        if sweep.tolerance is None:
            values = np.append(values[values <= first + 9 * abs(first)], first)
        label = self.figure_options()["last" if sweep.tolerance is None else "steps"]
        return (Axis if (values < 0).any() else LogAxis).around(values, label=label)

    def axes(self) -> tuple[Axis, Axis]:
        sweep, _ = self.found
        pad = 0.5 / (_MAP_CELLS - 1) * (len(sweep.axes) - 1)
        across, *up = (
            _axis_for(self.specs[key]).around(
                values[[0, -1]], pad, label=str(self.specs[key].label)
            )
            for key, values in sweep.axes.items()
        )
        return across, up[0] if up else self._figure_axis()

    def draw_still(self, canvas: Canvas) -> None:
        (sweep, grid), entry = self.found, self.entry
        across = next(iter(sweep.axes.values()))
        now = [getattr(entry.trace.solver, key) for key in sweep.axes]
        if grid.ndim == 1:
            heights = np.where(np.isinf(grid), np.nan, grid)
            canvas.line(canvas.place(across, heights), canvas.look.colour(entry.run.colour))
            canvas.upright(canvas.across(now[0]), canvas.look.muted)
            now.append(np.interp(now[0], across, heights))
            if not np.isfinite(grid).any() and not self._study.pending:
                draw_message(canvas, f"No setting gets there in {sweep.steps:,} steps.")
        else:
            self._draw_map(canvas, grid)
        self._draw_boundary(canvas, sweep)
        canvas.run_marks(canvas.place(*now), entry.run.colour, 6.5)

    def _draw_map(self, canvas: Canvas, grid: Array) -> None:
        scale, colours, look = self._figure_axis(), pg.colormap.get("viridis"), canvas.look
        shares = np.nan_to_num(scale.fraction(grid.T)).clip(0, 1)
        cells = colours.map(1 - shares)
        cells[np.isinf(grid.T)] = QColor(look.rule).getRgb()
        cells[np.isnan(grid.T)] = 0
        across, up = self.axes()
        corners = (canvas.place(across.value(end), up.value(1 - end)) for end in (0, 1))
        canvas.picture(cells, QRectF(*(QPointF(*corner) for corner in corners)))
        box = QRectF(0, 0, 170 * look.scale, 50 * look.scale)
        box.moveBottomLeft(canvas.frame.bottomLeft() + QPointF(8, -8))
        canvas.plate(box)
        bar = box.adjusted(8, 20 * look.scale, -8, -20 * look.scale)
        canvas.picture(colours.map(np.linspace(1, 0, 64)[None]), bar, smooth=True)
        canvas.text(scale.label, bar.center().x(), bar.top() - 3, anchor=(0.5, 1), size=11)
        for end, x in enumerate((bar.left(), bar.right())):
            canvas.text(number(scale.value(end), 2), x, bar.bottom() + 3, anchor=(end, 0), size=11)

    def _draw_boundary(self, canvas: Canvas, sweep: Sweep) -> None:
        curvatures = sweep.setup.problem.curvatures
        if not curvatures or not curvatures[1] or "learning_rate" not in sweep.axes:
            return
        others: dict[str, Any] = {k: v for k, v in sweep.axes.items() if k != "learning_rate"}
        limit = replace(sweep.solver, **others).stable_rate(curvatures[1])
        if limit is None:
            return
        beside = next(iter(others.values()), np.array([canvas.y.value(0), canvas.y.value(1)]))
        pair = [np.broadcast_to(limit, beside.shape), beside]
        points = canvas.place(*(pair if next(iter(sweep.axes)) == "learning_rate" else pair[::-1]))
        canvas.line(points, canvas.look.ink, 1.4, DASHED)
        is_plain = np.allclose(limit * curvatures[1], 2)
        draw_label(
            canvas,
            "2/L" if is_plain else "stable limit",
            np.add(points.mean(axis=0), (40, 0)),
            gap=0,
        )

    def press(self, canvas: Canvas, where: QPointF) -> bool:
        return True

    def drag(self, canvas: Canvas, where: QPointF, gesture: object) -> None:
        experiment, axes = self._session.experiment, self.found[0].axes
        for (key, tried), value in zip(axes.items(), canvas.round_values_at(where), strict=False):
            value = float(np.clip(value, tried[0], tried[-1]))
            experiment = experiment.with_setting(self.entry.index, key, value)
        self._session.edit(experiment, gesture)


class SweepView(Panel):
    name, title = "rate-sweep", "Rate sweep"

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.plot = plot = SweepPlot(session)
        self.lay_out(
            {plot: 1},
            [
                self.chooser(_FIGURE, "What to compare", plot.figure_options),
                self.chooser(_ACROSS, "The setting to sweep", plot.across_options),
                self.chooser(_UP, "A second setting, for a heat map", plot.up_options),
            ],
        )

    @staticmethod
    def applies(result: Result) -> bool:
        return any(sweepable(entry.trace.solver) for entry in result.entries)

    def caption(self) -> str:
        sweep = self.plot.sweep()
        goal = "" if sweep.tolerance is None else f", to an error of {number(sweep.tolerance)}"
        return f"{sweep.solver.title}, {sweep.steps:,} steps{goal}"

    def hint(self) -> str:
        return "Click to apply. Blanks diverged or fell short."
