"""The dialogs for a lesson's stage and for an assignment's question."""

import re
from collections.abc import Callable
from dataclasses import replace
from itertools import count
from typing import Generic, TypeVar

from PySide6.QtWidgets import QFormLayout, QLineEdit, QPlainTextEdit, QWidget
from typing_extensions import override

from descent_lab.core.basics.errors import InputError
from descent_lab.core.basics.language import Words, example_words, tr, tr_lazy
from descent_lab.core.basics.settings import Number, settings_of
from descent_lab.core.experiment.assignment import Assignment, Task, read_task
from descent_lab.core.experiment.description import Stage
from descent_lab.core.experiment.questions import KEYS, KINDS, TOLERANCES, Question, read_question
from descent_lab.core.experiment.rules import MEASURES
from descent_lab.core.reporting.judging import fates, judge, numbers
from descent_lab.core.running.results import Result
from descent_lab.core.solvers import SOLVERS
from descent_lab.gui.dialogs.simple import Sheet
from descent_lab.gui.widgets.basic import STRETCH, button, check, described, label, set_state
from descent_lab.gui.widgets.fields import Dropdown

T = TypeVar("T")
_TYPED = ("below", "within", "tolerance", "factor")


class QuestionDialog(Sheet, Generic[T]):
    """It shows a question's answer as the run gives it now, and takes none that has no answer."""

    heading: Words
    """It stands before the sentence."""
    why_wordless: Words

    def __init__(
        self, parent: QWidget, title: str, words: str, result: Result, take: Callable[[T], None]
    ) -> None:
        """Begin with the `words`. A subclass adds its rows, and then calls `finish`."""
        super().__init__(parent, title)
        self._words, self._result, self._take = words, result, take
        tip = tr("One sentence, or a question. Write mathematics between dollar signs.")
        self.sentence = QPlainTextEdit(
            example_words(words), tabChangesFocus=True, placeholderText=tip
        )
        described(self.sentence, str(self.heading), tip).setMinimumWidth(440)
        self.sentence.setFixedHeight(5 * self.fontMetrics().height())
        self.answer = label(role="muted", wrap=True)
        self.answer.setMinimumHeight(round(2.5 * self.fontMetrics().height()))
        self.fields: dict[str, QLineEdit | Dropdown] = {}
        self.form = QFormLayout(horizontalSpacing=12, verticalSpacing=8)
        self.form.addRow(str(self.heading), self.sentence)

    def finish(self) -> None:
        cancel, done = button(tr("Cancel"), "", self.reject), button(tr("Done"), "", self.accept)
        self.lay_out([self.form, self.answer], [STRETCH, cancel], done)
        self.follow()

    def own_keys(self, kind: str) -> tuple[str, ...]:
        """Name the subclass's fields that apply to a kind of question."""
        raise NotImplementedError

    def read(self) -> tuple[T, str]:
        """Return what the fields describe and a sentence on it, or raise `InputError`."""
        raise NotImplementedError

    def add_question(self, old: Question, kinds: dict[str, str], paths: dict[str, str]) -> None:
        """Add the fields of every kind. `paths` are offered besides the usual quantities."""
        result, specs, self._old = self._result, settings_of(Question), old
        paths = numbers(result) | paths
        if old.kind == "number" and old.answer:
            paths.setdefault(old.answer, old.answer)
        measures = {name: str(each.title) for name, each in MEASURES.items() if result.has(name)}
        self.add_list("question", tr("Question"), kinds, old.kind)
        fated = {f"runs.{place}.fate": entry.index for place, entry in enumerate(result.entries)}
        runs, self._has_run = {str(e.index): e.label for e in result.entries}, old.answer in fated
        self._has_run |= not old.choices
        self.add_list("run", tr("Solver"), runs, fated.get(old.answer or "", old.run))
        self.add_list("answer", tr("Answer"), paths, old.answer)
        usual = "gap" if old.kind == "winner" else "error"
        self.add_list("measure", tr("Measure"), measures, old.measure or usual)
        for key in _TYPED:
            self.add_field(key, str(specs[key].label), getattr(old, key), str(specs[key].help))

    def add_field(self, key: str, name: str, value: object, tip: str = "") -> None:
        field = QLineEdit("" if value is None else str(value), placeholderText=tip)
        field.textEdited.connect(self.follow)
        self.fields[key] = described(field, name, tip)
        self.form.addRow(name, field)

    def add_list(self, key: str, name: str, options: dict[str, str], value: object) -> None:
        self.fields[key] = field = Dropdown(name, name, lambda _: self.follow())
        field.offer(options, str(value) if str(value) in options else next(iter(options), ""))
        self.form.addRow(name, field)

    def value(self, key: str) -> str:
        field = self.fields[key]
        return field.text().strip() if isinstance(field, QLineEdit) else field.currentData() or ""

    @property
    def words(self) -> str:
        """Return the sentence, which stays an example's own until it is changed."""
        typed = self.sentence.toPlainText().strip()
        return self._words if typed == example_words(self._words) else typed

    def question_table(self, selected: int) -> dict[str, object]:
        """Return the keys of the question. A new choice is of what becomes of a run."""
        if (kind := self.value("question")) != "choice":
            keys = ("question", *KEYS[kind])
            typed: dict[str, object] = {key: self.value(key) for key in keys if self.value(key)}
            share = re.fullmatch(r"(\d+\.?\d*)\s*[%％]", str(typed.get("tolerance")))
            return typed | ({"tolerance": float(share[1]) / 100} if share else {})
        table = fates(self._result, int(self.value("run") or selected)) if self._has_run else {}
        if self._old.choices:  # they keep their own words
            return self._old.to_table() | {"answer": table.get("answer", self._old.answer)}
        return {"question": kind, **table}

    def truth(self, question: Question, step: int) -> str:
        """Return the answer in a sentence, once the runs have ended."""
        return "" if self._result.unfinished else judge(question, self._result, None, step).truth

    def follow(self) -> T | None:
        """Show the fields that apply and the answer, and return what they describe if sound."""
        kind = self.value("question")
        keys = KEYS.get(kind, ()) if kind != "choice" else ("run",) if self._has_run else ()
        shown = ("question", *self.own_keys(kind), *keys)
        for key, field in self.fields.items():
            self.form.setRowVisible(field, key in shown)
        self.fields["tolerance"].setPlaceholderText(str(TOLERANCES.get(kind, "")))
        try:
            made, text = self.read()
        except InputError as error:
            made, text = None, str(error)
        self._tell(text, is_fault=made is None)
        self.adjustSize()
        below = self.frameGeometry().bottom() - self.screen().availableGeometry().bottom()
        if below > 0:
            self.move(self.x(), max(self.y() - below, 0))
        return made

    def _tell(self, text: str, is_fault: bool) -> None:
        self.answer.setText(text)
        set_state(self.answer, "role", "alarm" if is_fault else "muted")

    @override
    def accept(self) -> None:
        if (made := self.follow()) and not self.words:
            self._tell(str(self.why_wordless), is_fault=True)
            self.sentence.setFocus()
        elif made:
            self._take(made)
            super().accept()


_STEP = Number("", "", 0, whole=True)


class StageDialog(QuestionDialog[Stage]):
    heading, why_wordless = tr_lazy("Say"), tr_lazy("Write what the stage says.")

    def __init__(
        self,
        parent: QWidget,
        title: str,
        stage: Stage,
        result: Result,
        take: Callable[[Stage], None],
        sliders: Callable[[int | None], list[str]],
    ) -> None:
        super().__init__(parent, title, stage.say, result, take)
        self._stage, self._sliders = stage, sliders
        self.alone = check(tr("Words alone, with no plots"), "", lambda _: self.follow())
        self.alone.setChecked(not stage.has_plots)
        self.form.addRow("", self.alone)
        self.add_field("until", tr("Rest at step"), stage.until)
        kinds = {"": tr("No question")} | {kind: str(words) for kind, words in KINDS.items()}
        self.add_question(stage.question or Question("", run=stage.scene.view.selected), kinds, {})
        self.add_field("then", tr("Then play to step"), stage.then)
        why = tr("One sentence on why, which is shown with the answer.")
        self.add_field("why", tr("Why"), example_words(stage.why), why)
        self.finish()

    @override
    def own_keys(self, kind: str) -> tuple[str, ...]:
        return {"": ("until",), "goal": ("why",)}.get(kind, ("until", "why", "then"))

    @override
    def read(self) -> tuple[Stage, str]:
        old, kind = self._stage, self.value("question")
        is_held = self.alone.isChecked() or kind not in ("", "goal")
        self.fields["until"].setPlaceholderText("0" if is_held else tr("the last"))
        self.fields["then"].setPlaceholderText(tr("the next") if kind == "next" else tr("the last"))
        given = {key: self.value(key) for key in self.own_keys(kind)}
        until, then, why = (given.get(key, "") for key in ("until", "then", "why"))
        stage = replace(
            old,
            say=self.words,
            why=old.why if why == example_words(old.why) else why,
            until=_STEP.read(until, tr("Rest at step")) if until else None,
            then=_STEP.read(then, tr("Then play to step")) if then else None,
            has_plots=not self.alone.isChecked(),
            question=read_question(self.question_table(old.scene.view.selected)) if kind else None,
        ).checked()
        question, scene = stage.question, stage.scene
        if not question:
            return stage, tr("It shows the settings, plots and sliders that are on the screen.")
        truth = self.truth(question, stage.until or 0)
        if kind == "goal" and not scene.view.sliders:
            if not (sliders := self._sliders(question.run) or self._sliders(None)):
                raise InputError(tr("Nothing slides. Use a solver with a rate, or hold a name."))
            stage = replace(stage, scene=scene.with_view(sliders=tuple(sliders)))
        if (question.answer or "").startswith("exact.") and stage.has_plots:
            truth += "\n" + tr("x* stays on show while you ask. Words alone would hide it.")
        return stage, truth


_TOLERANCE = 0.001
"""Homework is worked out, where a lesson's number is guessed."""


class TaskDialog(QuestionDialog[Task]):
    heading, why_wordless = tr_lazy("Ask"), tr_lazy("Write what the question asks.")

    def __init__(
        self,
        parent: QWidget,
        tasks: tuple[Task, ...],
        place: int,
        result: Result,
        take: Callable[[Task], None],
    ) -> None:
        """Edit the task at `place`, or a new one if that is past the last."""
        self._others, names = tasks[:place] + tasks[place + 1 :], {task.name for task in tasks}
        name = next(f"q{number}" for number in count(place + 1) if f"q{number}" not in names)
        old = (*tasks, Task(name, "", 1, Question("number")))[place]
        result = as_handed_out(result)
        super().__init__(parent, tr("Question {number}", number=place + 1), old.ask, result, take)
        kinds = {kind: str(words) for kind, words in KINDS.items()}
        paths = {"problem.condition": tr("Condition number")} if result.setup.problem.linear else {}
        kinds["matches"] = tr("Write a solver")
        self.add_question(old.question or Question("matches"), kinds, paths)
        solvers = {name: str(solver.title) for name, solver in SOLVERS.items()}
        running = (entry.run.solver for entry in result.entries)
        self.add_list("matches", tr("Solver"), solvers, old.matches or next(running, ""))
        self.add_field("until", tr("From step"), old.until)
        self.add_field("points", tr("Points"), old.points)
        self.add_field("name", tr("Short name"), old.name, tr("It heads its column in the marks."))
        if old in tasks and old.kind == "number" and old.question and not old.question.factor:
            self.fields["tolerance"].setText(str(old.question.share))  # type: ignore[union-attr]
        self.finish()

    @override
    def own_keys(self, kind: str) -> tuple[str, ...]:
        return "points", "name", *{"matches": ["matches"], "next": ["until"]}.get(kind, ())

    @override
    def read(self) -> tuple[Task, str]:
        kind, selected = self.value("question"), self._result.experiment.view.selected
        table = {} if kind == "matches" else self.question_table(selected)
        if kind == "number" and "factor" not in table:
            self.fields["tolerance"].setPlaceholderText(str(_TOLERANCE))
            table.setdefault("tolerance", _TOLERANCE)
        task = read_task(
            table | {k: self.value(k) for k in self.own_keys(kind)} | {"ask": self.words}
        )
        Assignment((*self._others, task))  # it refuses a name that is taken
        if task.question:
            return task, self.truth(task.question, task.until)
        return task, tr("A student's Python solver or saved iterates must never depart from it.")


def as_handed_out(result: Result) -> Result:
    """Leave out the lecturer's own solvers, which students don't get, and count the rest anew."""
    kept = [place for place, run in enumerate(result.experiment.runs) if not run.origin]
    entries = (replace(e, index=kept.index(e.index)) for e in result.entries if e.index in kept)
    return replace(result, entries=tuple(entries))
