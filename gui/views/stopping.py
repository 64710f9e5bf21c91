"""Shows where each rule would have stopped the selected run, and how far from x*."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple, Self

import numpy as np
from typing_extensions import override

from descent_lab.core.analysis import stopping
from descent_lab.core.basics.arrays import Array
from descent_lab.core.basics.errors import Progress
from descent_lab.core.basics.language import tr, tr_lazy
from descent_lab.core.basics.notation import number
from descent_lab.core.experiment.rules import MEASURES, RULES
from descent_lab.core.problems.problem import required
from descent_lab.core.reporting.method_tables import brief_stops_table, stops_table
from descent_lab.core.reporting.tables import Table
from descent_lab.core.running.labels import run_labels
from descent_lab.core.running.results import Entry, Result
from descent_lab.core.running.trace import Trace
from descent_lab.gui.model.session import Session
from descent_lab.gui.model.view_state import Study
from descent_lab.gui.plotting.layer import Layer
from descent_lab.gui.plotting.legend import Key, draw_legend
from descent_lab.gui.plotting.plot import Plot, Scales, StudyPlot
from descent_lab.gui.plotting.scales import LogScale
from descent_lab.gui.plotting.strokes import DASHED, DOTTED, SOLID
from descent_lab.gui.style.look import Look
from descent_lab.gui.views.panel import Panel
from descent_lab.gui.widgets.table import TableView

_TOLERANCES = np.logspace(0, -10, 101)
_STYLES = (SOLID, DASHED, DOTTED)
_COLOURS = (6, 4, 8, 7, 5, 3, 2)
"""The rules take the first of these that no run has."""
_SYMBOLS = {"relative-change": "t2", "gradient-norm": "h", "objective-drop": "t3"}
"""No run has one of these, or a hollow symbol."""
_LEAST_ERROR = 1e-16
"""As a share of the first error. Where x* is 0, a rule may not stop a run until it underflows."""


class _Found(NamedTuple):
    stops: dict[str, stopping.Stops]
    table: Table
    brief: Table


class _StopsPlot(StudyPlot[_Found]):
    def __init__(self, view: "StoppingView", label: str) -> None:
        description = tr("For each rule and tolerance: {what}", what=label)
        super().__init__(view.view_state, description, view.study)
        self._label, self._subject = label, view.subject

    def _heights(self, stops: stopping.Stops) -> Array:
        raise NotImplementedError

    @override
    def placeholder_text(self) -> str:
        if (entry := self._subject()) is None:
            return tr("Add a solver, or switch one on.")

        def work(progress: Progress) -> Iterator[_Found]:
            trace = stopping.carried_on(entry.trace, progress)
            yield _Found(
                stopping.stops(trace, _TOLERANCES), stops_table(trace), brief_stops_table(trace)
            )

        if (found := self.study.get(entry.trace, work)) is None:
            return self.study.placeholder_text
        if any(stops.steps.any() for stops in found.stops.values()):
            return ""
        return tr("No tolerance up to 1 would stop {run} after its start.", run=entry.label)

    @property
    def _trace(self) -> Trace:
        return required(self._subject()).trace

    @override
    def scales(self) -> Scales:
        found = self.found.stops.values()
        tolerances = [1.0, 1e-3, *(value for stops in found for value in stops.tolerances[-1:])]
        heights = np.concatenate([self._heights(stops) for stops in found])
        return (
            LogScale.around(tolerances, 0.03, label=tr("tolerance")),
            LogScale.around(heights, label=self._label),
        )

    def _keys(self, look: Look) -> list[Key]:
        taken = {entry.run.colour for entry in self.view_state.result.entries}
        colours = sorted(_COLOURS, key=lambda colour: colour in taken)
        return [
            Key(
                str(MEASURES[required(RULES[name].measure)].title),
                look.ink if name == "error" else look.colour(colours[index]),
                _SYMBOLS.get(name, ""),
                _STYLES[index % len(_STYLES)],
                is_hollow=True,
            )
            for index, name in enumerate(self.found.stops)
        ]

    @override
    def draw_still(self, layer: Layer) -> None:
        rules = list(zip(self._keys(layer.look), self.found.stops.values(), strict=True))
        # Where two rules agree, the broken line lies over the solid one, and symbols take turns.
        for key, stops in reversed(rules):
            layer.line(stops.tolerances, self._heights(stops), key.colour, 1.8, required(key.style))
        for index, (key, stops) in enumerate(rules):
            marked = slice(3 * index, None, 12)
            xs, ys = stops.tolerances[marked], self._heights(stops)[marked]
            if key.symbol:
                layer.points(xs, ys, layer.look.paper, 3.8, key.symbol, edge=key.colour)


class ErrorsPlot(_StopsPlot):
    @property
    def _floor(self) -> float:
        return _LEAST_ERROR * self._trace.at("error", 0)

    @override
    def _heights(self, stops: stopping.Stops) -> Array:
        return np.maximum(stops.errors, self._floor)

    @override
    def draw_still(self, layer: Layer) -> None:
        super().draw_still(layer)
        if any((stops.errors < self._floor).any() for stops in self.found.stops.values()):
            words = tr("{error} or less", error=number(self._floor, 2))
            left = layer.frame.x.value(0)
            layer.text(words, left, self._floor, layer.look.muted, (0, 1), 11, offset=(6, -5))

    @override
    def draw_moving(self, layer: Layer) -> None:
        error = self._trace.at("error", self.view_state.step)
        layer.horizontal(max(error, self._floor), layer.look.muted)


class StepsPlot(_StopsPlot):
    @override
    def _heights(self, stops: stopping.Stops) -> Array:
        return stops.steps.astype(float)

    @override
    def draw_moving(self, layer: Layer) -> None:
        layer.horizontal(min(self.view_state.step, self._trace.steps), layer.look.muted)
        points = [(stops.tolerances, stops.steps) for stops in self.found.stops.values()]
        draw_legend(layer, self._keys(layer.look), clear_of=np.hstack(points))


class StoppingView(Panel):
    name, title = "stopping", tr_lazy("Stopping")
    side_by_side = True
    shows_runs = False

    def __init__(self, session: Session, entry: Entry | None = None) -> None:
        """Study the run that is given, or else whichever is selected."""
        super().__init__(session)
        self.entry = entry
        self.study: Study[_Found] = Study(self.view_state, self)
        self.study.advanced.connect(self.catch_up)
        self.errors = ErrorsPlot(self, tr("error where it stops"))
        self.steps = StepsPlot(self, tr("step where it stops"))
        self.numbers = TableView(self.view_state, tr("Where each rule stops"), fewest=3)
        plots: dict[Plot, int] = {self.errors: 1, self.steps: 1}
        self.lay_out(plots, [self.copier(self.numbers)], under=self.numbers)

    @classmethod
    def of_each_solver(cls, session: Session) -> list[Self]:
        """Return a view of each solver. Of runs that differ only in their rules, one serves.

        The user's own runs have none beside a built-in one, which they mostly repeat.
        """
        every = session.view_state.result.entries
        entries = [entry for entry in every if not entry.run.origin] or every
        solvers = [entry.trace.solver for entry in entries]
        longest = sorted(entries, key=lambda entry: entry.trace.steps)
        by_place = {solvers.index(entry.trace.solver): entry for entry in longest}
        chosen = [by_place[place] for place in sorted(by_place)]
        labels = run_labels([entry.trace for entry in chosen])
        return [
            cls(session, replace(entry, label=label))
            for entry, label in zip(chosen, labels, strict=True)
        ]

    def subject(self) -> Entry | None:
        return self.entry or self.view_state.selected

    @staticmethod
    @override
    def report_title(result: Result) -> str:
        return tr("The step at which each stopping rule would stop, with the error there")

    @override
    def caption(self) -> str:
        if (entry := self.subject()) is None:
            return ""
        if self.entry:  # in a report
            return tr(
                "{solver} under each rule alone. Level line: where it ended.", solver=entry.label
            )
        solver = entry.trace.solver.title
        return tr("{solver} under each rule alone. Level line: the current step.", solver=solver)

    @property
    def _found(self) -> _Found | None:
        entry = self.subject()
        return self.study.value if entry and self.study.is_about(entry.trace) else None

    @override
    def table(self) -> Table | None:
        return self._found.brief if self._found else None

    @override
    def footnote(self) -> str:
        entry = self.subject()
        run = entry.label if entry else ""
        return run and tr(
            "Each rule is tried alone, on “{run}”. The error is in brackets.", run=run
        )

    @override
    def follow_result(self) -> None:
        super().follow_result()
        self.numbers.present(self._found.table if self._found else Table([], []))
