"""Builds small controls, each with its name, tip and focus, and arranges them."""

import html
from collections.abc import Callable, Collection, Iterable, Mapping
from typing import TypeVar

from PySide6.QtCore import QEvent, QSignalBlocker, QSize, Qt
from PySide6.QtGui import (
    QFont,
    QFontMetrics,
    QKeyEvent,
    QKeySequence,
    QPainter,
    QPaintEvent,
)
from PySide6.QtWidgets import (
    QAbstractScrollArea,
    QBoxLayout,
    QCheckBox,
    QLabel,
    QLayout,
    QLineEdit,
    QPushButton,
    QSizePolicy,
    QTabBar,
    QToolButton,
    QWidget,
)
from typing_extensions import override

from descent_lab.core.basics.language import tr

W = TypeVar("W", bound=QWidget)


def tooltip(text: str) -> str:
    """Return the text as rich text, which wraps, with the user's own words escaped."""
    return f"<qt>{html.escape(text)}</qt>"


def without_mnemonics(text: str) -> str:
    """Return the user's words for a button or a menu, where Qt takes a lone & for a shortcut."""
    return text.replace("&", "&&")


def with_keys(tip: str, keys: str) -> str:
    """Return the tip with its shortcut, as this system writes it."""
    native = QKeySequence(keys).toString(QKeySequence.SequenceFormat.NativeText)
    return tr("{tip} ({keys})", tip=tip, keys=native)


def is_menu_key(event: QEvent) -> bool:
    """Tell whether a field must leave this to the menu: X11 would take Ctrl+E for End."""
    if event.type() == QEvent.Type.ShortcutOverride and isinstance(event, QKeyEvent):
        is_end = event.matches(QKeySequence.StandardKey.MoveToEndOfLine)
        return is_end and event.key() != Qt.Key.Key_End
    return False


class LineEdit(QLineEdit):
    @override
    def event(self, event: QEvent) -> bool:
        return is_menu_key(event) or super().event(event)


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
    made = described(QToolButton(), text if any(map(str.isalpha, text)) else tip, tip)
    made.setText(text)
    made.setProperty("role", role)
    if act:
        made.clicked.connect(lambda: act())
    return made


def offer(link: QToolButton, text: str) -> None:
    """Give a link its words, or hide it if there are none."""
    link.setText(text)
    link.setAccessibleName(text)
    link.setVisible(bool(text))


def button(text: str, tip: str, act: Callable[[], object]) -> QPushButton:
    made = described(QPushButton(text), text, tip)
    made.clicked.connect(lambda: act())
    return made


def check(text: str, tip: str, act: Callable[[bool], object]) -> QCheckBox:
    """Return a check box that calls `act` with its new state when the user clicks it."""
    made = described(QCheckBox(text), text, tip)
    made.clicked.connect(lambda: act(made.isChecked()))
    return made


def tab_bar(name: str, titles: Iterable[str] = ()) -> QTabBar:
    bar = described(QTabBar(expanding=False), name)
    for title in titles:
        bar.addTab(title)
    return bar


def set_state(widget: QWidget, name: str, value: object) -> None:
    """Change a property that the style sheet selects on."""
    if widget.property(name) != value:
        widget.setProperty(name, value)
        widget.style().polish(widget)
        widget.update()


class Segments(QTabBar):
    """Segments show their options side by side, and call `act` with the one that the user picks."""

    def __init__(self, name: str, act: Callable[[str], object], role: str = "switch") -> None:
        super().__init__(expanding=False)
        described(self, name).setProperty("role", role)
        self.setSizePolicy(QSizePolicy.Policy.Maximum, QSizePolicy.Policy.Fixed)
        self.options: dict[str, str] = {}
        self.currentChanged.connect(lambda index: act(self.tabData(index)))

    def offer(self, options: Mapping[str, str], current: str) -> None:
        with QSignalBlocker(self):
            if list(options.items()) != list(self.options.items()):
                self.options = dict(options)
                while self.count():
                    self.removeTab(0)
                for option, text in options.items():
                    self.setTabData(self.addTab(text), option)
                self.updateGeometry()  # Qt's own tab bar does so only while it is visible
            if current in options:
                self.setCurrentIndex(list(options).index(current))

    @override
    def minimumSizeHint(self) -> QSize:
        return self.sizeHint()


STRETCH = None
_Part = QWidget | QLayout | None


def row(
    *parts: _Part, spacing: int = 6, margins: tuple[int, ...] = (), growing: Collection[_Part] = ()
) -> QBoxLayout:
    """Lay the parts out from left to right. `STRETCH` or those `growing` take the spare room."""
    box = QBoxLayout(QBoxLayout.Direction.LeftToRight)
    box.setSpacing(spacing)
    box.setContentsMargins(*(margins or (0, 0, 0, 0)))
    for part in parts:
        if part is STRETCH:
            box.addStretch()
        elif isinstance(part, QLayout):
            box.addLayout(part, stretch=int(part in growing))
        else:
            box.addWidget(part, stretch=int(part in growing))
    return box


def column(
    *parts: _Part, spacing: int = 6, margins: tuple[int, ...] = (), growing: Collection[_Part] = ()
) -> QBoxLayout:
    box = row(*parts, spacing=spacing, margins=margins, growing=growing)
    box.setDirection(QBoxLayout.Direction.TopToBottom)
    return box


def holding(layout: QLayout, name: str = "") -> QWidget:
    widget = QWidget()
    widget.setObjectName(name)
    widget.setLayout(layout)
    return widget


def discard(widget: QWidget) -> None:
    """Take a widget off the screen now, and delete it when that is safe."""
    widget.hide()
    widget.deleteLater()


class Caption(QWidget):
    """A caption is a line or two of plain text that gives way to its neighbours."""

    def __init__(self, role: str = "muted") -> None:
        super().__init__()
        self.text, self.is_formula = "", False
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
        room = round(1.85 * area.width())
        lines = self.text if self.is_formula else metrics.elidedText(self.text, right, room)
        needed = metrics.boundingRect(area, wrapped, lines)
        with QPainter(self) as painter:
            if line != self.text and area.contains(needed):
                painter.setFont(small)
                painter.drawText(area, wrapped, lines)
            elif not self.is_formula or line == self.text:  # a part of one means something else
                painter.drawText(area, centred, line)
