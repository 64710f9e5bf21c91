"""Has ziamath lay out MathML, and turns the result into outlines.

A layout takes milliseconds, and numbers change at every step. So each number is laid out as a
blank of its width, the layout is kept, and Qt writes the digits into the blank. Words go the same
way, which lets them be in any script. Outlines are measured in ems.

Importing this module loads ziamath and its font, which takes about 0.1 s.
"""

import re
from functools import cache, lru_cache
from importlib.resources import files
from typing import NamedTuple
from xml.etree.ElementTree import Element, fromstring, tostring

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import (
    QFont,
    QFontDatabase,
    QFontMetricsF,
    QPainterPath,
    QPainterPathStroker,
    QRawFont,
    QTransform,
)
from ziamath.config import config
from ziamath.zmath import Math

_EM = 100
"""The size at which type is laid out, large enough that rounding does not show."""
_TO_EMS = QTransform.fromScale(1 / _EM, 1 / _EM)
_BLANK_HEIGHT = 0.66
"""The height of a digit, in ems."""
_EM_CORRECTION = 0.75
"""ziamath takes an em for 4/3 of the font's size."""
_PATH_COMMAND = re.compile(r"([MLQZ])([^MLQZ]*)")
_CHINESE_SERIFS = ["Noto Serif CJK SC", "Songti SC", "SimSun"]  # not words
_BOLD_STROKE = 0.045


class Outline(NamedTuple):
    """An outline is a filled path that starts at the origin, and the width that it takes."""

    path: QPainterPath
    width: float


class _Layout(NamedTuple):
    symbols: QPainterPath
    blanks: dict[int, QRectF]


def outline_of(elements: list[Element], inline: bool) -> Outline:
    """Lay out a row of MathML elements, which this alters."""
    # With a colour, ziamath would paint over the mark of a blank that comes before a space.
    row = Element("math", display="inline" if inline else "block", mathcolor="")
    row.extend([*elements, Element("mtext")])  # the empty text at the end marks the width
    texts: list[Outline] = []
    for element in row.iter():
        if _is_written_by_qt(element):
            texts.append(text_outline(element.text or "", element.get("mathvariant") == "bold"))
            _make_blank(element, len(texts) - 1, texts[-1].width)
    layout = _lay_out(tostring(row, encoding="unicode"))
    path = QPainterPath(layout.symbols)
    for index, blank in layout.blanks.items():
        scale = blank.height() / _BLANK_HEIGHT
        place = QTransform(scale, 0, 0, scale, blank.left(), blank.bottom())
        path.addPath(place.map(texts[index].path))
    return Outline(path, layout.blanks[len(texts) - 1].left())


@lru_cache(maxsize=256)
def text_outline(text: str, is_bold: bool = False) -> Outline:
    """Outline upright text in the font of the mathematics, or one that has its characters."""
    path, font = QPainterPath(), QFont(_font())
    weight = _BOLD_STROKE * _EM if is_bold else 0  # the font has no bold face
    font.setLetterSpacing(QFont.SpacingType.AbsoluteSpacing, weight)
    path.addText(weight / 2, 0, font, text)
    if is_bold:
        stroker = QPainterPathStroker()
        stroker.setWidth(weight)
        path = path.united(stroker.createStroke(path))
    return Outline(_TO_EMS.map(path), QFontMetricsF(font).horizontalAdvance(text) / _EM)


@cache
def _font() -> QFont:
    data = (files("ziamath.fonts") / "STIXTwoMath-Regular.ttf").read_bytes()
    families = QFontDatabase.applicationFontFamilies(QFontDatabase.addApplicationFontFromData(data))
    font = QFont([*families, *_CHINESE_SERIFS])
    font.setPixelSize(_EM)
    font.setKerning(False)  # so that numbers of one length have one width
    font.setHintingPreference(QFont.HintingPreference.PreferNoHinting)
    return font


@cache
def _has_glyph(character: str) -> bool:
    return QRawFont.fromFont(_font()).supportsCharacter(ord(character))


def _is_written_by_qt(element: Element) -> bool:
    is_plain_number = element.tag == "mn" and "mathvariant" not in element.attrib
    is_foreign = not all(map(_has_glyph, element.text or ""))
    return is_plain_number or element.tag == "mtext" or is_foreign


def _make_blank(element: Element, index: int, width: float) -> None:
    """Turn an element into a space whose background colour tells which blank it is."""
    element.tag, element.text = "mspace", None
    element.attrib = {
        "width": f"{width * _EM_CORRECTION:.2f}em",
        "height": f"{_BLANK_HEIGHT * _EM_CORRECTION}em",
        "mathbackground": f"#{index:06}",
    }


@lru_cache(maxsize=2048)
def _lay_out(mathml: str) -> _Layout:
    config.svg2 = False  # paths in place, without references to shared symbols
    symbols, blanks = QPainterPath(), {}
    symbols.setFillRule(Qt.FillRule.WindingFill)
    drawing = Math(fromstring(mathml), size=_EM).svgxml()
    for glyph in drawing.iter("path"):
        _add_glyph(symbols, glyph.attrib["d"])
    for shape in drawing.iter("rect"):
        box = QRectF(*(float(shape.attrib[name]) for name in ("x", "y", "width", "height")))
        if (fill := shape.get("fill", "")).startswith("#"):
            blanks[int(fill[1:])] = _TO_EMS.mapRect(box)
        else:
            symbols.addRect(box)
    return _Layout(_TO_EMS.map(symbols), blanks)


def _add_glyph(path: QPainterPath, svg_path: str) -> None:
    for command, arguments in _PATH_COMMAND.findall(svg_path):
        values = [float(value) for value in arguments.replace(",", " ").split()]
        points = [QPointF(x, y) for x, y in zip(values[::2], values[1::2], strict=True)]
        if command == "M":
            path.moveTo(points[0])
        elif command == "L":
            path.lineTo(points[0])
        elif command == "Q":
            path.quadTo(points[0], points[1])
        else:
            path.closeSubpath()
