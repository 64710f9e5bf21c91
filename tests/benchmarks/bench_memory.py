"""Memory over a long session of random actions, on Linux.

DESCENT_LAB_ACTIONS sets how many there are.
"""

import os
import resource
import tempfile
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import patch

from harness import Row
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from descent_lab.core.running import results
from descent_lab.gui.app.application import start_qt
from descent_lab.gui.app.launch import share_one_heap
from tests.gui.restless import Thorough, census
from tests.gui.user import User

ACTIONS, READINGS = int(os.environ.get("DESCENT_LAB_ACTIONS", 3000)), 10


def wait_until(condition):
    while not condition():
        QTest.qWait(10)


def resident_megabytes():
    return int(Path("/proc/self/statm").read_text().split()[1]) * resource.getpagesize() / 1e6


def rows():
    QApplication.setAttribute(Qt.ApplicationAttribute.AA_DontUseNativeDialogs)
    start_qt(headless=not os.environ.get("DISPLAY"))
    share_one_heap()
    # A run with no step rule would take a million steps.
    with tempfile.TemporaryDirectory() as folder, patch.object(results, "MAX_RECORDED", 12_000):
        user = User(SimpleNamespace(waitUntil=wait_until), Path(folder))
        someone = Thorough(user, seed=1)
        for done in range(1, ACTIONS + 1):
            someone.act()
            if done % (ACTIONS // READINGS) == 0:
                user.rest()
                counts = "{:,} widgets, {:,} graphics items, {:,} objects".format(*census())
                yield Row(f"After {done:,} actions: {counts}", resident_megabytes(), unit="MB")
        user.window.close()
        user.window.deleteLater()
