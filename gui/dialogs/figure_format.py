"""Asks for the format of a figure, beside a preview of it."""

import re
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from PySide6.QtCore import QEvent, QObject, QSize, Qt, QTimer
from PySide6.QtGui import QImage, QPixmap, QValidator
from PySide6.QtWidgets import QDoubleSpinBox, QFormLayout, QLineEdit, QWidget
from typing_extensions import override

from descent_lab.core.basics.errors import InputError
from descent_lab.core.basics.language import half_width, tr
from descent_lab.core.basics.settings import Number, OneOf, Setting, Switch, settings_of
from descent_lab.core.experiment.figure_format import LOG_AXES, FigureFormat, why_no_terms
from descent_lab.core.problems.problem import Problem
from descent_lab.gui.dialogs.simple import Sheet
from descent_lab.gui.widgets.basic import STRETCH, button, check, described, label, row
from descent_lab.gui.widgets.fields import Dropdown

FIT_ALONE = 2
"""The dialog's result, beside Qt's two, when the user wants no solvers in the figure."""
_PREVIEW = QSize(500, 300)
_CENTIMETRES = {"cm": 1, "厘米": 1, "mm": 0.1, "毫米": 0.1, "in": 2.54, '"': 2.54, "pt": 2.54 / 72}
_CENTIMETRES |= {"inch": 2.54, "inches": 2.54, "英寸": 2.54}


class _SpinBox(QDoubleSpinBox):
    """Also takes a length in a journal's own unit, a decimal comma, and full-width digits."""

    def __init__(self, spec: Number) -> None:
        super().__init__(decimals=1, minimum=spec.low, maximum=spec.high)
        self.setCorrectionMode(QDoubleSpinBox.CorrectionMode.CorrectToNearestValue)
        self.lineEdit().installEventFilter(self)
        is_length = spec.low == 0
        self.setSuffix(tr(" cm") if is_length else tr(" pt"))
        self.setSpecialValueText(tr("automatic") if is_length else "")

    @override
    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        is_click = event.type() == QEvent.Type.MouseButtonRelease
        if is_click and not self.lineEdit().hasSelectedText():
            self.selectAll()  # or typing would go inside the word “automatic”, or after the unit
        return False

    @override
    def validate(self, input: str, pos: int) -> tuple[QValidator.State, str, int]:
        value = self._read(input)
        is_sound = value is not None and self.minimum() <= value <= self.maximum()
        if is_sound or input == self.specialValueText():
            return QValidator.State.Acceptable, input, pos
        return QValidator.State.Intermediate, input, pos

    @override
    def valueFromText(self, text: str) -> float:
        return self._read(text) or 0.0

    def _read(self, text: str) -> float | None:
        typed = half_width(text).removesuffix(self.suffix()).replace(",", ".").lower()
        found = re.fullmatch(r"\s*(\d+\.?\d*|\.\d+)\s*(\S*)\s*", typed)
        units = {"": 1} | (_CENTIMETRES if self.specialValueText() else {"pt": 1})
        if not (found and found[2] in units):
            return None
        value = float(found[1]) * units[found[2]]
        is_in_millimetres = self.specialValueText() and not found[2] and value > self.maximum()
        return value / 10 if is_in_millimetres else value


class FigureFormatDialog(Sheet):
    """Opens on the last format used, so that Enter alone exports."""

    def __init__(
        self,
        parent: QWidget,
        chosen: FigureFormat,
        draw: Callable[[FigureFormat, QSize], QImage],
        fitted: Problem | None = None,
    ) -> None:
        """`draw` returns the figure in a format within so many pixels, or raises `InputError`.

        `fitted` is the problem, if the figure is of its fit alone.
        """
        super().__init__(parent, tr("Export the figure"))
        self.chosen, self._draw = chosen, draw
        self._soon = QTimer(self, singleShot=True, interval=120)
        self._soon.timeout.connect(self._show_preview)
        applies = {"residuals": fitted, "settings": not fitted}
        applies["terms"] = fitted and not why_no_terms(self, fitted)
        specs, form = settings_of(FigureFormat), QFormLayout()
        self.controls = {k: self._control(k, specs[k]) for k in specs if applies.get(k, True)}
        for key in sorted(self.controls, key=lambda key: isinstance(specs[key], Switch)):
            if isinstance(specs[key], Switch):
                form.addRow(self.controls[key])
            else:
                form.addRow(label(str(specs[key].label)), self.controls[key])
        self._preview = label(role="alarm", wrap=True)
        self._preview.setFixedSize(_PREVIEW)
        self._preview.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._export = button(tr("Export…"), tr("Choose the file."), self.accept)
        cancel = button(tr("Cancel"), tr("Close this."), self.reject)
        tip = tr("Leave out the solvers, and draw the fit over its residuals.")
        self.fit_alone = button(tr("The fit alone"), tip, partial(self.done, FIT_ALONE))
        self.fit_alone.hide()
        buttons = [self.fit_alone, STRETCH, cancel]
        self.lay_out([row(form, self._preview, spacing=20)], buttons, self._export)
        self._show_preview()
        self.controls["width"].selectAll()

    def _control(self, key: str, spec: Setting) -> Any:
        name, tip = str(spec.label), str(spec.help)
        value, take = getattr(self.chosen, key), partial(self._choose, key)
        match spec:
            case Number():
                number = described(_SpinBox(spec), name, tip)
                number.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
                number.setValue(value)
                number.valueChanged.connect(take)
                return number
            case OneOf():
                axes = Dropdown(name, tip, take)
                axes.offer({option: str(text) for option, text in LOG_AXES.items()}, value)
                return axes
            case Switch():
                switch = check(name, tip, take)
                switch.setChecked(value)
                return switch
        field = described(QLineEdit(value, placeholderText=tr("automatic")), name, tip)
        field.textChanged.connect(take)
        return field

    def _choose(self, key: str, value: Any) -> None:
        self.chosen = replace(self.chosen, **{key: value})
        self._soon.start()

    def _show_preview(self) -> None:
        density = self.devicePixelRatio()
        try:
            image = self._draw(self.chosen, _PREVIEW * density)
        except InputError as error:
            self._preview.setText(str(error))
        else:
            image.setDevicePixelRatio(density)
            self._preview.setPixmap(QPixmap.fromImage(image))
        self._export.setEnabled(not self._preview.text())
