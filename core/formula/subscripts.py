"""Unknowns that differ from level to level of a column, as k does in k[drug]."""

import operator
import re
from collections.abc import Collection, Sequence
from typing import NamedTuple

from descent_lab.core.basics.language import half_width
from descent_lab.core.formula.names import LETTER, column_like
from descent_lab.core.formula.terms import ZERO, Operation, Term, constant, replaced, variable
from descent_lab.core.formula.tokens import Kind, tokenise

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
