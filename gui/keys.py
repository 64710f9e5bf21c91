"""Lets a focused control keep the keys that it needs from the window's one-key shortcuts."""

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import (
    QAbstractButton,
    QApplication,
    QComboBox,
    QLineEdit,
    QSlider,
    QTabBar,
    QWidget,
)

_Key = Qt.Key
_NEEDED: dict[type, tuple[Qt.Key, ...]] = {
    QAbstractButton: (_Key.Key_Space,),
    QComboBox: (_Key.Key_Space,),
    QLineEdit: (_Key.Key_Escape,),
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
