"""b, its shadow Ax* on the range of A, and each Axₖ closing in on that shadow."""

import numpy as np

from descent_lab.core.basics.arrays import Array, norm
from descent_lab.core.basics.notation import number
from descent_lab.core.problems.linear.system import LinearSystem
from descent_lab.core.problems.problem import required
from descent_lab.core.running.results import Result
from descent_lab.gui.model.session import Session
from descent_lab.gui.plotting.axes import Axis
from descent_lab.gui.plotting.canvas import DASHED, DOTTED, Canvas
from descent_lab.gui.plotting.plot import Plot
from descent_lab.gui.style.look import mix
from descent_lab.gui.views.panel import Panel
from descent_lab.gui.views.solution import gliding_x

_OBLIQUE = np.array([[1, 0], [0.45, 0.4], [0, 1]])
"""Along Ax*, into the rest of the range, and along the residual. The first and last keep scale."""
_TAIL = 12


class GeometryPlot(Plot):
    has_axes = False

    @property
    def system(self) -> LinearSystem:
        return required(self.view_state.problem.system)

    def is_to_scale(self) -> bool:
        return True

    def placeholder_text(self) -> str:
        return "" if self.system.b.any() else "b is zero, so there is no triangle to draw."

    def _sides(self) -> tuple[float, float, float]:
        """‖Ax*‖, ‖r‖ and ‖b‖."""
        system = self.system
        shadow = float(system.image_coordinates(system.exact.x[None])[0, 0])
        return shadow, system.exact.residual_norm, norm(system.b)

    def axes(self) -> tuple[Axis, Axis]:
        shadow, residual, length = self._sides()
        return (
            Axis(-0.28 * length, shadow + 0.42 * length),
            Axis(-0.18 * length, max(residual + 0.12 * length, 0.25 * length)),
        )

    def _seen(self, canvas: Canvas, *points: tuple[float, float, float]) -> Array:
        return canvas.place(*(np.array(points) @ _OBLIQUE).T)

    def draw_still(self, canvas: Canvas) -> None:
        look, (shadow, residual, length) = canvas.look, self._sides()
        left, right, depth = -0.12 * length, shadow + 0.16 * length, 0.3 * length
        corners = ((left, -depth), (right, -depth), (right, 1.6 * depth), (left, 1.6 * depth))
        floor = self._seen(canvas, *((along, across, 0) for along, across in corners))
        canvas.area(floor, mix(look.paper, look.land, 0.45))
        canvas.text("range of A", floor[0, 0] + 22, floor[0, 1] - 4, look.muted, (0, 1))
        origin, foot, tip = self._seen(canvas, (0, 0, 0), (shadow, 0, 0), (shadow, 0, residual))
        canvas.arrow(origin, tip, look.ink)
        canvas.line(np.array([origin, foot]), look.ink)
        canvas.line(np.array([foot, tip]), look.ink, 1.5, DASHED)
        side = min(13 * look.scale, foot[1] - tip[1], foot[0] - origin[0]) / 1.2
        canvas.line(foot + side * np.array([[-1, 0], [-1, -1], [0, -1]]), look.ink, 1)
        canvas.stars(foot)
        canvas.text("0", origin[0] - 8, origin[1], anchor=(1, 0.5))
        canvas.text(f"b,  length {number(length, 5)}", tip[0], tip[1] - 9, anchor=(1, 1))
        canvas.text(f"Ax*,  length {number(shadow, 5)}", foot[0], foot[1] + 12, anchor=(1, 0))
        canvas.text(
            f"r,  length {number(residual, 4)}",
            foot[0] + 14,
            (foot[1] + tip[1]) / 2,
            anchor=(0, 0.5),
        )

    def draw_live(self, canvas: Canvas) -> None:
        view_state, (shadow, residual, _) = self.view_state, self._sides()
        tip = self._seen(canvas, (shadow, 0, residual))[0]
        for entry in view_state.result.entries:
            trace, colour = entry.trace, canvas.look.colour(entry.run.colour)
            last = min(view_state.step, trace.steps) // trace.stride
            tail = [trace.state(k * trace.stride).x for k in range(max(0, last - _TAIL), last + 1)]
            images = self.system.image_coordinates(np.array([*tail, gliding_x(view_state, entry)]))
            points = canvas.place(*(images @ _OBLIQUE[:2]).T)
            canvas.line(points, colour, 1.5)
            canvas.line(np.array([points[-1], tip]), colour, 1.2, DOTTED)
            canvas.run_marks(points[-1], entry.run.colour, 5.5)


class GeometryView(Panel):
    name, title = "geometry", "Geometry"

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.plot = GeometryPlot(self.view_state, "b and its projection on the range of A")
        self.lay_out({self.plot: 1}, [])

    @staticmethod
    def applies(result: Result) -> bool:
        return result.setup.problem.system is not None

    def caption(self) -> str:
        return "To scale. Each marker is a run's Axₖ, and r is at a right angle to the range."
