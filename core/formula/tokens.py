"""This module cuts typed text into tokens, each in one spelling.

A word is a product, such as 2x1x2, xy or sinx, if it is made wholly of parts that mean something
already: functions, constants, known names, x, y, z, and letters that stand alone elsewhere in the
formula. Any other word, such as rate or Vmax, is one name.
"""

import re
from collections.abc import Collection, Iterable
from enum import Enum, auto
from typing import NamedTuple

from descent_lab.core.basics.full_width import half_width
from descent_lab.core.basics.language import tr
from descent_lab.core.formula.errors import FormulaError
from descent_lab.core.formula.names import (
    GREEK,
    INDEX,
    LETTER,
    SHORT_NAME,
    WORD,
    known_spellings,
    standard_name,
)
from descent_lab.core.formula.spellings import (
    CONSTANTS,
    FRACTIONS,
    SUPERSCRIPT_DIGITS,
    SYMBOLS,
    SYNONYMS,
)
from descent_lab.core.formula.terms import CHOICES, FUNCTIONS

MAX_LENGTH = 1000


class Kind(Enum):
    """A kind is the part that a token plays in the grammar."""

    NUMBER = auto()
    CONSTANT = auto()
    NAME = auto()
    FUNCTION = auto()
    SUPERSCRIPT = auto()
    SYMBOL = auto()
    END = auto()


class Token(NamedTuple):
    """A token is the standard spelling of the characters from `start` to `end`."""

    kind: Kind
    text: str
    start: int
    end: int

    @property
    def is_word(self) -> bool:
        """Return whether it is a name that needs a space beside another factor."""
        return self.kind is Kind.NAME and not SHORT_NAME.fullmatch(self.text)

    @property
    def is_mixed_number(self) -> bool:
        """Return whether it is a whole number with a fraction, such as 1½."""
        return self.kind is Kind.NUMBER and self.text[-1] in FRACTIONS

    @property
    def value(self) -> float:
        """Return the value of a number or a superscript."""
        if self.is_mixed_number:
            return float(self.text[:-1]) + CONSTANTS[self.text[-1]]
        return float(self.text)


def tokenise(text: str, known: Collection[str] = ()) -> list[Token]:
    """Return the tokens of a formula, with an END token last, or raise `FormulaError`."""
    if len(text) > MAX_LENGTH:
        reason = tr("The formula is too long: the limit is {limit:,} characters.", limit=MAX_LENGTH)
        raise FormulaError(reason, text, MAX_LENGTH)
    return _Scanner(text, known).tokens()


def _longest_first(spellings: Iterable[str]) -> list[str]:
    return sorted(spellings, key=len, reverse=True)


_KINDS = {
    **dict.fromkeys(FUNCTIONS, Kind.FUNCTION),
    **dict.fromkeys(CONSTANTS, Kind.CONSTANT),
    **dict.fromkeys(SYMBOLS, Kind.SYMBOL),
}
_BUILT_IN = re.compile(
    rf"(?P<NUMBER>\d+ *[{FRACTIONS}]|(\d+\.?\d*|\.\d+)(e[-+−]?\d+)?)"
    rf"|(?P<SUPERSCRIPT>⁻?[{SUPERSCRIPT_DIGITS}]+)"
    rf"|(?P<FUNCTION>({'|'.join(CHOICES)})(?=\s*[(\[{{]))"
    rf"|{'|'.join(map(re.escape, _longest_first([*_KINDS, *SYNONYMS])))}",
    re.ASCII | re.IGNORECASE,
)
_PLAIN_NUMBER = str.maketrans(SUPERSCRIPT_DIGITS + "⁻−", "0123456789--", " ")
_ALWAYS_A_LETTER = re.compile(rf"[xyzXYα-ορ-ω]{INDEX}?")
_QUOTED = re.compile(r'["“”`]([^"“”`]+)["“”`]')
_WORD_GOES_ON = re.compile(rf"{LETTER}|{INDEX}|_")
_EXPONENTIAL = re.compile(r"e\^(?![0-9])")


class _Scanner:
    def __init__(self, typed: str, known: Collection[str]) -> None:
        self.typed = typed
        self.text = half_width(typed)
        self.known = known_spellings(known)
        self.unquoted = _longest_first(name for name in self.known if WORD.match(name))
        self.lone_letters = {standard_name(word) for word in WORD.findall(self.text)}

    def tokens(self) -> list[Token]:
        found: list[Token] = []
        position = 0
        while position < len(self.text):
            if self.text[position].isspace():
                position += 1
            else:
                found += self.tokens_at(position)
                position = found[-1].end
        return [*found, Token(Kind.END, "", position, position)]

    def tokens_at(self, position: int) -> list[Token]:
        if word := WORD.match(self.text, position):
            return self.product(word) or [self.whole_name(word)]
        if quoted := _QUOTED.match(self.text, position):
            if quoted[1].strip() not in self.known:
                raise self.mistake(tr("Nothing is named “{typed}”.", typed=quoted[1]), quoted)
            return [self.name(quoted[1].strip(), *quoted.span())]
        token = self.built_in(position)
        if token is None:
            reason = tr("“{typed}” can't be used here.", typed=self.typed[position])
            raise FormulaError(reason, self.typed, position, 1)
        if token.kind is Kind.NUMBER and self.text.startswith(tuple(FRACTIONS), token.end):
            reason = tr("Only a whole number can take a fraction, as in 1½.")
            raise FormulaError(reason, self.typed, position, token.end + 1 - position)
        return [token]

    def mistake(self, reason: str, culprit: re.Match[str]) -> FormulaError:
        return FormulaError(reason, self.typed, culprit.start(), len(culprit[0]))

    def name(self, spelling: str, start: int, end: int) -> Token:
        standard = standard_name(spelling)
        name = self.known.get(spelling) or self.known.get(standard, standard)
        return Token(Kind.NAME, name, start, end)

    def whole_name(self, word: re.Match[str]) -> Token:
        is_symbol = SHORT_NAME.fullmatch(word[0]) or GREEK.fullmatch(word[0])
        if self.text.startswith("(", word.end()) and not is_symbol:
            reason = tr(
                "“{typed}” is not known: the functions are {functions}.",
                typed=word[0][:20],
                functions=", ".join([*FUNCTIONS, *CHOICES]),
            )
            raise self.mistake(reason, word)
        return self.name(word[0], *word.span())

    def product(self, word: re.Match[str]) -> list[Token]:
        """Return the parts that a word is made of, or none if it is one new name."""
        parts = self.parts(word.start())
        if len(parts) > 1 and self.is_spelt_out(word[0], parts):
            return []
        if parts:
            return parts
        # A new letter is a coefficient before a known name or an exponential: kt, Ae^x.
        letter = SHORT_NAME.match(self.text, word.start())
        if not letter or letter.end() == word.end() or GREEK.fullmatch(word[0]):
            return []
        rest = self.text[letter.end() : word.end()]
        if rest in self.known or _EXPONENTIAL.match(self.text, letter.end()):
            return [self.name(letter[0], *letter.span()), *self.parts(letter.end())]
        return []

    def is_spelt_out(self, word: str, parts: list[Token]) -> bool:
        """Return whether a word such as tau or rate is a name, though its letters are in use."""
        has_bare_e = any(
            part.text == "e" and not self.text.startswith("^", part.end) for part in parts
        )
        has_other_letters = any(
            part.kind is Kind.NAME and part.text[0] not in "xy" for part in parts
        )
        # A coefficient is written before its column, so xc and Tc are names though cx is not.
        columns = self.known.values()
        is_subscripted = parts[0].text in columns and any(
            part.kind is Kind.NAME and part.text not in columns for part in parts
        )
        return bool(GREEK.fullmatch(word)) or (has_bare_e and has_other_letters) or is_subscripted

    def parts(self, position: int) -> list[Token]:
        """Read meaningful parts to the end of a word, or return none if anything is left over."""
        parts: list[Token] = []
        while not parts or _WORD_GOES_ON.match(self.text, position):
            # Of equally long readings the first wins, so a column may be called e.
            readings = [self.known_name(position), self.built_in(position), self.letter(position)]
            part = max(filter(None, readings), key=lambda token: token.end, default=None)
            after_function = bool(parts) and parts[-1].kind is Kind.FUNCTION
            if part is None or (part.kind is Kind.NUMBER and not after_function):
                return []
            parts.append(part)
            position = part.end
        return parts

    def known_name(self, position: int) -> Token | None:
        for spelling in self.unquoted:
            end = position + len(spelling)
            is_call = spelling in FUNCTIONS | CHOICES and self.text.startswith("(", end)
            if self.text.startswith(spelling, position) and not is_call:
                return self.name(spelling, position, end)
        return None

    def letter(self, position: int) -> Token | None:
        match = SHORT_NAME.match(self.text, position)
        if match is None:
            return None
        name = standard_name(match[0])
        if _ALWAYS_A_LETTER.fullmatch(match[0]) or name in self.lone_letters or name in self.known:
            return self.name(match[0], *match.span())
        return None

    def built_in(self, position: int) -> Token | None:
        match = _BUILT_IN.match(self.text, position)
        # Beside data, a capital E is far more often an energy or a modulus than Euler's number.
        if match is None or (match[0] == "E" and self.known):
            return None
        word = match[0].lower().translate(_PLAIN_NUMBER)
        word = SYNONYMS.get(word, word)
        kind = Kind[match.lastgroup] if match.lastgroup else _KINDS[word]
        return Token(kind, word, *match.span())
