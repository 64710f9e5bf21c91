"""Shows an experiment's notes, with their paragraphs, lists and mathematics."""

import math

from PySide6.QtCore import QRectF, QSize
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QSizePolicy, QWidget
from typing_extensions import override

from descent_lab.core.basics.language import tr
from descent_lab.gui.model.view_state import ViewState
from descent_lab.gui.style.look import TEXT_SIZE
from descent_lab.gui.style.prose import NotesDocument


class Notes(QWidget):
    """The notes wrap to the widget's width, and ask for the height that this takes."""

    def __init__(self, view_state: ViewState) -> None:
        super().__init__()
        self._view_state, self.text = view_state, ""
        self.type_size: float = TEXT_SIZE
        self.document = NotesDocument("", view_state.look.font(TEXT_SIZE))
        policy = QSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Preferred)
        policy.setHeightForWidth(True)
        self.setSizePolicy(policy)
        self.setAccessibleName(tr("Notes"))
        view_state.changed.connect(self._follow_look)

    def set_text(self, text: str) -> None:
        font = self._view_state.look.font(self.type_size)
        if text != self.text or font != self.document.defaultFont() or self.document.has_blanks:
            self.text, self.document = text, NotesDocument(text, font)
            self.setAccessibleDescription(text)
            self.updateGeometry()
        self.update()

    def _follow_look(self) -> None:
        self.set_text(self.text)

    def _wrap_to(self, width: int) -> None:
        if width != self.document.textWidth():
            self.document.setTextWidth(width)

    @override
    def heightForWidth(self, width: int) -> int:
        self._wrap_to(width)
        return math.ceil(self.document.size().height()) if self.text else 0

    @override
    def sizeHint(self) -> QSize:
        return QSize(0, self.heightForWidth(self.width()))

    @override
    def paintEvent(self, event: QPaintEvent) -> None:
        self._wrap_to(self.width())
        with QPainter(self) as painter:
            self.document.draw(painter, self._view_state.look.ink, QRectF(event.rect()))
