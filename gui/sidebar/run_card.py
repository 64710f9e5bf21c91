"""Shows one run: its solver, that solver's settings, and any rules of its own."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import islice, takewhile
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtGui import QMouseEvent
from PySide6.QtWidgets import QLabel, QMenu
from typing_extensions import override

from descent_lab.core.analysis.sweep import span
from descent_lab.core.basics.language import tr
from descent_lab.core.basics.settings import Number, settings_of, values_of, variants_of
from descent_lab.core.experiment.description import MAX_RUNS, Experiment, Run
from descent_lab.core.experiment.rules import Rules, describe_all
from descent_lab.gui.documents.own_solvers import OwnSolvers
from descent_lab.gui.plotting.strokes import run_swatch
from descent_lab.gui.sidebar.card import Card
from descent_lab.gui.sidebar.rules import RuleRows
from descent_lab.gui.sidebar.section import Adjustable, Section
from descent_lab.gui.style.look import icon, tinted
from descent_lab.gui.widgets.basic import (
    STRETCH,
    check,
    label,
    row,
    say,
    set_state,
    tool,
    without_mnemonics,
)
from descent_lab.gui.widgets.menus import menu_tool

_ALWAYS_SHOWN = 2
"""Sliders among the first so many settings stay on show. The rest wait until set or asked for."""


class RunCard(Card):
    """A run's card selects the run when it is clicked. Only its box shows or hides the run."""

    def __init__(self, section: Section, add: Callable[[Run], None], index: int) -> None:
        self.solver = section.experiment.runs[index].kind
        title = str(self.solver.title)
        super().__init__(section, title, str(self.solver.help), self._remove)
        self._index, self._add = index, add
        tip = tr("Show or hide {name}.", name=title)
        self.shown = check("", tip, lambda on: self._edit(shown=on))
        self.shown.setAccessibleName(title)
        self.shown.setObjectName("shown")
        self.more = tool("", tr("Show or fold away the rest of its settings."), self.refresh)
        self.more.setCheckable(True)
        self.more.setIcon(icon("chevron"))
        tip = tr("Give it rules of its own, duplicate or reset it.")
        self.menu = menu_tool("⋯", tip, self._fill)
        self.rules: RuleRows | None = None
        self._is_open_for_rules = False
        self._marker, self._own_rules = QLabel(), label(role="muted", wrap=True)
        self._marker.setContentsMargins(0, 0, 3, 0)
        for place, part in {0: self.shown, 1: self._marker, 3: self.more, 4: self.menu}.items():
            self.header.insertWidget(place, part)
        self.body.addWidget(self._own_rules)

    @property
    def _run(self) -> Run:
        return self.section.experiment.runs[self._index]

    def adjustables(self) -> dict[str, Adjustable]:
        run, setup = self._run, self.section.setup
        solver = setup.solver_for(run)
        values = values_of(solver)
        shaping = {*variants_of(solver), "batch_size", "precondition"}
        shape = {key: value for key, value in values.items() if key in shaping}
        usual = values_of(setup.solver_for(replace(run, settings={} if run.origin else shape)))
        found = {}
        for key, spec in settings_of(solver).items():
            ends = None
            if isinstance(spec, Number):
                ends = span(spec, usual[key], setup.scale.gradient)
            if key == "final_rate" and not run.origin:
                ends = (1e-4 * values["learning_rate"], values["learning_rate"])
            if key == "batch_size" and not run.origin:
                if not setup.problem.rows:
                    continue
                ends = (0, setup.problem.rows)
            change, is_default = partial(self._with, key), key not in run.settings
            found[key] = Adjustable(
                spec, values[key], change, ends, has_default=True, is_default=is_default
            )
        return found

    @override
    def refresh(self) -> None:
        run = self._run
        if self._is_open_for_rules and (run.rules is None or not self.more.isChecked()):
            self._is_open_for_rules = False
            self.more.setChecked(False)
        self.shown.setChecked(run.shown)
        settings, obstacle = self.adjustables(), self.section.setup.obstacle(run) or ""
        self.present(settings, obstacle.partition("\n")[0])
        # A slider that follows a folded choice belongs to that choice, and folds with it.
        leading = takewhile(
            lambda key: settings[key].slides or not settings[key].is_default, settings
        )
        main = [key for key in islice(leading, _ALWAYS_SHOWN) if settings[key].slides]
        shows_all = self.more.isChecked() and not self._is_open_for_rules
        for key, control in self.controls.items():
            control.setVisible(key in main or shows_all or not settings[key].is_default)
        self.form.setHidden(all(control.isHidden() for control in self.controls.values()))
        self.more.setVisible(len(settings) > len(main) or run.rules is not None)
        self._present_rules(run.rules, can_run=not obstacle)
        self.restyle()

    def _present_rules(self, rules: Rules | None, can_run: bool) -> None:
        is_open = rules is not None and self.more.isChecked()
        if is_open and self.rules is None:
            self.rules = RuleRows(self.section, lambda own: self._changed(rules=own))
            self.body.addWidget(self.rules)
        if self.rules:
            self.rules.setVisible(is_open)
            self.rules.present(rules or {})
        summary = ""
        if rules is not None and can_run:
            summary = tr("Until {rules}", rules=describe_all(rules))
            summary = tr("Until it ends") if self._run.origin and not rules else summary
        say(self._own_rules, tr("Its own rules:") if is_open else summary)

    def restyle(self) -> None:
        """Take the run's colour, and show whether it is the selected one."""
        view_state, colour = self.section.session.view_state, self._run.colour
        if (sheet := tinted(view_state.look.colour(colour))) != self.styleSheet():
            self.setStyleSheet(sheet)
            self._marker.setPixmap(run_swatch(view_state.look, colour).pixmap(14))
        chosen = view_state.selected and view_state.selected.index == self._index
        set_state(self, "selected", bool(chosen) and len(view_state.result.entries) > 1)

    @override
    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.section.session.view_state.select(self._index)

    def _with(self, key: str, value: Any) -> Experiment:
        return self.section.experiment.with_setting(self._index, key, value)

    def _changed(self, **changes: Any) -> Experiment:
        return self.section.experiment.with_run(self._index, **changes)

    def _edit(self, **changes: Any) -> None:
        self.section.edit(self._changed(**changes))

    def _remove(self) -> None:
        self.section.edit(self.section.experiment.removing(self._index))

    def _give_own_rules(self) -> None:
        self._is_open_for_rules = not self.more.isChecked()
        self.more.setChecked(True)
        self._edit(rules=self.section.experiment.rules)

    def _fill(self, menu: QMenu) -> None:
        experiment, run = self.section.experiment, self._run
        if run.rules is None:
            menu.addAction(tr("Give it its own stopping rules"), self._give_own_rules)
        else:
            menu.addAction(tr("Use the shared stopping rules"), lambda: self._edit(rules=None))
        duplicate = menu.addAction(tr("Duplicate"), lambda: self._add(run))
        duplicate.setEnabled(len(experiment.runs) < MAX_RUNS)
        reset = menu.addAction(tr("Reset the settings"), lambda: self._edit(settings={}))
        reset.setEnabled(bool(run.settings))


_MIDDLE, _NAME_WIDTH = Qt.TextElideMode.ElideMiddle, 190


class OwnRunCard(RunCard):
    """Adds a link that edits the run's file, or asks whether to run it."""

    def __init__(
        self, section: Section, add: Callable[[Run], None], index: int, commands: OwnSolvers
    ) -> None:
        super().__init__(section, add, index)
        self._commands = commands
        self.failure = label(role="caution", wrap=True)
        self.link = tool("", tr("Open this solver's code."), self._open, "link")
        self.advice = label(role="muted", wrap=True)
        self.advice.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.body.insertWidget(self.body.indexOf(self.form), self.advice)
        self.body.addWidget(self.failure)
        self.body.addLayout(row(self.link, STRETCH))

    @override
    def refresh(self) -> None:
        super().refresh()
        # The card shows an obstacle's first line. The rest of that paragraph is code to copy.
        obstacle = self.section.setup.obstacle(self._run) or ""
        say(self.advice, obstacle.partition("\n\n")[0].partition("\n")[2])
        file = self._run.solver_file
        self.link.setVisible(file is not None)
        if file:
            name = self.link.fontMetrics().elidedText(file.path.name, _MIDDLE, _NAME_WIDTH)
            edit = tr("Edit {file}", file=without_mnemonics(name))
            self.link.setText(
                edit if file.is_allowed and not file.apart else tr("Review the code…")
            )

    @override
    def restyle(self) -> None:
        super().restyle()
        entries = self.section.session.view_state.result.entries
        outcome = next((each.trace.outcome for each in entries if each.index == self._index), None)
        say(self.failure, str(outcome.message) if outcome and outcome.name == "failed" else "")

    def _open(self) -> None:
        file = self._run.solver_file
        if file and file.is_allowed:
            self._commands.edit(file)
        else:
            self._commands.ask_consent()
