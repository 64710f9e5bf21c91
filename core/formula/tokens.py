"""From typed text to tokens, each in one spelling."""

import math
import re
from enum import Enum, auto
from typing import NamedTuple

from descent_lab.core.formula.errors import FormulaError
from descent_lab.core.formula.terms import FUNCTIONS


class Kind(Enum):
    NUMBER = auto()
    CONSTANT = auto()
    UNKNOWN = auto()
    FUNCTION = auto()
    SUPERSCRIPT = auto()
    SYMBOL = auto()
    END = auto()


class Token(NamedTuple):
    kind: Kind
    text: str
    start: int
    end: int


CONSTANTS = {"π": math.pi, "e": math.e, "½": 1 / 2, "⅓": 1 / 3, "¼": 1 / 4, "¾": 3 / 4}
_OTHER_SPELLINGS = {
    "π": "pi",
    "log": "ln",
    "sqrt": "√",
    "asin": "arcsin",
    "acos": "arccos",
    "atan": "arctan",
    "^": "**",
    "-": "− –",
    "*": "· ⋅ × ∗",
    "/": "÷",
}
_SYNONYMS = {other: word for word, others in _OTHER_SPELLINGS.items() for other in others.split()}
_PLAIN = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹⁻−₁₂", "0123456789--12")
_KINDS = {
    **dict.fromkeys(FUNCTIONS, Kind.FUNCTION),
    **dict.fromkeys(CONSTANTS, Kind.CONSTANT),
    **dict.fromkeys("+-*/^()[]{}|", Kind.SYMBOL),
}
_WORDS = "|".join(map(re.escape, sorted([*_KINDS, *_SYNONYMS], key=len, reverse=True)))
_TOKEN = re.compile(
    r"(?P<NUMBER>(\d+\.?\d*|\.\d+)(e[-+−]?\d+)?)"
    r"|(?P<SUPERSCRIPT>⁻?[⁰¹²³⁴⁵⁶⁷⁸⁹]+)"
    r"|(?P<UNKNOWN>x(_?[12](?!\d)|_\{[12]\}|[₁₂])?|y)"
    rf"|{_WORDS}",
    re.ASCII | re.IGNORECASE,
)
_HEADING = re.compile(r"\s*(f\s*(\([^()=]*\))?|z)\s*=", re.IGNORECASE)


def tokens(text: str) -> list[Token]:
    found = []
    position = heading.end() if (heading := _HEADING.match(text)) else 0
    while position < len(text):
        if text[position].isspace():
            position += 1
            continue
        match = _TOKEN.match(text, position)
        if not match:
            raise _unreadable(text, position)
        word = re.sub(r"_\{?(\d)\}?", r"\1", match[0].lower()).translate(_PLAIN)
        word = _SYNONYMS.get(word, word)
        kind = Kind[match.lastgroup] if match.lastgroup else _KINDS[word]
        found.append(Token(kind, word, position, match.end()))
        position = match.end()
    return [*found, Token(Kind.END, "", len(text), len(text))]


def _unreadable(text: str, position: int) -> FormulaError:
    for word in re.finditer(r"[^\W\d_]+", text):
        if word.start() <= position < word.end():
            offer = "the unknowns are x1 and x2, or x and y"
            if text[word.end() :].startswith("("):
                offer = f"the functions are {', '.join(FUNCTIONS)}"
            reason = f"“{word[0][:20]}” is not known: {offer}."
            return FormulaError(reason, text, word.start(), len(word[0]))
    hint = ": decimals take a point, and functions one argument" * (text[position] == ",")
    return FormulaError(f"“{text[position]}” can't be used here{hint}.", text, position, 1)
