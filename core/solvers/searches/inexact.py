"""The line searches that need only values and gradients."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from typing_extensions import override

from descent_lab.core.basics.arrays import Array, norm
from descent_lab.core.basics.errors import InputError
from descent_lab.core.basics.language import tr, tr_lazy
from descent_lab.core.basics.notation import number
from descent_lab.core.basics.settings import Number, setting
from descent_lab.core.problems.objective import Objective
from descent_lab.core.solvers.searches.base import Landing, LineSearch, SearchState, is_settled
from descent_lab.core.solvers.working import after_trials

# Chooses a Wolfe search's next trial, by the rules of Moré and Thuente (1994). Each α is one of
# NumPy's floats, so that a degenerate curve gives NaN and not an exception.


class Sample(NamedTuple):
    alpha: float
    height: float
    slope: float


def next_trial(
    low: Sample, high: Sample | None, new: Sample, is_lower: bool, pace: float
) -> tuple[float, Sample, Sample | None]:
    """Return the α to try next, the lowest sample, and any sample past the minimum from it.

    Until a minimum is bracketed, each stride is at most `pace` times the last.
    """
    if not (is_lower and math.isfinite(new.slope)):
        alpha, high = _after_overshoot(low, new), new
    elif new.slope * low.slope < 0:
        choices = _cubic_minimum(new, low), _secant_root(new, low)
        alpha, low, high = max(choices, key=lambda each: abs(each - new.alpha)), new, low
    elif high is None:
        return _extrapolated(low, new, pace), new, None
    else:
        alpha, low = _further_in(low, new, high), new
    if not min(low.alpha, high.alpha) < alpha < max(low.alpha, high.alpha):
        alpha = low.alpha + (high.alpha - low.alpha) / pace
    return alpha, low, high


def _after_overshoot(low: Sample, new: Sample) -> float:
    width = new.alpha - low.alpha
    quadratic = low.alpha + low.slope / ((low.height - new.height) / width + low.slope) / 2 * width
    cubic = _cubic_minimum(low, new)
    is_nearer = abs(cubic - low.alpha) <= abs(quadratic - low.alpha)
    return cubic if is_nearer else (cubic + quadratic) / 2


def _extrapolated(low: Sample, new: Sample, pace: float) -> float:
    stride = new.alpha - low.alpha
    furthest, cubic = new.alpha + pace * stride, _cubic_minimum(new, low)
    if abs(new.slope) >= abs(low.slope) or not cubic > new.alpha:
        return furthest
    return min(max(cubic, _secant_root(new, low), new.alpha + 1.1 * stride), furthest)


def _further_in(low: Sample, new: Sample, high: Sample) -> float:
    if abs(new.slope) >= abs(low.slope):
        return _cubic_minimum(new, high)
    width = high.alpha - new.alpha
    choices = _cubic_minimum(new, low), _secant_root(new, low)
    shares = [(alpha - new.alpha) / width for alpha in choices]
    return new.alpha + min([0.66, *(share for share in shares if share > 0)]) * width


def _secant_root(one: Sample, other: Sample) -> float:
    return one.alpha + (other.alpha - one.alpha) * one.slope / (one.slope - other.slope)


def _cubic_minimum(one: Sample, other: Sample) -> float:
    """Return where the cubic through two samples is least, or NaN if it has no minimum."""
    width = other.alpha - one.alpha
    theta = 3 * (one.height - other.height) / width + one.slope + other.slope
    size = np.float64(max(abs(theta), abs(one.slope), abs(other.slope)))
    root = size * np.sqrt((theta / size) ** 2 - (one.slope / size) * (other.slope / size))
    gamma = np.copysign(root, width)
    share: float = (gamma - one.slope + theta) / (2 * gamma - one.slope + other.slope)
    return one.alpha + share * width


_ROUNDING = 1e-13
"""A change in f of less than this share may be nothing but rounding."""
_MAX_WOLFE_TRIALS = 60
_C1 = tr_lazy("c₁: the share of the fall that the slope promises which a step must earn.")
_C2 = tr_lazy("c₂: the share of the first slope that may remain after a step.")
_SHRINK = tr_lazy("What α is multiplied by after each trial that fails.")


class _Line:
    """A line is the ray x − αd, with the trials made along it.

    Heights on it are changes in f, in units that make the first slope −1, so that they stay in
    range at any scale.
    """

    def __init__(self, objective: Objective, start: SearchState, d: Array) -> None:
        self.objective, self.start, self.d = objective, start, d
        self.length = norm(d)
        self.unit = d / (self.length or 1.0)
        self.steepness = float(start.gradient.dot(self.unit))
        self.value = start.value
        if self.value is None and not objective.is_quadratic:
            self.value = float(objective.value(start.x))
        self.descends = 0 < self.steepness < math.inf and not is_settled(objective, start)
        self.trials: list[float] = []

    def land(self, trial: "_Trial | None") -> Landing:
        if trial is None:
            return Landing(self.start.x, self.start.gradient, 0.0, self.value, tuple(self.trials))
        alpha = math.inf if trial.height == -math.inf else float(trial.alpha)
        drop = float(-trial.height * self.length * self.steepness)
        return Landing(trial.x, trial.gradient, alpha, trial.value, tuple(self.trials), drop)


class _Trial:
    """A trial is one point of a line. It evaluates only what is asked of it."""

    def __init__(self, line: _Line, alpha: float) -> None:
        self.line, self.alpha, self.x = line, alpha, line.start.x - alpha * line.d
        self.value: float | None = None

    def is_at(self, x: Array) -> bool:
        return bool((self.x == x).all())

    @cached_property
    def gradient(self) -> Array:
        return self.line.objective.gradient(self.x)

    @cached_property
    def slope(self) -> float:
        return -float(self.gradient.dot(self.line.unit)) / self.line.steepness

    @cached_property
    def height(self) -> float:
        """Return the change in f, which near a minimum a difference of values would lose."""
        line, alpha = self.line, self.alpha
        line.trials.append(float(alpha))
        if line.objective.curvature_along:
            reach = alpha * line.length / line.steepness
            bend = line.objective.curvature_along(line.unit) * reach
            return alpha * (float(bend) / 2 - 1)
        assert line.value is not None
        self.value = float(line.objective.value(self.x))
        change, noise = self.value - line.value, _ROUNDING * abs(line.value)
        if abs(change) <= noise and alpha * line.length * line.steepness <= noise:
            return alpha * (self.slope - 1) / 2  # the trapezium rule (Hager and Zhang, 2005)
        return change / line.length / line.steepness


@dataclass(frozen=True)
class InexactSearch(LineSearch):
    """Such a search accepts only an α with f(x − αd) ≤ f(x) − c₁αgᵀd."""

    c1: float = setting(Number("c₁", _C1, 0, 1, excluded=(0, 1), logarithmic=True), 1e-4)

    @override
    def conditions(self, objective: Objective, name: str, trial: str) -> Iterator[str]:
        yield rf"f({trial}) ≤ f(x^{{(k)}}) - c_1 α\,g^\top {name}"

    @override
    def explain(
        self, objective: Objective, x: Array, d: Array, name: str, landing: SearchState
    ) -> str:
        return after_trials("α", landing.step_length, len(landing.trials))

    def _falls_enough(self, trial: _Trial) -> bool:
        # Outside the domain the height is NaN, which is below nothing.
        return trial.height <= -self.c1 * trial.alpha


@dataclass(frozen=True)
class ArmijoSearch(InexactSearch):
    """Backtracking (Armijo, 1966) tries α = 1, and shrinks it until f falls enough."""

    title = tr_lazy("Armijo search")

    shrink: float = setting(Number(tr_lazy("shrink"), _SHRINK, 0, 0.99, excluded=(0,)), 0.5)

    @override
    def search(
        self, objective: Objective, start: SearchState, d: Array, guess: float = 1.0
    ) -> Landing:
        line = _Line(objective, start, d)
        trial = _Trial(line, 1.0)
        while line.descends and not trial.is_at(start.x):
            if self._falls_enough(trial):
                return line.land(trial)
            trial = _Trial(line, self.shrink * trial.alpha)
        return line.land(None)


@dataclass(frozen=True)
class WolfeSearch(InexactSearch):
    """A strong Wolfe search also asks that the slope has flattened to c₂ of what it was.

    It brackets such an α and closes in as Moré and Thuente (1994) do. Where none exists, as at a
    kink, it takes the lowest trial at which f fell enough.
    """

    title = tr_lazy("Wolfe search")

    c2: float = setting(Number("c₂", _C2, 0, 1, excluded=(0, 1)), 0.9)

    def __post_init__(self) -> None:
        if self.c1 >= self.c2:
            message = tr(
                "A Wolfe search needs c1 below c2, but c1 is {c1} and c2 is {c2}.",
                c1=number(self.c1),
                c2=number(self.c2),
            )
            raise InputError(message)

    @override
    def search(
        self, objective: Objective, start: SearchState, d: Array, guess: float = 1.0
    ) -> Landing:
        line = _Line(objective, start, d)
        if not line.descends:
            return line.land(None)
        best, low, high = None, Sample(np.float64(0), 0.0, -1.0), None
        alpha, widths = guess if 0 < guess < math.inf else 1.0, [math.inf, math.inf]
        for count in range(_MAX_WOLFE_TRIALS):
            # After the first few trials the scale itself is in doubt, so the strides grow.
            pace = 4.0 ** (2 ** min(max(count - 5, 0), 6))
            trial = _Trial(line, alpha)
            if trial.is_at(best.x if best else start.x):
                if high:
                    break
                alpha *= pace
                continue
            is_lower = self._falls_enough(trial) and trial.height <= low.height
            if is_lower and (trial.height == -math.inf or abs(trial.slope) <= self.c2):
                return line.land(trial)
            sample = Sample(np.float64(alpha), trial.height, trial.slope)
            alpha, low, high = next_trial(low, high, sample, is_lower, pace)
            if low is sample:
                best = trial
            if high:
                widths.append(abs(high.alpha - low.alpha))
                if widths[-1] >= 0.66 * widths[-3]:
                    alpha = (low.alpha + high.alpha) / 2
        return line.land(best)

    @override
    def conditions(self, objective: Objective, name: str, trial: str) -> Iterator[str]:
        yield from super().conditions(objective, name, trial)
        yield rf"|\nabla f({trial})^\top {name}| ≤ c_2 |g^\top {name}|"
