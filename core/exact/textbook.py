"""The direct methods as textbooks give them: no scaling, pivots or refinement.

All but the SVD expect independent columns. They raise `LinAlgError` where they can't go on.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from descent_lab.core.basics.arrays import EPSILON, Array, norm
from descent_lab.core.basics.language import tr
from descent_lab.core.basics.progress import Progress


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
