"""This module plots one measure of every run against the step."""

import math

import numpy as np
from PySide6.QtCore import QLineF, QRectF
from PySide6.QtGui import QPainter
from typing_extensions import override

from descent_lab.core.analysis.theory import gap_bound
from descent_lab.core.basics.language import tr
from descent_lab.core.basics.notation import number
from descent_lab.core.experiment.measures import MEASURES
from descent_lab.core.experiment.rules import tolerances
from descent_lab.core.reporting.tables import cell_text, measure_cell
from descent_lab.core.running.results import Result
from descent_lab.core.running.trace import Trace
from descent_lab.gui.model.playback import LOG_STEPS
from descent_lab.gui.model.view_state import ViewState
from descent_lab.gui.plotting.annotations import draw_exact_level
from descent_lab.gui.plotting.curves import draw_revealed, paint_curve
from descent_lab.gui.plotting.frame import Frame
from descent_lab.gui.plotting.layer import Layer
from descent_lab.gui.plotting.plot import Plot, Scales
from descent_lab.gui.plotting.read_out import draw_read_out
from descent_lab.gui.plotting.runs import StyledRun, styled_runs
from descent_lab.gui.plotting.scales import LogScale, LogStepScale, Scale
from descent_lab.gui.plotting.strokes import DASHED, DOTTED, paint_symbols, pen_of

SLOTS = {
    "objective": ("objective", "gap"),
    "change": ("relative_change", "gradient_norm", "objective_drop"),
    "error": ("error", "train_accuracy"),
}
"""The measures that each plot can show, where the problem has them."""

TESTED = {"objective": "test_loss", "train_accuracy": "test_accuracy"}
BOUND = "bound"
_OF_A_STEP = ("relative_change", "objective_drop")
_CONVERGED = 1e-2
"""Once a run's error is this share of its first, a linear axis shows nothing more of it."""
_SYMBOLS_ALONG_A_CURVE = 5
_HEAD_REACH = 11


def offered_in(result: Result, slot: str) -> list[str]:
    """Return a plot's measures. Without a known minimum, the gradient stands in for the error."""
    offered = [name for name in SLOTS[slot] if result.has(name)]
    return offered or ["gradient_norm" if result.entries else SLOTS[slot][0]]


class MeasurePlot(Plot):
    """This plot shows each run's curve, faint beyond the current step."""

    def __init__(self, view_state: ViewState, slot: str) -> None:
        names = ", ".join(str(MEASURES[name].title) for name in SLOTS[slot])
        super().__init__(view_state, tr("Plot against the step: {measures}", measures=names))
        self.slot = slot
        self._kind: object = None
        self._cursor: float | None = None
        """The pixel column where the screen shows it."""

    @property
    def measure(self) -> str:
        """Return the name of the measure on show."""
        return self.view_state.chosen(self.slot, offered_in(self.view_state.result, self.slot))

    @property
    def tested(self) -> str | None:
        """Return the name of the same measure on the test rows, where there are any."""
        tested = TESTED.get(self.measure, "")
        return tested if self.view_state.result.has(tested) else None

    def log_switch(self) -> tuple[str, bool]:
        """Return the switch that leaves the usual scale, and whether that scale is logarithmic."""
        measure = self.measure
        if measure == "error":
            traces = (entry.trace for entry in self.view_state.result.entries)
            is_log = any(t.at("error", t.steps) < _CONVERGED * t.at("error", 0) for t in traces)
        else:
            is_log = not MEASURES[measure].is_share
        return (f"linear-{measure}" if is_log else f"log-{measure}"), is_log

    def can_be_log(self) -> bool:
        """Tell whether the measure is never negative."""
        traces = (entry.trace for entry in self.view_state.result.entries)
        lows = [self._exact_level(), *(trace.extent(self.measure)[0] for trace in traces)]
        return self.measure != "objective" or not any(low < 0 for low in lows)

    @override
    def refresh(self) -> None:
        view_state = self.view_state
        is_log, has_log_steps = view_state.is_on(*self.log_switch()), view_state.is_on(LOG_STEPS)
        kind = (view_state.result.experiment.source, self.measure, is_log, has_log_steps)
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
        view_state, every = self.view_state, self.view_state.result.setup.measured_every
        steps = (LogStepScale if view_state.is_on(LOG_STEPS) else Scale).around(
            [0, max(view_state.steps, 1)],
            pad=0,
            label=tr("step k") if every == 1 else tr("epoch"),
            whole=True,
            unit=every,
        )
        values = [self._exact_level(), *self._thresholds()]
        for entry in view_state.result.entries:
            for name in filter(None, (self.measure, self.tested)):
                values.extend(entry.trace.extent(name))
        if view_state.is_on(*self.log_switch()) and self.can_be_log():
            return steps, LogScale.around(values)
        if MEASURES[self.measure].is_share:
            return steps, Scale.around([*values, 1.0], unit=0.01, suffix=" %")
        heights = Scale.around(values)
        return steps, heights.part(0.05, 1) if self.has_footroom() else heights

    def _exact_level(self) -> float:
        reference = self.view_state.result.setup.reference
        if reference is None:
            return math.nan
        return reference.objective if self.measure == "objective" else 0.0

    def _thresholds(self) -> set[float]:
        entries = self.view_state.result.entries
        watched = (tolerances(entry.trace.rules).values() for entry in entries)
        return {limit for pairs in watched for name, limit in pairs if name == self.measure}

    @override
    def draw_still(self, layer: Layer) -> None:
        frame, look, runs = layer.frame, layer.look, styled_runs(self.view_state, layer.look)
        for limit in self._thresholds():
            layer.horizontal(limit, look.muted, 1.2, DOTTED)
        if self.measure == "gap" and self.view_state.is_on(BOUND):
            steps = frame.x.spaced(120).clip(0)
            for run in runs:
                if (bound := gap_bound(run.trace, steps)) is not None:
                    layer.line(steps, bound, run.colour, 1.3, DASHED)
        self._draw_labels(layer)

        def paint(painter: QPainter) -> None:
            for run in runs:
                self._paint_run(painter, frame, run, look.scale)

        draw_revealed(layer, paint, self.view_state.steps)

    def _paint_run(self, painter: QPainter, frame: Frame, run: StyledRun, scale: float) -> None:
        trace, measure, entries = run.trace, self.measure, self.view_state.result.entries
        paint_curve(painter, frame, trace[measure], pen_of(run.colour, run.width * scale))
        if self.tested:
            paint_curve(painter, frame, trace[self.tested], pen_of(run.colour, 1.4 * scale, DASHED))
        if len(entries) > 1:
            # Staggered symbols show a curve even where another lies on top of it.
            stagger = (entries.index(run.entry) + 0.5) / len(entries)
            shares = (np.arange(_SYMBOLS_ALONG_A_CURVE) + stagger) / _SYMBOLS_ALONG_A_CURVE
            steps = [round(frame.x.value(share)) for share in shares]
            steps = [step for step in steps if 0 <= step < trace.steps]
            points = frame.place(steps, [trace.at(measure, step) for step in steps])
            paint_symbols(painter, points[frame.holds(points)], run.colour, run.symbol, 3.6 * scale)
        end = frame.place(trace.steps, trace.at(measure, trace.steps))
        if trace.outcome and frame.holds(end):
            painter.setPen(pen_of(run.colour, 2 * scale))
            painter.drawLine(QLineF(end[0], end[1] - 9 * scale, end[0], end[1] + 9 * scale))

    def _draw_labels(self, layer: Layer) -> None:
        rect, muted, footroom = layer.frame.rect, layer.look.muted, layer.frame.footroom
        if reference := self.view_state.result.setup.reference:
            level, kind = self._exact_level(), reference.label
            if self.measure == "objective":
                words = tr("{kind} f(x*) = {value}", kind=kind, value=number(level, 5))
            elif self.measure in _OF_A_STEP:
                words = tr("{kind} x*: no change", kind=kind)
            else:
                words = tr("{kind} x*", kind=kind)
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
        view_state, frame, measure = self.view_state, layer.frame, self.measure
        is_on_screen, is_at_end = layer is self.moving, view_state.position >= view_state.steps
        if is_on_screen:
            self._cursor = None if is_at_end else frame.across(view_state.position)
        if not is_at_end:  # it stops at the exact level, under which that level's label lies
            layer.vertical(view_state.position, layer.look.muted, down_to=self._exact_level())
        runs = styled_runs(view_state, layer.look)
        with layer.in_pixels():
            for run in runs:
                run.draw_head(layer, *self._head(frame, run.trace, measure))
        if is_on_screen and self.pointer and frame.rect.contains(self.pointer):
            self._draw_read_out(layer, runs, self.pointer.x())

    def _head(self, frame: Frame, trace: Trace, measure: str) -> tuple[float, float]:
        """Return its pixel, which between two steps lies on the segment that joins them."""
        step, position = min(self.view_state.step, trace.steps), self.view_state.position
        x, y = frame.across(step), frame.up(trace.at(measure, step))
        if position == step or step == trace.steps:
            return x, y
        column, next_y = frame.across(position), frame.up(trace.at(measure, step + 1))
        return column, y + (next_y - y) * (column - x) / (frame.across(step + 1) - x)

    def _draw_read_out(self, layer: Layer, runs: list[StyledRun], column: float) -> None:
        rect = layer.frame.rect
        step = round(layer.frame.x.value((column - rect.left()) / rect.width()))
        step = min(max(step, 0), self.view_state.steps)

        def reading(trace: Trace) -> str:
            train, *test = (
                cell_text(measure_cell(name, trace.at(name, step)))
                for name in filter(None, (self.measure, self.tested))
            )
            return tr("{train}, test {test}", train=train, test=test[0]) if test else train

        in_order = sorted(runs, key=lambda run: run.entry.index)
        rows = [(run, reading(run.trace)) for run in in_order if step <= run.trace.steps]
        layer.vertical(step, layer.look.muted, style=DOTTED, down_to=self._exact_level())
        draw_read_out(layer, column, f"k = {step:,}", rows)
