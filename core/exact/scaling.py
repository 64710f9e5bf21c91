"""Scales columns by powers of two, which takes away their units and rounds nothing."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from descent_lab.core.basics.arrays import Array, Indices, Matrix, column_peaks, dense
from descent_lab.core.basics.errors import Progress
from descent_lab.core.basics.language import Words

Blocks = Iterator[tuple[slice, Array]]

MODEST = 1e5
"""A condition number, or a `spread` of columns, that needs no special care."""


def spread(a: Array) -> float:
    """Return how many times larger the largest column is than the smallest that is not zero."""
    peaks = column_peaks(a)
    return float(peaks.max() / peaks[peaks > 0].min())


def exponent_above(values: Array) -> int:
    """Return the least e such that every value is smaller than 2ᵉ."""
    return math.frexp(max(values.max(), -values.min()))[1]


def row_blocks(a: Matrix, height: int, activity: Words, progress: Progress) -> Blocks:
    """Yield the rows of A, dense only a block at a time, with a chance to cancel before each."""
    for top in range(0, a.shape[0], height):
        progress(str(activity), top / a.shape[0])
        rows = slice(top, top + height)
        yield rows, dense(a[rows])


@dataclass(frozen=True, eq=False)
class Scaled:
    """A scaled matrix is A, not copied, with each column divided by 2^exponent to at most 1."""

    a: Matrix
    exponents: Indices

    @classmethod
    def by(cls, a: Matrix, sizes: Array) -> "Scaled":
        """Scale A, given `sizes` that bound the entries of each column."""
        return cls(a, np.maximum(np.frexp(sizes)[1], -1000).astype(np.intp))

    @classmethod
    def of(cls, a: Matrix) -> "Scaled":
        """Scale each column by its own largest entry."""
        return cls.by(a, column_peaks(a))

    @classmethod
    def uniformly(cls, a: Matrix) -> "Scaled":
        """Scale all the columns alike, which leaves the shortest solution the shortest."""
        return cls.by(a, np.full(a.shape[1], column_peaks(a).max()))

    def has_similar_columns(self, doublings: int) -> bool:
        """Tell whether the columns that are not zero are within so many doublings in size."""
        exponents = self.exponents[column_peaks(self.a) > 0]
        return len(exponents) == 0 or bool(np.ptp(exponents) <= doublings)

    @cached_property
    def scales(self) -> Array:
        return np.ldexp(1.0, -self.exponents)

    def times(self, x: Array) -> Array:
        return np.asarray(self.a @ (x * self.scales))

    def transpose_times(self, y: Array) -> Array:
        # Unlike `@`, `dot` releases the GIL even when the result is short.
        return np.asarray(self.a.T.dot(y) * self.scales)

    def blocks(self, height: int, activity: Words, progress: Progress) -> Blocks:
        for rows, block in row_blocks(self.a, height, activity, progress):
            yield rows, block * self.scales
