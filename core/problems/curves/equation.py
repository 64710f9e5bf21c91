"""This module reads what the user typed as a model: its columns, and what stands left of any =."""

from collections.abc import Collection
from typing import NamedTuple

from descent_lab.core.basics.language import tr
from descent_lab.core.formula.errors import FormulaError
from descent_lab.core.formula.parser import parse_relation
from descent_lab.core.formula.program import Program
from descent_lab.core.formula.tokens import Kind, tokenise


class Equation(NamedTuple):
    """An equation is a model's formula, and perhaps the column that it is fitted to."""

    formula: str
    """The text with its left side blanked, so that a mistake is pointed at where it was typed."""
    target: str = ""
    left: str = ""
    """The left side as typed, where it is a function of the target such as log(y)."""
    transform: Program | None = None


def read_equation(text: str, columns: Collection[str]) -> Equation:
    """Split "log(y) = a + b*t" at its equals sign. Text without one is all formula."""
    tokens = tokenise(text, columns)
    place = next((k for k, token in enumerate(tokens) if token.text == "="), 0)
    before, equals = tokens[:place], tokens[place]
    named = [token.text for token in before if token.kind is Kind.NAME]
    if not named:
        return Equation(text)
    formula = " " * equals.end + text[equals.end :]
    is_heading = before[0].kind is Kind.NAME and (place == 1 or before[1].text == "(")
    if is_heading and (named[0] in columns or len(named[0]) == 1):  # as in y = or V(t) =
        return Equation(formula, named[0] if named[0] in columns else "")
    if len(set(named)) > 1 or named[0] not in columns:
        reason = tr("The left side must be one column, or a function of one such as log(y).")
        raise FormulaError(reason, text, 0, equals.start)
    left = text[: equals.start]
    term, _ = parse_relation(f"{left}= 0", columns)
    return Equation(formula, named[0], left.strip(), Program([term], named[:1], term))
