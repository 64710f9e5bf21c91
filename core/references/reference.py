"""This module defines what runs are judged against. Only measures and views read it."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Literal, Self

import numpy as np

from descent_lab.core.basics.arrays import Array, norms
from descent_lab.core.basics.language import Words, tr

Kind = Literal["exact", "local", "approximate", "best-found"]


@dataclass(frozen=True, eq=False)
class Reference:
    """A reference holds the known minima, and says how far they can be trusted."""

    points: Array
    """One to a row, the lowest first."""
    objective: float
    kind: Kind = "exact"
    remarks: tuple[Words, ...] = ()
    row_space: Array | None = None
    """Where the minima form lines or planes: orthonormal rows along which x is determined."""
    gaps: Callable[[Array], Array] | None = None
    """Gives f − f(x*) at each row, where that can be found without cancellation."""

    @property
    def x(self) -> Array:
        """Return x*, the lowest of the minima."""
        best: Array = self.points[0]
        return best

    @property
    def label(self) -> str:
        """Return the word that stands before x* on a plot."""
        words = {
            "exact": tr("exact"),
            "local": tr("local"),
            "approximate": tr("approximate"),
            "best-found": tr("best found"),
        }
        return words[self.kind]

    @property
    def title(self) -> str:
        """Return its name in a table or a legend."""
        titles = {
            "exact": tr("Exact solution"),
            "local": tr("Local minimum"),
            "approximate": tr("Approximate solution"),
            "best-found": tr("Best minimum found"),
        }
        return titles[self.kind]

    @property
    def is_unique(self) -> bool:
        """Say whether x* is the only known minimum, and so the one that errors are taken from."""
        return len(self.points) == 1 and self.row_space is None

    def with_remark(self, remark: Words) -> Self:
        """Return the reference with one more sentence about it."""
        return replace(self, remarks=(*self.remarks, remark))

    def distances(self, xs: Array) -> Array:
        """Return the distance from each row to the nearest minimum."""
        offsets = (xs - point for point in self.points)
        if self.row_space is not None:
            offsets = (offset @ self.row_space.T for offset in offsets)
        nearest: Array = np.min([norms(offset) for offset in offsets], axis=0)
        return nearest
