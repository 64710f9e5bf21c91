"""The few small dialogs."""

import re
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import (
    QDialog,
    QFileDialog,
    QGridLayout,
    QLayout,
    QLineEdit,
    QPlainTextEdit,
    QScrollArea,
    QSizePolicy,
    QWidget,
)
from typing_extensions import override

from descent_lab.core.basics.language import Words, tr, tr_lazy
from descent_lab.gui.widgets.actions import Command, Menu
from descent_lab.gui.widgets.basic import button, described, label
from descent_lab.gui.widgets.layouts import STRETCH, column, holding, row

_NATIVE = QKeySequence.SequenceFormat.NativeText
_SPELT = {
    ".": tr_lazy("Full stop"),
    ",": tr_lazy("Comma"),
    "-": tr_lazy("Minus"),
    "+": tr_lazy("Plus"),
}


def ask_where_to_save(
    parent: QWidget, caption: str, folder: Path, title: str, kinds: Mapping[str, Words]
) -> Path | None:
    """Ask for a path with one of the suffixes that `kinds` describes.

    The dialog adds the suffix itself, so that it can warn of a clash.
    """
    filters = {f"{kind} (*{suffix})": suffix for suffix, kind in kinds.items()}
    dialog = QFileDialog(parent, caption, str(folder), ";;".join(filters))
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    dialog.setDefaultSuffix(next(iter(kinds)))
    dialog.filterSelected.connect(lambda chosen: dialog.setDefaultSuffix(filters[chosen]))
    dialog.selectFile(re.sub(r"\W+", "-", title.lower()).strip("-") or "experiment")
    path = Path(dialog.selectedFiles()[0]) if dialog.exec() else None
    dialog.deleteLater()
    return path


def open_sheet(
    parent: QWidget, title: str, *parts: QWidget | QLayout, buttons: Iterable[QWidget] = ()
) -> None:
    """Open a dialog of these parts that fits the screen."""
    dialog = QDialog(parent)
    dialog.setWindowTitle(title)
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    done = button(tr("Done"), tr("Close this."), dialog.accept)
    done.setDefault(True)
    foot = row(*buttons, STRETCH, done)
    dialog.setLayout(column(*parts, foot, spacing=10, margins=(22, 18, 22, 18)))
    dialog.ensurePolished()  # or it would be measured in the system's type
    dialog.resize(dialog.sizeHint().boundedTo(parent.screen().availableSize() - QSize(20, 60)))
    dialog.open()


def show_text(parent: QWidget, title: str, text: str, *buttons: QWidget) -> None:
    box = described(QPlainTextEdit(text, readOnly=True), title)
    box.setMinimumSize(620, 360)
    open_sheet(parent, title, box, buttons=buttons)


def edit_words(parent: QWidget, title: str, notes: str, take: Callable[[str, str], object]) -> None:
    """Edit the title and notes. `take` gets both as they are typed."""
    heading = described(QLineEdit(title), tr("Title"), tr("The name of this experiment."))
    heading.setMinimumWidth(520)
    body = described(
        QPlainTextEdit(notes, tabChangesFocus=True),
        tr("Notes"),
        tr("What to watch. Write mathematics between dollar signs."),
    )
    parts = (label(tr("Title"), "heading"), heading, label(tr("Notes"), "heading"), body)
    for box in (heading, body):
        box.textChanged.connect(lambda *_: take(heading.text(), body.toPlainText()))
    open_sheet(parent, tr("Title and notes"), *parts)


def show_keys(parent: QWidget, menus: Iterable[Menu]) -> None:
    """List every command that has a key, under its menu's title."""
    columns = [QGridLayout(), QGridLayout()]
    for menu in menus:
        grid = min(columns, key=QGridLayout.rowCount)
        heading = label(_without_mnemonic(menu.title), "heading")
        heading.setContentsMargins(0, 8, 0, 0)
        grid.addWidget(heading, grid.rowCount(), 0)
        for command in menu.commands():
            if command.keys:
                line = grid.rowCount()
                grid.addWidget(label(_without_mnemonic(command.text)), line, 0)
                grid.addWidget(label(_keys_text(command), "muted"), line, 1)
    for grid in columns:
        grid.setHorizontalSpacing(18)
        grid.setVerticalSpacing(3)
        grid.setRowStretch(grid.rowCount(), 1)
    content = holding(row(*map(holding, columns), spacing=22))
    mouse = tr("On a plot: scroll to zoom, drag or Shift-drag to pan, hover for values.")
    open_sheet(parent, tr("Keyboard shortcuts"), _Scroller(content), label(mouse, "muted"))


class _Scroller(QScrollArea):
    """As large as its content, and scrolls only where the screen is smaller."""

    def __init__(self, content: QWidget) -> None:
        super().__init__(widgetResizable=True)
        self._content = content
        content.setSizePolicy(QSizePolicy.Policy.Minimum, QSizePolicy.Policy.Minimum)
        self.setWidget(content)

    @override
    def sizeHint(self) -> QSize:
        return self._content.sizeHint() + QSize(24, 4)


def _without_mnemonic(text: str) -> str:
    """Drop the mark of a menu's key: “&” before a letter, or a whole “(&F)” in Chinese."""
    return re.sub(r"\(&\w\)|&|…", "", text)


def _keys_text(command: Command) -> str:
    keys = [shortcut.toString(_NATIVE) for shortcut in command.shortcuts()[:2]]
    first, *others = [str(_SPELT.get(key, key)) for key in keys]
    return tr("{first}  or  {second}", first=first, second=others[0]) if others else first
