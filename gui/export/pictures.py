"""A figure as a PNG, SVG, PDF or GIF file."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from PySide6.QtCore import QBuffer, QMarginsF, QRect, QSizeF
from PySide6.QtGui import QImage, QPageSize, QPainter, QPdfWriter

from descent_lab.core.basics.atomic import replacing
from descent_lab.core.basics.progress import Progress
from descent_lab.gui.export.figure import Figure
from descent_lab.gui.model.playback import DURATION, LOG_STEPS, SLOWEST

DPI = 96
PRINT_DENSITY = 3
"""Pixels of a PNG to each unit of the figure."""
MAX_FRAMES = 90
_LAST_FRAME_MS = 2000
_SVG_FAMILIES = b"font-family=\"'\\1', Arial, 'DejaVu Sans', sans-serif\""
"""Qt names this computer's font alone, and a viewer that lacks it would fall back on a serif."""


@contextmanager
def written_to(path: Path) -> Iterator[QBuffer]:
    """Qt's writers keep quiet about a full disk, so they write to memory and Python to the file."""
    buffer = QBuffer()
    buffer.open(QBuffer.OpenModeFlag.WriteOnly)
    yield buffer
    with replacing(path) as draft:
        draft.write_bytes(buffer.data().data())


def pdf_writer(buffer: QBuffer, page: QPageSize, title: str) -> QPdfWriter:
    writer = QPdfWriter(buffer)
    writer.setResolution(DPI)
    writer.setPageSize(page)
    writer.setPageMargins(QMarginsF())
    writer.setTitle(title)
    writer.setCreator("Descent Lab")
    return writer


def write_picture(figure: Figure, path: Path, progress: Progress) -> None:
    figure.prepare(progress)
    progress(f"Drawing {path.name}", None)
    _WRITERS[path.suffix.lower()](figure, path, progress)


def _write_png(figure: Figure, path: Path, progress: Progress) -> None:
    from PIL import Image

    image = Image.fromarray(_pixels(figure.image(PRINT_DENSITY)))

    def save(progress: Progress) -> None:
        with replacing(path) as draft:
            image.save(draft, "PNG", dpi=(DPI * PRINT_DENSITY,) * 2, compress_level=3)
            progress(f"Writing {path.name}", 1)

    figure.view_state.jobs.finish(save, progress)


def _write_svg(figure: Figure, path: Path, progress: Progress) -> None:
    from PySide6.QtSvg import QSvgGenerator

    with written_to(path) as buffer:
        drawing = QSvgGenerator(QSvgGenerator.SvgVersion.Svg11)  # the first that can clip
        drawing.setOutputDevice(buffer)
        drawing.setResolution(DPI)
        drawing.setSize(figure.size)
        drawing.setViewBox(QRect(0, 0, figure.size.width(), figure.size.height()))
        drawing.setTitle("Descent Lab")
        drawing.setDescription(", ".join(str(panel.title) for panel in figure.panels))
        with QPainter(drawing) as painter:
            figure.draw(painter)
        buffer.close()
        buffer.setData(re.sub(rb'font-family="([^"]*)"', _SVG_FAMILIES, buffer.data().data()))


def _write_pdf(figure: Figure, path: Path, progress: Progress) -> None:
    exactly = QPageSize.SizeMatchPolicy.ExactMatch
    page = QPageSize(QSizeF(figure.size) / DPI, QPageSize.Unit.Inch, "", exactly)
    with written_to(path) as buffer:
        writer = pdf_writer(buffer, page, figure.view_state.result.experiment.title)
        with QPainter(writer) as painter:
            figure.draw(painter)


def _write_gif(figure: Figure, path: Path, progress: Progress) -> None:
    from PIL import Image

    view_state, was = figure.view_state, figure.view_state.position
    positions, frames = _frame_positions(view_state.steps, LOG_STEPS in view_state.switches), []
    try:
        for done, position in enumerate(positions):
            progress("Drawing the frames", done / len(positions))
            view_state.move(position)
            frame = Image.fromarray(_pixels(figure.image(1, again=True)))
            frames.append(frame.quantize(255, Image.Quantize.FASTOCTREE))
    finally:
        view_state.move(was)
    pause = max(40, round(100 * min(DURATION, view_state.steps / SLOWEST) / len(frames)) * 10)

    def save(progress: Progress) -> None:
        pauses = [pause] * (len(frames) - 1) + [_LAST_FRAME_MS]
        with replacing(path) as draft:
            progress(f"Writing {path.name}", None)
            frames[0].save(
                draft, "GIF", save_all=True, append_images=frames[1:], duration=pauses, loop=0
            )
            progress(f"Writing {path.name}", 1)

    view_state.jobs.finish(save, progress)


def _frame_positions(steps: int, logarithmic: bool) -> list[float]:
    """A short run glides, and lands on every step."""
    if steps <= MAX_FRAMES:
        per_step = min(12, MAX_FRAMES // max(steps, 1))
        return [frame / per_step for frame in range(steps * per_step + 1)]
    spaced = (
        np.geomspace(1, steps + 1, MAX_FRAMES) - 1
        if logarithmic
        else np.linspace(0, steps, MAX_FRAMES)
    )
    return [float(step) for step in np.unique(spaced.round())]


def _pixels(image: QImage) -> np.ndarray[tuple[int, ...], np.dtype[np.uint8]]:
    rgb = image.convertToFormat(QImage.Format.Format_RGB888)
    lines = np.frombuffer(rgb.constBits(), np.uint8).reshape(rgb.height(), -1)
    return lines[:, : 3 * rgb.width()].reshape(rgb.height(), -1, 3).copy()


_WRITERS = {".png": _write_png, ".svg": _write_svg, ".pdf": _write_pdf, ".gif": _write_gif}
