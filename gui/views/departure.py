"""Shows the user's update beside a built-in solver's, at the step where they part."""

import numpy as np
from typing_extensions import override

from descent_lab.core.basics.language import tr, tr_lazy
from descent_lab.core.reporting import departures
from descent_lab.core.reporting.tables import Table
from descent_lab.core.running.departure import Departure
from descent_lab.core.running.results import Entry
from descent_lab.gui.model.session import Session
from descent_lab.gui.model.view_state import ViewState
from descent_lab.gui.plotting.images import draw_specks
from descent_lab.gui.plotting.layer import Layer
from descent_lab.gui.plotting.plot import Plot, Scales
from descent_lab.gui.plotting.scales import Scale
from descent_lab.gui.views.panel import Panel
from descent_lab.gui.views.solution import MAX_MARKED, component_scale
from descent_lab.gui.widgets.table import TableView

_BAR = 0.36


def _own_entry(view_state: ViewState) -> Entry | None:
    """Return the selected run if it is the user's own, or else their first."""
    entries = filter(None, (view_state.selected, *view_state.result.entries))
    return next((entry for entry in entries if entry.run.origin), None)


def _verdict(view_state: ViewState) -> str:
    entry = _own_entry(view_state)
    if entry is None or (agreement := view_state.result.agreements.get(entry.index)) is None:
        return tr("The runs are compared once they have all ended.")
    said = " ".join(departures.sentences(agreement)) or tr("It has taken no step to compare.")
    return tr("{run}: {remark}", run=entry.label, remark=said)


class UpdatesPlot(Plot):
    """Has a pair of bars for each component of the two updates."""

    follows_step = False

    @property
    def departure(self) -> Departure | None:
        """Return where the run on show departs, if it does."""
        entry = _own_entry(self.view_state)
        agreement = self.view_state.result.agreements.get(entry.index) if entry else None
        return agreement.departure if agreement else None

    @override
    def placeholder_text(self) -> str:
        return "" if self.departure else _verdict(self.view_state)

    @override
    def scales(self) -> Scales:
        assert self.departure
        step, both = self.departure.step, np.array([self.departure.own, self.departure.built_in])
        label = tr("component of the update at step {step:,}", step=step)
        return component_scale(both.shape[1], label), Scale.around([0, both.min(), both.max()], 0.1)

    @override
    def draw_still(self, layer: Layer) -> None:
        departure, look = self.departure, layer.look
        own, built_in = _own_entry(self.view_state), self.view_state.result.first_built_in
        assert departure and own and built_in
        places = np.arange(1, len(departure.own) + 1)
        layer.horizontal(0, look.rule)
        for entry, values, side in ((built_in, departure.built_in, -1), (own, departure.own, 1)):
            colour = look.colour(entry.run.colour)
            if len(values) > MAX_MARKED:
                draw_specks(layer, places, values, colour, 3)
                continue
            for place, value in enumerate(values.tolist(), 1):
                layer.box((place, place + side * _BAR), (0, value), colour)


class DepartureView(Panel):
    """Says where the user's run goes wrong, and offers the two updates as a table."""

    name, title = "departure", tr_lazy("Where it departs")

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.plot = UpdatesPlot(self.view_state, tr("Your update beside the built-in solver's"))
        self.numbers = TableView(self.view_state, tr("The two updates"), digits=10)
        self.lay_out(
            {self.plot: 1}, [self.copier(self.numbers)], under=self.numbers, under_share=55
        )

    @override
    def caption(self) -> str:
        entry, departure = _own_entry(self.view_state), self.plot.departure
        agreement = self.view_state.result.agreements.get(entry.index) if entry else None
        if entry and agreement and agreement.match:
            return tr("{run}: {remark}", run=entry.label, remark=departures.sentences(agreement)[0])
        if entry and departure and (cause := departures.what_differs(departure)):
            return tr("{run}: {remark}", run=entry.label, remark=cause)  # the axis has the step
        return _verdict(self.view_state) if departure else ""

    @override
    def has_numbers(self) -> bool:
        return self.plot.departure is not None

    @override
    def table(self) -> Table | None:
        entry = _own_entry(self.view_state)
        return departures.updates_table(self.view_state.result, entry) if entry else None

    @override
    def follow_result(self) -> None:
        self.numbers.present(self.table() or Table([], []))
        super().follow_result()
