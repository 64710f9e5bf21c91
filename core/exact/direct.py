"""Lists the direct methods on offer, and the reasons why each can break down."""

import math
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from descent_lab.core.basics.arrays import Array, Matrix, norm
from descent_lab.core.basics.errors import InputError
from descent_lab.core.basics.language import Words, tr, tr_lazy, trn
from descent_lab.core.basics.matrices import dense
from descent_lab.core.basics.progress import Progress, quietly
from descent_lab.core.exact import textbook
from descent_lab.core.exact.result import Exact
from descent_lab.core.exact.textbook import DirectSolution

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
        textbook.inverse,
        _SINGULAR_GRAM,
    ),
    "cholesky": Method(
        tr_lazy("Normal equations, by Cholesky"),
        tr_lazy(
            "Factors AᵀA = RᵀR and solves two triangular systems. The fastest method, "
            "but it too squares the condition number."
        ),
        textbook.cholesky,
        _SINGULAR_GRAM,
    ),
    "gram-schmidt": Method(
        tr_lazy("Classical Gram-Schmidt"),
        tr_lazy(
            "Builds A = QR by taking from each column its projections on all the earlier ones at "
            "once. Q loses orthogonality with the square of the condition number."
        ),
        textbook.gram_schmidt,
        tr_lazy("Q's columns are no longer orthogonal after rounding"),
        max_work=3e10,
    ),
    "modified-gram-schmidt": Method(
        tr_lazy("Modified Gram-Schmidt"),
        tr_lazy(
            "Takes the projections away one at a time, from b too. Q loses orthogonality only "
            "with the condition number, and x is as accurate as Householder's."
        ),
        textbook.modified_gram_schmidt,
        _SINGULAR_TRIANGLE,
        max_work=5e9,
    ),
    "householder": Method(
        tr_lazy("Householder QR"),
        tr_lazy(
            "Clears each column with one reflection. Q stays orthogonal whatever A is, "
            "which makes this the standard method."
        ),
        textbook.householder,
        _SINGULAR_TRIANGLE,
    ),
    "givens": Method(
        tr_lazy("Givens QR"),
        tr_lazy(
            "Clears one entry at a time by rotating two rows. As accurate as Householder's method "
            "and slower, but suited to rows that arrive one by one."
        ),
        textbook.givens,
        _SINGULAR_TRIANGLE,
        max_work=3e9,
    ),
    "svd": Method(
        tr_lazy("SVD pseudo-inverse"),
        tr_lazy(
            "Factors A = UΣVᵀ and inverts the singular values that stand above rounding. "
            "The only one of these that copes with dependent columns."
        ),
        textbook.svd,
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
