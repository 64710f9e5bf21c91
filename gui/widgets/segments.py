"""A small switch between a few named options."""

from collections.abc import Callable, Mapping

from PySide6.QtCore import QSignalBlocker, QSize
from PySide6.QtWidgets import QSizePolicy, QTabBar
from typing_extensions import override

from descent_lab.gui.widgets.basic import described


class Segments(QTabBar):
    """Segments show their options side by side, and call `act` with the one that the user picks."""

    def __init__(self, name: str, act: Callable[[str], object], role: str = "switch") -> None:
        super().__init__(expanding=False)
        described(self, name).setProperty("role", role)
        self.setSizePolicy(QSizePolicy.Policy.Maximum, QSizePolicy.Policy.Fixed)
        self.options: dict[str, str] = {}
        self.currentChanged.connect(lambda index: act(self.tabData(index)))

    def offer(self, options: Mapping[str, str], current: str) -> None:
        """Show the text of each option, with `current` picked."""
        with QSignalBlocker(self):
            if list(options.items()) != list(self.options.items()):
                self.options = dict(options)
                while self.count():
                    self.removeTab(0)
                for option, text in options.items():
                    self.setTabData(self.addTab(text), option)
            if current in options:
                self.setCurrentIndex(list(options).index(current))

    @override
    def minimumSizeHint(self) -> QSize:
        return self.sizeHint()
