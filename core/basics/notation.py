r"""Writes numbers as people read them, in plain text and in mathematics.

Mathematics is passed around as a string of LaTeX without dollar signs, with its numbers written
in. Iterates are `x^{(k)}` and coordinates `x_1`. Greek letters may be typed as they are.

    equation(r"α = \frac{\|g\|^2}{\|Ag\|^2}", 2.56e-6)  # ends in "= 2.56 \times 10^{-6}"
"""

import math
import re
from collections.abc import Sequence

import numpy as np

from descent_lab.core.basics.arrays import Array
from descent_lab.core.basics.language import tr, trn

UNDEFINED = "—"
_DIGITS, _SUPERSCRIPTS = "−0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹"
_RAISED, _LOWERED = str.maketrans(_DIGITS, _SUPERSCRIPTS), str.maketrans(_SUPERSCRIPTS, _DIGITS)
_POWER_OF_TEN = re.compile(rf"(?<=\d) × 10([{_SUPERSCRIPTS}]+)")
_SPECIAL_IN_LATEX = re.compile(r"[\\{}$&%]")


def plain_number(value: float, digits: int = 6) -> str:
    """Write a number to `digits` significant digits in a form that can be typed: −1.5e−7."""
    if math.isnan(value):
        return UNDEFINED
    mantissa, _, exponent = f"{value + 0.0:.{digits}g}".partition("e")
    text = f"{mantissa}e{int(exponent)}" if exponent else mantissa
    return text.replace("-", "−").replace("inf", "∞")


def number(value: float, digits: int = 6) -> str:
    """Write a number to `digits` significant digits as a textbook does: 0.25, −1.5 × 10⁻⁷."""
    mantissa, _, exponent = plain_number(value, digits).partition("e")
    return f"{mantissa} × 10{exponent.translate(_RAISED)}" if exponent else mantissa


def number_within(value: float, width: float, fewest: int = 4) -> str:
    """Write the middle or an end of an interval, down to the second digit of its width."""
    if not 1e-14 * abs(value) < width < abs(value):  # any narrower, it is only rounding
        return number(value, fewest)
    needed = math.floor(math.log10(abs(value))) - math.floor(math.log10(width)) + 2
    return number(value, max(fewest, needed))


def without_rounding(values: Array, size: float | Array) -> Array:
    """Put 0, as by hand, for what rounding leaves where numbers of this size cancel."""
    return np.where(np.abs(values) < 1e-14 * np.minimum(size, 1e3), 0.0, values)


def with_plain_numbers(text: str) -> str:
    """Rewrite what `number` put in a text as `plain_number` would, for programs to read."""
    return _POWER_OF_TEN.sub(lambda match: f"e{match[1].translate(_LOWERED)}", text)


def percent(fraction: float) -> str:
    """Write a fraction as a percentage with three significant digits."""
    return UNDEFINED if math.isnan(fraction) else f"{number(100 * fraction, 3)} %"


def point(x: Array, digits: int = 5) -> str:
    return f"({', '.join(number(value, digits) for value in x)})"


def tex(value: float | Array, digits: int = 5) -> str:
    """Write a number, a column vector or a small matrix in LaTeX."""
    entries = np.asarray(value, float)
    if entries.size == 1:
        return _tex_number(entries.item(), digits)
    rows = entries.reshape(len(entries), -1).tolist()
    body = r" \\ ".join(" & ".join(_tex_number(entry, digits) for entry in row) for row in rows)
    return rf"\begin{{bmatrix}}{body}\end{{bmatrix}}"


def _tex_number(value: float, digits: int) -> str:
    if math.isnan(value):
        return tex_text(UNDEFINED)
    text = plain_number(value, digits).replace("−", "-").replace("∞", r"\infty ")
    mantissa, _, exponent = text.partition("e")
    return rf"{mantissa} \times 10^{{{exponent}}}" if exponent else mantissa


def equation(left: str, value: float | Array, digits: int = 5) -> str:
    """Write in LaTeX that the expression `left` has this value."""
    return f"{left} = {tex(value, digits)}"


def tex_text(words: object) -> str:
    """Write words of any language in LaTeX, so that they are set upright and as they are."""
    # The converter reads no backslash escapes inside \text, but it keeps character references.
    escaped = _SPECIAL_IN_LATEX.sub(lambda match: f"&#{ord(match[0])};", str(words))
    return rf"\text{{{escaped}}}"


def tex_sentence(sentence: str) -> str:
    """Write one of the app's sentences, which has LaTeX between dollar signs, all in LaTeX.

    A line may break between its words.
    """
    parts = sentence.split("$")
    words = (part.split(" ") for part in parts[::2])
    parts[::2] = [r"\;".join(word and tex_text(word) for word in each) for each in words]
    return " ".join(parts)


def tex_goal(objective: object) -> str:
    """Write in LaTeX that this objective, itself in LaTeX, is to be minimised."""
    return tex_sentence(tr("minimise ${objective}$", objective=objective))


def listed(names: Sequence[str], most: int = 6) -> str:
    """Return a few names as a list in a sentence, such as "a, b and c"."""
    if len(names) > most:
        first, rest = ", ".join(names[: most - 1]), len(names) - most + 1
        return trn("{first} and {count:,} other", "{first} and {count:,} others", rest, first=first)
    if len(names) > 1:
        return tr("{first} and {last}", first=", ".join(names[:-1]), last=names[-1])
    return "".join(names)
