"""The largest singular value of a matrix and its direction, without a whole SVD."""

import math

import numpy as np

from descent_lab.core.basics.arrays import Array, Matrix, norm
from descent_lab.core.basics.progress import Progress
from descent_lab.core.exact.scaling import exponent_above

_SMALL_SIDE = 200
_MAX_STEPS = 300
_BASIS_ENTRIES = 2 * 10**7


def dominant(matrix: Array, progress: Progress) -> tuple[float, Array]:
    """σ₁ and its right singular vector, to full accuracy however the matrix is scaled."""
    if not np.isfinite(matrix).all():
        return math.inf, np.eye(1, matrix.shape[1])[0]
    exponent = exponent_above(matrix)
    unit = np.ldexp(matrix, -exponent)
    converged = False
    if min(unit.shape) > _SMALL_SIDE:
        direction, converged = lanczos(unit, 1.0, progress)
    if not converged:
        wide = len(unit) < unit.shape[1]
        direction = np.linalg.eigh(unit @ unit.T if wide else unit.T @ unit)[1][:, -1]
        direction = direction @ unit if wide else direction
    direction = direction / math.sqrt(direction @ direction)
    return float(np.ldexp(np.linalg.norm(unit @ direction), exponent)), direction


def lanczos(a: Matrix, scale: float, progress: Progress) -> tuple[Array, bool]:
    """The best direction found, and whether it converged. `scale` brings A's entries near 1."""
    n = a.shape[1]
    steps = min(n, _MAX_STEPS, max(20, _BASIS_ENTRIES // n))
    basis, projected = np.empty((steps, n)), np.zeros((steps, steps))
    w = np.random.default_rng(0).standard_normal(int(n))
    length = norm(w)
    for k in range(1, steps + 1):
        progress("Finding the largest singular value", None)
        known = basis[:k]
        known[-1] = w / length
        w = a.T @ (a @ known[-1] * scale) * scale
        projected[k - 1, :k] = known @ w
        w -= projected[k - 1, :k] @ known
        w -= (known @ w) @ known
        length = norm(w)
        if k % 10 == 0 or k == steps or length <= 1e-8 * projected[0, 0]:
            values, vectors = np.linalg.eigh(projected[:k, :k])
            # The value's error is the square of the direction's.
            if converged := bool(length * abs(vectors[-1, -1]) <= 1e-8 * values[-1]):
                break
    return vectors[:, -1] @ known, converged
