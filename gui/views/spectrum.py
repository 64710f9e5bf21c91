"""The singular values of A, and how much of the error lies along each singular direction."""

from collections.abc import Iterator

import numpy as np

from descent_lab.core.basics.arrays import Array
from descent_lab.core.basics.progress import Progress
from descent_lab.core.exact.spectrum import Spectrum, spectrum
from descent_lab.core.problems.problem import required
from descent_lab.core.running.results import Result
from descent_lab.gui.model.session import Session
from descent_lab.gui.model.view_state import Study, ViewState
from descent_lab.gui.plotting.annotations import draw_exact_level
from descent_lab.gui.plotting.axes import Axis, LogAxis
from descent_lab.gui.plotting.canvas import Canvas
from descent_lab.gui.plotting.plot import Plot
from descent_lab.gui.views.panel import Panel
from descent_lab.gui.views.solution import MAX_MARKED, component_axis, draw_components, gliding_x

_LOG_ERRORS = "log-modes"


class _SpectrumPlot(Plot):
    def __init__(self, view_state: ViewState, description: str, study: Study[Spectrum]) -> None:
        super().__init__(view_state, description)
        study.advanced.connect(self.refresh)
        self._study = study

    def placeholder_text(self) -> str:
        system = required(self.view_state.problem.system)

        def work(progress: Progress) -> Iterator[Spectrum]:
            progress("Finding the singular values", None)
            yield spectrum(system.exact)

        return "" if self._study.get(system, work) else self._study.placeholder_text

    @property
    def spectrum(self) -> Spectrum:
        assert self._study.value
        return self._study.value


class ValuesPlot(_SpectrumPlot):
    follows_step = False

    def axes(self) -> tuple[Axis, Axis]:
        values = self.spectrum.values
        heights = LogAxis.around(values[[0, -1]], 0.12, label="singular value")
        return component_axis(len(values), ""), heights

    def draw_still(self, canvas: Canvas) -> None:
        values = self.spectrum.values
        canvas.curve(np.concatenate([[np.nan], values]), canvas.look.ink, 1.2)
        if len(values) <= MAX_MARKED:
            canvas.marks(canvas.place(np.arange(len(values)) + 1, values), canvas.look.ink, 2.6)


class ModesPlot(_SpectrumPlot):
    def has_footroom(self) -> bool:
        return True

    def errors(self, x: Array) -> Array:
        reference = self.view_state.result.setup.reference
        assert reference
        return np.abs(self.spectrum.directions @ (x - reference.x))

    def axes(self) -> tuple[Axis, Axis]:
        first = self.errors(self.view_state.result.setup.start)
        across = component_axis(len(first), "singular direction, from the steepest to the flattest")
        if not self.view_state.is_on(_LOG_ERRORS):
            return across, Axis.around([0, first.max()], label="error left")
        traces = (entry.trace for entry in self.view_state.result.entries)
        least = min([first.min(), *(self.errors(t.state(t.steps).x).min() for t in traces)])
        ends = [max(least, 1e-17 * first.max()), first.max()]
        return across, LogAxis.around(ends, label="error left")

    def draw_still(self, canvas: Canvas) -> None:
        first = self.errors(self.view_state.result.setup.start)
        places = np.arange(len(first)) + 1
        feet, tips = canvas.place(places, 0 * first), canvas.place(places, first)
        width = 0.45 * abs(canvas.across(2) - canvas.across(1)) / canvas.look.scale
        canvas.segments(np.stack([feet, tips], axis=1), canvas.look.land, min(max(width, 1), 9))

    def draw_labels(self, canvas: Canvas) -> None:
        draw_exact_level(canvas, 0, "exact x*")

    def draw_live(self, canvas: Canvas) -> None:
        with canvas.within(canvas.frame):
            for entry in self.view_state.result.entries:
                draw_components(
                    canvas, self.errors(gliding_x(self.view_state, entry)), entry.run.colour
                )


class SpectrumView(Panel):
    name, title = "spectrum", "Spectrum"

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        study: Study[Spectrum] = Study(self.view_state, self)
        self.values = ValuesPlot(self.view_state, "The singular values of A", study)
        self.modes = ModesPlot(self.view_state, "The error along each singular direction", study)
        log = self.toggle(_LOG_ERRORS, "log", "Logarithmic or linear errors.")
        self.lay_out({self.values: 2, self.modes: 3}, [log])

    @staticmethod
    def applies(result: Result) -> bool:
        system = result.setup.problem.system
        return system is not None and system.exact.factor is not None and bool(system.exact.rank)

    def caption(self) -> str:
        return "Descent clears the steep directions first. Bars show the error at the start."
