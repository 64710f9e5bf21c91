"""This module descends from a point to a local minimum, and checks that it really is one.

The check is the same for smooth, flat and kinked minima: descents from all round the point must
come back to it. Saddles, plateaus and curves of minima fail it, and so does a crease where a
descent has merely stalled.
"""

import math
from typing import NamedTuple

import numpy as np

from descent_lab.core.basics.arrays import EPSILON, Array, norm
from descent_lab.core.formula.function import Function

_NEWTON_STEPS = 12
_DILATION = 2.0
_DILATIONS_PER_UNKNOWN = 400
_MAX_STRIDES = 200
_PROBE_RADII = (1e-2, 1e-5)
"""How far from a point its probes start, relative to its size. Minima may lie close together."""
_ROUND_DENOMINATORS = sorted({*range(1, 25), *(10**power for power in range(10))}, reverse=True)


class LocalMinimum(NamedTuple):
    """A minimum is a checked local minimiser, with f there and the accuracy of its place."""

    x: Array
    value: float
    uncertainty: float

    def is_at(self, x: Array) -> bool:
        """Return whether a point is this minimum, as far as can be told."""
        return norm(x - self.x) <= 10 * self.uncertainty + 1e-9 * _size(self.x)


def _size(x: Array) -> float:
    return 1 + norm(x)


@np.errstate(all="ignore")
def regular_minimum(function: Function, x: Array) -> LocalMinimum | None:
    """Return the minimum with a positive definite Hessian that Newton's method soon reaches."""
    last_length = math.inf
    for _ in range(_NEWTON_STEPS):
        _, gradient, hessian = function.derivatives(x)
        try:
            np.linalg.cholesky(hessian)
            step = np.asarray(np.linalg.solve(hessian, gradient), dtype=float)
        except np.linalg.LinAlgError:
            return None
        if last_length <= norm(step) <= 1e-11 * _size(x):
            break
        x, last_length = x - step, norm(step)
    if not norm(step) <= 1e-11 * _size(x):
        return None
    # At a kink or an inflexion, the Hessian does not describe the ground nearby.
    radius = 1e-7 * _size(x)
    axes = np.linalg.eigh(hessian).eigenvectors.T
    offsets = radius * np.vstack([axes, -axes])
    steps_back = np.linalg.solve(hessian, function.gradient.over(x + offsets).T).T
    if not np.abs(steps_back - offsets).max() < radius / 10:
        return None
    return _rounded(function, np.array([x, x - step]))


@np.errstate(all="ignore")
def descend(function: Function, x: Array, stride: float) -> Array | None:
    """Return where Shor's r-algorithm comes to rest, or None if f falls without end.

    Each step walks downhill in strides until the slope turns, and then shrinks space along the
    change in the gradient. It needs no curvature and compares no values of f, so kinks and very
    flat floors don't stop it.
    """
    basis = stride * np.eye(len(x))
    gradient = function.gradient_at(x)
    for _ in range(_DILATIONS_PER_UNKNOWN * len(x)):
        if not gradient.any() or np.abs(basis).max() < EPSILON * _size(x) / 10:
            return x
        direction = basis @ _unit(gradient @ basis)
        if not np.isfinite(direction).all():
            return x
        for strides in range(_MAX_STRIDES):
            ahead = x - direction
            new_gradient = function.gradient_at(ahead)
            slope = new_gradient @ direction
            if not math.isfinite(slope):
                direction, basis = direction / 2, basis / 2
                continue
            x = ahead
            if slope <= 0:
                break
            if strides >= 2:
                direction, basis = 1.5 * direction, 1.5 * basis
        else:
            return None
        change = _unit((new_gradient - gradient) @ basis)
        basis = basis - (1 - 1 / _DILATION) * (basis @ change)[:, None] * change
        gradient = new_gradient
    return x


def _unit(vector: Array) -> Array:
    return vector / math.hypot(*vector.tolist())


@np.errstate(all="ignore")
def isolated_minimum(function: Function, x: Array) -> LocalMinimum | None:
    """Return the minimum at `x`, which may be flat or kinked, if descents come back to it."""
    directions = _probe_directions(len(x))
    for radius in _size(x) * np.array(_PROBE_RADII):
        ends = [x]
        for direction in directions:
            end = descend(function, x + radius * direction, radius / 100)
            if end is None or not norm(end - x) < radius / (10 * math.sqrt(len(x))):
                break
            ends.append(end)
        else:
            minimum = _rounded(function, np.array(ends))
            return minimum if _has_floor(function, minimum, radius * directions) else None
    return None


def _probe_directions(size: int) -> Array:
    """Return unit vectors: an axis and a diagonal, where floors often run, and random pairs."""
    orthogonal = np.linalg.qr(np.random.default_rng(0).normal(size=(size, size))).Q[:3]
    return np.vstack([np.eye(1, size), np.full(size, size**-0.5), orthogonal, -orthogonal])


def _has_floor(function: Function, minimum: LocalMinimum, offsets: Array) -> bool:
    """Return whether f levels off towards the point, as it does not at a pole or a jump."""
    far, near, nearest = (
        function.value.over(minimum.x + shrink * offsets)[:, 0] for shrink in (1, 1e-3, 1e-6)
    )
    rounding = 100 * EPSILON * abs(minimum.value)
    levels_off = np.max(near - nearest) <= 0.7 * np.max(far - near) + rounding
    return bool(levels_off and far.min() >= minimum.value - rounding)


def _rounded(function: Function, estimates: Array) -> LocalMinimum:
    """Return the lowest estimate, rounded (to 0 or ⅓, say) as far as their spread allows."""
    values = function.value.over(estimates)[:, 0]
    x, spread = estimates[values.argmin()], np.ptp(estimates, axis=0)
    tolerance = 4 * spread + 16 * EPSILON * _size(x)
    rounded = x
    for denominator in _ROUND_DENOMINATORS:
        simpler = np.round(x * denominator) / denominator + 0.0
        rounded = np.where(np.abs(simpler - x) <= tolerance, simpler, rounded)
    ceiling = values.max() + 16 * EPSILON * np.abs(values).max()
    for candidate in (rounded, np.where(rounded == 0, 0.0, x), x):
        value = function.value_at(candidate)
        if not value > ceiling:
            break
    # A formula such as −sin(x)/x has no value at the very point.
    return LocalMinimum(
        candidate, float(values.min()) if math.isnan(value) else value, norm(spread)
    )
