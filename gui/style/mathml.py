"""Turns LaTeX into MathML that is safe to lay out, in pieces that a line may break at.

Notes come from any file, so whatever would take long to lay out is refused here.
"""

import html
import re
from itertools import pairwise
from xml.etree.ElementTree import Element

from latex2mathml.converter import convert_to_element

_MAX_LENGTH, _MAX_WORK = 4000, 4000
_DEFINES_MACRO = re.compile(r"\\(?:def|newcommand|newenvironment|DeclareMathOperator)")
_TOKENS = {"mi", "mn", "mo", "mtext"}
_ROWS = {"mrow", "mtd", "msqrt", "mpadded"}
_TAGS = _TOKENS | _ROWS | {"mfrac", "mroot", "mspace", "mstyle", "mtable", "mtr"}
_TAGS |= {"msub", "msup", "msubsup", "mover", "munder", "munderover"}
_ATTRIBUTES = {"accent", "columnalign", "displaystyle", "fence", "form", "linebreak", "mathvariant"}
_ATTRIBUTES |= {"movablelimits", "stretchy"}
_LENGTHS = {"width", "linethickness", "minsize", "maxsize", "columnspacing", "rowspacing"}
_SMALL_LENGTH = re.compile(r"[a-z]+space|-?\d(?:\.\d+)?(?:em|ex|pt)?")
_RELATIONS, _SIGNS = set("=≈≤≥<>→←"), set("+−±")
_BEFORE_OPERAND = _RELATIONS | _SIGNS | set("([{,;:×⋅·/")
_ACCENTS = {"^": "ˆ", "~": "˜"}
_ITALICS = dict(zip("ϵϑϕϱ∂", "𝜖𝜗𝜙𝜚𝜕", strict=True))
"""The letters that ziamath would leave upright."""


def pieces_of(latex: str) -> list[list[Element]]:
    """Convert LaTeX, and split it at relations, spaces and the signs that join two terms.

    Whatever is malformed, unknown or too intricate raises an exception.
    """
    if len(latex) > _MAX_LENGTH or _DEFINES_MACRO.search(latex):
        raise ValueError("This is too long, or defines a macro.")
    row = convert_to_element(latex.replace("{aligned}", "{align*}"))[0]
    if _work(row) > _MAX_WORK:
        raise ValueError("This is nested too deeply.")
    for element in row.iter():
        _clean(element)
    for element in row.iter():
        if element.tag in _ROWS:
            _mark_signs(element)
    if any(element.get("linebreak") for element in row):
        return [[row]]
    pieces: list[list[Element]] = [[]]
    for element in row:
        if pieces[-1] and element.get("form") == "infix":
            pieces.append([])
        pieces[-1].append(element)
        if element.tag == "mspace":
            pieces.append([])
    return pieces


def _work(element: Element) -> int:
    """Count the elements that get laid out. Each row lays out its contents twice."""
    inside = sum(_work(child) for child in element)
    return 1 + (2 * inside if element.tag in _ROWS else inside)


def _clean(element: Element) -> None:
    """Decode an element's text, and drop its colours, links and outsize lengths."""
    if element.tag not in _TAGS:
        raise ValueError(f"{element.tag} is not drawn.")
    element.attrib = {
        name: value
        for name, value in element.attrib.items()
        if name in _ATTRIBUTES or (name in _LENGTHS and _SMALL_LENGTH.fullmatch(value))
    }
    if element.tag == "mtable" and "displaystyle" not in element.attrib:
        element.set("columnspacing", "0.6em")
    if element.text:
        if element.text.startswith("\\"):
            raise ValueError(f"{element.text} is not a known command.")
        element.text = text = html.unescape(element.text)
        if element.tag == "mi" and (text in _RELATIONS | _SIGNS or text in ("×", "·")):
            element.tag = "mo"
        elif element.tag == "mi" and text == "‖":
            element.set("stretchy", "false")
        elif element.tag == "mo":
            element.text = _ACCENTS.get(text, text)
        elif element.tag == "mi" and "mathvariant" not in element.attrib:
            element.text = _ITALICS.get(text, text)


def _mark_signs(row: Element) -> None:
    """Tell a sign that joins two terms from one that belongs to a number, as in (1, −2)."""
    for before, element in pairwise(each for each in row if each.tag != "mspace"):
        if element.tag == "mo" and element.text in _RELATIONS:
            element.set("form", "infix")
        elif element.tag == "mo" and element.text in _SIGNS:
            element.set("form", "prefix" if before.text in _BEFORE_OPERAND else "infix")
