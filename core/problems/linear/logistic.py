"""This module fits the log odds of a response with two values, by the least cross-entropy."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from typing_extensions import override

from descent_lab.core.basics.arrays import Array, Matrix
from descent_lab.core.basics.matrices import dense
from descent_lab.core.basics.progress import Progress
from descent_lab.core.exact.auto import solve
from descent_lab.core.exact.estimates import Covariance, Estimates
from descent_lab.core.problems.composite.terms import Terms
from descent_lab.core.problems.linear.classifier import LinearClassifier
from descent_lab.core.problems.design import LinearFit
from descent_lab.core.references.logistic import Separable, logistic_minimum
from descent_lab.core.problems.observations import Observations
from descent_lab.core.problems.residuals import RowSum
from descent_lab.core.references.losses import (
    least_curvature,
)
from descent_lab.core.problems.linear.row_sum_problem import RowSumProblem
from descent_lab.core.problems.loss import Logistic, sigmoid

_LOST = 1e-11


@dataclass(frozen=True, eq=False)
class LogisticEstimates(Estimates):
    """These are Wald's statistics of a logistic fit, and its likelihood."""

    score_name = "z"

    log_likelihood: float
    mean_cross_entropy: float
    pseudo_r_squared: float
    """McFadden's: the share of the cross-entropy of the best constant that the fit removes."""
    accuracy: float

    @property
    @override
    def _freedom_of_noise(self) -> float:
        return math.inf


class LogisticFit(LinearFit):
    """A logistic fit takes Ax as the log odds that b is 1. Its `system` tells only of A."""

    @cached_property
    def total(self) -> RowSum:
        """Return the summed cross-entropy of the rows that are fitted."""
        return _cross_entropy(self.columns, self.data)

    @property
    @override
    def predicted_name(self) -> str:
        return f"P({self.data.target_name} = {self.data.levels[1]})"

    @override
    def mean(self, scores: Array) -> Array:
        return sigmoid(scores)

    @override
    def measures(self, xs: Array) -> dict[str, Array]:
        measures = {"train_accuracy": _accuracy(self.total, xs)}
        if self.data.held_out:
            test = _cross_entropy(self.held_out_columns, self.data.held_out)
            measures["test_loss"] = test.value(xs) / test.counts.sum()
            measures["test_accuracy"] = _accuracy(test, xs)
        return measures

    @cached_property
    @override
    def regression(self) -> LogisticEstimates:
        total, b = self.total, self.data.b
        information = solve(self._rows_of_equal_noise()[0], b)
        entropy, rows = float(total.value(self.x)), float(total.counts.sum())
        shares = np.array([total.counts @ b, total.counts @ (1 - b)]) / rows
        return LogisticEstimates(
            x=self.x,
            covariance=Covariance.of(information),
            noise=1.0,
            reported=self.reported,
            degrees_of_freedom=len(b) - (self.system.exact.rank or math.nan),
            log_likelihood=-entropy,
            mean_cross_entropy=entropy / rows,
            pseudo_r_squared=1 + entropy / rows / float(shares @ np.log(shares)),
            accuracy=float(_accuracy(total, self.x)),
        )

    @override
    def _rows_of_equal_noise(self) -> tuple[Matrix, Array]:
        total = self.total
        wrong_odds = total.residuals(self.x)
        pearson = -total.factors * np.sqrt(total.counts) * np.exp(np.minimum(wrong_odds, 600) / 2)
        return total.hessian_root(wrong_odds), pearson


class LogisticRegression(RowSumProblem):
    """Logistic regression minimises the summed cross-entropy, where b is 0 or 1."""

    greatest_curvature = 0.25

    def __init__(self, data: Observations, standardise: bool, progress: Progress) -> None:
        fit = LogisticFit(data, standardise, progress)
        try:
            x = logistic_minimum(fit.total, fit.system.exact, _discriminant(fit), progress)
            reason = None
        except Separable as finding:
            x, reason = None, finding.reason
        fit.x = np.full(len(fit.x), np.nan) if x is None else x
        fit.is_ordinary = x is not None
        w, big_w = ("", "") if data.scales is None else ("w_i", "W")
        text = rf"\sum_i {w}[\ln(1 + e^{{a_i^\top x}}) - b_i a_i^\top x]"
        super().__init__(fit, fit.total, text)
        self.gradient_text = rf"A^\top {big_w}(σ(Ax^{{(k)}}) - b)"
        self.classifier = LinearClassifier(fit)
        self.why_no_minimum = reason or self.why_no_minimum
        self.is_separable = reason is not None

    @override
    def _minimum_under(self, terms: Terms, progress: Progress) -> Array | None:
        x = super()._minimum_under(terms, progress)
        if x is None or terms.ridge or terms.lasso or not self.is_separable:
            return x
        # Unless constraints hold x back, the search ends only where rounding hides f's slope.
        covariance = Covariance.of(self.fit.system.exact)
        hessian = self._total.hessian_from(self._total.residuals(x))
        return x if covariance and least_curvature(hessian, covariance.root) > _LOST else None


def _discriminant(fit: LogisticFit) -> Array:
    """Return Fisher's discriminant, which least squares has found. It saves half the steps."""
    discriminant = fit.system.exact.x.copy()
    if (column := fit.data.intercept_column()) is not None:
        discriminant[column] -= 0.5 / dense(fit.columns[:1])[0, column]
    return discriminant


def _cross_entropy(columns: Matrix, data: Observations) -> RowSum:
    """Return the sum whose residuals are the log odds of each row's wrong class."""
    counts = np.ones(len(data.b)) if data.scales is None else data.scales**2
    return RowSum(columns, 1 - 2 * data.b, np.zeros(len(data.b)), counts, Logistic())


def _accuracy(total: RowSum, xs: Array) -> Array:
    """Return the share of the rows on the right side. Even odds count as a guess of 0."""

    def share(residuals: Array) -> Array:
        is_right = (residuals < 0) | ((residuals == 0) & (total.factors > 0))
        right: Array = np.where(np.isnan(residuals), np.nan, is_right) @ total.counts
        return right / float(total.counts.sum())

    return total.in_blocks(share, xs)
