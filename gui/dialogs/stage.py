"""The dialog for a stage's sentence, its resting step and its question."""

from collections.abc import Callable
from dataclasses import replace

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QFormLayout, QLineEdit, QPlainTextEdit, QWidget
from typing_extensions import override

from descent_lab.core.basics.errors import InputError
from descent_lab.core.basics.language import example_words, tr
from descent_lab.core.basics.settings import Number, settings_of
from descent_lab.core.experiment.description import Stage
from descent_lab.core.experiment.measures import MEASURES
from descent_lab.core.experiment.questions import KEYS, KINDS, TOLERANCES, Question, read_question
from descent_lab.core.reporting.judging import endings, judge, numbers
from descent_lab.core.running.results import Result
from descent_lab.gui.widgets.basic import button, check, described, label, set_state
from descent_lab.gui.widgets.dropdown import Dropdown
from descent_lab.gui.widgets.layouts import STRETCH, column, row

_STEP = Number("", "", 0, whole=True)
_TYPED = ("below", "within", "tolerance", "factor")


class StageDialog(QDialog):
    """It shows a question's answer as the run gives it now, and takes none that has no answer."""

    def __init__(
        self,
        parent: QWidget,
        title: str,
        stage: Stage,
        result: Result,
        take: Callable[[Stage], None],
    ) -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._stage, self._result, self._take = stage, result, take
        tip = tr("One sentence, or a question. Write mathematics between dollar signs.")
        self.sentence = QPlainTextEdit(
            example_words(stage.say), tabChangesFocus=True, placeholderText=tip
        )
        described(self.sentence, tr("Say"), tip).setMinimumWidth(440)
        self.sentence.setFixedHeight(5 * self.fontMetrics().height())
        self.alone = check(tr("Words alone, with no plots"), "", lambda _: self._follow())
        self.alone.setChecked(not stage.has_plots)
        self.answer = label(role="muted", wrap=True)
        self.answer.setMinimumHeight(round(2.5 * self.fontMetrics().height()))
        self.fields: dict[str, QLineEdit | Dropdown] = {}
        self._form = QFormLayout(horizontalSpacing=12, verticalSpacing=8)
        self._form.addRow(tr("Say"), self.sentence)
        self._form.addRow("", self.alone)
        self._add_fields()
        done = button(tr("Done"), tr("Keep this stage."), self.accept)
        done.setDefault(True)
        foot = row(STRETCH, button(tr("Cancel"), "", self.reject), done)
        self.setLayout(column(self._form, self.answer, foot, spacing=10, margins=(22, 18, 22, 18)))
        self._follow()

    def _add_fields(self) -> None:
        stage, result, specs = self._stage, self._result, settings_of(Question)
        old = stage.question or Question("", run=stage.scene.view.selected)
        kinds = {"": tr("No question")} | {kind: str(words) for kind, words in KINDS.items()}
        paths = numbers(result)
        if old.kind == "number" and old.answer:
            paths.setdefault(old.answer, old.answer)
        measures = {name: str(each.title) for name, each in MEASURES.items() if result.has(name)}
        self._add_field("until", tr("Rest at step"), stage.until)
        self._add_list("question", tr("Question"), kinds, old.kind)
        self._add_list(
            "run", tr("Solver"), {str(e.index): e.label for e in result.entries}, old.run
        )
        self._add_list("answer", tr("Answer"), paths, old.answer)
        usual = "gap" if old.kind == "winner" else "error"
        self._add_list("measure", tr("Measure"), measures, old.measure or usual)
        for key in _TYPED:
            self._add_field(key, str(specs[key].label), getattr(old, key), str(specs[key].help))
        self._add_field("then", tr("Then play to step"), stage.then)
        why = tr("One sentence on why, which is shown with the answer.")
        self._add_field("why", tr("Why"), example_words(stage.why), why)

    def _add_field(self, key: str, name: str, value: object, tip: str = "") -> None:
        field = QLineEdit("" if value is None else str(value), placeholderText=tip)
        field.textEdited.connect(self._follow)
        self.fields[key] = described(field, name, tip)
        self._form.addRow(name, field)

    def _add_list(self, key: str, name: str, options: dict[str, str], value: object) -> None:
        self.fields[key] = field = Dropdown(name, name, lambda _: self._follow())
        field.offer(options, str(value) if str(value) in options else next(iter(options), ""))
        self._form.addRow(name, field)

    def _value(self, key: str) -> str:
        field = self.fields[key]
        return field.text().strip() if isinstance(field, QLineEdit) else field.currentData() or ""

    def _keys(self) -> tuple[str, ...]:
        """Name the fields that the chosen kind of question has."""
        kind = self._value("question")
        own = () if kind in ("", "choice") else KEYS[kind]
        return (*own, *(["why"] if kind else []), *([] if kind in ("", "goal") else ["then"]))

    def _read(self) -> Stage:
        old, kind, question = self._stage, self._value("question"), None
        given: dict[str, object] = {
            key: self._value(key) for key in self._keys() if self._value(key)
        }
        why, then = str(given.pop("why", "")), given.pop("then", None)
        if kind == "choice" and old.question and old.question.choices:
            question = old.question
        elif kind:
            given |= endings(self._result, old.scene.view.selected) if kind == "choice" else {}
            question = read_question({"question": kind, **given})
        until, say = self._value("until"), self.sentence.toPlainText().strip()
        stage = replace(
            old,
            say=old.say if say == example_words(old.say) else say,
            why=old.why if why == example_words(old.why) else why,
            until=_STEP.read(until, tr("Rest at step")) if until else None,
            then=_STEP.read(then, tr("Then play to step")) if then else None,
            has_plots=not self.alone.isChecked(),
            question=question,
        )
        return stage.checked()

    def _follow(self) -> Stage | None:
        """Show the fields that apply and the answer, and return the stage if it is sound."""
        kind = self._value("question")
        for key, field in self.fields.items():
            self._form.setRowVisible(field, key in ("until", "question", *self._keys()))
        is_held = self.alone.isChecked() or kind not in ("", "goal")
        blanks = {"until": "0" if is_held else tr("the last")}
        blanks["then"] = tr("the next") if kind == "next" else tr("the last")
        blanks["tolerance"] = str(TOLERANCES.get(kind, ""))
        for key, text in blanks.items():
            self.fields[key].setPlaceholderText(text)
        try:
            stage = self._read()
            text = tr("It shows the settings, plots and sliders that are on the screen.")
            if stage.question and not self._result.unfinished:
                text = judge(stage.question, self._result, None, stage.until or 0).truth
        except InputError as error:
            stage, text = None, str(error)
        self._tell(text, is_fault=stage is None)
        self.adjustSize()
        if (
            below := self.frameGeometry().bottom() - self.screen().availableGeometry().bottom()
        ) > 0:
            self.move(self.x(), max(self.y() - below, 0))
        return stage

    def _tell(self, text: str, is_fault: bool) -> None:
        self.answer.setText(text)
        set_state(self.answer, "role", "alarm" if is_fault else "muted")

    @override
    def accept(self) -> None:
        if (stage := self._follow()) and not stage.say:
            self._tell(tr("Write what the stage says."), is_fault=True)
            self.sentence.setFocus()
        elif stage:
            self._take(stage)
            super().accept()
