"""The sizes from which solvers and views take their defaults, none of which needs x*."""

import math
from typing import NamedTuple

import numpy as np

from descent_lab.core.basics.arrays import Array, norm
from descent_lab.core.problems.objective import Objective
from descent_lab.core.problems.residuals import Residuals

_POWER_STEPS = 20
_LEGS, _DOUBLINGS = 6, 30


class ProblemScale(NamedTuple):
    distance: float
    """D: how far one step may move a coordinate."""
    curvature: float
    """L: plain descent at rate 1/L is stable."""
    gradient: float
    """G: the largest component of the gradient."""
    stable_gradient: float = 0.0
    """Where D is a stable step of plain descent: DL, the gradient that takes that step. Else 0."""
    stride: float = 1.0
    """A distance too short to leap a valley, with which an exact line search sets out."""


def scale_from(gradient: Array, curvature: float, distance: float | None = None) -> ProblemScale:
    """Complete a scale from the first gradient and the greatest curvature.

    The usual distance, ‖g‖/(L√n), lets all coordinates together move no further than a stable
    step of plain descent would, so no solver is thrown above its start.
    """
    curvature = min(curvature, 1e307) if curvature > 1e-307 else 1.0
    stable = 0.0
    if distance is None:
        stable = _positive_or(norm(gradient) / math.sqrt(len(gradient)), 0.0)
        distance = _positive_or(stable / curvature, 1.0)
    slope = _positive_or(float(np.abs(gradient).max()), distance * curvature)
    return ProblemScale(distance, curvature, slope, stable)


def estimated_curvature(objective: Objective, x: Array) -> float:
    """Estimate the greatest curvature at x, by the power method on differences of gradients."""
    direction = np.random.default_rng(0).standard_normal(len(x))
    return _power_method(objective, x, direction, 1e-6 * (norm(x) or 1.0), _POWER_STEPS)[0]


def scouted_scale(objective: Objective, start: Array) -> ProblemScale:
    """Take the measure of an f of which nothing is known, along a few legs of steepest descent.

    The curvature at the start alone may be next to none, as on a shoulder, and a rate that followed
    it would leap the valley. The differences are wide, so that f's noise does not pass for a bend.
    """
    x, size, bends = start, norm(start) or 1.0, [0.0]
    length, direction = size / 1000, np.random.default_rng(0).standard_normal(len(x))
    for leg in range(_LEGS):
        gradient = objective.gradient(x)
        slope = objective.proximal.optimality(x, gradient) if objective.proximal else gradient
        if not 0 < norm(slope) < math.inf:
            break
        if not (found := _downhill(objective, x, -slope / norm(slope), length)):
            break
        before, (x, length) = x, found
        covered = norm(x - start)
        bends.append(max(norm(objective.gradient(x) - gradient), norm(slope)) / covered)
        for point in (x,) if leg else (before, x):
            bend, direction = _power_method(objective, point, direction, covered / 50, 4)
            bends.append(bend)
    curvature = max(filter(math.isfinite, bends)) or estimated_curvature(objective, start)
    halfway = (objective.value(start) + objective.value(x)) / 2
    for _ in range(_LEGS if curvature and x is not start else 0):
        if _stays_below(objective, x, 1 / curvature, halfway):
            break
        curvature *= 4  # a crease or a wall lay just beyond the legs
    return scale_from(objective.gradient(start), curvature)._replace(stride=max(size, 1.0) / 10)


def _stays_below(objective: Objective, x: Array, rate: float, height: Array) -> bool:
    for _ in range(_LEGS):
        x = objective.proximal_step(x - rate * objective.gradient(x), rate)
        if not objective.value(x) <= height:
            return False
    return True


def _downhill(
    objective: Objective, x: Array, unit: Array, length: float
) -> tuple[Array, float] | None:
    """Return about the first minimum along a ray and its distance, or None if f only rises."""

    def point(distance: float) -> Array:
        return objective.proximal_step(x + distance * unit, 0.0)

    here = objective.value(x)
    # A step may be too long for the valley, or too short to show in f's last digits.
    tried = (length * 4.0**power for power in sorted(range(-15, 6), key=abs))
    if not (length := next((t for t in tried if objective.value(point(t)) < here), 0.0)):
        return None
    for factor in (2.0, 0.5):
        for _ in range(_DOUBLINGS):
            if not objective.value(point(factor * length)) < objective.value(point(length)):
                break
            length *= factor
    return point(length), length


def _power_method(
    objective: Objective, x: Array, direction: Array, step: float, count: int
) -> tuple[float, Array]:
    """Return the greatest curvature over a step from x, and its direction."""
    gradient, curvature = objective.gradient(x), 0.0
    for _ in range(count):
        beside = x + step * direction / norm(direction)
        if objective.is_foreign:  # it may be undefined past its bounds
            beside = objective.proximal_step(beside, 0.0)
        change = objective.gradient(beside) - gradient
        if not 0 < norm(change) < math.inf:
            break
        direction, curvature = change, norm(change) / step
    return curvature, direction


def _positive_or(value: float, otherwise: float) -> float:
    return value if 0 < value < math.inf else otherwise


_SAMPLES = 64
_SHARES = np.array([0, 0.03, 0.1, 0.2, 0.4, 0.6, 0.8, 1, 1.3, 1.6, 2])[:, None]


def plain_miss(curve: Residuals) -> float:
    """Return how far off a curve must be to miss the data plainly: half their spread."""
    return (norm(curve.scaled(curve.b - curve.b.mean())) or norm(curve.scaled(curve.b)) or 1.0) / 2


@np.errstate(all="ignore")
def visible_changes(curve: Residuals, x: Array, miss: float | None = None) -> Array:
    """Return for each parameter a change above zero that moves the curve plainly, or by `miss`."""
    assert curve.model
    visible = (miss or plain_miss(curve)) / curve.leverage(x) / math.sqrt(len(x))
    # One that scales nothing but its own term may cross zero. Any other keeps its sign.
    most = np.where(x == 0, 1.0, 0.5 * np.abs(x))
    linear = curve.model.linear
    most[linear] = np.maximum(most[linear], np.nan_to_num(0.3 * visible[linear], posinf=0))
    return np.where(visible > 0, np.minimum(visible, most), most)


@np.errstate(all="ignore")
def greatest_curvature(curve: Residuals, start: Array, batch_size: int | None) -> float:
    """Return the most that ‖J‖² comes to, for any batch, on nearby ground below the start.

    An exponential is far stiffer where it meets the data than where it passes under it, so the
    curvature at the start alone would give a rate that throws a run out of its valley.
    """
    few = curve.thinned()
    residuals, jacobian = few.reweighted(start)
    if not np.isfinite(jacobian).all():
        return 0.0
    gradient = residuals @ jacobian
    steepest = gradient * (gradient @ gradient) / np.square(jacobian @ gradient).sum()
    gauss_newton = np.linalg.lstsq(jacobian, residuals)[0]
    around = np.random.default_rng(0).uniform(-2, 2, (_SAMPLES, len(start)))
    moves = [_SHARES * gauss_newton, _SHARES * steepest, around * visible_changes(few, start)]
    points = start - np.vstack(moves)
    heights = few.value(points)
    jacobians = few.linearised(points[heights <= heights[0]])[1]
    jacobians = jacobians[np.isfinite(jacobians).all(axis=(1, 2))]
    curvatures = np.linalg.matrix_norm(jacobians, ord=2) ** 2 / len(few.b)
    if batch_size:  # a batch stands for all the rows, so one steep row can make it far stiffer
        curvatures += np.square(jacobians).sum(axis=2).max(axis=1) / batch_size
    return len(curve.b) * float(curvatures.max(initial=0))
