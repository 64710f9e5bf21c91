"""Shows the stopping rules: those that all runs share, or one run's own."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from PySide6.QtWidgets import QWidget
from typing_extensions import override

from descent_lab.core.basics.language import tr
from descent_lab.core.experiment.description import Experiment, Run
from descent_lab.core.experiment.rules import RULES, Rules
from descent_lab.core.running.noise import noise_level
from descent_lab.gui.model.session import Session
from descent_lab.gui.sidebar.controls import Field
from descent_lab.gui.sidebar.section import Section
from descent_lab.gui.widgets.basic import STRETCH, check, column, holding, label, row, say, tool


class RuleRows(QWidget):
    """Each rule has a line, with a box that switches it on and a field for its limit."""

    def __init__(self, section: Section, change: Callable[[Rules], Experiment]) -> None:
        super().__init__()
        self._section, self._change = section, change
        self._rules: Rules = {}
        self._document: object = None
        self._noise_level = 0.0
        self._limits: dict[str, float] = {}
        """Each limit is remembered while its rule is off."""
        self.checks = {
            name: check(str(rule.limit.label), str(rule.limit.help), partial(self._switch, name))
            for name, rule in RULES.items()
        }
        self.fields = {
            name: Field(section, rule.limit, partial(self._with_limit, name))
            for name, rule in RULES.items()
        }
        self.lines = {
            name: holding(row(self.checks[name], STRETCH, self.fields[name], spacing=0))
            for name in RULES
        }
        self.setLayout(column(*self.lines.values(), spacing=4))

    def present(self, rules: Rules) -> None:
        self._rules, setup = rules, self._section.setup
        if self._document is not (document := self._section.session.document):
            self._limits = {name: rule.default for name, rule in RULES.items()}
            self._noise_level = 0.0
        if self._noise_level != (level := noise_level(setup.problem, setup.noise)):
            self._limits["discrepancy"] = self._noise_level = level
        self._limits |= rules
        self._document = document
        for name in RULES:
            self.checks[name].setChecked(name in rules)
            self.fields[name].present(self._limits[name], automatic=name not in rules)
        needs = {"error": setup.reference, "discrepancy": setup.problem.linear or setup.noise}
        data = setup.problem.observations
        knows_noise = setup.noise or (data and data.has_sigma)
        wanted = {"steps", "relative-change", *rules, *(["discrepancy"] if knows_noise else [])}
        for name, line in self.lines.items():
            applies = name in rules or bool(needs.get(name, True))
            if isinstance(self._section, RulesSection):
                self._section.show_rare(line, name in wanted, applies)
            else:
                line.setVisible(applies)

    def _with_limit(self, name: str, limit: float) -> Experiment:
        return self._change({**self._rules, name: limit})

    def _switch(self, name: str, on: bool) -> None:
        others = {other: limit for other, limit in self._rules.items() if other != name}
        self._section.edit(
            self._with_limit(name, self._limits[name]) if on else self._change(others)
        )


class RulesSection(Section):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.rows = RuleRows(self, lambda rules: replace(self.experiment, rules=rules))
        self._unused = label(role="muted", wrap=True)
        tip = tr("Run each solver once for each ticked rule, under that rule alone.")
        self.compare = tool(tr("Compare them"), tip, self._compare, "link")
        heading = row(label(tr("Stop when any holds"), "heading"), STRETCH, self.compare)
        self.lay_out(heading, self._unused, self.rows)

    @override
    def refresh(self) -> None:
        self.rows.present(self.experiment.rules)
        runs = self.experiment.runs
        unused = bool(runs) and all(run.rules is not None for run in runs)
        say(self._unused, tr("Every solver above has rules of its own.") if unused else "")
        self.rows.setVisible(not unused)
        self.compare.setVisible(len(self.experiment.rules) > 1 and bool(self._followers))

    @property
    def _followers(self) -> dict[int, Run]:
        runs = enumerate(self.experiment.runs)
        return {index: run for index, run in runs if run.shown and run.rules is None}

    def _compare(self) -> None:
        experiment = self.experiment
        first, *others = ({name: limit} for name, limit in experiment.rules.items())
        for index, run in self._followers.items():
            experiment = experiment.with_run(index, rules=first)
            for rules in others:
                experiment = experiment.adding(replace(run, rules=rules))
        self.edit(replace(experiment, rules=first))  # so a solver added later races the first run
