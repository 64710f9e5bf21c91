"""Turns LaTeX into Word's own equations (Office Math Markup, ECMA-376 §22.1).

It starts from the same checked MathML as the screen does, which has few kinds of element.
"""

import re
import unicodedata
from collections.abc import Sequence
from itertools import groupby
from xml.etree.ElementTree import Element, SubElement, tostring

from descent_lab.core.basics.printable import printable
from descent_lab.gui.style.mathml import pieces_of

_M = "{http://schemas.openxmlformats.org/officeDocument/2006/math}"
_W = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
_SPACE = "{http://www.w3.org/XML/1998/namespace}space"
_STRUCTURES = {
    "mfrac": ("f", "num", "den"),
    "msub": ("sSub", "e", "sub"),
    "msup": ("sSup", "e", "sup"),
    "msubsup": ("sSubSup", "e", "sub", "sup"),
    "munderover": ("sSubSup", "e", "sub", "sup"),
    "munder": ("limLow", "e", "lim"),
    "mover": ("limUpp", "e", "lim"),
}
"""Each MathML element becomes this one of Word's, with its children in these slots."""
_STYLES = {"bold": "b", "bold-italic": "bi", "italic": "i"}
_ALPHABETS = ("double-struck", "script", "fraktur", "sans-serif", "monospace")
_BOLD_LETTER = re.compile("MATHEMATICAL BOLD (ITALIC )?(?!SCRIPT|FRAKTUR)")  # not words
"""The name of a letter such as 𝐱, which Word writes as an x in a style."""
_SCRIPTS = ("msub", "msup", "msubsup")
_PAIRS = dict(zip("([{⟨⌊⌈|‖∥", ")]}⟩⌋⌉|‖∥", strict=True))
_LARGE, _BINARY = set("∑∏∫∬∮"), set("=≈≠≤≥<>→←∈+−±×⋅·")
_ACCENTS = dict(zip("ˆ˜¯―‾˙¨→", "\u0302\u0303\u0305\u0305\u0305\u0307\u0308\u20d7", strict=True))


def word_equation(latex: str, is_displayed: bool) -> str:
    """Return the XML of an equation, given LaTeX that `can_typeset` accepts."""
    whole = Element(f"{_M}oMathPara")
    row = [element for piece in pieces_of(latex) for element in piece]
    equation = _slot(whole, "oMath", row)
    return tostring(whole if is_displayed else equation, encoding="unicode")


def _node(parent: Element, tag: str, **properties: str) -> Element:
    node = SubElement(parent, _M + tag)
    if properties:
        listed = SubElement(node, f"{_M}{tag}Pr")
        for name, value in properties.items():
            SubElement(listed, _M + name, {f"{_M}val": value})
    return node


def _slot(parent: Element, tag: str, row: Sequence[Element]) -> Element:
    slot = _node(parent, tag)
    _add_row(slot, row)
    if not len(slot):  # which would show as a placeholder
        _add_token(slot, Element("mtext"), has_operands=False)
    return slot


def _add_row(parent: Element, elements: Sequence[Element]) -> None:
    if any(element.get("linebreak") for element in elements):
        _add_structure(parent, _as_lines(elements))
        return
    row = _with_brackets_paired(elements)
    while row:
        element, *row = row
        if element.tag in _STRUCTURES and element[0].text in _LARGE:
            end = next((at for at, each in enumerate(row) if each.text in _BINARY), len(row))
            _add_large_operator(parent, element, row[:end])
            row = row[end:]
        elif element.tag in ("mi", "mn", "mo", "mtext", "mspace"):
            _add_token(parent, element, has_operands=bool(row and len(parent)))
        else:
            _add_structure(parent, element)


def _as_lines(elements: Sequence[Element]) -> Element:
    table = Element("mtable")
    for is_break, line in groupby(elements, lambda element: element.get("linebreak")):
        if not is_break:
            SubElement(SubElement(table, "mtr"), "mtd").extend(line)
    return table


def _with_brackets_paired(elements: Sequence[Element]) -> list[Element]:
    """Gather what stands between brackets, so that they grow with it and take its scripts."""
    row: list[Element] = []
    for element in elements:
        closing = element[0] if element.tag in _SCRIPTS else element
        opened = [
            at
            for at, each in enumerate(row)
            if each.tag != "mtext" and _PAIRS.get(each.text or "", "none") == closing.text
        ]
        if opened and closing.tag != "mtext":
            opening, *inside = row[opened[-1] :]
            del row[opened[-1] :]
            fenced = Element("mfenced", open=opening.text or "", close=closing.text or "")
            fenced.extend(inside)
            if element is closing:
                element = fenced
            else:
                element[0] = fenced
        row.append(element)
    if len(row) == 2 and row[0].text in _PAIRS and row[1].tag == "mtable":  # cases
        fenced = Element("mfenced", open=row[0].text, close="")
        fenced.append(row[1])
        return [fenced]
    return row


def _add_token(parent: Element, token: Element, has_operands: bool) -> None:
    text = token.text or "\u200b"
    if token.tag == "mspace":
        text = "\u2003" if token.get("width") in ("1em", "2em") else "\u2009"
    variant = token.get("mathvariant", "")
    if len(text) == 1 and (bold := _BOLD_LETTER.match(unicodedata.name(text, ""))):
        text, variant = unicodedata.normalize("NFKC", text), "bold-italic" if bold[1] else "bold"
    is_sign = text in _BINARY and has_operands
    is_variable = token.tag == "mi" and len(text) == 1 and variant != "normal"
    if token.tag == "mtext" or (text.isalpha() and not is_variable and variant in ("", "normal")):
        run = _node(parent, "r", nor="1")
        if marks := [mark for mark in "bi" if mark in _STYLES.get(variant, "")]:
            font = SubElement(run, f"{_W}rPr")  # plain text is styled as any other in Word
            font.extend(Element(_W + mark) for mark in marks)
    else:
        # Without `lit`, LibreOffice would look for a lone sign's operands.
        properties = {} if is_sign or token.tag == "mn" or text.isalpha() else {"lit": "1"}
        if variant in _ALPHABETS:
            properties["scr"] = variant
        if variant in (*_STYLES, *_ALPHABETS):
            properties["sty"] = _STYLES.get(variant, "p")
        run = _node(parent, "r", **properties)
    SubElement(run, f"{_M}t", {_SPACE: "preserve"}).text = printable(text)


def _add_large_operator(parent: Element, element: Element, operand: Sequence[Element]) -> None:
    sign, *limits = element
    lower, upper = ([], limits) if element.tag in ("msup", "mover") else (limits[:1], limits[1:])
    hidden = {name: "1" for name, row in (("subHide", lower), ("supHide", upper)) if not row}
    node = _node(parent, "nary", chr=sign.text or "", **hidden)
    for tag, row in (("sub", lower), ("sup", upper), ("e", operand)):
        _slot(node, tag, row)


def _add_structure(parent: Element, element: Element) -> None:
    children = list(element)
    match element.tag:
        case "mfenced":
            ends = {"begChr": element.attrib["open"], "endChr": element.attrib["close"]}
            _slot(_node(parent, "d", **ends), "e", children)
        case "msqrt":
            root = _node(parent, "rad", degHide="1")
            _slot(root, "deg", [])
            _slot(root, "e", children)
        case "mroot":
            root = _node(parent, "rad")
            _slot(root, "deg", children[1:])
            _slot(root, "e", children[:1])
        case "mtable":
            matrix, columns = _node(parent, "m"), max(map(len, children), default=0)
            for cells in children:
                line = _node(matrix, "mr")
                for place in range(columns):
                    _slot(line, "e", cells[place : place + 1])
        case "mover" if (accent := _ACCENTS.get(children[1].text or "")) is not None:
            _slot(_node(parent, "acc", chr=accent), "e", children[:1])
        case "munder" | "mover" if (brace := children[1].text) in ("⏟", "⏞"):
            side = "bot" if element.tag == "munder" else "top"
            _slot(_node(parent, "groupChr", chr=brace or "", pos=side), "e", children[:1])
        case tag if tag in _STRUCTURES:
            name, *slots = _STRUCTURES[tag]
            is_binomial = element.get("linethickness") == "0"
            node = _node(parent, name, type="noBar") if is_binomial else _node(parent, name)
            for slot, child in zip(slots, children, strict=False):
                _slot(node, slot, [child])
        case _:
            _add_row(parent, children)
