"""The statistics of a least-squares fit, from the factor that the exact solve left."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field, fields
from typing import Any, NamedTuple

import numpy as np

from descent_lab.core.basics.arrays import Array, Matrix, norm, norms
from descent_lab.core.exact.result import Exact


class Prediction(NamedTuple):
    value: Array
    confidence_margin: Array
    """Half the width of the interval for the mean response."""
    prediction_margin: Array
    """Half the width of the interval for one new observation."""


@dataclass(frozen=True, eq=False)
class Regression:
    """What is undefined is NaN. A perfect fit has infinite t and F."""

    estimates: Array
    standard_errors: Array
    t: Array
    p: Array
    r_squared: float
    adjusted_r_squared: float
    rmse: float
    f: float
    f_p: float
    degrees_of_freedom: float
    """Of the residual: the rows less the rank."""
    exact: Exact = field(repr=False)

    def predict(self, rows: Array, level: float = 0.95) -> Prediction:
        """The fitted value, with its margins, for each row of predictors laid out as in A."""
        from scipy.special import stdtrit

        with np.errstate(all="ignore"):
            if self.exact.inverse_factor is None:
                spread = np.full(len(rows), np.nan)
            else:
                spread = norms(rows @ self.exact.inverse_factor)
            margin = stdtrit(self.degrees_of_freedom, (1 + level) / 2) * self.rmse
            return Prediction(rows @ self.exact.x, margin * spread, margin * np.hypot(1, spread))

    def as_json(self) -> dict[str, Any]:
        """Every statistic by its name, with None for what is not finite."""
        statistics = {f.name: getattr(self, f.name) for f in fields(self) if f.repr}
        return {
            name: np.where(np.isfinite(value), value, np.array(None)).tolist()
            for name, value in statistics.items()
        }


def regression(
    a: Matrix,
    b: Array,
    exact: Exact,
    has_intercept: bool,
    reported: Callable[[Array], Array] = np.asarray,
) -> Regression:
    """Without an intercept, R² and F compare the fit with zero instead of with the mean.

    `reported` is the linear map from rows of coefficients to the units that the user reads.
    """
    from scipy.special import fdtrc, stdtr

    m, n = a.shape
    rank = math.nan if exact.rank is None else exact.rank
    residual_freedom, model_freedom = _positive(m - rank), _positive(rank - has_intercept)
    with np.errstate(all="ignore"):
        total = np.float64(_positive(norm(_centred(b) if has_intercept else b)))
        unexplained = np.minimum((exact.residual_norm / total) ** 2, 1)
        rmse = exact.residual_norm / math.sqrt(residual_freedom)
        inverse = exact.inverse_factor
        errors = np.full(n, np.nan) if inverse is None else rmse * norms(reported(inverse.T).T)
        estimates = reported(exact.x)
        t = estimates / errors
        f = (1 - unexplained) / unexplained * residual_freedom / model_freedom
    return Regression(
        estimates=estimates,
        standard_errors=errors,
        t=t,
        p=2 * stdtr(residual_freedom, -np.abs(t)),
        r_squared=float(1 - unexplained),
        adjusted_r_squared=float(1 - unexplained * (m - has_intercept) / residual_freedom),
        rmse=rmse,
        f=float(f),
        f_p=float(fdtrc(model_freedom, residual_freedom, f)),
        degrees_of_freedom=m - rank,
        exact=exact,
    )


def _positive(value: float) -> float:
    return value if value > 0 else math.nan


def _centred(b: Array) -> Array:
    # Shifting first spares the mean a large offset, and leaves nothing at all of a constant.
    shifted: Array = b - b[0]
    shifted -= shifted.mean()
    return shifted
