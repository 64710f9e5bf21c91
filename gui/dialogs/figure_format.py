"""Asks for the format of a figure, beside a preview of it."""

from collections.abc import Callable
from typing import Any

from PySide6.QtCore import QEvent, QObject, QSize, Qt, QTimer
from PySide6.QtGui import QImage, QPixmap, QValidator
from PySide6.QtWidgets import QCheckBox, QDialog, QDoubleSpinBox, QFormLayout, QLineEdit, QWidget
from typing_extensions import override

from descent_lab.core.basics.errors import InputError
from descent_lab.core.basics.language import half_width, tr
from descent_lab.core.basics.settings import Number, Setting, Switch, settings_of
from descent_lab.core.experiment.figure_format import LOG_AXES, FigureFormat, why_no_terms
from descent_lab.core.problems.problem import Problem
from descent_lab.gui.widgets.basic import button, check, described, label
from descent_lab.gui.widgets.dropdown import Dropdown
from descent_lab.gui.widgets.layouts import STRETCH, column, row

_PREVIEW = QSize(500, 300)


class _SpinBox(QDoubleSpinBox):
    """Also takes the full-width digits and point of a Chinese keyboard."""

    def __init__(self, spec: Number) -> None:
        super().__init__(decimals=1, minimum=spec.low, maximum=spec.high)
        self.lineEdit().installEventFilter(self)

    @override
    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        is_click = event.type() == QEvent.Type.MouseButtonRelease
        if is_click and not self.lineEdit().hasSelectedText():
            self.selectAll()  # or typing would go inside the word “automatic”, or after the unit
        return False

    @override
    def validate(self, input: str, pos: int) -> tuple[QValidator.State, str, int]:
        return super().validate(half_width(input), pos)


class FigureFormatDialog(QDialog):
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
        super().__init__(parent)
        self.setWindowTitle(tr("Export the figure"))
        self._draw, specs = draw, settings_of(FigureFormat)
        self._soon = QTimer(self, singleShot=True, interval=120)
        self._soon.timeout.connect(self._show_preview)
        form = QFormLayout()
        self.numbers: dict[str, QDoubleSpinBox] = {}
        for key, spec in specs.items():
            if isinstance(spec, Number):
                self.numbers[key] = self._spin_box(spec, getattr(chosen, key))
                form.addRow(label(str(spec.label)), self.numbers[key])
        for key in ("width", "height"):
            self.numbers[key].setSpecialValueText(tr("automatic"))
            self.numbers[key].setSuffix(tr(" cm"))
        self.numbers["font_size"].setSuffix(tr(" pt"))
        axes = specs["log_axes"]
        self.log_axes = Dropdown(str(axes.label), str(axes.help), lambda _: self._soon.start())
        self.log_axes.offer({key: str(text) for key, text in LOG_AXES.items()}, chosen.log_axes)
        form.addRow(label(str(axes.label)), self.log_axes)
        self.labels = {key: QLineEdit(getattr(chosen, key)) for key in ("x_label", "y_label")}
        for key, field in self.labels.items():
            described(field, str(specs[key].label), str(specs[key].help))
            field.setPlaceholderText(tr("automatic"))
            field.textChanged.connect(lambda _: self._soon.start())
            form.addRow(label(str(specs[key].label)), field)
        self.switches: dict[str, QCheckBox] = {}
        for key, spec in specs.items():
            if isinstance(spec, Switch):
                self.switches[key] = self._check_box(spec, getattr(chosen, key))
                form.addRow(self.switches[key])
        form.setRowVisible(self.switches["residuals"], bool(fitted))
        form.setRowVisible(self.switches["terms"], bool(fitted and not why_no_terms(self, fitted)))
        form.setRowVisible(self.switches["settings"], not fitted)
        self.preview = label(role="alarm", wrap=True)
        self.preview.setFixedSize(_PREVIEW)
        self.preview.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.export = button(tr("Export…"), tr("Choose the file."), self.accept)
        self.export.setDefault(True)
        buttons = row(STRETCH, button(tr("Cancel"), tr("Close this."), self.reject), self.export)
        content = row(form, self.preview, spacing=20)
        self.setLayout(column(content, buttons, spacing=10, margins=(22, 18, 22, 18)))
        self._show_preview()
        self.numbers["width"].selectAll()

    @property
    def chosen(self) -> FigureFormat:
        """Return the format that the controls show."""
        values: dict[str, Any] = {key: box.value() for key, box in self.numbers.items()}
        values |= {key: field.text() for key, field in self.labels.items()}
        values |= {key: box.isChecked() for key, box in self.switches.items()}
        return FigureFormat(**values, log_axes=self.log_axes.currentData())

    def _check_box(self, spec: Setting, is_on: bool) -> QCheckBox:
        box = check(str(spec.label), str(spec.help), lambda _: self._soon.start())
        box.setChecked(is_on)
        return box

    def _spin_box(self, spec: Number, value: float) -> QDoubleSpinBox:
        box = _SpinBox(spec)
        box.setValue(value)
        box.valueChanged.connect(lambda _: self._soon.start())
        described(box, str(spec.label), str(spec.help)).setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        return box

    def _show_preview(self) -> None:
        density = self.devicePixelRatio()
        try:
            image = self._draw(self.chosen, _PREVIEW * density)
        except InputError as error:
            self.preview.setText(str(error))
        else:
            image.setDevicePixelRatio(density)
            self.preview.setPixmap(QPixmap.fromImage(image))
        self.export.setEnabled(not self.preview.text())
