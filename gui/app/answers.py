"""Takes the answer to a lesson's question, from the mouse or from the keyboard."""

from functools import partial

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import (
    QAbstractButton,
    QApplication,
    QGridLayout,
    QLineEdit,
    QPlainTextEdit,
    QPushButton,
    QWidget,
)
from typing_extensions import override

from descent_lab.core.basics.errors import InputError
from descent_lab.core.basics.language import half_width, tr
from descent_lab.core.reporting.judging import options, read_number
from descent_lab.gui.model.lesson import Lesson
from descent_lab.gui.views.board import Board
from descent_lab.gui.views.crosshair import ARROWS, ENTER, Crosshair
from descent_lab.gui.widgets.basic import (
    STRETCH,
    LineEdit,
    button,
    described,
    discard,
    label,
    row,
    set_state,
    without_mnemonics,
)

_CHORDS = Qt.KeyboardModifier.ControlModifier | Qt.KeyboardModifier.AltModifier


def _is_chord(event: QEvent) -> bool:
    return isinstance(event, QKeyEvent) and bool(event.modifiers() & _CHORDS)


class Answers(QWidget):
    """While a question is open, its keys are taken from the window's shortcuts."""

    def __init__(self, lesson: Lesson, board: Board, window: QWidget) -> None:
        super().__init__()
        self._lesson, self._board = lesson, board
        self.field = described(LineEdit(), tr("Your answer"), tr("Such as 40, 0.25 or 1e-6."))
        self.field.setMaxLength(40)
        self.field.textEdited.connect(self._type)
        self.buttons: dict[str, QPushButton] = {}
        self.crosshair: Crosshair | None = None
        self.hint = label(role="muted", wrap=True)
        self._offered: object = None
        self._aimed: object = None
        self._grid = QGridLayout()
        line = row(self.field, self._grid, self.hint, STRETCH, spacing=10)
        line.setStretchFactor(self.hint, 100)
        self.setLayout(line)
        for watched in (window, self.field):
            watched.installEventFilter(self)
        board.gallery.turned.connect(self._place_crosshair)

    @property
    def _kind(self) -> str:
        question = self._lesson.question
        return question.kind if question and self._lesson.is_asking else ""

    def refresh(self, width: int) -> None:
        """Show what the open question needs, within this width."""
        lesson, kind, look = self._lesson, self._kind, self._lesson.view_state.look
        offered = options(lesson.question, lesson.view_state.result) if lesson.question else {}
        if (asked := (lesson.stage, kind, offered, width, look)) != self._offered:
            self._offered = asked
            self._offer(offered, width)
        for key, choice in self.buttons.items():
            set_state(choice, "role", "main" if key == lesson.guess else "")
        self._place_crosshair()

    def _offer(self, offered: dict[str, str], width: int) -> None:
        kind, look = self._kind, self._lesson.view_state.look
        for old in self.buttons.values():
            discard(old)
        self.buttons = {
            key: button(without_mnemonics(f"{place}  {words}"), words, partial(self._answer, key))
            for place, (key, words) in enumerate(offered.items(), 1)
        }
        for choice in self.buttons.values():
            self._grid.addWidget(choice)
            choice.show()
        widest = max((each.sizeHint().width() for each in self.buttons.values()), default=0)
        for place, choice in enumerate(self.buttons.values()):
            self._grid.removeWidget(choice)
            self._grid.addWidget(choice, *divmod(place, max(1, width // (widest + 10))))
        hints = {
            "next": tr("Click on the plot, or move the cross with the arrow keys and press Enter."),
            "number": tr("Type a number, and press Enter."),
        }
        self.hint.setText(hints.get(kind, ""))
        self.hint.setVisible(kind == "number" or (kind == "next" and not look.is_projected))
        if self.field.hasFocus() and kind != "number":
            self.field.clearFocus()
        self.field.setFixedWidth(round(130 * look.scale))
        self.field.setVisible(kind == "number")
        self.setVisible(bool(kind) and (bool(offered) or not self.hint.isHidden()))
        if self._lesson.guess is None:
            self.field.clear()
            set_state(self.field, "refused", False)
        if kind == "number" and not look.is_projected:  # some clickers send the arrow keys
            self.field.setFocus()

    def _place_crosshair(self) -> None:
        question, view = self._lesson.question, self._board.gallery.current
        is_wanted = question and question.kind == "next" and view.name == "path"
        plot = next(iter(view.plots)) if is_wanted else None
        if (aimed := (plot, self._lesson.experiment.stage)) != self._aimed:
            self._aimed = aimed
            if self.crosshair:
                discard(self.crosshair)
            self.crosshair = Crosshair(self._lesson, plot) if plot else None

    def _type(self, text: str) -> None:
        set_state(self.field, "refused", False)
        try:
            self._lesson.propose(read_number(text))
        except InputError:
            self._lesson.propose(None)

    def _answer(self, key: str) -> None:
        self._lesson.propose(key)
        self._lesson.reveal()

    def _enter(self) -> None:
        if self._lesson.guess is not None:
            self._lesson.reveal()
        elif self._kind == "number":
            set_state(self.field, "refused", True)

    def _begin_typing(self, text: str) -> None:
        self.field.setFocus()
        self.field.insert(text)

    def _action_for(self, event: QKeyEvent) -> partial[None] | None:
        kind, key, text = self._kind, Qt.Key(event.key()), half_width(event.text())
        focus, lesson = QApplication.focusWidget(), self._lesson
        is_elsewhere = isinstance(focus, QLineEdit | QPlainTextEdit) and focus is not self.field
        if kind in ("", "goal") or _is_chord(event) or is_elsewhere:
            return None
        if key in ENTER:
            return partial(focus.click if focus in self.buttons.values() else self._enter)  # type: ignore[union-attr]
        if kind == "number" and text and text in "0123456789.-+":
            return partial(self._begin_typing, text)
        if choice := dict(zip("123456789", self.buttons, strict=False)).get(text):
            return partial(lesson.propose, choice)
        # On a projector left and right may be a clicker's, until up or down calls the cross.
        is_called = lesson.guess or not lesson.view_state.look.is_projected
        if self.crosshair and key in ARROWS and (is_called or ARROWS[key][1]):
            return partial(self.crosshair.nudge, event)
        return None

    @override
    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        is_press = event.type() == QEvent.Type.KeyPress
        if not (is_press or event.type() == QEvent.Type.ShortcutOverride):
            return False
        if watched is self.field:  # while it is empty, undo is the window's
            return not is_press and not self.field.text() and _is_chord(event)
        if not (isinstance(event, QKeyEvent) and (act := self._action_for(event))):
            return False
        event.accept()
        focus = QApplication.focusWidget()
        if is_press:
            act()
        elif isinstance(focus, QAbstractButton) and event.key() not in ENTER:
            focus.clearFocus()  # or the button would take the arrows, and then Enter
        return True
