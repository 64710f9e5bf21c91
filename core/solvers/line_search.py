"""This module chooses how far to go along a direction."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from typing_extensions import override

from descent_lab.core.basics.arrays import EPSILON, Array, norm
from descent_lab.core.basics.language import tr, tr_lazy
from descent_lab.core.basics.notation import equation, tex, tex_sentence
from descent_lab.core.basics.settings import nested
from descent_lab.core.problems.objective import Objective, Part, Profile
from descent_lab.core.solvers.base import S, Solver

_MAX_TRIALS = 200
_PRECISION = 1e-13
_HORIZON = 1e20
"""After this many strides downhill, a ray is taken to have no minimum."""


@dataclass(frozen=True)
class LineSearch(ABC):
    """A line search chooses the α of x − αd. Its fields become keys of each solver that uses it."""

    needs: ClassVar[tuple[Part, ...]] = ()

    @abstractmethod
    def step_length(self, objective: Objective, x: Array, gradient: Array, d: Array) -> float:
        """Return α: 0 if nothing is lower that way, and ∞ if f falls without bound."""

    @abstractmethod
    def explain(self, objective: Objective, x: Array, d: Array, name: str, alpha: float) -> str:
        """Write how α was chosen along the direction that is called `name`."""


@dataclass(frozen=True)
class ExactLineSearch(LineSearch):
    """An exact line search goes to the first minimum along the line."""

    needs = (Part.LINE_CURVATURE,)

    @override
    def step_length(self, objective: Objective, x: Array, gradient: Array, d: Array) -> float:
        if objective.curvature_along:
            return _parabola_minimum(objective.curvature_along, gradient, d)
        length = norm(d)
        if not 0 < length < math.inf:
            return 0.0
        assert objective.profile
        moving = zip(x.tolist(), d.tolist(), strict=True)
        resolution = EPSILON * min(abs(place / move) for place, move in moving if move)
        return _first_minimum(objective.profile(x, d), length, objective.stride, resolution)

    @override
    def explain(self, objective: Objective, x: Array, d: Array, name: str, alpha: float) -> str:
        line = f"f(x^{{(k)}} - α{name})"
        if not objective.curvature_along:
            return equation(rf"α = \operatorname{{argmin}} {line}", alpha)
        if objective.residual:
            slope = r"\|g\|^2" if name == "g" else rf"g^\top {name}"
            return equation(rf"α = \frac{{{slope}}}{{\|A{name}\|^2}}", alpha)
        terms = (
            (objective.curvature_along(d) / 2, "α^2"),
            (-objective.gradient(x) @ d, "α"),
            (float(objective.value(x)), ""),
        )
        parabola = " + ".join(_term(*term) for term in terms if term[0]).replace("+ -", "- ")
        line, least = f"{line} = {parabola or 0}", equation("α", alpha)
        return tex_sentence(tr("${line},$ least at ${least}$", line=line, least=least))


LINE_SEARCHES = {"exact": ExactLineSearch}


@dataclass(frozen=True)
class LineSearchSolver(Solver[S]):
    """Such a solver chooses a direction, and leaves the step length to its line search."""

    line_search: LineSearch = nested(  # noqa: RUF009 (it declares a field)
        tr_lazy("line search"), tr_lazy("How the step length α is found."), LINE_SEARCHES, "exact"
    )

    @property
    @override
    def needs(self) -> tuple[Part, ...]:
        return self.line_search.needs


def _term(coefficient: float, power: str) -> str:
    digits = tex(coefficient)
    return (digits[:-1] if power and digits in ("1", "-1") else digits) + power


def _parabola_minimum(
    curvature_along: Callable[[Array], float], gradient: Array, direction: Array
) -> float:
    slope, curvature = gradient.dot(direction), curvature_along(direction)
    if 1e-280 < curvature < 1e280 and 1e-280 < slope < 1e280:
        return float(slope / curvature)
    # The squares may have left the range of a double: measure along a short direction.
    longest = float(np.abs(direction).max())
    if not 0 < longest < math.inf:
        return 0.0
    unit = direction / longest
    slope, curvature = gradient.dot(unit), curvature_along(unit)
    if slope <= 0:
        return 0.0
    return float(slope / longest / curvature) if curvature > 0 else math.inf


def _first_minimum(profile: Profile, length: float, stride: float, resolution: float) -> float:
    """Return the least α ≥ 0 at which the profile has a minimum, or its domain ends.

    This is Newton's method on the slope, kept between a point that still descends and one that is
    too far. Until there is one too far, it advances by at most `stride` plus the distance already
    covered, so as not to leap a valley. `length` is the direction's, and `resolution` the least α
    that moves x.
    """
    stride /= length
    low, high = 0.0, math.inf
    alpha = advance = 0.0
    lowest = last_correction = math.inf
    for _ in range(_MAX_TRIALS):
        f, slope, curvature = profile(alpha)
        correction = -slope / curvature / length if 0 < curvature < math.inf else math.inf
        tolerance = _PRECISION * alpha + resolution
        no_higher = f <= lowest + 1e-12 * abs(lowest)
        if f == -math.inf:
            return math.inf
        if no_higher and abs(correction) <= tolerance:
            return alpha
        if no_higher and slope < 0:
            if alpha > _HORIZON * stride + resolution / EPSILON * 1e3:
                levelling_off = -slope * alpha * length < 1e-6
                return alpha if levelling_off else math.inf
            low, lowest = alpha, f
        else:
            high = alpha
        if high - low <= tolerance:
            break
        converging = abs(correction) < 0.45 * last_correction
        last_correction = abs(correction)
        if high == math.inf:
            wanted = correction if converging else max(correction, 2 * advance)
            advance = min(wanted, stride + low + resolution)
            alpha += advance
        elif converging and low < alpha + correction < high:
            alpha += correction
        else:
            alpha = (low + high) / 2
    return low
