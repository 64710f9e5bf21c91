"""The components of xₖ on their way to those of x*."""

import numpy as np

from descent_lab.core.basics.arrays import Array
from descent_lab.core.reporting import tables
from descent_lab.core.running.results import Entry
from descent_lab.core.running.trace import sample_steps
from descent_lab.gui.model.session import Session
from descent_lab.gui.model.view_state import ViewState
from descent_lab.gui.plotting.axes import Axis
from descent_lab.gui.plotting.canvas import Canvas
from descent_lab.gui.plotting.plot import Plot
from descent_lab.gui.views.panel import Panel
from descent_lab.gui.widgets.table import TableView

MAX_MARKED = 100
"""With more components than this, markers would merge, and dots take their place."""


def gliding_x(view_state: ViewState, entry: Entry) -> Array:
    x, glide = entry.trace.state(view_state.step).x, view_state.position % 1
    return x + glide * (entry.trace.state(view_state.step + 1).x - x) if glide else x


def component_axis(count: int, label: str) -> Axis:
    return Axis(0.4, count + 0.6, label, whole=True)


def draw_components(canvas: Canvas, values: Array, colour: int) -> None:
    """A run's value for each component, counted from 1."""
    points = canvas.place(np.arange(1, len(values) + 1), values)
    if len(values) > MAX_MARKED:
        canvas.dots(points, canvas.look.colour(colour), 3.5 if len(values) < 2000 else 2)
    else:
        canvas.run_marks(points, colour, 5 if len(values) < 20 else 3.2, ringed=False)


def draw_exact_components(canvas: Canvas, values: Array) -> None:
    places = np.arange(1, len(values) + 1)
    tips, feet = canvas.place(places, values), canvas.place(places, 0 * values)
    if len(values) > MAX_MARKED:
        canvas.dots(tips, canvas.look.ink, 2)
        return
    canvas.segments(np.stack([feet, tips], axis=1), canvas.look.rule)
    canvas.stars(tips, 10 if len(values) < 20 else 6)


class SolutionPlot(Plot):
    def axes(self) -> tuple[Axis, Axis]:
        result = self.view_state.result
        setup = result.setup
        shown = [setup.start, *(setup.reference.points[:1] if setup.reference else ())]
        for trace in (entry.trace for entry in result.entries):
            if not (trace.outcome and trace.outcome.name == "diverged"):
                kept = sample_steps(trace.steps // trace.stride, 8, 8) * trace.stride
                shown += [trace.state(step).x for step in (*kept, trace.steps)]
        values = setup.problem.reported(np.array(shown))
        heights = Axis.around([0, values.min(), values.max()], 0.08)
        return component_axis(setup.problem.size, "component of x"), heights

    def draw_still(self, canvas: Canvas) -> None:
        setup = self.view_state.result.setup
        canvas.level(canvas.up(0), canvas.look.rule)
        if setup.reference:
            draw_exact_components(canvas, setup.problem.reported(setup.reference.x))

    def draw_live(self, canvas: Canvas) -> None:
        result = self.view_state.result
        with canvas.within(canvas.frame):
            for entry in result.entries:
                x = result.setup.problem.reported(gliding_x(self.view_state, entry))
                draw_components(canvas, x, entry.run.colour)


class SolutionView(Panel):
    name, title = "solution", "Solution"

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.plot = SolutionPlot(self.view_state, "The components of x beside those of x*")
        self.numbers = TableView(self.view_state, "The components of x", digits=10)
        self.lay_out(
            {self.plot: 1}, [self.copier(self.numbers)], under=self.numbers, under_share=55
        )

    def caption(self) -> str:
        return "The uncoloured marks are x*." if self.view_state.result.setup.reference else ""

    def follow_step(self) -> None:
        self.numbers.present(tables.solution_table(self.view_state.result, self.view_state.step))
