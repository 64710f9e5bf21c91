"""Factorises large matrices by sparse LU. Too much fill-in raises `LinAlgError`."""

from typing import Any

import numpy as np
from numpy.linalg import LinAlgError
from scipy.sparse import block_array, csc_array, csr_array, eye_array
from scipy.sparse.csgraph import reverse_cuthill_mckee, structural_rank
from scipy.sparse.linalg import splu

from descent_lab.core.basics.arrays import EPSILON, Array, norm
from descent_lab.core.exact.largest_singular import random_vector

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
