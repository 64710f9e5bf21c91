"""Shows a stage's sentence or question above the plots, with Back and Next."""

from functools import partial

from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtWidgets import QFrame, QWidget

from descent_lab.core.basics.language import example_words, tr
from descent_lab.core.basics.notation import number
from descent_lab.core.reporting.judging import Judgement, options
from descent_lab.gui.app.answers import Answers
from descent_lab.gui.app.clicker import Clicker
from descent_lab.gui.model.lesson import Lesson
from descent_lab.gui.views.board import Board
from descent_lab.gui.views.notes import Notes
from descent_lab.gui.widgets.basic import button, label, say, tool, with_keys
from descent_lab.gui.widgets.layouts import STRETCH, column, holding, row
from descent_lab.gui.widgets.menus import menu_tool

_AT_A_DESK, _PROJECTED, _ALONE, _SMALLEST = 16, 22, 28, 11
"""Plain sizes of the sentence."""
_MARGIN, _GAP, _SHARE = 12, 16, 0.36


class LessonBar(QFrame):
    """The bar takes no room without stages, and all the room for a stage of words alone."""

    outgrown = Signal()

    def __init__(self, lesson: Lesson, clicker: Clicker, board: Board, window: QWidget) -> None:
        super().__init__()
        self.setObjectName("question")
        self._lesson, self._clicker, self._view_state = lesson, clicker, lesson.view_state
        self.sentence, self.why = Notes(lesson.view_state), Notes(lesson.view_state)
        self.answers, self.verdict = Answers(lesson, board, window), label(wrap=True)
        self.place = label(role="muted")
        back, on = partial(clicker.turn, -1), partial(clicker.turn, 1)
        self.back = tool(tr("‹ Back"), with_keys(tr("The stage before"), "PgUp"), back, "link")
        self.next = button("", with_keys(tr("The next stage"), "PgDown"), on)
        self.next.setAccessibleName(tr("The next stage"))
        self.more = menu_tool(
            "⋯", tr("Edit the stages."), lambda menu: menu.addActions(self.actions())
        )
        self._turner = holding(row(self.back, self.place, self.next, self.more, spacing=8))
        parts = (self.sentence, self.answers, self.verdict, self.why)
        words = column(STRETCH, *parts, STRETCH, spacing=0)
        line = row(words, self._turner, spacing=_GAP, margins=(_MARGIN, 6, _MARGIN, 6))
        line.setStretch(0, 1)
        line.setAlignment(self._turner, Qt.AlignmentFlag.AlignBottom)
        self.setLayout(line)
        self.hide()
        self._is_right = False
        lesson.changed.connect(self.outgrown)

    @property
    def is_alone(self) -> bool:
        """Tell whether the stage is words and mathematics, with no plots."""
        return bool(self._lesson.stage and not self._lesson.stage.has_plots)

    def fit(self, room: QSize) -> int:
        """Show the stage in type that suits the room that it shares, and return its height."""
        lesson, stage, look = self._lesson, self._lesson.stage, self._view_state.look
        self.setVisible(stage is not None)
        self._offer_turns()
        width = room.width() - self._turner.sizeHint().width() - 2 * _MARGIN - _GAP
        side = width // 20 if self.is_alone else 0
        width -= 2 * side
        self.layout().setContentsMargins(_MARGIN + 2 * side, 6, _MARGIN, 6)  # type: ignore[union-attr]
        self.answers.refresh(width)
        if not stage:
            return 0
        self._show_judgement()
        texts = {self.sentence: stage.say, self.why: stage.why if lesson.is_revealed else ""}
        size = _ALONE if self.is_alone else _PROJECTED if look.is_projected else _AT_A_DESK
        most = room.height() if self.is_alone else _SHARE * room.height()
        for size in range(size, _SMALLEST - 1, -1):  # noqa: B020
            self.sentence.type_size, self.why.type_size = size, (small := 0.85 * size)
            self.verdict.setStyleSheet(
                f"font-size: {round(small * look.scale)}px; font-weight: 600; "
                f"color: {look.accent if self._is_right else look.caution}"
            )
            self.verdict.ensurePolished()
            self.verdict.setMinimumHeight(0)  # or it would ask for the last one's
            for part, text in texts.items():
                part.set_text(example_words(text))
                part.setVisible(bool(text))
            heights = {part: part.heightForWidth(width) for part in (*texts, self.verdict)}
            heights[self.answers] = max(self.answers.minimumSizeHint().height(), 0) + 6
            heights = {part: high + 4 for part, high in heights.items() if not part.isHidden()}
            if (height := sum(heights.values()) + 12) <= most:
                break
        for part, high in heights.items():
            part.setFixedHeight(high)
        height = max(height, self._turner.sizeHint().height() + 12)
        self.setMinimumHeight(0 if self.is_alone else min(height, room.height() // 2))
        self.setMaximumHeight(2**24 - 1 if self.is_alone else self.minimumHeight())
        return height

    def _offer_turns(self) -> None:
        lesson, experiment = self._lesson, self._lesson.experiment
        self.place.setText(f"{experiment.stage + 1} / {len(experiment.stages)}")
        self.more.setHidden(self._view_state.look.is_projected)
        self.back.setEnabled(self._clicker.can_turn(-1))
        self.next.setEnabled(self._clicker.can_turn(1))
        is_last = experiment.stage + 1 == len(experiment.stages) and self.next.isEnabled()
        text = tr("Next lesson ›") if is_last else tr("Next ›")
        self.next.setText(tr("Show me") if lesson.is_asking else text)

    def _show_judgement(self) -> None:
        lesson, question, guess = self._lesson, self._lesson.question, self._lesson.guess
        judgement = lesson.judgement() if question else ""
        is_goal = question is not None and not question.hides_the_runs
        if isinstance(judgement, Judgement) and question and (is_goal or lesson.is_revealed):
            self._is_right, said = judgement.is_right, ""
            if isinstance(guess, str):
                said = options(question, self._view_state.result).get(guess, "")
            elif isinstance(guess, float):
                said = number(guess)
            if judgement.is_right:
                opening = tr("✓ Reached.") if is_goal else tr("✓ Right.")
            elif said:
                opening = tr("You said: {guess}.", guess=said.rstrip(".。"))
            else:
                opening = "" if guess is None else tr("Not quite.")
            say(self.verdict, f"{opening} {judgement.truth}".strip())
        elif judgement or not (is_goal or lesson.is_revealed):  # else the last stands meanwhile
            self._is_right = False
            say(self.verdict, judgement if isinstance(judgement, str) else "")
