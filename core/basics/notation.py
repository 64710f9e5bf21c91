"""Numbers as people read them.

Mathematics is passed around as plain text in which `_{…}` is a subscript and `^{…}` a
superscript. The window typesets it, with single letters in italics except inside `~{…}`.
"""

import math

from descent_lab.core.basics.arrays import Array

UNDEFINED = "—"


def number(value: float, digits: int = 6) -> str:
    """`digits` significant digits with a true minus sign: 0.25, −1.5e−7."""
    if math.isnan(value):
        return UNDEFINED
    mantissa, _, exponent = f"{value + 0.0:.{digits}g}".partition("e")
    text = f"{mantissa}e{int(exponent)}" if exponent else mantissa
    return text.replace("-", "−").replace("inf", "∞")


def percent(fraction: float) -> str:
    return UNDEFINED if math.isnan(fraction) else f"{number(100 * fraction, 3)} %"


def point(x: Array, digits: int = 5) -> str:
    return f"({', '.join(number(value, digits) for value in x)})"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
