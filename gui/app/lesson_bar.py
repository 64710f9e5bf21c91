"""Shows a stage above the plots, and turns the stages by button or clicker."""

from functools import partial

from PySide6.QtCore import QObject, QSize, Qt, Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QFrame, QWidget
from typing_extensions import override

from descent_lab.core.basics.language import example_words, tr
from descent_lab.core.basics.notation import number
from descent_lab.core.experiment import examples
from descent_lab.core.reporting.judging import Judgement, options
from descent_lab.gui.app.answers import Answers
from descent_lab.gui.documents.commands import Documents
from descent_lab.gui.model.lesson import Lesson
from descent_lab.gui.views.board import Board
from descent_lab.gui.views.notes import Notes
from descent_lab.gui.widgets.basic import (
    STRETCH,
    button,
    column,
    holding,
    label,
    row,
    say,
    tool,
    with_keys,
)
from descent_lab.gui.widgets.menus import menu_tool


class Clicker(QObject):
    """A clicker's presses all count: those that come while a stage is on its way wait for it."""

    def __init__(self, lesson: Lesson, board: Board, documents: Documents) -> None:
        super().__init__(lesson)
        self._lesson, self._board, self._documents = lesson, board, documents
        self._session, self._playback = lesson.session, lesson.playback
        self._waiting: list[int] = []
        self._session.committed.connect(self._catch_up, Qt.ConnectionType.QueuedConnection)
        self._session.edited.connect(self._forget)

    def click(self, direction: int, has_waited: bool = False) -> None:
        """Go one press on, or back. A press during an animation only finishes it."""
        lesson, playback = self._lesson, self._playback
        if self._session.is_pending or (self._waiting and not has_waited):
            self._waiting.append(direction)
        elif not lesson.stage:
            self._click_without_stages(direction)
        elif direction > 0 and playback.playing and lesson.stage.has_plots and self._shows_steps:
            playback.settle()
        else:
            self.turn(direction)

    def turn(self, direction: int) -> None:
        """Go to the next or the previous stage, or else file."""
        if not self._lesson.turn(direction) and self._can_leave:
            self._documents.turn_by(direction)
            self._lesson.opens_at_end = direction < 0 and self._session.is_opening

    def can_turn(self, direction: int) -> bool:
        """Tell whether a lesson has a stage, an answer or another file that way."""
        lesson, (place, count) = self._lesson, self._documents.place
        is_within = lesson.has_more_to_tell if direction > 0 else lesson.is_revealed
        is_within |= 0 <= lesson.experiment.stage + direction < len(lesson.experiment.stages)
        return is_within or 0 <= place + direction < count

    @property
    def _shows_steps(self) -> bool:
        """Tell whether anything that is drawn moves as the runs play."""
        board, view = self._board, self._board.gallery.current
        if board.alone != "tab" and board.on_show != [view]:
            return True
        return not view.is_fit_alone and any(plot.follows_step for plot in view.plots)

    @property
    def _can_leave(self) -> bool:
        name = self._lesson.experiment.example
        return bool(self._session.document.path) or name not in ("", examples.FIRST)

    def _catch_up(self) -> None:
        while self._waiting and not self._session.is_pending:
            self.click(self._waiting.pop(0), has_waited=True)

    def _forget(self) -> None:
        self._waiting, self._lesson.opens_at_end = [], False

    def _click_without_stages(self, direction: int) -> None:
        """Play a slide to its end and turn it. Work that is in no course only steps."""
        view, playback = self._board.gallery.current, self._playback
        view_state, is_in_course = self._board.view_state, self._documents.place[1] > 1
        is_slide = is_in_course or (view_state.look.is_projected and self._can_leave)
        before = view_state.position, view.phase_index
        if view.has_phases and view.isVisible():
            view.advance(direction)
            if before != (view_state.position, view.phase_index) or not is_slide:
                return
        elif not is_slide:
            playback.step_by(direction)
            return
        elif direction > 0 and view_state.position < view_state.steps and self._shows_steps:
            (playback.settle if playback.playing else playback.play)()
            return
        self.turn(direction)


_AT_A_DESK, _PROJECTED, _ALONE, _SMALLEST = 16, 22, 28, 11
"""Plain sizes of the sentence."""
_MARGIN, _RIM, _GAP, _SHARE = 12, 6, 16, 0.36


def _height_of(part: QWidget, width: int) -> int:
    part.setMinimumHeight(0)  # or a label would ask for its last height again
    return (
        part.heightForWidth(width) if part.hasHeightForWidth() else part.sizeHint().height()
    ) + 4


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
        self._turner.setParent(self)  # it shares the last row, so the sentence may pass above it
        self._upper = column(self.sentence)
        self._lower = column(self.answers, self.verdict, self.why, spacing=0)
        margins = (_MARGIN, _RIM, _MARGIN, _RIM)
        self.setLayout(
            column(STRETCH, self._upper, self._lower, STRETCH, spacing=0, margins=margins)
        )
        self.hide()
        self._is_amiss = False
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
        turner, side = self._turner.sizeHint(), room.width() // 8 if self.is_alone else 0
        whole, kept = room.width() - 2 * _MARGIN - side, side or turner.width() + _GAP
        self.answers.refresh(whole - kept)
        if not stage:
            return 0
        self._show_judgement()
        why = example_words(lesson.why)
        self.why.setVisible(bool(why) and not lesson.is_asking)
        # On a slide a question and its answer take the same room, so that the plots stay still.
        is_still = look.is_projected and stage.question and not side
        lower = [part for part in (self.answers, self.verdict, self.why) if not part.isHidden()]
        beside = 0 if (lower or is_still) and not side else kept
        self._upper.setContentsMargins(side, 0, beside, 0)
        largest = _ALONE if self.is_alone else _PROJECTED if look.is_projected else _AT_A_DESK
        most = room.height() - turner.height() if self.is_alone else _SHARE * room.height()
        for size in range(largest, _SMALLEST - 1, -1):
            self._set_type(size, example_words(stage.say), why)
            heights = {part: _height_of(part, whole - kept) for part in lower}
            first = _height_of(self.sentence, whole - beside)
            last = sum(heights.values()) if lower else first
            least = turner.height()
            if is_still:
                told = self.verdict.fontMetrics().height() + 8 + _height_of(self.why, whole - kept)
                last, least = sum(heights.values()), max(least, told)
            height = max(last, least) + (first if lower or is_still else 0) + 2 * _RIM
            if height <= most:
                break
        if lower:
            heights[lower[-1]] += max(least - last, 0)
        self._lower.setContentsMargins(side, least if is_still and not lower else 0, kept, 0)
        for part, high in {self.sentence: first, **heights}.items():
            part.setFixedHeight(high)
        self.setMinimumHeight(1 if self.is_alone else min(height, room.height() // 2))
        self.setMaximumHeight(self.window().maximumHeight() if side else self.minimumHeight())
        self._place_turner()
        return height

    @override
    def resizeEvent(self, event: QResizeEvent) -> None:
        self._place_turner()

    def _place_turner(self) -> None:
        self._turner.resize(size := self._turner.sizeHint())
        self._turner.move(
            self.width() - size.width() - _MARGIN, self.height() - size.height() - _RIM
        )

    def _set_type(self, size: int, sentence: str, why: str) -> None:
        look, small = self._view_state.look, 0.85 * size
        self.sentence.type_size, self.why.type_size = size, small
        self.sentence.set_text(sentence)
        self.why.set_text(why)
        colour = look.caution if self._is_amiss else look.accent
        pixels = round(small * look.scale)
        sheet = f"font-size: {pixels}px; font-weight: 600; color: {colour}"  # not words
        if sheet != self.verdict.styleSheet():
            self.verdict.setStyleSheet(sheet)
            self.verdict.ensurePolished()

    def _offer_turns(self) -> None:
        lesson, experiment = self._lesson, self._lesson.experiment
        self.place.setText(f"{experiment.stage + 1} / {len(experiment.stages)}")
        self.more.setHidden(self._view_state.look.is_projected)
        self.back.setEnabled(self._clicker.can_turn(-1))
        self.next.setEnabled(self._clicker.can_turn(1))
        is_last = experiment.stage + 1 == len(experiment.stages) and self.next.isEnabled()
        text = tr("Next lesson ›") if is_last else tr("Next ›")
        if lesson.has_more_to_tell:
            text = tr("Hint") if self._view_state.hidden_after is None else tr("Show me")
        self.next.setText(tr("Show a solution") if lesson.is_solved_next else text)

    def _show_judgement(self) -> None:
        lesson, question, guess = self._lesson, self._lesson.question, self._lesson.guess
        judgement = lesson.judgement() if question else ""
        is_goal = question is not None and not question.hides_the_runs
        if isinstance(judgement, Judgement) and question and (is_goal or lesson.is_revealed):
            self._is_amiss, said = not judgement.is_right and (is_goal or guess is not None), ""
            if isinstance(guess, str):
                said = options(question, self._view_state.result).get(guess, "")
            elif isinstance(guess, float):
                said = number(guess)
            if judgement.is_right:
                opening = tr("✓ Reached.") if is_goal else tr("✓ Right.")
                if isinstance(guess, float) and judgement.truth != tr("It is {value}.", value=said):
                    opening = tr("✓ Close enough: you said {guess}.", guess=said)
            elif said:
                opening = tr("You said: {guess}.", guess=said.rstrip(".。"))
            elif guess is None:
                opening = "" if lesson.is_as_written else tr("The settings have changed.")
            else:
                opening = tr("Not quite.")
            text = tr("{opening} {truth}", opening=opening, truth=judgement.truth)
            say(self.verdict, text.strip())
        elif judgement or not (is_goal or lesson.is_revealed):  # else the last stands meanwhile
            self._is_amiss = True
            say(self.verdict, judgement if isinstance(judgement, str) else "")
