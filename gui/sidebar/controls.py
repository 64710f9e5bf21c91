"""The control for each kind of setting."""

from contextlib import suppress
from string import ascii_lowercase
from typing import Any

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import QKeyEvent, QKeySequence
from PySide6.QtWidgets import QBoxLayout, QSizePolicy, QWidget
from typing_extensions import override

from descent_lab.core.basics.errors import InputError
from descent_lab.core.basics.language import paragraph, tr
from descent_lab.core.basics.notation import plain_number
from descent_lab.core.basics.settings import Number, Numbers, OneOf, Setting, Switch, Text, Texts
from descent_lab.core.formula.tokens import FormulaError
from descent_lab.gui.sidebar.section import Change, Section
from descent_lab.gui.widgets.basic import (
    STRETCH,
    LineEdit,
    check,
    column,
    described,
    label,
    row,
    say,
    set_state,
)
from descent_lab.gui.widgets.fields import Dropdown, Slider, WrappingEdit

_NOTCHES, _SHORT_NUMBER = 500, 7
_NOT_IN_NUMBERS = set(ascii_lowercase) - {"e"}


def _typed_form(value: Any, digits: int) -> str:
    match value:
        case (str(), *_):
            return "; ".join(value)
        case tuple():
            return ", ".join(_typed_form(item, digits) for item in value)
        case float():
            text = plain_number(value, digits)
            if text.endswith("00000") and "." not in text:  # 2.7e10 fits where all its zeros don't
                return plain_number(value, len(text.strip("−0")))
            return text
    return str(value)


class _Entry(QObject):
    """A field is read when the user is done with it. Refused text stays there to be mended.

    An automatic value looks like a hint, so a click selects it and typing replaces it.
    """

    def __init__(
        self,
        field: LineEdit | WrappingEdit,
        section: Section,
        spec: Setting,
        change: Change,
        may_be_empty: bool,
    ) -> None:
        super().__init__(field)
        self._field, self._section, self._spec, self._change = field, section, spec, change
        self._may_be_empty, self._presented, self._is_automatic = may_be_empty, "", False
        sentences = [str(spec.help)]
        if isinstance(field, LineEdit):
            sentences.append(tr("It must be {allowed}.", allowed=spec.allowed))
        if may_be_empty:
            sentences.append(tr("Empty it for the default."))
        described(field, str(spec.label), paragraph(sentences)).setAcceptDrops(False)
        field.editingFinished.connect(self._submit)
        field.installEventFilter(self)
        section.session.opened.connect(self._restore)
        section.cleared.connect(self._remind)

    def present(self, value: Any, automatic: bool = False) -> None:
        """Show a value, in grey if it is `automatic`, unless the user is typing."""
        before, self._presented = self._presented, _typed_form(value, 3 if automatic else 15)
        self._is_automatic = automatic
        if not (self._field.isModified() or (self._waiting and before == self._presented)):
            self._restore()

    @property
    def _waiting(self) -> "TextField | None":
        """Return the field if its formula was refused. That outlasts edits, which may mend it."""
        field = self._field
        return field if isinstance(field, TextField) and field.property("refused") else None

    def _remind(self) -> None:
        if field := self._waiting:
            say(field.alarm, tr("This is not applied. Press Enter in it to try again, or Esc."))

    def _restore(self) -> None:
        if waiting := self._waiting:
            waiting.alarm.hide()
        field = self._field
        set_state(field, "refused", False)
        set_state(field, "automatic", self._is_automatic)
        if len(self._presented) > _SHORT_NUMBER:  # it stays wide, or a slider would jitter
            set_state(field, "long", True)
        if field.text() != self._presented:
            field.setText(self._presented)
            field.setSelection(0, 0)
            self._select_if_automatic()
        field.setModified(False)

    def _select_if_automatic(self) -> None:
        if self._field.property("automatic") and self._field.hasFocus():
            self._field.selectAll()

    def _submit(self) -> None:
        field, typed = self._field, self._field.text()
        if not field.isVisible():  # it lost the focus by going away, perhaps with its setting
            self._restore()
        if not field.isModified():
            return

        def refuse(error: InputError) -> None:
            if isinstance(field, TextField) and field.isVisible():
                say(field.alarm, error.headline)
            else:
                self._section.complain(error)
            if field.isModified():  # the user has typed on meanwhile
                return
            field.setText(typed)
            set_state(field, "automatic", False)
            set_state(field, "refused", True)
            if isinstance(error, FormulaError):
                field.setFocus()
                field.setSelection(min(error.position, len(typed) - 1), error.length)

        field.setModified(False)
        set_state(field, "refused", False)
        try:
            value = None if self._may_be_empty and not typed.strip() else self._spec.read(typed)
            self._section.edit(self._change(value), complain=refuse)
            self._section.refresh()
        except InputError as error:
            refuse(error)

    @override
    def eventFilter(self, field: Any, event: QEvent) -> bool:
        kind, keys = event.type(), QKeySequence.StandardKey
        if kind in (QEvent.Type.FocusIn, QEvent.Type.MouseButtonRelease):
            self._select_if_automatic()
        if not isinstance(event, QKeyEvent):
            return False
        if kind == QEvent.Type.KeyPress and event.key() == Qt.Key.Key_Escape:
            self._restore()
            self._section.cleared.emit()
            field.clearFocus()
            return True
        if kind == QEvent.Type.KeyPress and event.text() == "\r" and self._waiting:
            field.setModified(True)
        if kind != QEvent.Type.ShortcutOverride:
            return False
        # Esc, Undo and letters are the field's only while it holds text not yet accepted.
        if any(map(event.matches, (keys.Cancel, keys.Undo, keys.Redo))):
            event.setAccepted(field.isModified() or bool(field.property("refused")))
            return True
        is_no_number = event.text().isspace() or event.text().lower() in _NOT_IN_NUMBERS
        return is_no_number and isinstance(field, LineEdit) and not field.isModified()


class Field(LineEdit):
    """A field for a number, or for a few."""

    def __init__(
        self, section: Section, spec: Setting, change: Change, may_be_empty: bool = False
    ) -> None:
        super().__init__(maxLength=2**24)
        self.present = _Entry(self, section, spec, change, may_be_empty).present
        self.textEdited.connect(lambda: set_state(self, "automatic", False))
        if isinstance(spec, Number):
            self.setProperty("role", "number")
            self.setAlignment(Qt.AlignmentFlag.AlignRight)


class TextField(WrappingEdit):
    """A field for a formula. Its `alarm` stands right under it, as the section may be long."""

    def __init__(self, section: Section, spec: Setting, change: Change, may_be_empty: bool) -> None:
        super().__init__()
        self.alarm = section.new_alarm()
        self.present = _Entry(self, section, spec, change, may_be_empty).present


class Control(QWidget):
    """A control shows one setting on one line, under or beside its name."""

    def __init__(
        self,
        section: Section,
        spec: Setting,
        change: Change,
        slides: bool = False,
        may_be_empty: bool = False,
    ) -> None:
        super().__init__()
        self._section, self._spec, self._change = section, spec, change
        self._ends = (0.0, 1.0)
        self.slider: Slider | None = None
        self.input: QWidget
        if isinstance(spec, Switch):
            self.input = check(str(spec.label), str(spec.help), self._set)
            self.setLayout(row(self.input))
            return
        if isinstance(spec, OneOf):
            self.input = Dropdown(str(spec.label), str(spec.help), self._set)
        else:
            field = TextField if isinstance(spec, Text | Texts) else Field
            self.input = field(section, spec, change, may_be_empty)
        self.name = name = label(str(spec.label), "muted")
        name.setMinimumWidth(70)
        if isinstance(self.input, TextField):
            self.setLayout(column(name, self.input, self.input.alarm, spacing=2))
            return
        if not isinstance(spec, Number):
            is_long = isinstance(spec, Numbers) and spec.fewest > 4
            self.setLayout(
                column(name, self.input, spacing=2) if is_long else row(name, self.input)
            )
            return
        if slides:
            self.slider = Slider(str(spec.label), str(spec.help), self._slide)
            self.slider.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
            self.slider.setMinimumWidth(40)  # it gives way to a long name
        setter = row(self.slider or STRETCH, self.input)
        setter.setStretch(0, 1)
        self._line = row(name, setter)
        self._line.setStretch(1, 1)
        self.setLayout(self._line)

    def set_stacked(self, is_stacked: bool) -> None:
        """Put a number's name above its slider, or back beside it."""
        directions = QBoxLayout.Direction
        self._line.setDirection(directions.TopToBottom if is_stacked else directions.LeftToRight)
        self.name.setWordWrap(is_stacked)

    def present(
        self, value: Any, automatic: bool = False, ends: tuple[float, float] | None = None
    ) -> None:
        """Show a value. `ends` are the slider's, where the setting's own range is too wide."""
        spec, widget = self._spec, self.input
        if isinstance(widget, Field | TextField):
            widget.present(value, automatic)
        elif isinstance(widget, Dropdown) and isinstance(spec, OneOf):
            titles = map(str, spec.titles or spec.options)
            widget.offer(dict(zip(spec.options, titles, strict=True)), value)
        else:
            widget.setProperty("checked", value)
        self._ends = ends or self._ends
        if isinstance(value, str):  # the name of a rule, which has no place on a slider
            return
        if self.slider and isinstance(spec, Number) and not self.slider.isSliderDown():
            self._ends = ends or (spec.low, spec.high)
            whole_step = _NOTCHES / max(self._ends[1] - self._ends[0], 1) if spec.whole else 0
            self.slider.setSingleStep(max(5, round(whole_step)))
            low, high, here = (spec.warp(each) for each in (*self._ends, value))
            share = (here - low) / (high - low) if high > low else 0
            self.slider.present(round(_NOTCHES * min(max(share, 0), 1)), _NOTCHES)

    def _slide(self, notch: int, gesture: object) -> None:
        spec, (least, most) = self._spec, self._ends
        assert isinstance(spec, Number)
        low, high = spec.warp(least), spec.warp(most)
        value = spec.rounded(float(spec.unwarp(low + (high - low) * notch / _NOTCHES)))
        value = min(max(value, least), most)
        with suppress(InputError):  # the slider stops where it would conflict with another setting
            self._section.edit(self._change(round(value) if spec.whole else value), gesture)

    def _set(self, value: Any) -> None:
        self._section.edit(self._change(value))
