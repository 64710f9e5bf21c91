"""Takes a large offset out of columns such as timestamps, which rounds nothing.

Beside a constant, 1.7e15 + (0, 1, 2, …) looks like a copy of it to any factorisation.
"""

from dataclasses import replace

import numpy as np

from descent_lab.core.basics.arrays import EPSILON, Array, Mask, constant_columns
from descent_lab.core.basics.errors import Progress
from descent_lab.core.exact.result import Exact, extremes

_NARROW = 1e-9
_ROUNDING = 256 * EPSILON


def narrow_columns(a: Array) -> Mask:
    """Mark the columns that vary by very little for their size, but by more than rounding."""
    sizes, ranges = np.abs(a[0]), np.ptp(a, axis=0)
    narrow: Mask = (ranges > 0) & (ranges < _NARROW * sizes)
    whole = (a[:, narrow] % 1 == 0).all(axis=0) & (sizes[narrow] < 2**53)
    narrow[narrow] = whole | (ranges[narrow] > _ROUNDING * sizes[narrow])
    return narrow


def constant_weights(a: Array) -> Array | None:
    """Return w with Aw = 1, from a constant column or a full set of dummies, if A has either."""
    weights = np.zeros(a.shape[1])
    if len(constant := constant_columns(a)):
        weights[constant[0]] = 1 / a[0, constant[0]]
        return weights
    dummies = ((a == 0) | (a == 1)).all(axis=0)
    weights[dummies] = np.linalg.lstsq(a[:, dummies], np.ones(len(a)))[0].round(14)
    return weights if np.allclose(a @ weights, 1, rtol=0, atol=1e-12) else None


def restore_offsets(
    shifted: Exact, offsets: Array, weights: Array, progress: Progress
) -> Exact | None:
    """Turn the solution for A − 1·offsetsᵀ into the one for A, where A·weights = 1.

    Return None if a shifted column depends on others, as the least norm then moves with the shift.
    """
    assert shifted.factor is not None
    if (row_space := shifted.row_space) is not None:
        if not np.allclose(np.sum(row_space[:, offsets != 0] ** 2, axis=0), 1, rtol=1e-14, atol=0):
            return None
        weights = np.where(offsets == 0, row_space @ weights @ row_space, 0)
        weights[np.abs(weights) < _ROUNDING * np.abs(weights).max()] = 0
    known = shifted.inverse_factor
    inverse = np.asarray(np.linalg.pinv(shifted.factor, rcond=0), float) if known is None else known
    factor = shifted.factor + np.outer(shifted.factor @ weights, offsets)
    inverse = inverse - np.outer(weights, offsets @ inverse)
    largest, direction, condition = extremes(factor, inverse, progress)
    return replace(
        shifted,
        x=shifted.x - weights * (offsets @ shifted.x),
        largest_singular_value=largest,
        stiffest_direction=direction,
        condition=condition,
        factor=factor,
        inverse_factor=inverse if row_space is None else None,
    )
