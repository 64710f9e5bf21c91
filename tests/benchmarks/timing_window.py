"""Timing the real window."""

import statistics

import numpy as np
from fixtures.driving import is_busy, settle
from harness import Clocks, seconds
from PySide6.QtCore import QEventLoop, Qt, QTimer
from PySide6.QtWidgets import QApplication

QUIET_BEATS = 3


def frame_time(window, frames=60):
    """The median time to move the step on and paint, while the markers glide."""

    def frame(position):
        window.view_state.move(position)
        QApplication.processEvents()

    steps = window.view_state.steps
    stride = max(entry.trace.stride for entry in window.view_state.result.entries)
    positions = np.linspace(0.3 * steps, 0.7 * steps, frames + 1)
    if stride > 1:  # as playback does, at this speed
        positions = positions // stride * stride
    times = [seconds(lambda: frame(float(position))) for position in positions]  # noqa: B023
    return statistics.median(times[1:])


def watched(window, act):
    """The time from `act` until the window is at rest, and its longest stall meanwhile."""
    beats, loop, state = [], QEventLoop(), {"acting": True, "quiet": 0}

    def beat():
        beats.append(Clocks.interface())
        state["quiet"] = 0 if state["acting"] or is_busy(window) else state["quiet"] + 1
        if state["quiet"] == QUIET_BEATS:
            loop.quit()

    def begin():
        beats[:] = [Clocks.interface()]
        act()
        state["acting"] = False

    settle(window)
    pulse = QTimer(interval=1, timerType=Qt.TimerType.PreciseTimer)
    pulse.timeout.connect(beat)
    pulse.start()
    QTimer.singleShot(0, begin)
    time = seconds(loop.exec)
    pulse.stop()
    return time, float(np.diff(beats).max())
