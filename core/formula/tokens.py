"""Cuts typed text into tokens, each in one spelling, and points at mistakes.

A word is a product, such as 2x1x2, xy or sinx, if it is made wholly of parts that mean something
already: functions, constants, known names, x, y, z, and letters that stand alone elsewhere in the
formula. Any other word, such as rate or Vmax, is one name. So is every word of a formula that
was pasted from a program, where a product always has its sign.
"""

import re
from collections.abc import Collection, Iterable, Mapping
from difflib import get_close_matches
from enum import Enum, auto
from functools import lru_cache
from typing import NamedTuple

from descent_lab.core.basics.errors import InputError
from descent_lab.core.basics.language import half_width, paragraph, tr
from descent_lab.core.formula.names import (
    CALLED_SYNONYMS,
    CONSTANTS,
    FRACTIONS,
    GREEK,
    INDEX,
    LETTER,
    SHORT_NAME,
    SUPERSCRIPT_DIGITS,
    SYMBOLS,
    SYNONYMS,
    WORD,
    known_spellings,
    standard_name,
)
from descent_lab.core.formula.special import OF_ONE, OF_TWO
from descent_lab.core.formula.terms import CHOICES, FUNCTIONS

_QUOTED_CHARACTERS = 35
"""How many characters are quoted on either side of a mistake."""


class FormulaError(InputError):
    """A formula error blames `length` characters from `position`, which may be the text's end."""

    def __init__(self, reason: str, text: str, position: int = 0, length: int | None = None):
        self.reason = reason
        self.position = position
        self.length = max(1, len(text) - position if length is None else length)
        before, after = text[:position], text[position:]
        if len(before) > _QUOTED_CHARACTERS:
            before = "…" + before[-_QUOTED_CHARACTERS:]
        if len(after) > _QUOTED_CHARACTERS:
            after = after[:_QUOTED_CHARACTERS] + "…"
        quoted = "".join(letter if letter.isprintable() else " " for letter in before + after)
        carets = " " * len(before) + "^" * min(self.length, _QUOTED_CHARACTERS)
        super().__init__(f"{reason}\n  {quoted}\n  {carets}")


MAX_LENGTH = 1000


class Kind(Enum):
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
        return self.kind is Kind.NUMBER and self.text[-1] in FRACTIONS

    @property
    def value(self) -> float:
        """Return the value of a number or a superscript."""
        if self.is_mixed_number:
            return float(self.text[:-1]) + CONSTANTS[self.text[-1]]
        return float(self.text)


def tokenise(text: str, known: Collection[str] = (), is_e_free: bool = False) -> list[Token]:
    if len(text) > MAX_LENGTH:
        reason = tr("The formula is too long: the limit is {limit:,} characters.", limit=MAX_LENGTH)
        raise FormulaError(reason, text, MAX_LENGTH)
    return _Scanner(text, known, is_e_free).tokens()


def _longest_first(spellings: Iterable[str]) -> list[str]:
    return sorted(spellings, key=len, reverse=True)


_KINDS = {
    **dict.fromkeys(FUNCTIONS, Kind.FUNCTION),
    **dict.fromkeys(CONSTANTS, Kind.CONSTANT),
    **dict.fromkeys(SYMBOLS, Kind.SYMBOL),
}
_BUILT_IN = re.compile(
    rf"(?P<NUMBER>\d+ *[{FRACTIONS}]|(\d+(\.(?![*/^])\d*)?|\.\d+)(e[-+−]?\d+)?)"
    rf"|(?P<SUPERSCRIPT>⁻?[{SUPERSCRIPT_DIGITS}]+)"
    rf"|(?P<FUNCTION>({'|'.join(CHOICES)})(?=\s*{{))"
    rf"|{'|'.join(map(re.escape, _longest_first([*_KINDS, *SYNONYMS])))}",
    re.ASCII | re.IGNORECASE,
)
_PLAIN_NUMBER = str.maketrans(SUPERSCRIPT_DIGITS + "⁻−", "0123456789--", " ")
_ALWAYS_A_LETTER = re.compile(rf"[xyzXYα-ορ-ω]{INDEX}?")
QUOTED = re.compile(r'["“”`]([^"“”`]+)["“”`]')
_WORD_GOES_ON = re.compile(rf"{LETTER}|{INDEX}|_")
_RAISED = r"\s*(?:\.?\^|\*\*|……)\s*"
_EXPONENTIAL = re.compile(rf"e{_RAISED}(?![0-9\s])")
_EULERS = re.compile(rf"e{_RAISED}(?!\s|\d+\s*(?:$|[-+*/)\]}}]))|e⁻|E{_RAISED}\(?\s*[-−]")
"""An e that is raised to more than a whole number."""
_CALLED = {name: name for name in (*FUNCTIONS, *CHOICES, *OF_ONE, *OF_TWO)} | CALLED_SYNONYMS
_CALLED |= {other: name for other, name in SYNONYMS.items() if name in FUNCTIONS}
_CALL = re.compile(r"([A-Za-z][A-Za-z0-9]*)(?:[²³⁴]|⁻¹|\^-?[1-4])?\s*[(\[]")
_OWNER = re.compile(r"(?:[A-Za-z_]\w*(?:\.|::|\$))+(?=[^\W\d])")
"""The np. of np.exp, or the df$ of df$time."""
_LIBRARIES = "np|numpy|jnp|math|scipy|special|torch"
_USUAL_OWNER = re.compile(rf"(?i)(?:{_LIBRARIES}|sp|tf|sympy|df|data|tbl|self|params?|pars)\.")
_OWNED_CONSTANT = re.compile(r"(?i:pi|e)\b")
_KEY = re.compile(r"""\w+\[\s*['"]([^'"]+)['"]\s*\](?:\.values?\b)?""")
_ELEMENT = re.compile(r"(?:\[\s*(:\s*,)?\s*([0-9]{1,4})\s*\]|\(\s*(:\s*,)?\s*([0-9]{1,4})\s*\))")
_INITIAL_CONCENTRATION = re.compile(rf"\[({WORD.pattern})\]({INDEX})")
_CELL = re.compile(r"\$[A-Z]{1,3}\$?[0-9]+|[A-Z]{1,3}\$[0-9]+")
_FROM_A_PROGRAM = re.compile(rf"(?<!\d)\.[*/^]|\b(?:{_LIBRARIES})\.")
_LATEX = re.compile(
    r"\\(?:(?P<times>cdot|times)|(?:left|right)(?![a-z])|[,;! ]"
    r"|(?:mathrm|operatorname|text)\{(?P<word>\w+)\}"
    r"|(?![dt]?frac)(?=[A-Za-z]))|^\s*\$+|\$+\s*$"
)
_FRACTION = re.compile(r"\\[dt]?frac(?=\s*\{)")
_COEFFICIENT_AND_WAVE = re.compile(r"\b[b-zB-Z](?:sin|cos)\s*\(")


def _without_latex(command: re.Match[str]) -> str:
    """Blank a command that is only for looks, or the backslash of one such as tau."""
    return ("*" if command["times"] else command["word"] or "").rjust(len(command[0]))


@lru_cache(4)  # hundreds of constraints may be read on the same hundreds of names
def _spellings(known: tuple[str, ...]) -> tuple[Mapping[str, str], list[str], list[str]]:
    spellings = known_spellings(known)
    unquoted = _longest_first(name for name in spellings if WORD.match(name))
    return spellings, unquoted, _longest_first(name for name in spellings if name.startswith("["))


class _Scanner:
    def __init__(self, typed: str, known: Collection[str], is_e_free: bool) -> None:
        self.typed, self.is_e_free = typed, is_e_free
        self.text = half_width(typed)
        if not any("\\" in name for name in known):
            self.text = _LATEX.sub(_without_latex, self.text)
        self.known, self.unquoted, self.bracketed = _spellings(tuple(known))
        self.words = {standard_name(word) for word in WORD.findall(self.text)}
        self.is_from_a_program = bool(_FROM_A_PROGRAM.search(self.text))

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
        if token := self.concentration(position):
            return [token]
        if fraction := _FRACTION.match(self.text, position):
            return [Token(Kind.FUNCTION, "frac", *fraction.span())]
        if cell := _CELL.match(self.text, position):
            reason = tr("“{typed}” is a spreadsheet's cell: type a name for it.", typed=cell[0])
            raise self.mistake(reason, cell)
        if word := WORD.match(self.text, position):
            if token := self.as_in_code(word):
                return [token]
            return self.coefficient_and_call(word) or self.product(word) or [self.whole_name(word)]
        if quoted := QUOTED.match(self.text, position):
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

    def concentration(self, position: int) -> Token | None:
        """Read a column such as [S], or the unknown [S]₀."""
        column = next((s for s in self.bracketed if self.text.startswith(s, position)), "")
        first = _INITIAL_CONCENTRATION.match(self.text, position)
        if first and len(first[0]) > len(column):
            return self.name(first[1] + first[2], *first.span())
        return self.name(column, position, position + len(column)) if column else None

    def as_in_code(self, word: re.Match[str]) -> Token | None:
        """Read np.exp, df$t, p["k"], p[1], b(1) or PI(), unless a column is called that."""
        start, column = word.start(), self.known_name(word.start())
        if column and column.end > word.end():
            return None
        if key := _KEY.match(self.text, start):
            return self.name(key[1], *key.span())
        if owner := _OWNER.match(self.text, start):
            return self.owned(owner)
        if self.text[start : start + 4].lower() == "pi()":
            return Token(Kind.CONSTANT, "π", start, start + 4)
        element = _ELEMENT.match(self.text, word.end())
        is_call = self.called(start) or self.coefficient_and_call(word)
        if element is None or is_call or word[0] == "pi":
            return None
        is_slice, index = element[1] or element[3], int(element[2] or element[4])
        alone = rf"(?<!\w){re.escape(word[0])}(?![\w(\[])"
        if word[0] in self.known and not is_slice and re.search(alone, self.text):
            reason = tr(
                "“{typed}” is one value of a column: type the number itself.",
                typed=word[0] + element[0],
            )
            raise FormulaError(reason, self.typed, start, element.end() - start)
        index += bool(element[1])  # Python counts columns from 0, and x1 is the first
        return self.name(f"{word[0]}{index}", start, element.end())

    def owned(self, owner: re.Match[str]) -> Token:
        start, end = owner.span()
        if owner[0].endswith(".") and not _USUAL_OWNER.match(owner[0]):  # a.x may be a product
            reason = tr(
                "“{typed}” is unclear: write * to multiply, or leave it off.", typed=owner[0][:20]
            )
            raise self.mistake(reason, owner)
        if function := self.called(end, is_owned=True):
            return function._replace(start=start)
        column, word = self.known_name(end), WORD.match(self.text, end)
        if column and not _WORD_GOES_ON.match(self.text, column.end):
            return column._replace(start=start)
        if number := _OWNED_CONSTANT.match(self.text, end):
            return Token(Kind.CONSTANT, "e" if len(number[0]) == 1 else "π", start, number.end())
        if word is None or self.text.startswith("(", word.end()):
            raise self.unknown_function(word or owner)
        return self.name(word[0], start, word.end())

    def called(self, position: int, is_owned: bool = False) -> Token | None:
        """Read the name of a function that stands before its bracket."""
        call = _CALL.match(self.text, position)
        if call is None or (name := _CALLED.get(call[1].lower())) is None:
            return None
        is_code = is_owned or self.is_from_a_program
        if name == "gamma" and not (is_code or self.is_gamma_function(call)):
            return None
        if call[1] in self.known and not self.text.startswith("(", call.end(1)):
            return None
        if name == "sinc" and is_code:  # NumPy's and MATLAB's
            name = "sincpi"
        return Token(Kind.FUNCTION, name, *call.span(1))

    def is_gamma_function(self, call: re.Match[str]) -> bool:
        """Tell the Γ of gamma(k) from the rate in gamma(t - t0), which multiplies data."""
        inside = WORD.findall(self.text[call.end() :].partition(")")[0])
        words = WORD.findall(self.text)
        is_also_a_name = re.search(rf"{call[1]}(?!\s*[(\[])", self.text)
        is_of_a_shape = any(words.count(word) > 1 for word in inside)
        is_of_data = not self.known or self.known.keys() & inside
        return is_of_a_shape and not (is_also_a_name or is_of_data)

    def coefficient_and_call(self, word: re.Match[str]) -> list[Token]:
        """Read Aexp(…), or the Asin(…) that is no arcsine."""
        start, letter = word.start(), SHORT_NAME.match(self.text, word.start())
        function = self.called(letter.end()) if letter else None
        if not (letter and function) or function.text not in FUNCTIONS or self.is_from_a_program:
            return []
        if self.called(start):
            is_coefficient = word[0].istitle() or _COEFFICIENT_AND_WAVE.search(self.text)
            if not (is_coefficient and word[0][1:] in ("sin", "cos", "tan")):
                return []
        elif (column := self.known_name(start)) and column.end >= word.end():
            return []
        return [self.name(letter[0], *letter.span()), function]

    def unknown_function(self, word: re.Match[str]) -> FormulaError:
        known, typed = [*{**FUNCTIONS, **CHOICES, **OF_ONE, **OF_TWO}], word[0][:20]
        if near := get_close_matches(typed, known, 1, 0.65):
            reason = tr("“{typed}” is not known. Did you mean {near}?", typed=typed, near=near[0])
        else:
            reason = tr(
                "“{typed}” is not known: the functions are {functions}.",
                typed=typed,
                functions=", ".join(known),
            )
        product = tr("If it is an unknown, write {typed}*(…).", typed=typed)
        return self.mistake(paragraph([reason, product]), word)

    def whole_name(self, word: re.Match[str]) -> Token:
        is_symbol = SHORT_NAME.fullmatch(word[0]) or GREEK.fullmatch(word[0])
        if self.text.startswith("(", word.end()) and (self.is_from_a_program or not is_symbol):
            raise self.unknown_function(word)
        return self.name(word[0], *word.span())

    def is_width(self, word: str) -> bool:
        """Tell the dx of (x - x0)/dx, which is one name, from the kt of exp(-kt)."""
        if word in self.known or word[1:] not in self.known:
            return False
        name, x = (rf"(?<![\w.]){re.escape(part)}(?!\w)" for part in (word, word[1:]))
        below = rf"/\s*(\(\s*[\d.]+\s*\*?\s*)?{name}"
        places = [rf"{x}[^()]*{below}", rf"\(\s*{x}\s*[-+−]\s*{name}\s*\)", rf"{x}\s*\*\s*{name}"]
        if re.search(rf"\(\s*{x}\s*[-+−][^()]*\)|[-−]\s*{x}\s*\)", self.text):
            places += [below, rf"/\s*\(\s*{name}"]
            if word[0] in "dδswσ" and "*" in self.text:
                places.append(rf"{name}({_RAISED}|²)")
        if word[0] in "dδ" and "*" in self.text:  # a shift, as in (x - x0 - dx)
            term, sign = r"(?:[-+−][^()]*)?", r"\s*[-+−]\s*"
            places += [rf"[-+−(]\s*{x}\s*{term}{sign}{name}", rf"{name}\s*{term}{sign}{x}\s*[-+−)]"]
        return word[0] == "Δ" or any(re.search(place, self.text) for place in places)

    def product(self, word: re.Match[str]) -> list[Token]:
        """Return the parts that a word is made of, or none if it is one new name."""
        parts = self.parts(word.start())
        if len(parts) == 1:
            return parts
        if self.is_from_a_program or self.is_width(word[0]):
            return []
        if parts:
            return [] if self.is_spelt_out(word[0], parts) else parts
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
            readers = self.called, self.known_name, self.built_in, self.letter
            readings = [read(position) for read in readers]
            part = max(filter(None, readings), key=lambda token: token.end, default=None)
            after_function = bool(parts) and parts[-1].kind is Kind.FUNCTION
            if part is None or (part.kind is Kind.NUMBER and not after_function):
                return []
            parts.append(part)
            position = part.end
        return parts

    def known_name(self, position: int) -> Token | None:
        for spelling in self.unquoted:
            if self.text.startswith(spelling, position):
                return self.name(spelling, position, position + len(spelling))
        return None

    def letter(self, position: int) -> Token | None:
        match = SHORT_NAME.match(self.text, position)
        if match is None:
            return None
        name = standard_name(match[0])
        if _ALWAYS_A_LETTER.fullmatch(match[0]) or name in self.words or name in self.known:
            return self.name(match[0], *match.span())
        return None

    def is_initial_value(self, pi: str) -> bool:
        """Tell the Pi of Pf + (Pi - Pf)·exp(−kt) from π."""
        return f"{pi[0]}f" in self.words or (pi == "Pi" and "P" in self.known)

    def built_in(self, position: int) -> Token | None:
        match = _BUILT_IN.match(self.text, position)
        if match is None:
            return None
        if match[0] in "eE" and not _EULERS.match(self.text, position):
            # Beside data, a capital E is far more often an energy or a modulus.
            if match[0] == "E" and self.known:
                return None
            is_time_constant = self.text[:position].endswith("1/") and "d" not in self.words
            if self.is_e_free and not is_time_constant:
                return self.name("e", *match.span())
        if match[0] in ("Pi", "pi") and self.is_initial_value(match[0]):
            return None
        word = match[0].lower().translate(_PLAIN_NUMBER)
        word = SYNONYMS.get(word, word)
        kind = Kind[match.lastgroup] if match.lastgroup else _KINDS[word]
        return Token(kind, word, *match.span())
