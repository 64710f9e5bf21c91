"""Describes the views that a report shows, and gives each its captions."""

from typing import NamedTuple

from descent_lab.core.basics.language import tr_lazy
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


class Exhibit(NamedTuple):
    """An exhibit is a view as the report has it: a figure, and any numbers that go with it."""

    name: str
    title: str
    """The caption of its table, and of a figure that has none of its own."""
    table: Table | None = None
    footnote: str = ""

    @property
    def has_figure(self) -> bool:
        """Say whether its plots go in."""
        return self.name not in _TABLES_ALONE

    @property
    def figure_caption(self) -> str:
        """Return the words under its figure."""
        return str(_FIGURES.get(self.name, self.title))
