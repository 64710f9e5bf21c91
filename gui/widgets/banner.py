"""Shows a message across the top of the window, about a file or a command."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QFrame

from descent_lab.core.basics.errors import InputError
from descent_lab.core.basics.language import tr
from descent_lab.gui.widgets.basic import label, row, set_state, tool

Remedy = tuple[str, Callable[[], object]]
_MAX_LINES, _MAX_CHARACTERS = 6, 700


class Banner(QFrame):
    """The banner takes no room until it has something to say."""

    def __init__(self) -> None:
        super().__init__()
        self.setObjectName("banner")
        self.message = label(wrap=True)
        self.message.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.remedy = tool("", tr("Mend this."), lambda: self._remedies[0][1](), "link")
        self.other = tool("", tr("Mend this."), lambda: self._remedies[1][1](), "link")
        self._remedies: list[Remedy] = []
        self._fading = QTimer(self, singleShot=True, interval=5000)
        self._fading.timeout.connect(self.hide)
        close = tool("×", tr("Dismiss this message."), self.hide)
        line = row(self.message, self.remedy, self.other, close, margins=(12, 7, 6, 7))
        line.setStretch(0, 1)
        self.setLayout(line)
        self.hide()

    def complain(self, error: InputError | str, *remedies: Remedy | None) -> None:
        """Show an error until it is dismissed, with up to two buttons that help."""
        self._fading.stop()
        self._say("\n".join(str(error).splitlines()[:_MAX_LINES]), False, *remedies)

    @contextmanager
    def catching(self) -> Iterator[None]:
        """Show the `InputError` that ends a block, if one does."""
        try:
            yield
        except InputError as error:
            self.complain(error)

    def confirm(self, text: str, remedy: Remedy | None = None) -> None:
        """Show good news for a few seconds, perhaps with a button that follows it up."""
        self._fading.start()
        self._say(text, True, remedy)

    def offer(self, text: str, remedy: Remedy) -> None:
        """Show what is no error, but waits for its button or to be dismissed."""
        self._fading.stop()
        self._say(text, True, remedy)

    def _say(self, text: str, good: bool, *remedies: Remedy | None) -> None:
        self.message.setText(text[:_MAX_CHARACTERS])
        self._remedies = list(filter(None, remedies))
        for place, link in enumerate((self.remedy, self.other)):
            link.setVisible(is_offered := place < len(self._remedies))
            link.setText(self._remedies[place][0] if is_offered else "")
        set_state(self, "good", good)
        self.show()
