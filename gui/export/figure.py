"""Views laid out as one figure for print, with a title and a legend."""

from collections import defaultdict

from PySide6.QtCore import QRectF, QSize, Qt
from PySide6.QtGui import QColor, QFontMetricsF, QImage, QPainter

from descent_lab.core.basics.progress import Progress
from descent_lab.core.experiment.rules import describe_all
from descent_lab.gui.plotting.canvas import Canvas, Layer
from descent_lab.gui.plotting.legend import Legend
from descent_lab.gui.plotting.plot import Plot
from descent_lab.gui.style.look import LIGHT
from descent_lab.gui.views.panel import Panel

_MARGIN, _TITLE, _HEADING, _GAP = 16, 28, 22, 18
_ALONE, _TOGETHER = QSize(760, 470), QSize(1060, 560)


class Figure:
    """One panel alone, or the first beside a column of the others."""

    def __init__(
        self,
        panels: list[Panel],
        size: QSize | None = None,
        titled: bool = True,
        settings: bool = True,
    ) -> None:
        self.panels, self.view_state = panels, panels[0].view_state
        self._top = _MARGIN + _TITLE * titled
        natural, self._settings = _ALONE if len(panels) == 1 else _TOGETHER, settings
        width = size.width() - 2 * _MARGIN if size else natural.width()
        self._legend = Legend.of(self.view_state.result, LIGHT, width, settings)
        self._layers: dict[Plot, dict[str, Layer]] = defaultdict(dict)
        height = self._top + _GAP // 2 + round(self._legend.height) + _MARGIN
        self._body = QSize(width, size.height() - height) if size else natural
        self.size = self._body + QSize(2 * _MARGIN, height)

    def prepare(self, progress: Progress) -> None:
        """Wait for all that its plots have to work out."""
        for panel in self.panels:
            panel.prepare_for_export()
        self.view_state.jobs.wait(progress)

    def image(self, density: float, again: bool = False) -> QImage:
        """With `again`, it keeps what stands still for the next frame."""
        image = QImage(self.size * density, QImage.Format.Format_RGB32)
        image.setDevicePixelRatio(density)
        with QPainter(image) as painter:
            self.draw(painter, again)
        image.setDevicePixelRatio(1)
        return image

    def draw(self, painter: QPainter, again: bool = False) -> None:
        """Draw the whole figure, over `size`."""
        view_state, whole = self.view_state, QRectF(0, 0, self.size.width(), self.size.height())
        canvas = Canvas.plain(painter, LIGHT, whole)
        painter.fillRect(whole, QColor(LIGHT.paper))
        body = QRectF(_MARGIN, self._top, self._body.width(), self._body.height())
        if self._top > _MARGIN:
            counter = f"step {view_state.step:,} of {view_state.steps:,}"
            if self._settings and any(
                entry.run.rules is None for entry in view_state.result.entries
            ):
                counter = f"until {describe_all(view_state.result.experiment.rules)}  ·  {counter}"
            taken = canvas.text(counter, body.right(), _MARGIN + 2, LIGHT.muted, (1, 0))
            room = QRectF(_MARGIN, _MARGIN, taken.left() - _MARGIN - _GAP, _TITLE)
            _write(canvas, view_state.result.experiment.title, room, 15, bold=True)
        others = self.panels[1:]
        if others:
            left, right = _split(body, [56, 44], across=True)
            areas = [left, *_split(right, [1] * len(others), across=False, gap=0)]
        for panel, area in zip(self.panels, areas if others else [body], strict=True):
            self._draw_panel(canvas, panel, area, again)
        below = QRectF(body.left(), body.bottom() + _GAP / 2, body.width(), self._legend.height)
        self._legend.draw(painter, below)

    def _draw_panel(self, canvas: Canvas, panel: Panel, area: QRectF, again: bool) -> None:
        taken = _write(canvas, str(panel.title), area, 13, bold=True)
        _write(canvas, panel.caption(), area.adjusted(taken.width() + 10, 1, 0, 0), 12)
        area = area.adjusted(0, _HEADING, 0, 0)
        parts = _split(area, list(panel.plots.values()), panel.side_by_side, gap=4)
        for plot, part in zip(panel.plots, parts, strict=True):
            with canvas.within():
                canvas.painter.translate(part.topLeft())
                bounds = QRectF(0, 0, part.width(), part.height())
                plot.draw(canvas.painter, bounds, LIGHT, self._layers[plot] if again else None)


def _write(canvas: Canvas, words: str, area: QRectF, size: int, bold: bool = False) -> QRectF:
    metrics = QFontMetricsF(LIGHT.font(size, bold))
    words = metrics.elidedText(" ".join(words.split()), Qt.TextElideMode.ElideRight, area.width())
    colour = LIGHT.ink if bold else LIGHT.muted
    return canvas.text(words, area.left(), area.top(), colour, (0, 0), size, bold)


def _split(area: QRectF, shares: list[int], across: bool, gap: int = _GAP) -> list[QRectF]:
    """In whole pixels, so that lines stay sharp."""
    x, y, parts = area.left(), area.top(), []
    room = (area.width() if across else area.height()) - gap * (len(shares) - 1)
    for share in shares:
        side = room * share // sum(shares)
        parts.append(
            QRectF(x, y, side, area.height()) if across else QRectF(x, y, area.width(), side)
        )
        x, y = (x + side + gap, y) if across else (x, y + side + gap)
    return parts
