"""One measure of every run, against the step."""

import math

import numpy as np
from PySide6.QtCore import QLineF, QRectF, Qt

from descent_lab.core.analysis.theory import gap_bound
from descent_lab.core.basics.notation import number
from descent_lab.core.experiment.measures import MEASURES
from descent_lab.core.experiment.rules import tolerances
from descent_lab.core.reporting.tables import cell_text, measure_cell
from descent_lab.core.running.results import Entry, Result
from descent_lab.core.running.trace import Trace
from descent_lab.gui.model.playback import LOG_STEPS
from descent_lab.gui.model.view_state import ViewState
from descent_lab.gui.plotting.annotations import draw_exact_level
from descent_lab.gui.plotting.axes import Axis, LogAxis, LogStepAxis
from descent_lab.gui.plotting.canvas import DASHED, DOTTED, FAINT, SOLID, Canvas
from descent_lab.gui.plotting.plot import Plot

SLOTS = {
    "objective": ("objective", "gap"),
    "change": ("relative_change", "gradient_norm", "objective_drop"),
    "error": ("error", "train_accuracy"),
}
"""The measures that each plot can show, where the problem has them."""

TESTED = {"objective": "test_loss", "train_accuracy": "test_accuracy"}
_LINEAR_AT_FIRST = ("error", "train_accuracy")
_OF_A_STEP = ("relative_change", "objective_drop")
BOUND = "bound"
_SHAPES_ALONG_A_CURVE = 5
_HEAD_REACH = 11


def offered_in(result: Result, slot: str) -> list[str]:
    """Without a known minimum there is no error, and the gradient is the next best thing."""
    offered = [name for name in SLOTS[slot] if result.has(name)]
    return offered or ["gradient_norm" if result.entries else SLOTS[slot][0]]


def _point(canvas: Canvas, trace: Trace, measure: str, step: int) -> tuple[float, float]:
    step = min(step, trace.steps)
    return canvas.across(step), canvas.up(trace.at(measure, step))


class MeasurePlot(Plot):
    def __init__(self, view_state: ViewState, slot: str) -> None:
        super().__init__(view_state, f"Plot of the {slot} against the step")
        self.slot = slot
        self._kind: object = None
        self._cursor: float | None = None
        """Where it is on the screen."""

    @property
    def measure(self) -> str:
        return self.view_state.chosen(self.slot, offered_in(self.view_state.result, self.slot))

    @property
    def tested(self) -> str | None:
        """The same measure on the test rows, where there are any."""
        tested = TESTED.get(self.measure, "")
        return tested if self.view_state.result.has(tested) else None

    def log_switch(self) -> tuple[str, bool]:
        linear = self.measure in _LINEAR_AT_FIRST
        return f"{'log' if linear else 'linear'}-{self.measure}", not linear

    def can_be_log(self) -> bool:
        traces = (entry.trace for entry in self.view_state.result.entries)
        lows = [self._exact_level(), *(trace.extent(self.measure)[0] for trace in traces)]
        return self.measure != "objective" or not any(low < 0 for low in lows)

    def refresh(self) -> None:
        view_state = self.view_state
        is_log = view_state.is_on(*self.log_switch())
        kind = (
            view_state.result.experiment.source,
            self.measure,
            is_log,
            view_state.is_on(LOG_STEPS),
        )
        if kind != self._kind:
            self._kind = kind
            self.reset_zoom()
        super().refresh()

    def has_footroom(self) -> bool:
        return bool(
            self.view_state.result.setup.reference or self._thresholds() or self._stands_in()
        )

    def _stands_in(self) -> bool:
        return self.slot == "error" and self.measure == "gradient_norm"

    def placeholder_text(self) -> str:
        return "" if self.view_state.result.entries else "Add a solver, or switch one on."

    def axes(self) -> tuple[Axis, Axis]:
        view_state, every = self.view_state, self.view_state.result.setup.measured_every
        named = "step k" if every == 1 else "epoch"
        steps = (LogStepAxis if view_state.is_on(LOG_STEPS) else Axis).around(
            [0, max(view_state.steps, 1)],
            0,
            label=named,
            whole=True,
            unit=every,
            shared=self.slot != "error",
        )
        values = [self._exact_level(), *self._thresholds()]
        for entry in view_state.result.entries:
            for name in filter(None, (self.measure, self.tested)):
                values.extend(entry.trace.extent(name))
        if view_state.is_on(*self.log_switch()) and self.can_be_log():
            height: Axis = LogAxis.around(values)
        elif MEASURES[self.measure].is_share:
            return steps, Axis.around([*values, 1.0], unit=0.01, suffix=" %")
        else:
            height = Axis.around(values).part(0.05 * self.has_footroom(), 1)
        return steps, height

    def _exact_level(self) -> float:
        reference = self.view_state.result.setup.reference
        if reference is None:
            return math.nan
        return reference.objective if self.measure == "objective" else 0.0

    def _thresholds(self) -> set[float]:
        watched = (
            tolerances(entry.trace.rules).values() for entry in self.view_state.result.entries
        )
        return {limit for pairs in watched for name, limit in pairs if name == self.measure}

    def draw_still(self, canvas: Canvas) -> None:
        for limit in self._thresholds():
            canvas.level(canvas.up(limit), canvas.look.muted, 1.2, DOTTED)
        if self.measure == "gap" and self.view_state.is_on(BOUND):
            steps = canvas.x.unwarp(np.linspace(canvas.x.low, canvas.x.high, 120)).clip(0)
            for entry in self.view_state.result.entries:
                if (bound := gap_bound(entry.trace, steps)) is not None:
                    colour = canvas.look.colour(entry.run.colour)
                    canvas.line(canvas.place(steps, bound), colour, 1.3, DASHED)

    def follow_step(self) -> None:
        """All that moves is in the strip that the cursor has crossed."""
        if (
            not self.shown
            or self.view_state.position == self.view_state.steps
            or self._cursor is None
        ):
            self.redraw()
            return
        left, right = sorted((self._cursor, self.shown.across(self.view_state.position)))
        reach = _HEAD_REACH * self.view_state.look.scale
        strip = QRectF(left - reach, 0, right - left + 2 * reach, self.height())
        self.viewport().update((strip & self.shown.bounds).toAlignedRect())

    def draw_live(self, canvas: Canvas) -> None:
        cursor = canvas.across(self.view_state.position)
        if canvas.painter.device() is self.viewport():
            self._cursor = cursor if self.view_state.position < self.view_state.steps else None
        whole = canvas.frame.adjusted(-1, -1, 8, 1)
        past, future = QRectF(whole), QRectF(whole)
        if self.view_state.position < self.view_state.steps:
            past.setRight(min(max(cursor, whole.left()), whole.right()))
            future.setLeft(past.right())
            with canvas.within(future, FAINT):
                canvas.layer("curves", self.revision, self._draw_curves)
            self._draw_cursor(canvas, cursor, SOLID)
        with canvas.within(past):
            canvas.layer("curves", self.revision, self._draw_curves)
        measure = self.measure
        for entry in self.view_state.result.entries:
            canvas.run_marks(self._head(canvas, entry.trace, measure), entry.run.colour)
        if canvas.layers is not None and self.pointer and canvas.frame.contains(self.pointer):
            self._draw_read_out(canvas, self.pointer.x())

    def _draw_cursor(self, canvas: Canvas, x: float, style: Qt.PenStyle) -> None:
        """It stops at the exact level, under which that level's label lies."""
        above, level = QRectF(canvas.bounds), canvas.up(self._exact_level())
        if canvas.frame.top() <= level <= canvas.frame.bottom():
            above.setBottom(level)
        with canvas.within(above):
            canvas.upright(x, canvas.look.muted, 1, style)

    def _draw_curves(self, canvas: Canvas) -> None:
        entries, measure = self.view_state.result.entries, self.measure
        for place, entry in enumerate(entries):
            trace, colour = entry.trace, canvas.look.colour(entry.run.colour)
            canvas.curve(trace[measure], colour)
            if self.tested:
                canvas.curve(trace[self.tested], colour, 1.4, DASHED)
            if len(entries) > 1:
                shares = np.arange(_SHAPES_ALONG_A_CURVE) + (place + 0.5) / len(entries)
                steps = [round(canvas.x.value(share)) for share in shares / _SHAPES_ALONG_A_CURVE]
                marked = [_point(canvas, trace, measure, k) for k in steps if 0 <= k < trace.steps]
                canvas.run_marks(marked, entry.run.colour, 3.3, ringed=False)
            if trace.outcome:
                (x, y), tall = _point(canvas, trace, measure, trace.steps), 9 * canvas.look.scale
                canvas.rule(QLineF(x, y - tall, x, y + tall), colour, 2)

    def draw_labels(self, canvas: Canvas) -> None:
        frame, reference = canvas.frame, self.view_state.result.setup.reference
        if reference:
            level = self._exact_level()
            words = f"{reference.label} x*"
            if self.measure == "objective":
                words = f"{reference.label} f(x*) = {number(level, 5)}"
            elif self.measure in _OF_A_STEP:
                words += ": no change"
            draw_exact_level(canvas, level, words)
        elif self._stands_in():
            words, corner = (
                "no minimum is known, so no error",
                (frame.left() + 5, frame.bottom() + 1),
            )
            canvas.labelled.append(canvas.text(words, *corner, canvas.look.muted, (0, 1), 11))
        if limits := sorted(self._thresholds()):
            words = f"··· stop below {', '.join(map(number, limits))}"
            x, taken = frame.right() - 4, max(map(QRectF.right, canvas.labelled), default=0)
            # Where the two labels can't share the band, this one goes above it.
            is_crowded = x - canvas.width_of(words, 11) < taken + 4
            y = frame.bottom() + 1 - canvas.footroom * is_crowded
            canvas.text(words, x, y, canvas.look.muted, (1, 1), 11)

    def _head(self, canvas: Canvas, trace: Trace, measure: str) -> tuple[float, float]:
        step, position = self.view_state.step, self.view_state.position
        here = _point(canvas, trace, measure, step)
        if position == step or step >= trace.steps:
            return here
        ahead, x = _point(canvas, trace, measure, step + 1), canvas.across(position)
        return x, here[1] + (ahead[1] - here[1]) * (x - here[0]) / (ahead[0] - here[0])

    def read_out(self, step: int) -> list[tuple[Entry, str]]:
        names = list(filter(None, (self.measure, self.tested)))
        return [
            (
                entry,
                ", test ".join(cell_text(measure_cell(n, entry.trace.at(n, step))) for n in names),
            )
            for entry in self.view_state.result.entries
            if step <= entry.trace.steps
        ]

    def _draw_read_out(self, canvas: Canvas, x: float) -> None:
        frame, line = canvas.frame, 15 * canvas.look.scale
        step = round(canvas.x.value((x - frame.left()) / frame.width()))
        step = min(max(step, 0), self.view_state.steps)
        rows, heading = self.read_out(step), f"k = {step:,}"
        self._draw_cursor(canvas, canvas.across(step), DOTTED)
        per_column = max(1, int(frame.height() / line) - 1)
        width = (
            max(canvas.width_of(text) for text in [heading, *(text for _, text in rows)]) + 2 * line
        )
        size = (width * -(-len(rows) // per_column), line * (1.4 + min(len(rows), per_column)))
        box = QRectF(x + 12 if x < frame.center().x() else x - 12 - size[0], frame.top(), *size)
        canvas.plate(box, edge=canvas.look.rule)
        canvas.text(heading, box.left() + 6, box.top() + 0.7 * line, anchor=(0, 0.5), bold=True)
        for index, (entry, text) in enumerate(rows):
            left = box.left() + width * (index // per_column) + 0.7 * line
            y = box.top() + line * (1.7 + index % per_column)
            canvas.run_marks((left, y), entry.run.colour, 4)
            canvas.text(text, left + 0.6 * line, y, anchor=(0, 0.5))
