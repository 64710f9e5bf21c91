"""What is being minimised, and the settings of its source."""

from dataclasses import replace
from functools import partial
from html import escape
from typing import Any

from PySide6.QtCore import Qt

from descent_lab.core.basics.language import tr
from descent_lab.core.basics.settings import Number, Switch, settings_of
from descent_lab.core.experiment import examples
from descent_lab.core.experiment.description import Experiment
from descent_lab.core.problems.linear.data import Data
from descent_lab.core.problems.linear.fit import Fit
from descent_lab.core.problems.source import Source
from descent_lab.gui.documents.commands import Documents
from descent_lab.gui.sidebar.controls import Control, Field
from descent_lab.gui.sidebar.modifiers import ModifierCards
from descent_lab.gui.sidebar.objective import Objective
from descent_lab.gui.sidebar.section import Section
from descent_lab.gui.widgets.basic import (
    STRETCH,
    Dropdown,
    button,
    column,
    discard,
    holding,
    label,
    row,
    say,
    tool,
)

_CHOICES = {
    "degree": Number("Degree", "Fit powers 1 to this of the predictor.", 1, whole=True),
    "intercept": Switch("Intercept", "Lead A with a column of ones."),
    "transpose": Switch("Transpose", "Use the matrix's transpose."),
}
_STIFF = 100


def _paragraph(text: str) -> str:
    return f'<p style="margin: 5px 0">{escape(text)}</p>'


class ProblemSection(Section):
    def __init__(self, documents: Documents, width: int) -> None:
        super().__init__(documents.session)
        self.examples = Dropdown("Problem", "Open an example.", self._open_example)
        self.objective = Objective(self.session.view_state, width)
        self.facts, self.notices = label(role="muted", wrap=True), label(role="caution", wrap=True)
        self.notices.setTextFormat(Qt.TextFormat.RichText)
        self.chosen = label(role="muted", wrap=True)
        self.change = tool("Change…", "Choose what makes A and b.", documents.show_data, "link")
        self.choices = {
            key: Control(self, spec, partial(self._choosing, key)) for key, spec in _CHOICES.items()
        }
        self.advice = label("Descent crawls on these raw columns.", "muted", wrap=True)
        self.controls: dict[str, Control] = {}
        self._documents, self._form = documents, column(spacing=4)
        summary = row(self.chosen, self.change)
        summary.setStretch(0, 1)
        self._data = holding(column(summary, *self.choices.values(), spacing=4))
        self.modifiers = ModifierCards(self)
        opener = button("Open…", "Open data or a saved experiment.", documents.browse)
        self.lay_out(
            row(label(tr("Problem"), "heading"), STRETCH, self.modifiers.add),
            row(self.examples, opener),
            self.objective,
            self.facts,
            self.notices,
            column(self._data, self._form, self.advice, spacing=4),
            self.modifiers,
        )

    def new_formula(self) -> None:
        """Ready to be typed over, or the letters would be taken for shortcuts."""
        self._documents.open_formula()
        self.session.view_state.jobs.wait(seconds=1)
        if (control := self.controls.get("text")) and isinstance(control.input, Field):
            control.input.setFocus()
            control.input.selectAll()

    def refresh(self) -> None:
        problem, source = self.setup.problem, self.experiment.source
        title, titles = self.experiment.title or "Untitled", examples.titles()
        name = self.experiment.example if self.experiment.example in titles else ""
        self.examples.offer(titles if name else {name: title} | titles, name)
        self.objective.present(str(problem.objective_text))
        say(self.facts, "  ·  ".join(map(str, self.setup.facts)))
        say(self.notices, "".join(_paragraph(str(notice)) for notice in problem.notices))
        self._present_form(source)
        self.modifiers.refresh()
        self._data.setVisible(source.data is not None)
        self.advice.hide()
        if source.data and problem.fit:
            self._present_choice(source.data, problem.fit)

    def _present_form(self, source: Source) -> None:
        specs = {key: spec for key, spec in settings_of(source).items() if spec.label}
        if list(specs) != list(self.controls):
            for control in self.controls.values():
                discard(control)
            self.controls = {
                key: Control(self, spec, partial(self._setting, key), slides=True)
                for key, spec in specs.items()
            }
            for control in self.controls.values():
                self._form.addWidget(control)
        for key, control in self.controls.items():
            control.present(getattr(source, key))

    def _present_choice(self, source: Data, fit: Fit) -> None:
        choice = source.choice
        self.chosen.setText(fit.data.model)
        for key, control in self.choices.items():
            control.present(getattr(choice, key))
        is_stiff = fit.is_model and (fit.system.exact.condition or 0) > _STIFF
        self.advice.setVisible(is_stiff and not fit.is_standardised)
        self.choices["degree"].setVisible(fit.data.predictor is not None)
        # A matrix of another shape fits its b only one way round, and the Data tab can change both.
        self.choices["transpose"].setVisible(
            choice.transpose or len(fit.data.b) == len(fit.names) > 1
        )

    def _with_source(self, source: Source) -> Experiment:
        """Return the experiment with this source, and any typed start that still fits it."""
        start = self.experiment.start
        is_kept = isinstance(start, str) or source.size == self.setup.problem.size
        return replace(self.experiment, source=source, start=start if is_kept else "default")

    def _setting(self, key: str, value: Any) -> Experiment:
        return self._with_source(replace(self.experiment.source, **{key: value}))

    def _choosing(self, key: str, value: Any) -> Experiment:
        source = self.experiment.source
        if data := source.data:
            source = source.with_data(data.choosing(replace(data.choice, **{key: value})))
        return self._with_source(source)

    def _open_example(self, name: str) -> None:
        if name:
            self._documents.open_example(name)
