"""Draws each solver's path: over the contours of f, or in one unknown on its graph."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, Generic, TypeVar

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from typing_extensions import override

from descent_lab.core.analysis import contours, graph
from descent_lab.core.analysis.heights import CURVE_ROWS
from descent_lab.core.analysis.regions import penalty_terms
from descent_lab.core.basics.arrays import Array, Indices
from descent_lab.core.basics.errors import Progress
from descent_lab.core.basics.language import tr, tr_lazy
from descent_lab.core.basics.notation import number, tex_goal, tex_text
from descent_lab.core.problems.plane import Box, Plane
from descent_lab.core.problems.problem import required
from descent_lab.core.running.setup import Setup
from descent_lab.core.running.trace import Trace, sample_steps
from descent_lab.core.sources.constraints import Constraints
from descent_lab.core.sources.formula import Formula
from descent_lab.core.sources.modifier import find
from descent_lab.gui.model.session import Session
from descent_lab.gui.model.view_state import Tracer, ViewState
from descent_lab.gui.plotting.annotations import draw_formula, draw_label
from descent_lab.gui.plotting.contours import draw_bands, label_levels
from descent_lab.gui.plotting.layer import Layer
from descent_lab.gui.plotting.legend import Key, draw_legend
from descent_lab.gui.plotting.plot import Plot, Scales
from descent_lab.gui.plotting.runs import StyledRun, named_values, readings, styled_runs
from descent_lab.gui.plotting.scales import Frame, Scale
from descent_lab.gui.plotting.strokes import CROSS, DASHED, DOTTED, SOLID, SQUARE, STAR
from descent_lab.gui.plotting.trails import draw_heads, draw_trails
from descent_lab.gui.views.overlays import (
    OVERLAYS,
    draw_feasible_region,
    draw_guides,
    draw_multipliers,
    draw_overlays,
    draw_penalty_ball,
)
from descent_lab.gui.views.panel import Panel
from descent_lab.gui.widgets.fields import Dropdown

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


def _readings_along(view_state: ViewState, unknowns: Sequence[int]) -> list[str]:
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
        return _readings_along(self.view_state, [0])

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
        nearest = np.hypot(*(pixels[numbered] - pixels[step]).T).min()
        if nearest > _NUMBERED_APART * layer.look.scale:
            numbered.append(step)
            draw_label(layer, str(step), points[step, 0], points[step, 1], run.colour, gap=7)


T = TypeVar("T")


class PlanePlot(Plot, Generic[T]):
    """A plot of f over the set-up's plane, which is traced on a worker."""

    def __init__(self, session: Session, description: str) -> None:
        super().__init__(session.view_state, description)
        self._tracer: Tracer[T] = Tracer(self.view_state, self)
        self._tracer.advanced.connect(self.refresh)
        session.opened.connect(self._tracer.forget)

    @property
    def plane(self) -> Plane:
        return required(self.view_state.result.setup.plane)

    def traced(self, about: object, work: Callable[[Progress], T]) -> T | None:
        """Return what `work` makes of this plane, or on the screen the last that it made."""
        # A new start makes an equal plane anew.
        plane = self.plane.origin.tobytes(), self.plane.axes.tobytes()
        about = self.view_state.problem, plane, about
        return (self._tracer.whole if self.is_exporting else self._tracer.latest)(about, work)

    @override
    def facts(self) -> list[str]:
        return _readings_along(self.view_state, self.plane.unknowns or ())

    @override
    def refresh(self) -> None:
        super().refresh()
        if not self.isVisible():
            self._tracer.forget()


class PathPlot(PlanePlot[contours.Relief]):
    """Shows the paths from above. With two unknowns, a click moves the start."""

    has_grid = False

    def __init__(self, session: Session) -> None:
        description = tr("Contours of the objective, with the solvers' paths")
        super().__init__(session, description)
        self._session = session
        self._framed: tuple[object, Box] | None = None

    @property
    def shows_iterates(self) -> bool:  # type: ignore[override]
        """Tell whether anything is drawn over the paths, which are themselves recorded."""
        entry = self.view_state.selected
        has_workings = entry and (entry.trace.solver.has_workings or entry.trace.setup.feasible)
        return bool(has_workings or self.view_state.switches & OVERLAYS.keys())

    @override
    def is_to_scale(self) -> bool:
        return self.plane.is_to_scale

    @override
    def scales(self) -> Scales:
        result = self.view_state.result
        if (unknowns := self.plane.unknowns) is None:
            words = tr("plane through the start and x*, along the greatest curvature")
            box, names = contours.overview(result), [words, ""]
        else:
            # Moving the start, or sliding a held name, must not move the view.
            setup, limits = result.setup, find(Constraints, result.experiment.modifiers)
            typed = result.experiment.source
            source: tuple[object, ...] = (
                (typed.text, *typed.held) if isinstance(typed, Formula) else typed,
                penalty_terms(setup) is None,
                limits,
                unknowns,
                result.experiment.stage,
                self.view_state.hidden_after,
            )
            if setup.problem.curve:
                source += (setup.problem,)
            frame = self.shown
            start, minima = contours.landmarks(setup)
            kept = np.vstack([start, minima[: 1 if typed.held else 0]])
            is_in_view = frame and frame.holds(frame.place(*kept.T)).all()
            if not (self._framed and self._framed[0] == source and is_in_view):
                self._framed = (source, self._with_workings(contours.overview(result)))
            box, names = self._framed[1], [setup.problem.names[j] for j in unknowns]
        return Scale(box.left, box.right, names[0]), Scale(box.bottom, box.top, names[1])

    def _with_workings(self, box: Box) -> Box:
        """Widen the view to a first simplex or trust region, by at most a third on each side."""
        if not ((entry := self.view_state.selected) and entry.trace.solver.has_workings):
            return box
        from descent_lab.gui.views.workings import first_extent

        (low, high), points = np.reshape(box, (2, 2)).T, first_extent(entry.trace)
        room = (high - low) / 3
        low = np.clip(points.min(axis=0) - room / 8, low - room, low)
        high = np.clip(points.max(axis=0) + room / 8, high, high + room)
        return Box(low[0], high[0], low[1], high[1])

    @override
    def draw_still(self, layer: Layer) -> None:
        setup, look = self.view_state.result.setup, layer.look
        runs, (start, minima) = styled_runs(self.view_state, look), contours.landmarks(setup)
        x, y = layer.frame.x, layer.frame.y
        box = Box(x.low, x.high, y.low, y.high)
        relief = self.traced(box, partial(contours.relief, setup, box))
        relief = relief or contours.Relief(box, [], np.empty((0, 2)), None)
        draw_bands(layer, relief)
        draw_feasible_region(layer, setup)
        draw_penalty_ball(layer, relief.ball)
        draw_guides(layer, self.view_state.switches)
        draw_trails(layer, runs, lambda trace, steps: trace.path[steps])
        if look.is_projected:  # the sidebar is not there to say it
            layer.labelled.append(QRectF(-8, -8, 16, 16).translated(*layer.frame.place(*start)))
            draw_formula(layer, f"{tex_text(tr('minimise'))}\\quad {setup.problem.objective_text}")
        if not (runs and runs[-1].trace.solver.has_workings):  # they would hide the central path
            draw_multipliers(layer, setup)
        paths = [run.trace.path[sample_steps(run.trace.steps, 100, 50)] for run in runs]
        draw_landmarks(layer, setup, start, minima, clear_of=np.vstack([start, *paths]).T)
        layer.points(relief.saddles[:, 0], relief.saddles[:, 1], look.ink, 4.5, CROSS)
        if len(relief.saddles):
            nearest = min(relief.saddles, key=lambda point: np.hypot(*(point - start)))
            draw_label(layer, tr("saddle"), nearest[0], nearest[1])
        label_levels(
            layer, relief, [*paths, start[None], *minima[:, None], *relief.saddles[:, None]]
        )

    @override
    def draw_moving(self, layer: Layer) -> None:
        draw_heads(layer, self.view_state.position)
        draw_overlays(layer, self.view_state)

    @override
    def press(self, frame: Frame, where: QPointF) -> bool:
        return self.plane.unknowns is not None

    @override
    def drag(self, frame: Frame, where: QPointF, gesture: object) -> None:
        setup = self.view_state.result.setup
        if not (setup.plane and setup.plane.unknowns):  # slow work has ended under the hand
            return
        experiment, names = self._session.experiment, setup.problem.names
        moved = dict(
            zip((names[j] for j in setup.plane.unknowns), frame.round_values_at(where), strict=True)
        )
        start: tuple[float, ...] | dict[str, float] = tuple(
            (dict(zip(names, setup.start.tolist(), strict=True)) | moved).values()
        )
        if len(names) > 2 and setup.is_start_from_minimum and experiment.start != "random":
            # The others still come from x*, and should go on saying so.
            start = (experiment.start if isinstance(experiment.start, dict) else {}) | moved
        self._session.edit(replace(experiment, start=start), gesture)

    @override
    def refresh(self) -> None:
        super().refresh()
        setup = self.view_state.result.setup
        is_movable = setup.plane and setup.plane.unknowns
        self.setCursor(Qt.CursorShape.CrossCursor if is_movable else Qt.CursorShape.ArrowCursor)


class PathView(Panel):
    name, title = "path", tr_lazy("Path")

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.plot = PathPlot(session)
        self.graph: GraphPlot | None = None
        """Made for the first problem with one unknown."""
        tip = tr("The parameter along the bottom.")
        self.across = Dropdown(tr("Horizontal"), tip, partial(self._put, 0), "compact")
        tip = tr("The parameter up the side.")
        self.up = Dropdown(tr("Vertical"), tip, partial(self._put, 1), "compact")
        overlays = self.switch_menu(tr("Overlays"), OVERLAYS)
        self.lay_out({self.plot: 1}, [self.across, self.up, overlays])
        for part in (self.plot, overlays):
            self.show_if(part, self._has_plane)
        self._make_graph()
        self.view_state.changed.connect(self._make_graph)  # even while hidden, for exports

    def _has_plane(self) -> bool:
        return self.view_state.result.setup.plane is not None

    def _make_graph(self) -> None:
        if not (self._has_plane() or self.graph):
            self.graph = GraphPlot(self.session)
            self.add_plot(self.graph, 1)
            self.show_if(self.graph, lambda: not self._has_plane())
            self.graph.show()

    @property
    def _axis_names(self) -> list[str]:
        return [self.view_state.problem.names[place] for place in self.plot.plane.unknowns or ()]

    def _put(self, axis: int, name: str) -> None:
        """Put a parameter on an axis. If it is on the other, they change places."""
        names = self._axis_names
        if name == names[1 - axis]:
            names.reverse()
        names[axis] = name
        self.session.edit(replace(self.session.experiment, axes=",".join(names)))

    @override
    def follow_result(self) -> None:
        super().follow_result()
        plane, names = self.view_state.result.setup.plane, self.view_state.problem.names
        has_choice = bool(plane and plane.is_slice and plane.unknowns)
        for axis, dropdown in enumerate((self.across, self.up)):
            dropdown.setVisible(has_choice)
            if has_choice:
                dropdown.offer({name: name for name in names}, self._axis_names[axis])

    @override
    def caption(self) -> str:
        if not self._has_plane():
            return ""
        problem = self.view_state.problem
        if problem.curve and (problem.rows or 0) > CURVE_ROWS:
            return tr("The contours pass through x*, and come from {count} rows.", count=CURVE_ROWS)
        if problem.curve and self.plot.plane.is_slice:
            return tr("The contours hold the other parameters at x*.")
        if self.plot.plane.is_slice:
            return tr("The contours are a slice, and the paths are projected onto it.")
        if penalty_terms(self.view_state.result.setup):
            return tr("Shaded: no more penalty than x* has. Dashed: a contour without the penalty.")
        return ""

    @override
    def hint(self) -> str:
        if self.view_state.hidden_after is not None:  # a click is then a guess
            return ""
        if (plane := self.view_state.result.setup.plane) and plane.unknowns is None:
            return ""
        return tr("Click or drag to move the start. Shift-drag pans.")
