"""The keyboard's focus: where Tab takes it, and which keys a control keeps from the shortcuts."""

from collections.abc import Iterator
from itertools import pairwise

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import (
    QAbstractButton,
    QApplication,
    QComboBox,
    QLayout,
    QScrollArea,
    QSlider,
    QSplitter,
    QTabBar,
    QWidget,
)

_Key = Qt.Key
_NEEDED: dict[type, tuple[Qt.Key, ...]] = {
    QAbstractButton: (_Key.Key_Space,),
    QComboBox: (_Key.Key_Space,),
    QSlider: (_Key.Key_Left, _Key.Key_Right, _Key.Key_Home, _Key.Key_End),
    QTabBar: (_Key.Key_Left, _Key.Key_Right),
}


class FocusKeys(QObject):
    """It watches only the focused widget: a filter on the application would slow every event."""

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        application = QApplication.instance()
        assert isinstance(application, QApplication)
        application.focusChanged.connect(self._follow)

    def _follow(self, old: QWidget | None, new: QWidget | None) -> None:
        if old:
            old.removeEventFilter(self)
        if new and isinstance(new, tuple(_NEEDED)):
            new.installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.ShortcutOverride and isinstance(event, QKeyEvent):
            needed = (keys for kind, keys in _NEEDED.items() if isinstance(watched, kind))
            if event.key() in next(needed, ()):
                event.accept()
                return True
        return False


def put_in_tab_order(root: QWidget | None) -> None:
    """As they are laid out. Qt's own order is that in which they were made."""
    for first, second in pairwise(_controls(root)):
        QWidget.setTabOrder(first, second)


def _controls(part: QWidget | QLayout | None) -> Iterator[QWidget]:
    inner: list[QWidget | QLayout | None] = []
    if isinstance(part, QLayout):
        items = filter(None, map(part.itemAt, range(part.count())))
        inner = [item.widget() or item.layout() for item in items]
    elif isinstance(part, QScrollArea):
        inner = [part.widget()]
    elif isinstance(part, QSplitter):
        inner = list(map(part.widget, range(part.count())))
    elif part and part.focusPolicy() & Qt.FocusPolicy.TabFocus:
        yield part
    elif part:
        inner = [part.layout()]
    for each in inner:
        yield from _controls(each)
