"""The parts that a report is made of, and the views that it shows with their captions."""

import re
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeVar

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


T = TypeVar("T")
_WORD = re.compile(r"[^\s\u3000-\uffff]+|\S")
_WRAPPED_SHARE, _WIDEST_SHARE = 0.16, 0.4
"""Words wrap in a column of the first share of the page, and none asks for more than the second."""
_SPARE_SHARE = 0.08
"""A narrow table's columns are widened by at most this share of the page."""


def fit_columns(
    grid: NumberedTable, room: float, measure: Callable[[str], float]
) -> list[NumberedTable]:
    """Split a grid into tables that fit `room`, each led by the first column.

    `measure` gives the width of a cell with some text on one line.
    """
    full = [row for row in grid.rows if len(row) == len(grid.headers)]
    least, ample = [], []
    for is_numeric, header, *cells in zip(grid.is_numeric, grid.headers, *full, strict=True):
        texts = [header, *cells]
        ample.append(min(max(map(measure, texts)), _WIDEST_SHARE * room))
        unbroken = [word for text in texts for word in _WORD.findall(text)]
        if is_numeric:
            unbroken += cells
        widest = max(_WRAPPED_SHARE * room, *map(measure, ["", *unbroken]))
        least.append(min(ample[-1], widest))

    def table_of(places: list[int]) -> NumberedTable:
        def chosen(row: Sequence[T]) -> list[T]:
            return [row[place] for place in places if place < len(row)]

        rows, widths = list(map(chosen, grid.rows)), _widths(chosen(least), chosen(ample), room)
        return NumberedTable("", chosen(grid.headers), rows, chosen(grid.is_numeric), widths)

    return list(map(table_of, _groups(least, room)))


def _groups(widths: list[float], room: float) -> list[list[int]]:
    """Return the fewest groups of columns that fit, as even in number as they can be."""

    def packed(most: int) -> list[list[int]]:
        groups = [[0]]
        for place in range(1, len(widths)):
            last = groups[-1]
            if len(last) > most or sum(widths[each] for each in (*last, place)) > room:
                groups.append([0])
            groups[-1].append(place)
        return groups

    return min(map(packed, range(1, len(widths) + 1)), key=len)


def _widths(least: list[float], ample: list[float], room: float) -> list[float]:
    if sum(ample) <= room:
        spare = min((room - sum(ample)) / len(ample), _SPARE_SHARE * room)
        return [width + spare for width in ample]
    share = (room - sum(least)) / (sum(ample) - sum(least))
    return [low + share * (high - low) for low, high in zip(least, ample, strict=True)]
