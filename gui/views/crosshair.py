"""Takes a guess at where a step will land, over the paths, and draws it beside the truth."""

from contextlib import suppress

import numpy as np
from PySide6.QtCore import QEvent, QObject, QPointF, QRectF, Qt, QTimer
from PySide6.QtGui import QColor, QKeyEvent, QMouseEvent, QPainter, QPainterPath, QPaintEvent, QPen
from PySide6.QtWidgets import QWidget
from typing_extensions import override

from descent_lab.core.basics.arrays import Array
from descent_lab.core.basics.errors import InputError
from descent_lab.core.basics.language import tr
from descent_lab.core.reporting.judging import step_taken
from descent_lab.gui.model.lesson import Lesson
from descent_lab.gui.plotting.plot import Plot

ARROWS = {
    Qt.Key.Key_Left: (-1, 0),
    Qt.Key.Key_Right: (1, 0),
    Qt.Key.Key_Up: (0, -1),
    Qt.Key.Key_Down: (0, 1),
}
ENTER = (Qt.Key.Key_Return, Qt.Key.Key_Enter)
_ARM, _MOST_WIDENINGS = 11, 4


class Crosshair(QWidget):
    """The crosshair lies over a plot, and takes its clicks only while the question is open."""

    def __init__(self, lesson: Lesson, plot: Plot) -> None:
        super().__init__(plot)
        self._lesson, self.plot, self._widenings = lesson, plot, 0
        self.setCursor(Qt.CursorShape.CrossCursor)
        self.setGeometry(plot.rect())
        plot.installEventFilter(self)
        lesson.changed.connect(self._follow)
        self._follow()
        self.show()

    def nudge(self, key: QKeyEvent) -> None:
        """Move the guess as an arrow key says, from the run at first. Shift moves it less."""
        pace = 0.01 if key.modifiers() & Qt.KeyboardModifier.ShiftModifier else 0.03
        if (frame := self.plot.frame) and (step := self._step()):
            where = self._pixel(self._lesson.guess or step[0])
            self._propose(where + QPointF(*ARROWS[Qt.Key(key.key())]) * pace * frame.rect.height())

    def _follow(self) -> None:
        self.setAttribute(
            Qt.WidgetAttribute.WA_TransparentForMouseEvents, not self._lesson.is_asking
        )
        self.update()

    def _step(self) -> tuple[Array, Array] | None:
        with suppress(InputError):  # the bar says why
            if (stage := self._lesson.stage) and stage.question:
                return step_taken(stage.question, self.plot.view_state.whole, stage.until or 0)
        return None

    def _pixel(self, point: object) -> QPointF:
        """Return the pixel of a point in the plane, or of one unknown's place on the graph."""
        frame, values, problem = self.plot.frame, np.array(point), self.plot.view_state.problem
        assert frame
        with np.errstate(all="ignore"):
            height = values[1] if len(values) > 1 else problem.objective.value(values)
            x, y = frame.place(values[0], height)
        if len(values) == 1:
            y = np.clip(np.nan_to_num(y), frame.rect.top(), frame.rect.bottom())
        return QPointF(x, y)

    def _propose(self, where: QPointF) -> None:
        assert self.plot.frame
        self._lesson.propose(
            self.plot.frame.round_values_at(where)[: self.plot.view_state.problem.size]
        )

    def _room_for(self, words: QRectF, guess: QPointF, truth: QPointF) -> QPointF:
        """Return the shift that puts words beside the guess, clear of the plot's own."""
        gap, taken = 1.4 * _ARM * self.plot.view_state.look.scale, [*self.plot.still.labelled]
        if self._lesson.is_revealed:
            taken.append(QRectF(-gap, -gap, 2 * gap, 2 * gap).translated(truth))
        across, up = gap + words.width() / 2, gap + words.height() / 2
        sides = ((0, -up), (across, 0), (0, up), (-across, 0))
        boxes = [words.translated(guess + QPointF(*side) - words.center()) for side in sides]
        inside = self.plot.still.frame.rect.contains
        best = min(boxes, key=lambda box: (not inside(box), sum(map(box.intersects, taken))))
        return best.center() - words.center()

    @override
    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Resize:
            self.setGeometry(self.plot.rect())
        return False

    @override
    def mousePressEvent(self, event: QMouseEvent) -> None:
        frame, is_left = self.plot.frame, event.button() == Qt.MouseButton.LeftButton
        if is_left and frame and frame.rect.contains(event.position()):
            self._propose(event.position())
            self._lesson.reveal()

    @override
    def paintEvent(self, event: QPaintEvent) -> None:
        frame, lesson, look = self.plot.frame, self._lesson, self.plot.view_state.look
        if not (frame and (step := self._step())):
            return
        truth, arm = self._pixel(step[1]), _ARM * look.scale
        if not frame.rect.contains(truth) and self._widenings < _MOST_WIDENINGS:
            self._widenings += 1  # or the right answer could not be clicked
            QTimer.singleShot(0, self, lambda: self.plot.box.scaleBy((1.6, 1.6)))
        marks, words = QPainterPath(), QPainterPath()
        if lesson.is_revealed:
            marks.addEllipse(truth, arm, arm)
        if isinstance(lesson.guess, tuple):
            guess = self._pixel(lesson.guess)
            for reach in (QPointF(arm, 0), QPointF(0, arm)):
                marks.moveTo(guess - reach)
                marks.lineTo(guess + reach)
            words.addText(0, 0, look.font(13, bold=True), tr("your guess"))
            words.translate(self._room_for(words.boundingRect(), guess, truth))
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setClipRect(frame.rect)
            painter.strokePath(marks, QPen(QColor(look.paper), 5 * look.scale))
            painter.strokePath(words, QPen(QColor(look.paper), 3 * look.scale))
            painter.strokePath(marks, QPen(QColor(look.alarm), 2.2 * look.scale))
            painter.fillPath(words, QColor(look.alarm))
