"""This module estimates how stiff a curve's fit gets as runs descend, without knowing x*."""

import numpy as np

from descent_lab.core.basics.arrays import Array
from descent_lab.core.problems.curves.curve import Curve
from descent_lab.core.references.curves.search import thinned
from descent_lab.core.problems.curve_sizes import visible_changes

_ROWS, _SAMPLES = 300, 64
_SHARES = np.array([0, 0.03, 0.1, 0.2, 0.4, 0.6, 0.8, 1, 1.3, 1.6, 2])[:, None]


@np.errstate(all="ignore")
def greatest_curvature(curve: Curve, start: Array, batch_size: int | None) -> float:
    """Return the most that ‖J‖² comes to, for any batch, on nearby ground below the start.

    An exponential is far stiffer where it meets the data than where it passes under it, so the
    curvature at the start alone would give a rate that throws a run out of its valley.
    """
    few = thinned(curve, _ROWS)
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
