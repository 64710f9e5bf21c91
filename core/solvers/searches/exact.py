"""The line search that goes to the first minimum along the line."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
from typing_extensions import override

from descent_lab.core.basics.arrays import EPSILON, Array, norm
from descent_lab.core.basics.language import tr, tr_lazy
from descent_lab.core.basics.notation import equation, tex, tex_sentence
from descent_lab.core.problems.objective import Objective, Profile
from descent_lab.core.solvers.searches.base import Landing, LineSearch, SearchState
from descent_lab.core.solvers.working import after_trials

_MAX_TRIALS = 200
_PRECISION = 1e-13
_HORIZON = 1e20
"""After this many strides downhill, a ray is taken to have no minimum."""


@dataclass(frozen=True)
class ExactLineSearch(LineSearch):
    title = tr_lazy("exact line search")
    is_exact = True

    @override
    def search(
        self, objective: Objective, start: SearchState, d: Array, guess: float = 1.0
    ) -> Landing:
        trials: tuple[float, ...] = ()
        if objective.curvature_along:
            alpha = _parabola_minimum(objective.curvature_along, start.gradient, d)
        else:
            alpha, trials = _minimum_along(objective, start.x, d)
        x = start.x - alpha * d
        return Landing(x, objective.gradient(x), alpha, None, trials)

    @override
    def conditions(self, objective: Objective, name: str, trial: str) -> Iterator[str]:
        least = rf"α = \operatorname{{argmin}}_α\, f({trial})"
        curvature = objective.curvature_text.format(d=name)
        closed = rf" = \frac{{g^\top {name}}}{{{curvature}}}" if objective.is_quadratic else ""
        yield least + closed

    @override
    def explain(
        self, objective: Objective, x: Array, d: Array, name: str, landing: SearchState
    ) -> str:
        line, alpha = f"f(x^{{(k)}} - α{name})", landing.step_length
        if not objective.curvature_along:
            return after_trials(rf"α = \operatorname{{argmin}} {line}", alpha, len(landing.trials))
        if objective.residual:
            slope = r"\|g\|^2" if name == "g" else rf"g^\top {name}"
            ridge = "" if objective.residual.diagonal is None else rf" + λ\|{name}\|^2"
            return equation(rf"α = \frac{{{slope}}}{{\|A{name}\|^2{ridge}}}", alpha)
        if objective.form:
            return equation(rf"α = \frac{{g^\top {name}}}{{{name}^\top A{name}}}", alpha)
        terms = (
            (objective.curvature_along(d) / 2, "α^2"),
            (-objective.gradient(x) @ d, "α"),
            (float(objective.value(x)), ""),
        )
        parabola = " + ".join(_term(*term) for term in terms if term[0]).replace("+ -", "- ")
        line, least = f"{line} = {parabola or 0}", equation("α", alpha)
        return tex_sentence(tr("${line},$ least at ${least}$", line=line, least=least))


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


def _minimum_along(objective: Objective, x: Array, d: Array) -> tuple[float, tuple[float, ...]]:
    """Return the α of the first minimum of f's profile, and each α that was tried."""
    length = norm(d)
    if not 0 < length < math.inf:
        return 0.0, ()
    assert objective.profile
    profile, tried = objective.profile(x, d), []

    def noted(alpha: float) -> tuple[float, float, float]:
        tried.append(alpha)
        return profile(alpha)

    moving = zip(x.tolist(), d.tolist(), strict=True)
    resolution = EPSILON * min(abs(place / move) for place, move in moving if move)
    return _first_minimum(noted, length, objective.stride, resolution), tuple(tried[1:])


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
