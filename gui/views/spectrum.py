"""Plots A's singular values, and the error that is left along each direction."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from typing_extensions import override

from descent_lab.core.analysis.picard import Expansion, expansion
from descent_lab.core.basics.arrays import Array
from descent_lab.core.basics.errors import Progress
from descent_lab.core.basics.language import tr, tr_lazy
from descent_lab.core.problems.problem import required
from descent_lab.gui.model.session import Session
from descent_lab.gui.model.view_state import Study, ViewState
from descent_lab.gui.plotting.annotations import draw_exact_level
from descent_lab.gui.plotting.images import draw_specks
from descent_lab.gui.plotting.layer import Layer
from descent_lab.gui.plotting.plot import Scales, StudyPlot
from descent_lab.gui.plotting.runs import gliding_x, spread, styled_runs
from descent_lab.gui.plotting.scales import LogScale, Scale
from descent_lab.gui.plotting.strokes import DASHED
from descent_lab.gui.views.panel import Panel
from descent_lab.gui.views.solution import MAX_MARKED, component_scale, draw_components

_FILTER_ENDS = (-0.25, 1.6)
"""Conjugate gradient's factors swing about 1 before they settle."""
_LOG_ERRORS, _PICARD, _FILTERS = "log-modes", "picard", "filter-factors"


def _picard_scale(found: Expansion) -> Scale:
    """Return the scale for σ, |uᵀb| and their ratio, less the terms that are zero by rounding."""
    sizes = np.abs([found.of_b, found.of_solution])[:, found.is_significant]
    return LogScale.around([*found.spectrum.values[[0, -1]], *sizes.ravel()], 0.15)


def _draw_picard(layer: Layer, found: Expansion) -> None:
    """Draw the parts of b and of the plain solution, beside the singular values."""
    look, places = layer.look, np.arange(1, len(found.of_b) + 1)
    series = (("|uᵀb|", found.of_b, look.muted), ("|uᵀb| / σ", found.of_solution, look.caution))
    for _, values, colour in series:
        if len(places) > MAX_MARKED:
            draw_specks(layer, places, np.abs(values), colour, 2.4)
        else:
            layer.points(places, np.abs(values), colour, 2.6)
    left, top = layer.frame.rect.left() + 6, layer.frame.rect.top()
    with layer.in_pixels():
        for words, colour in (("— σ", look.ink), *((f"• {name}", c) for name, _, c in series)):
            left = layer.text(words, left, top, colour, (0, 0), 11).right() + 8


def _is_ill_posed(view_state: ViewState) -> bool:
    setup = view_state.result.setup
    return bool(setup.noise or setup.problem.truth)


def _shows(view_state: ViewState, switch: str) -> bool:
    return view_state.is_on(switch, default=_is_ill_posed(view_state))


class _SpectrumPlot(StudyPlot[Expansion]):
    @override
    def placeholder_text(self) -> str:
        system = required(self.view_state.problem.smooth.system)

        def work(progress: Progress) -> Iterator[Expansion]:
            progress(tr("Finding the singular values"), None)
            yield expansion(system)

        return "" if self.study.get(system, work) else self.study.placeholder_text


class ValuesPlot(_SpectrumPlot):
    follows_step = False

    @override
    def scales(self) -> Scales:
        values = self.found.spectrum.values
        label = "σ" if self.view_state.look.is_projected else tr("singular value")  # to fit
        heights = LogScale.around(values[[0, -1]], 0.12, label=label)
        if _shows(self.view_state, _PICARD):
            return component_scale(len(values), ""), _picard_scale(self.found)
        return component_scale(len(values), ""), heights

    @override
    def facts(self) -> list[str]:
        return [spread(self.found.spectrum.values)]

    @override
    def draw_still(self, layer: Layer) -> None:
        values = self.found.spectrum.values
        places = np.arange(1, len(values) + 1)
        layer.line(places, values, layer.look.ink, 1.2)
        if _shows(self.view_state, _PICARD):
            _draw_picard(layer, self.found)
        elif len(values) <= MAX_MARKED:
            layer.points(places, values, layer.look.ink, 2.6)


class ModesPlot(_SpectrumPlot):
    """Shows each run's error along each singular direction, or its filter factors."""

    shows_iterates = True

    @override
    def has_footroom(self) -> bool:
        return not _shows(self.view_state, _FILTERS)

    def _errors(self, x: Array) -> Array:
        reference = required(self.view_state.result.setup.reference)
        return np.abs(self.found.spectrum.directions @ (x - reference.x))

    @override
    def scales(self) -> Scales:
        first, label = self._errors(self.view_state.result.setup.start), tr("remaining error")
        across = component_scale(
            len(first), tr("singular direction, from the steepest to the flattest")
        )
        if _shows(self.view_state, _FILTERS):
            return across, Scale(*_FILTER_ENDS, tr("filter factor"))
        if not self.view_state.is_on(_LOG_ERRORS):
            return across, Scale.around([0, first.max()], label=label)
        traces = (entry.trace for entry in self.view_state.result.entries)
        least = min([first.min(), *(self._errors(t.state(t.steps).x).min() for t in traces)])
        return across, LogScale.around([max(least, 1e-17 * first.max()), first.max()], label=label)

    @override
    def draw_still(self, layer: Layer) -> None:
        frame, setup = layer.frame, self.view_state.result.setup
        if _shows(self.view_state, _FILTERS):
            layer.horizontal(0, layer.look.rule)
            layer.horizontal(1, layer.look.muted, style=DASHED)  # a direction is fully fitted here
            if setup.problem.composition:
                factors = self.found.filter_factors(required(setup.reference).x)
                layer.line(np.arange(1, len(factors) + 1), factors, layer.look.ink, 1.4)
            return
        first = self._errors(setup.start)
        places = np.arange(1, len(first) + 1)
        width = 0.45 * abs(frame.across(2) - frame.across(1)) / layer.look.scale
        layer.segments((places, 0), (places, first), layer.look.land, min(max(width, 1), 9))
        draw_exact_level(layer, 0, required(setup.reference).marked())

    @override
    def draw_moving(self, layer: Layer) -> None:
        shows_filters = _shows(self.view_state, _FILTERS)
        heights = self.found.filter_factors if shows_filters else self._errors
        for run in styled_runs(self.view_state, layer.look):
            draw_components(layer, run, heights(gliding_x(self.view_state, run.entry)))


class SpectrumView(Panel):
    """Explains slow convergence by the singular values of A."""

    name, title = "spectrum", tr_lazy("Spectrum")

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        view_state = self.view_state
        study: Study[Expansion] = Study(view_state, self)
        self.values = ValuesPlot(view_state, tr("The singular values of A"), study)
        self.modes = ModesPlot(view_state, tr("The error along each singular direction"), study)
        by_default = partial(_is_ill_posed, view_state)
        tip = tr("Show b's part along each singular direction, and what that makes of x*.")
        parts = self.toggle(_PICARD, tr("Picard"), tip, by_default)
        tip = tr("Show filter factors: how much of each direction of the plain solution x holds.")
        filters = self.toggle(_FILTERS, tr("filters"), tip, by_default)
        log = self.toggle(_LOG_ERRORS, tr("log"), tr("Logarithmic or linear errors."))
        self.show_if(log, lambda: not _shows(view_state, _FILTERS))
        self.lay_out({self.values: 2, self.modes: 3}, [parts, filters, log])

    @override
    def caption(self) -> str:
        if _shows(self.view_state, _PICARD):
            return tr("Where |uᵀb| levels off, b is noise, and dividing by σ amplifies it.")
        if _shows(self.view_state, _FILTERS):
            return tr("A direction with a factor of 1 is fitted, and one with 0 is left out.")
        return tr("Descent clears the steep directions first. Bars show the error at the start.")
