"""This module holds what views and reports need to know of a curve's fit."""

from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
from typing_extensions import override

from descent_lab.core.basics.arrays import Array, Matrix, squares
from descent_lab.core.basics.language import tr_lazy
from descent_lab.core.exact.estimates import Estimates, Prediction
from descent_lab.core.problems.curves.curve import Curve
from descent_lab.core.references.uncertainty import Uncertainty
from descent_lab.core.references.fit import FittedModel
from descent_lab.core.problems.observations import Observations

if TYPE_CHECKING:
    from descent_lab.core.problems.composite.terms import Terms


class CurveFit(FittedModel):
    """A curve's fit predicts from the columns that the model reads.

    Its x* depends on the runs, so a problem holds it with NaN for x, and a set-up moves it `at` x*.
    """

    title = tr_lazy("best fit found")

    def __init__(
        self, curve: Curve, data: Observations, x: Array | None = None, is_ordinary: bool = True
    ) -> None:
        self.curve, self.data, self.names = curve, data, curve.model.names
        self.x = np.full(len(self.names), np.nan) if x is None else x
        self.is_ordinary = is_ordinary
        self._last: CurveFit | None = None

    def under(self, terms: "Terms") -> "CurveFit":
        """Return the fit that a penalty or constraints make of this one."""
        if terms.ridge or terms.lasso or not (terms.feasible and terms.feasible.box):
            return CurveFit(self.curve, self.data, is_ordinary=False)
        low, high = terms.feasible.box
        return CurveFit(replace(self.curve, low=low, high=high), self.data)

    def at(self, x: Array) -> "CurveFit":
        """Return the fit with this x*. It is the same object for as long as x* stays put."""
        last = self._last
        if last is None or not np.array_equal(last.x, x):
            self._last = last = CurveFit(self.curve, self.data, x, self.is_ordinary)
        return last

    @cached_property
    def uncertainty(self) -> Uncertainty:
        """Return how well the data determines each parameter."""
        return Uncertainty.of(self.curve, self.x)

    @override
    def rows_for(self, values: Array) -> Array:
        return values.reshape(-1, len(self.inputs))

    @override
    def scores(self, rows: Matrix, x: Array) -> Array:
        return self.curve.model.values(x, np.asarray(rows))

    @override
    def margins(self, rows: Array) -> Prediction:
        values, jacobian = self.curve.model.linearised(self.x, rows)
        jacobian = np.where(self.uncertainty.is_pinned, 0, jacobian)
        return self.regression.predict(jacobian)._replace(value=values)

    @property
    @override
    def rank(self) -> int:
        return self.uncertainty.rank

    @cached_property
    @override
    def regression(self) -> Estimates:
        found = self.uncertainty.regression
        if self.data.scales is None or self.is_outlier.any():
            return found
        return found.with_chi_squared(
            float(squares(self.curve.residuals(self.x))), self.data.has_sigma
        )

    @property
    @override
    def statistics(self) -> Estimates | None:
        return super().statistics if self.has_minimum else None
