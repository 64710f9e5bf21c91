"""The dialog for a stage's sentence, its resting step and its question."""

from collections.abc import Callable
from dataclasses import replace

from PySide6.QtWidgets import QWidget
from typing_extensions import override

from descent_lab.core.basics.errors import InputError
from descent_lab.core.basics.language import example_words, tr, tr_lazy
from descent_lab.core.basics.settings import Number
from descent_lab.core.experiment.description import Stage
from descent_lab.core.experiment.questions import KINDS, Question, read_question
from descent_lab.core.running.results import Result
from descent_lab.gui.dialogs.question import QuestionDialog
from descent_lab.gui.widgets.basic import check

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
