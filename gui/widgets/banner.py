"""Shows a message across the top of the window, about a file or a command."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from PySide6.QtCore import QSize, Qt, QTimer, Signal
from PySide6.QtWidgets import QFrame, QMenuBar

from descent_lab.core.basics.errors import InputError
from descent_lab.core.basics.language import tr
from descent_lab.gui.widgets.basic import column, label, row, set_state, tool

Remedy = tuple[str, Callable[[], object]]
_MAX_LINES, _MAX_CHARACTERS = 6, 700


class Banner(QFrame):
    """A message that stays takes room in `berth`. One that passes floats, and moves nothing."""

    good_news, bad_news = Signal(str), Signal(object)
    """Any thread may emit these, in place of calling `confirm` and `complain`."""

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
        self._closer = tool("×", tr("Dismiss this message."), self.hide)
        self._line = row(
            self.message, self.remedy, self.other, self._closer, growing=[self.message]
        )
        self.setLayout(self._line)
        self.berth = column(self)
        """The window lays this out, and not the banner itself."""
        self.hide()
        self.good_news.connect(self.confirm)
        self.bad_news.connect(self.complain)

    def complain(self, error: InputError | str, *remedies: Remedy | None) -> None:
        """Show an error until it is dismissed, with up to two buttons that help."""
        self._say("\n".join(str(error).splitlines()[:_MAX_LINES]), False, *remedies)
        self._stay()

    @contextmanager
    def catching(self) -> Iterator[None]:
        """Show the `InputError` that ends a block, if one does."""
        try:
            yield
        except InputError as error:
            self.complain(error)

    def confirm(self, text: str, remedy: Remedy | None = None) -> None:
        """Show good news for a few seconds, perhaps with a button that follows it up."""
        self._say(text, True, remedy)
        self._float()

    def offer(self, text: str, remedy: Remedy) -> None:
        """Show what is no error, but waits for its button or to be dismissed."""
        self._say(text, True, remedy)
        self._stay()

    def _say(self, text: str, good: bool, *remedies: Remedy | None) -> None:
        self.message.setText(text[:_MAX_CHARACTERS])
        self._remedies = list(filter(None, remedies))
        for place, link in enumerate((self.remedy, self.other)):
            link.setVisible(is_offered := place < len(self._remedies))
            link.setText(self._remedies[place][0] if is_offered else "")
        set_state(self, "good", good)

    def _stay(self) -> None:
        self._fading.stop()
        self._take_clicks(True)
        self._line.setContentsMargins(12, 7, 6, 7)
        self.berth.addWidget(self)
        self.show()

    def _float(self) -> None:
        """Lie over the top of the window, in the empty part of the menu bar if there is one."""
        self._fading.start()
        self._take_clicks(bool(self._remedies))
        self._line.setContentsMargins(12, 0, 6 if self._remedies else 12, 0)
        self.berth.removeWidget(self)
        self.setParent(window := self.window())
        self.show()
        self.raise_()
        bar = window.findChild(QMenuBar)
        menus = bar.sizeHint() if bar and bar.isVisible() else QSize(0, 0)
        room = window.width() - menus.width()
        self.message.setWordWrap(False)  # or it would ask for several short lines
        width = min(self.sizeHint().width(), room)
        self.message.setWordWrap(True)
        height = max(self.heightForWidth(width), menus.height())
        self.setGeometry(menus.width() + (room - width) // 2, 0, width, height)

    def _take_clicks(self, takes: bool) -> None:
        self._closer.setVisible(takes)
        self.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents, not takes)
