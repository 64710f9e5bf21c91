"""Builds menus: the bar from a table of commands, and those that are filled as they open."""

import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from PySide6.QtCore import Qt
from PySide6.QtGui import (
    QAction,
    QKeySequence,
)
from PySide6.QtWidgets import (
    QMainWindow,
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


SEPARATOR = None


class Command(NamedTuple):
    """A command is one entry of a menu. Spaces separate its alternative keys.

    Command("save", tr("&Save experiment"), documents.save, "Ctrl+S")
    """

    identifier: str
    text: str
    act: Callable[[], object]
    keys: str = ""
    mac_keys: str = ""
    """They replace `keys` on a Mac, where Qt's Ctrl is ⌘ and its Meta is Control."""

    def shortcuts(self) -> list[QKeySequence]:
        """Return the key sequences for this system."""
        keys = self.mac_keys if self.mac_keys and sys.platform == "darwin" else self.keys
        return [QKeySequence(each) for each in keys.split()]


class Menu(NamedTuple):
    """A menu has fixed entries, or a function that fills it afresh each time that it opens."""

    title: str
    entries: "Sequence[Command | Menu | None] | Callable[[QMenu], None]"

    def commands(self) -> Iterator[Command]:
        """Yield the fixed commands, with those of its submenus."""
        for entry in () if callable(self.entries) else self.entries:
            if isinstance(entry, Menu):
                yield from entry.commands()
            elif entry is not SEPARATOR:
                yield entry


def install_menus(window: QMainWindow, menus: Iterable[Menu]) -> dict[str, QAction]:
    """Fill the window's menu bar, and return the action of each command by its identifier."""
    actions: dict[str, QAction] = {}

    def built(menu: Menu) -> QMenu:
        # Before 6.12, PySide takes a menu made by `addMenu(title)` for deleted once it is let go.
        made = QMenu(menu.title, window)
        if callable(menu.entries):
            return filled_when_shown(made, menu.entries)
        for entry in menu.entries:
            if entry is SEPARATOR:
                made.addSeparator()
            elif isinstance(entry, Menu):
                made.addMenu(built(entry))
            else:
                actions[entry.identifier] = _add_command(made, entry)
        return made

    for menu in menus:
        window.menuBar().addMenu(built(menu))
    window.addActions(list(actions.values()))  # so that keys work while the menu bar is hidden
    return actions


def _add_command(menu: QMenu, command: Command) -> QAction:
    # Without the lambda, Qt would hand an optional parameter the action's checked state.
    action = menu.addAction(command.text, lambda: command.act())
    action.setObjectName(command.identifier)
    action.setShortcuts(command.shortcuts())
    return action
