"""This module plots the components of the iterate on their way to those of x*."""

import numpy as np
from typing_extensions import override

from descent_lab.core.basics.arrays import Array
from descent_lab.core.basics.language import tr, tr_lazy
from descent_lab.core.reporting import tables
from descent_lab.core.running.trace import sample_steps
from descent_lab.gui.model.session import Session
from descent_lab.gui.plotting.images import draw_specks
from descent_lab.gui.plotting.layer import Layer
from descent_lab.gui.plotting.markers import STAR
from descent_lab.gui.plotting.plot import Plot, Scales
from descent_lab.gui.plotting.runs import StyledRun, gliding_x, styled_runs
from descent_lab.gui.plotting.scales import Scale
from descent_lab.gui.views.panel import Panel
from descent_lab.gui.widgets.table import TableView

MAX_MARKED = 100
"""With more components than this, symbols would merge, and specks take their place."""


def component_scale(count: int, label: str) -> Scale:
    """Return the scale for components that are counted from 1."""
    return Scale(0.4, count + 0.6, label, whole=True)


def draw_components(layer: Layer, run: StyledRun, values: Array) -> None:
    """Mark a run's value for each component."""
    places = np.arange(1, len(values) + 1)
    if len(values) > MAX_MARKED:
        draw_specks(layer, places, values, run.colour, 3.5 if len(values) < 2000 else 2)
    else:
        run.draw_points(layer, places, values, 5 if len(values) < 20 else 3.2)


class SolutionPlot(Plot):
    """This plot shows x* as stars on stems, and each run's iterate as its own symbols."""

    @override
    def scales(self) -> Scales:
        result = self.view_state.result
        setup = result.setup
        shown = [setup.start, setup.reference.x] if setup.reference else [setup.start]
        for trace in (entry.trace for entry in result.entries):
            if not (trace.outcome and trace.outcome.name == "diverged"):
                kept = sample_steps(trace.steps // trace.stride, 8, 8) * trace.stride
                shown += [trace.state(step).x for step in (*kept, trace.steps)]
        values = setup.problem.reported(np.array(shown))
        heights = Scale.around([0, values.min(), values.max()], 0.08)
        return component_scale(setup.problem.size, tr("component of x")), heights

    @override
    def draw_still(self, layer: Layer) -> None:
        setup, look = self.view_state.result.setup, layer.look
        layer.horizontal(0, look.rule)
        if setup.reference is None:
            return
        values = setup.problem.reported(setup.reference.x)
        places = np.arange(1, len(values) + 1)
        if len(values) > MAX_MARKED:
            draw_specks(layer, places, values, look.ink, 2)
        else:
            layer.segments((places, 0), (places, values), look.rule)
            layer.points(places, values, look.ink, 10 if len(values) < 20 else 6, STAR)

    @override
    def draw_moving(self, layer: Layer) -> None:
        problem = self.view_state.problem
        for run in styled_runs(self.view_state, layer.look):
            draw_components(layer, run, problem.reported(gliding_x(self.view_state, run.entry)))


class SolutionView(Panel):
    """This view offers the components as a plot and as a table."""

    name, title = "solution", tr_lazy("Solution")

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.plot = SolutionPlot(self.view_state, tr("The components of x beside those of x*"))
        self.numbers = TableView(self.view_state, tr("The components of x"), digits=10)
        self.lay_out(
            {self.plot: 1}, [self.copier(self.numbers)], under=self.numbers, under_share=55
        )

    @override
    def caption(self) -> str:
        return tr("The uncoloured marks are x*.") if self.view_state.result.setup.reference else ""

    @override
    def follow_step(self) -> None:
        self.numbers.present(tables.solution_table(self.view_state.result, self.view_state.step))
