"""This module finds the statistics of a least-squares fit, from what the exact solve left."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field, fields
from typing import Any, Literal, NamedTuple

import numpy as np

from descent_lab.core.basics.arrays import EPSILON, Array, Matrix, norm, norms
from descent_lab.core.basics.progress import quietly
from descent_lab.core.exact.iterative import run_lsqr
from descent_lab.core.exact.rank import column_lengths
from descent_lab.core.exact.result import Exact
from descent_lab.core.exact.scaling import Scaled

_CONSTANT_SEARCH_WORK = 10**8


class Prediction(NamedTuple):
    """A prediction is a fitted value, with the margins of its two intervals."""

    value: Array
    confidence_margin: Array
    """Half the width of the interval for the mean response."""
    prediction_margin: Array
    """Half the width of the interval for one new observation."""


@dataclass(frozen=True, eq=False)
class Covariance:
    """This is the estimates' covariance for unit noise, as a `root` W with WWᵀ = (AᵀA)⁻¹.

    With dependent columns WWᵀ is a generalised inverse, which holds for the combinations of
    coefficients that the data determine. Those are judged on unit columns, free of units.
    """

    root: Array
    lengths: Array | None = None
    """With dependent columns: their lengths."""
    row_space: Array | None = None
    """With dependent columns: orthonormal rows that span those of A with unit columns."""
    tolerance: float = 0.0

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

    def deviations(self, combinations: Array) -> Array:
        """Return the standard deviation of each row times x, or NaN where it is undetermined."""
        deviations = norms(combinations @ self.root)
        if self.row_space is None or self.lengths is None:
            return deviations
        scaled = combinations / self.lengths
        outside = norms(scaled - scaled @ self.row_space.T @ self.row_space)
        return np.where(outside <= self.tolerance * norms(scaled), deviations, np.nan)


@dataclass(frozen=True, eq=False)
class Regression:
    """A regression holds a fit's statistics, with NaN for what is undefined.

    A perfect fit has infinite t and F.
    """

    estimates: Array
    standard_errors: Array
    t: Array
    p: Array
    r_squared: float
    adjusted_r_squared: float
    r_squared_about: Literal["mean", "zero"]
    """What R² and F compare the fit with: the mean, wherever A's columns can make a constant."""
    residual_standard_error: float = field(metadata={"key": "rmse"})
    f: float
    f_p: float
    degrees_of_freedom: float
    """Of the residual: the rows less the rank."""
    x: Array = field(repr=False)
    covariance: Covariance | None = field(repr=False)

    @np.errstate(all="ignore")
    def predict(self, rows: Array, level: float = 0.95) -> Prediction:
        """Return the fitted value, with its margins, for each row of predictors laid out as A's."""
        from scipy.special import stdtrit

        spread = self.covariance.deviations(rows) if self.covariance else np.full(len(rows), np.nan)
        margin = stdtrit(self.degrees_of_freedom, (1 + level) / 2) * self.residual_standard_error
        return Prediction(rows @ self.x, margin * spread, margin * np.hypot(1, spread))

    def as_json(self) -> dict[str, Any]:
        """Return every statistic by its key, with None for what is not finite."""
        return {
            each.metadata.get("key", each.name): _for_json(getattr(self, each.name))
            for each in fields(self)
            if each.repr
        }


@np.errstate(all="ignore")
def regression(
    a: Matrix,
    b: Array,
    exact: Exact,
    has_intercept: bool,
    reported: Callable[[Array], Array] = np.asarray,
    scales: Array | None = None,
) -> Regression:
    """Work out the statistics of a fit. A may span a constant even if it has no intercept.

    `reported` is the linear map from rows of coefficients to the units that the user reads.
    In a weighted fit, the rows of A have been multiplied by `scales`, and b has not.
    """
    from scipy.special import fdtrc, stdtr

    m, n = a.shape
    rank = math.nan if exact.rank is None else exact.rank
    residual_freedom = _positive(m - rank)
    covariance = Covariance.of(exact) if residual_freedom > 0 else None
    scales = np.ones(m) if scales is None else scales
    about_mean = has_intercept or rank == m or _spans_constant(a, scales, covariance)
    baseline_freedom = 1 if about_mean else 0
    model_freedom = _positive(rank - baseline_freedom)
    total = np.float64(_positive(norm(scales * (_centred(b, scales) if about_mean else b))))
    unexplained = np.minimum((exact.residual_norm / total) ** 2, 1)
    noise = exact.residual_norm / math.sqrt(residual_freedom)
    errors = np.full(n, np.nan)
    if covariance:
        errors = noise * covariance.deviations(reported(np.eye(n)).T)
    estimates = reported(exact.x)
    t = estimates / errors
    f = (1 - unexplained) / unexplained * residual_freedom / model_freedom
    return Regression(
        estimates=estimates,
        standard_errors=errors,
        t=t,
        p=2 * stdtr(residual_freedom, -np.abs(t)),
        r_squared=float(1 - unexplained),
        adjusted_r_squared=float(1 - unexplained * (m - baseline_freedom) / residual_freedom),
        r_squared_about="mean" if about_mean else "zero",
        residual_standard_error=noise,
        f=float(f),
        f_p=float(fdtrc(model_freedom, residual_freedom, f)),
        degrees_of_freedom=m - rank,
        x=exact.x,
        covariance=covariance,
    )


def _spans_constant(a: Matrix, scales: Array, covariance: Covariance | None) -> bool:
    """Tell whether some mix of the columns is 1 in every row, as a full set of dummies is."""
    rest = scales.copy()
    if covariance is None:
        left = run_lsqr(Scaled.of(a), rest, quietly, _CONSTANT_SEARCH_WORK).residual_norm
    else:
        for _ in range(3):
            rest -= np.asarray(a @ (covariance.root @ (a.T @ rest @ covariance.root)))
        left = norm(rest)
    return left < 1e-13 * norm(scales)


def _for_json(value: Any) -> Any:
    if isinstance(value, str):
        return value
    return np.where(np.isfinite(value), value, np.array(None)).tolist()


def _positive(value: float) -> float:
    return value if value > 0 else math.nan


def _centred(b: Array, scales: Array) -> Array:
    # Shifting first spares the mean a large offset, and leaves nothing at all of a constant.
    shifted: Array = b - b[0]
    shifted -= np.average(shifted, weights=(scales / scales.max()) ** 2)
    return shifted
