"""Arranges widgets in rows and columns."""

from collections.abc import Iterable

from PySide6.QtWidgets import (
    QBoxLayout,
    QLayout,
    QWidget,
)

STRETCH = None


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
    widget = QWidget()
    widget.setObjectName(name)
    widget.setLayout(layout)
    return widget


def discard(widget: QWidget) -> None:
    """Take a widget off the screen now, and delete it when that is safe."""
    widget.hide()
    widget.deleteLater()
