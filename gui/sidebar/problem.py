"""Shows what is being minimised, and the settings of its source."""

from dataclasses import replace
from functools import partial
from html import escape
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QMenu, QWidget
from typing_extensions import override

from descent_lab.core.analysis.advice import Advice, advice
from descent_lab.core.analysis.notices import facts_of, on_data_and_start
from descent_lab.core.basics.language import tr
from descent_lab.core.basics.notation import tex_goal, tex_text
from descent_lab.core.basics.settings import Number, settings_of
from descent_lab.core.experiment import examples
from descent_lab.core.experiment.description import Experiment
from descent_lab.core.formula.names import natural_order
from descent_lab.core.formula.parser import parse
from descent_lab.core.formula.terms import is_linear
from descent_lab.core.problems.problem import required
from descent_lab.core.reporting.fit_statistics import is_regression
from descent_lab.core.sources.data_options import CHOICES
from descent_lab.core.sources.formula import Formula
from descent_lab.core.sources.renaming import renamed_pairs, renaming
from descent_lab.core.sources.source import Source
from descent_lab.gui.documents.commands import Documents
from descent_lab.gui.sidebar.card import Form
from descent_lab.gui.sidebar.modifiers import ModifierCards
from descent_lab.gui.sidebar.objective import MathsLabel
from descent_lab.gui.sidebar.section import Adjustable, Section
from descent_lab.gui.widgets.basic import (
    STRETCH,
    button,
    column,
    discard,
    holding,
    label,
    row,
    say,
    tool,
)
from descent_lab.gui.widgets.fields import Dropdown
from descent_lab.gui.widgets.menus import add_checkable, menu_tool


def _line(section: Section, shown: Advice) -> QWidget:
    def accept(action: str) -> None:
        section.edit(shown.remedies[action](section.experiment))

    tip = tr("Make this change.")
    links = (tool(action, tip, partial(accept, action), "link") for action in shown.remedies)
    reason = label(shown.reason, "caution", wrap=True)
    return holding(column(reason, row(*links, STRETCH), spacing=0))


class Suggestions(QWidget):
    """The suggestions take no room while there are none."""

    def __init__(self, section: Section) -> None:
        super().__init__()
        self._section, self._column = section, column(spacing=4)
        self.lines: list[QWidget] = []
        self.setLayout(self._column)

    def refresh(self) -> None:
        for line in self.lines:
            discard(line)
        given = advice(self._section.setup, self._section.experiment)
        self.lines = [_line(self._section, each) for each in given]
        for line in self.lines:
            self._column.addWidget(line)
        self.setVisible(bool(self.lines) and self._section.session.view_state.hidden_after is None)


_SLIDING_DEGREES = (1, 12)
_CRAWLING_CONDITION = 100


class ProblemSection(Section):
    """The problem section opens examples and files, and edits the problem's own settings."""

    def __init__(self, documents: Documents, width: int) -> None:
        super().__init__(documents.session)
        self.examples = Dropdown(tr("Problem"), tr("Open an example."), self._open_example)
        self.objective = MathsLabel(self.session.view_state, width, tr("The objective"), 5)
        self.facts, self.notices = label(role="muted", wrap=True), label(role="caution", wrap=True)
        self.notices.setTextFormat(Qt.TextFormat.RichText)
        self.chosen = label(role="muted", wrap=True)
        tip = tr("Choose what makes A and b.")
        self.change = tool(tr("Change…"), tip, documents.show_data, "link")
        self.advice = label(tr("Descent crawls on these raw columns."), "muted", wrap=True)
        self._documents, self._form = documents, Form(self)
        self.controls = self._form.controls
        tip = tr("A held name is no unknown, and has a slider.")
        self.hold = menu_tool(tr("Hold a name") + " ▾", tip, self._list_names, "link")
        self._ends: dict[tuple[str, bool], tuple[float, float]] = {}
        self.session.opened.connect(self._ends.clear)
        self.session.view_state.hid.connect(self.refresh)
        summary = row(self.chosen, self.change)
        summary.setStretch(0, 1)
        self._data = holding(summary)
        self.modifiers, self.suggestions = ModifierCards(self), Suggestions(self)
        opener = button(tr("Open…"), tr("Open data or a saved experiment."), documents.browse)
        self.lay_out(
            row(label(tr("Problem"), "heading"), STRETCH, self.modifiers.add),
            row(self.examples, opener),
            self.objective,
            self.facts,
            self.notices,
            self.suggestions,
            column(self._data, self._form, row(self.hold, STRETCH), self.advice, spacing=4),
            self.modifiers,
        )

    def new_formula(self) -> None:
        """Open a formula with its text selected, or typed letters would be taken for shortcuts."""
        self._documents.open_formula()
        self.session.view_state.jobs.wait(seconds=1)
        self._form.take_keyboard()

    @override
    def refresh(self) -> None:
        problem = self.setup.problem
        title, titles = self.experiment.shown_title or tr("Untitled"), self._documents.titles()
        name = self.experiment.example if self.experiment.example in titles else ""
        headings = {chapter.lessons[0]: str(chapter.title) for chapter in examples.CHAPTERS}
        headings[examples.OTHERS[0]] = tr("More examples")
        headings[examples.ASSIGNMENTS[0]] = tr("Assignments")
        headings.setdefault(examples.EXAMPLES[0], str(examples.COURSE))
        self.examples.offer(titles if name else {name: title} | titles, name, headings)
        objective = str(problem.objective_text)
        if problem.design and (model := problem.design.residuals.model):  # its card spells it out
            objective = objective.replace(f"r = {model.markup}", f"r = {tex_text(tr('model'))}")
        self.objective.present(tex_goal(objective))
        say(self.facts, "  ·  ".join(map(str, facts_of(self.setup))))
        notices = (escape(str(notice)) for notice in on_data_and_start(self.setup))
        say(self.notices, "".join(f'<p style="margin: 5px 0">{each}</p>' for each in notices))
        self._form.present(self._choices() | self._source_settings())
        source = self.experiment.source
        has_names = problem.size > 1 or bool(source.held)
        self.hold.setVisible(isinstance(source, Formula) and has_names)
        self.modifiers.refresh()
        self.suggestions.refresh()
        self._data.setVisible(self.experiment.data is not None)
        self._present_data()

    def _present_data(self) -> None:
        data, design = self.setup.problem.observations, self.setup.problem.design
        if data:
            fitted = tr("The model is fitted to {name}.", name=data.target_name)
            self.chosen.setText(fitted if data.typed_model else data.model)
        crawls = False
        if design and self.experiment.data and not design.data.typed_model:
            for key in {"intercept", "standardise"} & self.controls.keys():
                self.show_rare(self.controls[key], is_regression(design) or bool(design.scaling))
            if design.is_model and not design.scaling:
                crawls = (required(design.system).exact.condition or 0) > _CRAWLING_CONDITION
        self.advice.setVisible(crawls and self.session.view_state.hidden_after is None)

    @override
    def adjustables(self) -> dict[str, Adjustable]:
        settings = self._source_settings() | self._choices() | self.modifiers.adjustables()
        return {f"problem.{key}": setting for key, setting in settings.items()}

    def _choices(self) -> dict[str, Adjustable]:
        """Return what shapes A. A model's or a system's card has that instead."""
        source, design = self.experiment.data, self.setup.problem.design
        if not (source and design) or design.data.typed_model:
            return {}
        choice = source.choice
        applies = {
            "intercept": True,
            "degree": design.data.predictor is not None,
            # A matrix of another shape fits its b only one way round.
            "transpose": choice.transpose or len(design.data.b) == len(design.names) > 1,
        }
        return {
            key: Adjustable(
                spec, getattr(choice, key), partial(self._choosing, key), _SLIDING_DEGREES
            )
            for key, spec in CHOICES.items()
            if applies.get(key)
        }

    def _source_settings(self) -> dict[str, Adjustable]:
        source, problem = self.experiment.source, self.setup.problem
        return {
            key: Adjustable(spec, getattr(source, key), partial(self._setting, key))
            for key, spec in settings_of(source).items()
            if spec.label and not self.experiment.why_idle(key, problem)
        } | {name: self._held(name, value) for name, value in source.held.items()}

    def _held(self, name: str, value: float) -> Adjustable:
        """Slide a weight by factors, and anything else by equal steps."""
        surface = self.setup.problem.surface
        typed = parse(surface.function.text) if surface else None
        is_weight = bool(
            value > 0 and typed and name in typed.unknowns and is_linear(typed.term, [name])
        )
        reach = 2 * (abs(value) or 1)
        usual = (value / 100, value * 100) if is_weight else (value - reach, value + reach)
        low, high = self._ends.setdefault((name, is_weight), usual)
        spec = Number(
            name, tr("The value that {name} is held at.", name=name), logarithmic=is_weight
        )
        ends = min(low, value), max(high, value)
        return Adjustable(spec, value, partial(self._holding, name), ends)

    def _holding(self, name: str, value: float | None) -> Experiment:
        return self._with_source(self.experiment.source.holding(name, value))

    def _list_names(self, menu: QMenu) -> None:
        held = self.experiment.source.held
        for name in sorted({*self.setup.problem.names, *held}, key=natural_order):
            toggled = self._holding(name, None if name in held else 1.0)
            add_checkable(menu, name, name in held, partial(self.edit, toggled, None))

    def _with_source(self, source: Source) -> Experiment:
        """Return the experiment with this source, and any typed start that still fits it."""
        start = self.experiment.start
        is_kept = isinstance(start, str) or source.size == self.setup.problem.size
        return replace(self.experiment, source=source, start=start if is_kept else "default")

    def _setting(self, key: str, value: Any) -> Experiment:
        before = self.experiment.source
        source = replace(before, **{key: value})
        if not isinstance(before, Formula):
            return self._with_source(source)
        names = renaming(before.text, value, parse)
        source = Formula(value, renamed_pairs(before.fixed, names))
        return self._with_source(source).renamed(names, self.setup.problem)

    def _choosing(self, key: str, value: Any) -> Experiment:
        source = self.experiment.source
        if data := self.experiment.data:
            source = data.choosing(replace(data.choice, **{key: value}))
        return self._with_source(source)

    def _open_example(self, name: str) -> None:
        if name:
            self._documents.open_example(name)
