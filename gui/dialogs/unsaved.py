"""Shows the list of experiments with unsaved changes."""

from collections.abc import Callable, Sequence
from datetime import datetime
from pathlib import Path

from PySide6.QtCore import QSize, Qt
from PySide6.QtWidgets import (
    QHeaderView,
    QMessageBox,
    QTreeWidget,
    QTreeWidgetItem,
    QWidget,
)

from descent_lab.core.basics.language import example_words, tr, trn
from descent_lab.core.basics.notes import read_notes
from descent_lab.core.basics.printable import printable_line
from descent_lab.gui.dialogs.simple import Sheet
from descent_lab.gui.widgets.basic import STRETCH, button, described, label, tooltip

_MAX_CHARACTERS = 400
_PATH = Qt.ItemDataRole.UserRole


class UnsavedDialog(Sheet):
    """Opens one unsaved experiment, or discards any number of them."""

    def __init__(
        self,
        parent: QWidget,
        entries: Sequence[tuple[Path, str, str, datetime]],
        reopen: Callable[[Path], object],
        discard: Callable[[Path], object],
    ) -> None:
        """List entries of a file, a title, notes and the time of the last change."""
        super().__init__(parent, tr("Unsaved experiments"))
        self._reopen, self._discard = reopen, discard
        self.list = described(QTreeWidget(), self.windowTitle())
        self.list.setRootIsDecorated(False)
        self.list.setSelectionMode(QTreeWidget.SelectionMode.ExtendedSelection)
        self.list.setHeaderLabels([tr("Title"), tr("Changed"), tr("Notes")])
        self.list.addTopLevelItems([_item(*entry) for entry in entries])
        self.list.header().resizeSection(0, 220)
        self.list.header().setSectionResizeMode(1, QHeaderView.ResizeMode.ResizeToContents)
        self.list.itemDoubleClicked.connect(self._open)
        self.list.itemSelectionChanged.connect(self._show_state)
        self._summary = label(role="muted", wrap=True)
        self._opener = button(tr("Open"), tr("Go on with this experiment."), self._open)
        self._discarder = button(tr("Discard…"), tr("Delete these changes for good."), self._ask)
        closer = button(tr("Close"), tr("Close this."), self.reject)
        buttons = self._discarder, STRETCH, closer
        self.lay_out([self._summary, self.list], buttons, self._opener, QSize(680, 380))
        if first := self.list.topLevelItem(0):
            self.list.setCurrentItem(first)
        self._show_state()

    def _show_state(self) -> None:
        selected = len(self.list.selectedItems())
        self._opener.setEnabled(selected == 1)
        self._discarder.setEnabled(selected > 0)
        if self.list.topLevelItemCount():
            self._summary.setText(tr("Each stays here until you save it or discard it."))
        else:
            self._summary.setText(tr("No experiment has unsaved changes."))

    def _open(self) -> None:
        for item in self.list.selectedItems()[:1]:
            self._reopen(Path(item.data(0, _PATH)))
            self.accept()

    def _ask(self) -> None:
        question = trn(
            "Discard {count:,} unsaved experiment? This can't be undone.",
            "Discard {count:,} unsaved experiments? This can't be undone.",
            len(self.list.selectedItems()),
        )
        answers = QMessageBox.StandardButton
        box = QMessageBox(self, text=question, standardButtons=answers.Discard | answers.Cancel)
        box.setWindowTitle(self.windowTitle())
        box.setDefaultButton(answers.Cancel)
        box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        box.button(answers.Discard).clicked.connect(self._discard_selected)
        box.open()

    def _discard_selected(self) -> None:
        for item in self.list.selectedItems():
            self._discard(Path(item.data(0, _PATH)))
            self.list.takeTopLevelItem(self.list.indexOfTopLevelItem(item))
        self._show_state()


def _item(path: Path, title: str, notes: str, changed: datetime) -> QTreeWidgetItem:
    blocks = read_notes(example_words(notes)[:_MAX_CHARACTERS])
    words = ([s.text if s.kind in ("text", "bold") else "…" for s in b.spans] for b in blocks)
    notes = printable_line(" ".join(map("".join, words)))
    title = printable_line(example_words(title)[:_MAX_CHARACTERS])
    item = QTreeWidgetItem([title or tr("Untitled"), changed.isoformat(" ", "minutes"), notes])
    item.setData(0, _PATH, str(path))
    item.setToolTip(2, tooltip(notes))
    return item
