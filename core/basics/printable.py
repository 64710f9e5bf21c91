"""Text made safe to put in a terminal, a pipe or an XML file."""

import codecs
import re
import unicodedata

# Controls but for tab and line feed, overrides of the writing direction, and what XML forbids.
_UNPRINTABLE = re.compile(
    r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)
_RAISED = re.compile("[⁰¹²³⁴-ⁿᵀᵏ]+")
_SMALL = re.compile("[⁰¹²³⁴-ⁿᵀᵏ₀-ₜᵢ-ᵥⱼ¼-¾µ…]+")
_GREEK = re.compile("[Α-ΡΣ-Ωα-ω]")
_IN_ASCII = str.maketrans(
    dict(zip("‖−–—·×÷⁄“”‘’′≈", "|---*x//\"\"'''~", strict=True))
    | {"←": "<-", "→": "->", "≤": "<=", "≥": ">=", "≠": "!=", "±": "+/-"}
    | {"∞": "inf", "√": "sqrt", "∇": "grad ", "∂": "d"}
)


def printable(text: str) -> str:
    """Return the text with a replacement mark for each control character. Lines are kept."""
    return _UNPRINTABLE.sub("\ufffd", text.replace("\r\n", "\n"))


def printable_line(text: str) -> str:
    """Return the text as one printable line, as a name or a table's cell must be."""
    return re.sub(r"[\t\n]", " ", printable(text))


def output_encoding(stream: object) -> str:
    """Return the encoding of a standard stream, which may be missing or hold plain strings."""
    return getattr(stream, "encoding", None) or "utf-8"


def encodable(text: str, encoding: str) -> str:
    """Return the text as it is for Unicode, and otherwise with its mathematics spelt in ASCII.

    That is so even where a code page has the symbol, since a pipe's reader may assume another
    page. Words stay as they are, or are escaped where the page lacks their letters.
    """
    if codecs.lookup(encoding).name.startswith("utf"):
        return text
    text = _RAISED.sub(r"^\g<0>", text.replace(" · ", " | "))
    text = _SMALL.sub(lambda match: unicodedata.normalize("NFKC", match[0]), text)
    text = _GREEK.sub(lambda match: _greek_name(match[0]), text).translate(_IN_ASCII)
    return text.encode(encoding, "backslashreplace").decode(encoding)


def _greek_name(letter: str) -> str:
    name = unicodedata.name(letter).split()[-1].lower().replace("lamda", "lambda")
    return name.title() if letter.isupper() else name
