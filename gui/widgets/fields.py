"""The inputs that Qt's own don't suit: a drop-down list, a slider and a field that wraps."""

from collections.abc import Callable
from typing import cast

from PySide6.QtCore import QEvent, QSignalBlocker, QSize, Qt, Signal
from PySide6.QtGui import (
    QFocusEvent,
    QHideEvent,
    QKeyEvent,
    QMouseEvent,
    QStandardItem,
    QStandardItemModel,
    QTextCursor,
    QTextOption,
    QWheelEvent,
)
from PySide6.QtWidgets import (
    QComboBox,
    QPlainTextEdit,
    QSizePolicy,
    QSlider,
    QStyle,
    QStyleOptionComboBox,
)
from typing_extensions import override

from descent_lab.gui.widgets.basic import described, is_menu_key


class Dropdown(QComboBox):
    """A drop-down list calls `act` with the value that the user picks."""

    def __init__(self, name: str, tip: str, act: Callable[[str], object], role: str = "") -> None:
        super().__init__()
        described(self, name, tip).setProperty("role", role)
        self._options: dict[str, str] = {}
        self.setMaxVisibleItems(24)
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
        self.setMinimumWidth(50)
        if not role:
            self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        self.activated.connect(lambda: act(self.currentData()))

    def offer(
        self, options: dict[str, str], current: str, headings: dict[str, str] | None = None
    ) -> None:
        """Show the text of each value in `options`, with `current` picked.

        `headings` has a title for each value that begins a group.
        """
        if options != self._options:
            self._options = options
            self.clear()
            for value, text in options.items():
                if headings and value in headings:
                    self._add_heading(headings[value])
                self.addItem(text, value)
        self.setCurrentIndex(self.findData(current))
        self.updateGeometry()

    def _add_heading(self, text: str) -> None:
        heading, font = QStandardItem(text), self.font()
        font.setBold(True)
        heading.setFont(font)
        heading.setFlags(Qt.ItemFlag.NoItemFlags)
        cast(QStandardItemModel, self.model()).appendRow(heading)

    @override
    def sizeHint(self) -> QSize:
        # It is only as wide as its current text.
        metrics = self.fontMetrics()  # Qt makes room for the ink, which a final （） does not fill
        widest = max(
            (metrics.boundingRect(text).width() for text in self._options.values()), default=0
        )
        return super().sizeHint() - QSize(widest - metrics.horizontalAdvance(self.currentText()), 0)

    @override
    def minimumSizeHint(self) -> QSize:
        return self.sizeHint()

    @override
    def initStyleOption(self, option: QStyleOptionComboBox) -> None:
        super().initStyleOption(option)
        part = QStyle.SubControl.SC_ComboBoxEditField
        room = self.style().subControlRect(QStyle.ComplexControl.CC_ComboBox, option, part, self)
        metrics, text = self.fontMetrics(), self.currentText()
        if metrics.horizontalAdvance(text) > room.width() + 2:  # Qt would cut it within a letter
            option.currentText = metrics.elidedText(text, Qt.TextElideMode.ElideRight, room.width())

    @override
    def showPopup(self) -> None:
        self.view().setMinimumWidth(super().sizeHint().width())
        super().showPopup()

    @override
    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()  # scrolling the sidebar must not change what it passes over


_HANDLE = 14


class Slider(QSlider):
    """A slider's handle jumps to a click. `act` gets the value, and the gesture it is part of."""

    def __init__(self, name: str, tip: str, act: Callable[[int, object], object]) -> None:
        super().__init__(Qt.Orientation.Horizontal)
        described(self, name, tip)
        self._gesture = object()
        self.valueChanged.connect(lambda value: act(value, self._gesture))

    def present(self, value: int, most: int | None = None) -> None:
        """Move the handle, and perhaps the maximum, without calling `act`."""
        with QSignalBlocker(self):
            self.setMaximum(self.maximum() if most is None else most)
            self.setValue(value)

    @override
    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._gesture = object()
        if event.button() == Qt.MouseButton.LeftButton:
            self.setSliderDown(True)
            self.mouseMoveEvent(event)

    @override
    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self.isSliderDown():
            along, room = round(event.position().x()) - _HANDLE // 2, self.width() - _HANDLE
            self.setValue(QStyle.sliderValueFromPosition(0, self.maximum(), along, room))

    @override
    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self.setSliderDown(False)

    @override
    def hideEvent(self, event: QHideEvent) -> None:
        self.setSliderDown(False)  # its setting may have gone with it

    @override
    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()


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
