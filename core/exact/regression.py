"""The figures of a fit as a whole: R², F and χ², or a logistic fit's likelihood."""

import math
from dataclasses import dataclass, field, replace
from typing import Any, Literal, Self

import numpy as np
from typing_extensions import override

from descent_lab.core.basics.arrays import Array, Matrix, norm
from descent_lab.core.basics.errors import quietly
from descent_lab.core.exact.estimates import Covariance, Estimates
from descent_lab.core.exact.iterative import run_lsqr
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
    sigma_rescaled: bool | None = None
    """There too: whether the standard errors take their scale from the residuals."""
    aic: float | None = None
    bic: float | None = None

    @property
    def f_p(self) -> float:
        """Return the chance of so large an F, were the model no better than its baseline."""
        from scipy.special import fdtrc  # its import takes longer than a small run does

        return float(fdtrc(self.model_freedom, _positive(self.degrees_of_freedom), self.f))

    @override
    def as_json(self) -> dict[str, Any]:
        return super().as_json() | {"f_p": None if math.isnan(self.f_p) else self.f_p}

    def with_chi_squared(self, value: float, has_sigma: bool) -> Self:
        from scipy.special import chdtrc

        freedom = _positive(self.degrees_of_freedom)
        return replace(
            self,
            chi_squared=value,
            reduced_chi_squared=value / freedom,
            chi_squared_p=float(chdtrc(freedom, value)) if has_sigma else None,
        )

    @np.errstate(all="ignore")
    def with_criteria(self, scales: Array, residual_norm: float) -> Self:
        """Return the statistics with AIC and BIC, for normal noise, counted as statsmodels does."""
        rows, misfit = len(scales), residual_norm * residual_norm
        if not self.is_noise_known:
            misfit = rows * (1 + 2 * np.log(residual_norm) - np.log(rows))
        likelihood = np.log(scales).sum() - (misfit + rows * math.log(2 * math.pi)) / 2
        found = _criteria(float(likelihood), rows - self.degrees_of_freedom, rows)
        is_known = self.noise > 0 and math.isfinite(found["aic"])
        return replace(self, aic=found["aic"], bic=found["bic"]) if is_known else self


@dataclass(frozen=True, eq=False)
class LogisticEstimates(Estimates):
    """Wald's statistics of a logistic fit, and its likelihood."""

    score_name = "z"

    log_likelihood: float
    mean_cross_entropy: float
    pseudo_r_squared: float
    """McFadden's: the share of the cross-entropy of the best constant that the fit removes."""
    accuracy: float
    aic: float
    bic: float

    @classmethod
    def of(cls, found: Estimates, b: Array, counts: Array, entropy: float, accuracy: float) -> Self:
        """Add the figures of a fit to classes b that leaves this cross-entropy."""
        rows = float(counts.sum())
        shares = np.array([counts @ b, counts @ (1 - b)]) / rows
        return cls(
            **vars(found),
            log_likelihood=-entropy,
            mean_cross_entropy=entropy / rows,
            pseudo_r_squared=1 + entropy / rows / float(shares @ np.log(shares)),
            accuracy=accuracy,
            **_criteria(-entropy, len(b) - found.degrees_of_freedom, rows),
        )


@np.errstate(all="ignore")
def regression(
    found: Estimates, b: Array, scales: Array, residual_norm: float, about_mean: bool, has_f: bool
) -> Regression:
    """Add the figures of a fit as a whole, in which each row of b counts `scales` squared.

    Only plain linear least squares `has_f`, and is sure to do as well as its baseline.
    """
    rows, baseline_freedom = len(b), 1 if about_mean else 0
    freedom = _positive(found.degrees_of_freedom)
    model_freedom = _positive(rows - freedom - baseline_freedom) if has_f else math.nan
    total = np.float64(_positive(norm(scales * (_centred(b, scales) if about_mean else b))))
    unexplained = np.minimum((residual_norm / total) ** 2, 1 if has_f else np.inf)
    scatter = residual_norm / math.sqrt(freedom) if found.is_noise_known else found.noise
    return Regression(
        **vars(found),
        r_squared=float(1 - unexplained),
        adjusted_r_squared=float(1 - unexplained * (rows - baseline_freedom) / freedom),
        r_squared_about="mean" if about_mean else "zero",
        residual_standard_error=scatter,
        f=float((1 - unexplained) / unexplained * freedom / model_freedom),
        model_freedom=model_freedom,
    )


def _criteria(log_likelihood: float, rank: float, rows: float) -> dict[str, Any]:
    return {"aic": 2 * rank - 2 * log_likelihood, "bic": rank * math.log(rows) - 2 * log_likelihood}


def spans_constant(a: Matrix, scales: Array, covariance: Covariance | None) -> bool:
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
