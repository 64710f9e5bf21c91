"""Finds a matrix's largest singular value and its direction, without a whole SVD."""

import math
from collections.abc import Callable

import numpy as np

from descent_lab.core.basics.arrays import Array, Matrix, norm
from descent_lab.core.basics.language import tr
from descent_lab.core.basics.progress import Progress
from descent_lab.core.exact.scaling import Scaled, exponent_above

_SMALL_SIDE = 200
_MAX_STEPS = 300
_BASIS_ENTRIES = 2 * 10**7


def extremes(factor: Array, inverse: Array, progress: Progress) -> tuple[float, Array, float]:
    """Return σ₁, its direction and σ₁/σᵣ. As the norm of an inverse, σᵣ keeps its digits too."""
    largest, direction = largest_singular(factor, progress)
    return largest, direction, largest * largest_singular(inverse, progress)[0]


def largest_singular(matrix: Array, progress: Progress) -> tuple[float, Array]:
    """Return σ₁ and its right singular vector, to full accuracy however the matrix is scaled."""
    if not np.isfinite(matrix).all():
        return math.inf, np.eye(1, matrix.shape[1])[0]
    exponent = exponent_above(matrix)
    unit = np.ldexp(matrix, -exponent)
    converged = False
    if min(unit.shape) > _SMALL_SIDE:
        _, direction, converged = lanczos(lambda v: unit @ v @ unit, unit.shape[1], progress)
    if not converged:
        wide = len(unit) < unit.shape[1]
        direction = np.linalg.eigh(unit @ unit.T if wide else unit.T @ unit)[1][:, -1]
        direction = direction @ unit if wide else direction
    direction = direction / math.sqrt(direction @ direction)
    return float(np.ldexp(np.linalg.norm(unit @ direction), exponent)), direction


def estimate_largest_singular(a: Matrix, progress: Progress) -> tuple[float, Array]:
    """Return σ₁ and its direction from products alone: to about five digits, if σ₂ is close."""
    scale, transposed = Scaled.uniformly(a).scales[0], a.T

    def gram(vector: Array) -> Array:
        return np.asarray(transposed @ (a @ vector * scale) * scale)

    _, direction, _ = lanczos(gram, a.shape[1], progress, reorthogonalise=False)
    return norm(np.asarray(a @ direction)), direction


def lanczos(
    times: Callable[[Array], Array],
    size: int,
    progress: Progress,
    max_steps: int = _MAX_STEPS,
    reorthogonalise: bool = True,
) -> tuple[float, Array, bool]:
    """Return a symmetric matrix's largest eigenvalue, its vector, and whether they converged.

    Where products are cheap, to `reorthogonalise` would be nearly all of the work.
    """
    steps = min(size, max_steps, _MAX_STEPS, max(20, _BASIS_ENTRIES // size))
    basis, projected = np.empty((steps, size)), np.zeros((steps, steps))
    w = random_vector(size)
    length, next_check = norm(w), 5
    for k in range(1, steps + 1):
        progress(tr("Finding the extreme singular values"), None)
        oldest = 0 if reorthogonalise else max(k - 2, 0)
        known = basis[oldest:k]
        np.divide(w, length, out=known[-1])
        w = times(known[-1])
        projected[k - 1, oldest:k] = known @ w
        w -= projected[k - 1, oldest:k] @ known
        if reorthogonalise:
            w -= (known @ w) @ known
        length = norm(w)
        if k in (next_check, steps) or length <= 1e-8 * projected[0, 0]:
            next_check = k + max(5, k // 3)
            values, vectors = np.linalg.eigh(projected[:k, :k])
            # The value's error is the square of the direction's.
            if converged := bool(length * abs(vectors[-1, -1]) <= 1e-8 * values[-1]):
                break
    vector = vectors[:, -1] @ basis[:k]
    return float(values[-1]), vector / norm(vector), converged


def random_vector(size: int) -> Array:
    """Return a probe with some of every direction in it, the same one each time."""
    return np.random.default_rng(0).standard_normal(int(size))
