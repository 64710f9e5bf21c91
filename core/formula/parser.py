"""Reads a formula as a textbook prints it, by recursive descent.

sum     = product {("+" | "-") product}
product = signed {("*" | "/") signed | power}
signed  = ("+" | "-") signed | power
power   = atom [superscript | "^" signed]
atom    = number | constant | unknown | group | function [exponent] (group | bare)
bare    = [number] [constant] [unknown]
"""

import math
from functools import reduce
from typing import NamedTuple

from descent_lab.core.formula import terms
from descent_lab.core.formula.errors import FormulaError
from descent_lab.core.formula.terms import FUNCTIONS, Term, constant
from descent_lab.core.formula.tokens import CONSTANTS, Kind, Token, tokens

LONGEST = 1000
DEEPEST = 40
HIGHEST_POWER = 1000

_SECOND_POWER = "{} is a power of a power: add brackets to say which comes first."
_CLOSERS = {"(": ")", "[": "]", "{": "}", "|": "|"}
_UNKNOWNS = {
    "x": (terms.X, "x"),
    "y": (terms.Y, "y"),
    "x1": (terms.X, "x_{1}"),
    "x2": (terms.Y, "x_{2}"),
}


class Parsed(NamedTuple):
    term: Term
    markup: str
    names: tuple[str, str]


def parse(text: str) -> Parsed:
    """Raises `FormulaError`."""
    if len(text) > LONGEST:
        reason = f"The formula is too long: the limit is {LONGEST:,} characters."
        raise FormulaError(reason, text, LONGEST)
    return _Parser(text).formula()


class _Piece(NamedTuple):
    term: Term
    markup: str
    start: int


class _Parser:
    def __init__(self, text: str) -> None:
        self.text = text
        self.tokens = tokens(text)
        self.index = 0
        self.depth = 0
        self.closer = ""

    @property
    def next(self) -> Token:
        return self.tokens[self.index]

    @property
    def last(self) -> Token:
        return self.tokens[self.index - 1]

    def take(self) -> Token:
        self.index += 1
        return self.last

    def mistake(self, reason: str, start: int, end: int) -> FormulaError:
        return FormulaError(reason, self.text, start, end - start)

    def mistake_at(self, token: Token, reason: str) -> FormulaError:
        """`reason` has {} where the token goes."""
        typed = self.text[token.start : token.end][:20]
        return self.mistake(reason.format(f"“{typed}”"), token.start, token.end)

    def piece(self, term: Term, markup: str, start: int) -> _Piece:
        """What was read from `start` to here. Constants are worked out, and checked, at once."""
        if term.value is not None and not math.isfinite(term.value):
            fault = "undefined" if math.isnan(term.value) else "too large to work with"
            raise self.mistake(f"This number is {fault}.", start, self.last.end)
        return _Piece(term, markup, start)

    def formula(self) -> Parsed:
        if self.tokens[0].kind is Kind.END:
            raise self.mistake_at(self.next, "Type a formula, such as x^2 + 3y^2.")
        whole = self.sum()
        if self.next.kind is not Kind.END:
            closes = self.next.text in _CLOSERS.values()
            raise self.mistake_at(self.next, "{} closes nothing." if closes else _SECOND_POWER)
        unknowns = [token for token in self.tokens if token.kind is Kind.UNKNOWN]
        if not unknowns:
            raise FormulaError("The formula needs an unknown: x1 and x2, or x and y.", self.text)
        numbered = len(unknowns[0].text) > 1
        for token in unknowns:
            if (len(token.text) > 1) != numbered:
                raise self.mistake_at(token, "{} mixes two namings: use x1 and x2, or x and y.")
        return Parsed(whole.term, whole.markup, ("x₁", "x₂") if numbered else ("x", "y"))

    def sum(self) -> _Piece:
        left = self.product()
        while self.next.text in ("+", "-"):
            operation, sign = (terms.ADD, "+") if self.take().text == "+" else (terms.SUBTRACT, "−")
            right = self.product()
            markup = f"{left.markup} {sign} {right.markup}"
            left = self.piece(operation(left.term, right.term), markup, left.start)
        return left

    def product(self) -> _Piece:
        left, slash = self.signed(), None
        while True:
            if self.next.text in ("*", "/"):
                symbol = self.take()
                slash, joint = (symbol, "/") if symbol.text == "/" else (None, "·")
            elif self.factor_follows():
                if self.next.kind is Kind.NUMBER:
                    reason = "{} needs an operator before it, such as * or ^."
                    raise self.mistake_at(self.next, reason)
                if slash:
                    reason = "This could mean (a/b)c or a/(bc): add brackets to say which."
                    raise self.mistake(reason, slash.start, self.next.end)
                joint = " " if self.next.kind is Kind.FUNCTION else ""
            else:
                return left
            right = self.signed()
            if slash and right.term is terms.ZERO:
                raise self.mistake("This divides by zero.", slash.start, self.last.end)
            term = (terms.DIVIDE if slash else terms.MULTIPLY)(left.term, right.term)
            left = self.piece(term, left.markup + joint + right.markup, left.start)

    def factor_follows(self) -> bool:
        if self.next.kind is Kind.SYMBOL:
            return self.next.text in _CLOSERS and self.next.text != self.closer
        return self.next.kind not in (Kind.END, Kind.SUPERSCRIPT)

    def signed(self) -> _Piece:
        self.depth += 1
        if self.depth > DEEPEST:
            reason = f"The formula is nested too deeply: the limit is {DEEPEST} levels."
            raise self.mistake_at(self.next, reason)
        if self.next.text in ("+", "-"):
            sign, result = self.take(), self.signed()
            if sign.text == "-":
                negated = terms.MULTIPLY(terms.MINUS_ONE, result.term)
                result = _Piece(negated, "−" + result.markup, sign.start)
        else:
            result = self.power()
        self.depth -= 1
        return result

    def power(self) -> _Piece:
        base = self.atom()
        typed_flat, first = self.next.text == "^", self.index + 1
        exponent = self.exponent()
        if exponent is None:
            return base
        # x^2y is plainly x²·y, but e^2x and x^yx could be read either way.
        plain = base.term.value is None and exponent.markup.lstrip("−").replace(".", "").isdigit()
        touching = self.factor_follows() and self.next.start == self.last.end
        if typed_flat and touching and not plain and not self.is_one_group(first):
            reason = "It isn't clear where this exponent ends: put it in brackets."
            raise self.mistake(reason, exponent.start, self.next.end)
        if base.term.value == math.e:
            term = FUNCTIONS["exp"](exponent.term)
        else:
            term = terms.power(base.term, exponent.term)
        return self.piece(term, f"{base.markup}^{{{exponent.markup}}}", base.start)

    def exponent(self) -> _Piece | None:
        if self.next.kind is Kind.SUPERSCRIPT:
            exponent = self.number(self.take())
        elif self.next.text == "^":
            self.take()
            first = self.index
            exponent = self.signed()
            if self.is_one_group(first):
                exponent = exponent._replace(markup=exponent.markup[1:-1])
        else:
            return None
        if abs(exponent.term.value or 0) > HIGHEST_POWER:
            reason = f"This exponent is too large: the limit is {HIGHEST_POWER:,}."
            raise self.mistake(reason, exponent.start, self.last.end)
        return exponent

    def is_one_group(self, first: int) -> bool:
        """Whether the tokens from `first` to here are all inside one pair of brackets."""
        depth = 0
        for token in self.tokens[first : self.index - 1]:
            depth += (token.text in ("(", "[", "{")) - (token.text in (")", "]", "}"))
            if depth == 0:
                return False
        return depth == 1

    def atom(self) -> _Piece:
        token = self.take()
        match token.kind:
            case Kind.NUMBER:
                return self.number(token)
            case Kind.CONSTANT:
                return _Piece(constant(CONSTANTS[token.text]), token.text, token.start)
            case Kind.UNKNOWN:
                return _Piece(*_UNKNOWNS[token.text], token.start)
            case Kind.FUNCTION:
                return self.call(token)
            case Kind.END:
                raise self.mistake_at(token, "The formula ends too soon: a term should follow.")
        if token.text not in _CLOSERS:
            raise self.mistake_at(token, "A number, an unknown or a bracket should come before {}.")
        return self.group(token)

    def number(self, token: Token) -> _Piece:
        return self.piece(constant(float(token.text)), token.text.replace("-", "−"), token.start)

    def group(self, opener: Token) -> _Piece:
        outer, self.closer = self.closer, _CLOSERS[opener.text]
        inside = self.sum()
        if self.next.kind is Kind.SUPERSCRIPT or self.next.text == "^":
            raise self.mistake_at(self.next, _SECOND_POWER)
        if self.take().text != self.closer:
            raise self.mistake_at(opener, "{} is never closed.")
        self.closer = outer
        if opener.text == "|":
            return _Piece(FUNCTIONS["abs"](inside.term), f"|{inside.markup}|", opener.start)
        return _Piece(inside.term, f"({inside.markup})", opener.start)

    def bare(self, name: Token) -> _Piece:
        """An argument without brackets, such as the 2x of sin 2x, where its end is plain."""
        first = self.index
        self.index += self.next.kind is Kind.NUMBER
        self.index += self.next.kind is Kind.CONSTANT
        self.index += self.next.kind is Kind.UNKNOWN
        ends = self.next.kind in (Kind.END, Kind.FUNCTION) or self.next.text in (
            "+",
            "-",
            self.closer,
        )
        if self.index == first or not ends:
            raise self.mistake_at(name, "{} needs brackets round its argument.")
        end, self.index = self.index, first
        factors = [self.atom() for _ in range(first, end)]
        term = reduce(terms.MULTIPLY, (factor.term for factor in factors))
        return self.piece(term, f"({''.join(f.markup for f in factors)})", factors[0].start)

    def call(self, name: Token) -> _Piece:
        exponent = self.exponent()
        if exponent and not exponent.markup.isdigit():
            reason = "This could be an inverse or a power: write asin(x), or sin(x)^-1."
            raise self.mistake(reason, name.start, self.last.end)
        argument = self.group(self.take()) if self.next.text in _CLOSERS else self.bare(name)
        term, markup = FUNCTIONS[name.text](argument.term), name.text
        if exponent:
            term, markup = terms.power(term, exponent.term), f"{markup}^{{{exponent.markup}}}"
        return self.piece(term, markup + argument.markup, name.start)
