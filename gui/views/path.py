"""Contours of the objective, with each solver's path over them."""

import math
from dataclasses import replace

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QPainter, QPainterPath

from descent_lab.core.analysis import contours
from descent_lab.core.basics.arrays import Array, Indices, norm
from descent_lab.core.problems.plane import Box, Plane
from descent_lab.core.running.results import Entry, Result
from descent_lab.gui.model.session import Session
from descent_lab.gui.plotting.annotations import draw_formula, draw_label
from descent_lab.gui.plotting.axes import Axis
from descent_lab.gui.plotting.canvas import DOTTED, Canvas, polygon
from descent_lab.gui.plotting.markers import SQUARE
from descent_lab.gui.plotting.plot import Plot
from descent_lab.gui.plotting.trails import Trails
from descent_lab.gui.style.look import mix
from descent_lab.gui.views.panel import Panel

_ARROW_LENGTH = 64
_SLICE = "plane through the start and x* that holds the direction of greatest curvature"


def draw_landmarks(canvas: Canvas, result: Result, start: Array, minima: Array) -> None:
    """The start and the minima, at pixels that the view has worked out."""
    canvas.marks(start, canvas.look.paper, 6, SQUARE, edge=canvas.look.ink)
    if reference := result.setup.reference:
        canvas.stars(minima[1:], 7)
        canvas.stars(minima[0], 13)
        draw_label(canvas, f"{reference.label} x*", minima[0], gap=15)
    draw_label(canvas, "start", start)


class PathPlot(Plot):
    has_grid = False

    def __init__(self, session: Session) -> None:
        super().__init__(session.view_state, "Contours of the objective, with the solvers' paths")
        self._session = session
        self._framed: tuple[object, Box] | None = None

    @property
    def plane(self) -> Plane:
        plane = self.view_state.result.setup.plane
        assert plane
        return plane

    def is_to_scale(self) -> bool:
        return not self.plane.is_slice

    def axes(self) -> tuple[Axis, Axis]:
        result = self.view_state.result
        problem, source = result.setup.problem, result.experiment.source
        if self.plane.is_slice:
            box, names = contours.overview(result), [_SLICE, ""]
        else:
            # Moving the start within the view must not move the view.
            in_view = self.shown and self.shown.frame.contains(
                *self.shown.place(*result.setup.start)
            )
            if not (self._framed and self._framed[0] == source and in_view):
                self._framed = (source, contours.overview(result))
            box, names = self._framed[1], list(problem.names)
        return Axis(box.left, box.right, names[0]), Axis(box.bottom, box.top, names[1])

    def draw_live(self, canvas: Canvas) -> None:
        view_state, setup = self.view_state, self.view_state.result.setup

        def place(entry: Entry, steps: Indices) -> Array:
            return canvas.place(*entry.trace.path[steps].T)

        def draw_marks(layer: Canvas) -> None:
            start, minima = contours.landmarks(setup)
            if layer.look.is_projected:  # the sidebar is not there to say it
                draw_formula(layer, f"minimise  {setup.problem.objective_text}")
            draw_landmarks(layer, view_state.result, layer.place(*start), layer.place(*minima.T))

        canvas.layer("contours", (setup.problem, self.plane), self._draw_contours)
        trails = Trails(view_state.result.entries, place, self.revision)
        trails.draw_lines(canvas, view_state.position)
        canvas.layer("landmarks", self.revision, draw_marks)
        trails.draw_heads(canvas, view_state.position)
        if (entry := view_state.selected) and view_state.step < entry.trace.steps:
            with canvas.within(canvas.frame):
                self._draw_arrows(canvas, entry)
            if view_state.is_on("line-inset"):
                self._draw_inset(canvas, entry)

    def _draw_contours(self, canvas: Canvas) -> None:
        setup, frame, look = self.view_state.result.setup, canvas.frame, canvas.look
        box = Box(canvas.x.low, canvas.x.high, canvas.y.low, canvas.y.high)
        floor = next(iter(contours.landmarks(setup)[1]), None)
        bands = contours.contour_bands(setup.problem.heights_over(self.plane), box, floor)
        corner, size = np.array([(frame.left(), frame.bottom()), (frame.width(), -frame.height())])
        with canvas.within(frame):
            canvas.painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
            for band in bands:
                ground = QPainterPath()
                for ring in band.rings:
                    ground.addPolygon(polygon(corner + size * ring.clip(0, 1)))
                canvas.painter.fillPath(
                    ground, mix(look.paper, look.land, 0.12 + 0.88 * band.height)
                )
            canvas.painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            canvas.painter.setPen(canvas.pen(mix(look.land, look.muted, 0.35), 0.8))
            for line in (line for band in bands for line in band.lines):
                canvas.painter.drawPolyline(polygon(corner + size * line.clip(0, 1)))
            canvas.painter.setBrush(Qt.BrushStyle.NoBrush)
            canvas.painter.drawRect(frame)  # where the lines leave the view, they run along this

    def _draw_arrows(self, canvas: Canvas, entry: Entry) -> None:
        """The step is drawn to scale. The others have no length in x, and show direction alone."""
        view_state, look, path = self.view_state, canvas.look, entry.trace.path
        here = canvas.place(*path[view_state.step])
        arrows = {}
        for switch, field, words, colour in (
            ("gradient-arrow", "gradient", "−gradient", look.ink),
            ("momentum-arrow", "velocity", "momentum", look.caution),
        ):
            if view_state.is_on(switch):
                vector = getattr(entry.trace.state(view_state.step), field, None)
                if vector is not None and vector.any():
                    way = self.plane.axes @ (vector / norm(vector))
                    way *= (
                        -canvas.frame.width() / canvas.x.span,
                        canvas.frame.height() / canvas.y.span,
                    )
                    arrows[words] = (here + way / norm(way) * _ARROW_LENGTH * look.scale, colour)
        if view_state.is_on("step-arrow"):
            arrows["step"] = (
                canvas.place(*path[view_state.step + 1]),
                look.colour(entry.run.colour),
            )
        for tip, colour in arrows.values():
            canvas.arrow(here, tip, colour)
        for words, (tip, colour) in arrows.items():
            way = (tip - here) / (norm(tip - here) or 1)
            way = np.array([-way[1], way[0]]) if words == "step" else way  # off the gradient's line
            anchor = (0.5 - 0.55 * way[0], 0.5 - 0.6 * way[1])
            canvas.text(words, tip[0] + 5 * way[0], tip[1] + 5 * way[1], colour, anchor)

    def _draw_inset(self, canvas: Canvas, entry: Entry) -> None:
        """f along the line of this step, on which the step ends at 1."""
        look, trace, step = canvas.look, entry.trace, self.view_state.step
        x, next_x = trace.state(step).x, trace.state(step + 1).x
        lengths = np.linspace(-0.25, 2.25, 41)
        heights = trace.setup.problem.objective.value(x + np.outer(lengths, next_x - x))
        box = QRectF(0, 0, 180 * look.scale, 120 * look.scale)
        marks = canvas.place(*np.vstack(contours.landmarks(trace.setup))[:2].T)
        room = canvas.frame.adjusted(8, 8, -8 - box.width(), -8 - box.height())
        corners = (room.topRight(), room.topLeft(), room.bottomRight(), room.bottomLeft())
        box = max(
            map(box.translated, corners),
            key=lambda box: min(
                math.dist(mark, (box.center().x(), box.center().y())) for mark in marks
            ),
        )
        canvas.plate(box, edge=look.rule)
        line = 20 * look.scale
        canvas.text("f along this step's line", box.center().x(), box.top() + 0.6 * line, size=11)
        frame = box.adjusted(10, 1.2 * line, -10, -line)
        inset = replace(canvas, frame=frame, x=Axis(-0.25, 2.25), y=Axis.around(heights, 0.1))
        inset.line(inset.place(lengths, heights), look.ink, 1.4)
        for length, name in ((0, "xₖ"), (1, "xₖ₊₁")):
            inset.upright(inset.across(length), look.muted, 1, DOTTED)
            inset.text(
                name, inset.across(length), frame.bottom() + 0.45 * line, look.muted, size=11
            )
        inset.marks(inset.place(0, heights[4]), look.paper, 3.5, edge=look.ink)
        inset.run_marks(inset.place(1, heights[20]), entry.run.colour)

    def press(self, canvas: Canvas, where: QPointF) -> bool:
        return not self.plane.is_slice

    def drag(self, canvas: Canvas, where: QPointF, gesture: object) -> None:
        start = canvas.round_values_at(where)
        self._session.edit(replace(self._session.experiment, start=start), gesture)

    def refresh(self) -> None:
        super().refresh()
        plane = self.view_state.result.setup.plane
        movable = plane and not plane.is_slice
        self.setCursor(Qt.CursorShape.CrossCursor if movable else Qt.CursorShape.ArrowCursor)


class PathView(Panel):
    name, title = "path", "Path"

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.plot = PathPlot(session)
        overlays = {
            "gradient-arrow": "Arrow down the gradient",
            "momentum-arrow": "Arrow along the momentum",
            "step-arrow": "Arrow for the step taken",
            "line-inset": "f along the step's line",
        }
        self.lay_out({self.plot: 1}, [self.switch_menu("Overlays", overlays)])

    @staticmethod
    def applies(result: Result) -> bool:
        return result.setup.plane is not None

    def caption(self) -> str:
        if self.plot.plane.is_slice:
            return "The contours are a slice, and the paths are projected onto it."
        return ""

    def hint(self) -> str:
        if self.plot.plane.is_slice:
            return ""
        return "Click or drag to move the start. Shift-drag pans."
