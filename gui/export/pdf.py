"""Writes PDF files whose text can be searched and copied."""

import re
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path

from PySide6.QtCore import QBuffer, QMarginsF
from PySide6.QtGui import QFont, QPageSize, QPainter, QPdfWriter, QRawFont

from descent_lab.core.basics.atomic import replacing
from descent_lab.gui.export.printing import DPI
from descent_lab.gui.style.look import CHINESE_FACE

_CHARACTER_MAP = re.compile(rb"(?<=beginbfrange\n)[<>\[\]0-9A-F\s]+(?=endbfrange)")
_CHARACTERS, _CODE = re.compile(rb"\[[^\]]*\]"), re.compile(rb"[0-9A-F]{4}")
_RADICALS, _IDEOGRAPHS = range(0x2E80, 0x2FE0), range(0x4E00, 0xA000)


@contextmanager
def written_to(path: Path) -> Iterator[QBuffer]:
    """Give Qt a buffer, and then write that to the file: Qt keeps quiet about a full disk."""
    buffer = QBuffer()
    buffer.open(QBuffer.OpenModeFlag.WriteOnly)
    yield buffer
    with replacing(path) as draft:
        draft.write_bytes(buffer.data().data())


@contextmanager
def pdf_pages(path: Path, page: QPageSize, title: str) -> Iterator[tuple[QPdfWriter, QPainter]]:
    """Give a writer and a painter of pages of this size with no margins, and then save them."""
    with written_to(path) as buffer:
        writer = QPdfWriter(buffer)
        writer.setResolution(DPI)
        writer.setPageSize(page)
        writer.setPageMargins(QMarginsF())
        writer.setTitle(title)
        writer.setCreator("Descent Lab")
        with QPainter(writer) as painter:
            yield writer, painter
        buffer.close()
        buffer.setData(_CHARACTER_MAP.sub(_mended, bytes(buffer.data().data())))


def _mended(table: re.Match[bytes]) -> bytes:
    """Mend a font's map from glyphs to characters, keeping its length and so every offset.

    Where characters share a glyph Qt names the lowest, which is the radical ⼩ for the word 小.
    """

    def meant(code: re.Match[bytes]) -> bytes:
        character = chr(int(code[0], 16))
        if character == "\t":
            character = " "
        elif ord(character) in _RADICALS:
            character = _ideographs().get(character, character)
        return b"%04X" % ord(character)

    return _CHARACTERS.sub(lambda codes: _CODE.sub(meant, codes[0]), table[0])


@cache
def _ideographs() -> dict[str, str]:
    """Return the ideograph that each radical shares a glyph with, or else decomposes to."""
    face = QRawFont.fromFont(QFont(CHINESE_FACE))

    def glyphs(codes: range) -> dict[str, int]:
        characters = "".join(map(chr, codes))
        return dict(zip(characters, face.glyphIndexesForString(characters), strict=False))

    by_glyph = {glyph: each for each, glyph in glyphs(_IDEOGRAPHS).items() if glyph}
    return {
        radical: by_glyph.get(glyph) or unicodedata.normalize("NFKC", radical)
        for radical, glyph in glyphs(_RADICALS).items()
    }
