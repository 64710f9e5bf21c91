"""Follows the unknowns through an edit of a formula, so that what names them stays valid."""

import re
from collections.abc import Callable, Collection, Mapping

from descent_lab.core.basics.language import half_width
from descent_lab.core.basics.settings import Pairs
from descent_lab.core.formula.names import WORD, plain_name, standard_name
from descent_lab.core.formula.tokens import FormulaError

Renaming = Mapping[str, str]
"""The new name of each unknown that has lost its own, or "" for one that is gone."""

_NAME = re.compile(rf"\d[eE][-+−]?\d|{WORD.pattern}(?:\[[^]]*\])?")
"""Neither the e of 1e-3 nor the level in k[a] is a name."""


def renaming(before: str, after: str, unknowns_in: Callable[[str], Collection[str]]) -> Renaming:
    """Compare two formulas. A name is only renamed where nothing but names has changed."""
    try:
        old, new = ({*map(_stem, unknowns_in(text))} for text in (before, after))
    except FormulaError:  # the edit will be refused
        return {}
    words = [map(_stem, WORD.findall(half_width(text))) for text in (before, after)]
    pairs = zip(*words, strict=False)
    renamed = {was: now for was, now in pairs if was in old - new and now in new - old}
    spellings = ("".join(respelt(text, renamed).split()) for text in (before, after))
    is_same_formula = len({*spellings}) == 1 and len({*renamed.values()}) == len(renamed)
    return dict.fromkeys(old - new, "") | (renamed if is_same_formula else {})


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
