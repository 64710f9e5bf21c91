"""A field for one line of text, which wraps so that a long formula can be read whole."""

from PySide6.QtCore import QEvent, Qt, Signal
from PySide6.QtGui import QFocusEvent, QKeyEvent, QTextCursor, QTextOption
from PySide6.QtWidgets import QPlainTextEdit
from typing_extensions import override

from descent_lab.gui.widgets.basic import is_menu_key

_MOST_LINES = 6


class WrappingEdit(QPlainTextEdit):
    """It grows with its text, and answers to the names of a `QLineEdit`."""

    editingFinished = Signal()

    def __init__(self) -> None:
        super().__init__(tabChangesFocus=True)
        self.setWordWrapMode(QTextOption.WrapMode.WrapAtWordBoundaryOrAnywhere)
        self.document().setDocumentMargin(0)
        self.setModified(False)  # the margin counts as an edit
        self.document().documentLayout().documentSizeChanged.connect(self._fit)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)

    def text(self) -> str:
        return " ".join(self.toPlainText().splitlines())

    def setText(self, text: str) -> None:
        self.setPlainText(text)

    def isModified(self) -> bool:
        return self.document().isModified()

    def setModified(self, is_modified: bool) -> None:
        self.document().setModified(is_modified)

    def setSelection(self, start: int, length: int) -> None:
        cursor = self.textCursor()
        cursor.setPosition(max(start, 0))
        cursor.setPosition(min(start + length, len(self.text())), QTextCursor.MoveMode.KeepAnchor)
        self.setTextCursor(cursor)

    def _fit(self) -> None:
        first, margins = self.document().firstBlock(), self.contentsMargins()
        line = self.blockBoundingRect(first).height() / max(first.lineCount(), 1)
        text = round(line * min(self.document().lineCount(), _MOST_LINES))
        self.setFixedHeight(text + margins.top() + margins.bottom() + 2)

    @override
    def event(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Show:  # an empty text has never changed its size
            self._fit()
        return is_menu_key(event) or super().event(event)

    @override
    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.editingFinished.emit()
        else:
            super().keyPressEvent(event)

    @override
    def focusOutEvent(self, event: QFocusEvent) -> None:
        super().focusOutEvent(event)
        reasons = Qt.FocusReason
        if event.reason() not in (reasons.PopupFocusReason, reasons.ActiveWindowFocusReason):
            self.setSelection(self.textCursor().position(), 0)
        if event.reason() != reasons.PopupFocusReason:
            self.editingFinished.emit()
