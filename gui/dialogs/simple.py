"""The few small dialogs."""

import re
from collections.abc import Callable, Mapping
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import (
    QDialog,
    QFileDialog,
    QGridLayout,
    QLayout,
    QLineEdit,
    QPlainTextEdit,
    QWidget,
)

from descent_lab.gui.widgets.basic import STRETCH, button, column, described, label, row

_NATIVE = QKeySequence.SequenceFormat.NativeText
_SPELT = {".": "Full stop", ",": "Comma", "-": "Minus", "+": "Plus"}


def ask_where_to_save(
    parent: QWidget, caption: str, folder: Path, title: str, kinds: Mapping[str, str]
) -> Path | None:
    """`kinds` describes each suffix. The dialog adds the suffix, so it can warn of a clash."""
    filters = {f"{kind} (*{suffix})": suffix for suffix, kind in kinds.items()}
    dialog = QFileDialog(parent, caption, str(folder), ";;".join(filters))
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    dialog.setDefaultSuffix(next(iter(kinds)))
    dialog.filterSelected.connect(lambda chosen: dialog.setDefaultSuffix(filters[chosen]))
    dialog.selectFile(re.sub(r"\W+", "-", title.lower()).strip("-") or "experiment")
    path = Path(dialog.selectedFiles()[0]) if dialog.exec() else None
    dialog.deleteLater()
    return path


def _sheet(
    parent: QWidget, title: str, *parts: QWidget | QLayout, keep: Callable[[], object] | None = None
) -> None:
    dialog = QDialog(parent)
    dialog.setWindowTitle(title)
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    done = button("Done", "Close this.", dialog.accept)
    done.setDefault(True)
    dialog.setLayout(column(*parts, row(STRETCH, done), spacing=10, margins=(22, 18, 22, 18)))
    if keep:
        dialog.finished.connect(lambda: keep())
    dialog.open()


def edit_words(parent: QWidget, title: str, notes: str, take: Callable[[str, str], object]) -> None:
    """Closing it in any way keeps the text, which undo can take back."""
    heading = described(QLineEdit(title), "Title", "The name of this experiment.")
    heading.setMinimumWidth(520)
    body = described(QPlainTextEdit(notes, tabChangesFocus=True), "Notes", "What to watch.")
    parts = (label("Title", "heading"), heading, label("Notes", "heading"), body)
    _sheet(parent, "Title and notes", *parts, keep=lambda: take(heading.text(), body.toPlainText()))


def show_keys(parent: QWidget, groups: Mapping[str, list[QAction]]) -> None:
    columns = [QGridLayout(), QGridLayout()]
    for title, actions in groups.items():
        grid = min(columns, key=QGridLayout.rowCount)
        heading = label(title.replace("&", ""), "heading")
        heading.setContentsMargins(0, 8, 0, 0)
        grid.addWidget(heading, grid.rowCount(), 0)
        for action in actions:
            keys = [key.toString(_NATIVE) for key in action.shortcuts()[:2]]
            line = grid.rowCount()
            grid.addWidget(label(action.text().replace("&", "").rstrip("…")), line, 0)
            grid.addWidget(
                label("  or  ".join(_SPELT.get(key, key) for key in keys), "muted"), line, 1
            )
    for grid in columns:
        grid.setHorizontalSpacing(18)
        grid.setVerticalSpacing(3)
        grid.setRowStretch(grid.rowCount(), 1)
    mouse = "On a plot: scroll to zoom, drag or Shift-drag to pan, hover for values."
    _sheet(parent, "Keyboard shortcuts", row(*columns, spacing=40), label(mouse, "muted"))


def show_about(parent: QWidget) -> None:
    from importlib.metadata import metadata

    about = metadata("descent-lab")
    lines = (label(about["Summary"]), label("Free software under the MIT licence.", "muted"))
    _sheet(parent, "About", label(f"Descent Lab {about['Version']}", "title"), *lines)
