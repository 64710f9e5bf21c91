"""Writes a figure as a PNG, SVG, PDF or GIF file."""

import re
from pathlib import Path

import numpy as np
from PySide6.QtCore import QRectF
from PySide6.QtGui import QImage, QPageSize, QPainter

from descent_lab.core.basics.atomic import replacing
from descent_lab.core.basics.language import tr
from descent_lab.core.basics.printable import printable
from descent_lab.core.basics.progress import Progress
from descent_lab.gui.export.pdf import pdf_pages, written_to
from descent_lab.gui.export.printing import DPI, Print
from descent_lab.gui.model.playback import DURATION, LOG_STEPS, SLOWEST

PRINT_DENSITY = 3
"""A PNG has this many pixels to each unit of the figure."""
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
    from PIL import Image

    image = Image.fromarray(_pixels(printed.image(PRINT_DENSITY)))

    def save(progress: Progress) -> None:
        with replacing(path) as draft:
            image.save(draft, "PNG", dpi=(DPI * PRINT_DENSITY,) * 2, compress_level=3)
            progress(tr("Writing {name}", name=path.name), 1)

    printed.view_state.jobs.finish(save, progress)


def _write_svg(printed: Print, path: Path, progress: Progress) -> None:
    from PySide6.QtSvg import QSvgGenerator

    with written_to(path) as buffer:
        drawing = QSvgGenerator(QSvgGenerator.SvgVersion.Svg11)  # the first that can clip
        drawing.setOutputDevice(buffer)
        drawing.setResolution(DPI)
        drawing.setSize(printed.size.toSize())
        drawing.setViewBox(QRectF(0, 0, printed.size.width(), printed.size.height()))
        drawing.setTitle("Descent Lab")
        drawing.setDescription(", ".join(str(panel.title) for panel in printed.figure.panels))
        with QPainter(drawing) as painter:
            printed.draw(painter)
        buffer.close()
        markup = bytes(buffer.data().data()).decode(errors="replace")
        markup = re.sub(r'font-family="([^"]*)"', _with_fallbacks, markup)
        # Qt copies control characters from the user's names, which XML forbids.
        buffer.setData(printable(markup).encode())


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
    from PIL import Image

    view_state, was = printed.view_state, printed.view_state.position
    positions, frames = _frame_positions(view_state.steps, LOG_STEPS in view_state.switches), []
    try:
        for done, position in enumerate(positions):
            progress(tr("Drawing the frames"), done / len(positions))
            view_state.move(position)
            frame = Image.fromarray(_pixels(printed.image(1, again=True)))
            frames.append(frame.quantize(255, Image.Quantize.FASTOCTREE))
    finally:
        view_state.move(was)
    pause = max(40, round(100 * min(DURATION, view_state.steps / SLOWEST) / len(frames)) * 10)

    def save(progress: Progress) -> None:
        pauses = [pause] * (len(frames) - 1) + [_LAST_FRAME_MS]
        with replacing(path) as draft:
            progress(tr("Writing {name}", name=path.name), None)
            frames[0].save(
                draft, "GIF", save_all=True, append_images=frames[1:], duration=pauses, loop=0
            )
            progress(tr("Writing {name}", name=path.name), 1)

    view_state.jobs.finish(save, progress)


def _frame_positions(steps: int, logarithmic: bool) -> list[float]:
    """Return the step of each frame. A short run glides, and lands on every step."""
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
