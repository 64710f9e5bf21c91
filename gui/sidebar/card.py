"""One run: its solver, that solver's settings, and any rules of its own."""

from collections.abc import Callable
from functools import partial
from typing import Any

from PySide6.QtGui import QMouseEvent
from PySide6.QtWidgets import QFrame, QLabel, QMenu

from descent_lab.core.analysis.sweep import span
from descent_lab.core.basics.settings import Number, settings_of, values_of
from descent_lab.core.experiment.description import MAX_RUNS, Experiment, Run
from descent_lab.core.experiment.rules import Rules, describe_all
from descent_lab.core.solvers import SOLVERS
from descent_lab.gui.plotting.markers import run_swatch
from descent_lab.gui.sidebar.controls import Control
from descent_lab.gui.sidebar.rules import RuleRows
from descent_lab.gui.sidebar.section import Section
from descent_lab.gui.style.look import icon, tinted
from descent_lab.gui.widgets.basic import (
    STRETCH,
    check,
    column,
    label,
    menu_tool,
    row,
    say,
    set_state,
    tool,
)

_ALWAYS_SHOWN = 2
"""Later settings are folded away until they are asked for or have been set."""


class Card(QFrame):
    def __init__(
        self, section: Section, index: int, solver: str, add: Callable[[Run], None]
    ) -> None:
        super().__init__()
        self.setObjectName("card")
        self._section, self._index, self.solver = section, index, SOLVERS[solver]
        self._add = add
        self.shown = check(
            str(self.solver.title), str(self.solver.help), lambda on: self._edit(shown=on)
        )
        self.controls = {
            key: Control(section, spec, partial(self._with, key), slides=True, may_be_empty=True)
            for key, spec in settings_of(self.solver).items()
        }
        self.more = tool("", "Show or fold away the rest of this run's settings.", self.refresh)
        self.more.setCheckable(True)
        self.more.setIcon(icon("chevron"))
        self.remove = tool("×", f"Remove {self.solver.title}.", self._remove)
        self.menu = menu_tool("⋯", "Give it rules of its own, duplicate or reset it.", self._fill)
        self.rules: RuleRows | None = None
        self._marker, self._obstacle = QLabel(), label(role="caution", wrap=True)
        self._own_rules = label(role="muted", wrap=True)
        header = row(
            self.shown, self._marker, STRETCH, self.more, self.menu, self.remove, spacing=1
        )
        parts = (self._obstacle, *self.controls.values(), self._own_rules)
        self._column = column(header, *parts, spacing=3, margins=(9, 6, 6, 7))
        self.setLayout(self._column)

    @property
    def _run(self) -> Run:
        return self._section.experiment.runs[self._index]

    def refresh(self) -> None:
        run, setup, unfolded = self._run, self._section.setup, self.more.isChecked()
        solver, usual = setup.solver_for(run), self.solver.suited_to(setup.scale, {})
        self.shown.setChecked(run.shown)
        say(self._obstacle, setup.obstacle(run) or "")
        for place, (key, spec) in enumerate(settings_of(solver).items()):
            ends = None
            if isinstance(spec, Number):
                ends = span(spec, values_of(usual)[key], setup.scale.gradient)
            self.controls[key].present(values_of(solver)[key], key not in run.settings, ends)
            self.controls[key].setVisible(place < _ALWAYS_SHOWN or unfolded or key in run.settings)
        self.more.setVisible(len(self.controls) > _ALWAYS_SHOWN or run.rules is not None)
        self._present_rules(run.rules, unfolded)
        self.restyle()

    def _present_rules(self, rules: Rules | None, unfolded: bool) -> None:
        if rules is not None and unfolded and self.rules is None:
            self.rules = RuleRows(self._section, lambda own: self._changed(rules=own))
            self._column.addWidget(self.rules)
        if self.rules:
            self.rules.setVisible(rules is not None and unfolded)
            self.rules.present(rules or {})
        words = "Its own rules:" if unfolded else f"Until {describe_all(rules or {})}"
        say(self._own_rules, "" if rules is None else words)

    def restyle(self) -> None:
        view_state, colour = self._section.session.view_state, self._run.colour
        if (sheet := tinted(view_state.look.colour(colour))) != self.styleSheet():
            self.setStyleSheet(sheet)
            self._marker.setPixmap(run_swatch(view_state.look, colour).pixmap(14))
        chosen = view_state.selected and view_state.selected.index == self._index
        set_state(self, "selected", bool(chosen) and len(view_state.result.entries) > 1)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._section.session.view_state.select(self._index)

    def _with(self, key: str, value: Any) -> Experiment:
        return self._section.experiment.with_setting(self._index, key, value)

    def _changed(self, **changes: Any) -> Experiment:
        return self._section.experiment.with_run(self._index, **changes)

    def _edit(self, **changes: Any) -> None:
        self._section.edit(self._changed(**changes))

    def _remove(self) -> None:
        self._section.edit(self._section.experiment.removing(self._index))

    def _give_own_rules(self) -> None:
        self.more.setChecked(True)
        self._edit(rules=self._section.experiment.rules)

    def _fill(self, menu: QMenu) -> None:
        experiment, run = self._section.experiment, self._run
        if run.rules is None:
            menu.addAction("Give it its own stopping rules", self._give_own_rules)
        else:
            menu.addAction("Use the shared stopping rules", lambda: self._edit(rules=None))
        twin = menu.addAction("Duplicate", lambda: self._add(run))
        twin.setEnabled(len(experiment.runs) < MAX_RUNS)
        reset = menu.addAction("Reset the settings", lambda: self._edit(settings={}))
        reset.setEnabled(bool(run.settings))
