"""Help → About, and the dialog for an unexpected error."""

import sys
import threading

import numpy as np
import pytest
from PySide6.QtCore import QTimer, qVersion
from PySide6.QtWidgets import QApplication, QDialog, QLabel

from descent_lab.gui.dialogs.about import ErrorReporter


def dialogs(user):
    return [dialog for dialog in user.window.findChildren(QDialog) if dialog.isVisible()]


def copied(user, dialog, title):
    user.click(user.button(dialog, title))
    return QApplication.clipboard().text()


def test_about_gives_the_versions_and_licences(user):
    user.menu("Help", "About")
    [dialog] = dialogs(user)
    said = " ".join(label.text() for label in dialog.findChildren(QLabel))
    assert f"Qt {qVersion()} LGPL-3.0" in said
    assert f"numpy {np.__version__} BSD" in said
    assert "pytest" not in said and "Copyright" not in said
    assert f"Python {sys.version.split()[0]}" in copied(user, dialog, "Copy the versions")
    dialog.accept()


@pytest.mark.qt_no_exception_capture
def test_an_unexpected_error_is_shown_once_with_details_to_copy(user, monkeypatch):
    printed = []
    monkeypatch.setattr(sys, "excepthook", lambda kind, *_: printed.append(kind))
    monkeypatch.setattr(threading, "excepthook", threading.excepthook)
    ErrorReporter(user.window)

    def in_a_slot():
        raise KeyError("<b>odd")

    QTimer.singleShot(0, in_a_slot)
    user.until(lambda: bool(dialogs(user)))
    (thread := threading.Thread(target=lambda: 1 / 0)).start()
    thread.join()
    QApplication.processEvents()
    [dialog] = dialogs(user)
    details = copied(user, dialog, "Copy the details")
    assert details.startswith("KeyError: '<b>odd'\n")
    assert all(part in details for part in ("in_a_slot", np.__version__, "ZeroDivisionError"))

    dialog.accept()
    QTimer.singleShot(0, in_a_slot)
    user.until(lambda: len(printed) == 3)
    QApplication.processEvents()
    assert dialogs(user) == []
