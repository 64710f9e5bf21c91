"""Sets the markup of `core.notation` as mathematics, on any painter."""

import re
from collections.abc import Sequence
from functools import cache, lru_cache
from typing import NamedTuple

from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QFont, QFontMetricsF, QPainter

_FAMILIES = ["STIX Two Text", "Cambria", "Times New Roman", "DejaVu Serif"]
_SCRIPT = re.compile(r"([_^~]\{|\{|\})")
_WORD = r"[A-Za-z]{3,}|\b(?:at|in|is|ln|of|to)\b|(?<=\d)e(?=−?\d)"
_VARIABLE_OR_WORD = re.compile(rf"(?:{_WORD})|(?P<variable>[A-Za-zα-ω])")
_RISE = {"^{": -0.38, "_{": 0.2}
_GAP, _LEADING = 1.7, 1.5


class _Piece(NamedTuple):
    text: str
    font: QFont
    x: float
    y: float


class Line(NamedTuple):
    pieces: tuple[_Piece, ...]
    width: float

    def draw(self, painter: QPainter, x: float, baseline: float) -> None:
        for piece in self.pieces:
            painter.setFont(piece.font)
            painter.drawText(QPointF(x + piece.x, baseline + piece.y), piece.text)


@cache
def _font(pixels: int, italic: bool) -> tuple[QFont, QFontMetricsF]:
    font = QFont(_FAMILIES)
    font.setStyleHint(QFont.StyleHint.Serif)
    font.setPixelSize(max(pixels, 6))
    font.setItalic(italic)
    font.setHintingPreference(QFont.HintingPreference.PreferVerticalHinting)
    return font, QFontMetricsF(font)


def _spans(text: str) -> list[tuple[str, bool]]:
    """The text in stretches, each with whether it is italic."""
    spans, done = [], 0
    for match in _VARIABLE_OR_WORD.finditer(text):
        if match["variable"]:
            spans += [(text[done : match.start()], False), (match[0], True)]
            done = match.end()
    return [span for span in (*spans, (text[done:], False)) if span[0]]


@lru_cache(maxsize=512)
def typeset(markup: str, size: float) -> Line:
    pieces, x, levels = [], 0.0, [(size, 0.0, False)]
    for token in _SCRIPT.split(markup):
        pixels, y, is_prose = levels[-1]
        if token in _RISE:
            levels.append((0.72 * pixels, y + _RISE[token] * pixels, is_prose))
        elif token == "~{":
            levels.append((pixels, y, True))
        elif token == "}" and len(levels) > 1:
            levels.pop()
        else:
            for text, italic in [(token, False)] if is_prose else _spans(token):
                font, metrics = _font(round(pixels), italic)
                pieces.append(_Piece(text, font, x, y))
                x += metrics.horizontalAdvance(text) + 0.04 * pixels * italic
    return Line(tuple(pieces), x)


def _flow(items: list[str], size: float, width: float) -> list[list[Line]]:
    """The items in rows no wider than `width`, where that is possible."""
    rows: list[list[Line]] = [[]]
    used = 0.0
    for line in (typeset(item, size) for item in items):
        if rows[-1] and used + line.width > width:
            rows.append([])
            used = 0.0
        rows[-1].append(line)
        used += line.width + _GAP * size
    return rows


def wrapped(markup: str, size: float, width: float) -> list[str]:
    """Broken at spaces that are not inside a script."""
    lines = [""]
    for word in re.findall(r"\s*\S+", markup):
        is_open = lines[-1].count("{") > lines[-1].count("}")
        if lines[-1] and not is_open and typeset(lines[-1] + word, size).width > width:
            lines.append(word.strip())
        else:
            lines[-1] += word
    return lines


def draw_lines(painter: QPainter, lines: Sequence[str], area: QRectF, size: float) -> None:
    """One under another, in smaller type if that is what it takes to fit."""
    size = min(size, area.height() / 1.4 / len(lines))
    widest = max(typeset(line, size).width for line in lines)
    size = int(size * min(1, 0.97 * area.width() / widest))
    pitch = min(1.7 * size, area.height() / len(lines))
    for row, line in enumerate(lines):
        typeset(line, size).draw(painter, area.left(), area.top() + pitch * row + 1.05 * size)


def fitting_size(items: list[str], area: QRectF, largest: int) -> int:
    for size in range(largest, 8, -1):
        rows = _flow(items, size, area.width())
        widest = max((line.width for row in rows for line in row), default=0)
        if _LEADING * size * len(rows) <= area.height() and widest <= area.width():
            return size
    return 8


def draw_flowed(painter: QPainter, items: list[str], area: QRectF, size: int) -> None:
    """Side by side and then in rows."""
    rows = _flow(items, size, area.width())
    baseline = area.center().y() - _LEADING * size * (len(rows) - 1) / 2 + 0.33 * size
    for row in rows:
        x = area.left()
        for line in row:
            line.draw(painter, x, baseline)
            x += line.width + _GAP * size
        baseline += _LEADING * size
