"""Reads a formula as a textbook prints it, by recursive descent.

sum     = product {("+" | "-") product}
product = signed {("*" | "/") signed | power}
signed  = ("+" | "-") signed | power
power   = atom [superscript | "^" signed]
atom    = number | constant | name | group | function [exponent] (list | bare)
list    = "(" sum {"," sum} ")"
bare    = [number] [constant] [name]
"""

import math
from collections.abc import Callable, Collection, Mapping
from functools import reduce
from typing import NamedTuple

from descent_lab.core.basics.language import tr, tr_lazy
from descent_lab.core.formula import latex, terms
from descent_lab.core.formula.names import CONSTANTS, natural_order, without_unit
from descent_lab.core.formula.special import OF_ONE, OF_TWO
from descent_lab.core.formula.terms import CHOICES, FUNCTIONS, Term, constant
from descent_lab.core.formula.tokens import FormulaError, Kind, Token, tokenise

MAX_DEPTH = 40
MAX_EXPONENT = 1000

_CLOSERS = {"(": ")", "[": "]", "{": "}", "|": "|"}
_RELATIONS = ("<=", ">=", "=")
_HEADINGS = ("f", "y", "z")
_OF_ONE: Mapping[str, Callable[..., Term]] = {**FUNCTIONS, **OF_ONE}
_UNCLEAR_EXPONENT = tr_lazy("It isn't clear where this exponent ends: put it in brackets.")


class Expression(NamedTuple):
    """An expression is a formula that has been read. `terms.variable` gives each name's term."""

    term: Term
    markup: str
    """The formula in LaTeX."""
    unknowns: tuple[str, ...]
    """The names that were not known beforehand, in alphabetical and then numerical order."""
    known: tuple[str, ...]
    """The known names that it uses, spelt as they were given."""


def parse(text: str, known: Collection[str] = (), is_e_free: bool = True) -> Expression:
    """Read a formula in any names, or raise `FormulaError`.

    Beside known names, which are data, an e that is not the base of an exponential is an unknown
    if it `is_e_free`.

    >>> model = parse("a*exp(-k*Time (s)) + c", known=["Time (s)", "Volts"])
    >>> model.unknowns, model.known
    (('a', 'c', 'k'), ('Time (s)',))
    """
    return _Parser(text, known, is_e_free and bool(known)).formula()


def parse_side(text: str, known: Collection[str]) -> Expression:
    """Read a function of known names alone, such as the log(y) left of an equals sign."""
    whole = _Parser(text, known).last_sum()
    return Expression(whole.term, whole.markup, (), tuple(known))


def parse_relation(text: str, known: Collection[str]) -> tuple[Term, str]:
    """Return left − right and the sign between them: "<=", ">=" or "=". All names must be known."""
    return _Parser(text, known).relation()


class _Piece(NamedTuple):
    term: Term
    markup: str
    start: int
    inside: str | None = None
    """Where it is one pair of brackets: the markup between them."""

    @property
    def bare_markup(self) -> str:
        """Return its markup for a place that needs no brackets, such as an exponent."""
        return self.inside or self.markup


class _Parser:
    def __init__(self, text: str, known: Collection[str], is_e_free: bool = False) -> None:
        self.text, self.known = text, known
        self.tokens = tokenise(text, known, is_e_free)
        self.index = self.depth = 0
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
        return self.mistake(reason, token.start, token.end)

    def typed(self, token: Token) -> str:
        """Return a token as it was typed, short enough to quote."""
        return self.text[token.start : token.end][:20]

    def precedes_power(self) -> bool:
        return self.next.kind is Kind.SUPERSCRIPT or self.next.text == "^"

    def skip_heading(self) -> Token | None:
        """Skip an opening such as "f(x, y) =" or "z =", and return its first token."""
        texts = [token.text for token in self.tokens]
        if "=" not in texts or texts[0].lower() not in _HEADINGS:
            return None
        equals = texts.index("=")
        if equals > 1 and (texts[1] != "(" or ")" in texts[2 : equals - 1]):
            return None
        self.index = equals + 1
        return self.tokens[0]

    def unexpected(self, token: Token) -> FormulaError:
        """Explain a token that follows a complete sum."""
        typed = self.typed(token)
        if token.text in _CLOSERS.values():
            reason = tr("“{typed}” closes nothing.", typed=typed)
        elif token.text == ",":
            reason = tr("A comma belongs only between arguments: decimals take a point.")
        elif token.text in _RELATIONS:
            reason = tr("“{typed}” can't be used here.", typed=typed)
        else:
            reason = tr(
                "“{typed}” is a power of a power: add brackets to say which comes first.",
                typed=typed,
            )
        return self.mistake_at(token, reason)

    def piece(self, term: Term, markup: str, start: int) -> _Piece:
        """Return what was read from `start` to here, unless it is a constant with no value."""
        if term.value is not None and math.isnan(term.value):
            raise self.mistake(tr("This number is undefined."), start, self.last.end)
        if term.value is not None and math.isinf(term.value):
            raise self.mistake(tr("This number is too large to work with."), start, self.last.end)
        return _Piece(term, markup, start)

    def formula(self) -> Expression:
        heading = self.skip_heading()
        if self.next.kind is Kind.END:
            raise self.mistake_at(self.next, tr("Type a formula, such as x^2 + 3y^2."))
        body = self.tokens[self.index :]
        whole = self.last_sum()
        names = sorted({token.text for token in body if token.kind is Kind.NAME}, key=natural_order)
        if heading and heading.text in names:
            reason = tr("“{typed}” is on both sides: type only the function.", typed=heading.text)
            raise self.mistake_at(heading, reason)
        unknowns = tuple(name for name in names if name not in self.known)
        if not unknowns and self.known:
            reason = tr("The model needs an unknown: give each term one, as in a + b*x.")
            raise FormulaError(reason, self.text)
        if not unknowns:
            raise FormulaError(tr("The formula needs an unknown."), self.text)
        known = tuple(name for name in names if name in self.known)
        return Expression(whole.term, whole.markup, unknowns, known)

    def relation(self) -> tuple[Term, str]:
        for token in self.tokens:
            if token.kind is Kind.NAME and token.text not in self.known:
                reason = tr("“{typed}” is not one of the unknowns.", typed=self.typed(token))
                raise self.mistake_at(token, reason)
        left, sign = self.sum(), self.take()
        if sign.kind is Kind.END:
            raise self.mistake_at(sign, tr("A constraint needs <=, >= or =, as in x + y <= 2."))
        if sign.text not in _RELATIONS:
            raise self.unexpected(sign)
        return terms.SUBTRACT(left.term, self.last_sum().term), sign.text

    def last_sum(self) -> _Piece:
        whole = self.sum()
        if self.next.kind is not Kind.END:
            raise self.unexpected(self.next)
        return whole

    def sum(self) -> _Piece:
        left = self.product()
        while self.next.text in ("+", "-"):
            sign = self.take().text
            operation = terms.ADD if sign == "+" else terms.SUBTRACT
            right = self.product()
            markup = f"{left.markup} {sign} {right.markup}"
            left = self.piece(operation(left.term, right.term), markup, left.start)
        return left

    def product(self) -> _Piece:
        left, slash = self.signed(), None
        while True:
            if self.next.text in ("*", "/"):
                symbol = self.take()
                slash, joint = (symbol, "/") if symbol.text == "/" else (None, r" \cdot ")
            elif self.factor_follows():
                if self.next.kind is Kind.NUMBER:
                    reason = tr(
                        "“{typed}” needs an operator before it, such as * or ^.",
                        typed=self.typed(self.next),
                    )
                    raise self.mistake_at(self.next, reason)
                if slash:
                    reason = tr("This could mean (a/b)c or a/(bc): add brackets to say which.")
                    raise self.mistake(reason, slash.start, self.next.end)
                joint = r"\," if self.next.is_word or self.last.is_word else ""
            else:
                return left
            right = self.signed()
            if slash and right.term is terms.ZERO:
                raise self.mistake(tr("This divides by zero."), slash.start, self.last.end)
            term = (terms.DIVIDE if slash else terms.MULTIPLY)(left.term, right.term)
            markup = left.markup + joint + right.markup
            # Fractions are stacked only one deep, so that they stay legible.
            if slash and r"\frac" not in markup:
                markup = rf"\frac{{{left.bare_markup}}}{{{right.bare_markup}}}"
            left = self.piece(term, markup, left.start)

    def factor_follows(self) -> bool:
        if self.next.kind is Kind.SYMBOL:
            return self.next.text in _CLOSERS and self.next.text != self.closer
        return self.next.kind not in (Kind.END, Kind.SUPERSCRIPT)

    def signed(self) -> _Piece:
        self.depth += 1
        if self.depth > MAX_DEPTH:
            reason = tr(
                "The formula is nested too deeply: the limit is {limit} levels.", limit=MAX_DEPTH
            )
            raise self.mistake_at(self.next, reason)
        if self.next.text in ("+", "-"):
            sign, result = self.take(), self.signed()
            if sign.text == "-":
                negated = terms.MULTIPLY(terms.MINUS_ONE, result.term)
                result = _Piece(negated, "-" + result.markup, sign.start)
        else:
            result = self.power()
        self.depth -= 1
        return result

    def power(self) -> _Piece:
        base = self.atom()
        typed_flat = self.next.text == "^"
        exponent = self.exponent()
        if exponent is None:
            return base
        # x^2y is plainly x²·y, but e^2x and x^yx could be read either way.
        plain = base.term.value is None and exponent.markup.lstrip("-").replace(".", "").isdigit()
        touching = self.factor_follows() and self.next.start == self.last.end
        if typed_flat and touching and not plain and exponent.inside is None:
            raise self.mistake(str(_UNCLEAR_EXPONENT), exponent.start, self.next.end)
        if base.term.value == math.e:
            term = FUNCTIONS["exp"](exponent.term)
        else:
            term = terms.power(base.term, exponent.term)
        return self.piece(term, latex.power(base.markup, exponent.bare_markup), base.start)

    def exponent(self) -> _Piece | None:
        if self.next.kind is Kind.SUPERSCRIPT:
            exponent = self.number(self.take())
        elif self.next.text == "^":
            self.take()
            if self.next.is_mixed_number:
                raise self.mistake_at(self.next, str(_UNCLEAR_EXPONENT))
            exponent = self.signed()
        else:
            return None
        if abs(exponent.term.value or 0) > MAX_EXPONENT:
            reason = tr("This exponent is too large: the limit is {limit:,}.", limit=MAX_EXPONENT)
            raise self.mistake(reason, exponent.start, self.last.end)
        return exponent

    def atom(self) -> _Piece:
        token = self.take()
        match token.kind:
            case Kind.NUMBER:
                return self.number(token)
            case Kind.CONSTANT:
                is_upright = token.text == "e" and self.known  # unlike an unknown e
                markup = r"\text{e}" if is_upright else latex.number(token.text)
                return _Piece(constant(CONSTANTS[token.text]), markup, token.start)
            case Kind.NAME if token.text in self.known:
                markup = latex.column(without_unit(token.text))
                return _Piece(terms.variable(token.text), markup, token.start)
            case Kind.NAME:
                return _Piece(terms.variable(token.text), latex.name(token.text), token.start)
            case Kind.FUNCTION if token.text == "frac":
                return self.fraction(token)
            case Kind.FUNCTION:
                return self.call(token)
            case Kind.END:
                raise self.mistake_at(token, tr("The formula ends too soon: a term should follow."))
        if token.text not in _CLOSERS:
            reason = tr(
                "A number, a name or a bracket should come before “{typed}”.",
                typed=self.typed(token),
            )
            raise self.mistake_at(token, reason)
        return self.group(token)

    def number(self, token: Token) -> _Piece:
        markup = latex.number(token.text)
        if "e" in token.text and self.precedes_power():
            markup = latex.bracketed(markup)
        return self.piece(constant(token.value), markup, token.start)

    def bracketed(self, opener: Token, commas: bool = False) -> list[_Piece]:
        """Read the sum, or with `commas` the sums, up to the bracket that closes `opener`."""
        outer, self.closer = self.closer, _CLOSERS[opener.text]
        sums = [self.sum()]
        while commas and self.next.text == ",":
            self.take()
            sums.append(self.sum())
        if self.precedes_power() or self.next.text == ",":
            raise self.unexpected(self.next)
        if self.next.text in ("<=", ">="):
            reason = tr("A comparison has no value here. For a step, write heaviside(x - a).")
            raise self.mistake_at(self.next, reason)
        if self.take().text != self.closer:
            raise self.mistake_at(opener, tr("“{typed}” is never closed.", typed=opener.text))
        self.closer = outer
        return sums

    def group(self, opener: Token) -> _Piece:
        (inside,) = self.bracketed(opener)
        if opener.text == "|":
            markup = latex.function("abs", inside.markup)
            return _Piece(FUNCTIONS["abs"](inside.term), markup, opener.start)
        return _Piece(inside.term, latex.bracketed(inside.markup), opener.start, inside.markup)

    def fraction(self, command: Token) -> _Piece:
        above = self.group(self.take())
        below = self.atom()
        markup = rf"\frac{{{above.bare_markup}}}{{{below.bare_markup}}}"
        markup = latex.bracketed(markup) if self.precedes_power() else markup
        return self.piece(terms.DIVIDE(above.term, below.term), markup, command.start)

    def bare(self, name: Token) -> _Piece:
        """Read an argument without brackets, such as the 2x of sin 2x, where its end is plain."""
        first = self.index
        for kind in (Kind.NUMBER, Kind.CONSTANT, Kind.NAME):
            if self.next.kind is kind:
                self.take()
        enders = ("+", "-", ",", self.closer, *_RELATIONS)
        ends = self.next.kind in (Kind.END, Kind.FUNCTION) or self.next.text in enders
        if self.index == first or not ends:
            reason = tr("“{typed}” needs brackets round its argument.", typed=self.typed(name))
            raise self.mistake_at(name, reason)
        end, self.index = self.index, first
        factors = [self.atom() for _ in range(first, end)]
        term = reduce(terms.MULTIPLY, (factor.term for factor in factors))
        return self.piece(term, "".join(factor.markup for factor in factors), factors[0].start)

    def call(self, name: Token) -> _Piece:
        exponent = self.exponent()
        if exponent and not exponent.bare_markup.isdigit():
            reason = tr("This could be an inverse or a power: write asin(x), or sin(x)^-1.")
            raise self.mistake(reason, name.start, self.last.end)
        if self.next.text not in _CLOSERS:
            arguments = [self.bare(name)]
        elif self.next.text == "|":
            arguments = [self.group(self.take())]
        else:
            commas = name.text in OF_TWO or name.text in CHOICES
            arguments = self.bracketed(self.take(), commas)
        term, raised_to = self.applied(name, [argument.term for argument in arguments]), ""
        if exponent:
            term, raised_to = terms.power(term, exponent.term), exponent.bare_markup
        markups = [argument.markup for argument in arguments]
        if name.text == "pow" and not exponent:
            markup = latex.power(latex.bracketed(markups[0]), markups[1])
            markup = f"{{{markup}}}" if self.precedes_power() else markup
        else:
            markup = latex.function(name.text, ", ".join(markups), raised_to)
        return self.piece(term, markup, name.start)

    def applied(self, name: Token, arguments: list[Term]) -> Term:
        if name.text in CHOICES:
            if len(arguments) < 2:
                reason = tr("“{typed}” needs two arguments or more.", typed=name.text)
                raise self.mistake_at(name, reason)
            return reduce(CHOICES[name.text], arguments)
        functions = _OF_ONE if len(arguments) == 1 else OF_TWO
        if name.text not in functions or len(arguments) > 2:
            reason = tr("“{typed}” takes two arguments.", typed=self.typed(name))
            raise self.mistake_at(name, reason)
        return functions[name.text](*arguments)
