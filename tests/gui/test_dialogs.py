"""Every dialog, judged by its pixels: all of its text is there to be read."""

from functools import partial

import numpy as np
import pytest
from PySide6.QtCore import QTimer
from PySide6.QtGui import QPalette
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractItemView,
    QApplication,
    QComboBox,
    QDialog,
    QHeaderView,
    QLabel,
    QLineEdit,
    QMessageBox,
    QPlainTextEdit,
    QTextEdit,
    QToolButton,
    QWidget,
)

from descent_lab.gui.app.window import Window
from descent_lab.gui.dialogs.simple import ConsentDialog

from . import user as users

COMMANDS = ("export-figure", "write-up", "title-and-notes", "keys", "about", "guide", "save-as")


def text_of(widget):
    match widget:
        case QLineEdit():
            return widget.text() or widget.placeholderText()
        case QComboBox():
            return widget.currentText()
        case QLabel() | QAbstractButton() if not isinstance(widget, QToolButton):
            return widget.text().replace("&", "")
        case QPlainTextEdit() | QTextEdit():
            return widget.toPlainText()[:8].split("\n")[0]
        case QAbstractItemView() if not isinstance(widget, QHeaderView):
            return (widget.model().index(0, 0, widget.rootIndex()).data() or "")[:4]
    return ""


def unreadable(user, dialog):
    """The texts whose ink stands out over less than most of the width that they need."""
    texts = {w: text_of(w).strip() for w in dialog.findChildren(QWidget) if w.isVisible()}
    assert sum(map(bool, texts.values())) >= 2
    for widget, text in texts.items():
        if not text or widget.visibleRegion().boundingRect().height() < widget.height():
            continue  # it is scrolled out of sight
        shown = widget.viewport() if isinstance(widget, QAbstractItemView) else widget
        grey = user.pixels(shown).mean(axis=2)[2:-2]
        ink = np.flatnonzero((np.abs(grey - np.median(grey)) > 70).any(axis=0)) if grey.size else []
        needed = widget.fontMetrics().boundingRect(text).width()
        if isinstance(widget, QComboBox) or (isinstance(widget, QLabel) and widget.wordWrap()):
            needed = min(needed, widget.width() / 2)
        if needed > widget.width() + 1 or len(ink) < 0.4 * needed:
            yield text


def look_at(user, opening):
    """Gives the unreadable texts of the dialog that comes up, and closes it."""
    found = []

    def look():
        dialogs = [d for d in user.window.findChildren(QDialog) if d.isVisible()]
        try:
            assert QTest.qWaitForWindowExposed(dialogs[-1])
            found.append(list(unreadable(user, dialogs[-1])))
        finally:
            for dialog in reversed(dialogs):
                dialog.reject()

    QTimer.singleShot(0, look)
    opening()
    user.until(lambda: bool(found))
    return found[0]


@pytest.mark.sweep
@pytest.mark.parametrize("is_guest", [False, True], ids=["alone", "in a host"])
@pytest.mark.parametrize("theme", ["light", "dark"])
@pytest.mark.parametrize("language", ["en", "zh"])
def test_all_text_can_be_read(launch, monkeypatch, language, theme, is_guest):
    QApplication.setPalette(QPalette("white" if theme == "dark" else "black"))
    monkeypatch.setattr(users, "Window", partial(Window, language=language, is_guest=is_guest))
    user = launch()
    window = user.window
    window.appearance.set_theme(theme)
    user.open("rates", analysis="It converges.", student_name="李华")
    user.session.edit(user.experiment.with_words("Mine", "Watch the rate."))
    code = user.write("mine.py", "def mine(problem, x):\n    yield x\n")

    def discard():
        window.commands["unsaved"].trigger()
        QApplication.activeModalWidget()._discarder.click()
        assert window.findChild(QMessageBox)

    openings = {name: window.commands[name].trigger for name in (*COMMANDS, "unsaved")}
    openings |= {"discard": discard, "consent": lambda: ConsentDialog(window, [code]).open()}
    try:
        found = {name: look_at(user, opening) for name, opening in openings.items()}
    finally:
        window.language.apply("en")
    assert {name: texts for name, texts in found.items() if texts} == {}


def test_typing_in_the_export_dialog_replaces_what_a_box_shows(user):
    def choose():
        dialog = QApplication.activeModalWidget()
        user.come_back()
        QTest.keyClicks(dialog.focusWidget(), "12")
        for key, text in (("height", "9"), ("font_size", "11")):
            user.click(dialog.controls[key])
            QTest.keyClicks(dialog.controls[key], text)

    with user.answering(user.folder / "a.png", choose_format=choose):
        user.press("Ctrl+E")
    chosen = user.experiment.figure
    assert (chosen.width, chosen.height, chosen.font_size) == (12, 9, 11)
