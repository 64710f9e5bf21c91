"""Finds x* from sparse factors, refined in twice the working precision."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.linalg import LinAlgError
from scipy.sparse import block_array, csc_array, csr_array, eye_array
from scipy.sparse.csgraph import reverse_cuthill_mckee, structural_rank
from scipy.sparse.linalg import splu

from descent_lab.core.basics.arrays import EPSILON, Array, norm
from descent_lab.core.basics.errors import Progress
from descent_lab.core.basics.language import tr_lazy
from descent_lab.core.exact.double_double import REFINING, DoubleDouble, SparseSlices
from descent_lab.core.exact.factorise import FACTORISING
from descent_lab.core.exact.rank import rank_tolerance
from descent_lab.core.exact.refine import MAX_ROUNDS, without_noise
from descent_lab.core.exact.result import (
    Exact,
    Reduced,
    estimate_largest_singular,
    lanczos,
    random_vector,
)
from descent_lab.core.exact.scaling import Scaled, exponent_above

_MAX_FRONT = 4000
_MAX_WORK = 6e11
"""Limits on the rows that a banded elimination holds at once, and on the sum of their squares."""
_CROWDED = 100
"""Minimum degree ordering slows down on columns with more entries than this."""
_PROJECTIONS = 4
_SHIFT = 4096 * EPSILON
"""δ, which is where a large matrix's singular values count as zero."""


class SquareFactors:
    """The LU factors of a square matrix that is not singular to rounding."""

    has_null_space = False

    def __init__(self, a: csr_array) -> None:
        columns = a.tocsc()
        diagonal = np.abs(a.diagonal())
        # SuperLU can crash on a matrix that no choice of values would make regular.
        if not diagonal.all() and structural_rank(a) < len(diagonal):
            raise LinAlgError
        # A dominant diagonal needs no row exchanges, which allows an order with half the fill-in.
        sums = np.add.reduceat(np.abs(columns.data), columns.indptr[:-1])
        symmetric_order = (2.001 * diagonal >= sums).all() and _counts(columns).max() <= _CROWDED
        self._lu = _factorise(columns, "MMD_AT_PLUS_A" if symmetric_order else "COLAMD")
        self.entries: int = self._lu.nnz
        # One step of inverse iteration finds a singular value that is next to nothing.
        stretched = self.solve(random_vector(len(diagonal)))
        self.inverse_norm = norm(self._lu.solve(stretched / norm(stretched), "T"))
        if not self.inverse_norm * 16 * EPSILON < 1:
            raise LinAlgError

    def solve(self, b: Array) -> Array:
        """Return A⁻¹b."""
        return np.asarray(self._lu.solve(b))

    def solve_normal(self, c: Array) -> Array:
        """Return (AᵀA)⁻¹c."""
        return self.solve(self._lu.solve(c, "T"))


class AugmentedFactors:
    """The LU factors of [[δI, A], [Aᵀ, −δI]], which is regular whatever A is.

    They give (AᵀA + δ²I)⁻¹ without the rounding of AᵀA. For a δ this small, that is the
    pseudo-inverse on the row space, and δ² times it projects on the null space.
    """

    def __init__(self, a: csr_array) -> None:
        self._rows, columns = a.shape
        blocks: Any = [[_SHIFT * eye_array(self._rows), a], [a.T, -_SHIFT * eye_array(columns)]]
        augmented: Any = block_array(blocks, format="csc")
        # A crowded row, such as an intercept's, would fill in all the rest if it were a pivot.
        self._row_weights = np.where(_is_hub(augmented), 2.0**-100, 1.0)
        augmented.data *= self._row_weights[augmented.indices]
        self._lu = _factorise(augmented, "COLAMD")
        self.entries: int = self._lu.nnz
        self.has_null_space = norm(self._null_part(random_vector(columns))) > 1e-4

    def solve_normal(self, c: Array) -> Array:
        """Return (AᵀA)⁺c."""
        return self.in_row_space(self._null_part(self.in_row_space(c)) / _SHIFT**2)

    def in_row_space(self, x: Array) -> Array:
        """Return x without its part in A's null space, of which one pass leaves a little."""
        if self.has_null_space:
            for _ in range(_PROJECTIONS):
                x = x - self._null_part(x)
        return x

    def _null_part(self, x: Array) -> Array:
        solution = self._lu.solve(np.concatenate([np.zeros(self._rows), x]) * self._row_weights)
        return np.asarray(-_SHIFT * solution[self._rows :])


def _factorise(a: csc_array, order: Any) -> Any:
    if not _is_affordable(a):
        raise LinAlgError
    try:
        return splu(a, permc_spec=order)
    except (RuntimeError, MemoryError):
        raise LinAlgError from None


def _is_affordable(a: csc_array) -> bool:
    """Judge the fill-in beforehand, by a banded elimination, since SuperLU cannot be cancelled."""
    n = a.shape[0]
    bandwidth = np.abs(a.indices - np.repeat(np.arange(n), _counts(a))).max()
    if bandwidth <= _MAX_FRONT and n * float(bandwidth) ** 2 <= _MAX_WORK:
        return True
    graph = (abs(a) + abs(a.T) + eye_array(n)).tocsr()
    # A hub is eliminated last, and adds one row to every front.
    ordinary = np.flatnonzero(~_is_hub(graph))
    if n - len(ordinary) > _MAX_FRONT or len(ordinary) == 0:
        return False
    graph = graph[ordinary][:, ordinary]
    position = np.argsort(reverse_cuthill_mckee(graph, symmetric_mode=True))
    first_needed = np.minimum.reduceat(position[graph.indices], graph.indptr[:-1])
    fronts = np.cumsum(np.bincount(first_needed) - 1.0) + n - len(ordinary)
    return bool(fronts.max() <= _MAX_FRONT and fronts @ fronts <= _MAX_WORK)


def _is_hub(graph: Any) -> Any:
    """Mark the nodes that meet so many others that COLAMD sets them aside."""
    return _counts(graph) > 10 * graph.shape[0] ** 0.5


def _counts(a: Any) -> Any:
    """Count the entries in each row of a CSR matrix, or each column of a CSC one."""
    return np.diff(a.indptr)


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
        method = tr_lazy("Sparse LU, with iterative refinement")
        exact = Exact(self.x, self.residual_norm, Reduced(a, b), largest, direction, method=method)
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
