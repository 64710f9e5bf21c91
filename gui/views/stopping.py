"""Where each rule would have stopped the selected run, and how far from x* that is."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import Qt

from descent_lab.core.analysis import stopping
from descent_lab.core.basics.progress import Progress
from descent_lab.core.experiment.measures import MEASURES
from descent_lab.core.experiment.rules import RULES
from descent_lab.core.reporting import method_tables
from descent_lab.core.reporting.tables import Table
from descent_lab.core.running.results import Result
from descent_lab.gui.model.session import Session
from descent_lab.gui.model.view_state import Study, ViewState
from descent_lab.gui.plotting.annotations import draw_key
from descent_lab.gui.plotting.axes import Axis, LogAxis
from descent_lab.gui.plotting.canvas import DASHED, DOTTED, SOLID, Canvas
from descent_lab.gui.plotting.markers import shape_of
from descent_lab.gui.plotting.plot import Plot
from descent_lab.gui.style.look import Look
from descent_lab.gui.views.panel import Panel
from descent_lab.gui.widgets.table import TableView

_FINE = np.logspace(0, -10, 101)
_STYLES = (SOLID, DASHED, DOTTED, SOLID)


class _Found(NamedTuple):
    stops: dict[str, stopping.Stops]
    table: Table


class StopsPlot(Plot):
    """One of the fields of `Stops` against the tolerance."""

    def __init__(self, view_state: ViewState, field: str, label: str, study: Study[_Found]) -> None:
        super().__init__(view_state, f"For each rule and tolerance: {label}")
        study.advanced.connect(self.refresh)
        self._field, self._label, self._study = field, label, study

    def placeholder_text(self) -> str:
        if (entry := self.view_state.selected) is None:
            return "Add a solver, or switch one on."

        def work(progress: Progress) -> Iterator[_Found]:
            trace = stopping.carried_on(entry.trace, progress)
            yield _Found(stopping.stops(trace, _FINE), method_tables.stops_table(trace))

        if (found := self._study.get(entry.trace, work)) is None:
            return self._study.placeholder_text
        is_reached = any(stops.steps.any() for stops in found.stops.values())
        return (
            "" if is_reached else f"No tolerance up to 1 would stop {entry.label} after its start."
        )

    @property
    def stops(self) -> dict[str, stopping.Stops]:
        assert self._study.value
        return self._study.value.stops

    def axes(self) -> tuple[Axis, Axis]:
        found = self.stops.values()
        tolerances = [1.0, 1e-3, *(value for stops in found for value in stops.tolerances[-1:])]
        heights = [value for stops in found for value in getattr(stops, self._field)]
        return (
            LogAxis.around(tolerances, 0.03, label="tolerance"),
            LogAxis.around(heights, label=self._label),
        )

    def _strokes(self, look: Look) -> Iterator[tuple[str, str, str, Qt.PenStyle]]:
        """Each rule's name, colour, shape and line."""
        entry = self.view_state.selected
        assert entry
        for index, name in enumerate(self.stops):
            colour = look.ink if name == "error" else look.colour(entry.run.colour)
            yield name, colour, shape_of(index), _STYLES[index % len(_STYLES)]

    def draw_still(self, canvas: Canvas) -> None:
        for name, colour, shape, style in self._strokes(canvas.look):
            stops = self.stops[name]
            points = canvas.place(stops.tolerances, getattr(stops, self._field))
            canvas.line(points, colour, 1.6, style)
            canvas.marks(points[::10], colour, 3.4, shape)

    def draw_live(self, canvas: Canvas) -> None:
        entry, step = self.view_state.selected, self.view_state.step
        assert entry
        if self._field == "errors":
            canvas.level(canvas.up(entry.trace.at("error", step)), canvas.look.muted)
            return
        canvas.level(canvas.up(min(step, entry.trace.steps)), canvas.look.muted)
        for row, (name, colour, shape, style) in enumerate(
            self._strokes(canvas.look), -len(self.stops)
        ):
            draw_key(
                canvas, row, str(MEASURES[RULES[name].measure or ""].title), colour, shape, style
            )


class StoppingView(Panel):
    name, title = "stopping", "Stopping"
    side_by_side = True

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._study: Study[_Found] = Study(self.view_state, self)
        self._study.advanced.connect(self.catch_up)
        self.errors = StopsPlot(self.view_state, "errors", "error where it stops", self._study)
        self.steps = StopsPlot(self.view_state, "steps", "step where it stops", self._study)
        self.numbers = TableView(self.view_state, "Where each rule stops")
        plots: dict[Plot, int] = {self.errors: 1, self.steps: 1}
        self.lay_out(plots, [self.copier(self.numbers)], under=self.numbers, under_share=50)

    @staticmethod
    def applies(result: Result) -> bool:
        return result.setup.reference is not None

    @staticmethod
    def report_title(result: Result) -> str:
        return "Where each stopping rule would have stopped"

    def caption(self) -> str:
        entry = self.view_state.selected
        if entry is None:
            return ""
        return f"{entry.trace.solver.title} under each rule alone. Level line: the current step."

    def table(self) -> Table | None:
        entry, study = self.view_state.selected, self._study
        return study.value.table if entry and study.is_about(entry.trace) and study.value else None

    def follow_result(self) -> None:
        super().follow_result()
        self.numbers.present(self.table() or Table([], []))
