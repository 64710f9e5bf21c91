"""Finds the sizes from which solvers take their defaults. None of them needs x*."""

import math
from typing import NamedTuple

import numpy as np

from descent_lab.core.basics.arrays import Array, norm
from descent_lab.core.problems.objective import Objective

_POWER_STEPS = 20


class ProblemScale(NamedTuple):
    """A scale gives the sizes of a problem at its start. All are positive and finite."""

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
    gradient, step = objective.gradient(x), 1e-6 * (norm(x) or 1.0)
    direction, curvature = np.random.default_rng(0).standard_normal(len(x)), 0.0
    for _ in range(_POWER_STEPS):
        direction = objective.gradient(x + step * direction / norm(direction)) - gradient
        if not 0 < norm(direction) < math.inf:
            break
        curvature = norm(direction) / step
    return curvature


def _positive_or(value: float, otherwise: float) -> float:
    return value if 0 < value < math.inf else otherwise
