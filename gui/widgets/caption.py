"""A caption that shrinks to the room that it is given."""

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import (
    QFont,
    QFontMetrics,
    QPainter,
    QPaintEvent,
)
from PySide6.QtWidgets import (
    QSizePolicy,
    QWidget,
)
from typing_extensions import override

from descent_lab.gui.widgets.basic import tooltip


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
