"""This module shows a set of settings that can change, with a control for each."""

from collections.abc import Mapping
from functools import partial
from typing import Any

from PySide6.QtWidgets import QGridLayout, QWidget

from descent_lab.core.experiment.description import Experiment
from descent_lab.gui.sidebar.controls import Control
from descent_lab.gui.sidebar.section import Adjustable, Section
from descent_lab.gui.widgets.basic import discard


class Form(QWidget):
    """A form keeps each control for as long as its setting lasts, so that a drag carries on."""

    def __init__(self, section: Section, columns: int = 1) -> None:
        super().__init__()
        self._section, self._columns = section, columns
        self._settings: Mapping[str, Adjustable] = {}
        self.controls: dict[str, Control] = {}
        self._grid = QGridLayout(self)
        self._grid.setContentsMargins(0, 0, 0, 0)
        self._grid.setHorizontalSpacing(28)
        self._grid.setVerticalSpacing(3)
        for place in range(columns):
            self._grid.setColumnStretch(place, 1)

    def present(self, settings: Mapping[str, Adjustable]) -> None:
        """Show these settings, in their order."""
        before, self._settings = self._settings, settings
        is_rearranged = list(before) != list(settings)
        for key in before:
            if key not in settings or settings[key].spec != before[key].spec:
                is_rearranged = True
                self._grid.removeWidget(self.controls[key])
                discard(self.controls.pop(key))
        for place, (key, setting) in enumerate(settings.items()):
            if key not in self.controls:
                change = partial(self._change, key)
                self.controls[key] = Control(
                    self._section, setting.spec, change, setting.slides, setting.has_default
                )
            control = self.controls[key]
            if is_rearranged:
                self._grid.addWidget(control, *divmod(place, self._columns))
            control.present(setting.value, setting.is_default, setting.ends)

    def _change(self, key: str, value: Any) -> Experiment:
        return self._settings[key].change(value)
