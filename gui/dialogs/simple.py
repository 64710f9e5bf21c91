"""The few small dialogs."""

import re
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from pathlib import Path

from PySide6.QtCore import QEventLoop, QSize, Qt
from PySide6.QtGui import QFontDatabase, QKeySequence
from PySide6.QtWidgets import (
    QApplication,
    QDialog,
    QFileDialog,
    QGridLayout,
    QLayout,
    QLineEdit,
    QPlainTextEdit,
    QProgressBar,
    QProgressDialog,
    QPushButton,
    QScrollArea,
    QSizePolicy,
    QWidget,
)
from typing_extensions import override

from descent_lab.core.basics.errors import Cancelled, Progress
from descent_lab.core.basics.language import Words, tr, tr_lazy
from descent_lab.core.basics.settings import settings_of
from descent_lab.core.experiment.description import Experiment
from descent_lab.core.user_solvers.imports import code_in
from descent_lab.core.user_solvers.supervision import Fault
from descent_lab.gui.widgets.activity import PATIENCE
from descent_lab.gui.widgets.banner import Banner
from descent_lab.gui.widgets.basic import (
    STRETCH,
    button,
    column,
    described,
    discard,
    holding,
    label,
    row,
)
from descent_lab.gui.widgets.menus import Command, Menu

Kinds = Mapping[str, Words]
"""Suffixes of files, with what they hold."""
_NATIVE = QKeySequence.SequenceFormat.NativeText
_PARAGRAPHS = ("notes", "analysis", "conclusion")
_SPELT = {
    ".": tr_lazy("Full stop"),
    ",": tr_lazy("Comma"),
    "-": tr_lazy("Minus"),
    "+": tr_lazy("Plus"),
}


def ask_where_to_save(
    parent: QWidget, caption: str, folder: Path, title: str, kinds: Kinds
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
    # Windows adds the filter's suffix even to a name that ends in another of ours.
    if path and (typed := path.with_suffix("")).suffix.lower() in kinds and not typed.exists():
        return typed
    return path


class Sheet(QDialog):
    """A dialog of parts over a row of buttons. It fits the screen, and is deleted on closing."""

    def __init__(self, parent: QWidget, title: str) -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)

    def lay_out(
        self,
        parts: Iterable[QWidget | QLayout],
        buttons: Iterable[QWidget | None],
        default: QPushButton,
        size: QSize | None = None,
    ) -> None:
        """Take the parts in the order of Tab. The button that Enter presses comes last."""
        foot = row(*buttons, default)
        self.setLayout(column(*parts, foot, spacing=10, margins=(22, 18, 22, 18)))
        default.setDefault(True)
        self.ensurePolished()  # or it would be measured in the system's type
        room = self.screen().availableSize() - QSize(20, 60)
        self.resize((size or self.sizeHint()).boundedTo(room))


def open_sheet(
    parent: QWidget, title: str, *parts: QWidget | QLayout, buttons: Iterable[QWidget] = ()
) -> None:
    sheet = Sheet(parent, title)
    sheet.lay_out(parts, [*buttons, STRETCH], button(tr("Done"), tr("Close this."), sheet.accept))
    sheet.open()


class Waiting(QProgressDialog):
    """Keeps the user's input from a window during some work, and appears if that is slow."""

    def __init__(self, parent: QWidget, title: str) -> None:
        super().__init__(parent, autoReset=False)
        self.setWindowTitle(title)
        self.setLabel(label())
        self.setBar(QProgressBar(textVisible=False))
        self.reset()  # stops its own timer
        self.setWindowModality(Qt.WindowModality.WindowModal)
        self.setMinimumWidth(360)
        self._due = time.perf_counter() + PATIENCE / 1000

    def perform(
        self, work: Callable[[Progress], object], banner: Banner, cancel: Callable[[], object]
    ) -> None:
        """Do the work on this thread. If the user gives up, `cancel` stops what it has begun."""
        try:
            with banner.catching():
                work(self._report)
        except Cancelled:
            cancel()
        finally:
            discard(self)

    def _report(self, activity: str, fraction: float | None) -> None:
        if time.perf_counter() > self._due and not self.wasCanceled():
            self.show()
            self.setLabelText(f"{activity}…")
            self.setMaximum(0 if fraction is None else 100)
            self.setValue(round(99 * (fraction or 0)))
        flags = QEventLoop.ProcessEventsFlag
        QApplication.processEvents(
            flags.AllEvents if self.isVisible() else flags.ExcludeUserInputEvents
        )
        if self.wasCanceled():
            raise Cancelled


def show_text(parent: QWidget, title: str, text: str, *buttons: QWidget) -> None:
    box = described(QPlainTextEdit(text, readOnly=True), title)
    box.setMinimumSize(620, 360)
    open_sheet(parent, title, box, buttons=buttons)


def edit_words(
    parent: QWidget,
    caption: str,
    words: dict[str, str],
    take: Callable[[dict[str, str]], object],
    first: str = "title",
    **placeholders: str,
) -> None:
    """Edit an experiment's title and other texts. `take` gets them all as they are typed.

    The keyboard begins in the text that `first` names.
    """

    def keep(key: str, box: QLineEdit | QPlainTextEdit, *_: object) -> None:
        words[key] = box.text() if isinstance(box, QLineEdit) else box.toPlainText()
        take(dict(words))

    fields, boxes = {}, {}
    for key, text in words.items():
        is_long, spec = key in _PARAGRAPHS, settings_of(Experiment)[key]
        box = QPlainTextEdit(text, tabChangesFocus=True) if is_long else QLineEdit(text)
        boxes[key] = box
        box.setMinimumWidth(620 if is_long else 0)
        box.setPlaceholderText(placeholders.get(key, ""))
        box.textChanged.connect(partial(keep, key, box))
        title = str(spec.label)
        fields[key] = column(label(title, "heading"), described(box, title, str(spec.help)))
    head = fields.pop("title")
    short = row(*(fields.pop(key) for key in list(fields) if key not in _PARAGRAPHS), spacing=10)
    tip = tr("Write mathematics between dollar signs, as in $x^2$. Start a list's items with -.")
    open_sheet(parent, caption, head, short, *fields.values(), label(tip, "muted"))
    boxes[first].setFocus()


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
        self.setAccessibleName(tr("Keyboard shortcuts"))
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


class ConsentDialog(Sheet):
    """Shows each file with its source. Enter and Esc both decline."""

    def __init__(self, parent: QWidget, paths: Sequence[Path], warning: str = "") -> None:
        super().__init__(parent, tr("Run this code?"))
        warning = warning or tr(
            "Python code can do all that you can on this computer. Run it only if you trust it. "
            "It runs again whenever the file is saved, until you open something else."
        )
        parts: list[QWidget] = [label(warning, wrap=True)]
        parts[0].setMinimumWidth(440)
        for path in paths:
            parts += [label(str(path), "muted", wrap=True), listing(path)]
        self.agree = button(tr("Run it"), tr("Run this code."), self.accept)
        self.agree.setAutoDefault(False)
        decline = button(tr("Not now"), tr("Leave these solvers off."), self.reject)
        self.lay_out(parts, [STRETCH, self.agree], decline, QSize(840, 520) if paths else None)
        decline.setFocus()


def listing(path: Path) -> QPlainTextEdit:
    try:
        text = "".join(map(_visible, code_in(path)))
    except Fault as fault:
        text = str(fault)
    box = QPlainTextEdit(text, readOnly=True, tabChangesFocus=True)
    box.setFont(QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont))
    return described(box, path.name, tr("The code in this file."))


def _visible(character: str) -> str:
    """Spell out what would break a line or reorder it on the screen, but not for Python."""
    is_plain = character.isprintable() or character in "\n\t\u3000"
    return character if is_plain else ascii(character)[1:-1]
