"""This module finds the statistics of a least-squares fit, from what the exact solve left."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, Literal, Self

import numpy as np
from typing_extensions import override

from descent_lab.core.basics.arrays import Array, Matrix, norm
from descent_lab.core.basics.progress import quietly
from descent_lab.core.exact.estimates import Covariance, Estimates
from descent_lab.core.exact.iterative import run_lsqr
from descent_lab.core.exact.result import Exact
from descent_lab.core.exact.scaling import Scaled

_CONSTANT_SEARCH_WORK = 10**8


@dataclass(frozen=True, eq=False)
class Regression(Estimates):
    """A regression holds a least-squares fit's statistics. A perfect fit has an infinite F."""

    r_squared: float
    adjusted_r_squared: float
    r_squared_about: Literal["mean", "zero"]
    """What R² and F compare the fit with: the mean, wherever A's columns can make a constant."""
    residual_standard_error: float = field(metadata={"key": "rmse"})
    f: float
    model_freedom: float = field(default=math.nan, repr=False)
    """The degrees of freedom of F's numerator."""
    chi_squared: float | None = None
    """Σwr², where the rows are weighted."""
    reduced_chi_squared: float | None = None
    chi_squared_p: float | None = None
    """Where the weights are 1/σ²: the chance of so large a χ², were the model and σ right."""

    @property
    def f_p(self) -> float:
        """Return the chance of so large an F, were the model no better than its baseline."""
        from scipy.special import fdtrc  # its import takes longer than a small run does

        return float(fdtrc(self.model_freedom, _positive(self.degrees_of_freedom), self.f))

    @override
    def as_json(self) -> dict[str, Any]:
        return super().as_json() | {"f_p": None if math.isnan(self.f_p) else self.f_p}

    def with_chi_squared(self, value: float, has_sigma: bool) -> Self:
        """Return the statistics with those of a weighted fit."""
        from scipy.special import chdtrc

        freedom = _positive(self.degrees_of_freedom)
        return replace(
            self,
            chi_squared=value,
            reduced_chi_squared=value / freedom,
            chi_squared_p=float(chdtrc(freedom, value)) if has_sigma else None,
        )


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
    m = a.shape[0]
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
    f = (1 - unexplained) / unexplained * residual_freedom / model_freedom
    return Regression(
        r_squared=float(1 - unexplained),
        adjusted_r_squared=float(1 - unexplained * (m - baseline_freedom) / residual_freedom),
        r_squared_about="mean" if about_mean else "zero",
        residual_standard_error=noise,
        f=float(f),
        model_freedom=model_freedom,
        degrees_of_freedom=m - rank,
        x=exact.x,
        covariance=covariance,
        noise=noise,
        reported=reported,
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


def _positive(value: float) -> float:
    return value if value > 0 else math.nan


def _centred(b: Array, scales: Array) -> Array:
    # Shifting first spares the mean a large offset, and leaves nothing at all of a constant.
    shifted: Array = b - b[0]
    shifted -= np.average(shifted, weights=(scales / scales.max()) ** 2)
    return shifted
