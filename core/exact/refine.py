"""Makes solutions right to the last digit, by iterative refinement.

Each round solves RᵀR·step = Aᵀ(b − Ax). With x and the right side carried in doubled precision,
a round shrinks the error by about κε when R came from QR, whatever the size of the residual,
and Q is never needed.
"""

import math
from typing import NamedTuple

import numpy as np

from descent_lab.core.basics.arrays import EPSILON, Array, dense, norm, squares
from descent_lab.core.basics.errors import Progress
from descent_lab.core.exact.double_double import DoubleDouble, residuals
from descent_lab.core.exact.factorise import TriangularFactor
from descent_lab.core.exact.scaling import Scaled, exponent_above

_CHEAP_ENTRIES = 10**6
"""Up to this size, doubled precision costs too little to think about."""
_HARMLESS_GROWTH = 100
"""Past that size, plain doubles do while they magnify rounding by less than this."""
MAX_ROUNDS = 60


class _Refined(NamedTuple):
    x: DoubleDouble
    step: Array
    """The last correction to x."""
    residual: Array
    """b − Ax before that correction."""
    uncertainty: float
    """How far Ax may still be from where it should."""


def least_squares(
    factor: TriangularFactor, b: Array, progress: Progress, columns: int | None = None
) -> tuple[Array, float]:
    """Return the x that minimises ‖Ax − b‖ over the leading `columns`, and that minimum."""
    exponent = exponent_above(b)
    x, step, residual, uncertainty = _refine(
        factor, np.ldexp(b, -exponent), np.zeros(len(factor.inverse)), progress, columns
    )
    residual -= factor.matrix.times(step)
    distance = norm(residual)
    return (
        np.ldexp(without_noise(x.high, step), exponent - factor.matrix.exponents),
        float(np.ldexp(distance, exponent)) if distance > uncertainty else 0.0,
    )


def tilted_least_squares(
    factor: TriangularFactor, b: Array, slopes: Array, progress: Progress
) -> Array:
    """Return the x that minimises ½‖Ax − b‖² + slopesᵀx."""
    c = -slopes * factor.matrix.scales
    exponent = exponent_above(np.append(b, c))
    x = _refine(factor, np.ldexp(b, -exponent), np.ldexp(c, -exponent), progress).x
    return np.ldexp(x.high, exponent - factor.matrix.exponents)


def least_norm(factor: TriangularFactor, c: Array, progress: Progress) -> Array:
    """Return the shortest y with Aᵀy = c. It is Ax, where AᵀAx = c."""
    matrix = factor.matrix
    c = c * matrix.scales
    exponent = exponent_above(c)
    b, c = np.zeros(matrix.a.shape[0]), np.ldexp(c, -exponent)
    x, step, residual, _ = _refine(factor, b, c, progress)
    step = matrix.times(step)
    y = -residuals(matrix, x, b, c, progress)[0] if _is_cheap(matrix) else step - residual
    return np.ldexp(without_noise(y, step), exponent)


def polish(matrix: Scaled, b: Array, x: Array, inverse: Array, progress: Progress) -> Array:
    """Mend the last digit of a least-norm x, given the `inverse` W with (AᵀA)⁺ = WWᵀ.

    Any Aᵀu, summed precisely, lies in the row space, and one correction from there is enough.
    That holds normwise, so it is only for columns of similar sizes, far from further dependence.
    """
    if not _is_cheap(matrix):
        return x
    a, (m, n) = dense(matrix.a), matrix.a.shape
    size, exponent = exponent_above(a), exponent_above(b)
    a, b, inverse = np.ldexp(a, -size), np.ldexp(b, -exponent), np.ldexp(inverse, size)
    columns, rows = Scaled(a, np.zeros(n, np.intp)), Scaled(a.T, np.zeros(m, np.intp))
    minus_u = DoubleDouble.of(-a @ (inverse @ (np.ldexp(x, size - exponent) @ inverse)))
    high, _ = residuals(rows, minus_u, np.zeros(n), np.zeros(m), progress)
    low, _ = residuals(rows, minus_u, -high, np.zeros(m), progress)
    _, imbalance = residuals(columns, DoubleDouble(high, low), b, np.zeros(n), progress)
    x = high + (low + inverse @ (imbalance @ inverse))
    noise = (8 * EPSILON * norm(inverse.ravel()) * norm(a.ravel())) ** 2 * norm(x)
    return np.ldexp(np.where(np.abs(x) <= noise, 0.0, x), exponent - size)


def _refine(
    factor: TriangularFactor, b: Array, c: Array, progress: Progress, columns: int | None = None
) -> _Refined:
    """Solve AᵀAx = Aᵀb + c for the scaled matrix, where b and c are at most 1."""
    matrix, inverse = factor.matrix, factor.inverse[:, :columns]
    first = inverse @ ((matrix.transpose_times(b) + c) @ inverse)
    if _doubles_suffice(factor, b, first):
        residual = b - matrix.times(first)
        step = inverse @ ((matrix.transpose_times(residual) + c) @ inverse)
        return _Refined(DoubleDouble.of(first + step), step, residual, 0.0)

    reach, size = np.sqrt(squares(inverse)), norm(factor.r.ravel())
    x, previous = DoubleDouble.of(first), math.inf
    for _ in range(MAX_ROUNDS):
        residual, imbalance = residuals(matrix, x, b, c, progress)
        misfit = imbalance @ inverse
        error, step = norm(misfit), inverse @ misfit
        x = x.plus(step)
        left, floor = factor.contraction * error, EPSILON**2 * max(size * norm(x.high), 1)
        settled = (reach * left <= EPSILON / 256 * np.abs(x.high)).all()
        if settled or not floor < error < 0.9 * previous:
            break
        previous = error
    # The contraction is typical, and no bound, so the uncertainty leaves room above it.
    return _Refined(x, step, residual, min(100 * left, error) + 4 * floor)


def _is_cheap(matrix: Scaled) -> bool:
    return math.prod(matrix.a.shape) <= _CHEAP_ENTRIES


def _doubles_suffice(factor: TriangularFactor, b: Array, x: Array) -> bool:
    """Tell whether few digits go to nearly dependent columns, or to a b that dwarfs the fit."""
    if _is_cheap(factor.matrix):
        return False
    m, n = factor.matrix.a.shape
    fit, noise = norm(factor.r @ x), norm(b) * math.sqrt(n / m)
    return bool(factor.inflations.max() * (fit + noise) < _HARMLESS_GROWTH * fit)


def without_noise(values: Array, step: Array) -> Array:
    """Zero the negligible entries that were still moving, as refinement only ever approaches 0."""
    sizes = np.abs(values)
    noise = np.minimum(1000 * np.abs(step), EPSILON * max(sizes.max(), 1))
    return np.where(sizes <= noise, 0.0, values)
