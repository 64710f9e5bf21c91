"""Shows the user's update beside a built-in solver's, at the step where they part."""

import inspect
from importlib.util import decode_source

import numpy as np
from PySide6.QtGui import QColor, QFontDatabase, QFontMetricsF, QPainter
from typing_extensions import override

from descent_lab.core.basics.language import paragraph, tr, tr_lazy
from descent_lab.core.reporting import departures
from descent_lab.core.reporting.tables import Table
from descent_lab.core.running.departure import Departure
from descent_lab.core.running.results import Entry
from descent_lab.core.user_solvers.file import SolverFile
from descent_lab.gui.model.session import Session
from descent_lab.gui.model.view_state import ViewState
from descent_lab.gui.plotting.images import draw_specks
from descent_lab.gui.plotting.layer import Layer
from descent_lab.gui.plotting.plot import Plot, Scales
from descent_lab.gui.plotting.scales import Scale
from descent_lab.gui.style.look import mix
from descent_lab.gui.views.panel import Panel
from descent_lab.gui.views.solution import MAX_MARKED, component_scale
from descent_lab.gui.widgets.table import TableView

_BAR, _CODE, _MAX_LINES = 0.36, "code", 30


def _own_entry(view_state: ViewState) -> Entry | None:
    """Return the selected run if it is the user's own, or else their first."""
    entries = filter(None, (view_state.selected, *view_state.result.entries))
    return next((entry for entry in entries if entry.run.origin), None)


def _code(view_state: ViewState) -> str:
    """Return the user's function as it ran, with its lines numbered, if it is asked for."""
    entry = _own_entry(view_state) if view_state.is_on(_CODE) else None
    file = entry and entry.run.origin
    if not (entry and isinstance(file, SolverFile) and file.loaded) or file.loaded.failure:
        return ""
    lines = decode_source(file.loaded.sources[file.path] or b"").splitlines(keepends=True)
    heading = f"def {entry.run.solver}("  # not words
    first = next((i for i, line in enumerate(lines) if line.startswith(heading)), 0)
    block = enumerate(inspect.getblock(lines[first:])[:_MAX_LINES], first + 1)
    return "".join(f"{place:>3}  {line.expandtabs(4)}" for place, line in block).rstrip()


def _draw_code(layer: Layer, code: str, switches: frozenset[str]) -> None:
    font, rect = QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont), layer.frame.rect
    look = layer.look
    font.setPixelSize(size := look.font(17).pixelSize())
    needed = QFontMetricsF(font).size(0, code)
    share = min(1, rect.width() / needed.width(), rect.height() / needed.height())
    font.setPixelSize(max(1, int(size * share)))
    pitch = QFontMetricsF(font).size(0, code).height() / len(lines := code.splitlines())
    for row, line in enumerate(lines):
        if f"line={line.split()[0]}" in switches:
            rows = rect.top() + row * pitch, rect.top() + (row + 1) * pitch
            layer.box((rect.left(), rect.right()), rows, mix(look.paper, look.alarm, 0.16))

    def paint(painter: QPainter) -> None:
        painter.setFont(font)
        painter.setPen(QColor(look.ink))
        painter.drawText(rect, 0, code)

    layer.picture(paint)


def _verdict(view_state: ViewState) -> str:
    entry = _own_entry(view_state)
    if entry is None or (agreement := view_state.result.agreements.get(entry.index)) is None:
        return tr("The runs are compared once they have all ended.")
    said = paragraph(departures.sentences(agreement)) or tr("It has taken no step to compare.")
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
        return "" if self.departure or _code(self.view_state) else _verdict(self.view_state)

    @override
    def scales(self) -> Scales | None:
        if _code(self.view_state):
            return None
        assert self.departure
        step, both = self.departure.step, np.array([self.departure.own, self.departure.built_in])
        label = tr("component of the update at step {step:,}", step=step)
        return component_scale(both.shape[1], label), Scale.around([0, both.min(), both.max()], 0.1)

    @override
    def facts(self) -> list[str]:
        return super().facts() if _code(self.view_state) else [_verdict(self.view_state)]

    @override
    def draw_still(self, layer: Layer) -> None:
        if code := _code(self.view_state):
            is_asking = self.view_state.hidden_after is not None
            _draw_code(layer, code, frozenset() if is_asking else self.view_state.switches)
            return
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
    name, title = "departure", tr_lazy("Where it departs")

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.plot = UpdatesPlot(self.view_state, tr("Your update beside the built-in solver's"))
        self.numbers = TableView(self.view_state, tr("The two updates"), digits=10)
        self._code = self.toggle(_CODE, tr("Code"), tr("Show the function that ran."))
        options = [self._code, self.copier(self.numbers)]
        self.lay_out({self.plot: 1}, options, under=self.numbers, under_share=55)

    @override
    def caption(self) -> str:
        if _code(self.view_state):
            return ""
        entry, departure = _own_entry(self.view_state), self.plot.departure
        agreement = self.view_state.result.agreements.get(entry.index) if entry else None
        if entry and agreement and agreement.match:
            bars = departure and tr("The bars set it beside {solver}.", solver=agreement.against)
            said = paragraph([departures.sentences(agreement)[0], bars or ""])
            return tr("{run}: {remark}", run=entry.label, remark=said)
        if entry and departure and (cause := departures.what_differs(departure)):
            return tr("{run}: {remark}", run=entry.label, remark=cause)  # the axis has the step
        return _verdict(self.view_state) if departure else ""

    @override
    def has_numbers(self) -> bool:
        return self.plot.departure is not None and not _code(self.view_state)

    @override
    def table(self) -> Table | None:
        entry = _own_entry(self.view_state)
        return departures.updates_table(self.view_state.result, entry) if entry else None

    @override
    def follow_result(self) -> None:
        self.numbers.present(self.table() or Table([], []))
        entry = _own_entry(self.view_state)
        self._code.setVisible(bool(entry and isinstance(entry.run.origin, SolverFile)))
        super().follow_result()
