"""What Page Down and Page Up do: they go through a file, and then on to the next."""

from PySide6.QtCore import QObject, Qt

from descent_lab.core.experiment import examples
from descent_lab.gui.documents.commands import Documents
from descent_lab.gui.model.lesson import Lesson
from descent_lab.gui.views.board import Board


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
