"""A slider that tells one drag from the next."""

from collections.abc import Callable

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtGui import (
    QHideEvent,
    QMouseEvent,
    QWheelEvent,
)
from PySide6.QtWidgets import (
    QSlider,
    QStyle,
)
from typing_extensions import override

from descent_lab.gui.widgets.basic import described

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
