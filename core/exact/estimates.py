"""How sure a fit's coefficients are, whatever loss they minimise, and which rows sway them."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from descent_lab.core.basics.arrays import (
    EPSILON,
    Array,
    Mask,
    Matrix,
    column_lengths,
    norms,
    squares,
)
from descent_lab.core.exact.result import Exact

LEVEL = 0.95
"""The confidence of every interval."""
_AT_ONCE = 10_000
_WHOLE = 1 - 1e-10
"""A row with this leverage is fitted exactly whatever its value, so its residual tells nothing."""


class Prediction(NamedTuple):
    value: Array
    confidence_margin: Array
    """Half the width of the interval for the mean response."""
    prediction_margin: Array
    """Half the width of the interval for one new observation of weight 1."""


@dataclass(frozen=True, eq=False)
class Covariance:
    """The estimates' covariance for unit noise, as a `root` W with WWᵀ = (AᵀA)⁻¹.

    With dependent columns WWᵀ is a generalised inverse, which holds for the combinations of
    coefficients that the data determine. Those are judged on unit columns, free of units.
    """

    root: Array
    lengths: Array | None = None
    """With dependent columns: their lengths."""
    row_space: Array | None = None
    """With dependent columns: orthonormal rows that span those of A with unit columns."""
    tolerance: float = 0.0
    axes: Array | None = None
    """Under constraints: columns that span x's free moves, which the two above are in terms of."""

    @classmethod
    def of(cls, exact: Exact) -> "Covariance | None":
        """Return the covariance, or None where the solve left no factor."""
        if exact.inverse_factor is not None:
            return cls(exact.inverse_factor)
        if exact.factor is None or not exact.rank:
            return None
        lengths = column_lengths(exact.factor)
        _, values, rows = np.linalg.svd(exact.factor / lengths, full_matrices=False)
        tolerance = np.clip(1000 * EPSILON * values[0] / values[-1], 0, 1e-6)
        return cls((rows / lengths).T / values, lengths, rows, tolerance)

    def within(self, axes: Array | None) -> Self:
        """Return the covariance of x = axes·z, given this one of z."""
        return self if axes is None else replace(self, root=axes @ self.root, axes=axes)

    def deviations(self, combinations: Array) -> Array:
        """Return the standard deviation of each row times x, or NaN where it is undetermined."""
        deviations = norms(combinations @ self.root)
        if self.row_space is not None:
            deviations[~(norms(self.undetermined(combinations)) <= self.tolerance)] = np.nan
        return deviations

    def undetermined(self, combinations: Array) -> Array:
        """Return the part of each row that the data says nothing of, as a share of the row."""
        if self.row_space is None or self.lengths is None:
            return 0 * combinations
        scaled = (combinations if self.axes is None else combinations @ self.axes) / self.lengths
        scaled /= np.maximum(norms(scaled), 1e-300)[:, None]
        return np.asarray(scaled - scaled @ self.row_space.T @ self.row_space)


@dataclass(frozen=True, eq=False)
class Estimates:
    """Estimates are coefficients with their uncertainty, and NaN for what is undefined.

    A subclass adds the figures of the fit as a whole. Each field that `repr` shows is in the JSON.
    """

    x: Array = field(repr=False)
    covariance: Covariance | None = field(repr=False)
    noise: float = field(repr=False)
    """What the covariance's deviations are multiplied by."""
    reported: Callable[[Array], Array] = field(default=np.asarray, repr=False, kw_only=True)
    """The linear map from rows of coefficients to the units that the user reads."""
    is_withheld: Mask | bool = field(default=False, repr=False, kw_only=True)
    """Which estimates get no standard error, though the covariance would give one."""
    is_noise_known: bool = field(default=False, repr=False, kw_only=True)
    """Whether the noise is given, and not estimated from the residuals."""
    degrees_of_freedom: float
    """Of the residual: the rows less the rank."""

    score_name: ClassVar[str] = "t"
    """The letter of an estimate divided by its standard error."""

    @cached_property
    def estimates(self) -> Array:
        return self.reported(self.x)

    @cached_property
    @np.errstate(all="ignore")
    def standard_errors(self) -> Array:
        if self.covariance is None:
            return np.full(len(self.x), np.nan)
        errors = self.noise * self.covariance.deviations(self._terms)
        return np.where(self.is_withheld, np.nan, errors)

    def error_of(self, weights: Array) -> float:
        """Return the standard error of a weighted sum of the estimates."""
        if self.covariance is None:
            return math.nan
        rows = np.vstack([weights, np.eye(len(weights))[used := weights != 0]]) @ self._terms
        whole, *parts = self.covariance.deviations(rows)
        # A sum may be determined where its parts are not, but it is no surer than a withheld part.
        is_unsure = np.isnan(self.standard_errors[used]) & np.greater(parts, 0)
        return math.nan if is_unsure.any() or not any(parts) else float(self.noise * whole)

    @property
    @np.errstate(all="ignore")
    def t(self) -> Array:
        """Return each estimate in standard errors, which is infinite for a perfect fit."""
        return self.estimates / self.standard_errors

    @property
    def p(self) -> Array:
        """Return the chance of so large a t, were the coefficient 0."""
        from scipy.special import stdtr

        return np.asarray(2 * stdtr(self._freedom_of_noise, -np.abs(self.t)))

    @property
    def intervals(self) -> Array:
        """Return the low and the high end of each estimate's confidence interval, as a row."""
        margins = self.quantile() * self.standard_errors
        return np.column_stack([self.estimates - margins, self.estimates + margins])

    @np.errstate(all="ignore")
    def covariance_matrix(self) -> Array | None:
        """Return the covariance of the estimates, or None where A is too large to factorise."""
        if self.covariance is None:
            return None
        root = self.noise * (self._terms @ self.covariance.root)
        root[np.isnan(self.standard_errors)] = np.nan
        return root @ root.T

    @np.errstate(all="ignore")
    def predict(self, rows: Array) -> Prediction:
        """Return Ax, with its margins, for each row of predictors laid out as A's."""
        spread = self.covariance.deviations(rows) if self.covariance else np.full(len(rows), np.nan)
        margin = self.quantile() * self.noise
        return Prediction(rows @ self.x, margin * spread, margin * np.hypot(1, spread))

    def as_json(self) -> dict[str, Any]:
        figures = {
            "estimates": self.estimates,
            "standard_errors": self.standard_errors,
            self.score_name: self.t,
            "p": self.p,
            "confidence_intervals": self.intervals,
        }
        for each in fields(self):
            if each.repr and (value := getattr(self, each.name)) is not None:
                figures[each.metadata.get("key", each.name)] = value
        return {key: _for_json(value) for key, value in figures.items()}

    @property
    def _freedom_of_noise(self) -> float:
        """Return the degrees of freedom of Student's t: infinite, if the noise is known."""
        return math.inf if self.is_noise_known else self.degrees_of_freedom

    @property
    def _terms(self) -> Array:
        return self.reported(np.eye(len(self.x))).T

    def quantile(self) -> float:
        """Return how many standard errors an interval reaches to each side."""
        from scipy.special import stdtrit

        return float(stdtrit(self._freedom_of_noise, (1 + LEVEL) / 2))


def _for_json(value: Any) -> Any:
    if isinstance(value, str | bool):
        return value
    return np.where(np.isfinite(value), value, np.array(None)).tolist()


class Influence(NamedTuple):
    """Influence has a number for each fitted row, and NaN where that is undefined."""

    leverages: Array
    """The diagonal of the hat matrix: how much of its own value a row's prediction takes."""
    studentised: Array
    """The residuals, each divided by its own standard error."""
    cooks_distances: Array
    """How far x* would move without the row, measured by the covariance."""

    @classmethod
    @np.errstate(all="ignore")
    def of(cls, rows: Matrix, covariance: Covariance, residuals: Array) -> Self:
        """Return the influence of weighted rows, whose residuals are in units of the noise."""
        starts = range(0, len(residuals), _AT_ONCE)
        blocks = (np.asarray(rows[start : start + _AT_ONCE] @ covariance.root) for start in starts)
        leverages = np.minimum(np.concatenate([squares(block) for block in blocks]), 1)
        rest = np.where(leverages < _WHOLE, 1 - leverages, np.nan)
        studentised = residuals / np.sqrt(rest)
        rank = covariance.root.shape[1]
        return cls(leverages, studentised, studentised**2 * leverages / (rank * rest))

    def normal_quantiles(self) -> Array:
        """Return where each studentised residual would lie, by its rank, were they normal."""
        from scipy.special import ndtri

        count = int(np.count_nonzero(~np.isnan(self.studentised)))
        ranks = np.argsort(np.argsort(self.studentised, kind="stable"))
        return np.where(ranks < count, ndtri((ranks + 0.5) / max(count, 1)), np.nan)
