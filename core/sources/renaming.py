"""Follows the unknowns through an edit of a formula, so that what names them stays valid."""

import re
from collections.abc import Callable, Mapping

from descent_lab.core.basics.settings import Pairs
from descent_lab.core.formula.names import WORD, plain_name, standard_name
from descent_lab.core.formula.parser import Expression
from descent_lab.core.formula.terms import in_order, variable
from descent_lab.core.formula.tokens import FormulaError

Renaming = Mapping[str, str]
"""The new name of each unknown that has lost its own, or "" for one that is gone."""

_NAME = re.compile(rf"\d[eE][-+−]?\d|{WORD.pattern}(?:\[[^]]*\])?")
"""Neither the e of 1e-3 nor the level in k[a] is a name."""


def renaming(before: str, after: str, read: Callable[[str], Expression]) -> Renaming:
    """Compare two formulas. A name is only renamed where nothing but names has changed."""
    try:
        old_shape, old = _outline(read(before))
        new_shape, new = _outline(read(after)) if after else ([], {})
    except FormulaError:  # the edit will be refused
        return {}
    came = {place: name for place, name in new.items() if name not in old.values()}
    return {
        name: came.get(place, "") if old_shape == new_shape else ""
        for place, name in old.items()
        if name not in new.values()
    }


def _outline(formula: Expression) -> tuple[list[object], dict[int, str]]:
    """Return a formula's operations without its names, and each unknown by its place in them."""
    places = {term: place for place, term in enumerate(in_order([formula.term]))}
    shape: list[object] = [
        (term.operation, term.value, [places[each] for each in term.operands]) for term in places
    ]
    unused = range(-len(formula.unknowns), 0)
    pairs = zip(formula.unknowns, unused, strict=True)
    return shape, {places.get(variable(name), place): _stem(name) for name, place in pairs}


def respelt(text: str, names: Renaming) -> str:
    def word(found: re.Match[str]) -> str:
        level = plain_name(standard_name(found[0])).removeprefix(stem := _stem(found[0]))
        return names[stem] + level if names.get(stem) else found[0]

    return _NAME.sub(word, text)


def is_gone(text: str, names: Renaming) -> bool:
    """Tell whether a text names an unknown that is gone."""
    return any(names.get(_stem(word)) == "" for word in _NAME.findall(text))


def renamed_pairs(pairs: Pairs, names: Renaming) -> Pairs:
    return tuple((respelt(name, names), value) for name, value in pairs if not is_gone(name, names))


def _stem(name: str) -> str:
    """Return k for k[A], and b1 for b_1 or b[1]."""
    return plain_name(standard_name(name.strip())).partition("[")[0]
