import gc
import os
import threading
from pathlib import Path

import pyqtgraph as pg
import pytest
from PySide6.QtCore import QEvent, QSettings, Qt
from PySide6.QtWidgets import QApplication

from descent_lab.core.running import results
from descent_lab.gui.app.application import start_qt

from .user import User


def pytest_itemcollected(item):
    """What the offscreen platform says of pop-ups and layouts, and QTest of a long drag."""
    harmless = ("^This plugin does not support ", "^Mouse event at .* outside target window")
    item.add_marker(pytest.mark.qt_log_ignore(*harmless))


@pytest.fixture(scope="session")
def qapp(home):
    QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, str(home))
    QApplication.setAttribute(Qt.ApplicationAttribute.AA_DontUseNativeDialogs)
    pg.setConfigOption("mouseRateLimit", 0)  # or it drops the moves of a quick drag
    with pytest.MonkeyPatch.context() as patch:
        if os.environ["QT_QPA_PLATFORM"] == "offscreen":  # its own screen is only 800 wide
            patch.chdir(Path(__file__).parent)
            patch.setenv("QT_QPA_PLATFORM", "offscreen:configfile=screen.json")
        application = start_qt()
    application.setCursorFlashTime(0)
    gc.freeze()  # as at launch, and it keeps the collection after each test short
    return application


@pytest.fixture
def launch(qapp, qtbot, tmp_path):
    """Opens windows that share a settings folder, and checks that they leave nothing behind."""
    threads, widgets, users = set(threading.enumerate()), len(qapp.allWidgets()), []

    def launch():
        users.append(User(qtbot, tmp_path))
        return users[-1]

    yield launch
    for user in users:
        user.window.close()
        user.window.deleteLater()
    qapp.clipboard().clear()
    qapp.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    gc.collect()
    assert set(threading.enumerate()) <= threads
    assert len(qapp.allWidgets()) <= widgets


@pytest.fixture
def user(launch):
    """At a new window, which is paused on the first example."""
    return launch()


class Gate:
    """While it is shut, work waits at it, and can be cancelled there."""

    def __init__(self, monkeypatch):
        self._monkeypatch, self._open = monkeypatch, threading.Event()
        self.reached = threading.Event()

    def shut(self, owner=results, name="prepare"):
        """Before a function whose last argument is its `progress`."""
        real = getattr(owner, name)

        def held(*arguments, **named):
            while threading.current_thread() is not threading.main_thread():
                if self._open.wait(0.002):
                    break
                self.reached.set()
                arguments[-1]("Waiting", None)
            return real(*arguments, **named)

        self._monkeypatch.setattr(owner, name, held)

    def open(self):
        self._open.set()


@pytest.fixture
def gate(monkeypatch):
    """Makes work as slow as a test needs it to be, without a clock."""
    return Gate(monkeypatch)
