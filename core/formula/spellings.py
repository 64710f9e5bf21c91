"""Lists the formulas' built-in words and signs, and the other ways to spell them."""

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
