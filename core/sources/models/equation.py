"""The two sides of a model, without the code that another program would wrap round it."""

import re
from collections.abc import Collection
from typing import NamedTuple

from descent_lab.core.basics.language import half_width, tr
from descent_lab.core.basics.notation import listed
from descent_lab.core.formula.names import LETTER, WORD, column_like
from descent_lab.core.formula.parser import Expression, parse_side
from descent_lab.core.formula.tokens import QUOTED, FormulaError, Kind, tokenise

_HEADING = re.compile(
    r"\s*(?:[\w.]+\s*(?:=|<-)\s*)?"
    r"(?:@\s*\((?P<matlab>[^()]*)\)"
    r"|lambda\s+(?P<python>[\w\s,*]+):"
    r"|def\s+\w+\s*\((?P<definition>[^()]*)\)\s*:\s*return\b"
    r"|function\s*\((?P<r>[^()]*)\))"
    r"|\s*return\s|\s*(?P<excel>=)"
)
_ENDING = re.compile(r"(?:;\s*(?:[#%].*)?|\s#\s.*)$")
_AS_IS = re.compile(r"(?<=[\s*+~(-])I(?=\()")
"""R's I(x^2)."""
_EQUALS = re.compile(r":=|<-|(?<![<>])==?|[~≈]")
_ANY_RESPONSE = re.compile(
    rf"(?i){LETTER}|(?:[yf]_?)?(?:i|hat|fit|fitted|pred|model|data|fun|func|result)"
)
"""What may stand for b without being its header."""
_EXCELS_LOG = re.compile(r"\bLOG\s*\((?![^()]*,)")


class Equation(NamedTuple):
    """An equation is a model's formula, and perhaps the column that it is fitted to."""

    formula: str
    """The text with all else blanked, so that a mistake is pointed at where it was typed."""
    target: str = ""
    left: str = ""
    """The left side as typed, where it is a function of the target such as log(y)."""
    transform: Expression | None = None
    argument: str = ""
    """What a heading such as f(u) = calls the data."""


def read_equation(text: str, columns: Collection[str]) -> Equation:
    """Split "log(y) = a + b*t" at its equals sign. Text without one is all formula."""
    masked = QUOTED.sub(lambda quoted: "_" * len(quoted[0]), half_width(text))
    for name in columns:
        if _EQUALS.search(name) or _ENDING.search(name):
            masked = masked.replace(name, "_" * len(name))
    if ending := _ENDING.search(masked):
        text, masked = text[: ending.start()], masked[: ending.start()]
    if heading := _HEADING.match(masked):
        if heading["excel"] and (log := _EXCELS_LOG.search(masked)):
            reason = tr("A spreadsheet's LOG is to base 10: write log10 for that, or else ln.")
            raise FormulaError(reason, text, log.start(), 3)
        arguments = WORD.findall(heading[heading.lastgroup or 0]) or [""]
        return Equation(
            _from(heading.end(), text), argument=arguments[-1 if heading["matlab"] else 0]
        )
    if (equals := _EQUALS.search(masked)) is None:
        return Equation(text)
    formula, left = _from(equals.end(), text), text[: equals.start()]
    if equals[0] == "~":
        formula = _AS_IS.sub(" ", formula)
    return _with_left(formula, left, text, columns)


def _from(start: int, text: str) -> str:
    return " " * start + text[start:]


def _with_left(formula: str, left: str, text: str, columns: Collection[str]) -> Equation:
    if column := column_like(left, columns):
        return Equation(formula, column)
    call = re.fullmatch(rf"\s*({WORD.pattern})\s*\(([\w\s,;]*)\)\s*", half_width(left))
    if call and not _is_function(call[1]):  # as in V(t) =
        first, *_ = *WORD.findall(call[2]), ""
        column = column_like(call[1], columns)
        if column or len(call[1]) == 1 or first in WORD.findall(formula):
            return Equation(formula, column, argument=first)
    if _ANY_RESPONSE.fullmatch(half_width(left).strip()):
        return Equation(formula)
    begun = [name for name in columns if name.split()[:1] == left.split()]
    if len(begun) == 1:  # as Abs begins “Abs 595 nm”
        return Equation(formula, begun[0])
    *tokens, _ = tokenise(left, columns)
    named = {token.text for token in tokens if token.kind is Kind.NAME}
    if len(named) != 1:
        reason = tr("The left side must be one column, or a function of one such as log(y).")
        raise FormulaError(reason, text, 0, len(left))
    (name,) = named
    if len(name) > 1 and not column_like(name, columns):
        reason = tr(
            "“{typed}” is not a column. The data has {columns}.",
            typed=name[:40],
            columns=listed(list(columns)),
        )
        raise FormulaError(reason, text, 0, len(left))
    if len(tokens) == 1:
        return Equation(formula, column_like(name, columns))
    return Equation(formula, column_like(name, columns), left.strip(), parse_side(left, [name]))


def _is_function(word: str) -> bool:
    try:
        return any(token.kind is Kind.FUNCTION for token in tokenise(f"{word}(x)"))
    except FormulaError:
        return False
