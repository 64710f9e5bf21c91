"""Plots one measure of every run against the step."""

import math
from functools import partial
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QLineF, QRectF
from PySide6.QtGui import QPainter
from PySide6.QtWidgets import QMenu
from typing_extensions import override

from descent_lab.core.analysis.diagnostics import closest
from descent_lab.core.analysis.theory import (
    EVALUATIONS,
    PASSES,
    STEP_AXIS,
    STEPS,
    cost,
    gap_bound,
    steps_for,
)
from descent_lab.core.basics.language import Words, tr, tr_lazy
from descent_lab.core.basics.notation import number, percent
from descent_lab.core.experiment.rules import MEASURES, tolerances
from descent_lab.core.problems.problem import required
from descent_lab.core.reporting.tables import cell_text, measure_cell
from descent_lab.core.running.results import Result
from descent_lab.core.running.trace import Trace
from descent_lab.gui.model.playback import LOG_STEPS
from descent_lab.gui.model.view_state import ViewState
from descent_lab.gui.plotting.annotations import draw_exact_level, draw_plate
from descent_lab.gui.plotting.layer import Layer
from descent_lab.gui.plotting.plot import Plot, Scales
from descent_lab.gui.plotting.runs import StyledRun, readings, styled_runs
from descent_lab.gui.plotting.scales import Frame, LogScale, LogStepScale, Scale
from descent_lab.gui.plotting.strokes import DASHED, DOTTED, paint_symbols, pen_of
from descent_lab.gui.plotting.trails import BY_STEP, Pace, draw_revealed, paint_curve
from descent_lab.gui.widgets.menus import add_checkable

_CHOICES = {
    STEPS: tr_lazy("Against steps"),
    EVALUATIONS: tr_lazy("Against evaluations"),
    PASSES: tr_lazy("Against passes over the data"),
}
_LABELS = {
    STEPS: tr_lazy("step k"),
    EVALUATIONS: tr_lazy("evals"),
    PASSES: tr_lazy("passes"),
}
"""These are short, so that a low plot can set them on the line of its ticks."""


def _offered(view_state: ViewState) -> dict[str, Words]:
    has_rows = view_state.problem.rows
    return {unit: words for unit, words in _CHOICES.items() if unit != PASSES or has_rows}


def axis_unit(view_state: ViewState) -> str:
    return view_state.chosen(STEP_AXIS, _offered(view_state))


def step_scale(view_state: ViewState) -> Scale:
    """Return the axis that holds every run. Steps count in epochs where all runs share them."""
    unit, traces = axis_unit(view_state), [entry.trace for entry in view_state.result.entries]
    label, every, end = str(_LABELS[unit]), 1, view_state.steps
    if unit != STEPS:
        end = max((cost(trace, unit, view_state.steps) for trace in traces), default=1)
    elif len(epochs := {trace.measured_every for trace in traces}) == 1 and max(epochs) > 1:
        label, every = tr("epoch"), max(epochs)
    kind = LogStepScale if view_state.is_on(LOG_STEPS) else Scale
    return kind.around(
        [0, end or 1], pad=0, label=label, whole=unit != PASSES or end > 3, unit=every
    )


def add_axis_choices(menu: QMenu, view_state: ViewState) -> None:
    menu.addSeparator()
    for unit, words in _offered(view_state).items():
        choose = partial(view_state.choose, STEP_AXIS, unit)
        add_checkable(menu, str(words), unit == axis_unit(view_state), choose)


SLOTS = {
    "objective": ("residual_norm", "objective", "gap"),
    "change": ("relative_change", "gradient_norm", "objective_drop", "learning_rate"),
    "error": ("truth_error", "error", "train_accuracy"),
}
"""The measures that each plot can show, where the problem has them."""
_WITHOUT_RUNS = {"objective": "objective", "change": "relative_change", "error": "error"}

TESTED = {"objective": "test_loss", "train_accuracy": "test_accuracy"}
BOUND = "bound"
_RATE = "learning_rate"
_OF_A_STEP = ("relative_change", "objective_drop")
_CONVERGED = 1e-2
"""Once a run's error is this share of its first, a linear axis shows nothing more of it."""
_SYMBOLS_ALONG_A_CURVE = 5
_HEAD_REACH = 11


def draw_read_out(
    layer: Layer, column: float, heading: str, rows: list[tuple[StyledRun, str]]
) -> None:
    """Draw a box of values beside a pixel column, split so as to fit the frame's height."""
    rect, line = layer.frame.rect, 15 * layer.look.scale
    per_column = max(1, int(rect.height() / line) - 1)
    width = max(map(layer.text_width, [heading, *(text for _, text in rows)])) + 2 * line
    columns = max(1, math.ceil(len(rows) / per_column))
    box = QRectF(0, rect.top(), width * columns, line * (1.4 + min(len(rows), per_column)))
    box.moveLeft(column + 12 if column < rect.center().x() else column - 12 - box.width())
    draw_plate(layer, box, edge=layer.look.rule)
    with layer.in_pixels(box):
        layer.text(heading, box.left() + 6, box.top() + 0.7 * line, anchor=(0, 0.5), bold=True)
        for index, (run, text) in enumerate(rows):
            x = box.left() + width * (index // per_column) + 0.7 * line
            y = box.top() + line * (1.7 + index % per_column)
            layer.marker(x, y, run.colour, 4, run.symbol)
            layer.text(text, x + 0.6 * line, y, anchor=(0, 0.5))


def offered_in(result: Result, slot: str) -> list[str]:
    """Return a plot's measures. Without a known minimum, the gradient stands in for the error."""
    offered = [name for name in SLOTS[slot] if result.has(name)]
    is_watched = any("discrepancy" in entry.trace.rules for entry in result.entries)
    if "residual_norm" in offered and not is_watched:
        offered.remove("residual_norm")
    return offered or ["gradient_norm" if result.entries else _WITHOUT_RUNS[slot]]


class _Drawn(NamedTuple):
    """The still layer works these out, so that no frame has to."""

    measure: str
    unit: str
    exact_level: float


class MeasurePlot(Plot):
    """Shows each run's curve, faint beyond the current step."""

    def __init__(self, view_state: ViewState, slot: str) -> None:
        names = ", ".join(str(MEASURES[name].title) for name in SLOTS[slot])
        super().__init__(view_state, tr("Plot against the step: {measures}", measures=names))
        self.slot = slot
        self._kind: object = None
        self._cursor: float | None = None
        """The pixel column where the screen shows it."""
        self._drawn: _Drawn

    @property
    def measure(self) -> str:
        return self.view_state.chosen(self.slot, offered_in(self.view_state.result, self.slot))

    @property
    def tested(self) -> str | None:
        """Return the name of the same measure on the test rows, where there are any."""
        tested = TESTED.get(self.measure, "")
        return tested if self.view_state.result.has(tested) else None

    def _pace(self, trace: Trace) -> Pace:
        if (unit := self._drawn.unit) == STEPS:
            return BY_STEP
        return Pace(partial(cost, trace, unit), partial(steps_for, trace, unit))

    def _having_it(self, runs: list[StyledRun]) -> list[StyledRun]:
        return [run for run in runs if self._drawn.measure in run.trace]

    def log_switch(self) -> tuple[str, bool]:
        """Return the switch that leaves the usual scale, and whether that scale is logarithmic."""
        measure = self.measure
        if measure == "error":
            traces = (entry.trace for entry in self.view_state.result.entries)
            ends = ((trace.at("error", 0), trace.at("error", trace.steps)) for trace in traces)
            is_log = any(min(pair) < _CONVERGED * max(pair) for pair in ends)
        else:
            is_log = not MEASURES[measure].is_share and measure != _RATE
        return (f"linear-{measure}" if is_log else f"log-{measure}"), is_log

    @property
    def can_show_bound(self) -> bool:
        return self.measure == "gap" and self.view_state.hidden_after is None

    def can_be_log(self) -> bool:
        traces = (entry.trace for entry in self.view_state.result.entries)
        lows = [self._exact_level(), *(trace.extent("objective")[0] for trace in traces)]
        return self.measure != "objective" or not any(low < 0 for low in lows)

    @override
    def refresh(self) -> None:
        view_state = self.view_state
        across = axis_unit(view_state), view_state.is_on(LOG_STEPS)
        up = self.measure, view_state.is_on(*self.log_switch())
        kind = view_state.result.experiment.source, across, up
        if kind != self._kind:
            self._kind = kind
            self.reset_zoom()
        super().refresh()

    @override
    def has_footroom(self) -> bool:
        reference = self.view_state.result.setup.reference
        return bool(reference or self._thresholds() or self._stands_in_for_error())

    def _stands_in_for_error(self) -> bool:
        return self.slot == "error" and self.measure == "gradient_norm"

    @override
    def placeholder_text(self) -> str:
        return "" if self.view_state.result.entries else tr("Add a solver, or switch one on.")

    @override
    def scales(self) -> Scales:
        view_state, steps = self.view_state, step_scale(self.view_state)
        values = [self._exact_level(), *self._thresholds()]
        for entry in view_state.result.entries:
            for name in (self.measure, self.tested):
                if name and name in entry.trace:
                    values.extend(entry.trace.extent(name))
        if view_state.is_on(*self.log_switch()) and self.can_be_log():
            return steps, LogScale.around(values)
        if MEASURES[self.measure].is_share:
            return steps, Scale.around([*values, 1.0], unit=0.01, suffix=" %")
        heights = Scale.around(values)
        return steps, heights.part(0.05, 1) if self.has_footroom() else heights

    def _exact_level(self) -> float:
        reference = self.view_state.result.setup.reference
        if reference is None or MEASURES[self.measure].is_share:
            return math.nan
        if self.measure == "residual_norm" and reference.objective:
            measures = self.view_state.problem.evaluate(reference.x[None]).measures
            return float(measures[self.measure][0])
        return reference.objective if self.measure == "objective" else 0.0

    def _thresholds(self) -> set[float]:
        entries = self.view_state.result.entries
        watched = (tolerances(entry.trace.rules).values() for entry in entries)
        return {limit for pairs in watched for name, limit in pairs if name == self.measure}

    @override
    def draw_still(self, layer: Layer) -> None:
        frame, look = layer.frame, layer.look
        self._drawn = _Drawn(self.measure, axis_unit(self.view_state), self._exact_level())
        runs = self._having_it(styled_runs(self.view_state, look))
        for limit in self._thresholds():
            layer.horizontal(limit, look.muted, 1.2, DOTTED)
        if self.can_show_bound and self.view_state.is_on(BOUND):
            for run in runs:
                pace = self._pace(run.trace)
                steps = pace.steps_at(frame.x.spaced(120)).clip(0)
                if (bound := gap_bound(run.trace, steps)) is not None:
                    layer.line(pace.place(steps), bound, run.colour, 1.3, DASHED)
        self._draw_labels(layer)
        if self.measure == "truth_error":
            for run in runs:
                self._mark_closest(layer, run)

        def paint(painter: QPainter) -> None:
            for run in runs:
                self._paint_run(painter, frame, run, look.scale)

        if self._drawn.unit == STEPS:
            draw_revealed(layer, paint, self.view_state.steps)
            return
        for run in runs:  # by the same step, each has done another amount of work
            painting = partial(self._paint_run, frame=frame, run=run, scale=look.scale)
            draw_revealed(layer, painting, run.trace.steps, self._pace(run.trace))

    def _mark_closest(self, layer: Layer, run: StyledRun) -> None:
        """Ring the step that came closest to the truth, and name it for the selected run."""
        found, rect = required(closest(run.trace)), layer.frame.rect
        place = self._pace(run.trace).place(found.step)
        layer.marker(place, found.error, layer.look.paper, 7, edge=run.colour)
        if run.entry is self.view_state.selected:
            words = tr(
                "closest at step {step:,}: {share} off", step=found.step, share=percent(found.share)
            )
            layer.vertical(place, run.colour, 1, DOTTED, down_to=self._exact_level())
            x, width = layer.frame.across(place) + 4, layer.text_width(words, 11) + 12
            if x + width > rect.right():
                x = max(x - width - 4, rect.left())
            with layer.in_pixels():
                layer.text(words, x, rect.top(), run.colour, (0, 0), 11)

    def _paint_run(self, painter: QPainter, frame: Frame, run: StyledRun, scale: float) -> None:
        trace, measure, entries = run.trace, self.measure, self.view_state.result.entries
        pace = self._pace(trace)
        paint_curve(painter, frame, trace[measure], pen_of(run.colour, run.width * scale), pace)
        if self.tested:
            dashes = pen_of(run.colour, 1.4 * scale, DASHED)
            paint_curve(painter, frame, trace[self.tested], dashes, pace)
        if len(entries) > 1:
            # Staggered symbols show a curve even where another lies on top of it.
            stagger = (entries.index(run.entry) + 0.5) / len(entries)
            shares = (np.arange(_SYMBOLS_ALONG_A_CURVE) + stagger) / _SYMBOLS_ALONG_A_CURVE
            steps = [round(pace.steps_at(frame.x.value(share))) for share in shares]
            steps = [step for step in steps if 0 <= step < trace.steps]
            points = frame.place(pace.place(steps), [trace.at(measure, step) for step in steps])
            paint_symbols(painter, points[frame.holds(points)], run.colour, run.symbol, 3.6 * scale)
        end = frame.place(pace.place(trace.steps), trace.at(measure, trace.steps))
        if trace.outcome and frame.holds(end):
            painter.setPen(pen_of(run.colour, 2 * scale))
            painter.drawLine(QLineF(end[0], end[1] - 9 * scale, end[0], end[1] + 9 * scale))

    def _draw_labels(self, layer: Layer) -> None:
        rect, muted, footroom = layer.frame.rect, layer.look.muted, layer.frame.footroom
        if (reference := self.view_state.result.setup.reference) and self.measure != _RATE:
            level, words = self._exact_level(), reference.marked()
            if self.measure == "objective":
                words = reference.marked(f"f(x*) = {number(level, 5)}")
            elif self.measure == "truth_error":
                words = tr("the truth, {name}", name=required(self.view_state.problem.truth).name)
            elif self.measure in _OF_A_STEP:
                words = tr("{point}: no change", point=words)
            draw_exact_level(layer, level, words)
        with layer.in_pixels():
            if self._stands_in_for_error():
                words, corner = tr("no minimum is known"), rect.bottomLeft()
                layer.labelled.append(
                    layer.text(words, corner.x() + 5, corner.y() + 1, muted, (0, 1), 11)
                )
            if limits := sorted(self._thresholds()):
                words = tr("··· stop below {limits}", limits=", ".join(map(number, limits)))
                x, y = rect.right() - 4, rect.bottom() + 1
                taken = max(map(QRectF.right, layer.labelled), default=0)
                if x - layer.text_width(words, 11) < taken + 4:
                    y -= footroom  # the two labels can't share the band
                layer.text(words, x, y, muted, (1, 1), 11)

    @override
    def follow_step(self) -> None:
        # All that moves is in the strip that the cursor has crossed.
        view_state = self.view_state
        if not self.shown or view_state.position == view_state.steps or self._cursor is None:
            super().follow_step()
            return
        left, right = sorted((self._cursor, self.shown.across(view_state.position)))
        reach = _HEAD_REACH * view_state.look.scale
        strip = QRectF(left - reach, 0, right - left + 2 * reach, self.height())
        self.viewport().update((strip & QRectF(self.rect())).toAlignedRect())

    @override
    def draw_moving(self, layer: Layer) -> None:
        view_state, frame, (measure, unit, exact_level) = self.view_state, layer.frame, self._drawn
        is_on_screen, is_at_end = layer is self.moving, view_state.position >= view_state.steps
        has_cursor = unit == STEPS and not is_at_end
        if is_on_screen:
            self._cursor = frame.across(view_state.position) if has_cursor else None
        if has_cursor:  # it stops at the exact level, under which that level's label lies
            layer.vertical(view_state.position, layer.look.muted, down_to=exact_level)
        runs = self._having_it(styled_runs(view_state, layer.look))
        with layer.in_pixels():
            for run in runs:
                run.draw_head(layer, *self._head(frame, run.trace, measure))
        if is_on_screen and self.pointer and frame.rect.contains(self.pointer):
            self._draw_read_out(layer, runs, self.pointer.x())

    def _head(self, frame: Frame, trace: Trace, measure: str) -> tuple[float, float]:
        """Return its pixel, which between two steps lies on the segment that joins them."""
        position, place = self.view_state.position, self._pace(trace).place
        step = min(int(position), trace.steps)
        y = frame.up(trace.at(measure, step))
        if position == step or step == trace.steps:
            return frame.across(place(step)), y
        warp, here = frame.x.warp, place(position)
        start, next_y = warp(place(step)), frame.up(trace.at(measure, step + 1))
        width = warp(place(step + 1)) - start
        return frame.across(here), y + (next_y - y) * (warp(here) - start) / width if width else y

    def _reading(self, trace: Trace, step: int) -> str:
        train, *test = (
            cell_text(measure_cell(name, trace.at(name, step)))
            for name in filter(None, (self.measure, self.tested))
        )
        return tr("{train}, test {test}", train=train, test=test[0]) if test else train

    @override
    def topic(self) -> str:
        across = step_scale(self.view_state).label
        return tr("{up} against {across}", up=MEASURES[self.measure].title, across=across)

    @override
    def facts(self) -> list[str]:
        exact = number(self._exact_level()) if self.measure == "objective" else ""
        return readings(self.view_state, self._reading, exact)

    def _draw_read_out(self, layer: Layer, runs: list[StyledRun], column: float) -> None:
        rect = layer.frame.rect
        place = max(layer.frame.x.value((column - rect.left()) / rect.width()), 0)
        if self._drawn.unit == STEPS:
            place = min(round(place), self.view_state.steps)

        in_order = sorted(runs, key=lambda run: run.entry.index)
        steps = [int(self._pace(run.trace).steps_at(place)) for run in in_order]
        rows = [
            (run, self._reading(run.trace, step))
            for run, step in zip(in_order, steps, strict=True)
            if step <= run.trace.steps
        ]
        layer.vertical(place, layer.look.muted, style=DOTTED, down_to=self._drawn.exact_level)
        heading = f"k = {place:,}" if self._drawn.unit == STEPS else number(place, 4)
        draw_read_out(layer, column, heading, rows)
