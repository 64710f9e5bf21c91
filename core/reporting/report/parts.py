"""The parts that a report is made of, and the views that it shows with their captions."""

from collections.abc import Sequence
from typing import NamedTuple

from descent_lab.core.basics.language import tr_lazy
from descent_lab.core.basics.notes import Block, Span
from descent_lab.core.reporting.tables import Table

_FIGURES = {
    "path": tr_lazy("The path of each run over the objective"),
    "fit": tr_lazy("The data and the fit"),
    "classes": tr_lazy("The classes, and how the model divides them"),
    "walk": tr_lazy("The network, with the numbers of its last step"),
    "solution": tr_lazy("The components of the solution"),
    "stopping": tr_lazy("The error and the step at which each rule would stop, by its tolerance"),
}
_TABLES_ALONE = {"direct-methods"}
"""The plots of these views would only repeat their tables."""


class Masthead(NamedTuple):
    """A masthead holds the title, and under it the name, the number and the date."""

    title: str
    details: tuple[str, ...]


class Heading(NamedTuple):
    """A heading opens a section at level 1, or a part of one at level 2."""

    text: str
    level: int = 1


class Picture(NamedTuple):
    """A picture is a numbered figure. Whoever renders the report draws the exhibit in its place."""

    exhibit: int
    caption: str


class NumberedTable(NamedTuple):
    """A numbered table has its cells written out. A short row's last cell runs on to its end."""

    caption: str
    headers: Sequence[str]
    rows: Sequence[Sequence[str]]
    is_numeric: Sequence[bool]
    """Whether each column holds numbers, which are never broken and stand to the right."""


class Room(NamedTuple):
    lines: int = 4


class Listing(NamedTuple):
    """A listing holds the lines of a file of code."""

    lines: Sequence[str]


Part = Masthead | Heading | Block | Picture | NumberedTable | Listing | Room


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


class Exhibit(NamedTuple):
    """An exhibit is a view as the report has it: a figure, and any numbers that go with it."""

    name: str
    title: str
    """The caption of its table, and of a figure that has none of its own."""
    table: Table | None = None
    footnote: str = ""

    @property
    def has_figure(self) -> bool:
        return self.name not in _TABLES_ALONE

    @property
    def figure_caption(self) -> str:
        return str(_FIGURES.get(self.name, self.title))
