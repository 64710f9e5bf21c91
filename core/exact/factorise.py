"""Finds the triangular R with RᵀR = AᵀA, for an A that is square or tall."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from descent_lab.core.basics.arrays import EPSILON, Array, Matrix, dense, norm, squares
from descent_lab.core.basics.errors import Progress
from descent_lab.core.basics.language import tr_lazy
from descent_lab.core.exact.scaling import Scaled, row_blocks

FACTORISING = tr_lazy("Factorising A")
BLOCK_ROWS = 4096
_PANEL = 96
_SMALL_WORK = 10**7
"""Up to this m·n², QR takes no time, and its R is the more accurate."""


@dataclass(frozen=True, eq=False)
class TriangularFactor:
    """A factor holds R and R⁻¹ for the scaled matrix. R⁻¹ is not finite where R is singular."""

    matrix: Scaled
    r: Array
    inverse: Array
    from_gram: bool = False
    rotated_b: Array | None = None
    """Where b was given: Qᵀb, followed by the length of the rest of b."""

    @cached_property
    def inflations(self) -> Array:
        """Return the diagonal of (AᵀA)⁻¹ for unit columns: all 1 where they are orthogonal."""
        return np.asarray(squares(self.inverse) * squares(self.r.T))

    @cached_property
    def condition_bound(self) -> float:
        """Return an upper bound on the condition number for columns of unit length."""
        return math.sqrt(len(self.r) * self.inflations.sum())

    @property
    def contraction(self) -> float:
        """Return about how much of the error a round of refinement leaves."""
        rounding = (8 + math.sqrt(self.matrix.a.shape[0])) * EPSILON
        return rounding * self.condition_bound ** (2 if self.from_gram else 1)

    def unscaled(self) -> tuple[Array, Array]:
        """Return R and R⁻¹ for A as given."""
        scales = self.matrix.scales
        return self.r / scales, self.inverse * scales[:, None]


def factorise(a: Matrix, progress: Progress, b: Array | None = None) -> TriangularFactor:
    """Factorise A as QR. A `b` is rotated along with it, which needs more rows than columns."""
    m, n = a.shape
    if m * n * n > _SMALL_WORK and (factor := _by_cholesky(a, progress)):
        return factor if b is None else replace(factor, rotated_b=_project(factor, b))
    matrix = Scaled.of(a)
    beside = np.empty((m, 0)) if b is None else b[:, None]
    triangle = np.empty((0, n + beside.shape[1]))
    for rows, block in matrix.blocks(max(BLOCK_ROWS, 8 * n), FACTORISING, progress):
        triangle = triangularise(np.block([[triangle], [block, beside[rows]]]), progress)
    r, rotated_b = np.ascontiguousarray(triangle[:n, :n]), None if b is None else triangle[:, n]
    return TriangularFactor(matrix, r, invert_triangle(r, progress), rotated_b=rotated_b)


def orthonormal_rows(factor: TriangularFactor, progress: Progress) -> Array:
    """Return Qᵀ, as (AR⁻¹)ᵀ. Where that is not quite orthonormal, doing it again makes it so."""
    q = dense(factor.matrix.a) @ factor.unscaled()[1]
    if factor.inflations.max() > 10:
        q = q @ factorise(q, progress).unscaled()[1]
    return q.T


def invert_triangle(r: Array, progress: Progress) -> Array:
    """Invert R by back substitution in blocks. NumPy has no triangular solver of its own."""
    n = len(r)
    if not r.diagonal().all():
        return np.full((n, n), np.inf)
    inverse = np.eye(n)
    for top in reversed(range(0, n, _PANEL)):
        progress(str(FACTORISING), None)
        rows, below = slice(top, top + _PANEL), slice(top + _PANEL, n)
        inverse[rows, below] = -r[rows, below] @ inverse[below, below]
        try:
            inverse[rows, top:] = np.linalg.solve(r[rows, rows], inverse[rows, top:])
        except np.linalg.LinAlgError:
            return np.full((n, n), np.inf)
    return inverse


def _by_cholesky(a: Matrix, progress: Progress) -> TriangularFactor | None:
    """Factorise AᵀA, if it is safe to square the condition number. That is far quicker than QR."""
    m, n = a.shape
    gram = np.zeros((n, n))
    for _, block in row_blocks(a, max(2 * BLOCK_ROWS, 2**21 // n), FACTORISING, progress):
        gram += block.T @ block
    lengths = np.sqrt(gram.diagonal())
    if not 1e-140 < lengths.min() <= lengths.max() < 1e140:
        return None
    matrix = Scaled.by(a, lengths)
    gram *= matrix.scales
    gram *= matrix.scales[:, None]
    try:
        r = np.ascontiguousarray(np.linalg.cholesky(gram).T)
    except np.linalg.LinAlgError:
        return None
    factor = TriangularFactor(matrix, r, invert_triangle(r, progress), from_gram=True)
    # For unit columns, rounding moves AᵀA by at most m·n·ε, and the inflations add up to at least
    # ‖(AᵀA)⁻¹‖. A product below 1 proves that the rank is full and that refinement converges.
    # The floor keeps ten digits in the condition number and in standard errors.
    return factor if max(m * n, 1e9) * EPSILON * factor.inflations.sum() < 0.25 else None


def _project(factor: TriangularFactor, b: Array) -> Array:
    """Return `rotated_b` for Q = AR⁻¹. That Q is not quite orthonormal, so it takes two passes."""
    matrix, inverse = factor.matrix, factor.inverse
    along = matrix.transpose_times(b) @ inverse
    rest = b - matrix.times(inverse @ along)
    missed = matrix.transpose_times(rest) @ inverse
    return np.append(along + missed, norm(rest))


def triangularise(block: Array, progress: Progress) -> Array:
    """Do Householder QR in place, a panel of columns at a time so that it can be cancelled."""
    n = min(block.shape)
    last = (n - 1) // _PANEL * _PANEL
    for left in range(0, last, _PANEL):
        progress(str(FACTORISING), None)
        panel, rest = np.hsplit(block[left:, left:], [_PANEL])
        packed, tau = np.linalg.qr(panel, mode="raw")
        panel[:] = packed.T
        # The panel's reflections together are I − VᵀTV, and T⁻¹ is known in closed form.
        v = np.triu(packed, 1)
        np.fill_diagonal(v, tau != 0)
        t_inverse = np.triu(v @ v.T, 1) + np.diag(1 / np.where(tau, tau, 1))
        rest -= v.T @ np.linalg.solve(t_inverse.T, v @ rest)
    block[last:n, last:] = np.linalg.qr(block[last:, last:], mode="r")
    return np.triu(block[:n])
