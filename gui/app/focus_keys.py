"""The keyboard's focus: where Tab takes it, and which keys a control keeps from the shortcuts."""

from collections.abc import Iterator
from functools import cmp_to_key
from itertools import pairwise

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import (
    QAbstractButton,
    QApplication,
    QComboBox,
    QSlider,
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


def put_in_tab_order(root: QWidget) -> None:
    """As they are read. Qt's own order is that in which they were made."""
    for first, second in pairwise(_controls(root)):
        QWidget.setTabOrder(first, second)


def _controls(parent: QWidget) -> Iterator[QWidget]:
    # Not by way of the layouts: PySide keeps their items after Qt has freed them.
    shown = (each for each in parent.children() if isinstance(each, QWidget) and each.isVisible())
    for child in sorted(shown, key=cmp_to_key(_reading_order)):
        if child.focusPolicy() & Qt.FocusPolicy.TabFocus:
            yield child
        elif not child.isWindow():
            yield from _controls(child)


def _reading_order(first: QWidget, second: QWidget) -> int:
    down = first.y() - second.y()
    share_a_row = -first.height() < down < second.height()
    return first.x() - second.x() if share_a_row else down
