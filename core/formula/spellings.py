"""This module lists the formulas' built-in words and signs, and the other ways to spell them."""

import math
import unicodedata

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
    "^": ("**", "……"),  # A Chinese keyboard types …… for ^.
    "-": ("−", "–", "—"),
    "*": ("·", "⋅", "×", "∗"),
    "/": ("÷",),
    "=": ("==",),
    "<=": ("≤", "⩽", "≦", "<"),
    ">=": ("≥", "⩾", "≧", ">"),
}
SYNONYMS = {other: word for word, others in _OTHER_SPELLINGS.items() for other in others}
