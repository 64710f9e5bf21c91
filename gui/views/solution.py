"""Plots the iterate on its way to x*: as components, a signal or an image."""

import math
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QRectF
from typing_extensions import override

from descent_lab.core.analysis.layout import FEWEST_SAMPLES, as_image, layout_of, line_of
from descent_lab.core.basics.arrays import Array
from descent_lab.core.basics.language import paragraph, tr, tr_lazy
from descent_lab.core.basics.notation import percent
from descent_lab.core.problems.problem import required
from descent_lab.core.reporting import tables
from descent_lab.core.running.results import Result
from descent_lab.core.running.trace import sample_steps
from descent_lab.gui.model.session import Session
from descent_lab.gui.model.view_state import ViewState
from descent_lab.gui.plotting.images import draw_image, draw_specks
from descent_lab.gui.plotting.layer import Layer
from descent_lab.gui.plotting.plot import Plot, Scales
from descent_lab.gui.plotting.runs import (
    StyledRun,
    gliding_x,
    named_values,
    readings,
    selected_x,
    styled_runs,
)
from descent_lab.gui.plotting.scales import Frame, Scale
from descent_lab.gui.plotting.strokes import DASHED, STAR
from descent_lab.gui.views.panel import Panel
from descent_lab.gui.widgets.table import TableView

_GAP, _CAPTION = 10, 36
_WHOLE = Scale(0, 1)


class _Tile(NamedTuple):
    x: Array
    title: str
    note: str = ""
    colour: str = ""
    greys: tuple[float, float] | None = None
    """The values that are black and white, where they are not its own least and greatest."""


class SolutionImages:
    """The pictures stand in the grid that makes them largest: b, each run, the truth, and x*."""

    def __init__(self, view_state: ViewState, line: int, is_by_rows: bool) -> None:
        self._view_state, self._line, self._is_by_rows = view_state, line, is_by_rows
        setup = view_state.result.setup
        problem, truth = setup.problem, setup.problem.truth
        self._greys: tuple[float, float] | None = None
        self._before: list[_Tile] = []
        self._after: list[_Tile] = []
        if (data := problem.observations) and len(data.b) == problem.size and np.ptp(data.b):
            self._before.append(_Tile(data.b, tr("the data, {name}", name=data.target_name)))
        if truth:
            self._greys = (float(truth.values.min()), float(truth.values.max()))
            self._after.append(_Tile(truth.values, tr("the truth, {name}", name=truth.name)))
        if reference := setup.reference:
            x, title = problem.reported(reference.x), reference.marked()
            if setup.noise:
                self._after.append(_Tile(x, title, tr("mostly noise")))
            else:
                self._greys = self._greys or (float(x.min()), float(x.max()))
                self._after.append(_Tile(x, title, self._distance(x), greys=self._greys))

    def draw_still(self, layer: Layer) -> None:
        boxes = self._boxes(layer)
        del boxes[len(self._before) : len(boxes) - len(self._after)]
        for tile, box in zip(self._before + self._after, boxes, strict=True):
            self._draw(layer, tile, box)

    def draw_moving(self, layer: Layer) -> None:
        view_state, boxes = self._view_state, self._boxes(layer)[len(self._before) :]
        for entry, box in zip(view_state.result.entries, boxes, strict=False):
            x = view_state.problem.reported(gliding_x(view_state, entry))
            step = min(view_state.step, entry.trace.steps)
            note = f"k = {step:,}"
            if view_state.problem.truth:
                note += "  ·  " + self._distance(
                    view_state.problem.reported(entry.trace.state(step).x)
                )
            colour = layer.look.colour(entry.run.colour)
            self._draw(layer, _Tile(x, entry.label, note, colour, self._greys), box)

    def _distance(self, x: Array) -> str:
        if (truth := self._view_state.problem.truth) is None:
            return ""
        return tr("{share} off", share=percent(truth.share(truth.distances(x[None])[0])))

    def _boxes(self, layer: Layer) -> list[QRectF]:
        """Return the pixels of each picture, with room under it for two lines of text."""
        count = len(self._before) + len(self._view_state.result.entries) + len(self._after)
        rect, gap, caption = layer.frame.rect, _GAP * layer.look.scale, _CAPTION * layer.look.scale
        lines = self._view_state.problem.size / self._line
        aspect = lines / self._line if self._is_by_rows else self._line / lines

        def width_in(columns: int) -> float:
            height = rect.height() / math.ceil(count / columns) - caption
            return max(1.0, min(rect.width() / columns - gap, height / aspect))

        columns = max(range(1, max(count, 1) + 1), key=width_in)
        width, rows = width_in(columns), math.ceil(count / columns)
        across, down = rect.width() / columns, width * aspect + caption
        across = min(across, 1.25 * width + gap)
        left = rect.center().x() - columns * across / 2 + (across - width) / 2
        top = rect.center().y() - rows * down / 2
        places = (divmod(place, columns) for place in range(count))
        return [QRectF(left + j * across, top + i * down, width, width * aspect) for i, j in places]

    def _draw(self, layer: Layer, tile: _Tile, box: QRectF) -> None:
        black, white = tile.greys or (tile.x.min(), tile.x.max())
        shades = np.nan_to_num((tile.x - black) / (white - black)).clip(0, 1)
        pixels = as_image(np.rint(255 * shades), self._line, self._is_by_rows)[::-1]
        colours = np.dstack([pixels, pixels, pixels, np.full(pixels.shape, 255)])
        with layer.within(Frame(box, _WHOLE, _WHOLE)):
            draw_image(layer, colours, _WHOLE, _WHOLE)
        scale, room = layer.look.scale, box.width() + 0.8 * _GAP * layer.look.scale
        lines = ((tile.title, tile.colour or layer.look.ink, 10), (tile.note, layer.look.muted, 25))
        for words, colour, drop in lines:
            size = 11 if layer.text_width(words, 11) <= room or not layer.look.is_projected else 9
            while len(words) > 2 and layer.text_width(words, size) > room:
                words = words[:-2] + "…"
            if words:
                layer.text(words, box.center().x(), box.bottom() + drop * scale, colour, size=size)


MAX_MARKED = 100
"""With more components than this, symbols would merge, and specks take their place."""
_FORM = "solution-as"


def component_scale(count: int, label: str) -> Scale:
    """Return the scale for components that are counted from 1."""
    return Scale(0.4, count + 0.6, label, whole=True)


def draw_components(layer: Layer, run: StyledRun, values: Array) -> None:
    places = np.arange(1, len(values) + 1)
    if len(values) > MAX_MARKED:
        draw_specks(layer, places, values, run.colour, 3.5 if len(values) < 2000 else 2)
    else:
        run.draw_points(layer, places, values, 5 if len(values) < 20 else 3.2)


def _forms(result: Result) -> dict[str, str]:
    """Return the ways in which x can be drawn, the one that suits it best first."""
    problem = result.setup.problem
    layout, forms = layout_of(problem), {"components": tr("Components")}
    if problem.observations and problem.size >= FEWEST_SAMPLES:
        signal = {"signal": tr("Signal")}
        forms = signal | forms if layout.is_signal else forms | signal
    if problem.observations and line_of(problem):
        images = {"image": tr("Image"), "transposed": tr("Image, transposed")}
        forms = images | forms if layout.line else forms | images
    return forms


class SolutionPlot(Plot):
    shows_iterates = True

    def __init__(self, view_state: ViewState, description: str) -> None:
        self._ends: tuple[float, float] | None = None
        """The heights on show, where they follow the step."""
        super().__init__(view_state, description)
        view_state.moved.connect(self._follow_heights)
        view_state.replay.advanced.connect(self._follow_heights)

    @property
    def form(self) -> str:
        return self.view_state.chosen(_FORM, _forms(self.view_state.result))

    @property
    def has_axes(self) -> bool:  # type: ignore[override]
        """Tell whether x is drawn against axes, as all but an image is."""
        return self.form in ("components", "signal")

    @override
    def scales(self) -> Scales | None:
        if not self.has_axes:
            return None
        result = self.view_state.result
        setup = result.setup
        across = component_scale(setup.problem.size, tr("component of x"))
        if setup.noise:
            self._ends = self._ends_for_step()
            return across, Scale.around(self._ends, 0.08)
        shown = [setup.start, setup.reference.x] if setup.reference else [setup.start]
        for trace in (entry.trace for entry in result.entries):
            if not (trace.outcome and trace.outcome.name == "diverged"):
                kept = sample_steps(trace.steps // trace.stride, 8, 8) * trace.stride
                shown += [trace.state(step).x for step in (*kept, trace.steps)]
        values = setup.problem.reported(np.array(shown))
        known = setup.problem.truth.values if setup.problem.truth else np.zeros(1)
        return across, Scale.around([0, values.min(), values.max(), known.min(), known.max()], 0.08)

    def _ends_for_step(self) -> tuple[float, float]:
        """Return heights that hold a sensible x, widened by doubling to hold the selected one."""
        setup = self.view_state.result.setup
        sensible = setup.problem.reported(required(setup.noise).x)
        if setup.problem.truth:
            sensible = setup.problem.truth.values
        low, high = min(sensible.min(), 0.0), max(sensible.max(), 0.0)
        middle, half = (low + high) / 2, 0.6 * (high - low) or 1.0
        reach = np.abs(setup.problem.reported(selected_x(self.view_state)) - middle).max()
        half *= 2 ** np.ceil(np.log2(np.clip(np.nan_to_num(reach / half / 1.1), 1, 1e100)))
        return middle - half, middle + half

    def _follow_heights(self) -> None:
        is_ready = self._ends and not self.view_state.awaits_iterates()
        if is_ready and self._ends != self._ends_for_step():
            self.refresh()

    @override
    def refresh(self) -> None:
        self._ends = None
        super().refresh()

    @override
    def facts(self) -> list[str]:
        state, setup = self.view_state, self.view_state.result.setup
        if state.awaits_iterates():
            return []

        def words(x: Array) -> str:
            return named_values(setup.problem.names, setup.problem.reported(x))

        exact = words(setup.reference.x) if setup.reference else ""
        return readings(state, lambda trace, step: words(trace.state(step).x), exact)

    def _pictures(self) -> SolutionImages:
        problem = self.view_state.problem
        is_by_rows = layout_of(problem).is_by_rows != (self.form == "transposed")
        return SolutionImages(self.view_state, required(line_of(problem)), is_by_rows)

    @override
    def draw_still(self, layer: Layer) -> None:
        if not self.has_axes:
            self._pictures().draw_still(layer)
            return
        setup, look = self.view_state.result.setup, layer.look
        places, is_signal = np.arange(1, setup.problem.size + 1), self.form == "signal"
        layer.horizontal(0, look.rule)
        if truth := setup.problem.truth:
            if is_signal or len(places) > MAX_MARKED:
                layer.line(places, truth.padded(len(places)), look.muted, 2, DASHED)
            else:
                layer.points(places, truth.padded(len(places)), look.paper, 7, edge=look.muted)
        if setup.reference is None or setup.noise:
            return
        values = setup.problem.reported(setup.reference.x)
        if is_signal:
            layer.line(places, values, look.ink, 1.2)
        elif len(values) > MAX_MARKED:
            draw_specks(layer, places, values, look.ink, 2)
        else:
            layer.segments((places, 0), (places, values), look.rule)
            layer.points(places, values, look.ink, 10 if len(values) < 20 else 6, STAR)

    @override
    def draw_moving(self, layer: Layer) -> None:
        if not self.has_axes:
            self._pictures().draw_moving(layer)
            return
        problem, is_signal = self.view_state.problem, self.form == "signal"
        for run in styled_runs(self.view_state, layer.look):
            values = problem.reported(gliding_x(self.view_state, run.entry))
            if is_signal:
                layer.line(np.arange(1, len(values) + 1), values, run.colour, run.width)
            else:
                draw_components(layer, run, values)


class SolutionView(Panel):
    name, title = "solution", tr_lazy("Solution")

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.plot = SolutionPlot(self.view_state, tr("The components of x beside those of x*"))
        self.numbers = TableView(self.view_state, tr("The components of x"), digits=10)
        self.form = self.chooser(
            _FORM, tr("How x is drawn"), lambda: _forms(self.view_state.result)
        )
        self.show_if(self.form, lambda: self.form.count() > 1)
        options = [self.form, self.copier(self.numbers)]
        self.lay_out({self.plot: 1}, options, under=self.numbers, under_share=55)
        self.view_state.replay.advanced.connect(self.follow_step_again)

    @override
    def has_numbers(self) -> bool:
        return self.plot.form == "components"

    @override
    def caption(self) -> str:
        setup, said = self.view_state.result.setup, []
        if not self.plot.has_axes:
            return ""
        is_signal = self.plot.form == "signal"
        if truth := setup.problem.truth:
            if is_signal or setup.problem.size > MAX_MARKED:
                said.append(tr("The dashed curve is {name}.", name=truth.name))
            else:
                said.append(tr("The rings are {name}.", name=truth.name))
        if setup.noise:
            said.append(tr("x* is noise, off the scale."))
        elif setup.reference:
            marks = tr("The stars are x*.")
            if setup.problem.size > MAX_MARKED:
                marks = tr("The uncoloured marks are x*.")
            said.append(tr("The thin curve is x*.") if is_signal else marks)
        return paragraph(said)

    @override
    def follow_step(self) -> None:
        view_state = self.view_state
        if not view_state.awaits_iterates():
            self.numbers.present(tables.solution_table(view_state.result, view_state.step))
