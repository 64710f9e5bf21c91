"""Which way to go on a surface, and how far. All in Python's floats, for speed."""

import math

import numpy as np

from descent_lab.core.basics.arrays import EPSILON
from descent_lab.core.formula.program import Program

_MAX_TRIALS = 200
_PRECISION = 1e-13
_HORIZON = 1e20
"""After this many strides downhill, a ray is taken to have no minimum."""


def first_minimum(
    taylor: Program, x: float, y: float, dx: float, dy: float, stride: float
) -> float:
    """The least α ≥ 0 at which f((x, y) − α·(dx, dy)) has a minimum, or its domain ends.

    Newton's method on the slope, kept between a point that still descends and one that is too
    far. Until there is one too far, it advances by at most `stride` plus the distance already
    covered, so as not to leap a valley. It is infinite where f falls without bound.
    """
    length = math.hypot(dx, dy)
    if not 0 < length < math.inf:
        return 0.0
    ux, uy = dx / length, dy / length
    stride /= length
    resolution = EPSILON * min(abs(x / dx) if dx else math.inf, abs(y / dy) if dy else math.inf)
    low, high = 0.0, math.inf
    alpha = advance = 0.0
    lowest = last_correction = math.inf
    for _ in range(_MAX_TRIALS):
        f, fx, fy, fxx, fxy, fyy = taylor.at(x - alpha * dx, y - alpha * dy)
        slope = -(fx * ux + fy * uy)
        curvature = fxx * ux * ux + 2 * fxy * ux * uy + fyy * uy * uy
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


def newton_direction(
    gx: float, gy: float, fxx: float, fxy: float, fyy: float
) -> tuple[float, float]:
    """H⁻¹g, with negative curvatures turned over and missing ones replaced by the greatest."""
    size = abs(fxx) + abs(fxy) + abs(fyy)
    if not 0 < size < math.inf:
        return gx, gy
    a, b, c = fxx / size, fxy / size, fyy / size
    determinant = a * c - b * b
    if a > 0 and determinant > 16 * EPSILON * a * c:
        return (c * gx - b * gy) / determinant / size, (a * gy - b * gx) / determinant / size
    curvatures, axes = np.linalg.eigh([[a, b], [b, c]])
    curvatures = np.abs(curvatures)
    curvatures[curvatures < 1e-12] = curvatures.max()
    dx, dy = ((axes / curvatures) @ axes.T @ (gx, gy)).tolist()
    return dx / size, dy / size
