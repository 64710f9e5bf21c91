"""This module says what a name in a formula looks like, and gives each name one spelling."""

import re
from collections import Counter
from collections.abc import Collection

from descent_lab.core.basics.full_width import half_width
from descent_lab.core.formula.spellings import FRACTIONS, SUBSCRIPT_DIGITS, SUPERSCRIPT_DIGITS

LETTER = rf"[^\W\d_π{FRACTIONS}{SUPERSCRIPT_DIGITS}{SUBSCRIPT_DIGITS}]"
INDEX = rf"(?:_?[0-9]+|_\{{[0-9]+\}}|[{SUBSCRIPT_DIGITS}]+)"
SHORT_NAME = re.compile(rf"{LETTER}{INDEX}?")
"""One letter, perhaps with an index: a, b1 or x_{2}."""
WORD = re.compile(rf"{LETTER}(?:{LETTER}|{INDEX}|_)*")
GREEK = re.compile(
    "alpha|beta|gamma|delta|epsilon|zeta|eta|theta|kappa|lambda|mu|nu|rho|sigma|tau|phi|psi|omega"
)

_LOWERED = str.maketrans("0123456789", SUBSCRIPT_DIGITS)
_LEVEL = str.maketrans(SUBSCRIPT_DIGITS, "0123456789")
_UNIT = re.compile(r"\s*[(\[][^()\[\]]*[)\]]$")


def standard_name(typed: str) -> str:
    """Return the spelling that an unknown is listed under: x₁ for X_1, and b1 for b₁ or b_1."""
    name = re.sub(r"_\{?([0-9]+)\}?", r"\1", half_width(typed).translate(_LEVEL))
    if re.fullmatch("[xX][0-9]*|Y", name):
        return name.lower().translate(_LOWERED)
    return name


def natural_order(name: str) -> tuple[list[str | int], str]:
    """Return a sort key that puts b2 before b10."""
    parts = re.split("([0-9]+)", name.translate(_LEVEL).casefold())
    return [int(part) if index % 2 else part for index, part in enumerate(parts)], name


def letter_and_index(name: str) -> tuple[str, str]:
    """Split x₁ into "x" and "1". A name without an index is returned whole, with ""."""
    if indexed := re.fullmatch(rf"({LETTER})([0-9]+)", name.translate(_LEVEL)):
        return indexed[1], indexed[2]
    return name, ""


def known_spellings(known: Collection[str]) -> dict[str, str]:
    """Map each way of typing a known name to that name.

    A unit may be left off, as in Time for "Time (s)", where no other name is then the same.
    """
    whole = {half_width(name).strip(): name for name in known}
    stems = Counter(_UNIT.sub("", spelling) for spelling in whole)
    short = {_UNIT.sub("", spelling): name for spelling, name in whole.items()}
    unambiguous = {stem: name for stem, name in short.items() if stems[stem] == 1}
    return {standard_name(stem): name for stem, name in unambiguous.items()} | unambiguous | whole
