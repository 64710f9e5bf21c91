"""The playback controls."""

from PySide6.QtCore import QSize
from PySide6.QtGui import QFontMetrics
from PySide6.QtWidgets import QFrame, QWidget

from descent_lab.gui.model.playback import SPEEDS, Playback
from descent_lab.gui.style.look import TEXT_SIZE, icon
from descent_lab.gui.widgets.basic import Caption, Dropdown, Slider, row, tool


class Transport(QFrame):
    def __init__(self, playback: Playback, activity: QWidget) -> None:
        super().__init__()
        self.setObjectName("transport")
        self._playback, self._view_state = playback, playback.view_state
        self.buttons = {
            "first": tool("", "First step (Home)", lambda: playback.go_to(0)),
            "back": tool("", "Step back (Left)", lambda: playback.step_by(-1)),
            "play": tool("", "Play or pause (Space)", playback.toggle),
            "forward": tool("", "Step forward (Right)", lambda: playback.step_by(1)),
            "last": tool("", "Last step (End)", playback.go_to_end),
        }
        for name, button in self.buttons.items():
            button.setObjectName(name)
            button.setFixedSize(QSize(36, 36) if name == "play" else QSize(32, 32))
            button.setIconSize(QSize(16, 16))
        self.slider = Slider("Step", "Scrub through the steps.", lambda k, _: playback.go_to(k))
        self.counter = Caption("")
        self.speed = Dropdown("Speed", "Playback speed (+ and −)", self._set_speed, "compact")
        buttons = row(*self.buttons.values(), spacing=3)
        parts = (buttons, self.slider, self.counter, activity, self.speed)
        self.setLayout(row(*parts, spacing=14, margins=(16, 6, 16, 6)))
        playback.changed.connect(self._follow_result)
        self._view_state.changed.connect(self._follow_result)
        self._view_state.moved.connect(self._follow_step)
        self._follow_result()

    def _set_speed(self, speed: str) -> None:
        self._playback.set_speed(float(speed))

    def _follow_result(self) -> None:
        look, steps = self._view_state.look, self._view_state.steps
        for name, button in self.buttons.items():
            drawing = "pause" if name == "play" and self._playback.playing else name
            button.setIcon(icon(drawing, look.paper if name == "play" else look.muted))
        self.speed.offer({str(speed): f"{speed:g}×" for speed in SPEEDS}, str(self._playback.speed))
        longest = f"step {steps:,} of {steps:,} "
        self.counter.setFixedWidth(QFontMetrics(look.font(TEXT_SIZE)).horizontalAdvance(longest))
        self._follow_step()

    def _follow_step(self) -> None:
        self.slider.present(self._view_state.step, self._view_state.steps)
        self.counter.say(f"step {self._view_state.step:,} of {self._view_state.steps:,}")
