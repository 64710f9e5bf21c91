"""Works through a direct method on a small matrix, one operation at a time.

The arithmetic is that of `direct`, wherever that does not hand a whole method to LAPACK.
"""

import math
from collections.abc import Callable, Generator, Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from descent_lab.core.basics.arrays import EPSILON, Array, Mask, norm
from descent_lab.core.basics.language import Words, tr, tr_lazy
from descent_lab.core.basics.notation import tex, tex_sentence, without_rounding
from descent_lab.core.exact import direct

MAX_ROWS, MAX_COLUMNS = 12, 6
DIGITS = 4
_NOTHING = np.s_[:0]


class Display(NamedTuple):
    """A display is a matrix on show. An entry that is not known yet is NaN."""

    name: str
    entries: Array
    lit: Mask
    """The entries that the stage has worked on."""
    cleared: Mask
    """The entries that the method has made zero."""
    is_augmented: bool
    """Whether the last column is a right-hand side."""


class MethodStage(NamedTuple):
    """A stage is one operation of a method, with the matrices after it and its working in LaTeX."""

    title: str
    displays: tuple[Display, ...]
    lines: tuple[str, ...]
    has_failed: bool = False


Reduction = Generator[MethodStage, None, Array]
"""A reduction yields its stages, and returns the triangular system [R | y]."""


def display(
    name: str, entries: Array, lit: Any = _NOTHING, zeros: int = 0, is_augmented: bool = False
) -> Display:
    """Return a copy of a matrix or a column, with the entries at the index `lit` emphasised.

    Under the diagonal, the zeros of the first `zeros` columns count as cleared.
    """
    entries = np.array(entries, float).reshape(len(entries), -1)
    mask, (rows, columns) = np.zeros(entries.shape, bool), np.indices(entries.shape)
    mask[lit] = True
    cleared = (rows > columns) & (columns < zeros) & (entries == 0)
    return Display(name, entries, mask, cleared, is_augmented)


_system = partial(display, is_augmented=True)
_tex = partial(tex, digits=DIGITS)


def _factor(value: float) -> str:
    return f"({_tex(value)})" if value < 0 else _tex(value)


def _check(remainder: float, whole: float, rows: int) -> None:
    """Stop if what remains of a column is no more than the rounding of the whole of it."""
    if not remainder > rows * EPSILON * whole:
        raise ZeroDivisionError


def _normal_equations(a: Array, b: Array) -> Reduction:
    n, gram = a.shape[1], direct.gram(a)
    r = np.column_stack([gram, b @ a])
    yield MethodStage(
        tr("Form the normal equations"),
        (_system("A | b", np.column_stack([a, b])), _system("AᵀA | Aᵀb", r, np.s_[:])),
        (
            r"A^{\mathsf{T}}A\,x = A^{\mathsf{T}}b",
            tex_sentence(tr("Each entry is the dot product of two columns.")),
        ),
    )
    for k in range(n):
        before, pivot = _system(tr("before"), r, np.s_[k, k], k), r[k, k]
        _check(pivot, gram[k, k], n)
        r[k, k:] /= math.sqrt(pivot)
        r[k + 1 :, k:] -= np.outer(r[k, k + 1 : n], r[k, k:])
        r[k + 1 :, k] = 0
        root = rf"r_{{{k + 1}{k + 1}}} = \sqrt{{{_tex(pivot)}}} = {_tex(r[k, k])}"
        words = tr("Divide row {row} by it, and clear the column under it.", row=k + 1)
        if k == n - 1:
            words = tr("Divide the last row by it.")
        yield MethodStage(
            tr("Cholesky: row {row} of R", row=k + 1),
            (before, _system(tr("after"), r, np.s_[k:, k:], k + 1)),
            (root, tex_sentence(words)),
        )
    return r


def _gram_schmidt(a: Array, b: Array) -> Reduction:
    m, n = a.shape
    q, r = a.T.copy(), np.zeros((n, n + 1))
    for k in range(n):
        direct.subtract_projections(q, r, k)
        if k:
            shares = [
                rf"r_{{{j + 1}{k + 1}}} = q_{{{j + 1}}}^{{\mathsf{{T}}}} a_{{{k + 1}}} = "
                f"{_tex(without_rounding(r[:k, k], norm(a[:, k]))[j])}"
                for j in range(k)
            ]
            terms = " - ".join(f"r_{{{j + 1}{k + 1}}} q_{{{j + 1}}}" for j in range(k))
            yield MethodStage(
                tr("Take the projections from column {column}", column=k + 1),
                _factors(q, r, k, np.s_[:, k], np.s_[:k, k], known=np.s_[:k, : k + 1]),
                (r",\quad ".join(shares), f"v = a_{{{k + 1}}} - {terms}"),
            )
        _check(norm(q[k]), norm(a[:, k]), m)
        direct.normalise(q, r, k)
        yield _normalised(q, r, k, known=np.s_[:, : k + 1])
    r[:, n] = q @ b
    yield MethodStage(
        tr("Project b on the columns of Q"),
        (display("Q", q.T), display("b", b), _system("R | y", r, np.s_[:, n], n)),
        (r"y = Q^{\mathsf{T}}b", _orthogonality(q)),
    )
    return r


def _modified_gram_schmidt(a: Array, b: Array) -> Reduction:
    m, n = a.shape
    q, r = np.vstack([a.T, b]), np.zeros((n, n + 1))
    for k in range(n):
        _check(norm(q[k]), norm(a[:, k]), m)
        direct.normalise(q, r, k)
        known = np.zeros(r.shape, bool)
        known[:k] = known[k, k] = True
        yield _normalised(q, r, k, known)
        direct.subtract_from_later(q, r, k)
        rule = (
            rf"r_{{{k + 1}j}} = q_{{{k + 1}}}^{{\mathsf{{T}}}} v_j,\quad "
            rf"v_j \leftarrow v_j - r_{{{k + 1}j}} q_{{{k + 1}}}"
        )
        yield MethodStage(
            tr("Take column {column} out of all later ones, and out of b", column=k + 1),
            _factors(q, r, k + 1, np.s_[:, k + 1 :], np.s_[k, k + 1 :], known=np.s_[: k + 1]),
            (rule, _orthogonality(q[: k + 1])),
        )
    return r


def _normalised(q: Array, r: Array, k: int, known: Any) -> MethodStage:
    index = f"{k + 1}{k + 1}"
    return MethodStage(
        tr("Scale column {column} to length 1", column=k + 1),
        _factors(q, r, k + 1, np.s_[:, k], np.s_[k, k], known),
        (
            tex_sentence(tr("$v$ is what is left of column {column}.", column=k + 1)),
            rf"r_{{{index}}} = \|v\| = {_tex(r[k, k])},\quad q_{{{k + 1}}} = v / r_{{{index}}}",
        ),
    )


def _factors(
    q: Array, r: Array, done: int, lit_in_q: Any, lit_in_r: Any, known: Any
) -> tuple[Display, Display]:
    """Show A on its way to Q, with `done` columns finished, beside the `known` entries of R."""
    n, shown = len(r), np.where(np.tri(len(r), len(r) + 1, -1, bool), 0, np.nan)
    shown[known] = r[known]
    carries_b = len(q) > n
    return (
        display("Q" if done == n else "A → Q", q.T, lit_in_q, is_augmented=carries_b),
        display("R | y" if carries_b else "R", shown[:, : len(q)], lit_in_r, done, carries_b),
    )


def _orthogonality(q: Array) -> str:
    return rf"\|Q^{{\mathsf{{T}}}}Q - I\| = {tex(direct.orthogonality_loss(q.T), 2)}"


def _householder(a: Array, b: Array) -> Reduction:
    m, n = a.shape
    r = np.column_stack([a, b])
    for k in range(n):
        length = norm(r[k:, k])
        _check(length, norm(a[:, k]), m)
        if k == m - 1:
            break
        # This sign adds to the first entry, so nothing cancels.
        shift, v = math.copysign(length, r[k, k]), np.concatenate([np.zeros(k), r[k:, k]])
        v[k] += shift
        sign, axis = "+" if shift > 0 else "-", f"e_{{{k + 1}}}"
        yield MethodStage(
            tr("Choose the mirror for column {column}", column=k + 1),
            (_system(tr("before"), r, np.s_[k:, k], k), display("v", v, np.s_[k:])),
            (
                tex_sentence(tr("$z$ is the column from the diagonal down.")),
                rf"\|z\| = {_tex(length)},\quad v = z {sign} \|z\|\,{axis}",
            ),
        )
        unit = v / norm(v)
        r -= 2 * np.outer(unit, unit @ r)
        r[k, k], r[k + 1 :, k] = -shift, 0
        yield MethodStage(
            tr("Reflect, which clears column {column}", column=k + 1),
            (_system(tr("after"), r, np.s_[k:, k:], k + 1), display("v", v)),
            (r"H = I - 2\,vv^{\mathsf{T}} / v^{\mathsf{T}}v", rf"Hz = {_tex(-shift)}\,{axis}"),
        )
    return r


def _givens(a: Array, b: Array) -> Reduction:
    m, n = a.shape
    r = np.column_stack([a, b])
    for k in range(n):
        for i in k + 1 + np.flatnonzero(r[k + 1 :, k]):
            before = _system(tr("before"), r, np.s_[[k, i], k], k + 1)
            upper, lower = r[k, k], r[i, k]
            cos, sin = direct.rotation(upper, lower)
            direct.rotate(r[k, k:], r[i, k:], cos, sin)
            r[i, k] = 0
            length, first, second = _tex(r[k, k]), f"R_{{{k + 1}}}", f"R_{{{i + 1}}}"
            yield MethodStage(
                tr("Rotate rows {upper} and {lower}", upper=k + 1, lower=i + 1),
                (before, _system(tr("after"), r, np.s_[[k, i], k:], k + 1)),
                (
                    rf"c = {_tex(upper)} / {length} = {_tex(float(cos))},\quad "
                    rf"s = {_tex(lower)} / {length} = {_tex(float(sin))}",
                    rf"{first} \leftarrow c{first} + s{second},\quad "
                    rf"{second} \leftarrow c{second} - s{first}",
                ),
            )
        _check(abs(r[k, k]), norm(a[:, k]), m)
    return r


def _back_substitution(r: Array, exact: Array | None) -> Iterator[MethodStage]:
    n = r.shape[1] - 1
    x, known = direct.back_substitute(r[:n, :n], r[:n, n]), np.full(n, np.nan)
    for k in reversed(range(n)):
        known[k] = x[k]
        terms = "".join(f" - {_factor(r[k, j])} × {_factor(x[j])}" for j in range(k + 1, n))
        above = f"({_tex(r[k, n])}{terms})" if terms else _tex(r[k, n])
        lines = [f"x_{{{k + 1}}} = {above} / {_factor(r[k, k])} = {_tex(x[k])}"]
        displays = [_system("R | y", r, np.s_[k, k:], n), display("x", known, k)]
        if k == 0 and exact is not None:
            displays.append(display("x*", exact))
            if exact.any():
                digits = direct.correct_digits(x, exact)
                words = tr("About {digits:.0f} of 16 digits are right.", digits=digits)
                lines.append(tex_sentence(words))
        yield MethodStage(tr("Substitute back, in row {row}", row=k + 1), (*displays,), (*lines,))


class Walkthrough(NamedTuple):
    title: Words
    reduce: Callable[[Array, Array], Reduction]

    @np.errstate(all="ignore")
    def stages(self, a: Array, b: Array, exact: Array | None = None) -> list[MethodStage]:
        """Return every stage from A and b to x, or to a breakdown. x is set beside `exact`."""
        given = _system("A | b", np.column_stack([a, b]))
        stages = [MethodStage(tr("The problem"), (given,), (r"\min_x \|Ax - b\|",))]

        def all_stages() -> Iterator[MethodStage]:
            triangle = yield from self.reduce(a, b)
            yield from _back_substitution(triangle, exact)

        try:
            for stage in all_stages():
                stages.append(stage)  # those before a breakdown are kept
            return stages
        except OverflowError:
            reason = tr("The products of the columns overflow.")
        except ZeroDivisionError:
            reason = tr("The next pivot is 0, to within rounding, so nothing can be divided by it.")
        title, lines = tr("The method breaks down"), (tex_sentence(reason),)
        return [*stages, MethodStage(title, stages[-1].displays, lines, has_failed=True)]


WALKTHROUGHS = {
    "normal-equations": Walkthrough(tr_lazy("Normal equations"), _normal_equations),
    "gram-schmidt": Walkthrough(direct.METHODS["gram-schmidt"].title, _gram_schmidt),
    "modified-gram-schmidt": Walkthrough(
        direct.METHODS["modified-gram-schmidt"].title, _modified_gram_schmidt
    ),
    "householder": Walkthrough(direct.METHODS["householder"].title, _householder),
    "givens": Walkthrough(direct.METHODS["givens"].title, _givens),
}
