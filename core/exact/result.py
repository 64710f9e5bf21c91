"""What the exact solve finds out about a least-squares problem: x*, and A's singular values."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from descent_lab.core.basics.arrays import Array, Matrix, column_peaks, norm
from descent_lab.core.basics.errors import Progress
from descent_lab.core.basics.language import Words, tr, tr_lazy
from descent_lab.core.exact.scaling import Scaled, exponent_above

BY_QR = tr_lazy("Householder QR, with iterative refinement")


class Reduced(NamedTuple):
    """A reduced problem has ½‖Ax − b‖² = ½‖matrix·x − target‖² + offset for all x.

    It is A and b themselves, or R and Qᵀb where those are cheaper. No part of it comes from x*.
    """

    matrix: Matrix
    target: Array
    offset: float = 0.0


@dataclass(frozen=True, eq=False)
class Exact:
    """An exact solution is x*, with what is known of A and of how far x* can be trusted."""

    x: Array
    """The solution of least norm."""
    residual_norm: float
    reduced: Reduced
    largest_singular_value: float
    stiffest_direction: Array
    """The right singular vector of the largest singular value."""
    condition: float | None = None
    """σ₁/σᵣ of A as given, where r is the rank. None where the rank is unknown or 0."""
    rank: int | None = None
    """None where the problem is too large to tell."""
    row_space: Array | None = None
    """Where the rank is below n: orthonormal rows that span A's rows."""
    accuracy: float | None = None
    """Where x may not be right to the last digits: a bound on its relative error, at most 1."""
    factor: Array | None = None
    """Where A can be held densely: F, with as many rows as the rank, such that FᵀF = AᵀA."""
    inverse_factor: Array | None = None
    """Where A was factorised densely and its rank is n: F⁻¹, so that (AᵀA)⁻¹ = F⁻¹F⁻ᵀ."""
    shortest: bool = True
    """False where x has the least norm only for columns of unit length, because the rank is so
    unclear that shortening it in the given units would spoil the fit."""
    method: Words = BY_QR


_JACOBI_CONDITION = 1e10
_JACOBI_ENTRIES = 300**2


class Spectrum(NamedTuple):
    values: Array
    """As many singular values as the rank, the largest first."""
    directions: Array
    """Their right singular vectors, one to a row."""


def spectrum(exact: Exact) -> Spectrum:
    """Return the spectrum of a problem whose solve left a `factor`."""
    factor = exact.factor
    assert factor is not None
    if exact.condition is None:
        return Spectrum(np.empty(0), factor)
    if exact.condition > _JACOBI_CONDITION and factor.size <= _JACOBI_ENTRIES:
        values, directions = _by_jacobi(factor)
    else:
        # With the largest columns first, most small singular values keep their digits.
        order = np.argsort(-column_peaks(factor))
        vectors, values, _ = np.linalg.svd(factor.T[order], full_matrices=False)
        directions = vectors[np.argsort(order)].T
    smallest = max(exact.largest_singular_value / exact.condition, np.finfo(float).tiny)
    return Spectrum(np.maximum(values, smallest), np.ascontiguousarray(directions))


def _by_jacobi(factor: Array) -> Spectrum:
    """Use Jacobi's SVD, which is slow and holds the GIL, but loses no digits to columns' units."""
    from scipy.linalg.lapack import dgejsv

    values, vectors, _, work, *_ = dgejsv(factor.T, joba=2, jobu=0, jobv=3, jobr=0, jobp=0)
    return Spectrum(values * (work[0] / work[1]), vectors.T)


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
