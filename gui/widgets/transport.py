"""Shows the playback controls."""

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QFontMetrics, QKeySequence, QResizeEvent
from PySide6.QtWidgets import QFrame, QWidget
from typing_extensions import override

from descent_lab.core.basics.language import tr
from descent_lab.gui.model.playback import SPEEDS, Playback
from descent_lab.gui.style.look import TEXT_SIZE, icon
from descent_lab.gui.widgets.activity import Activity
from descent_lab.gui.widgets.basic import Caption, row, tool, with_keys
from descent_lab.gui.widgets.fields import Dropdown, Slider

_AMPLE_WIDTH, _LEAST_WIDTH = 720, 480


class Transport(QFrame):
    def __init__(self, playback: Playback, activity: Activity, folds: QWidget) -> None:
        super().__init__()
        self.setObjectName("transport")
        self._playback, self._view_state = playback, playback.view_state
        commands = {
            "first": (tr("First step"), Qt.Key.Key_Home, lambda: playback.go_to(0)),
            "back": (tr("Step back"), Qt.Key.Key_Left, lambda: playback.step_by(-1)),
            "play": (tr("Play or pause"), Qt.Key.Key_Space, playback.toggle),
            "forward": (tr("Step forward"), Qt.Key.Key_Right, lambda: playback.step_by(1)),
            "last": (tr("Last step"), Qt.Key.Key_End, playback.go_to_end),
        }
        self.buttons = {
            name: tool("", with_keys(tip, QKeySequence(key).toString()), act)
            for name, (tip, key, act) in commands.items()
        }
        for name, button in self.buttons.items():
            button.setObjectName(name)
            button.setFixedSize(QSize(34, 34) if name == "play" else QSize(28, 28))
            button.setIconSize(QSize(16, 16))
        self.slider = Slider(
            tr("Step"), tr("Scrub through the steps."), lambda k, _: playback.go_to(k)
        )
        self.counter = Caption("")
        self.speed = Dropdown(
            tr("Speed"), tr("Playback speed (+ and −)"), self._set_speed, "compact"
        )
        buttons = row(*self.buttons.values(), spacing=0)
        parts = (buttons, self.slider, self.counter, activity, self.speed, folds)
        self.setLayout(row(*parts, spacing=10, margins=(12, 4, 12, 4)))
        self.setMinimumWidth(_LEAST_WIDTH)
        activity.showing.connect(folds.setHidden)  # a laptop has no room for both
        playback.changed.connect(self._follow_result)
        self._view_state.changed.connect(self._follow_result)
        self._view_state.moved.connect(self._follow_step)
        self._follow_result()

    @override
    def resizeEvent(self, event: QResizeEvent) -> None:
        self._follow_result()

    @property
    def _is_narrow(self) -> bool:
        return self.width() < _AMPLE_WIDTH * self._view_state.look.scale

    def _counter_text(self, step: int, steps: int) -> str:
        if self._is_narrow:
            return f"{step:,} / {steps:,}"
        return tr("step {step:,} of {steps:,}", step=step, steps=steps)

    def _set_speed(self, speed: str) -> None:
        self._playback.set_speed(float(speed))

    def _follow_result(self) -> None:
        look, steps = self._view_state.look, self._view_state.steps
        for name, button in self.buttons.items():
            drawing = "pause" if name == "play" and self._playback.playing else name
            button.setIcon(icon(drawing, look.paper if name == "play" else look.muted))
        for name in ("first", "last"):  # the slider needs the room more, and reaches both
            self.buttons[name].setHidden(self._is_narrow)
        self.speed.offer({str(speed): f"{speed:g}×" for speed in SPEEDS}, str(self._playback.speed))
        longest = f"{self._counter_text(steps, steps)} "
        self.counter.setFixedWidth(QFontMetrics(look.font(TEXT_SIZE)).horizontalAdvance(longest))
        self._follow_step()

    def _follow_step(self) -> None:
        self.slider.present(self._view_state.step, self._view_state.steps)
        self.counter.say(self._counter_text(self._view_state.step, self._view_state.steps))
