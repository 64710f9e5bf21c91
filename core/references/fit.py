"""This module defines what the Fit view and the reports see of any model, linear or not."""

from abc import ABC, abstractmethod
from functools import cached_property

import numpy as np

from descent_lab.core.basics.arrays import Array, Mask, Matrix, norm, norms
from descent_lab.core.basics.language import Words, tr_lazy
from descent_lab.core.exact.estimates import Estimates, Prediction
from descent_lab.core.problems.observations import Observations

_AT_ONCE = 10**6


class FittedModel(ABC):
    """A fitted model holds the observations and x*, and predicts b from rows of its `columns`."""

    data: Observations
    names: tuple[str, ...]
    x: Array
    """x*, under any penalty or constraints."""
    is_ordinary = True
    """Whether x* owes nothing to a penalty or the like, so that the statistics hold."""
    title: Words = tr_lazy("exact fit")
    """What a legend calls the curve of x*."""

    @property
    def columns(self) -> Matrix:
        """Return the rows that `scores` takes for the fitted data, unweighted."""
        return self.data.a

    @property
    def held_out_columns(self) -> Matrix:
        """Return the same for the rows that are held out."""
        assert self.data.held_out
        return self.data.held_out.a

    @abstractmethod
    def rows_for(self, values: Array) -> Array:
        """Return such rows: one for each value of a single predictor, or one for all the inputs."""

    @abstractmethod
    def scores(self, rows: Matrix, x: Array) -> Array:
        """Return the model's value on each row, such as Ax, for one point x or each of many."""

    @abstractmethod
    def margins(self, rows: Array) -> Prediction:
        """Return the scores at x* with their 95 % margins, which hold only if it `is_ordinary`."""

    @property
    @abstractmethod
    def rank(self) -> int:
        """Return how many degrees of freedom the fit uses."""

    @property
    @abstractmethod
    def regression(self) -> Estimates:
        """Return the statistics at x*, which hold only if it `is_ordinary`."""

    def predictions(self, rows: Matrix, x: Array) -> Array:
        """Return the b that is expected on each row."""
        return self.mean(self.scores(rows, x))

    def reported(self, x: Array) -> Array:
        """Return coefficients, or rows of them, in the data's own units, for the terms `names`."""
        return x

    @property
    def is_model(self) -> bool:
        """Say whether it looks like a regression, and not just a system of equations."""
        return True

    @property
    def next_row(self) -> int:
        """Return the row by which an `Edit` adds a point."""
        return self.data.next_row

    def row_of(self, point: int) -> int:
        """Return the row by which an `Edit` names one of the present points."""
        return int(self.data.edit_rows[point])

    def measures(self, xs: Array) -> dict[str, Array]:
        """Return how well each row of `xs` predicts, beyond what the objective says.

        The test error is the weighted root mean square of the held-out residuals.
        """
        if not (held := self.data.held_out):
            return {}
        errors = []
        for block in np.array_split(xs, 1 + len(xs) * len(held.b) // _AT_ONCE):
            misses = self.predictions(self.held_out_columns, block) - held.b
            errors.append(norms(held.weighted(misses.T).T))
        return {"test_error": np.concatenate(errors) / norm(held.weighted(np.ones(len(held.b))))}

    @property
    def inputs(self) -> tuple[str, ...]:
        """Name what has to be known to make a prediction."""
        if self.data.predictor is not None:
            return (self.data.predictor_name,)
        if self.data.typed_model:
            return self.data.typed_model.columns
        return self.data.names[1:] if self.data.adds_intercept else self.data.names

    @cached_property
    def predicted(self) -> Array:
        """Return the b that x* predicts for each row."""
        return self.predictions(self.columns, self.x)

    @cached_property
    def residuals(self) -> Array:
        """Return b less its prediction, unweighted."""
        return self.data.b - self.predicted

    @property
    def predicted_name(self) -> str:
        """Name what `predictions` gives."""
        return self.data.target_name

    @property
    def train_error(self) -> float:
        """Return the weighted root mean square of the residuals, to set beside the test error."""
        weighted = self.data.weighted
        return norm(weighted(self.residuals)) / norm(weighted(np.ones(len(self.residuals))))

    @property
    def has_minimum(self) -> bool:
        """Say whether there is an x*. If not, `x` is NaN."""
        return not np.isnan(self.x).any()

    @cached_property
    def error_bars(self) -> Array | None:
        """Return each weighted row's σ: as given, or else as the residuals' scatter implies."""
        data = self.data
        if data.scales is None or not data.loss.is_of_residuals:
            return None
        spare = max(len(data.b) - self.rank, 1)
        noise = 1.0 if data.has_sigma else norm(data.weighted(self.residuals)) / spare**0.5
        return noise / data.scales

    @property
    def is_outlier(self) -> Mask:
        """Say for each row whether a robust loss lets it pull less than a square would."""
        return self.data.loss.weights(self.data.weighted(self.residuals)) < 1

    @property
    def statistics(self) -> Estimates | None:
        """Return the statistics, or None where they don't hold."""
        return self.regression if self.is_ordinary else None

    def mean(self, scores: Array) -> Array:
        """Return the b that is expected where the model has these values."""
        return scores
