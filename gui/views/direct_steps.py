"""Walks through a direct method, with its matrices on show and the zeros appearing."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from PySide6.QtCore import QRectF
from typing_extensions import override

from descent_lab.core.basics.arrays import Array, dense
from descent_lab.core.basics.language import tr, tr_lazy
from descent_lab.core.basics.notation import number, without_rounding
from descent_lab.core.exact.walkthrough import (
    DIGITS,
    MAX_COLUMNS,
    MAX_ROWS,
    WALKTHROUGHS,
    Display,
    MethodStage,
)
from descent_lab.core.problems.problem import required
from descent_lab.gui.model.session import Session
from descent_lab.gui.plotting.layer import Layer
from descent_lab.gui.plotting.plot import Plot
from descent_lab.gui.style.look import mix
from descent_lab.gui.views.panel import Panel
from descent_lab.gui.views.phases import draw_phase_title, draw_working, largest_type, phase_buttons

_MEASURED_AT = 40
_ROW, _HEADING, _PADDING, _GAP, _LEAST_COLUMN = 1.6, 1.7, 1.0, 1.6, 1.6
"""These lengths are in ems."""


class _Grid(NamedTuple):
    """A grid holds the text of a matrix, and where its columns begin and end, in ems."""

    display: Display
    texts: list[list[str]]
    edges: Array


def _grid(layer: Layer, display: Display, is_by_hand: bool) -> _Grid:
    entries = display.entries
    if is_by_hand or layer.look.is_projected:
        entries = without_rounding(entries, np.fmax.reduce(abs(entries)))
    texts = [["·" if np.isnan(v) else number(v, DIGITS) for v in row] for row in entries]
    em = layer.look.font(_MEASURED_AT).pixelSize()
    widths = np.max([[layer.text_width(text, _MEASURED_AT) for text in row] for row in texts], 0)
    return _Grid(
        display, texts, np.cumsum([0, *(np.maximum(widths / em, _LEAST_COLUMN) + _PADDING)])
    )


def draw_matrices(
    layer: Layer, area: QRectF, displays: Sequence[Display], size: float, is_by_hand: bool = False
) -> None:
    """Draw them in a row, in type of at most this plain size. By hand, rounding leaves 0."""
    grids = [_grid(layer, display, is_by_hand) for display in displays]
    width = sum(grid.edges[-1] for grid in grids) + _GAP * (len(grids) - 1)
    height = _HEADING + _ROW * max(len(grid.texts) for grid in grids)
    em = min(size * layer.look.scale, (area.width() - 4) / width, (area.height() - 2) / height)
    left = area.center().x() - em * width / 2
    top = area.center().y() + em * (_HEADING - height / 2)
    for grid in grids:
        _draw_grid(layer, grid, left, top, em)
        left += em * (grid.edges[-1] + _GAP)


def _draw_grid(layer: Layer, grid: _Grid, left: float, top: float, em: float) -> None:
    look, display, size = layer.look, grid.display, em / layer.look.scale
    xs, ys = left + em * grid.edges, top + em * _ROW * np.arange(len(grid.texts) + 1)
    for row, column in np.argwhere(display.lit):
        tone = look.colour(1) if display.cleared[row, column] else look.accent
        cell = (xs[column], xs[column + 1] + 0.5), (ys[row], ys[row + 1] + 0.5)
        layer.box(*cell, mix(look.paper, tone, 0.14))
    for (row, column), is_cleared in np.ndenumerate(display.cleared):
        x, y = xs[column : column + 2].mean(), ys[row : row + 2].mean()
        colour = look.colour(1) if is_cleared else look.ink
        layer.text(grid.texts[row][column], x, y, colour, size=size, bold=bool(is_cleared))
    for side, serif in ((xs[0], 0.3 * em), (xs[-1], -0.3 * em)):
        layer.line([side + serif, side, side, side + serif], ys[[0, 0, -1, -1]], look.ink, 1.3)
    if display.is_augmented:
        layer.line(xs[[-2, -2]], ys[[0, -1]], look.muted, 1)
    layer.text(display.name, (xs[0] + xs[-1]) / 2, top - 0.2 * em, look.muted, (0.5, 1), size)


_METHOD, _STAGE, _CORNER = "direct-method", "direct-stage", "direct-corner"
_CORNER_ROWS, _CORNER_COLUMNS = 5, 3


class StagePlot(Plot):
    """Shows the matrices at one stage of a method, over the stage's working."""

    follows_step = False

    @property
    def method(self) -> str:
        """Return the key in `WALKTHROUGHS` of the method on show."""
        return self.view_state.chosen(_METHOD, WALKTHROUGHS)

    @property
    def fits(self) -> bool:
        """Tell whether the whole of A can be walked through."""
        m, n = required(self.view_state.problem.system).a.shape
        return bool(n <= m <= MAX_ROWS and n <= MAX_COLUMNS)

    def stages(self) -> list[MethodStage]:
        """Return the method's stages, on A or on its corner. There are none if A does not fit."""
        system, walk = required(self.view_state.problem.system), WALKTHROUGHS[self.method]
        if self.fits:
            return walk.stages(dense(system.a), system.b, system.exact.x)
        if not self.view_state.is_on(_CORNER):
            return []
        b = system.b[:_CORNER_ROWS]
        corner: Any = np.s_[: len(b), : min(_CORNER_COLUMNS, len(b))]
        return walk.stages(dense(system.a[corner]), b)

    def index_among(self, stages: list[MethodStage]) -> int:
        """Return the place of the stage on show. Another method begins at its first."""
        places = [f"{self.method}:{index}" for index in range(len(stages))]
        return places.index(self.view_state.chosen(_STAGE, places)) if places else 0

    @override
    def placeholder_text(self) -> str:
        if self.fits or self.view_state.is_on(_CORNER):
            return ""
        m, n = required(self.view_state.problem.system).a.shape
        return tr(
            "A is {rows:,} × {columns:,}. Its numbers can be shown for up to {most_rows} rows and "
            "{most_columns} columns, with at least as many rows as columns. Press Corner of A to "
            "walk through a part of it, or type a small one with File → New A and b. Compare runs "
            "the methods on all of A.",
            rows=m,
            columns=n,
            most_rows=MAX_ROWS,
            most_columns=MAX_COLUMNS,
        )

    @override
    def draw_still(self, layer: Layer) -> None:
        stages, look = self.stages(), layer.look
        stage = stages[index := self.index_among(stages)]
        title = stage.title
        if layer is not self.still:  # a figure has no list to name the method
            title = tr("{method}: {stage}", method=WALKTHROUGHS[self.method].title, stage=title)
        is_lesson = bool(self.view_state.result.experiment.stages)  # which has its own counter
        place = None if is_lesson else (index, len(stages))
        rest = draw_phase_title(layer, layer.frame.rect, title, place)
        working = QRectF(rest)
        working.setTop(rest.bottom() - min(0.24 * rest.height(), 84 * look.scale))
        above = rest.adjusted(0, 0, 0, -working.height())
        draw_matrices(layer, above, stage.displays, largest_type(layer, 34), is_lesson)
        draw_working(
            layer, working, stage.lines, 22, look.caution if stage.has_failed else look.ink
        )


class DirectStepsView(Panel):
    name, title = "direct-steps", tr_lazy("Direct methods, step by step")
    has_phases = True
    stands_alone = True

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.plot = StagePlot(self.view_state, tr("A direct method, one operation at a time"))
        titles = {name: str(walk.title) for name, walk in WALKTHROUGHS.items()}
        self.methods = self.chooser(_METHOD, tr("The method to follow"), lambda: titles, "heading")
        tip = tr("Walk through the first few rows and columns of A, as a problem of their own.")
        corner = self.toggle(_CORNER, tr("Corner of A"), tip)
        self.show_if(corner, lambda: not self.plot.fits)
        self.lay_out({self.plot: 1}, [corner, *phase_buttons(self)], lead=self.methods)

    @override
    def caption(self) -> str:
        if self.plot.fits or not self.view_state.is_on(_CORNER):
            return ""
        return tr("This is a corner of A, so its x is not the problem's.")

    @property
    @override
    def phase_index(self) -> int:
        return self.plot.index_among(self.plot.stages())

    @override
    def advance(self, steps: int) -> None:
        """Go through the method's stages, and from its last on to the next method."""
        names, stages = list(WALKTHROUGHS), self.plot.stages()
        place, index = names.index(self.plot.method), self.plot.index_among(stages) + steps
        if not 0 <= index < len(stages):
            if not (stages and 0 <= place + steps < len(names)):
                return
            self.view_state.choose(_METHOD, names[place + steps])
            index = 0 if steps > 0 else len(self.plot.stages()) - 1
        self.view_state.choose(_STAGE, f"{self.plot.method}:{index}")
