"""This module defines the problems that formulas become."""

from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np
from typing_extensions import override

from descent_lab.core.basics.arrays import Array, norm, norms
from descent_lab.core.basics.language import Words, tr_lazy
from descent_lab.core.basics.notation import number
from descent_lab.core.basics.progress import Progress
from descent_lab.core.formula.function import Function
from descent_lab.core.problems.plane import Box
from descent_lab.core.problems.problem import Problem
from descent_lab.core.references.reference import Reference
from descent_lab.core.problems.scale import ProblemScale, scale_from
from descent_lab.core.problems.surfaces import search
from descent_lab.core.references.descents import LocalMinimum
from descent_lab.core.problems.surfaces.objective import formula_objective
from descent_lab.core.exact.quadratic_form import QuadraticForm
from descent_lab.core.references.local import Region

_STRIDES_ACROSS = 40
"""A line search sets out in strides of the region's width over this."""
_CURVATURE_SAMPLES = 48**2
_PLACES_IN_A_PAIR = {"x": 0, "y": 1, "x₁": 0, "x₂": 1}


class Surface(Problem):
    """A surface is a formula with a start, and the minima that are known beforehand.

    Solvers' defaults follow `region`, which unlike `view` must not be drawn round the minima.
    """

    def __init__(
        self,
        function: Function,
        start: Array,
        known: Reference | None,
        region: Region,
        view: Region,
    ) -> None:
        self.function, self.start, self.known = function, start, known
        self.region = region
        objective = formula_objective(function, region.width / _STRIDES_ACROSS)
        super().__init__(function.names, objective, function.markup)
        self.set_view(view)
        hessian = function.derivatives(known.x if known else start)[2]
        self.stiffest_direction = np.linalg.eigh(_finite(hessian)).eigenvectors[:, -1]

    def set_view(self, view: Region) -> None:
        """Choose the first view, from which random starts are drawn, while building the problem."""
        self.view = view
        if self.size == 2:
            (left, bottom), (right, top) = view.low.tolist(), view.high.tolist()
            self.box = Box(left, right, bottom, top)

    @override
    def default_start(self, seed: int) -> Array:
        return self.start.copy()

    @override
    def random_start(self, generator: np.random.Generator) -> Array:
        return generator.uniform(self.view.low, self.view.high)

    @override
    def typed_start(self, values: Sequence[float]) -> Sequence[float]:
        # A formula of x alone takes its part of a point (x, y).
        if self.size == 1 and len(values) == 2 and self.names[0] in _PLACES_IN_A_PAIR:
            return [values[_PLACES_IN_A_PAIR[self.names[0]]]]
        return values

    @override
    def reference(self, start: Array, method: str, progress: Progress) -> Reference | None:
        return self.known

    @override
    @np.errstate(all="ignore")
    def scale(self, start: Array, batch_size: int | None) -> ProblemScale:
        # L is the greatest on ground no higher than the start, all of which momentum can reach.
        margin, reach = self.objective.stride, 0.4 * self.region.width
        ground = Region(
            np.minimum(start - margin, self.region.low),
            np.maximum(start + margin, self.region.high),
        )
        points = np.vstack([start, ground.sample(_CURVATURE_SAMPLES).reshape(-1, self.size)])
        heights = self.objective.value(points)
        hessians = self.function.derivatives(points[heights <= heights[0]])[2]
        curvature = float(np.abs(np.linalg.eigvalsh(_finite(hessians))).max(initial=0))
        gradient = self.objective.gradient(start)
        # Where the surface hardly curves, this keeps a step within the region.
        curvature = max(curvature, norm(_finite(gradient)) / reach)
        return scale_from(gradient, curvature, 0.4 * reach)


class SearchedSurface(Surface):
    """A searched surface finds its minima numerically: near the start, and where runs end."""

    def __init__(self, function: Function, start: Array) -> None:
        region = Region.around(start)
        surveyed = search.survey(function, start, region)
        known = search.as_reference(surveyed, "local")
        super().__init__(function, start, known, region, _view(start, known))

        @cache
        def minima_below(*point: float) -> list[LocalMinimum]:
            return search.new_minima_below(function, np.array(point), surveyed)

        def reference_below(points: Sequence[Array]) -> Reference | None:
            found = [minimum for point in points for minimum in minima_below(*point.tolist())]
            return search.as_reference([*surveyed, *found], "local")

        self.reference_below = reference_below

    @override
    def reference(self, start: Array, method: str, progress: Progress) -> Reference | None:
        assert self.reference_below
        return self.reference_below([start])

    @override
    def kinked_minima(self, ridge: float, lasso: float, start: Array) -> list[Array]:
        function = Function(self.function.text, ridge, lasso)
        return [minimum.x for minimum in search.new_minima_below(function, start, [])]


class QuadraticSurface(Surface):
    """A quadratic surface has its exact minimum. It is evaluated as typed, which rounds least."""

    def __init__(self, function: Function, form: QuadraticForm, start: Array) -> None:
        known = _exact_reference(form)
        super().__init__(function, start, known, Region.around(start), _view(start, known))
        self.form, self.curvatures = form, form.curvatures
        self.why_no_minimum = tr_lazy("f falls without end, so it has no minimum.")
        hessian = form.hessian
        self.objective = self.objective._replace(
            curvature_along=lambda direction: float(direction.dot(hessian).dot(direction))
        )
        self.facts = (tr_lazy("quadratic") if hessian.any() else tr_lazy("linear"), self._shape())

    @property
    def _condition(self) -> float | None:
        least, greatest = self.curvatures or (0, 0)
        return greatest / least if least else None

    def _shape(self) -> Words:
        form = self.form
        if self._condition:
            return tr_lazy("condition {condition}", condition=number(self._condition, 3))
        if self.known and form.row_space is not None:
            is_line = len(form.row_space) == self.size - 1
            return tr_lazy("a line of minima") if is_line else tr_lazy("many minima")
        if not form.curvatures and form.eigenvalues[-1] > 1e-14 * -form.eigenvalues[0]:
            return tr_lazy("saddle, no minimum")
        return tr_lazy("no minimum")

    @override
    def scale(self, start: Array, batch_size: int | None) -> ProblemScale:
        gradient = self.objective.gradient(start)
        return scale_from(gradient, float(np.abs(self.form.eigenvalues).max()) or norm(gradient))

    @override
    def summary(self) -> dict[str, Any]:
        return {"condition": self._condition}


def _exact_reference(form: QuadraticForm) -> Reference | None:
    if form.minimiser is None:
        return None
    remarks: tuple[Words, ...] = ()
    if form.row_space is not None:
        remarks = (tr_lazy("The minimum is not unique: x* is the one of least norm."),)
    points = form.minimiser[None]
    return Reference(points, form.least_value, "exact", remarks, form.row_space, form.gaps)


def _finite(derivatives: Array) -> Array:
    """Return the derivatives with 0 wherever they are undefined or infinite."""
    return np.where(np.isfinite(derivatives), derivatives, 0.0)


def _view(start: Array, known: Reference | None) -> Region:
    """Return a cube round the start and the minima nearest to it."""
    if known is None:
        centre, half = start / 2, max(3.0, float(np.abs(start).max()))
    else:
        nearest = known.points[np.argsort(norms(known.points - start))[:6]]
        shown = np.vstack([start, nearest, known.x])
        centre = (shown.min(axis=0) + shown.max(axis=0)) / 2
        margin = 0.35 * np.abs(nearest[0] - start).max()
        half = float(0.55 * np.ptp(shown, axis=0).max() + margin) or 1.0
    return Region(centre - half, centre + half)
