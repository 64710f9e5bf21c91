"""Shows the fields of a table's format, each ready to be typed over."""

from collections.abc import Callable, Sequence

from PySide6.QtCore import Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QComboBox, QGridLayout, QSizePolicy, QWidget
from typing_extensions import override

from descent_lab.core.basics.language import tr, tr_lazy
from descent_lab.core.files.cells import Grid
from descent_lab.core.files.table_format import CHOICES, NONE
from descent_lab.gui.widgets.basic import column, described, holding, label

_TITLES = {
    "sheet": tr_lazy("Sheet"),
    "encoding": tr_lazy("Encoding"),
    "separator": tr_lazy("Separator"),
    "decimal": tr_lazy("Decimal mark"),
    "thousands": tr_lazy("Thousands"),
    "header": tr_lazy("Header row"),
    "rows": tr_lazy("Rows"),
    "missing": tr_lazy("Missing value"),
    "dates": tr_lazy("Dates"),
}
_NAMES = {
    "comma": tr_lazy("comma"),
    "semicolon": tr_lazy("semicolon"),
    "tab": tr_lazy("tab"),
    "space": tr_lazy("space"),
    "bar": tr_lazy("bar"),
    "comma-space": tr_lazy("comma and space"),
    "point": tr_lazy("point"),
    "day-first": tr_lazy("day first"),
    "month-first": tr_lazy("month first"),
    "hours-first": tr_lazy("hours first"),
    "minutes-first": tr_lazy("minutes first"),
    NONE: tr_lazy("none"),
}


class FormatField(QComboBox):
    """A field offers its usual values, and takes any other. Emptied, it is guessed again."""

    def __init__(self, title: str, act: Callable[[str], object]) -> None:
        super().__init__(editable=True, insertPolicy=QComboBox.InsertPolicy.NoInsert)
        tip = tr("Pick or type a value. Empty it to have it guessed again.")
        described(self, title, tip).setProperty("role", "compact")
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.setCompleter(None)  # type: ignore[arg-type]
        self._act, self._shown = act, ""
        self.activated.connect(self._take)
        if line := self.lineEdit():
            line.setPlaceholderText(tr("automatic"))
            line.editingFinished.connect(self._take)

    def present(self, value: str, usual: Sequence[str]) -> None:
        """Show a value, as the command line would write it."""
        self.clear()
        for option in usual:
            self.addItem(str(_NAMES.get(option, option)), option)
        self._shown = str(_NAMES.get(value, value))
        self.setCurrentIndex(self.findData(value))
        self.setEditText(self._shown)

    def _take(self) -> None:
        if (text := self.currentText()) != self._shown:
            self._shown, listed = text, self.findText(text)
            self._act(text if listed < 0 else self.itemData(listed))


class FormatBar(QWidget):
    def __init__(self, act: Callable[[str, str], object]) -> None:
        super().__init__()
        self.fields = {
            key: FormatField(str(title), lambda value, key=key: act(key, value))  # type: ignore[misc]
            for key, title in _TITLES.items()
        }
        self._parts = {
            key: holding(column(label(str(_TITLES[key]), "muted"), field, spacing=1))
            for key, field in self.fields.items()
        }
        self._grid = QGridLayout(self)
        self._grid.setContentsMargins(0, 0, 0, 0)
        self._grid.setSpacing(5)
        self._wanted: list[str] = []
        self._arranged: object = None
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        for part in self._parts.values():
            part.setParent(self)

    @override
    def resizeEvent(self, event: QResizeEvent) -> None:
        self._arrange()

    def _arrange(self) -> None:
        """Put the fields in one row, or in two where they would be too narrow to read."""
        readable = self.fontMetrics().horizontalAdvance("semicolon" + 5 * "0")
        fits = len(self._wanted) * readable <= self.width()
        across = len(self._wanted) if fits else (len(self._wanted) + 1) // 2
        if self._arranged != (arranged := (self._wanted, across)):
            self._arranged = arranged
            for place, (key, part) in enumerate(self._parts.items()):
                self._grid.removeWidget(part)
                self._grid.setColumnStretch(place, 1 if place < across else 0)
                part.setVisible(key in self._wanted)
            for place, key in enumerate(self._wanted):
                self._grid.addWidget(self._parts[key], *divmod(place, across))

    def present(self, grid: Grid, has_dates: bool) -> None:
        usual = {
            **CHOICES,
            "sheet": grid.sheets,
            "header": (NONE, "1", "2", "3"),
            "missing": (NONE,),
        }
        needless = {
            "sheet": len(grid.sheets) < 2,
            "encoding": not grid.format.encoding,
            "separator": bool(grid.sheets),
            "dates": not has_dates,
        }
        for key, field in self.fields.items():
            field.present(grid.format.text_of(key), usual.get(key, ()))
        self._wanted = [key for key in self.fields if not needless.get(key)]
        self._arrange()
