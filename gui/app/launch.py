"""Opens the window as a program of its own.

It and the command line are the only code that may tune the process: its heap, its garbage
collector, its switch interval, its signals and its hooks for errors.
"""

import ctypes
import gc
import os
import signal
import sys
from contextlib import suppress
from pathlib import Path

from PySide6.QtCore import QStandardPaths, QTimer
from PySide6.QtWidgets import QApplication

from descent_lab.core.basics.language import current_language
from descent_lab.core.experiment.description import Experiment
from descent_lab.gui.app.application import NAME
from descent_lab.gui.app.window import Window
from descent_lab.gui.dialogs.about import ErrorReporter
from descent_lab.gui.model.document import Document
from descent_lab.gui.style.typeset import TypesetterLoader

_M_ARENA_MAX = -8
_EXPERIMENT_WAIT = 0.4
"""Seconds to wait for the experiment, so that the first example does not flash up before it."""


def shorten_switch_interval() -> None:
    """Keep the worker from holding each frame up for 5 ms at a time."""
    # Windows waits in whole milliseconds, so a shorter interval would become a busy wait.
    sys.setswitchinterval(0.001 if sys.platform == "win32" else 0.0002)


def share_one_heap() -> None:
    """Let each thread reuse what another has freed. glibc would keep every thread's peak apart."""
    if sys.platform == "linux":
        ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 1)


def own_folder() -> Path:
    """Return the folder for settings and unsaved work, whichever program has started Qt."""
    if chosen := os.environ.get("DESCENT_LAB_HOME"):  # not words
        return Path(chosen).expanduser().absolute()
    maker, name = QApplication.organizationName(), QApplication.applicationName()
    QApplication.setOrganizationName("")
    QApplication.setApplicationName(NAME)
    folder = Path(QStandardPaths.writableLocation(QStandardPaths.StandardLocation.AppDataLocation))
    QApplication.setOrganizationName(maker)
    QApplication.setApplicationName(name)
    with suppress(OSError):  # release 0.2.0 kept work under the name that IPython gives Qt
        for stray in folder.with_name(" ").glob("unsaved-*.toml"):
            folder.mkdir(exist_ok=True)
            stray.replace(folder / stray.name)
    return folder


def open_window(experiment: Experiment | None, paths: list[Path], language: str | None) -> int:
    """Show the window until it is closed, and return the exit status."""
    shorten_switch_interval()
    share_one_heap()
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    window = shown_window(experiment, paths, language)
    ErrorReporter(window)
    gc.freeze()  # keeps later collections too short to drop a frame
    gc.enable()
    window.closed.connect(QApplication.quit)
    return QApplication.exec()


def shown_window(
    experiment: Experiment | None,
    paths: list[Path],
    language: str | None = None,
    is_guest: bool = False,
) -> Window:
    """Make the window and show it, leaving the process as it is."""
    typesetter = TypesetterLoader()
    language_before = current_language()
    window = Window(own_folder(), language, is_guest)
    window.closed.connect(lambda: window.language.apply(language_before))
    window.begin(experiment, Document.of(paths))
    window.view_state.jobs.wait(seconds=_EXPERIMENT_WAIT)
    window.show()
    typesetter.finished.connect(window.view_state.changed)
    after_first_frame = QTimer(window, singleShot=True)
    after_first_frame.timeout.connect(typesetter.start)
    after_first_frame.start(100)
    window.closed.connect(after_first_frame.stop)
    window.closed.connect(lambda: typesetter.end())
    return window
