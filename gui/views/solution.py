"""Plots the iterate on its way to x*: as components, a signal or an image."""

import numpy as np
from typing_extensions import override

from descent_lab.core.analysis.layout import FEWEST_SAMPLES, layout_of, line_of
from descent_lab.core.basics.arrays import Array
from descent_lab.core.basics.language import paragraph, tr, tr_lazy
from descent_lab.core.problems.problem import required
from descent_lab.core.reporting import tables
from descent_lab.core.running.results import Result
from descent_lab.core.running.trace import sample_steps
from descent_lab.gui.model.session import Session
from descent_lab.gui.model.view_state import ViewState
from descent_lab.gui.plotting.images import draw_specks
from descent_lab.gui.plotting.layer import Layer
from descent_lab.gui.plotting.markers import STAR
from descent_lab.gui.plotting.plot import Plot, Scales
from descent_lab.gui.plotting.runs import (
    StyledRun,
    gliding_x,
    named_values,
    readings,
    selected_x,
    styled_runs,
)
from descent_lab.gui.plotting.scales import Scale
from descent_lab.gui.plotting.strokes import DASHED
from descent_lab.gui.views.panel import Panel
from descent_lab.gui.views.solution_images import SolutionImages
from descent_lab.gui.widgets.table import TableView

MAX_MARKED = 100
"""With more components than this, symbols would merge, and specks take their place."""
_FORM = "solution-as"


def component_scale(count: int, label: str) -> Scale:
    """Return the scale for components that are counted from 1."""
    return Scale(0.4, count + 0.6, label, whole=True)


def draw_components(layer: Layer, run: StyledRun, values: Array) -> None:
    places = np.arange(1, len(values) + 1)
    if len(values) > MAX_MARKED:
        draw_specks(layer, places, values, run.colour, 3.5 if len(values) < 2000 else 2)
    else:
        run.draw_points(layer, places, values, 5 if len(values) < 20 else 3.2)


def _forms(result: Result) -> dict[str, str]:
    """Return the ways in which x can be drawn, the one that suits it best first."""
    problem = result.setup.problem
    layout, forms = layout_of(problem), {"components": tr("Components")}
    if problem.observations and problem.size >= FEWEST_SAMPLES:
        signal = {"signal": tr("Signal")}
        forms = signal | forms if layout.is_signal else forms | signal
    if problem.observations and line_of(problem):
        images = {"image": tr("Image"), "transposed": tr("Image, transposed")}
        forms = images | forms if layout.line else forms | images
    return forms


class SolutionPlot(Plot):
    """Shows each run's iterate beside x* and any truth: as marks, curves or images."""

    shows_iterates = True

    def __init__(self, view_state: ViewState, description: str) -> None:
        self._ends: tuple[float, float] | None = None
        """The heights on show, where they follow the step."""
        super().__init__(view_state, description)
        view_state.moved.connect(self._follow_heights)
        view_state.replay.advanced.connect(self._follow_heights)

    @property
    def form(self) -> str:
        return self.view_state.chosen(_FORM, _forms(self.view_state.result))

    @property
    def has_axes(self) -> bool:  # type: ignore[override]
        """Tell whether x is drawn against axes, as all but an image is."""
        return self.form in ("components", "signal")

    @override
    def scales(self) -> Scales | None:
        if not self.has_axes:
            return None
        result = self.view_state.result
        setup = result.setup
        across = component_scale(setup.problem.size, tr("component of x"))
        if setup.noise:
            self._ends = self._ends_for_step()
            return across, Scale.around(self._ends, 0.08)
        shown = [setup.start, setup.reference.x] if setup.reference else [setup.start]
        for trace in (entry.trace for entry in result.entries):
            if not (trace.outcome and trace.outcome.name == "diverged"):
                kept = sample_steps(trace.steps // trace.stride, 8, 8) * trace.stride
                shown += [trace.state(step).x for step in (*kept, trace.steps)]
        values = setup.problem.reported(np.array(shown))
        known = setup.problem.truth.values if setup.problem.truth else np.zeros(1)
        return across, Scale.around([0, values.min(), values.max(), known.min(), known.max()], 0.08)

    def _ends_for_step(self) -> tuple[float, float]:
        """Return heights that hold a sensible x, widened by doubling to hold the selected one."""
        setup = self.view_state.result.setup
        sensible = setup.problem.reported(required(setup.noise).x)
        if setup.problem.truth:
            sensible = setup.problem.truth.values
        low, high = min(sensible.min(), 0.0), max(sensible.max(), 0.0)
        middle, half = (low + high) / 2, 0.6 * (high - low) or 1.0
        reach = np.abs(setup.problem.reported(selected_x(self.view_state)) - middle).max()
        half *= 2 ** np.ceil(np.log2(np.clip(np.nan_to_num(reach / half / 1.1), 1, 1e100)))
        return middle - half, middle + half

    def _follow_heights(self) -> None:
        is_ready = self._ends and not self.view_state.awaits_iterates()
        if is_ready and self._ends != self._ends_for_step():
            self.refresh()

    @override
    def refresh(self) -> None:
        self._ends = None
        super().refresh()

    @override
    def facts(self) -> list[str]:
        state, setup = self.view_state, self.view_state.result.setup
        if state.awaits_iterates():
            return []

        def words(x: Array) -> str:
            return named_values(setup.problem.names, setup.problem.reported(x))

        exact = words(setup.reference.x) if setup.reference else ""
        return readings(state, lambda trace, step: words(trace.state(step).x), exact)

    def _pictures(self) -> SolutionImages:
        problem = self.view_state.problem
        is_by_rows = layout_of(problem).is_by_rows != (self.form == "transposed")
        return SolutionImages(self.view_state, required(line_of(problem)), is_by_rows)

    @override
    def draw_still(self, layer: Layer) -> None:
        if not self.has_axes:
            self._pictures().draw_still(layer)
            return
        setup, look = self.view_state.result.setup, layer.look
        places, is_signal = np.arange(1, setup.problem.size + 1), self.form == "signal"
        layer.horizontal(0, look.rule)
        if truth := setup.problem.truth:
            if is_signal or len(places) > MAX_MARKED:
                layer.line(places, truth.padded(len(places)), look.muted, 2, DASHED)
            else:
                layer.points(places, truth.padded(len(places)), look.paper, 7, edge=look.muted)
        if setup.reference is None or setup.noise:
            return
        values = setup.problem.reported(setup.reference.x)
        if is_signal:
            layer.line(places, values, look.ink, 1.2)
        elif len(values) > MAX_MARKED:
            draw_specks(layer, places, values, look.ink, 2)
        else:
            layer.segments((places, 0), (places, values), look.rule)
            layer.points(places, values, look.ink, 10 if len(values) < 20 else 6, STAR)

    @override
    def draw_moving(self, layer: Layer) -> None:
        if not self.has_axes:
            self._pictures().draw_moving(layer)
            return
        problem, is_signal = self.view_state.problem, self.form == "signal"
        for run in styled_runs(self.view_state, layer.look):
            values = problem.reported(gliding_x(self.view_state, run.entry))
            if is_signal:
                layer.line(np.arange(1, len(values) + 1), values, run.colour, run.width)
            else:
                draw_components(layer, run, values)


class SolutionView(Panel):
    name, title = "solution", tr_lazy("Solution")

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.plot = SolutionPlot(self.view_state, tr("The components of x beside those of x*"))
        self.numbers = TableView(self.view_state, tr("The components of x"), digits=10)
        self.form = self.chooser(
            _FORM, tr("How x is drawn"), lambda: _forms(self.view_state.result)
        )
        options = [self.form, self.copier(self.numbers)]
        self.lay_out({self.plot: 1}, options, under=self.numbers, under_share=55)
        self.view_state.replay.advanced.connect(self.follow_step_again)

    @override
    def has_numbers(self) -> bool:
        return self.plot.form == "components"

    @override
    def follow_result(self) -> None:
        super().follow_result()
        self.form.setVisible(len(_forms(self.view_state.result)) > 1)

    @override
    def caption(self) -> str:
        setup, said = self.view_state.result.setup, []
        if not self.plot.has_axes:
            return ""
        is_signal = self.plot.form == "signal"
        if truth := setup.problem.truth:
            if is_signal or setup.problem.size > MAX_MARKED:
                said.append(tr("The dashed curve is {name}.", name=truth.name))
            else:
                said.append(tr("The rings are {name}.", name=truth.name))
        if setup.noise:
            said.append(tr("x* is noise, off the scale."))
        elif setup.reference:
            said.append(
                tr("The thin curve is x*.") if is_signal else tr("The uncoloured marks are x*.")
            )
        return paragraph(said)

    @override
    def follow_step(self) -> None:
        view_state = self.view_state
        if not view_state.awaits_iterates():
            self.numbers.present(tables.solution_table(view_state.result, view_state.step))
