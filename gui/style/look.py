"""The colours, type and icons of the light and dark themes."""

import math
import sys
from dataclasses import asdict, dataclass, replace
from functools import cache
from pathlib import Path
from string import Template

from PySide6.QtCore import QByteArray, QSize, Qt
from PySide6.QtGui import QColor, QFont, QFontInfo, QIcon, QImage, QPalette, QPixmap
from PySide6.QtWidgets import QApplication

import descent_lab.resources
from descent_lab.core.basics.language import tr_lazy

RESOURCES = Path(descent_lab.resources.__file__).parent
TEXT_SIZE, TITLE_SIZE = 13, 17
_CHINESE_FACES = {"win32": "Microsoft YaHei", "darwin": "PingFang SC"}  # not words
CHINESE_FACE = _CHINESE_FACES.get(sys.platform, "Noto Sans CJK SC")  # not words
_SLIDE, _DESK = QSize(1024, 576), QSize(2048, 1200)
"""On screens of these sizes, type is at its plain size when presenting and at a desk."""
_PROJECTED_PLOTS = 1.25
_LEGIBLE = 4.6
"""WCAG's AA asks a contrast of 4.5 for text, and a shade is yet to be rounded to eight bits."""


@dataclass(frozen=True)
class Look:
    """A look is a theme's colours, with the size at which things are drawn."""

    paper: str
    panel: str
    ink: str
    muted: str
    rule: str
    grid: str
    accent: str
    land: str
    """The colour of high ground."""
    alarm: str
    caution: str
    series: tuple[str, ...]
    """There is one for each run. The first six are Okabe and Ito's, for the colour-blind."""
    scale: float = 1.0
    """Type and lines are drawn this many times their plain size."""
    is_projected: bool = False

    def colour(self, index: int) -> str:
        return self.series[index % len(self.series)]

    def legible(self, colour: str | QColor, ground: str | QColor = "") -> QColor:
        """Return the nearest shade that can be read on a ground, or else on tinted paper."""
        is_opaque = ground and QColor(ground).alpha() == 255
        behind = QColor(ground) if is_opaque else mix(self.paper, self.land, 0.45)
        return _legible(QColor(colour).name(), behind.name())

    def font(self, size: float = 12, bold: bool = False) -> QFont:
        """Return the font whose plain size is `size` pixels."""
        return _font(max(1, round(size * self.scale)), bold)

    def room_for(self, pixels: int) -> int:
        """Return the room that a plot of this plain height needs. Only its text grows."""
        return round(pixels * math.sqrt(self.scale))

    @property
    def of_plots(self) -> "Look":
        """Return the look of plots, whose small grey type would not carry across a hall."""
        if not self.is_projected:
            return self
        muted = mix(self.muted, self.ink, 0.5).name()
        return replace(self, scale=round(self.scale * _PROJECTED_PLOTS, 2), muted=muted)

    def sized_for(self, screen: QSize, is_projected: bool, text_size: float = 1) -> "Look":
        """Return this look with type that suits the screen, times the user's own `text_size`."""
        plain = _SLIDE if is_projected else _DESK
        growth = max(1, min(screen.width() / plain.width(), screen.height() / plain.height()))
        return replace(self, scale=round(growth * text_size, 2), is_projected=is_projected)


LIGHT = Look(
    paper="#ffffff",
    panel="#f4f5f7",
    ink="#1b2330",
    muted="#5a6475",
    rule="#d7dbe2",
    grid="#eceef2",
    accent="#006ba8",
    land="#c2d0e1",
    alarm="#b3261e",
    caution="#8a5300",
    series=(
        *("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#7b52ab", "#8c6d31"),
        *("#b2182b", "#00585e", "#7f9a00", "#e7298a", "#2b3a9c", "#707070", "#00b5c4", "#5c2a0e"),
    ),
)
DARK = Look(
    paper="#14181f",
    panel="#1c222b",
    ink="#e8ecf2",
    muted="#9ba6b6",
    rule="#353e4c",
    grid="#232a35",
    accent="#56b4e9",
    land="#34445c",
    alarm="#ff8a80",
    caution="#f0b95c",
    series=(
        *("#3ea2e5", "#f47b32", "#1fc495", "#e191bd", "#f0c24b", "#a5dcfb", "#a98be0", "#bfa06a"),
        *("#ff6b7a", "#5fb3a8", "#b5d334", "#ff5cb8", "#7f8cff", "#b0b0b0", "#2ee6f0", "#ffc9a3"),
    ),
)


THEMES = {"system": tr_lazy("System"), "light": tr_lazy("Light"), "dark": tr_lazy("Dark")}


def look_of(theme: str) -> Look:
    system_is_dark = QApplication.styleHints().colorScheme() == Qt.ColorScheme.Dark
    return DARK if theme == "dark" or (theme == "system" and system_is_dark) else LIGHT


def with_chinese_face(font: QFont) -> QFont:
    """Return the font with a Chinese face behind it, where Qt might choose a Japanese one."""
    backed = QFont(font)
    backed.setFamilies([QFontInfo(font).family(), CHINESE_FACE])
    return backed


@cache
def _font(pixels: int, bold: bool) -> QFont:
    font = with_chinese_face(QApplication.font())
    font.setPixelSize(pixels)
    font.setBold(bold)
    return font


def mix(first: str, second: str, share: float) -> QColor:
    """Return the colour that lies `share` of the way from the first to the second."""
    a, b = QColor(first), QColor(second)
    channels = ((a.redF(), b.redF()), (a.greenF(), b.greenF()), (a.blueF(), b.blueF()))
    return QColor.fromRgbF(*(old + share * (new - old) for old, new in channels))


def _brightness(colour: QColor) -> float:
    """Return WCAG's luminance with its flare. The contrast of two colours is the ratio of these."""
    channels = (colour.redF(), colour.greenF(), colour.blueF())
    r, g, b = (c / 12.92 if c <= 0.04045 else ((c + 0.055) / 1.055) ** 2.4 for c in channels)
    return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05


@cache
def _legible(colour: str, ground: str) -> QColor:
    behind = _brightness(QColor(ground))
    utmost = "black" if behind / 0.05 > 1.05 / behind else "white"
    shades = (mix(colour, utmost, share / 25) for share in range(25))
    fine = (s for s in shades if not 1 / _LEGIBLE < _brightness(s) / behind < _LEGIBLE)
    return next(fine, QColor(utmost))


@cache
def style_sheet(look: Look) -> str:
    sizes = {"text": TEXT_SIZE, "small": 12, "large": TITLE_SIZE, "field": 64, "long": 88}
    return Template((RESOURCES / "style.qss").read_text("utf-8")).substitute(
        asdict(look),
        **{name: f"{round(size * look.scale)}px" for name, size in sizes.items()},
        tabs=f"{round(TEXT_SIZE * min(look.scale, look.scale**0.6))}px",
        tint=mix(look.paper, look.accent, 0.13).name(),
        icons=RESOURCES.as_posix(),
    )


@cache
def tinted(colour: str) -> str:
    """Return a style sheet that gives the controls of one run its colour."""
    return Template((RESOURCES / "run.qss").read_text("utf-8")).substitute(colour=colour)


def palette(look: Look) -> QPalette:
    colours, role = QPalette(QColor(look.panel), QColor(look.panel)), QPalette.ColorRole
    for roles, colour in (
        ((role.Base, role.HighlightedText), look.paper),
        ((role.Text, role.WindowText, role.ButtonText), look.ink),
        ((role.PlaceholderText,), look.muted),
        ((role.Highlight, role.Link), look.accent),
    ):
        for each in roles:
            colours.setColor(each, QColor(colour))
    return colours


@cache
def icon(name: str, colour: str = "") -> QIcon:
    """Return the drawing of this name in `resources`, in a colour."""
    drawing = (RESOURCES / f"{name}.svg").read_text("utf-8").replace("currentColor", colour)
    return QIcon(QPixmap.fromImage(QImage.fromData(QByteArray(drawing.encode()))))
