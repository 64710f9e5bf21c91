"""Sets notes as a text document, with their mathematics among the words."""

import math
import time
from collections.abc import Iterable

from PySide6.QtCore import QRect, QRectF, QSizeF, Qt
from PySide6.QtGui import (
    QAbstractTextDocumentLayout,
    QColor,
    QFont,
    QFontMetricsF,
    QPainter,
    QPalette,
    QPyTextObject,
    QTextBlockFormat,
    QTextCharFormat,
    QTextCursor,
    QTextDocument,
    QTextFormat,
    QTextListFormat,
)
from typing_extensions import override

from descent_lab.core.basics.notes import Block, Span, read_notes
from descent_lab.gui.style.typeset import Maths, TypesetterLoader, can_typeset, typeset_lines

_MAX_LENGTH = 20_000
_MAX_SECONDS, _MAX_PIECES = 1.0, 1000
"""Mathematics that comes after so much processor time, or so many pieces, is shown as text."""
_MATHS_SCALE = 1.15
"""Brings the small letters of the mathematics to the height of the words'."""
_LINE_BREAK, _OBJECT = "\u2028", "\ufffc"
_MATHS_OBJECT = QTextFormat.ObjectTypes.UserObject.value
_MATHS_INDEX = QTextFormat.Property.UserProperty.value


class _InlineMaths(QPyTextObject):
    """Measures and draws the mathematics that stands in a document's lines."""

    def __init__(self, document: QTextDocument) -> None:
        super().__init__(document)
        self.pieces: list[Maths] = []
        # Qt centres an object this far above the baseline.
        self._centre = QFontMetricsF(document.defaultFont()).xHeight() / 4

    @override
    def intrinsicSize(self, doc: QTextDocument, position: int, format: QTextFormat) -> QSizeF:
        maths = self.pieces[format.intProperty(_MATHS_INDEX)]
        reach = max(maths.ascent - self._centre, maths.descent + self._centre)
        return QSizeF(maths.width, 2 * reach)

    @override
    def drawObject(
        self,
        painter: QPainter,
        box: QRectF | QRect,
        doc: QTextDocument,
        position: int,
        format: QTextFormat,
    ) -> None:
        maths = self.pieces[format.intProperty(_MATHS_INDEX)]
        maths.draw(painter, box.left(), math.ceil(box.center().y() + self._centre))


class ProseDocument(QTextDocument):
    """A document of prose has paragraphs, lists and mathematics, and takes any HTML for text."""

    def __init__(self, blocks: Iterable[Block], font: QFont) -> None:
        super().__init__()
        self.setDefaultFont(font)
        self.setDocumentMargin(0)
        self.setUndoRedoEnabled(False)
        self._size = font.pixelSize()
        self.setIndentWidth(2 * self._size)
        self._maths = _InlineMaths(self)
        self.documentLayout().registerHandler(_MATHS_OBJECT, self._maths)
        self.has_blanks = TypesetterLoader.is_pending
        """Whether it was made too early to have its mathematics."""
        self._deadline = time.thread_time() + _MAX_SECONDS
        cursor = QTextCursor(self)
        cursor.beginEditBlock()  # or each insertion would lay out its paragraph again
        for block in blocks:
            self._add_block(cursor, block)
        cursor.endEditBlock()

    def draw(self, painter: QPainter, colour: str, clip: QRectF) -> None:
        context = QAbstractTextDocumentLayout.PaintContext()
        context.clip = clip
        context.palette.setColor(QPalette.ColorRole.Text, QColor(colour))
        painter.setPen(QColor(colour))
        self.documentLayout().draw(painter, context)

    def _add_block(self, cursor: QTextCursor, block: Block) -> None:
        self._begin_paragraph(cursor, gap=0.15 if block.depth else 0.45)
        if block.depth:
            style = QTextListFormat()
            style.setIndent(block.depth)
            style.setStyle(QTextListFormat.Style.ListDisc)
            if block.number is not None:
                style.setStyle(QTextListFormat.Style.ListDecimal)
                style.setStart(block.number)
            cursor.createList(style)
        is_after_display = False
        for span in block.spans:
            if is_after_display and not span.text.strip():
                continue
            is_display = span.kind == "display" and self._can_set(span)
            if is_display and self.characterAt(cursor.position() - 1) == _LINE_BREAK:
                cursor.deletePreviousChar()
            if is_display and not cursor.atBlockStart():
                self._begin_paragraph(cursor, gap=0.5)
            if is_after_display:
                self._begin_paragraph(cursor, gap=0.5)
                span = span._replace(text=span.text.lstrip())
            if is_display:
                centred = QTextBlockFormat()
                centred.setAlignment(Qt.AlignmentFlag.AlignHCenter)
                cursor.mergeBlockFormat(centred)
            self._add_span(cursor, span)
            is_after_display = is_display

    def _begin_paragraph(self, cursor: QTextCursor, gap: float) -> None:
        if not cursor.atStart():
            style = QTextBlockFormat()
            style.setTopMargin(gap * self._size)
            cursor.insertBlock(style, QTextCharFormat())

    def _can_set(self, span: Span) -> bool:
        has_room = len(self._maths.pieces) < _MAX_PIECES and time.thread_time() < self._deadline
        return has_room and can_typeset(span.text, span.kind == "inline")

    def _add_span(self, cursor: QTextCursor, span: Span) -> None:
        style = QTextCharFormat()
        if span.kind == "bold":
            style.setFontWeight(QFont.Weight.Bold)
        if span.kind in ("text", "bold"):
            cursor.insertText(span.text.replace("\n", _LINE_BREAK), style)
        elif self._can_set(span):
            style.setObjectType(_MATHS_OBJECT)
            style.setVerticalAlignment(QTextCharFormat.VerticalAlignment.AlignMiddle)
            size = _MATHS_SCALE * self._size
            # A long formula goes in as several objects, between which a line may break.
            for piece in typeset_lines(span.text, size, 12 * size, span.kind == "inline"):
                style.setProperty(_MATHS_INDEX, len(self._maths.pieces))
                self._maths.pieces.append(piece)
                cursor.insertText(_OBJECT, style)
        else:
            dollars = "$" if span.kind == "inline" else "$$"
            cursor.insertText(f"{dollars}{span.text}{dollars}", style)


class NotesDocument(ProseDocument):
    """A document of notes holds as much of them as a window can set at once."""

    def __init__(self, notes: str, font: QFont) -> None:
        shown = f"{notes[:_MAX_LENGTH]}…" if len(notes) > _MAX_LENGTH else notes
        super().__init__(read_notes(shown), font)
