"""Small builders, so that every control gets its name, tooltip and focus in the same way."""

import html
from collections.abc import Callable, Iterable
from typing import TypeVar

from PySide6.QtCore import QSignalBlocker, QSize, Qt
from PySide6.QtGui import (
    QFont,
    QFontMetrics,
    QHideEvent,
    QMouseEvent,
    QPainter,
    QPaintEvent,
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

W = TypeVar("W", bound=QWidget)
STRETCH = None
_HANDLE = 14


def tooltip(text: str) -> str:
    """As rich text, which wraps, with the user's own words escaped."""
    return f"<qt>{html.escape(text)}</qt>"


def described(widget: W, name: str, tip: str = "") -> W:
    """A click on a button leaves the focus alone, so that the playback keys go on working."""
    widget.setAccessibleName(name)
    widget.setToolTip(tooltip(tip or name))
    if not isinstance(widget, QLineEdit | QAbstractScrollArea):
        widget.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    return widget


def label(text: str = "", role: str = "", wrap: bool = False) -> QLabel:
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
    made = described(QToolButton(), text if any(map(str.isalpha, text)) else tip, tip)
    made.setText(text)
    made.setProperty("role", role)
    if act:
        made.clicked.connect(lambda: act())
    return made


def menu_tool(text: str, tip: str, fill: Callable[[QMenu], None], role: str = "") -> QToolButton:
    made = tool(text, tip, role=role)
    made.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
    made.setMenu(filled_when_shown(QMenu(made), fill))
    # The menu takes the pointer's leaving for itself, and the button would stay lit.
    made.menu().aboutToHide.connect(
        lambda: made.setAttribute(Qt.WidgetAttribute.WA_UnderMouse, False)
    )
    return made


def filled_when_shown(menu: QMenu, fill: Callable[[QMenu], None]) -> QMenu:
    def refill() -> None:
        menu.clear()
        fill(menu)

    menu.setToolTipsVisible(True)
    menu.aboutToShow.connect(refill)
    return menu


def button(text: str, tip: str, act: Callable[[], object]) -> QPushButton:
    made = described(QPushButton(text), text, tip)
    made.clicked.connect(lambda: act())
    return made


def check(text: str, tip: str, act: Callable[[bool], object]) -> QCheckBox:
    made = described(QCheckBox(text), text, tip)
    made.clicked.connect(lambda: act(made.isChecked()))
    return made


class Dropdown(QComboBox):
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

    def offer(self, options: dict[str, str], current: str) -> None:
        """`options` has the text for each value."""
        if options != self._options:
            self._options = options
            self.clear()
            for value, text in options.items():
                self.addItem(text, value)
        self.setCurrentIndex(self.findData(current))
        self.updateGeometry()

    def sizeHint(self) -> QSize:
        """Only as wide as its current text."""
        widest, measure = super().sizeHint(), self.fontMetrics().horizontalAdvance
        spare = max(map(measure, self._options.values()), default=0) - measure(self.currentText())
        return widest - QSize(spare, 0)

    def minimumSizeHint(self) -> QSize:
        return self.sizeHint()

    def showPopup(self) -> None:
        self.view().setMinimumWidth(super().sizeHint().width())
        super().showPopup()

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()  # scrolling the sidebar must not change what it passes over


class Slider(QSlider):
    """A click takes the handle there. `act` gets the value, and the gesture that it is part of."""

    def __init__(self, name: str, tip: str, act: Callable[[int, object], object]) -> None:
        super().__init__(Qt.Orientation.Horizontal)
        described(self, name, tip)
        self._gesture = object()
        self.valueChanged.connect(lambda value: act(value, self._gesture))

    def present(self, value: int, most: int | None = None) -> None:
        with QSignalBlocker(self):
            self.setMaximum(self.maximum() if most is None else most)
            self.setValue(value)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._gesture = object()
        if event.button() == Qt.MouseButton.LeftButton:
            self.setSliderDown(True)
            self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self.isSliderDown():
            along, room = round(event.position().x()) - _HANDLE // 2, self.width() - _HANDLE
            self.setValue(QStyle.sliderValueFromPosition(0, self.maximum(), along, room))

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self.setSliderDown(False)

    def hideEvent(self, event: QHideEvent) -> None:
        self.setSliderDown(False)  # its setting may have gone with it

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()


class Caption(QWidget):
    """A line or two of plain text. It gives way to its neighbours, and needs no new layout."""

    def __init__(self, role: str = "muted") -> None:
        super().__init__()
        self.text = ""
        self.setProperty("role", role)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Preferred)

    def say(self, text: str) -> None:
        if text != self.text:
            self.text = text
            self.setAccessibleName(text)
            self.setToolTip(tooltip(text) if text else "")
            self.update()

    def minimumSizeHint(self) -> QSize:
        return QSize(0, self.fontMetrics().height())

    def paintEvent(self, event: QPaintEvent) -> None:
        area, font, text = self.contentsRect(), self.font(), self.text
        small = QFont(font)
        small.setPixelSize(max(font.pixelSize() - 2, 1))
        is_long = self.fontMetrics().horizontalAdvance(text) > area.width()
        lines = 2 if is_long and 2 * QFontMetrics(small).height() <= area.height() else 1
        with QPainter(self) as painter:
            painter.setFont(small if lines == 2 else font)
            room = area.width() if lines == 1 else round(1.85 * area.width())
            text = painter.fontMetrics().elidedText(text, Qt.TextElideMode.ElideRight, room)
            flags = Qt.AlignmentFlag.AlignVCenter | Qt.TextFlag.TextWordWrap * (lines - 1)
            painter.drawText(area, flags, text)


def tab_bar(name: str, titles: Iterable[str] = ()) -> QTabBar:
    bar = described(QTabBar(expanding=False), name)
    for title in titles:
        bar.addTab(title)
    return bar


def row(
    *parts: QWidget | QLayout | None, spacing: int = 6, margins: tuple[int, ...] = ()
) -> QBoxLayout:
    return _box(QBoxLayout.Direction.LeftToRight, parts, spacing, margins)


def column(
    *parts: QWidget | QLayout | None, spacing: int = 6, margins: tuple[int, ...] = ()
) -> QBoxLayout:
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
    widget = QWidget()
    widget.setObjectName(name)
    widget.setLayout(layout)
    return widget


def discard(widget: QWidget) -> None:
    widget.hide()
    widget.deleteLater()


def set_state(widget: QWidget, name: str, value: object) -> None:
    """Change a property that the style sheet selects on."""
    if widget.property(name) != value:
        widget.setProperty(name, value)
        widget.style().polish(widget)
        widget.update()
