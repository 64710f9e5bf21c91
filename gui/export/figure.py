"""Lays views out as one figure for print, with a title and a legend."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from itertools import accumulate

from PySide6.QtCore import QRectF, QSize, QSizeF, Qt
from PySide6.QtGui import QColor, QFontMetricsF, QImage, QPainter

from descent_lab.core.basics.errors import InputError, Progress
from descent_lab.core.basics.language import tr
from descent_lab.core.basics.notation import number
from descent_lab.core.experiment.figure_format import PLAIN_FONT_SIZE, FigureFormat
from descent_lab.core.experiment.rules import describe_all
from descent_lab.gui.model.playback import LOG_STEPS
from descent_lab.gui.plotting.chart import TICK_SIZE
from descent_lab.gui.plotting.legend import Legend
from descent_lab.gui.style.look import LIGHT
from descent_lab.gui.views.convergence import MeasurePanel
from descent_lab.gui.views.fit_plot import LOG_X, LOG_Y
from descent_lab.gui.views.panel import Panel

_MARGIN, _TITLE, _HEADING, _GAP, _SHARED_AXIS = 10, 28, 22, 18, 30
_LEAST_RESIDUALS = 50
"""A lower plot has no room for the name of its axis."""
_ALONE, _TOGETHER = QSize(760, 470), QSize(1060, 560)
"""The usual room for the plots, of one panel and of several."""
_OF_PLOTS = replace(LIGHT, scale=12 / TICK_SIZE)
"""Their labels are then as large as the figure's other text, which is the size that was chosen."""
_OF_FITS = replace(_OF_PLOTS, rule=LIGHT.muted)
"""A paper's figure has dark axes."""


class Figure:
    """A figure shows one panel alone, or the first beside a column of the others."""

    def __init__(
        self,
        panels: list[Panel],
        size: QSize | None = None,
        titled: bool = True,
        settings: bool = True,
        labels: tuple[str, str] = ("", ""),
    ) -> None:
        """Take the size of the whole. With `settings` it states the solvers' and the rules."""
        self.panels, self.view_state, self._settings = panels, panels[0].view_state, settings
        self._is_titled, top = titled, _MARGIN + _TITLE if titled else _MARGIN
        self._labels, self._is_fit = labels, len(panels) == 1 and panels[0].is_fit_alone
        usual = _ALONE if len(panels) == 1 else _TOGETHER
        width = size.width() - 2 * _MARGIN if size else usual.width()
        self._legend = Legend.of(self.view_state.result, LIGHT, width, settings)
        if self._is_fit or not any(panel.shows_runs for panel in panels):
            self._legend = Legend(LIGHT, [])
        below = _GAP // 2 + round(self._legend.height) + _MARGIN
        self.trim = top + below
        """This much of the height goes to the title, the legend and the margins."""
        self.size = size or usual + QSize(2 * _MARGIN, top + below)
        self._body = QRectF(
            _MARGIN, top, width, max(self.size.height() - top - below, 4 * _HEADING)
        )

    def prepare(self, progress: Progress) -> None:
        """Wait for all that its plots have to work out."""
        for panel in self.panels:
            panel.prepare_for_export()
        self.view_state.jobs.wait(progress)

    def image(self, density: float, again: bool = False) -> QImage:
        """Return it as pixels. With `again`, it keeps what stands still for the next frame."""
        image = QImage(self.size * density, QImage.Format.Format_RGB32)
        image.setDevicePixelRatio(density)
        with QPainter(image) as painter:
            self.draw(painter, again)
        image.setDevicePixelRatio(1)
        return image

    def draw(self, painter: QPainter, again: bool = False) -> None:
        """Paint it from the painter's origin, as vectors unless it is to be drawn `again`."""
        body, others = self._body, self.panels[1:]
        painter.fillRect(QRectF(0, 0, self.size.width(), self.size.height()), QColor(LIGHT.paper))
        if self._is_titled:
            self._draw_title(painter)
        if self._is_fit:
            self._draw_fit(painter, again)
            return
        areas = [QRectF(body)]
        if others:
            left, right = _split(body, [56, 44], across=True)
            areas = [left, *_split(right, [1] * len(others), across=False, gap=0)]
        for panel, area in zip(self.panels, areas, strict=True):
            # A live plot's heading names its axis. A lone view's bare name is only a title.
            is_named = self._is_titled or others or isinstance(panel, MeasurePanel)
            if is_named or panel.caption():
                _draw_heading(painter, panel, area)
                area.adjust(0, _HEADING, 0, 0)
            labels = self._labels if panel is self.panels[0] else ("", "")
            _draw_plots(painter, panel, area, again, labels)
        below = QRectF(body.left(), body.bottom() + _GAP // 2, body.width(), self._legend.height)
        self._legend.draw(painter, below)

    def _draw_fit(self, painter: QPainter, again: bool) -> None:
        """Put its legend beneath, where a trial shows that no corner is free."""
        panel, body = self.panels[0], self._body
        plot = next(iter(panel.plots))
        _draw_plots(None, panel, body, again, self._labels)
        legend = Legend.flowing(plot.crowded_keys, LIGHT, body.width())
        above = body.adjusted(0, 0, 0, -legend.height)
        plot.is_legend_outside = bool(legend.rows)
        try:
            _draw_plots(painter, panel, above, again, self._labels)
        finally:
            plot.is_legend_outside = False
        top = above.bottom() + _GAP // 2
        legend.draw(painter, QRectF(body.left(), top, body.width(), legend.height))

    def _draw_title(self, painter: QPainter) -> None:
        view_state, experiment = self.view_state, self.view_state.result.experiment
        counter = tr("step {step:,} of {steps:,}", step=view_state.step, steps=view_state.steps)
        if self._settings and any(entry.run.rules is None for entry in view_state.result.entries):
            rules = tr("until {rules}", rules=describe_all(experiment.rules))
            counter = f"{rules}  ·  {counter}"
        counter = "" if self._is_fit else counter
        line = QRectF(_MARGIN, _MARGIN, self._body.width(), _TITLE)
        taken = _write(painter, counter, line.translated(0, 2), align=Qt.AlignmentFlag.AlignRight)
        _write(painter, experiment.shown_title, line.adjusted(0, 0, -taken - _GAP, 0), 15, True)


def _draw_heading(painter: QPainter, panel: Panel, area: QRectF) -> None:
    taken = _write(painter, str(panel.title), area, 13, bold=True)
    _write(painter, panel.caption(), area.adjusted(taken + 10, 1, 0, 0))


def _draw_plots(
    painter: QPainter | None, panel: Panel, area: QRectF, again: bool, labels: tuple[str, str]
) -> None:
    below, look = (_SHARED_AXIS, _OF_FITS) if panel.is_fit_alone else (0, _OF_PLOTS)
    room = area.adjusted(0, 0, 0, -below)
    shares = list(panel.plots.values())
    if below and shares[1:] and room.height() * shares[1] / sum(shares) < _LEAST_RESIDUALS:
        shares = [round(room.height()) - _LEAST_RESIDUALS, _LEAST_RESIDUALS]
    parts = _split(room, shares, panel.side_by_side, gap=4)
    parts[-1].adjust(0, 0, 0, below)
    for place, (plot, part) in enumerate(zip(panel.plots, parts, strict=True)):
        has_first_x = not place or plot in plot.stack()
        plot.labels = (labels[0] if has_first_x else "", "" if place else labels[1])
        plot.export(painter, part, look, is_vector=not again)


def _write(
    painter: QPainter,
    words: str,
    area: QRectF,
    size: int = 12,
    bold: bool = False,
    align: Qt.AlignmentFlag = Qt.AlignmentFlag.AlignLeft,
) -> float:
    """Write as much as fits on one line at the top of an area, and return its width."""
    metrics = QFontMetricsF(font := LIGHT.font(size, bold))
    words = metrics.elidedText(" ".join(words.split()), Qt.TextElideMode.ElideRight, area.width())
    painter.setFont(font)
    painter.setPen(QColor(LIGHT.ink if bold else LIGHT.muted))
    painter.drawText(area, align | Qt.TextFlag.TextDontClip | Qt.TextFlag.TextSingleLine, words)
    return metrics.horizontalAdvance(words)


def _split(area: QRectF, shares: list[int], across: bool, gap: int = _GAP) -> list[QRectF]:
    """Split an area into parts of whole pixels, so that lines stay sharp."""
    room = (area.width() if across else area.height()) - gap * (len(shares) - 1)
    sides = [room * share // sum(shares) for share in shares]
    starts = accumulate(sides[:-1], lambda start, side: start + side + gap, initial=0.0)
    spans = zip(starts, sides, strict=True)
    if across:
        return [QRectF(area.left() + x, area.top(), width, area.height()) for x, width in spans]
    return [QRectF(area.left(), area.top() + y, area.width(), height) for y, height in spans]


DPI = 96
PIXELS_PER_CM = DPI / 2.54
_READABLE_HEIGHT, _READABLE_ALONE, _RESIDUALS_HEIGHT = 125, 190, 95
_LEAST_ALONE, _LEAST_SIDE_BY_SIDE, _LEAST_HEIGHT = 240, 460, 85
"""In a smaller figure, at plain type, the labels would leave no room for the plots."""


class Print:
    """A print is a figure at its size on paper, where everything is scaled with the type."""

    def __init__(self, panels: list[Panel], chosen: FigureFormat) -> None:
        """Lay the panels out, or raise `InputError` if the type is too large for the size."""
        self.scale, self._chosen = chosen.font_size / PLAIN_FONT_SIZE, chosen
        width, height = (cm * PIXELS_PER_CM / self.scale for cm in (chosen.width, chosen.height))
        labels = chosen.x_label.strip(), chosen.y_label.strip()
        lay_out = partial(
            Figure, panels, titled=chosen.title, settings=chosen.settings, labels=labels
        )
        usual = lay_out().size
        shape = usual.width() / usual.height()
        least_width = _LEAST_ALONE if len(panels) == 1 else _LEAST_SIDE_BY_SIDE
        width = width or max(height * shape or usual.width() / self.scale, least_width)
        # A narrow figure's legend takes more rows.
        wide_enough = QSize(round(max(width, least_width)), usual.height())
        trim, stacked = lay_out(wide_enough).trim, len(panels) - 1
        if len(panels) == 1 and panels[0].is_fit_alone and chosen.residuals:
            trim += _RESIDUALS_HEIGHT
        least = QSize(least_width, trim + _LEAST_HEIGHT * max(stacked, 1))
        readable = trim + max(_READABLE_HEIGHT * stacked, _READABLE_ALONE)
        size = QSizeF(width, height or max(width / shape, readable))
        if size.width() < least.width() or size.height() < least.height():
            needed = QSizeF(least) * self.scale / PIXELS_PER_CM
            message = tr(
                "With {points} pt type this figure needs at least {width:.1f} × {height:.1f} cm. "
                "Make it larger, or choose smaller type or fewer plots.",
                points=number(chosen.font_size),
                width=needed.width() + 0.05,
                height=needed.height() + 0.05,
            )
            raise InputError(message)
        self.figure = lay_out(size.toSize())
        self.view_state, self.size = self.figure.view_state, size * self.scale
        """The size is in pixels, at `DPI`."""

    def draw(self, painter: QPainter) -> None:
        """Draw the figure over `size`."""
        painter.scale(self.scale, self.scale)
        self.figure.draw(painter)

    def image(self, density: float, again: bool = False) -> QImage:
        """Return the figure with `density` pixels to each of `size`, as `Figure.image` does."""
        return self.figure.image(density * self.scale, again)

    @contextmanager
    def axes_chosen(self) -> Iterator[None]:
        """Give the plots the format's axes and parts for a while, and then the screen's again."""
        view_state, before, axes = self.view_state, self.view_state.switches, self._chosen.log_axes
        wanted, (across, up) = {}, (axes in ("x", "xy"), axes in ("y", "xy"))
        if axes != "as-shown":
            wanted[LOG_STEPS, False] = across
            for panel in self.figure.panels:
                if isinstance(panel, MeasurePanel):
                    wanted[panel.plot.log_switch()] = up
            if len(self.figure.panels) == 1:
                wanted |= {(LOG_X, False): across, (LOG_Y, False): up}
        flipped = {key[0] for key, is_log in wanted.items() if view_state.is_on(*key) != is_log}
        view_state.print_with(self._chosen, before ^ flipped)
        try:
            yield
        finally:
            view_state.print_with(None, before)
