"""Builds menus that are filled afresh each time that they open."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtGui import (
    QAction,
)
from PySide6.QtWidgets import (
    QMenu,
    QToolButton,
)

from descent_lab.gui.widgets.basic import tool


def menu_tool(text: str, tip: str, fill: Callable[[QMenu], None], role: str = "") -> QToolButton:
    """Return a small flat button with a menu, which `fill` fills each time that it opens."""
    made = tool(text, tip, role=role)
    made.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
    made.setMenu(filled_when_shown(QMenu(made), fill))
    # The menu takes the pointer's leaving for itself, and the button would stay lit.
    made.menu().aboutToHide.connect(
        lambda: made.setAttribute(Qt.WidgetAttribute.WA_UnderMouse, False)
    )
    return made


def filled_when_shown(menu: QMenu, fill: Callable[[QMenu], None]) -> QMenu:
    """Have `fill` fill the menu afresh each time that it opens, and return the menu."""

    def refill() -> None:
        for action in menu.actions():
            if action.parent() is not menu:  # PySide would take a borrowed one for deleted too
                menu.removeAction(action)
        menu.clear()
        for submenu in menu.findChildren(QMenu):
            submenu.deleteLater()
        fill(menu)

    menu.setToolTipsVisible(True)
    menu.aboutToShow.connect(refill)
    return menu


def add_submenu(menu: QMenu, text: str, fill: Callable[[QMenu], None]) -> None:
    """Add a submenu to a menu that is itself being filled afresh."""
    submenu = QMenu(text, menu)
    menu.addMenu(submenu)
    fill(submenu)


def add_checkable(menu: QMenu, text: str, is_checked: bool, act: Callable[[], object]) -> QAction:
    action = menu.addAction(text, act)
    action.setCheckable(True)
    action.setChecked(is_checked)
    return action
