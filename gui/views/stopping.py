"""Where each rule would have stopped the selected run, and how far from x* that is."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from descent_lab.core import studies
from descent_lab.core.lab import Result
from descent_lab.core.measures import MEASURES
from descent_lab.core.progress import Progress
from descent_lab.core.rules import RULES
from descent_lab.core.tables import Table
from descent_lab.gui.plotting.axes import Axis, LogAxis
from descent_lab.gui.plotting.canvas import DASHED, DOTTED, SOLID, Canvas
from descent_lab.gui.plotting.markers import shape_of
from descent_lab.gui.plotting.plot import Plot
from descent_lab.gui.session import Session
from descent_lab.gui.stage import Stage, Study
from descent_lab.gui.table import TableView
from descent_lab.gui.views.panel import Panel
from descent_lab.gui.widgets import column, tool

_FINE = np.logspace(0, -10, 101)
_STYLES = (SOLID, DASHED, DOTTED, SOLID)


class _Found(NamedTuple):
    stops: dict[str, studies.Stops]
    table: Table


class StopsPlot(Plot):
    """One of the fields of `Stops` against the tolerance."""

    def __init__(self, stage: Stage, field: str, label: str, study: Study[_Found]) -> None:
        super().__init__(stage, f"For each rule and tolerance: {label}")
        study.advanced.connect(self.refresh)
        self._field, self._label, self._study = field, label, study

    def excuse(self) -> str:
        if (entry := self.stage.selected) is None:
            return "Add a solver, or switch one on."

        def work(progress: Progress) -> Iterator[_Found]:
            trace = studies.carried_on(entry.trace, progress)
            yield _Found(studies.stops(trace, _FINE), studies.stops_table(trace))

        return "" if self._study.get(entry.trace, work) else self._study.excuse

    @property
    def stops(self) -> dict[str, studies.Stops]:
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

    def draw_still(self, canvas: Canvas) -> None:
        entry, look = self.stage.selected, canvas.look
        assert entry
        for index, (name, stops) in enumerate(self.stops.items()):
            colour = look.ink if name == "error" else look.colour(entry.run.colour)
            points = canvas.place(stops.tolerances, getattr(stops, self._field))
            canvas.line(points, colour, 1.6, _STYLES[index % len(_STYLES)])
            canvas.marks(points[::10], colour, 3.4, shape_of(index))
            if self._field == "errors":
                title = MEASURES[RULES[name].measure or ""].title
                canvas.key(index, title, colour, shape_of(index), _STYLES[index % len(_STYLES)])

    def draw_live(self, canvas: Canvas) -> None:
        entry, step = self.stage.selected, self.stage.step
        assert entry
        now = (
            entry.trace.at("error", step)
            if self._field == "errors"
            else min(step, entry.trace.steps)
        )
        canvas.level(canvas.up(now), canvas.look.muted)


class StoppingView(Panel):
    name, title = "stopping", "Stopping"
    side_by_side = True
    report_title = "Where each stopping rule would have stopped"

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._study: Study[_Found] = Study(self.stage, self)
        self._study.advanced.connect(self.catch_up)
        self.plots = {
            StopsPlot(self.stage, "errors", "error where it stops", self._study): 1,
            StopsPlot(self.stage, "steps", "step where it stops", self._study): 1,
        }
        self.numbers = TableView(self.stage, "Where each rule stops")
        body = column(self.arranged_plots(), self.numbers)
        body.setStretch(0, 2)
        body.setStretch(1, 1)
        copy = tool("Copy numbers", "Copy the table.", self.numbers.copy)
        self.lay_out(self.plots, [copy], body)

    @staticmethod
    def applies(result: Result) -> bool:
        return result.setup.solution is not None

    def caption(self) -> str:
        entry = self.stage.selected
        return f"{entry.label}, under each rule alone." if entry else ""

    def hint(self) -> str:
        return "The level line is the current step."

    def table(self) -> Table | None:
        entry, study = self.stage.selected, self._study
        return study.value.table if entry and study.is_about(entry.trace) and study.value else None

    def follow_result(self) -> None:
        super().follow_result()
        self.numbers.present(self.table() or Table([], []))
