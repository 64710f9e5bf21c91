"""The parts that a report is made of. Its paragraphs are those of notes."""

from collections.abc import Sequence
from typing import NamedTuple

from descent_lab.core.basics.notes import Block, Span


class Masthead(NamedTuple):
    """A masthead holds the title, and under it the name, the number and the date."""

    title: str
    details: tuple[str, ...]


class Heading(NamedTuple):
    """A heading opens a section at level 1, or a part of one at level 2."""

    text: str
    level: int = 1


class Picture(NamedTuple):
    """A picture is a numbered figure. Whoever renders the report draws the exhibit of its name."""

    name: str
    caption: str


class NumberedTable(NamedTuple):
    """A numbered table has its cells written out. A short row's last cell runs on to its end."""

    caption: str
    headers: Sequence[str]
    rows: Sequence[Sequence[str]]
    is_numeric: Sequence[bool]
    """Whether each column holds numbers, which are never broken and stand to the right."""


class Room(NamedTuple):
    """Room is left blank, for the student to write in."""

    lines: int = 4


Part = Masthead | Heading | Block | Picture | NumberedTable | Room


def plain(words: object, depth: int = 0) -> Block:
    """Return a paragraph, or an item at some depth, in which nothing is taken for markup."""
    return Block((Span(str(words)),), depth)


def displayed(latex: str) -> Block:
    """Return an equation on a line of its own."""
    return Block((Span(latex, "display"),))


def leads_on(part: Part, following: Part | None) -> bool:
    """Say whether a part belongs on the same page as the start of the one that follows it."""
    if isinstance(part, Block) and isinstance(following, Block):
        is_introduced = following.depth > part.depth or following.spans[0].kind == "display"
        return is_introduced and part.spans[-1].kind != "display"
    return isinstance(part, Heading)
