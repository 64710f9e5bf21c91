"""This module holds what views and reports need to know of a curve's fit."""

from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Self

import numpy as np

from descent_lab.core.basics.arrays import Array, norm, norms
from descent_lab.core.exact.estimates import Prediction
from descent_lab.core.problems.curves.curve import Curve
from descent_lab.core.problems.curves.uncertainty import Uncertainty
from descent_lab.core.problems.linear.observations import Observations

if TYPE_CHECKING:
    from descent_lab.core.problems.composite.terms import Terms


@dataclass(frozen=True, eq=False)
class CurveFit:
    """A curve's fit joins the curve to the observations, whose A is the columns that it reads."""

    curve: Curve
    data: Observations
    rough: Array | None
    """Where runs start unless the user says otherwise. None if the search found nothing."""
    has_statistics: bool = True
    """False under a penalty or constraints other than bounds, where the usual ones don't hold."""
    _last: list[Uncertainty] = field(default_factory=list, init=False)

    def under(self, terms: "Terms") -> Self:
        """Return the fit that a penalty or constraints make of this one."""
        if terms.ridge or terms.lasso or not (terms.feasible and terms.feasible.box):
            return replace(self, has_statistics=False)
        low, high = terms.feasible.box
        return replace(self, curve=replace(self.curve, low=low, high=high))

    def uncertainty(self, x: Array) -> Uncertainty | None:
        """Return the statistics at the minimum x, where they hold."""
        if not self.has_statistics:
            return None
        for known in self._last:
            if np.array_equal(known.x, x):
                return known
        self._last[:] = [found := Uncertainty.of(self.curve, x)]
        return found

    def predict(self, x: Array, inputs: Array) -> Prediction:
        """Return the curve at rows of inputs, with its 95 % margins or NaN."""
        values, jacobian = self.curve.model.linearised(x, inputs)
        if (found := self.uncertainty(x)) is None:
            return Prediction(values, values * np.nan, values * np.nan)
        jacobian = np.where(found.is_pinned, 0, jacobian)
        return found.regression.predict(jacobian)._replace(value=values)

    def test_errors(self, xs: Array) -> Array:
        """Return the root mean square of the held-out residuals, weighted, at each row of `xs`."""
        held = self.data.held_out
        assert held
        curve = replace(self.curve, inputs=np.asarray(held.a), b=held.b, scales=held.scales)
        lengths = curve.in_blocks(lambda block: norms(curve.residuals(block)), xs)
        return lengths / norm(held.weighted(np.ones(len(held.b))))
