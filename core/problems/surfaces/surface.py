"""Functions of two unknowns, given by a formula."""

from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any, ClassVar

import numpy as np

from descent_lab.core.basics.arrays import EPSILON, Array, norm, norms
from descent_lab.core.basics.notation import number
from descent_lab.core.basics.progress import Progress
from descent_lab.core.basics.settings import Text, setting
from descent_lab.core.formula.errors import FormulaError
from descent_lab.core.formula.function import Function
from descent_lab.core.formula.polynomial import Polynomial, quadratic_coefficients
from descent_lab.core.problems.objective import Objective, Profile
from descent_lab.core.problems.plane import Box
from descent_lab.core.problems.problem import Problem
from descent_lab.core.problems.reference import Reference
from descent_lab.core.problems.scale import Scale, scale_from
from descent_lab.core.problems.source import Source
from descent_lab.core.problems.surfaces import minima

_STRIDES_ACROSS = 40
"""A line search sets out in strides of the view's width over this."""


class Surface(Problem):
    """A formula with a start, a view and the minima known beforehand.

    Solvers' defaults follow `region`, which unlike the view must not be drawn round the minima.
    """

    box: Box

    def __init__(
        self, function: Function, start: Array, region: Box, box: Box, known: Reference | None
    ) -> None:
        self.function, self.start, self.box, self.known = function, start, box, known
        self.region, self.stride = region, (region.right - region.left) / _STRIDES_ACROSS
        super().__init__(function.names, _objective(function, self.stride), function.markup)
        if known:
            count = len(known.points)
            found = " found" * (known.kind == "local")
            self.facts = (f"{count} {'minimum' if count == 1 else 'minima'}{found}",)

    def default_start(self, seed: int) -> Array:
        return self.start.copy()

    def reference(self, start: Array, method: str, progress: Progress) -> Reference | None:
        return self.known

    @np.errstate(all="ignore")
    def scale(self, start: Array, batch_size: int | None) -> Scale:
        """L is the greatest on ground no higher than the start, all of which momentum can reach."""
        region = self.region
        left, bottom = np.minimum(start - self.stride, (region.left, region.bottom))
        right, top = np.maximum(start + self.stride, (region.right, region.top))
        reach = 0.4 * (region.right - region.left)
        ground = minima.grid(Box(left, right, bottom, top), 48).reshape(-1, 2)
        f, fx, fy, fxx, fxy, fyy = self.function.taylor.over(np.vstack([start, ground])).T
        curvatures = np.abs(fxx + fyy) / 2 + np.hypot((fxx - fyy) / 2, fxy)
        # Where the surface hardly curves, this keeps a step within the region.
        curvatures = np.fmax(curvatures, np.hypot(fx[0], fy[0]) / reach)
        curvature = float(curvatures[(f <= f[0]) & np.isfinite(curvatures)].max(initial=0))
        return scale_from(self.objective.gradient(start), curvature, 0.4 * reach)


def _objective(function: Function, stride: float) -> Objective:
    def gradient(x: Array) -> Array:
        if x.ndim > 1:
            return function.gradient.over(x)
        return np.array(function.gradient.at(*x.tolist()), float)

    def hessian(x: Array) -> Array:
        fxx, fxy, fyy = function.taylor.at(*x.tolist())[3:]
        return np.array([[fxx, fxy], [fxy, fyy]], float)

    def profile(start: Array, direction: Array) -> Profile:
        (x, y), (dx, dy), (ux, uy) = (
            v.tolist() for v in (start, direction, direction / norm(direction))
        )

        def at(alpha: float) -> tuple[float, float, float]:
            f, fx, fy, fxx, fxy, fyy = function.taylor.at(x - alpha * dx, y - alpha * dy)
            return f, -(fx * ux + fy * uy), fxx * ux * ux + 2 * fxy * ux * uy + fyy * uy * uy

        return at

    return Objective(
        lambda x: function.value.over(x)[..., 0],
        gradient,
        len(function.gradient) + 1,
        profile=profile,
        stride=stride,
        hessian=hessian,
    )


def _region(start: Array) -> Box:
    half = max(5.0, 2 * float(np.abs(start).max()))
    return Box(-half, half, -half, half)


class UnchartedSurface(Surface):
    """One whose minima have to be searched for."""

    @np.errstate(all="ignore")
    def reference(self, start: Array, method: str, progress: Progress) -> Reference | None:
        surveyed = [] if self.known is None else [(x, y) for x, y in self.known.points.tolist()]
        reached = minima.reached_from(self.function, start, self.stride)
        return minima.as_solution(self.function, reached + surveyed, "local")


class QuadraticSurface(Surface):
    """f = ½xᵀHx + gᵀx + constant. It is evaluated as it was typed, which rounds least."""

    def __init__(self, function: Function, coefficients: Polynomial, start: Array) -> None:
        xx, xy, yy, gx, gy, offset = (
            coefficients.get(powers, Fraction(0))
            for powers in ((2, 0), (1, 1), (0, 2), (1, 0), (0, 1), (0, 0))
        )
        a, b, c = 2 * xx, xy, 2 * yy
        self.hessian = np.array([[a, b], [b, c]], dtype=float)
        self._eigenvalues, self._axes = np.linalg.eigh(self.hessian)
        determinant = a * c - b * b
        singular = _cancels(a * c, b * b)
        convex = a + c > 0 and (singular or determinant > 0)
        greatest = float(self._eigenvalues[1])
        known, shape = None, "no minimum"
        if convex:
            least = 0.0 if singular else float(determinant / Fraction(greatest))
            self.curvatures = least, greatest
        if convex and not singular:
            x, y = (b * gy - c * gx) / determinant, (b * gx - a * gy) / determinant
            known = Reference(np.array([[x, y]], float), float(offset + (gx * x + gy * y) / 2))
            shape = f"condition {number(float(Fraction(greatest) ** 2 / determinant), 3)}"
        elif convex and _cancels(a * gy, b * gx) and _cancels(c * gx, b * gy):
            x, y = -gx / (a + c), -gy / (a + c)
            known = Reference(
                np.array([[x, y]], float),
                float(offset + (gx * x + gy * y) / 2),
                remarks=("The minima form a line: x* is its point of least norm.",),
                row_space=self._axes[:, 1][None],
            )
            shape = "a line of minima"
        elif determinant < 0 and not singular:
            shape = "saddle, no minimum"
        if known and (curvatures := self.curvatures):
            centre, axes = known.x, self._axes
            known = replace(known, gaps=lambda xs: ((xs - centre) @ axes) ** 2 @ curvatures / 2)
            self.stiffest_direction = axes[:, 1]
        super().__init__(function, start, _region(start), _view(start, known), known)
        hessian = self.hessian
        self.objective = self.objective._replace(
            curvature_along=lambda direction: float(direction.dot(hessian).dot(direction))
        )
        self.facts = ("quadratic" if self.hessian.any() else "linear", shape)

    def scale(self, start: Array, batch_size: int | None) -> Scale:
        gradient = self.objective.gradient(start)
        return scale_from(gradient, float(np.abs(self._eigenvalues).max()) or norm(gradient))

    def summary(self) -> dict[str, Any]:
        least, greatest = self.curvatures or (0, 0)
        return {"condition": greatest / least if least else None}


def _cancels(first: Fraction, second: Fraction) -> bool:
    """Whether they are equal but for the rounding of constants such as 1/3."""
    return abs(first - second) <= Fraction(4 * EPSILON) * abs(first)


def _view(start: Array, known: Reference | None) -> Box:
    """A square round the start and the minima nearest to it."""
    if known is None:
        centre, half = start / 2, max(3.0, float(np.abs(start).max()))
    else:
        nearest = known.points[np.argsort(norms(known.points - start))[:6]]
        shown = np.vstack([start, nearest, known.x])
        centre = (shown.min(axis=0) + shown.max(axis=0)) / 2
        margin = 0.35 * np.abs(nearest[0] - start).max()
        half = float(0.55 * np.ptp(shown, axis=0).max() + margin) or 1.0
    x, y = centre.tolist()
    return Box(x - half, x + half, y - half, y + half)


def _usable_start(function: Function) -> Array:
    """The origin if it will do, or else the first point of a widening search that does."""
    plain = [(0.0, 0.0), (2.0, 1.0), (1.0, 2.0), (-2.0, 1.0), (2.0, -1.0), (-2.0, -1.0)]
    scattered = np.random.default_rng(0).uniform(-1, 1, (200, 2)).round(2)
    candidates = np.vstack([plain, *(scattered * size for size in (1, 10, 0.1, 100, 1e3, 1e5))])
    taylor = function.taylor.over(candidates)
    defined = np.isfinite(taylor).all(axis=1)
    sloping = norms(taylor[:, 1:3]) > 1e-8 * norms(taylor[:, 3:])
    if not (defined & sloping).any():
        fault = "flat" if defined.any() else "undefined or too large"
        raise FormulaError(f"The formula is {fault} at every point tried.", function.text)
    start: Array = candidates[np.argmax(defined & sloping)]
    return start


@np.errstate(all="ignore")
def surface(text: str, start: Array | None = None) -> Surface:
    """Raises `FormulaError`."""
    function = Function(text)
    start = _usable_start(function) if start is None else start
    if coefficients := quadratic_coefficients(function.term):
        try:
            return QuadraticSurface(function, coefficients, start)
        except (OverflowError, ZeroDivisionError):
            raise FormulaError("The formula's numbers differ too much in size.", text) from None
    half = max(5.0, 2 * float(np.abs(start).max()))
    stride = 2 * half / _STRIDES_ACROSS
    found = minima.reached_from(function, start, stride)
    found += minima.survey(function, Box(-half, half, -half, half), stride)
    known = minima.as_solution(function, found, "local")
    return UnchartedSurface(function, start, _region(start), _view(start, known), known)


@dataclass(frozen=True)
class Formula(Source):
    kind: ClassVar[str] = "formula"

    text: str = setting(
        Text("Formula", "A function of x1 and x2, or of x and y, as a textbook prints it."),
        "x1 - x2 + 2x1^2 + 2x1x2 + x2^2",
    )

    def build(self, progress: Progress) -> Surface:
        return surface(self.text)
