r"""Reads an experiment's notes as paragraphs, lists, bold words and mathematics.

A blank line ends a paragraph. A line that starts with "-", "*", "•" or "1." is an item of a list.
`$…$` and `$$…$$` hold LaTeX, `**…**` is bold, and `\$` is a dollar sign. All else is text,
and keeps its line breaks.
"""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

_ITEM = re.compile(r"(?P<indent>\s*)(?:[-*+•]\s+|(?P<number>\d{1,3})(?:[.)]\s+|、\s*))(?=\S)")
_MARKUP = re.compile(
    r"(?P<dollar>\\\$)"
    r"|\$\$(?P<display>[^$]+)\$\$"
    r"|\$(?P<inline>(?!\s)[^$\n]+(?<![\s\\]))\$(?!\d)"
    r"|(?<![^\W\u3400-\u9fff])(?<!\))\*\*(?P<bold>(?!\s)(?:[^*$]|\$[^$\n]+\$)+(?<!\s))\*\*"
)
_PRICE_AND_WORDS = re.compile(r"\d[^\\]*?(?:\s[A-Za-z]{2,}\s|[\u3000-\u9fff\uff00-\uffef])")


class Span(NamedTuple):
    """A span is a stretch of words or of LaTeX."""

    text: str
    kind: Literal["text", "bold", "inline", "display"] = "text"


class Block(NamedTuple):
    """A block is a paragraph, or an item of a list where it has a depth of 1 or more."""

    spans: tuple[Span, ...]
    depth: int = 0
    number: int | None = None


def read_notes(notes: str) -> list[Block]:
    groups: list[list[str]] = [[]]
    is_in_display = False
    for line in notes.splitlines():
        if not line.strip() or (_ITEM.match(line) and not is_in_display):
            groups.append([])
            is_in_display = False
        if line.strip():
            groups[-1].append(line)
        if line.count("$$") % 2:
            is_in_display = not is_in_display
    blocks = []
    indents: list[int] = []
    for text in ("\n".join(lines) for lines in groups if lines):
        if item := _ITEM.match(text):
            indent = len(item["indent"])
            indents = [*(outer for outer in indents if outer < indent), indent]
            number = int(item["number"]) if item["number"] else None
            blocks.append(Block(tuple(_spans(text[item.end() :])), len(indents), number))
        else:
            indents = []
            blocks.append(Block(tuple(_spans(text))))
    return blocks


def _spans(lines: str) -> Iterator[Span]:
    text = "\n".join(line.strip() for line in lines.splitlines())
    done = 0
    while match := _MARKUP.search(text, done):
        yield Span(text[done : match.start()])
        done = match.end()
        if match["bold"]:
            inside = (span for span in _spans(match["bold"]) if span.text)
            yield from (Span(span.text, "bold") if span.kind == "text" else span for span in inside)
        elif match["display"]:
            yield Span(match["display"], "display")
        elif match["dollar"]:
            yield Span("$")
        elif _PRICE_AND_WORDS.match(match["inline"]):
            yield Span("$")
            done = match.start() + 1  # the second dollar sign may open mathematics
        else:
            yield Span(match["inline"], "inline")
    yield Span(text[done:])
