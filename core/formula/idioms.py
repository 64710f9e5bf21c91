"""What a model means beyond its letters: degrees, sin(u)/u, Euler's e and k[drug]."""

import math
import operator
import re
from collections.abc import Collection, Iterator, Sequence
from fractions import Fraction
from functools import reduce
from typing import NamedTuple

import numpy as np

from descent_lab.core.basics.language import half_width, tr
from descent_lab.core.formula import terms
from descent_lab.core.formula.names import LETTER, column_like
from descent_lab.core.formula.parser import Expression
from descent_lab.core.formula.program import Program
from descent_lab.core.formula.special import ATAN2, DEGREE, SINC
from descent_lab.core.formula.terms import (
    FUNCTIONS,
    ZERO,
    Operation,
    Term,
    constant,
    derivative,
    in_order,
    replaced,
    variable,
)
from descent_lab.core.formula.tokens import Kind, Token, tokenise

_DEGREES = re.compile(
    r"(?:(?i:(?:^|[-(\[{/_ ,.])\s*(?:deg(?:rees?|r[ée]s?|s)?\.?|度|град\w*\.?))"
    r"|(?i:(?:[(\[/]|\bin )\s*(?:grad(?:os|i|en)?|graus))|(?<=[a-z\dα-ω])Deg(?:rees?|s)?|[°º˚])"
    r"\s*[)\]}]?$"
)
_WAVES = tuple(FUNCTIONS[name] for name in ("sin", "cos", "tan"))
_ARCS = (*(FUNCTIONS[name] for name in ("asin", "acos", "atan")), ATAN2)
_IN_WORDS = {Kind.NAME, Kind.FUNCTION}
_CONVENTIONS = {"sinc": "sin(u)/u", "sincpi": "sin(πu)/(πu)", "gamma": "Γ(u)"}


def is_in_degrees(header: str) -> bool:
    """Say whether a column is headed like "θ (deg)", "angle/°" or "theta_deg"."""
    return bool(_DEGREES.search(half_width(header)))


def taking_degrees(function: Term, angles: Collection[str]) -> Term:
    """Let each sine, cosine or tangent of these columns take its whole argument in degrees.

    One whose argument has a factor of its own, such as π/180 or 2π/P, is left as it is.
    """

    def converted(term: Term) -> Term:
        wave = term.operation
        if wave and wave in _WAVES and any(_is_multiple(term.operands[0], x) for x in angles):
            return wave(terms.MULTIPLY(DEGREE, term.operands[0]))
        return term

    return terms.rewritten(function, converted) if angles else function


def has_waves(function: Term) -> bool:
    return any(term.operation in _WAVES for term in in_order([function]))


def giving_degrees(function: Term) -> Term:
    """Let each inverse sine, cosine or tangent that is a term of the result be in degrees."""
    for arc in [term for term in in_order([function]) if term.operation in _ARCS]:
        marked = terms.replaced(function, {arc: variable("\0")})
        if derivative(marked, "\0").value is not None and _is_multiple(marked, "\0"):
            function = terms.replaced(function, {arc: terms.DIVIDE(arc, DEGREE)})
    return function


def with_sinc(function: Term) -> Term:
    """Give sin(u)/u and sin(u)ⁿ/uⁿ their limit, 1, where u is 0."""

    def cancelled(term: Term) -> Term:
        if term.operation is not terms.DIVIDE:
            return term
        above, below = term.operands
        is_power = below.operation is terms.WHOLE_POWER
        u, n = below.operands if is_power else (below, terms.ONE)
        sine, factors = FUNCTIONS["sin"](u) ** n, _factors(above)
        if sine not in factors:
            return term
        factors[factors.index(sine)] = SINC(u) ** n
        return reduce(terms.MULTIPLY, factors)

    return terms.rewritten(function, cancelled)


def is_e_redundant(model: Expression) -> bool:
    """Say whether e only scales another unknown, as in A·e·t·exp(−t). It is then Euler's number."""
    names = [*model.unknowns, *model.known]
    points = np.random.default_rng(0).uniform(0.5, 1.5, (16, len(names)))
    slopes = [derivative(model.term, name) * variable(name) for name in model.unknowns]
    changes = Program(slopes, names, model.term).over(points)
    place = model.unknowns.index("e")
    with np.errstate(all="ignore"):
        ratios = np.delete(changes / changes[:, [place]], place, axis=1)
    ratios = ratios[np.isfinite(ratios).all(axis=1)]
    return len(ratios) > 2 and bool((np.ptp(ratios, axis=0) < 1e-9 * np.abs(ratios[0])).any())


def readings(text: str, columns: Collection[str], is_e_free: bool) -> Iterator[str]:
    """Yield a clause on each word of a formula that could have been meant in another way."""
    tokens = tokenise(text, columns, is_e_free)
    words: list[list[Token]] = []
    for token in tokens[:-1]:
        last = words[-1][-1] if words else None
        if last and last.end == token.start and {last.kind, token.kind} <= _IN_WORDS:
            words[-1].append(token)
        else:
            words.append([token])
    for word in words:
        first, typed, meaning = word[0], text[word[0].start : word[-1].end], ""
        is_raised = text[first.end :].lstrip().startswith(("^", "**", ".^"))
        if len(word) > 1 and first.kind is Kind.NAME and "*" in text:
            meaning = "·".join(text[part.start : part.end] for part in word)
        elif first.kind is Kind.CONSTANT and (typed == "Pi" or (typed == "e" and not is_raised)):
            meaning = "π" if typed == "Pi" else "2.718…"
        elif first.kind is Kind.FUNCTION and first.text in _CONVENTIONS:
            typed, meaning = f"{typed}(u)", _CONVENTIONS[first.text]
        elif first.text == "log" and re.search(r"(?i)\blog\b(?!\s*\([^()]*,)", text):
            yield tr("log is the natural logarithm")
        if meaning:
            yield tr("{typed} is {meaning}", typed=typed, meaning=meaning)


def _is_multiple(function: Term, name: str) -> bool:
    """Say whether a function rises as n·x does, for an unknown or a simple fraction n."""
    slope = derivative(function, name)
    parts = in_order([slope])
    if variable(name) in parts:
        return False
    ones = {part: terms.ONE for part in parts if not part.operation and part.value is None}
    size = abs(terms.replaced(slope, ones).value or 0)
    return 0 < size < 50 and math.isclose(size, Fraction(size).limit_denominator(12))


def _factors(term: Term) -> list[Term]:
    if term.operation is not terms.MULTIPLY:
        return [term]
    return [factor for operand in term.operands for factor in _factors(operand)]


_BRACKETED = re.compile(rf"(?<=\w)\[\s*({LETTER}[^][]*)\]")
_EQUALS = Operation(operator.eq, lambda u, v: 1.0 * (u == v), lambda f, u, v: (ZERO, ZERO))


class Subscript(NamedTuple):
    """A name, and the column in the square brackets that touch it."""

    unknown: str
    column: str
    start: int
    end: int


def subscripts(text: str, columns: Collection[str]) -> list[Subscript]:
    """Find them all. Those after a function, a number or another column are mere brackets."""
    found = [
        Subscript("", column, *match.span())
        for match in _BRACKETED.finditer(half_width(text))
        if (column := column_like(match[1], columns))
    ]
    tokens = tokenise(blanked(text, found), columns) if found else []
    names = {t.end: t.text for t in tokens if t.kind is Kind.NAME and t.text not in columns}
    return [each._replace(unknown=names[each.start]) for each in found if each.start in names]


def blanked(text: str, found: Collection[Subscript]) -> str:
    """Return the text without these subscripts, and with all else where it was typed."""
    for _, _, start, end in found:
        text = text[:start] + " " * (end - start) + text[end:]
    return text


def by_level(function: Term, unknown: str, column: str, names: Sequence[str]) -> Term:
    """Return the function with one of `names` for an unknown, by the number in the row's column."""
    picks = (_EQUALS(variable(column), constant(j)) * variable(own) for j, own in enumerate(names))
    return replaced(function, {variable(unknown): sum(picks, ZERO)})
