"""Shows a set of settings that can change, with a control for each."""

from collections.abc import Mapping
from functools import partial
from typing import Any

from PySide6.QtWidgets import QGridLayout, QWidget

from descent_lab.core.experiment.description import Experiment
from descent_lab.gui.sidebar.controls import Control, TextField
from descent_lab.gui.sidebar.section import Adjustable, Section
from descent_lab.gui.widgets.layouts import discard


class Form(QWidget):
    """A form keeps each control for as long as its setting lasts, so that a drag carries on."""

    def __init__(self, section: Section, columns: int = 1) -> None:
        super().__init__()
        self._section, self._columns = section, 0
        self._settings: Mapping[str, Adjustable] = {}
        self.controls: dict[str, Control] = {}
        self._grid = QGridLayout(self)
        self._grid.setContentsMargins(0, 0, 0, 0)
        self._grid.setHorizontalSpacing(28)
        self._grid.setVerticalSpacing(3)
        self.set_columns(columns)

    def set_columns(self, columns: int) -> None:
        if columns != self._columns:
            for place in range(max(columns, self._columns)):
                self._grid.setColumnStretch(place, 1 if place < columns else 0)
            self._columns = columns
            self._place_controls()

    def present(self, settings: Mapping[str, Adjustable]) -> None:
        """Show these settings, in their order."""
        before, self._settings = self._settings, settings
        is_rearranged = list(before) != list(settings)
        for key in before:
            if key not in settings or settings[key].spec != before[key].spec:
                is_rearranged = True
                self._grid.removeWidget(self.controls[key])
                discard(self.controls.pop(key))
        for key, setting in settings.items():
            if key not in self.controls:
                change = partial(self._change, key)
                self.controls[key] = Control(
                    self._section, setting.spec, change, setting.slides, setting.has_default
                )
            self.controls[key].present(setting.value, setting.is_default, setting.ends)
        if is_rearranged:
            self._place_controls()

    def take_keyboard(self) -> None:
        """Select its first text, if it has one, or what is typed next would act as shortcuts."""
        inputs = (self.controls[key].input for key in self._settings)
        if field := next((each for each in inputs if isinstance(each, TextField)), None):
            field.setFocus()
            field.selectAll()

    def _place_controls(self) -> None:
        for place, key in enumerate(self._settings):
            self._grid.addWidget(self.controls[key], *divmod(place, self._columns))

    def _change(self, key: str, value: Any) -> Experiment:
        return self._settings[key].change(value)
