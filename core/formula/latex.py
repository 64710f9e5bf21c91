"""Prints the parts of a formula in LaTeX."""

import re
import unicodedata
from fractions import Fraction

from descent_lab.core.basics.notation import tex_text
from descent_lab.core.formula.names import CONSTANTS, FRACTIONS, GREEK, LETTER, plain_name

_FUNCTIONS = {
    "asin": r"\arcsin",
    "acos": r"\arccos",
    "atan": r"\arctan",
    "log2": r"\log_{2}",
    "log10": r"\log_{10}",
    "gamma": r"\Gamma ",
    "sign": r"\operatorname{sgn}",
    "sincpi": r"\operatorname{sinc}_{π}",
    **{word: "\\" + word for word in ("sin", "cos", "tan", "sinh", "cosh", "tanh")},
    **{word: "\\" + word for word in ("exp", "log", "max", "min")},
}


def number(text: str) -> str:
    """Print a number or a constant with the digits that were typed."""
    if text[-1] in FRACTIONS:
        part = Fraction(CONSTANTS[text[-1]]).limit_denominator(10)
        return rf"{text[:-1]}\frac{{{part.numerator}}}{{{part.denominator}}}"
    if scientific := re.fullmatch(r"(.+)e(.+)", text):
        return rf"{scientific[1]} \times 10^{{{int(scientific[2])}}}"
    return text


def name(text: str) -> str:
    """Print a name: a letter in italics with its index lowered, or a word upright."""
    if greek := re.fullmatch(rf"({GREEK.pattern})([0-9]*)", text):
        return rf"\{greek[1]}_{{{greek[2]}}}" if greek[2] else rf"\{text} "
    if worded := re.fullmatch(rf"({GREEK.pattern}|[A-Za-z])_([A-Za-z0-9]+)", text):
        return f"{name(worded[1])}_{{{name(worded[2])}}}"
    short = re.fullmatch(rf"({LETTER})([0-9]*)", plain_name(text))
    if not (short and (short[1].islower() or short[1].isupper())):
        return tex_text(text)
    return f"{short[1]}_{{{short[2]}}}" if short[2] else text


def column(text: str) -> str:
    """Print the name of a column of data in bold, which tells it from an unknown."""
    if GREEK.fullmatch(text):
        text = unicodedata.lookup(f"GREEK SMALL LETTER {text.replace('lambda', 'lamda')}")
    return tex_text(text).replace(r"\text", r"\textbf", 1)


def bracketed(inside: str) -> str:
    """Put brackets round a part, which grow if it holds a fraction."""
    if r"\frac" in inside:
        return rf"\left({inside}\right)"
    return f"({inside})"


def function(word: str, arguments: str, exponent: str = "") -> str:
    """Print a call, such as sin²(x)."""
    if word == "sqrt" and not exponent:
        return rf"\sqrt{{{arguments}}}"
    if word == "abs" and not exponent:
        return rf"\left|{arguments}\right|"
    command = _FUNCTIONS.get(word, rf"\operatorname{{{word}}}")
    return (power(command, exponent) if exponent else command) + bracketed(arguments)


def power(base: str, exponent: str) -> str:
    return f"{base}^{{{exponent}}}"
