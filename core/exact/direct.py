"""The direct methods as textbooks give them, and the reasons why each can break down.

They use no scaling, pivots or refinement. All but the SVD expect independent columns, and raise
`LinAlgError` where they can't go on.
"""

import math
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from descent_lab.core.basics.arrays import EPSILON, Array, Matrix, dense, norm
from descent_lab.core.basics.errors import InputError, Progress, quietly
from descent_lab.core.basics.language import Words, tr, tr_lazy, trn
from descent_lab.core.exact.result import Exact


class DirectSolution(NamedTuple):
    x: Array
    basis: Callable[[], Array] | None = None
    """Gives the columns that should be orthonormal. Some methods solve without forming them."""


def inverse(a: Array, b: Array, progress: Progress) -> DirectSolution:
    return DirectSolution(np.linalg.inv(gram(a)) @ (b @ a))


def cholesky(a: Array, b: Array, progress: Progress) -> DirectSolution:
    from scipy.linalg import cho_solve

    return DirectSolution(cho_solve((np.linalg.cholesky(gram(a)), True), b @ a, check_finite=False))


def gram_schmidt(a: Array, b: Array, progress: Progress) -> DirectSolution:
    """Solve by QR, taking from each column all its projections at once."""
    n = a.shape[1]
    q, r = a.T.copy(), np.zeros((n, n))
    for k in range(n):
        progress(tr("Orthogonalising"), k / n)
        subtract_projections(q, r, k)
        normalise(q, r, k)
    return DirectSolution(back_substitute(r, q @ b), lambda: q.T)


def modified_gram_schmidt(a: Array, b: Array, progress: Progress) -> DirectSolution:
    """Solve by QR with b as one more column, which keeps x accurate even where Q is not."""
    n = a.shape[1]
    q, r = np.ascontiguousarray(np.vstack([a.T, b])), np.zeros((n, n + 1))
    for k in range(n):
        progress(tr("Orthogonalising"), k / n)
        normalise(q, r, k)
        subtract_from_later(q, r, k)
    return DirectSolution(back_substitute(r[:, :n], r[:, n]), lambda: q[:n].T)


def householder(a: Array, b: Array, progress: Progress) -> DirectSolution:
    """Solve by QR, reflecting b along with A."""
    n = a.shape[1]
    r = np.asarray(np.linalg.qr(np.column_stack([a, b]), mode="r"))
    return DirectSolution(back_substitute(r[:n, :n], r[:n, n]), lambda: np.linalg.qr(a)[0])


def givens(a: Array, b: Array, progress: Progress) -> DirectSolution:
    """Solve by QR, rotating many pairs of rows at once so that a round is one array operation."""
    m, n = a.shape
    r = np.ascontiguousarray(np.column_stack([a, b]))
    rounds = []
    for k in range(n):
        progress(tr("Rotating"), k / n)
        count = m - k
        while count > 1:
            pairs = count // 2
            upper, lower = slice(k, k + pairs), slice(k + count - pairs, k + count)
            cos, sin = rotation(r[upper, k, None], r[lower, k, None])
            rotate(r[upper, k:], r[lower, k:], cos, sin)
            rounds.append((k, upper, lower, cos, sin))
            count -= pairs

    def basis() -> Array:
        q = np.eye(m, n)
        for k, upper, lower, cos, sin in reversed(rounds):
            progress(tr("Forming Q"), 1 - k / n)
            rotate(q[upper, k:], q[lower, k:], cos, -sin)
        return q

    return DirectSolution(back_substitute(r[:n, :n], r[:n, n]), basis)


def svd(a: Array, b: Array, progress: Progress) -> DirectSolution:
    """Apply the pseudo-inverse, without the singular values that are lost in rounding."""
    u, values, vt = np.linalg.svd(a, full_matrices=False)
    kept = values > max(a.shape) * EPSILON * values[0]
    return DirectSolution(((b @ u)[kept] / values[kept]) @ vt[kept], lambda: u)


def gram(a: Array) -> Array:
    """Return AᵀA, or raise `OverflowError`."""
    product = a.T @ a
    if not np.isfinite(product).all():
        raise OverflowError
    return product


def subtract_projections(q: Array, r: Array, k: int) -> None:
    """Take from row k of `q` its projections on all earlier rows, and record them in `r`."""
    r[:k, k] = q[:k] @ q[k]
    q[k] -= r[:k, k] @ q[:k]


def subtract_from_later(q: Array, r: Array, k: int) -> None:
    """Take from each later row of `q` its projection on row k, and record them in `r`."""
    r[k, k + 1 :] = q[k + 1 :] @ q[k]
    q[k + 1 :] -= np.outer(r[k, k + 1 :], q[k])


def normalise(q: Array, r: Array, k: int) -> None:
    """Scale row k of `q` to length 1, and record in `r` the length that it had."""
    r[k, k] = norm(q[k])
    q[k] /= r[k, k]


def rotation(upper: Array, lower: Array) -> tuple[Array, Array]:
    """Return the cosines and sines that turn each pair of entries so that the lower one is 0."""
    length = np.hypot(upper, lower)
    return np.where(length > 0, upper / length, 1), np.where(length > 0, lower / length, 0)


def rotate(upper: Array, lower: Array, cos: Array, sin: Array) -> None:
    """Rotate pairs of rows in place."""
    from_upper = sin * upper
    upper *= cos
    upper += sin * lower
    lower *= cos
    lower -= from_upper


def back_substitute(r: Array, y: Array) -> Array:
    from scipy.linalg import solve_triangular

    return np.asarray(solve_triangular(r, y, check_finite=False), dtype=float)


ALL_DIGITS = 16.0
_MAX_DENSE_ENTRIES = 2 * 10**7
_SINGULAR_GRAM = tr_lazy("AᵀA is singular after rounding")
_SINGULAR_TRIANGLE = tr_lazy("R is so nearly singular that rounding swamps the answer")


class Breakdown(InputError):
    def __init__(self, title: Words, reason: Words) -> None:
        super().__init__(
            tr(
                "{method} breaks down: {reason}. Choose the exact method “auto”.",
                method=title,
                reason=reason,
            )
        )
        self.reason = str(reason)


@dataclass(frozen=True)
class Method:
    """A method is a textbook solve, with its description and the limits of its use."""

    title: Words
    help: Words
    solve: Callable[[Array, Array, Progress], DirectSolution]
    """The bare method, on a dense matrix. `attempt` adds the checks."""
    weakness: Words
    """Why it fails, when it does, on a problem that it applies to."""
    max_work: float = 1e11
    """The m·n·min(m, n) past which it takes too long."""
    needs_full_rank: bool = True

    def attempt(self, a: Matrix, b: Array, exact: Exact, progress: Progress) -> DirectSolution:
        """Solve by this method, and raise `Breakdown` instead of returning noise."""
        if obstacle := self._obstacle(a, exact):
            raise Breakdown(self.title, obstacle)
        progress(str(self.title), None)
        try:
            with np.errstate(all="ignore"), suppress(np.linalg.LinAlgError):
                answer = self.solve(dense(a), b, progress)
                # Where x* is about 0, ‖b‖/σ₁ is the size to judge by.
                size = max(norm(exact.x), norm(b) / (exact.largest_singular_value or 1))
                if norm(answer.x - exact.x) <= size / 2:
                    return answer
        except OverflowError:
            raise Breakdown(self.title, tr("AᵀA overflows")) from None
        raise Breakdown(self.title, self.weakness)

    def _obstacle(self, a: Matrix, exact: Exact) -> str | None:
        m, n = a.shape
        if not isinstance(a, np.ndarray) and m * n > _MAX_DENSE_ENTRIES:
            return tr("A is too large to make dense")
        if self.needs_full_rank and m < n:
            return tr("A has fewer rows than columns")
        if self.needs_full_rank and exact.rank not in (None, n):
            return trn(
                "A's columns are dependent (rank {rank:,} with {count:,} column)",
                "A's columns are dependent (rank {rank:,} with {count:,} columns)",
                n,
                rank=exact.rank,
            )
        if exact.rank is None or m * n * min(m, n) > self.max_work:
            return tr("it is too slow at this size")
        return None


METHODS: dict[str, Method] = {
    "inverse": Method(
        tr_lazy("Normal equations, by inverse"),
        tr_lazy(
            "The formula as written, x = (AᵀA)⁻¹Aᵀb. Forming AᵀA squares the condition number, "
            "so it loses twice as many digits as QR."
        ),
        inverse,
        _SINGULAR_GRAM,
    ),
    "cholesky": Method(
        tr_lazy("Normal equations, by Cholesky"),
        tr_lazy(
            "Factors AᵀA = RᵀR and solves two triangular systems. The fastest method, "
            "but it too squares the condition number."
        ),
        cholesky,
        _SINGULAR_GRAM,
    ),
    "gram-schmidt": Method(
        tr_lazy("Classical Gram-Schmidt"),
        tr_lazy(
            "Builds A = QR by taking from each column its projections on all the earlier ones at "
            "once. Q loses orthogonality with the square of the condition number."
        ),
        gram_schmidt,
        tr_lazy("Q's columns are no longer orthogonal after rounding"),
        max_work=3e10,
    ),
    "modified-gram-schmidt": Method(
        tr_lazy("Modified Gram-Schmidt"),
        tr_lazy(
            "Takes the projections away one at a time, from b too. Q loses orthogonality only "
            "with the condition number, and x is as accurate as Householder's."
        ),
        modified_gram_schmidt,
        _SINGULAR_TRIANGLE,
        max_work=5e9,
    ),
    "householder": Method(
        tr_lazy("Householder QR"),
        tr_lazy(
            "Clears each column with one reflection. Q stays orthogonal whatever A is, "
            "which makes this the standard method."
        ),
        householder,
        _SINGULAR_TRIANGLE,
    ),
    "givens": Method(
        tr_lazy("Givens QR"),
        tr_lazy(
            "Clears one entry at a time by rotating two rows. As accurate as Householder's method "
            "and slower, but suited to rows that arrive one by one."
        ),
        givens,
        _SINGULAR_TRIANGLE,
        max_work=3e9,
    ),
    "svd": Method(
        tr_lazy("SVD pseudo-inverse"),
        tr_lazy(
            "Factors A = UΣVᵀ and inverts the singular values that stand above rounding. "
            "The only one of these that copes with dependent columns."
        ),
        svd,
        tr_lazy("singular values that matter are lost in the rounding of the largest"),
        max_work=3e10,
        needs_full_rank=False,
    ),
}


def solve_directly(
    name: str, a: Matrix, b: Array, exact: Exact, progress: Progress = quietly
) -> Array:
    """Return x by the method of that name, or raise `Breakdown`."""
    return METHODS[name].attempt(a, b, exact, progress).x


def correct_digits(x: Array, reference: Array) -> float:
    """Return −log₁₀ of the error relative to ‖reference‖, from 0 to `ALL_DIGITS`."""
    error, size = norm(x - reference), norm(reference)
    if error == 0:
        return ALL_DIGITS
    return min(math.log10(size / error), ALL_DIGITS) if error < size else 0.0


def orthogonality_loss(q: Array) -> float:
    """Return ‖QᵀQ − I‖ in the Frobenius norm."""
    return float(np.linalg.norm(q.T @ q - np.eye(q.shape[1])))
