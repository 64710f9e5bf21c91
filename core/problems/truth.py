"""A known true x, from which b was made. Only measures and views read it."""

import math
from typing import NamedTuple

import numpy as np

from descent_lab.core.basics.arrays import Array, norm, norms


class Truth(NamedTuple):
    name: str
    values: Array
    """In the data's own units: one for each unknown, or for each but an added intercept."""
    shape: tuple[int, int] | None = None
    """Its rows and columns, where it was given as an image."""
    is_by_rows: bool = False
    """Whether x lists that image row by row, and not column by column."""

    def distances(self, xs: Array) -> Array:
        """Return the distance from each row, which is in the data's own units too."""
        return norms(xs[:, -len(self.values) :] - self.values)

    def padded(self, size: int) -> Array:
        """Return a value for each of so many unknowns, with NaN for an intercept that it lacks."""
        return np.concatenate([np.full(size - len(self.values), np.nan), self.values])

    def share(self, distance: float) -> float:
        """Return a distance as a share of the truth's own length, or NaN if that is zero."""
        return float(distance) / (norm(self.values) or math.nan)
