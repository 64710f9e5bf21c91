"""The problem of minimising a formula."""

from typing import Any

import numpy as np
from typing_extensions import override

from descent_lab.core.basics.arrays import Array, norm
from descent_lab.core.basics.language import Words, tr_lazy
from descent_lab.core.basics.notation import number
from descent_lab.core.exact.quadratic_form import QuadraticForm
from descent_lab.core.problems.problem import Problem
from descent_lab.core.problems.scale import ProblemScale, scale_from
from descent_lab.core.problems.surface import Region, Surface, formula_objective

_STRIDES_ACROSS = 40
"""A line search sets out in strides of the region's width over this."""
_CURVATURE_SAMPLES = 48**2


class FormulaProblem(Problem):
    """A quadratic, too, is evaluated as it was typed, which rounds least."""

    surface: Surface

    def __init__(self, surface: Surface) -> None:
        function, form = surface.function, surface.form
        super().__init__(function.names, formula_objective(function), function.markup)
        self.surface = surface
        if form:
            self.curvatures, hessian = form.curvatures, form.hessian
            self.objective = self.objective._replace(
                curvature_along=lambda direction: float(direction.dot(hessian).dot(direction)),
                excess=lambda x, moves: form.excess(moves),
            )
            degree = tr_lazy("quadratic") if hessian.any() else tr_lazy("linear")
            self.facts = degree, _shape(form)

    @override
    def default_start(self, seed: int) -> Array:
        return self.surface.start.copy()

    @override
    def random_start(self, generator: np.random.Generator) -> Array:
        return generator.uniform(*self.surface.view or self.surface.region)

    @override
    @np.errstate(all="ignore")
    def scale(self, start: Array, batch_size: int | None) -> ProblemScale:
        region, gradient = self.surface.region, self.objective.gradient(start)
        if form := self.surface.form:
            return scale_from(gradient, float(np.abs(form.eigenvalues).max()) or norm(gradient))
        # L is the greatest on ground no higher than the start, all of which momentum can reach.
        stride, reach = region.width / _STRIDES_ACROSS, 0.4 * region.width
        ground = Region(
            np.minimum(start - stride, region.low), np.maximum(start + stride, region.high)
        )
        points = np.vstack([start, ground.sample(_CURVATURE_SAMPLES).reshape(-1, self.size)])
        heights = self.objective.value(points)
        hessians = self.surface.function.derivatives(points[heights <= heights[0]])[2]
        curvature = float(np.abs(np.linalg.eigvalsh(finite(hessians))).max(initial=0))
        # Where the surface hardly curves, this keeps a step within the region.
        curvature = max(curvature, norm(finite(gradient)) / reach)
        return scale_from(gradient, curvature, 0.4 * reach)._replace(stride=stride)

    @override
    def summary(self) -> dict[str, Any]:
        form, held = self.surface.form, dict(self.surface.function.held)
        return ({"condition": form.condition} if form else {}) | ({"fixed": held} if held else {})


def _shape(form: QuadraticForm) -> Words:
    if form.condition:
        return tr_lazy("condition {condition}", condition=number(form.condition, 3))
    if form.minimiser is not None and form.row_space is not None:
        is_line = len(form.row_space) == len(form.hessian) - 1
        return tr_lazy("a line of minima") if is_line else tr_lazy("many minima")
    if not form.curvatures and form.eigenvalues[-1] > 1e-14 * -form.eigenvalues[0]:
        return tr_lazy("saddle, no minimum")
    return tr_lazy("no minimum")


def finite(derivatives: Array) -> Array:
    return np.where(np.isfinite(derivatives), derivatives, 0.0)
