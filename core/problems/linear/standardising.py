"""Columns of unit mean square, and the way back to the data's own units."""

import math
from typing import Any, cast

import numpy as np

from descent_lab.core.basics.arrays import Array, Matrix, norms
from descent_lab.core.problems.linear.observations import Observations


class Standardised:
    """Columns are centred too, if a constant column can take up their means."""

    a: Matrix

    def __init__(self, data: Observations) -> None:
        self._data, a = data, data.a
        rows, columns = a.shape
        self._shift: tuple[float, float] | None = None
        if data.predictor is not None and data.adds_intercept:
            # Powers of years or timestamps are dependent once rounded, so shift before raising.
            low, high = float(data.predictor.min()), float(data.predictor.max())
            self._shift = (low / 2 + high / 2, (high / 2 - low / 2) or 1.0)
            a = self._design(data.predictor)
        self._means, self._ones = np.zeros(columns), np.zeros(columns)
        """`_ones` are the coefficients with which the columns sum to a column of ones."""
        if not isinstance(a, np.ndarray):  # centring would fill it in
            self._spreads = _or_one(np.sqrt(a.power(2).sum(axis=0) / rows))
            self.a = cast(Any, a).multiply(1 / self._spreads).tocsr()
            return
        level = (a == a[0]).all(axis=0)
        if len(constant := np.flatnonzero(level & (a[0] != 0))):
            self._ones[constant[0]] = 1 / a[0, constant[0]]
            self._means = np.where(level, 0, a.mean(axis=0))
        centred = a - self._means
        self._spreads = _or_one(norms(centred.T) / rows**0.5)
        centred /= self._spreads
        self.a = centred

    def rows(self, original: Array) -> Array:
        """More rows of this A, from rows of the data's."""
        shifted = original if self._shift is None else self._design(original[:, 1])
        return (shifted - self._means) / self._spreads

    @np.errstate(all="ignore")
    def undo(self, x: Array) -> Array:
        """Coefficients, or rows of them, in the data's own units."""
        slopes = x / self._spreads
        slopes -= np.multiply.outer(slopes @ self._means, self._ones)
        if self._shift is None:
            return slopes
        (centre, half), powers = self._shift, np.arange(len(self._means))
        binomials = np.array([[math.comb(k, j) for j in powers] for k in powers], float)
        offsets = (-centre / half) ** np.maximum(powers[:, None] - powers, 0)
        expanded: Array = slopes @ (binomials * offsets) / half**powers
        return expanded

    def _design(self, predictor: Array) -> Array:
        assert self._shift
        centre, half = self._shift
        return self._data.columns_at((predictor - centre) / half)


def _or_one(spreads: Array) -> Array:
    return np.where(spreads == 0, 1.0, spreads)
