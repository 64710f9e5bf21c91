"""The clock that moves the step. It computes nothing, and may drop frames."""

import math
import time

from PySide6.QtCore import QObject, Qt, QTimer, Signal

from descent_lab.gui.model.view_state import ViewState

SPEEDS = (0.1, 0.25, 0.5, 1.0, 2.0, 4.0, 10.0)
DURATION = 9.0
"""Seconds to play a whole run at normal speed, unless that would be slower than `SLOWEST`."""
SLOWEST = 0.8
"""Steps a second."""
LOG_STEPS = "log-steps"


class Playback(QObject):
    """Playback moves the view state's step with the clock, or as the user asks."""

    changed = Signal()

    def __init__(self, view_state: ViewState) -> None:
        super().__init__(view_state)
        self.view_state, self.speed = view_state, 1.0
        self._timer = QTimer(self, interval=16, timerType=Qt.TimerType.PreciseTimer)
        self._timer.timeout.connect(self._tick)
        self._clock = self._position = 0.0
        self._rest: float = math.inf
        """Where it waits while paused, even as the runs grow or shrink."""
        self._span = 0.0, math.inf
        """The steps between which it is playing."""
        self.chosen_step: int | None = None
        """Where the user stopped it, if they did."""
        view_state.wants_step.connect(self.go_to)
        view_state.changed.connect(self._return_to_rest)

    @property
    def playing(self) -> bool:
        return self._timer.isActive()

    @property
    def last(self) -> int | None:
        """Return the step at which playing stops. None is the end."""
        return None if math.isinf(self._span[1]) else int(self._span[1])

    def play(self) -> None:
        """Play on from this step, or from the start if this is the last."""
        if self.view_state.position >= self.view_state.steps:
            self.view_state.move(0)
        self._start(0, math.inf)

    def play_between(self, first: float, last: int | None) -> None:
        """Play from one step and rest at another, or with None at the end."""
        self.view_state.move(first)
        end = math.inf if last is None else last
        if first >= (min(end, self.view_state.steps) if self.view_state.is_complete else end):
            self.rest_at(last)
        else:
            self._start(first, end)

    def rest_at(self, step: int | None) -> None:
        """Stop at a step that the user did not choose, or with None at the end."""
        self._stop(math.inf if step is None else step, None)

    def _start(self, first: float, last: float) -> None:
        self._clock, self._position = time.perf_counter(), self.view_state.position
        self._timer.start()
        self._span, self.chosen_step = (first, last), None
        self.changed.emit()

    def begin_at(self, step: int | None) -> None:
        """Stop at a step, which the runs may not have reached yet. None plays from the start."""
        self._stop(step or 0, step)
        if step is None:
            self.play()

    def go_to(self, step: int) -> None:
        """Stop at a step. The last step stays the last as the runs grow."""
        step = min(max(step, 0), self.view_state.steps)
        self._stop(step if step < self.view_state.steps else math.inf, step)

    def go_to_end(self) -> None:
        self.go_to(self.view_state.steps)

    def settle(self) -> None:
        """Finish playing at once."""
        if self.playing:
            self._stop(self._span[1], None)

    def pause(self) -> None:
        self.go_to(self.view_state.step)

    def _stop(self, rest: float, chosen_step: int | None) -> None:
        self._timer.stop()
        self._rest, self.chosen_step = rest, chosen_step
        self.view_state.move(rest)
        self.changed.emit()

    def toggle(self) -> None:
        if self.playing:
            self.pause()
        else:
            self.play()

    def step_by(self, count: int) -> None:
        """Stop so many steps on, or back if the count is negative."""
        self.go_to(self.view_state.step + count)

    def set_speed(self, speed: float) -> None:
        self.speed = speed
        self.changed.emit()

    def change_speed(self, notches: int) -> None:
        """Go so many places up or down `SPEEDS`."""
        self.set_speed(SPEEDS[min(max(SPEEDS.index(self.speed) + notches, 0), len(SPEEDS) - 1)])

    def _tick(self) -> None:
        view_state, now = self.view_state, time.perf_counter()
        if view_state.replay.pending:  # the views have yet to show this step
            return
        first, last = self._span
        end = min(last, view_state.steps)
        whole = end - first
        if LOG_STEPS in view_state.switches:  # so that the cursor crosses the plot evenly
            whole = round((1 + self._position) * math.log1p(end))
        rate = self.speed * max(SLOWEST, whole / DURATION)
        self._position = min(self._position + rate * min(now - self._clock, 0.25), end)
        self._clock = now
        if self._position == end and (end == last or not view_state.whole.unfinished):
            self.settle()
            return
        # At speed, keep to the steps whose states are at hand, so that nothing is replayed.
        stride = max((entry.trace.stride for entry in view_state.result.entries), default=1)
        coarse = stride > 1 and rate > 4 * stride
        view_state.move(self._position // stride * stride if coarse else self._position)

    def _return_to_rest(self) -> None:
        if not self.playing:
            self.view_state.move(self._rest)
