"""Lays a figure out in its format: the size on paper, the type and the log axes."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

from PySide6.QtCore import QSize, QSizeF
from PySide6.QtGui import QImage, QPainter

from descent_lab.core.basics.errors import InputError
from descent_lab.core.basics.language import tr
from descent_lab.core.basics.notation import number
from descent_lab.core.experiment.figure_format import PLAIN_FONT_SIZE, FigureFormat
from descent_lab.gui.export.figure import Figure
from descent_lab.gui.model.playback import LOG_STEPS
from descent_lab.gui.views.convergence import MeasurePanel
from descent_lab.gui.views.fit_plot import LOG_X, LOG_Y
from descent_lab.gui.views.panel import Panel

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
