"""Finds x* by LSQR, for problems too large to factorise."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from descent_lab.core.basics.arrays import EPSILON, Array, Matrix, column_peaks, norm
from descent_lab.core.basics.errors import Progress
from descent_lab.core.basics.language import tr
from descent_lab.core.exact.result import Exact, Reduced, estimate_largest_singular, random_vector
from descent_lab.core.exact.scaling import Scaled, exponent_above

_WORK = 5 * 10**9
"""What one run of LSQR may spend, in entries of a sparse matrix visited."""
_SIMILAR_EXPONENTS = 4


class LsqrRun(NamedTuple):
    """A run of LSQR ends at some x, in the scaled matrix's units."""

    x: Array
    residual_norm: float
    gradient_norm: float
    matrix_norm: float
    inverse_norm: float
    """An estimate of ‖A⁺‖ over the directions that the run explored, and no others."""
    rounding: float
    """What rounding alone may leave of b − Ax."""


def solve_iteratively(a: Matrix, b: Array, progress: Progress) -> Exact:
    """Estimate x*, with a bound on its relative error that is 1 where nothing is known."""
    sizes, exponent = estimate_largest_singular(a, progress), exponent_above(b)

    def estimate(matrix: Scaled) -> tuple[Exact, bool]:
        run = run_lsqr(matrix, np.ldexp(b, -exponent), progress)
        accuracy, is_unique = _judge(run, matrix, progress)
        x, left = (
            np.ldexp(run.x, exponent - matrix.exponents),
            np.ldexp(run.residual_norm, exponent),
        )
        return Exact(
            x, float(left), Reduced(a, b), *sizes, accuracy=accuracy, method="LSQR"
        ), is_unique

    if (balanced := Scaled.of(a)).has_similar_columns(_SIMILAR_EXPONENTS):
        return estimate(Scaled.uniformly(a))[0]
    # Balanced columns converge far sooner, but to the least norm in their own units.
    best, is_unique = estimate(balanced)
    if is_unique or best.accuracy == 1:
        return best
    shortest, _ = estimate(Scaled.uniformly(a))
    fits = norm(np.asarray(a @ (shortest.x - best.x))) <= 1e-9 * norm(b)
    return shortest if fits else replace(best, accuracy=1.0)


def run_lsqr(matrix: Scaled, b: Array, progress: Progress, work: int | None = None) -> LsqrRun:
    """Run LSQR until only rounding is left, or the `work` is spent."""
    from scipy.sparse.linalg import LinearOperator, lsqr

    def times(x: Array) -> Array:
        progress(tr("Finding x* iteratively"), None)
        return matrix.times(x)

    a = matrix.a
    step_cost = (a.size // 5 if isinstance(a, np.ndarray) else a.nnz) + 4 * sum(a.shape)
    operator = LinearOperator(a.shape, times, matrix.transpose_times, dtype=float)  # type: ignore[call-overload]
    steps = min(max((work or _WORK) // step_cost, 200), 100_000)
    x, _, _, _, _, size, condition, *_ = lsqr(
        operator, b, atol=EPSILON, btol=EPSILON, conlim=0, iter_lim=steps
    )
    residual = b - matrix.times(x)
    return LsqrRun(
        x=x,
        residual_norm=norm(residual),
        gradient_norm=norm(matrix.transpose_times(residual)),
        matrix_norm=size,
        inverse_norm=condition / size if size else 0.0,
        rounding=EPSILON * (size * norm(x) + norm(b)),
    )


def _judge(run: LsqrRun, matrix: Scaled, progress: Progress) -> tuple[float, bool]:
    """Return a bound on the relative error of a run, and whether the solution is unique."""
    if not run.x.any():
        return (EPSILON if run.gradient_norm == 0 else 1.0), True
    if min(run.residual_norm, run.gradient_norm / run.matrix_norm) > 1000 * run.rounding:
        return 1.0, False
    # A run can stop before it meets A's weakest directions, most of all under a large residual.
    # To fit the image of a random x down to rounding, a second run has to meet them all.
    hidden = random_vector(len(run.x)) * (column_peaks(matrix.a) > 0)
    probe = run_lsqr(matrix, matrix.times(hidden), progress)
    inverse_norm = max(run.inverse_norm, probe.inverse_norm)
    if probe.residual_norm > 10 * probe.rounding:
        inverse_norm = math.inf
    slope = run.gradient_norm + EPSILON * run.matrix_norm * run.residual_norm
    error = inverse_norm * (min(run.residual_norm, inverse_norm * slope) + run.rounding)
    used = run.x != 0
    size = norm(run.x[used] * (matrix.scales[used] / matrix.scales[used].max()))
    return (error / size if error < size else 1.0), norm(probe.x - hidden) < 1e-4
