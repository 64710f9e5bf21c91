"""Decides where Tab takes the focus, and which keys a control keeps to itself."""

from collections.abc import Iterator, Sequence
from functools import cmp_to_key
from itertools import pairwise
from typing import cast

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import QInputMethodEvent, QKeyEvent
from PySide6.QtWidgets import (
    QAbstractButton,
    QApplication,
    QComboBox,
    QPushButton,
    QScrollArea,
    QSlider,
    QTabBar,
    QTableView,
    QToolButton,
    QWidget,
)
from typing_extensions import override

_Key = Qt.Key
_NEEDED: dict[type, tuple[Qt.Key, ...]] = {
    QAbstractButton: (_Key.Key_Space,),
    QComboBox: (_Key.Key_Space,),
    QTableView: (_Key.Key_Left, _Key.Key_Right, _Key.Key_Home, _Key.Key_End),
    QSlider: (_Key.Key_Left, _Key.Key_Right, _Key.Key_Home, _Key.Key_End),
    QTabBar: (_Key.Key_Left, _Key.Key_Right),
}


class FocusKeys(QObject):
    """Keeps from the shortcuts the keys that a control or an input method needs.

    It watches only the focused widget: a filter on the application would slow every event.
    """

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._is_composing = self._was_clicked = False
        application = QApplication.instance()
        assert isinstance(application, QApplication)
        application.focusChanged.connect(self._follow)

    def _follow(self, old: QWidget | None, new: QWidget | None) -> None:
        if old:
            old.removeEventFilter(self)
        if new and QApplication.mouseButtons():
            self._was_clicked = True
        elif old and new:  # Qt scrolls only where the focus comes from within the same area
            self._was_clicked = False
            for area in new.window().findChildren(QScrollArea):
                if area.isAncestorOf(new):
                    area.ensureWidgetVisible(new, 0, 20)
        self._is_composing = False
        if new and (_needed_by(new) or new.testAttribute(Qt.WidgetAttribute.WA_InputMethodEnabled)):
            new.installEventFilter(self)

    @override
    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if isinstance(event, QInputMethodEvent):
            self._is_composing = bool(event.preeditString())
        elif isinstance(event, QKeyEvent) and event.type() == QEvent.Type.ShortcutOverride:
            # After a click on a row of a table, the arrows go on stepping.
            is_lent = self._was_clicked and isinstance(watched, QTableView)
            is_kept = self._is_composing or (event.key() in _needed_by(watched) and not is_lent)
            if is_kept:
                event.accept()
            return is_kept
        elif isinstance(watched, QToolButton | QPushButton) and _is_enter(event):
            watched.click()  # Qt takes only Space
            return True
        return False


def _is_enter(event: QEvent) -> bool:
    is_press = event.type() == QEvent.Type.KeyPress
    return is_press and cast(QKeyEvent, event).key() in (_Key.Key_Return, _Key.Key_Enter)


def _needed_by(control: QObject) -> tuple[Qt.Key, ...]:
    return next((keys for kind, keys in _NEEDED.items() if isinstance(control, kind)), ())


def put_in_tab_order(root: QWidget) -> None:
    """Chain the controls in the order that they are read, and not that in which Qt made them."""
    for first, second in pairwise(_controls(root)):
        QWidget.setTabOrder(first, second)


def focus_next(parts: Sequence[QWidget], by: int) -> None:
    """Give the focus to the first control of the next part on show, or of the one before."""
    firsts = {part: first for part in parts if (first := next(_controls(part), None))}
    shown, focused = list(firsts), QApplication.focusWidget()
    within = (k for k, part in enumerate(shown) if focused and part.isAncestorOf(focused))
    if shown:
        place = next(within, -1 if by > 0 else 0) + by
        firsts[shown[place % len(shown)]].setFocus(Qt.FocusReason.TabFocusReason)


def _controls(parent: QWidget) -> Iterator[QWidget]:
    # Not by way of the layouts: PySide keeps their items after Qt has freed them.
    shown = (each for each in parent.children() if isinstance(each, QWidget) and each.isVisible())
    for child in sorted(shown, key=cmp_to_key(_reading_order)):
        if child.focusPolicy() & Qt.FocusPolicy.TabFocus:
            yield child
            if isinstance(child, QTableView):  # its rows may hold links
                yield from _controls(child.viewport())
        elif not child.isWindow():
            yield from _controls(child)


def _reading_order(first: QWidget, second: QWidget) -> int:
    down = first.y() - second.y()
    share_a_row = -first.height() < down < second.height()
    return first.x() - second.x() if share_a_row else down
