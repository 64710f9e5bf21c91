"""Standardised columns, the way back to the data's units, and the centred form of a fit."""

import math
from typing import Any, cast

import numpy as np

from descent_lab.core.basics.arrays import EPSILON, Array, Matrix, norm, norms
from descent_lab.core.exact.column_offsets import constant_weights, narrow_columns
from descent_lab.core.exact.result import Exact
from descent_lab.core.problems.observations import Observations

_DISTANT = 1e4
"""A column whose values are this many times its range costs the intercept digits."""
_FIT_TOLERANCE = 2.5e-7
"""Coefficients reproduce a fit if they give its residual norm to this accuracy."""


class Standardised:
    """Standardised columns are scaled, and centred too if a constant can take up their means."""

    a: Matrix

    def __init__(self, data: Observations) -> None:
        self._data, a = data, data.a
        rows, columns = a.shape
        self._shift: tuple[float, float] | None = None
        """The middle of a single predictor's range, and half its width."""
        if data.predictor is not None and data.adds_intercept:
            # Powers of years or timestamps are dependent once rounded, so shift before raising.
            low, high = float(data.predictor.min()), float(data.predictor.max())
            self._shift = (low / 2 + high / 2, (high / 2 - low / 2) or 1.0)
            a = self._design(data.predictor)
        self._means, self._constant_weights = np.zeros(columns), np.zeros(columns)
        if not isinstance(a, np.ndarray):  # centring would fill it in
            self._spreads = _or_one(np.sqrt(a.power(2).sum(axis=0) / rows))
            self.a = self.rows(a)
            return
        if (weights := constant_weights(a)) is not None:
            self._constant_weights = weights
            # Dummies that stand in for an intercept would no longer add up to one if centred.
            movable = np.ptp(a, axis=0) > 0 if data.has_intercept else distant_centres(a) != 0
            self._means = np.where(movable, a.mean(axis=0), 0)
        centred = a - self._means
        self._spreads = _or_one(norms(centred.T) / rows**0.5)
        centred /= self._spreads
        self.a = centred

    def rows(self, original: Any) -> Matrix:
        """Return more rows of this A, from rows of the data's."""
        if not isinstance(original, np.ndarray):
            return cast(Matrix, original.multiply(1 / self._spreads).tocsr())
        shifted = original if self._shift is None else self._design(original[:, 1])
        return (shifted - self._means) / self._spreads

    @np.errstate(all="ignore")
    def undo(self, x: Array, centres: Array | None = None) -> Array:
        """Return coefficients, or rows of them, in the data's own units.

        With `centres`, they are for each predictor less its centre.
        """
        origins = np.zeros(len(self._means)) if centres is None else centres
        slopes = x / self._spreads
        means = self._means - origins if self._shift is None else self._means
        slopes -= np.multiply.outer(slopes @ means, self._constant_weights)
        if self._shift is None:
            return slopes
        (middle, half), powers = self._shift, np.arange(len(self._means))
        binomials = np.array([[math.comb(k, j) for j in powers] for k in powers], float)
        offsets = ((origins[-1] - middle) / half) ** np.maximum(powers[:, None] - powers, 0)
        return np.asarray(slopes @ (binomials * offsets) / half**powers)

    def _design(self, predictor: Array) -> Array:
        assert self._shift
        middle, half = self._shift
        return self._data.columns_at((predictor - middle) / half)


def needs_standardising(data: Observations, exact: Exact) -> bool:
    """Say whether the solution for the columns as given has lost what centring would keep."""
    if not isinstance(data.a, np.ndarray) or exact.rank is None:
        return False
    columns = data.a.shape[1]
    is_deficient = exact.rank < columns
    if data.predictor is None:
        if is_deficient and narrow_columns(data.a).any() and round_centres(data) is not None:
            return True
    elif is_deficient and data.adds_intercept and len(np.unique(data.predictor)) >= columns:
        return True  # there are points enough, so the powers are dependent only by rounding
    return centres_for(data, exact.x, exact.residual_norm) is not None


def _or_one(spreads: Array) -> Array:
    return np.where(spreads == 0, 1.0, spreads)


def centres_for(data: Observations, x: Array, residual_norm: float) -> Array | None:
    """Return the centres to report a fit about, or None if its plain coefficients `x` will do."""
    with np.errstate(all="ignore"):
        misfit = abs(norm(data.weighted(data.b - data.a @ x)) - residual_norm)
    rounding = 1e-9 * norm(data.weighted(data.b - data.b.mean()))
    rounding += 100 * EPSILON * norm(data.weighted(data.b))
    return None if misfit <= _FIT_TOLERANCE * residual_norm + rounding else round_centres(data)


def round_centres(data: Observations) -> Array | None:
    """Return each term's centre, 0 where it needs none, or None if centring can't help at all."""
    a = data.a
    if data.typed_model:  # its parameters mean what the user wrote
        return None
    if not isinstance(a, np.ndarray) or len(a) < a.shape[1] or constant_weights(a) is None:
        return None
    if data.predictor is not None and data.adds_intercept:
        found = np.full(a.shape[1], _round_middle(data.predictor))
        found[0] = 0
    else:
        found = distant_centres(a)
    return found if found.any() else None


def centred_names(data: Observations, centres: Array) -> tuple[str, ...]:
    """Name the terms of a fit about `centres`, such as (year − 2007)²."""

    def centred(name: str, centre: float) -> str:
        base = name if data.predictor is None else data.predictor_name
        sign, digits = "−" if centre > 0 else "+", repr(abs(centre)).removesuffix(".0")
        return f"({base} {sign} {digits}){name.removeprefix(base)}" if centre else name

    return tuple(map(centred, data.names, centres.tolist()))


def distant_centres(a: Array) -> Array:
    """Return a round number amid each column that lies far from zero, and 0 for the others."""
    ranges, found = np.ptp(a, axis=0), np.zeros(a.shape[1])
    for column in np.flatnonzero((ranges > 0) & (np.abs(a[0]) > _DISTANT * ranges)):
        found[column] = _round_middle(a[:, column])
    return found


def _round_middle(values: Array) -> float:
    low, high = float(values.min()), float(values.max())
    if low == high:
        return 0.0
    return round(low / 2 + high / 2, -math.floor(math.log10((high / 2 - low / 2) / 2)))
