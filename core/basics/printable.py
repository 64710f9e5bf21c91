"""This module makes the user's text safe to put in a terminal or an XML file."""

import re

# Controls but for tab and line feed, overrides of the writing direction, and what XML forbids.
_UNPRINTABLE = re.compile(
    r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)


def printable(text: str) -> str:
    """Return the text with a replacement mark for each control character. Lines are kept."""
    return _UNPRINTABLE.sub("\ufffd", text.replace("\r\n", "\n"))


def printable_line(text: str) -> str:
    """Return the text as one printable line, as a name or a table's cell must be."""
    return re.sub(r"[\t\n]", " ", printable(text))
