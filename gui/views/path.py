"""This module draws the objective's contours, with each solver's path over them."""

from dataclasses import replace

import numpy as np
from PySide6.QtCore import QPointF, Qt
from typing_extensions import override

from descent_lab.core.analysis import contours
from descent_lab.core.analysis.saddles import saddles
from descent_lab.core.analysis.touching import penalty_terms
from descent_lab.core.basics.arrays import Array
from descent_lab.core.basics.language import tr, tr_lazy
from descent_lab.core.basics.notation import tex_text
from descent_lab.core.problems.constraints.modifier import Constraints
from descent_lab.core.problems.modifier import find
from descent_lab.core.problems.plane import Box, Plane
from descent_lab.core.problems.problem import required
from descent_lab.core.running.results import Result
from descent_lab.core.running.setup import Setup
from descent_lab.core.running.trace import sample_steps
from descent_lab.gui.model.session import Session
from descent_lab.gui.plotting.annotations import draw_formula, draw_label
from descent_lab.gui.plotting.contours import draw_bands, label_levels
from descent_lab.gui.plotting.frame import Frame
from descent_lab.gui.plotting.layer import Layer
from descent_lab.gui.plotting.markers import CROSS, SQUARE, STAR
from descent_lab.gui.plotting.plot import Plot, Scales
from descent_lab.gui.plotting.runs import styled_runs
from descent_lab.gui.plotting.scales import Scale
from descent_lab.gui.plotting.trails import bounces_outward, draw_heads, draw_trails
from descent_lab.gui.views.constraints import draw_feasible_region, draw_multipliers
from descent_lab.gui.views.overlays import OVERLAYS, draw_overlays
from descent_lab.gui.views.panel import Panel
from descent_lab.gui.views.penalty_ball import draw_touching


def draw_landmarks(layer: Layer, setup: Setup, start: Array, minima: Array) -> None:
    """Mark the start and the minima, at points that the view has worked out."""
    look = layer.look
    layer.marker(start[0], start[1], look.paper, 6, SQUARE, edge=look.ink)
    if setup.reference:
        layer.points(minima[1:, 0], minima[1:, 1], look.ink, 7, STAR)
        x, y = minima[0]
        layer.marker(x, y, look.ink, 13, STAR)
        draw_label(layer, tr("{kind} x*", kind=setup.reference.label), x, y, gap=15)
    draw_label(layer, tr("start"), start[0], start[1])


class PathPlot(Plot):
    """This plot shows the paths from above. With two unknowns, a click moves the start."""

    has_grid = False

    def __init__(self, session: Session) -> None:
        description = tr("Contours of the objective, with the solvers' paths")
        super().__init__(session.view_state, description)
        self._session = session
        self._framed: tuple[object, Box] | None = None
        self._traced: tuple[object, list[contours.Band], Array] | None = None

    @property
    def plane(self) -> Plane:
        """Return the plane that is drawn."""
        return required(self.view_state.result.setup.plane)

    @override
    def is_to_scale(self) -> bool:
        return not self.plane.is_slice

    @override
    def scales(self) -> Scales:
        result = self.view_state.result
        if self.plane.is_slice:
            words = tr(
                "plane through the start and x* that holds the direction of greatest curvature"
            )
            box, names = contours.overview(result), [words, ""]
        else:
            # Moving the start within the view must not move the view.
            setup, limits = result.setup, find(Constraints, result.experiment.modifiers)
            source = result.experiment.source, penalty_terms(setup) is None, limits
            frame = self.shown
            is_in_view = frame and frame.holds(frame.place(*setup.start))
            if not (self._framed and self._framed[0] == source and is_in_view):
                self._framed = (source, contours.overview(result))
            box, names = self._framed[1], list(setup.problem.names)
        return Scale(box.left, box.right, names[0]), Scale(box.bottom, box.top, names[1])

    def _bands_and_saddles(self, frame: Frame) -> tuple[list[contours.Band], Array]:
        """Return the contour bands and the saddles in view, which outlast a drag of the start."""
        setup, box = (
            self.view_state.result.setup,
            Box(frame.x.low, frame.x.high, frame.y.low, frame.y.high),
        )
        about = (setup.problem, self.plane, box)
        if not self._traced or self._traced[0] != about:
            minimum = next(iter(contours.landmarks(setup)[1]), None)
            heights = setup.problem.heights_over(self.plane)
            bands = contours.contour_bands(heights, box, minimum, contours.base_level(setup))
            can_have_saddles = not self.plane.is_slice and not setup.problem.is_convex
            found = saddles(setup.problem.objective, box) if can_have_saddles else np.empty((0, 2))
            self._traced = (about, bands, found)
        return self._traced[1:]

    @override
    def draw_still(self, layer: Layer) -> None:
        setup, look = self.view_state.result.setup, layer.look
        runs, (start, minima) = styled_runs(self.view_state, look), contours.landmarks(setup)
        bands, saddle_points = self._bands_and_saddles(layer.frame)
        draw_bands(layer, bands, about=(setup.problem, self.plane))
        draw_feasible_region(layer, setup)
        draw_touching(layer, setup)
        draw_trails(layer, runs, lambda trace, steps: trace.path[steps])
        if look.is_projected:  # the sidebar is not there to say it
            draw_formula(layer, f"{tex_text(tr('minimise'))}\\quad {setup.problem.objective_text}")
        draw_multipliers(layer, setup)
        draw_landmarks(layer, setup, start, minima)
        layer.points(saddle_points[:, 0], saddle_points[:, 1], look.ink, 4.5, CROSS)
        paths = [run.trace.path[sample_steps(run.trace.steps, 100, 50)] for run in runs]
        if len(saddle_points):
            nearest = min(saddle_points, key=lambda point: np.hypot(*(point - start)))
            draw_label(layer, tr("saddle"), nearest[0], nearest[1])
        label_levels(layer, bands, [*paths, start[None], *minima[:, None], *saddle_points[:, None]])

    @override
    def draw_moving(self, layer: Layer) -> None:
        draw_heads(layer, self.view_state.position)
        draw_overlays(layer, self.view_state)

    @override
    def press(self, frame: Frame, where: QPointF) -> bool:
        return not self.plane.is_slice

    @override
    def drag(self, frame: Frame, where: QPointF, gesture: object) -> None:
        start = frame.round_values_at(where)
        self._session.edit(replace(self._session.experiment, start=start), gesture)

    @override
    def refresh(self) -> None:
        super().refresh()
        setup = self.view_state.result.setup
        if not self.isVisible():
            self._traced = None  # it would keep a problem that has gone
        is_movable = setup.plane and not setup.plane.is_slice
        self.setCursor(Qt.CursorShape.CrossCursor if is_movable else Qt.CursorShape.ArrowCursor)


class PathView(Panel):
    """This view offers the contour plot, with overlays that explain the current step."""

    name, title = "path", tr_lazy("Path")

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.plot = PathPlot(session)
        self.lay_out({self.plot: 1}, [self.switch_menu(tr("Overlays"), OVERLAYS)])

    @staticmethod
    @override
    def applies(result: Result) -> bool:
        return result.setup.plane is not None

    @override
    def caption(self) -> str:
        if self.plot.plane.is_slice:
            return tr("The contours are a slice, and the paths are projected onto it.")
        if penalty_terms(self.view_state.result.setup):
            return tr("Shaded: no more penalty than x* has. Dashed: a contour without the penalty.")
        if any(bounces_outward(entry.trace) for entry in self.view_state.result.entries):
            return tr("A diverging run's steps are drawn bent, to tell them apart.")
        return ""

    @override
    def hint(self) -> str:
        if self.plot.plane.is_slice:
            return ""
        return tr("Click or drag to move the start. Shift-drag pans.")
