"""Finds x* from sparse factors, refined in twice the working precision."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from numpy.linalg import LinAlgError
from scipy.sparse import csr_array

from descent_lab.core.basics.arrays import EPSILON, Array, norm
from descent_lab.core.basics.progress import Progress
from descent_lab.core.exact.double_double import REFINING, DoubleDouble, SparseSlices
from descent_lab.core.exact.factorise import FACTORISING
from descent_lab.core.exact.largest_singular import (
    estimate_largest_singular,
    lanczos,
    random_vector,
)
from descent_lab.core.exact.rank import rank_tolerance
from descent_lab.core.exact.refine import MAX_ROUNDS, without_noise
from descent_lab.core.exact.result import Exact, Reduced
from descent_lab.core.exact.scaling import Scaled, exponent_above
from descent_lab.core.exact.sparse_factors import AugmentedFactors, SquareFactors

_SIMILAR_EXPONENTS = 12
_LANCZOS_WORK = 10**7
"""How many entries of the factors the search for the condition number may visit."""
_SETTLED = 1e-9
"""Refinement that stalls with steps larger than this part of x has failed."""


@dataclass(frozen=True, eq=False)
class SparseSolution:
    """x*, and the factors from which the rest of `Exact` can follow."""

    x: Array
    residual_norm: float
    last_step: float
    """The last correction, as a part of x."""
    matrix: Scaled
    factors: SquareFactors | AugmentedFactors

    def described(self, b: Array, progress: Progress) -> Exact:
        """Add A's extreme singular values, which can take longer than x* did."""
        a, scales, factors = self.matrix.a, self.matrix.scales, self.factors
        relative, steps = scales / scales.max(), max(20, _LANCZOS_WORK // factors.entries)

        def inverse_gram(vector: Array) -> Array:
            return np.asarray(relative * factors.solve_normal(relative * vector))

        largest, direction = estimate_largest_singular(a, progress)
        value, _, _ = lanczos(inverse_gram, len(scales), progress, steps, reorthogonalise=False)
        condition = largest * (math.sqrt(value) * float(scales.max()))
        exact = Exact(self.x, self.residual_norm, Reduced(a, b), largest, direction)
        if factors.has_null_space:  # refinement can't see the rounding that strays into it
            return replace(exact, accuracy=min(self.last_step + 8 * EPSILON * condition, 1.0))
        accuracy = None if self.last_step < 4 * EPSILON else self.last_step
        return replace(exact, condition=condition, rank=len(scales), accuracy=accuracy)


def solve_square(a: csr_array, b: Array, progress: Progress) -> SparseSolution:
    """Solve Ax = b by sparse LU. Raise `LinAlgError` if A is singular or would fill in too much."""
    progress(str(FACTORISING), None)
    matrix = Scaled.of(a)
    factors = SquareFactors(entries := _scaled_entries(matrix))

    def refined(target: Array) -> SparseSolution:
        return _refine(matrix, entries, factors, target, lambda r: factors.solve(r.high), progress)

    if factors.inverse_norm * rank_tolerance(*a.shape) > 1:
        # Rounding may have made a singular A look regular, but then a random b has no solution.
        refined(random_vector(len(b)))
    return refined(b)


def solve_augmented(a: csr_array, b: Array, progress: Progress) -> SparseSolution:
    """Find x* for any shape and rank. Raise `LinAlgError` if that is too costly or unclear."""
    progress(str(FACTORISING), None)
    keeps_units = Scaled.of(a).has_similar_columns(_SIMILAR_EXPONENTS)
    matrix = Scaled.uniformly(a) if keeps_units else Scaled.of(a)
    factors = AugmentedFactors(entries := _scaled_entries(matrix))
    if factors.has_null_space and not keeps_units:
        raise LinAlgError  # the norm would be least in the wrong units
    transposed = SparseSlices(entries.T.tocsr())

    def correction(residual: DoubleDouble) -> Array:
        return factors.solve_normal(transposed.times(residual).high)

    return _refine(matrix, entries, factors, b, correction, progress)


def _scaled_entries(matrix: Scaled) -> csr_array:
    entries = csr_array(matrix.a, copy=True)
    entries.data *= matrix.scales[entries.indices]
    entries.sum_duplicates()
    entries.eliminate_zeros()
    return entries


def _refine(
    matrix: Scaled,
    entries: csr_array,
    factors: SquareFactors | AugmentedFactors,
    b: Array,
    correction: Callable[[DoubleDouble], Array],
    progress: Progress,
) -> SparseSolution:
    """Add the `correction` of each residual to x, until x settles."""
    exponent, slices = exponent_above(b), SparseSlices(entries)
    b = np.ldexp(b, -exponent)
    x = DoubleDouble.of(correction(DoubleDouble.of(b)))
    previous = math.inf
    for _ in range(MAX_ROUNDS):
        progress(str(REFINING), None)
        residual = slices.times(DoubleDouble(-x.high, -x.low)).plus(b)
        step = correction(residual)
        x = x.plus(step)
        change = norm(step) / (norm(x.high) or 1.0)
        if not EPSILON < change < previous / 2:
            break
        previous = change
    if not change < _SETTLED:
        raise LinAlgError
    left = norm(residual.high - entries @ step)
    if left <= EPSILON**1.5 * norm(x.high) + norm(entries @ step) * _SETTLED**0.5:
        left = 0.0
    solution = np.ldexp(without_noise(x.high, step), exponent - matrix.exponents)
    return SparseSolution(solution, float(np.ldexp(left, exponent)), change, matrix, factors)
