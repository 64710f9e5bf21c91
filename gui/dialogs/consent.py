"""Asks whether to run the code that an experiment names."""

from collections.abc import Sequence
from pathlib import Path

from PySide6.QtCore import QSize
from PySide6.QtGui import QFontDatabase
from PySide6.QtWidgets import QPlainTextEdit, QWidget

from descent_lab.core.basics.language import tr
from descent_lab.core.user_solvers.imports import code_in
from descent_lab.core.user_solvers.supervision import Fault
from descent_lab.gui.dialogs.simple import Sheet
from descent_lab.gui.widgets.basic import button, described, label
from descent_lab.gui.widgets.layouts import STRETCH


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
