"""This module builds small controls, so that each gets its name, tip and focus in one way."""

import html
from collections.abc import Callable, Iterable
from typing import TypeVar, cast

from PySide6.QtCore import QSignalBlocker, QSize, Qt
from PySide6.QtGui import (
    QAction,
    QFont,
    QFontMetrics,
    QHideEvent,
    QKeySequence,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QStandardItem,
    QStandardItemModel,
    QWheelEvent,
)
from PySide6.QtWidgets import (
    QAbstractScrollArea,
    QBoxLayout,
    QCheckBox,
    QComboBox,
    QLabel,
    QLayout,
    QLineEdit,
    QMenu,
    QPushButton,
    QSizePolicy,
    QSlider,
    QStyle,
    QTabBar,
    QToolButton,
    QWidget,
)
from typing_extensions import override

from descent_lab.core.basics.language import tr

W = TypeVar("W", bound=QWidget)
STRETCH = None
_HANDLE = 14


def tooltip(text: str) -> str:
    """Return the text as rich text, which wraps, with the user's own words escaped."""
    return f"<qt>{html.escape(text)}</qt>"


def with_keys(tip: str, keys: str) -> str:
    """Return the tip with its shortcut, as this system writes it."""
    native = QKeySequence(keys).toString(QKeySequence.SequenceFormat.NativeText)
    return tr("{tip} ({keys})", tip=tip, keys=native)


def described(widget: W, name: str, tip: str = "") -> W:
    """Give a control its accessible name and its tip, and return it.

    A click on a button leaves the focus alone, so that the playback keys go on working.
    """
    widget.setAccessibleName(name)
    widget.setToolTip(tooltip(tip or name))
    if not isinstance(widget, QLineEdit | QAbstractScrollArea):
        widget.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    return widget


def label(text: str = "", role: str = "", wrap: bool = False) -> QLabel:
    """Return a label of plain text, which the style sheet styles by its `role`."""
    made = QLabel(text, wordWrap=wrap, textFormat=Qt.TextFormat.PlainText)
    made.setProperty("role", role)
    if wrap:  # one long word must not widen the window
        made.setMinimumWidth(1)
    return made


def say(target: QLabel, text: str) -> None:
    """Show the text, or take no room if there is none."""
    target.setText(text)
    target.setVisible(bool(text))


def tool(
    text: str, tip: str, act: Callable[[], object] | None = None, role: str = ""
) -> QToolButton:
    """Return a small flat button."""
    made = described(QToolButton(), text if any(map(str.isalpha, text)) else tip, tip)
    made.setText(text)
    made.setProperty("role", role)
    if act:
        made.clicked.connect(lambda: act())
    return made


def menu_tool(text: str, tip: str, fill: Callable[[QMenu], None], role: str = "") -> QToolButton:
    """Return a small flat button with a menu, which `fill` fills each time that it opens."""
    made = tool(text, tip, role=role)
    made.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
    made.setMenu(filled_when_shown(QMenu(made), fill))
    # The menu takes the pointer's leaving for itself, and the button would stay lit.
    made.menu().aboutToHide.connect(
        lambda: made.setAttribute(Qt.WidgetAttribute.WA_UnderMouse, False)
    )
    return made


def filled_when_shown(menu: QMenu, fill: Callable[[QMenu], None]) -> QMenu:
    """Have `fill` fill the menu afresh each time that it opens, and return the menu."""

    def refill() -> None:
        menu.clear()
        for submenu in menu.findChildren(QMenu):
            submenu.deleteLater()
        fill(menu)

    menu.setToolTipsVisible(True)
    menu.aboutToShow.connect(refill)
    return menu


def add_submenu(menu: QMenu, text: str, fill: Callable[[QMenu], None]) -> None:
    """Add a submenu to a menu that is itself being filled afresh."""
    submenu = QMenu(text, menu)
    menu.addMenu(submenu)
    fill(submenu)


def add_checkable(menu: QMenu, text: str, is_checked: bool, act: Callable[[], object]) -> QAction:
    """Add an entry that shows a tick while `is_checked`."""
    action = menu.addAction(text, act)
    action.setCheckable(True)
    action.setChecked(is_checked)
    return action


def button(text: str, tip: str, act: Callable[[], object]) -> QPushButton:
    """Return a push button."""
    made = described(QPushButton(text), text, tip)
    made.clicked.connect(lambda: act())
    return made


def check(text: str, tip: str, act: Callable[[bool], object]) -> QCheckBox:
    """Return a check box that calls `act` with its new state when the user clicks it."""
    made = described(QCheckBox(text), text, tip)
    made.clicked.connect(lambda: act(made.isChecked()))
    return made


class Dropdown(QComboBox):
    """A drop-down list calls `act` with the value that the user picks."""

    def __init__(self, name: str, tip: str, act: Callable[[str], object], role: str = "") -> None:
        super().__init__()
        described(self, name, tip).setProperty("role", role)
        self._options: dict[str, str] = {}
        self.setMaxVisibleItems(24)
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
        self.setMinimumWidth(50)
        if not role:
            self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        self.activated.connect(lambda: act(self.currentData()))

    def offer(
        self, options: dict[str, str], current: str, headings: dict[str, str] | None = None
    ) -> None:
        """Show the text of each value in `options`, with `current` picked.

        `headings` has a title for each value that begins a group.
        """
        if options != self._options:
            self._options = options
            self.clear()
            for value, text in options.items():
                if headings and value in headings:
                    self._add_heading(headings[value])
                self.addItem(text, value)
        self.setCurrentIndex(self.findData(current))
        self.updateGeometry()

    def _add_heading(self, text: str) -> None:
        heading, font = QStandardItem(text), self.font()
        font.setBold(True)
        heading.setFont(font)
        heading.setFlags(Qt.ItemFlag.NoItemFlags)
        cast(QStandardItemModel, self.model()).appendRow(heading)

    @override
    def sizeHint(self) -> QSize:
        # It is only as wide as its current text.
        metrics = self.fontMetrics()  # Qt makes room for the ink, which a final （） does not fill
        widest = max(
            (metrics.boundingRect(text).width() for text in self._options.values()), default=0
        )
        return super().sizeHint() - QSize(widest - metrics.horizontalAdvance(self.currentText()), 0)

    @override
    def minimumSizeHint(self) -> QSize:
        return self.sizeHint()

    @override
    def showPopup(self) -> None:
        self.view().setMinimumWidth(super().sizeHint().width())
        super().showPopup()

    @override
    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()  # scrolling the sidebar must not change what it passes over


class Slider(QSlider):
    """A slider's handle jumps to a click. `act` gets the value, and the gesture it is part of."""

    def __init__(self, name: str, tip: str, act: Callable[[int, object], object]) -> None:
        super().__init__(Qt.Orientation.Horizontal)
        described(self, name, tip)
        self._gesture = object()
        self.valueChanged.connect(lambda value: act(value, self._gesture))

    def present(self, value: int, most: int | None = None) -> None:
        """Move the handle, and perhaps the maximum, without calling `act`."""
        with QSignalBlocker(self):
            self.setMaximum(self.maximum() if most is None else most)
            self.setValue(value)

    @override
    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._gesture = object()
        if event.button() == Qt.MouseButton.LeftButton:
            self.setSliderDown(True)
            self.mouseMoveEvent(event)

    @override
    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self.isSliderDown():
            along, room = round(event.position().x()) - _HANDLE // 2, self.width() - _HANDLE
            self.setValue(QStyle.sliderValueFromPosition(0, self.maximum(), along, room))

    @override
    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self.setSliderDown(False)

    @override
    def hideEvent(self, event: QHideEvent) -> None:
        self.setSliderDown(False)  # its setting may have gone with it

    @override
    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()


class Caption(QWidget):
    """A caption is a line or two of plain text that gives way to its neighbours."""

    def __init__(self, role: str = "muted") -> None:
        super().__init__()
        self.text = ""
        self.setProperty("role", role)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Preferred)

    def say(self, text: str) -> None:
        """Show the text, which needs no new layout."""
        if text != self.text:
            self.text = text
            self.setAccessibleName(text)
            self.setToolTip(tooltip(text) if text else "")
            self.update()

    @override
    def minimumSizeHint(self) -> QSize:
        return QSize(0, self.fontMetrics().height())

    @override
    def paintEvent(self, event: QPaintEvent) -> None:
        area, small = self.contentsRect(), QFont(self.font())
        small.setPixelSize(max(small.pixelSize() - 2, 1))
        centred, right = Qt.AlignmentFlag.AlignVCenter, Qt.TextElideMode.ElideRight
        wrapped, metrics = centred | Qt.TextFlag.TextWordWrap, QFontMetrics(small)
        line = self.fontMetrics().elidedText(self.text, right, area.width())
        lines = metrics.elidedText(self.text, right, round(1.85 * area.width()))
        needed = metrics.boundingRect(area, wrapped, lines)
        with QPainter(self) as painter:
            if line != self.text and area.contains(needed):
                painter.setFont(small)
                painter.drawText(area, wrapped, lines)
            else:
                painter.drawText(area, centred, line)


def tab_bar(name: str, titles: Iterable[str] = ()) -> QTabBar:
    """Return a row of tabs."""
    bar = described(QTabBar(expanding=False), name)
    for title in titles:
        bar.addTab(title)
    return bar


def row(
    *parts: QWidget | QLayout | None, spacing: int = 6, margins: tuple[int, ...] = ()
) -> QBoxLayout:
    """Return a layout of the parts from left to right. `STRETCH` takes up the spare room."""
    return _box(QBoxLayout.Direction.LeftToRight, parts, spacing, margins)


def column(
    *parts: QWidget | QLayout | None, spacing: int = 6, margins: tuple[int, ...] = ()
) -> QBoxLayout:
    """Return a layout of the parts from top to bottom. `STRETCH` takes up the spare room."""
    return _box(QBoxLayout.Direction.TopToBottom, parts, spacing, margins)


def _box(
    direction: QBoxLayout.Direction,
    parts: Iterable[QWidget | QLayout | None],
    spacing: int,
    margins: tuple[int, ...],
) -> QBoxLayout:
    box = QBoxLayout(direction)
    box.setSpacing(spacing)
    box.setContentsMargins(*(margins or (0, 0, 0, 0)))
    for part in parts:
        if part is STRETCH:
            box.addStretch()
        elif isinstance(part, QLayout):
            box.addLayout(part)
        else:
            box.addWidget(part)
    return box


def holding(layout: QLayout, name: str = "") -> QWidget:
    """Return a widget that holds the layout."""
    widget = QWidget()
    widget.setObjectName(name)
    widget.setLayout(layout)
    return widget


def discard(widget: QWidget) -> None:
    """Take a widget off the screen now, and delete it when that is safe."""
    widget.hide()
    widget.deleteLater()


def set_state(widget: QWidget, name: str, value: object) -> None:
    """Change a property that the style sheet selects on."""
    if widget.property(name) != value:
        widget.setProperty(name, value)
        widget.style().polish(widget)
        widget.update()
