"""The words and signs of a formula, and the one spelling that each is given."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from functools import lru_cache

from descent_lab.core.basics.errors import InputError
from descent_lab.core.basics.language import half_width, tr

FRACTIONS = "½⅓⅔¼¾⅕⅖⅗⅘⅙⅚⅛⅜⅝⅞"
CONSTANTS = {"π": math.pi, "e": math.e} | {sign: unicodedata.numeric(sign) for sign in FRACTIONS}
SYMBOLS = (*"+-*/^()[]{}|,=", "<=", ">=")
SUPERSCRIPT_DIGITS = "⁰¹²³⁴⁵⁶⁷⁸⁹"
SUBSCRIPT_DIGITS = "₀₁₂₃₄₅₆₇₈₉"

_OTHER_SPELLINGS = {
    "π": ("pi",),
    "log": ("ln",),
    "sqrt": ("√",),
    "asin": ("arcsin",),
    "acos": ("arccos",),
    "atan": ("arctan",),
    "^": ("**", ".^", "……"),  # A Chinese keyboard types …… for ^.
    "-": ("−", "–", "—"),
    "*": (".*", "·", "⋅", "×", "∗"),
    "/": ("./", "÷"),
    "=": ("==",),
    "<=": ("≤", "⩽", "≦", "<"),
    ">=": ("≥", "⩾", "≧", ">"),
}
SYNONYMS = {other: word for word, others in _OTHER_SPELLINGS.items() for other in others}
CALLED_SYNONYMS = {
    **{f"{arc}{name}h": f"a{name}h" for arc in ("arc", "ar") for name in ("sin", "cos", "tan")},
    "arctan2": "atan2",
    "lg": "log10",
    "power": "pow",
    "sgn": "sign",
    "fabs": "abs",
    "absolute": "abs",
    "maximum": "max",
    "minimum": "min",
    "pmax": "max",
    "pmin": "min",
    "deg2rad": "radians",
    "rad2deg": "degrees",
    "sigmoid": "expit",
    "plogis": "expit",
}
"""Other spellings of functions, which count only before a bracket."""


LETTER = rf"[^\W\d_π{FRACTIONS}{SUPERSCRIPT_DIGITS}{SUBSCRIPT_DIGITS}]"
INDEX = rf"(?:_?[0-9]+|_\{{[0-9]+\}}|[{SUBSCRIPT_DIGITS}]+)"
SHORT_NAME = re.compile(rf"{LETTER}{INDEX}?")
"""One letter, perhaps with an index: a, b1 or x_{2}."""
WORD = re.compile(rf"{LETTER}(?:{LETTER}|{INDEX}|_(?!\{{))*(?:_\{{\w+\}})?")
GREEK = re.compile(
    "alpha|beta|gamma|delta|epsilon|zeta|eta|theta|kappa|lambda|mu|nu|rho|sigma|tau|phi|psi|omega"
)

_LOWERED = str.maketrans("0123456789", SUBSCRIPT_DIGITS)
_RAISED = str.maketrans("0123456789", SUPERSCRIPT_DIGITS)
_LEVEL = str.maketrans(SUBSCRIPT_DIGITS, "0123456789")
_UNIT = re.compile(r"(?<=\S)\s*[(\[][^()\[\]]*[)\]]$|(?<=[\w\]])\s*/\s*[^/]+$")
_SUBSCRIPTED = re.compile(r"_\{?([0-9]+)\}?|\[([0-9]+)\]$|\(([0-9]+)\)$")


def standard_name(typed: str) -> str:
    """Return the spelling that an unknown is listed under: x₁ for X_1, and b1 for b₁ or b[1]."""
    name = _SUBSCRIPTED.sub(r"\1\2\3", half_width(typed).translate(_LEVEL))
    name = re.sub(r"_\{(\w+)\}", r"_\1", name)
    if re.fullmatch("[xX][0-9]*|Y", name):
        return name.lower().translate(_LOWERED)
    return name


def natural_order(name: str) -> tuple[list[str | int], str]:
    """Return a sort key that puts b2 before b10."""
    parts = re.split("([0-9]+)", name.translate(_LEVEL).casefold())
    return [int(part) if index % 2 else part for index, part in enumerate(parts)], name


def known_spellings(known: Collection[str]) -> Mapping[str, str]:
    """Map each way of typing a known name to that name.

    A unit may be left off, as in Time for "Time (s)" or t for "t/s", unless two are then the same.
    """
    return _spellings(tuple(known))


@lru_cache(4)  # hundreds of constraints may be read on the same hundreds of names
def _spellings(known: tuple[str, ...]) -> dict[str, str]:
    whole = {half_width(name).strip(): name for name in known}
    short = [(stem, name) for spelling, name in whole.items() for stem in _stems(spelling)]
    uses = Counter(stem for stem, _ in short)
    unambiguous = {stem: name for stem, name in short if uses[stem] == 1}
    return {standard_name(stem): name for stem, name in unambiguous.items()} | unambiguous | whole


def _stems(name: str) -> list[str]:
    """List a name less each unit in turn. A time may have its header's, and then the app's."""
    once = _UNIT.sub("", name)
    return list(dict.fromkeys([once, _UNIT.sub("", once)]))


def without_unit(name: str) -> str:
    """Return Time for "Time (s)"."""
    return _stems(half_width(name).strip())[-1]


def column_like(typed: str, columns: Collection[str]) -> str:
    """Return the one column that a word names, whatever its case, spaces or brackets, or ""."""

    def folded(name: str) -> str:
        return re.sub(r"[\s_.\[\]]", "", plain_name(name)).casefold()

    spellings, typed = known_spellings(columns), half_width(typed).strip()
    alike = {name for spelling, name in spellings.items() if folded(spelling) == folded(typed)}
    return spellings.get(typed) or (alike.pop() if len(alike) == 1 else "")


def plain_name(name: str) -> str:
    """Return a name with its index on the line, as it is typed: x0 for x₀."""
    return name.translate(_LEVEL)


def with_raised_powers(text: str, names: Sequence[str]) -> str:
    """Let t^2 stand for the coefficient that a polynomial names t²."""

    def raised(power: re.Match[str]) -> str:
        digits = power[1].translate(_RAISED)
        return digits if (text[: power.start()] + digits).endswith(tuple(names)) else power[0]

    return re.sub(r"\^([0-9]+)", raised, text)


def levels_named(typed: str, names: Sequence[str]) -> list[str]:
    """Return k[A], k[B] and so on for k."""
    stem = plain_name(standard_name(typed.strip()))
    return [name for name in names if plain_name(name).startswith(f"{stem}[")]


def names_meant(typed: str, names: Sequence[str]) -> list[str]:
    """Return the unknown that was typed, or each of its levels, or raise `InputError`."""
    spellings = known_spellings(names)
    if name := spellings.get(half_width(typed).strip()) or spellings.get(standard_name(typed)):
        return [name]
    if family := levels_named(typed, names):
        return family
    raise InputError(not_among(typed, names))


def not_among(typed: str, names: Sequence[str]) -> str:
    return tr(
        "“{typed}” is not one of the unknowns, which are {names}.",
        typed=typed[:60],
        names=", ".join(names[:40]),
    )


def values_by_place(values: Mapping[str, float], names: Sequence[str]) -> dict[int, float]:
    """Return typed values by place. k is for each of k[A], k[B]… that has no value of its own."""
    general_first = sorted(values, key=lambda typed: not levels_named(typed, names))
    meant = ((name, typed) for typed in general_first for name in names_meant(typed, names))
    return {names.index(name): values[typed] for name, typed in meant}
