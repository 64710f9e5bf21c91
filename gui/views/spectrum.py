"""This module plots A's singular values, and the error that is left along each direction."""

from collections.abc import Iterator

import numpy as np
from typing_extensions import override

from descent_lab.core.basics.arrays import Array
from descent_lab.core.basics.language import tr, tr_lazy
from descent_lab.core.basics.progress import Progress
from descent_lab.core.exact.spectrum import Spectrum, spectrum
from descent_lab.core.problems.problem import required
from descent_lab.core.running.results import Result
from descent_lab.gui.model.session import Session
from descent_lab.gui.model.view_state import Study, ViewState
from descent_lab.gui.plotting.annotations import draw_exact_level
from descent_lab.gui.plotting.layer import Layer
from descent_lab.gui.plotting.plot import Plot, Scales
from descent_lab.gui.plotting.runs import gliding_x, styled_runs
from descent_lab.gui.plotting.scales import LogScale, Scale
from descent_lab.gui.views.panel import Panel
from descent_lab.gui.views.solution import MAX_MARKED, component_scale, draw_components

_LOG_ERRORS = "log-modes"


class _SpectrumPlot(Plot):
    def __init__(self, view_state: ViewState, description: str, study: Study[Spectrum]) -> None:
        super().__init__(view_state, description)
        study.advanced.connect(self.refresh)
        self._study = study

    @override
    def placeholder_text(self) -> str:
        system = required(self.view_state.problem.system)

        def work(progress: Progress) -> Iterator[Spectrum]:
            progress(tr("Finding the singular values"), None)
            yield spectrum(system.exact)

        return "" if self._study.get(system, work) else self._study.placeholder_text

    @property
    def _spectrum(self) -> Spectrum:
        return required(self._study.value)


class ValuesPlot(_SpectrumPlot):
    """This plot shows the singular values, from the largest to the smallest."""

    follows_step = False

    @override
    def scales(self) -> Scales:
        values = self._spectrum.values
        heights = LogScale.around(values[[0, -1]], 0.12, label=tr("singular value"))
        return component_scale(len(values), ""), heights

    @override
    def draw_still(self, layer: Layer) -> None:
        values = self._spectrum.values
        places = np.arange(1, len(values) + 1)
        layer.line(places, values, layer.look.ink, 1.2)
        if len(values) <= MAX_MARKED:
            layer.points(places, values, layer.look.ink, 2.6)


class ModesPlot(_SpectrumPlot):
    """This plot shows each run's error along each singular direction, over bars for the start."""

    @override
    def has_footroom(self) -> bool:
        return True

    def _errors(self, x: Array) -> Array:
        reference = required(self.view_state.result.setup.reference)
        return np.abs(self._spectrum.directions @ (x - reference.x))

    @override
    def scales(self) -> Scales:
        first, label = self._errors(self.view_state.result.setup.start), tr("error left")
        across = component_scale(
            len(first), tr("singular direction, from the steepest to the flattest")
        )
        if not self.view_state.is_on(_LOG_ERRORS):
            return across, Scale.around([0, first.max()], label=label)
        traces = (entry.trace for entry in self.view_state.result.entries)
        least = min([first.min(), *(self._errors(t.state(t.steps).x).min() for t in traces)])
        return across, LogScale.around([max(least, 1e-17 * first.max()), first.max()], label=label)

    @override
    def draw_still(self, layer: Layer) -> None:
        frame, setup = layer.frame, self.view_state.result.setup
        first = self._errors(setup.start)
        places = np.arange(1, len(first) + 1)
        width = 0.45 * abs(frame.across(2) - frame.across(1)) / layer.look.scale
        layer.segments((places, 0), (places, first), layer.look.land, min(max(width, 1), 9))
        draw_exact_level(layer, 0, tr("{kind} x*", kind=required(setup.reference).label))

    @override
    def draw_moving(self, layer: Layer) -> None:
        for run in styled_runs(self.view_state, layer.look):
            draw_components(layer, run, self._errors(gliding_x(self.view_state, run.entry)))


class SpectrumView(Panel):
    """This view explains slow convergence by the singular values of A."""

    name, title = "spectrum", tr_lazy("Spectrum")

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        view_state = self.view_state
        study: Study[Spectrum] = Study(view_state, self)
        self.values = ValuesPlot(view_state, tr("The singular values of A"), study)
        self.modes = ModesPlot(view_state, tr("The error along each singular direction"), study)
        log = self.toggle(_LOG_ERRORS, tr("log"), tr("Logarithmic or linear errors."))
        self.lay_out({self.values: 2, self.modes: 3}, [log])

    @staticmethod
    @override
    def applies(result: Result) -> bool:
        system = result.setup.problem.system
        return system is not None and system.exact.factor is not None and bool(system.exact.rank)

    @override
    def caption(self) -> str:
        return tr("Descent clears the steep directions first. Bars show the error at the start.")
