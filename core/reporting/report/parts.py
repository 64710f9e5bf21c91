"""The parts that a report is made of, and the views that it shows with their captions."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from descent_lab.core.basics.notes import Block, Span
from descent_lab.core.reporting.tables import Table


class Masthead(NamedTuple):
    """A masthead holds the title, and under it the name, the number and the date."""

    title: str
    details: tuple[str, ...]


class Heading(NamedTuple):
    """A heading opens a section at level 1, or a part of one at level 2."""

    text: str
    level: int = 1


class Picture(NamedTuple):
    figure: Any
    """Whoever renders the report knows how to draw it."""
    caption: str


class NumberedTable(NamedTuple):
    """A numbered table has its cells written out. A short row's last cell runs on to its end."""

    caption: str
    headers: Sequence[str]
    rows: Sequence[Sequence[str]]
    is_numeric: Sequence[bool]
    """Whether each column holds numbers, which are never broken and stand to the right."""
    widths: Sequence[float] = ()
    """Those of its columns, once it is fitted to a page."""

    def is_flush_right(self, row: Sequence[str], place: int) -> bool:
        return self.is_numeric[place] and not place + 1 == len(row) < len(self.headers)


class Room(NamedTuple):
    """Room to write in by hand."""

    lines: int = 4


class Listing(NamedTuple):
    lines: Sequence[str]


Part = Masthead | Heading | Block | Picture | NumberedTable | Listing | Room


def plain(words: object, depth: int = 0) -> Block:
    """Return a paragraph, or an item at some depth, in which nothing is taken for markup."""
    return Block((Span(str(words)),), depth)


def displayed(latex: str) -> Block:
    return Block((Span(latex, "display"),))


def leads_on(part: Part, following: Part | None) -> bool:
    """Say whether a part belongs on the same page as the start of the one that follows it."""
    if isinstance(part, Block) and isinstance(following, Block):
        is_introduced = following.depth > part.depth or following.spans[0].kind == "display"
        return is_introduced and part.spans[-1].kind != "display"
    return isinstance(part, Heading)


class Exhibit(NamedTuple):
    """An exhibit is a view as the report has it: a figure, and any numbers that go with it."""

    name: str
    title: str
    """The caption of its table, and of a figure that has none of its own."""
    figure: Any
    table: Table | None
    footnote: str
