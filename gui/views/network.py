"""This module draws a network's units and weights."""

import numpy as np
from typing_extensions import override

from descent_lab.core.basics.language import tr, tr_lazy
from descent_lab.core.problems.problem import required
from descent_lab.core.running.results import Result
from descent_lab.gui.model.session import Session
from descent_lab.gui.plotting.layer import Layer
from descent_lab.gui.plotting.plot import Plot
from descent_lab.gui.plotting.runs import selected_x
from descent_lab.gui.style.look import mix
from descent_lab.gui.views.network_layout import edges_between, unit_places
from descent_lab.gui.views.panel import Panel

_STRENGTHS = 6
_MAX_EDGES = 1200


class WeightsPlot(Plot):
    """This plot draws each weight as the colour and the strength of an edge."""

    glides = False

    @override
    def draw_moving(self, layer: Layer) -> None:
        training = required(self.view_state.problem.training)
        look, rect = layer.look, layer.frame.rect
        inputs, outputs = training.unit_names[0], training.unit_names[-1]
        left, right = (max(map(layer.text_width, names)) + 16 for names in (inputs, outputs))
        places = unit_places(training.sizes, rect.adjusted(left, 4, -right, -4))
        edges = edges_between(places)
        weights = selected_x(self.view_state)[: len(edges)]
        strongest = np.argsort(np.abs(weights))[-_MAX_EDGES:]
        edges, weights = edges[strongest], weights[strongest]
        strengths = np.ceil(np.abs(weights) / max(np.abs(weights).max(), 1e-300) * _STRENGTHS)
        for strength in range(1, _STRENGTHS + 1):
            share = strength / _STRENGTHS
            for sign, colour in ((1, look.accent), (-1, look.alarm)):
                chosen = edges[(strengths == strength) & (np.sign(weights) == sign)]
                tone = mix(look.paper, colour, 0.05 + 0.95 * share**1.3)
                width = 0.7 if share <= 0.5 else 2.4 * share
                layer.segments(chosen[:, 0].T, chosen[:, 1].T, tone, width)
        for units in places:
            radius = min(7, 0.36 * rect.height() / len(units) / look.scale)
            layer.points(units[:, 0], units[:, 1], look.paper, radius, edge=look.ink)
        for name, (x, y) in zip(inputs, places[0], strict=True):
            layer.text(name, x - 12, y, anchor=(1, 0.5))
        for name, (x, y) in zip(outputs, places[-1], strict=True):
            layer.text(name, x + 12, y, anchor=(0, 0.5))


class NetworkView(Panel):
    """This view shows a network that is too large to work through by hand."""

    name, title = "network", tr_lazy("Network")

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        description = tr("The network, with weights as the strength of edges")
        self.plot = WeightsPlot(self.view_state, description)
        self.lay_out({self.plot: 1}, [])

    @staticmethod
    @override
    def applies(result: Result) -> bool:
        problem = result.setup.problem
        return problem.training is not None and problem.worked_example is None

    @override
    def caption(self) -> str:
        entry = self.view_state.selected
        run = entry.label if entry else tr("The start")
        return tr("{run}: blue weights are positive, red negative.", run=run)
