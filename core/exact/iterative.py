"""x* by LSQR, for problems too large to factorise."""

from typing import NamedTuple

import numpy as np

from descent_lab.core.basics.arrays import EPSILON, Array, Mask, Matrix, norm
from descent_lab.core.basics.progress import Progress
from descent_lab.core.exact.dominant import lanczos
from descent_lab.core.exact.result import Exact, Reduced
from descent_lab.core.exact.scaling import Scaled, column_peaks, exponent_above

_WORK = 5 * 10**9
"""What one run of LSQR may spend, in entries of a sparse matrix visited."""
_SIMILAR_EXPONENTS = 4


class _Estimate(NamedTuple):
    x: Array
    residual_norm: float
    accuracy: float


def solve_iteratively(a: Matrix, b: Array, progress: Progress) -> Exact:
    peaks = column_peaks(a)
    balanced, used = Scaled.by(a, peaks), peaks > 0
    exponents = balanced.exponents[used] if used.any() else balanced.exponents
    uniform = Scaled(a, np.full_like(balanced.exponents, exponents.max()))
    if np.ptp(exponents) <= _SIMILAR_EXPONENTS:
        best = _lsqr(uniform, b, progress)
    else:
        # Balanced columns converge far sooner, but to the least norm in their own units.
        best = _lsqr(balanced, b, progress)
        if best.accuracy < 1 and not _is_unique(balanced, used, progress):
            shortest = _lsqr(uniform, b, progress)
            fits = norm(np.asarray(a @ (shortest.x - best.x))) <= 1e-9 * norm(b)
            best = shortest if fits else best._replace(accuracy=1.0)
    direction, _ = lanczos(a, uniform.scales[0], progress)
    return Exact(
        x=best.x,
        residual_norm=best.residual_norm,
        reduced=Reduced(a, b, 0.0),
        largest_singular_value=norm(np.asarray(a @ direction)),
        stiffest_direction=direction,
        rank=None,
        condition=None,
        accuracy=best.accuracy,
    )


def _is_unique(matrix: Scaled, used: Mask, progress: Progress) -> bool:
    """Only independent columns give a random x back from Ax."""
    if matrix.a.shape[0] < used.sum():
        return False
    probe = np.random.default_rng(0).standard_normal(len(used)) * used
    found = _lsqr(matrix, matrix.times(probe), progress).x / matrix.scales
    return norm(found - probe) < 1e-4


def _lsqr(matrix: Scaled, b: Array, progress: Progress) -> _Estimate:
    from scipy.sparse.linalg import LinearOperator, lsqr

    def times(x: Array) -> Array:
        progress("Finding x* iteratively", None)
        return matrix.times(x)

    a, exponent = matrix.a, exponent_above(b)
    b = np.ldexp(b, -exponent)
    step_cost = (a.size // 5 if isinstance(a, np.ndarray) else a.nnz) + 4 * sum(a.shape)
    operator = LinearOperator(a.shape, times, matrix.transpose_times, dtype=float)  # type: ignore[call-overload]
    x, _, _, _, _, size, condition, *_ = lsqr(
        operator,
        b,
        atol=EPSILON,
        btol=EPSILON,
        conlim=0,
        iter_lim=min(max(_WORK // step_cost, 200), 100_000),
    )
    residual = b - matrix.times(x)
    misfit, slope = norm(residual), norm(matrix.transpose_times(residual))
    # LSQR's estimate of ‖A⁺‖ covers only the directions that it has explored. That is all that
    # matter once x solves a problem within rounding of this one, and before then proves nothing.
    rounding = EPSILON * (size * norm(x) + norm(b))
    if not x.any():
        accuracy = EPSILON if slope == 0 else 1.0
    elif min(misfit, slope / size) > 1000 * rounding:
        accuracy = 1.0
    else:
        inverse_size = condition / size
        error = inverse_size * (min(misfit, inverse_size * slope) + rounding)
        relative = matrix.scales / matrix.scales[x != 0].max()
        accuracy = min(error / norm((x * relative)[x != 0]), 1.0)
    return _Estimate(
        np.ldexp(x, exponent - matrix.exponents), float(np.ldexp(misfit, exponent)), accuracy
    )
