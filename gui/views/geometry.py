"""Draws b, its projection Ax* on the range of A, and each Ax closing in on that."""

import numpy as np
from typing_extensions import override

from descent_lab.core.basics.arrays import Array, norm
from descent_lab.core.basics.language import tr, tr_lazy
from descent_lab.core.basics.notation import number
from descent_lab.core.problems.problem import required
from descent_lab.core.problems.system import LinearSystem
from descent_lab.gui.model.session import Session
from descent_lab.gui.plotting.layer import Layer
from descent_lab.gui.plotting.plot import Plot, Scales
from descent_lab.gui.plotting.runs import gliding_x, styled_runs
from descent_lab.gui.plotting.scales import Scale
from descent_lab.gui.plotting.strokes import DASHED, DOTTED, STAR
from descent_lab.gui.style.look import mix
from descent_lab.gui.views.panel import Panel

_OBLIQUE = np.array([[1, 0], [0.45, 0.4]])
"""How lengths along Ax*, and into the rest of the range, appear. The first keeps its scale."""
_TAIL, _TAIL_WORK = 12, 10**7
"""The most steps that trail behind a marker, and the multiplications that they may take."""


def _on_floor(points: Array) -> tuple[Array, Array]:
    xs, ys = (points @ _OBLIQUE).T
    return xs, ys


class GeometryPlot(Plot):
    has_axes = False
    shows_iterates = True

    @property
    def _system(self) -> LinearSystem:
        return required(self.view_state.problem.system)

    @override
    def is_to_scale(self) -> bool:
        return True

    @override
    def placeholder_text(self) -> str:
        return "" if self._system.b.any() else tr("b is zero, so there is no triangle to draw.")

    def _sides(self) -> tuple[float, float, float]:
        """Return ‖Ax*‖, ‖r‖ and ‖b‖."""
        system = self._system
        return norm(system.projection), system.exact.residual_norm, norm(system.b)

    @override
    def scales(self) -> Scales:
        projection, residual, length = self._sides()
        return (
            Scale(-0.28 * length, projection + 0.42 * length),
            Scale(-0.18 * length, max(residual + 0.12 * length, 0.25 * length)),
        )

    @override
    def draw_still(self, layer: Layer) -> None:
        look, (foot, top, length) = layer.look, self._sides()
        left, right, near, far = -0.12 * length, foot + 0.16 * length, -0.3 * length, 0.48 * length
        xs, ys = _on_floor(np.array([(left, near), (right, near), (right, far), (left, far)]))
        layer.area(xs, ys, mix(look.paper, look.land, 0.45))
        layer.text(tr("range of A"), xs[0], ys[0], look.muted, (0, 1), offset=(22, -4))
        layer.arrow((0, 0), (foot, top), look.ink)
        layer.line([0, foot], 0, look.ink)
        layer.line(foot, [0, top], look.ink, 1.5, DASHED)
        side = min(13 * look.scale * layer.frame.x.span / layer.frame.rect.width(), foot, top) / 1.2
        layer.line([foot - side, foot - side, foot], [0, side, side], look.ink, 1)
        layer.marker(foot, 0, look.ink, 10, STAR)
        layer.text("0", 0, 0, anchor=(1, 0.5), offset=(-8, 0))
        for name, size, digits, height, anchor, offset in (
            ("b", length, 5, top, (1, 1), (0, -9)),
            ("Ax*", foot, 5, 0, (1, 0), (0, 12)),
            ("r", top, 4, top / 2, (0, 0.5), (14, 0)),
        ):
            words = tr("{vector},  length {length}", vector=name, length=number(size, digits))
            layer.text(words, foot, height, anchor=anchor, offset=offset)

    @override
    def draw_moving(self, layer: Layer) -> None:
        view_state, (foot, top, _) = self.view_state, self._sides()
        count = min(_TAIL, _TAIL_WORK // view_state.problem.objective.work)
        for run in styled_runs(view_state, layer.look):
            trace = run.trace
            last = min(view_state.step, trace.steps) // trace.stride
            tail = [trace.state(k * trace.stride).x for k in range(max(0, last - count), last + 1)]
            iterates = np.array([*tail, gliding_x(view_state, run.entry)])
            xs, ys = _on_floor(self._system.image_coordinates(iterates))
            layer.line(xs, ys, run.colour, 0.75 * run.width)
            layer.line([xs[-1], foot], [ys[-1], top], run.colour, 1.2, DOTTED)
            run.draw_head(layer, xs[-1], ys[-1], wider_by=0.5)


class GeometryView(Panel):
    name, title = "geometry", tr_lazy("Geometry")

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.plot = GeometryPlot(self.view_state, tr("b and its projection on the range of A"))
        self.lay_out({self.plot: 1}, [])

    @override
    def caption(self) -> str:
        return tr("To scale. Each marker is a run's Ax⁽ᵏ⁾, and r is at a right angle to the range.")
