"""Writes a figure as a PNG, SVG, PDF or GIF file."""

import re
import unicodedata
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image
from PySide6.QtCore import QBuffer, QMarginsF, QRectF
from PySide6.QtGui import QFont, QImage, QPageSize, QPainter, QPdfWriter, QRawFont

from descent_lab.core.basics.atomic import replacing
from descent_lab.core.basics.errors import Progress
from descent_lab.core.basics.language import tr
from descent_lab.core.basics.printable import printable
from descent_lab.gui.export.figure import DPI, Print
from descent_lab.gui.model.playback import DURATION, LOG_STEPS, SLOWEST
from descent_lab.gui.style.look import CHINESE_FACE

_CHARACTER_MAP = re.compile(rb"(?<=beginbfrange\n)[<>\[\]0-9A-F\s]+(?=endbfrange)")
_CHARACTERS, _CODE = re.compile(rb"\[[^\]]*\]"), re.compile(rb"[0-9A-F]{4}")
_RADICALS, _IDEOGRAPHS = range(0x2E80, 0x2FE0), range(0x4E00, 0xA000)


@contextmanager
def _written_to(path: Path, mend: Callable[[bytes], bytes]) -> Iterator[QBuffer]:
    """Give Qt a buffer, and then write that to the file: Qt keeps quiet about a full disk."""
    buffer = QBuffer()
    buffer.open(QBuffer.OpenModeFlag.WriteOnly)
    yield buffer
    with replacing(path) as draft:
        draft.write_bytes(mend(bytes(buffer.data().data())))


@contextmanager
def pdf_pages(path: Path, page: QPageSize, title: str) -> Iterator[tuple[QPdfWriter, QPainter]]:
    """Give a writer and a painter of pages of this size with no margins, and then save them."""
    with _written_to(path, partial(_CHARACTER_MAP.sub, _mended)) as buffer:
        writer = QPdfWriter(buffer)
        writer.setResolution(DPI)
        writer.setPageSize(page)
        writer.setPageMargins(QMarginsF())
        writer.setTitle(title)
        writer.setCreator("Descent Lab")
        with QPainter(writer) as painter:
            yield writer, painter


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


PRINT_DENSITY = 300 / DPI
"""A PNG has this many pixels to each unit of the figure, for the 300 dpi that journals ask."""
MAX_FRAMES = 90
_LAST_FRAME_MS = 2000
_SVG_FALLBACKS = "Arial, 'DejaVu Sans', sans-serif"
"""Qt names this computer's fonts alone, and a viewer that lacks them would fall back on a serif."""


def write_picture(printed: Print, path: Path, progress: Progress) -> None:
    """Write the figure in the kind of file that the path's suffix names."""
    with printed.axes_chosen():
        printed.figure.prepare(progress)
        progress(tr("Drawing {name}", name=path.name), None)
        _WRITERS[path.suffix.lower()](printed, path, progress)


def _write_png(printed: Print, path: Path, progress: Progress) -> None:
    image, dpi = _for_pillow(printed.image(PRINT_DENSITY)), DPI * PRINT_DENSITY
    save = partial(_save, image, path, dpi=(dpi, dpi), compress_level=3)
    printed.view_state.jobs.finish(save, progress)


def _write_svg(printed: Print, path: Path, progress: Progress) -> None:
    from PySide6.QtSvg import QSvgGenerator

    with _written_to(path, _mended_svg) as buffer:
        drawing = QSvgGenerator(QSvgGenerator.SvgVersion.Svg11)  # the first that can clip
        drawing.setOutputDevice(buffer)
        drawing.setResolution(DPI)
        drawing.setSize(printed.size.toSize())
        drawing.setViewBox(QRectF(0, 0, printed.size.width(), printed.size.height()))
        drawing.setTitle("Descent Lab")
        drawing.setDescription(", ".join(str(panel.title) for panel in printed.figure.panels))
        with QPainter(drawing) as painter:
            printed.draw(painter)


def _mended_svg(content: bytes) -> bytes:
    markup = re.sub(r'font-family="([^"]*)"', _with_fallbacks, content.decode(errors="replace"))
    # Qt copies control characters from the user's names, which XML forbids.
    return printable(markup).encode()


def _with_fallbacks(attribute: re.Match[str]) -> str:
    """Quote each of the families that Qt has joined with commas, and add the fallbacks."""
    quoted = ", ".join(f"'{family}'" for family in attribute[1].split(","))
    return f'font-family="{quoted}, {_SVG_FALLBACKS}"'


def _write_pdf(printed: Print, path: Path, progress: Progress) -> None:
    exactly = QPageSize.SizeMatchPolicy.ExactMatch
    page = QPageSize(printed.size / DPI, QPageSize.Unit.Inch, "", exactly)
    with pdf_pages(path, page, printed.view_state.result.experiment.shown_title) as (_, painter):
        printed.draw(painter)


def _write_gif(printed: Print, path: Path, progress: Progress) -> None:
    view_state, was = printed.view_state, printed.view_state.position
    positions, frames = _frame_positions(view_state.steps, LOG_STEPS in view_state.switches), []
    try:
        for done, position in enumerate(positions):
            progress(tr("Drawing the frames"), done / len(positions))
            view_state.move(position)
            frame = _for_pillow(printed.image(1, again=True))
            frames.append(frame.quantize(255, Image.Quantize.FASTOCTREE))
    finally:
        view_state.move(was)
    pause = max(40, round(100 * min(DURATION, view_state.steps / SLOWEST) / len(frames)) * 10)
    first, *later = frames
    pauses = [pause] * len(later) + [_LAST_FRAME_MS]
    save = partial(_save, first, path, save_all=True, append_images=later, duration=pauses, loop=0)
    view_state.jobs.finish(save, progress)


def _frame_positions(steps: int, logarithmic: bool) -> list[float]:
    """Return the step of each frame. A short run glides, and lands on every step."""
    if steps <= MAX_FRAMES:
        per_step = min(12, MAX_FRAMES // max(steps, 1))
        return [frame / per_step for frame in range(steps * per_step + 1)]
    spaced = (np.geomspace if logarithmic else np.linspace)(1, steps + 1, MAX_FRAMES) - 1
    return [float(step) for step in np.unique(spaced.round())]


def _for_pillow(image: QImage) -> Image.Image:
    rgb = image.convertToFormat(QImage.Format.Format_RGB888)
    size, content = (rgb.width(), rgb.height()), bytes(rgb.constBits())
    return Image.frombytes("RGB", size, content, "raw", "RGB", rgb.bytesPerLine())


def _save(image: Image.Image, path: Path, progress: Progress, **options: Any) -> None:
    with replacing(path) as draft:
        progress(tr("Writing {name}", name=path.name), None)
        image.save(draft, path.suffix[1:], **options)
        progress(tr("Writing {name}", name=path.name), 1)  # the last chance to spare the old file


_WRITERS = {".png": _write_png, ".svg": _write_svg, ".pdf": _write_pdf, ".gif": _write_gif}
