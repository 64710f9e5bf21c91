"""Finds x* from sparse factors, refined in twice the working precision."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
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
from descent_lab.core.exact.sparse_factors import (
    AugmentedFactors,
    FactorisationError,
    SquareFactors,
)

_SIMILAR_EXPONENTS = 12
_LANCZOS_WORK = 10**7
"""How many entries of the factors the search for the condition number may visit."""
_SETTLED = 1e-9
"""Refinement that stalls with steps larger than this part of x has failed."""


@dataclass(frozen=True, eq=False)
class SparseSolution:
    """A sparse solution holds x*, and the factors from which the rest of `Exact` can follow."""

    x: Array
    residual_norm: float
    last_step: float
    """The last correction, as a part of x."""
    matrix: Scaled
    factors: SquareFactors | AugmentedFactors

    @cached_property
    def is_unique(self) -> bool:
        return isinstance(self.factors, SquareFactors) or not self.factors.has_null_space

    def described(self, b: Array, progress: Progress) -> Exact:
        """Add A's extreme singular values, which can take longer than x* did."""
        a, n = self.matrix.a, len(self.x)
        largest, direction = estimate_largest_singular(a, progress)
        condition = largest * self._inverse_norm(progress)
        # Refinement cannot see the rounding that strays into a null space.
        accuracy = self.last_step + (0 if self.is_unique else 8 * EPSILON * condition)
        return Exact(
            x=self.x,
            residual_norm=self.residual_norm,
            reduced=Reduced(a, b, 0.0),
            largest_singular_value=largest,
            stiffest_direction=direction,
            rank=n if self.is_unique else None,
            condition=condition if self.is_unique else None,
            accuracy=None if self.is_unique and accuracy < 4 * EPSILON else min(accuracy, 1.0),
        )

    def _inverse_norm(self, progress: Progress) -> float:
        scales = self.matrix.scales
        relative = scales / scales.max()

        def inverse_gram(vector: Array) -> Array:
            return np.asarray(relative * self.factors.solve_normal(relative * vector))

        steps = max(20, _LANCZOS_WORK // self.factors.entries)
        value = lanczos(inverse_gram, len(scales), progress, steps, reorthogonalise=False).value
        return math.sqrt(value) * float(scales.max())


def solve_square(a: csr_array, b: Array, progress: Progress) -> SparseSolution | None:
    """Solve Ax = b by sparse LU. Return None if A is singular or would fill in too much."""
    progress(str(FACTORISING), None)
    matrix = Scaled.of(a)
    entries = _scaled_entries(matrix)
    try:
        factors = SquareFactors(entries)
    except FactorisationError:
        return None

    def refined(target: Array) -> SparseSolution | None:
        return _refine(matrix, entries, factors, target, lambda r: factors.solve(r.high), progress)

    # Rounding may have made a singular A look regular, but then a random b has no solution.
    nearly_singular = factors.inverse_norm * rank_tolerance(*a.shape) > 1
    return None if nearly_singular and not refined(random_vector(len(b))) else refined(b)


def solve_augmented(a: csr_array, b: Array, progress: Progress) -> SparseSolution | None:
    """Find x* for any shape and rank. Return None if that is too costly, or the rank is unclear."""
    progress(str(FACTORISING), None)
    matrix = Scaled.of(a)
    keeps_units = matrix.has_similar_columns(_SIMILAR_EXPONENTS)
    if keeps_units:
        matrix = Scaled.uniformly(a)
    entries = _scaled_entries(matrix)
    try:
        factors = AugmentedFactors(entries)
    except FactorisationError:
        return None
    if factors.has_null_space and not keeps_units:
        return None  # the norm would be least in the wrong units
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
) -> SparseSolution | None:
    """Add the `correction` of each residual to x, until x settles. Return None if it does not."""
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
        return None
    left = norm(residual.high - entries @ step)
    if left <= EPSILON**1.5 * norm(x.high) + norm(entries @ step) * _SETTLED**0.5:
        left = 0.0
    solution = np.ldexp(without_noise(x.high, step), exponent - matrix.exponents)
    return SparseSolution(solution, float(np.ldexp(left, exponent)), change, matrix, factors)
