"""Draws descent in one unknown: the graph of f, with the tangent and each step."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from PySide6.QtCore import QPointF, Qt
from typing_extensions import override

from descent_lab.core.analysis import graph
from descent_lab.core.basics.arrays import Array, Indices
from descent_lab.core.basics.language import tr
from descent_lab.core.basics.notation import number, tex_goal
from descent_lab.core.running.setup import Setup
from descent_lab.core.running.trace import Trace
from descent_lab.gui.model.session import Session
from descent_lab.gui.model.view_state import ViewState
from descent_lab.gui.plotting.annotations import draw_formula, draw_label
from descent_lab.gui.plotting.frame import Frame
from descent_lab.gui.plotting.layer import Layer
from descent_lab.gui.plotting.legend import Key, draw_legend
from descent_lab.gui.plotting.markers import SQUARE, STAR
from descent_lab.gui.plotting.plot import Plot, Scales
from descent_lab.gui.plotting.runs import StyledRun, named_values, readings, styled_runs
from descent_lab.gui.plotting.scales import Scale
from descent_lab.gui.plotting.strokes import DASHED, DOTTED, SOLID
from descent_lab.gui.plotting.trails import draw_heads, draw_trails

_SAMPLES = 800
_MAX_NUMBERED = 12
_NUMBERED_APART = 22
"""A step is numbered if it lies so many pixels from all that were numbered before it."""


def _on_graph(trace: Trace, steps: Indices) -> Array:
    return np.column_stack([trace.path[steps, 0], trace["objective"][steps]])


def draw_landmarks(
    layer: Layer, setup: Setup, start: Array, minima: Array, clear_of: Any = ((), ())
) -> None:
    """Mark the start and the minima, at points that the view has worked out."""
    look = layer.look
    layer.marker(start[0], start[1], look.paper, 6, SQUARE, edge=look.ink)
    if setup.reference:
        layer.points(minima[1:, 0], minima[1:, 1], look.ink, 7, STAR)
        x, y = minima[0]
        layer.marker(x, y, look.ink, 13, STAR)
        draw_label(layer, setup.reference.marked(), x, y, gap=15, clear_of=clear_of)
    draw_label(layer, setup.start_label, start[0], start[1], clear_of=clear_of)


def places(view_state: ViewState, unknowns: Sequence[int]) -> list[str]:
    """Put into words how high each run and x* are, and where along these unknowns."""
    names = [view_state.problem.names[j] for j in unknowns]
    reference = view_state.result.setup.reference

    def place(values: Array, height: float) -> str:
        return named_values([*names, "f"], [*values[: len(names)], height])

    exact = place(reference.x[list(unknowns)], reference.objective) if reference else ""
    return readings(view_state, lambda t, k: place(t.path[k], t.at("objective", k)), exact)


class GraphPlot(Plot):
    """Shows f against its one unknown. A click moves the start."""

    def __init__(self, session: Session) -> None:
        super().__init__(session.view_state, tr("The graph of f, with the solvers' steps"))
        self._session = session
        self._curve = np.empty(0), np.empty(0)
        """The legend keeps clear of these points of the graph."""
        self.setCursor(Qt.CursorShape.CrossCursor)

    @override
    def scales(self) -> Scales:
        result = self.view_state.result
        (name,) = result.setup.problem.names
        across = Scale.around(graph.places(result), 0.2, label=name)
        up = Scale.around(graph.heights(result, across.low, across.high), 0.1, label=f"f({name})")
        return across, up.part(-0.12, 1)  # the step's arrow runs under the graph

    @override
    def draw_still(self, layer: Layer) -> None:
        setup, look, frame = self.view_state.result.setup, layer.look, layer.frame
        xs = frame.x.spaced(_SAMPLES)
        heights = graph.values(setup, xs)
        self._curve = xs[::20], heights[::20]
        is_allowed = graph.is_feasible(setup, xs)
        if not is_allowed.all():
            layer.line(xs, heights, look.muted, 1.2, DOTTED)
        layer.line(xs, np.where(is_allowed, heights, np.nan), look.ink, 2.2)
        draw_trails(layer, styled_runs(self.view_state, look), _on_graph)
        if look.is_projected:  # the sidebar is not there to say it
            draw_formula(layer, tex_goal(setup.problem.objective_text))
        places = np.r_[setup.start, setup.reference.points[:, 0] if setup.reference else []]
        points = np.column_stack([places, graph.values(setup, places)])
        draw_landmarks(layer, setup, points[0], points[1:])

    @override
    def draw_moving(self, layer: Layer) -> None:
        runs = styled_runs(self.view_state, layer.look)
        keys = self._explain(layer, runs[-1]) if runs else []
        draw_heads(layer, self.view_state.position)
        if keys:
            draw_legend(layer, keys, self._curve)

    def _explain(self, layer: Layer, run: StyledRun) -> list[Key]:
        """Draw the selected run's tangent, its model and its next step, and return their legend."""
        trace, look, frame = run.trace, layer.look, layer.frame
        step = min(self.view_state.explained_step, trace.steps)
        objective = trace.setup.problem.objective
        state, height, keys = trace.state(step), trace.at("objective", step), []
        x, slope = state.x[0], graph.slope(trace.setup, state.x[0])
        if np.isfinite(slope):
            ends = np.array([frame.x.low, frame.x.high])
            layer.line(ends, height + slope * (ends - x), look.muted, 1.6)
            words = tr("tangent, of slope {slope}", slope=number(slope, 4))
            keys.append(Key(words, look.muted, style=SOLID))
        if (hessian := trace.solver.model_hessian(objective, state)) is not None:
            moves = frame.x.spaced(200) - x
            model = height + slope * moves + hessian.item() / 2 * moves**2
            layer.line(x + moves, model, run.colour, 1.4, DASHED)
            keys.append(Key(tr("quadratic model"), run.colour, style=DASHED))
        if step < trace.steps:
            after, floor = trace.path[step + 1, 0], frame.y.value(0.13)
            tops = [x, after], [height, trace.at("objective", step + 1)]
            layer.segments(tops, ([x, after], floor), look.muted, 1, DOTTED)
            layer.arrow((x, floor), (after, floor), run.colour, 2.4)
            words = tr("step of {length}", length=number(after - x, 4))
            keys.append(Key(words, run.colour, style=SOLID))
        _number_steps(layer, run, min(self.view_state.step, trace.steps))
        return keys

    @override
    def facts(self) -> list[str]:
        return places(self.view_state, [0])

    @override
    def press(self, frame: Frame, where: QPointF) -> bool:
        return True

    @override
    def drag(self, frame: Frame, where: QPointF, gesture: object) -> None:
        start = frame.round_values_at(where)[:1]
        self._session.edit(replace(self._session.experiment, start=start), gesture)


def _number_steps(layer: Layer, run: StyledRun, last: int) -> None:
    points = _on_graph(run.trace, np.arange(min(last, _MAX_NUMBERED) + 1))
    run.draw_points(layer, points[1:, 0], points[1:, 1], 3.6)
    pixels, numbered = layer.frame.place(*points.T), [0]
    for step in range(1, len(points)):
        if (
            np.hypot(*(pixels[numbered] - pixels[step]).T).min()
            > _NUMBERED_APART * layer.look.scale
        ):
            numbered.append(step)
            draw_label(layer, str(step), points[step, 0], points[step, 1], run.colour, gap=7)
