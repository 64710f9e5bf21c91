"""Timing the real window."""

import statistics
import time

import numpy as np
from fixtures.driving import settle
from harness import seconds
from PySide6.QtCore import QEventLoop, Qt, QTimer
from PySide6.QtWidgets import QApplication

QUIET_BEATS = 10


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
        beats.append(time.perf_counter())
        is_busy = state["acting"] or window.view_state.jobs.waiting
        state["quiet"] = 0 if is_busy else state["quiet"] + 1
        if state["quiet"] == QUIET_BEATS:
            loop.quit()

    def begin():
        beats[:] = [time.perf_counter()]
        act()
        state["acting"] = False

    settle(window)
    pulse = QTimer(interval=1, timerType=Qt.TimerType.PreciseTimer)
    pulse.timeout.connect(beat)
    pulse.start()
    QTimer.singleShot(0, begin)
    loop.exec()
    pulse.stop()
    return beats[-1] - beats[0] - 1e-3 * (QUIET_BEATS - 1), float(np.diff(beats).max())
