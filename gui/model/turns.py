"""Spreads slow drawing over several rounds of the event loop."""

from PySide6.QtCore import QObject, QTimer
from PySide6.QtWidgets import QWidget
from shiboken6 import isValid


class Turns(QObject):
    """Repaints one widget in each round, so that keys and clicks get in between."""

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.waiting: list[QWidget] = []
        """These are to show what they last drew, until their turn."""
        self._timer = QTimer(self, interval=0)
        self._timer.timeout.connect(self._give_next)

    def join(self, widget: QWidget) -> None:
        """Have a widget repainted after those that already wait."""
        if widget not in self.waiting:
            self.waiting.append(widget)
            self._timer.start()

    def _give_next(self) -> None:
        widget = self.waiting.pop(0)
        if not self.waiting:
            self._timer.stop()
        if isValid(widget):
            widget.update()
