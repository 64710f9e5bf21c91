"""This module takes one point to the bottom of its basin, to the last digit that counts."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from descent_lab.core.basics.arrays import EPSILON, Array, norm, norms
from descent_lab.core.problems.curves.curve import Curve
from descent_lab.core.references.curves.variable_projection import Candidates, descended

_DAMPED_STEPS, _NEWTON_STEPS, _HALVINGS = 300, 40, 12


class CurveMinimum(NamedTuple):
    """A minimum is a point with its f, and how far off another f must be to differ from that."""

    x: Array
    height: float
    tolerance: float

    def is_below(self, other: "CurveMinimum") -> bool:
        """Say whether it is lower than another by more than rounding."""
        return self.height < other.height - min(self.tolerance, other.tolerance)


@np.errstate(all="ignore")
def minimum_below(curve: Curve, x: Array, pause: Callable[[], None]) -> CurveMinimum | None:
    """Return the minimum that a point leads to, or None if f is not finite there."""
    x = curve.clipped(x)
    height = curve.value(x[None])
    if not np.isfinite(height[0]):
        return None
    x = descended(curve, Candidates(x[None], height), _DAMPED_STEPS, 1e-9, pause).points[0]
    return polished(curve, x, pause)


@np.errstate(all="ignore")
def polished(curve: Curve, x: Array, pause: Callable[[], None]) -> CurveMinimum:
    """Take Newton steps from a point near a minimum, for as long as they help.

    f stops falling visibly when x has only half its digits. From there on a step is kept if the
    one after it moves the curve less.
    """
    height, (step, movement) = float(curve.value(x)), _newton_step(curve, x)
    for _ in range(_NEWTON_STEPS):
        pause()
        rounding = curve.rounding(x)
        for halvings in range(_HALVINGS):
            trial = curve.clipped(x - step / 2**halvings)
            if (trial_height := float(curve.value(trial))) <= height + rounding:
                break
        else:
            break
        next_step, next_movement = _newton_step(curve, trial)
        if not (trial_height < height - rounding or next_movement < 0.95 * movement):
            break
        x, height, step, movement = trial, trial_height, next_step, next_movement
    return CurveMinimum(x, height, curve.rounding(x) + 1e-12 * height)


def _newton_step(curve: Curve, x: Array) -> tuple[Array, float]:
    """Return Newton's step, or Gauss-Newton's where f is not convex, and ‖J·step‖ for that."""
    residuals, jacobian = curve.reweighted(x)
    lengths = norms(jacobian.T)
    is_free = ~curve.pinned(x, residuals @ jacobian) & (lengths > 1e-300) & (lengths < np.inf)
    if not is_free.any():
        return np.zeros_like(x), 0.0
    left, values, right = np.linalg.svd(jacobian[:, is_free] / lengths[is_free], False)
    kept = values > 1000 * EPSILON * values[0]
    # Along these axes JᵀJ is the identity.
    axes = np.zeros((len(x), np.count_nonzero(kept)))
    axes[is_free] = right[kept].T / values[kept] / lengths[is_free, None]
    gradient, hessian = residuals @ left[:, kept], curve.hessian(x, axes)
    step = gradient
    if np.isfinite(hessian).all():
        curvatures, ways = np.linalg.eigh(hessian)
        if curvatures[0] > max(1e-6, 1e-12 * curvatures[-1]):
            step = ways @ (gradient @ ways / curvatures)
    return axes @ step, norm(gradient)
