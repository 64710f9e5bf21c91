"""How far a curve's parameters must move to be seen, and how stiff its fit gets on the way down."""

import math

import numpy as np

from descent_lab.core.basics.arrays import Array, norm
from descent_lab.core.problems.residuals import Residuals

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
