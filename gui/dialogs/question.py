"""What the dialogs for a lesson's stage and for an assignment's question have in common."""

from collections.abc import Callable
from typing import Generic, TypeVar

from PySide6.QtWidgets import QFormLayout, QLineEdit, QPlainTextEdit, QWidget
from typing_extensions import override

from descent_lab.core.basics.errors import InputError
from descent_lab.core.basics.language import Words, example_words, tr
from descent_lab.core.basics.settings import settings_of
from descent_lab.core.experiment.measures import MEASURES
from descent_lab.core.experiment.questions import KEYS, TOLERANCES, Question
from descent_lab.core.reporting.judging import fates, judge, numbers
from descent_lab.core.running.results import Result
from descent_lab.gui.dialogs.simple import Sheet
from descent_lab.gui.widgets.basic import button, described, label, set_state
from descent_lab.gui.widgets.dropdown import Dropdown
from descent_lab.gui.widgets.layouts import STRETCH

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
            return {key: self.value(key) for key in ("question", *KEYS[kind]) if self.value(key)}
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
