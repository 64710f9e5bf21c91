"""A drop-down list that is only as wide as its current text."""

from collections.abc import Callable
from typing import cast

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import (
    QStandardItem,
    QStandardItemModel,
    QWheelEvent,
)
from PySide6.QtWidgets import (
    QComboBox,
    QSizePolicy,
    QStyle,
    QStyleOptionComboBox,
)
from typing_extensions import override

from descent_lab.gui.widgets.basic import described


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
