"""Starts Qt and opens the window inside somebody else's Python program."""

import os
import sys
from contextlib import suppress
from typing import TYPE_CHECKING

from descent_lab.core.basics.errors import InputError
from descent_lab.core.diagnosis.verdict import Evidence
from descent_lab.core.experiment.description import Experiment
from descent_lab.gui.app.application import NO_DISPLAY, start_qt

if TYPE_CHECKING:
    from PySide6.QtWidgets import QApplication, QWidget

_windows: list["QWidget"] = []
"""Those that are open in IPython, which would otherwise be collected as soon as they were shown."""


def start_qt_as_guest() -> "QApplication":
    """Start Qt on the display if there is one, and otherwise without, so that it never aborts.

    A process gets one chance: a figure that is drawn first must not rule out a window later.
    """
    if sys.platform != "linux" or os.environ.get("QT_QPA_PLATFORM"):
        return start_qt()
    displays = {"wayland": "WAYLAND_DISPLAY", "xcb": "DISPLAY"}
    platforms = [name for name, variable in displays.items() if os.environ.get(variable)]
    return start_qt(platform=";".join([*platforms, "offscreen"]))


def show_experiment(experiment: Experiment, language: str | None) -> None:
    """Open the window, and wait for it to close unless IPython can run it between commands."""
    application = start_qt_as_guest()
    if application.platformName() == "offscreen" and not os.environ.get("QT_QPA_PLATFORM"):
        raise InputError(NO_DISPLAY)
    from PySide6.QtCore import QEventLoop

    from descent_lab.gui.app.launch import shown_window

    window = shown_window(experiment, [], language, is_guest=True)
    window.closed.connect(window.deleteLater)
    if _hand_qt_to_ipython():
        _windows.append(window)
        window.closed.connect(lambda: _windows.remove(window))
    else:
        loop = QEventLoop()  # of its own, since the program may have other windows
        window.closed.connect(loop.quit)
        loop.exec()


def evidence_picture(evidence: Evidence) -> bytes:
    """Draw the evidence for a verdict as a PNG, without evaluating f again."""
    start_qt_as_guest()
    from descent_lab.gui.plotting.evidence import evidence_png

    return evidence_png(evidence)


def _hand_qt_to_ipython() -> bool:
    """Have IPython run Qt between commands, and return whether it will."""
    shell = "IPython" in sys.modules and sys.modules["IPython"].get_ipython()
    # Under `ipython script.py` no prompt follows, and a simple prompt runs no event loop.
    if not shell or not getattr(shell.parent, "interact", True):
        return False
    if not (getattr(shell, "active_eventloop", None) or getattr(shell, "simple_prompt", False)):
        with suppress(NotImplementedError):
            shell.enable_gui("qt")
    return str(getattr(shell, "active_eventloop", "")).startswith("qt")
