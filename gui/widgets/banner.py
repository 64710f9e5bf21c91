"""A message across the top of the window, about a file or a command."""

from collections.abc import Callable

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QFrame

from descent_lab.core.basics.errors import InputError
from descent_lab.gui.widgets.basic import label, row, set_state, tool

Remedy = tuple[str, Callable[[], object]]
_MAX_LINES, _MAX_CHARACTERS = 6, 700


class Banner(QFrame):
    def __init__(self) -> None:
        super().__init__()
        self.setObjectName("banner")
        self.message = label(wrap=True)
        self.message.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.remedy = tool("", "Mend this.", lambda: self._act(), "link")
        self._act: Callable[[], object] = self.hide
        self._fading = QTimer(self, singleShot=True, interval=5000)
        self._fading.timeout.connect(self.hide)
        close = tool("×", "Dismiss this message.", self.hide)
        line = row(self.message, self.remedy, close, margins=(12, 7, 6, 7))
        line.setStretch(0, 1)
        self.setLayout(line)
        self.hide()

    def complain(self, error: InputError, remedy: Remedy | None = None) -> None:
        self._fading.stop()
        self._say("\n".join(str(error).splitlines()[:_MAX_LINES]), False, remedy)

    def confirm(self, text: str) -> None:
        self._fading.start()
        self._say(text, True, None)

    def _say(self, text: str, good: bool, remedy: Remedy | None) -> None:
        self.message.setText(text[:_MAX_CHARACTERS])
        self.remedy.setVisible(bool(remedy))
        if remedy:
            self.remedy.setText(remedy[0])
            self._act = remedy[1]
        set_state(self, "good", good)
        self.show()
