"""This module fits a linear model to observations, standardised if the user wishes."""

from copy import copy
from functools import cached_property
from typing import Any, Self

import numpy as np
from typing_extensions import override

from descent_lab.core.basics.arrays import Array, Matrix, norm
from descent_lab.core.basics.errors import InputError
from descent_lab.core.basics.language import Words, tr, tr_lazy
from descent_lab.core.basics.progress import Progress, quietly
from descent_lab.core.exact.auto import solve
from descent_lab.core.exact.estimates import Estimates, Prediction
from descent_lab.core.exact.regression import regression
from descent_lab.core.references.fit import FittedModel
from descent_lab.core.problems.linear.centred_form import centred_names, centres_for
from descent_lab.core.problems.linear.influence import Influence
from descent_lab.core.problems.observations import Observations
from descent_lab.core.problems.standardising import Standardised, needs_standardising
from descent_lab.core.problems.system import LinearSystem

_SMALLEST = 1e-152
_STANDARDISED = tr_lazy(
    "The columns are standardised. The start, path, error and gradient are in those units, "
    "and the fit's coefficients in the data's own."
)


class LinearFit(FittedModel):
    """A fit holds the observations, their exact fit and its statistics."""

    def __init__(
        self, data: Observations, standardise: bool = False, progress: Progress = quietly
    ) -> None:
        self.data, self.names, self.notices = data, data.names, data.notices
        self._scaling = Standardised(data) if standardise else None
        a, b = data.weighted(self.columns), data.weighted(data.b)
        exact = solve(a, b, progress)
        if not standardise and needs_standardising(data, exact):
            self._scaling = Standardised(data)
            a = data.weighted(self.columns)
            exact = solve(a, b, progress)
            self.notices += (_why_standardised(data),)
        self.centres: Array | None = None
        """What is taken from each term's predictor, where the fit is reported in centred form."""
        if self._scaling:
            self.centres = centres_for(data, self._scaling.undo(exact.x), exact.residual_norm)
            self.notices += (_STANDARDISED,)
        if self.centres is not None:
            self.names = centred_names(data, self.centres)
            self.notices += (
                tr_lazy(
                    "Plain coefficients would need more digits than a double holds, so the fit is "
                    "given in centred form, with terms such as {term}.",
                    term=self.names[np.flatnonzero(self.centres)[0]],
                ),
            )
        self.system = LinearSystem(a, b, exact)
        """Its rows are multiplied by √w."""
        _refuse_vanishing(self.system)
        self.x = exact.x

    def moved_to(self, x: Array) -> Self:
        """Return the fit that a penalty or constraints make of this one."""
        moved = copy(self)
        for cached in ("predicted", "residuals"):
            vars(moved).pop(cached, None)
        moved.x, moved.is_ordinary = x, self.is_ordinary and np.array_equal(x, self.x)
        return moved

    @property
    @override
    def columns(self) -> Matrix:
        return (self._scaling or self.data).a

    @cached_property
    @override
    def held_out_columns(self) -> Matrix:
        assert self.data.held_out
        rows: Matrix = self.in_solvers_units(self.data.held_out.a)
        return rows

    @property
    def penalised(self) -> Array:
        """Return 1 for each unknown that a penalty acts on, and 0 for an intercept."""
        return np.where(np.arange(len(self.names)) == self.data.intercept_column(), 0.0, 1.0)

    def summary(self) -> dict[str, Any]:
        """Return keys for the "problem" object of the JSON output."""
        return {
            "rows": len(self.data.b),
            "held_out_rows": len(self.data.held_out.b) if self.data.held_out else 0,
            "rank": self.system.exact.rank,
            "condition": self.system.exact.condition,
            "standardised": self.is_standardised,
            "centres": self.centres,
        }

    @override
    def scores(self, rows: Matrix, x: Array) -> Array:
        return np.asarray(rows @ x.T).T

    @override
    def margins(self, rows: Array) -> Prediction:
        return self.regression.predict(rows)

    @property
    @override
    def rank(self) -> int:
        return self.system.exact.rank or 0

    def in_solvers_units(self, rows: Any) -> Any:
        """Return rows of the data's A as the solvers' A would have them."""
        return self._scaling.rows(rows) if self._scaling else rows

    @override
    def rows_for(self, values: Array) -> Array:
        if self.data.predictor is None and self.data.typed_model:
            rows = self.data.typed_model.terms_at(values[None])[1]
        elif self.data.predictor is None:
            rows = np.concatenate([np.ones(len(self.names) - len(values)), values])[None]
        else:
            rows = self.data.columns_at(values)
        return np.asarray(self.in_solvers_units(rows))

    @override
    def reported(self, x: Array) -> Array:
        return x if self._scaling is None else self._scaling.undo(x, self.centres)

    @property
    def is_standardised(self) -> bool:
        """Say whether solvers step on rescaled columns."""
        return self._scaling is not None

    @property
    @override
    def is_model(self) -> bool:
        return (
            bool(self.data.has_intercept or self.data.typed_model)
            or self.data.predictor is not None
        )

    @cached_property
    @override
    def regression(self) -> Estimates:
        a, exact, data = self.system.a, self.system.exact, self.data
        found = regression(a, data.b, exact, data.has_intercept, self.reported, data.scales)
        if data.scales is None:
            return found
        return found.with_chi_squared(exact.residual_norm * exact.residual_norm, data.has_sigma)

    @cached_property
    @np.errstate(all="ignore")
    def influence(self) -> Influence | None:
        """Return how much each row sways the ordinary fit, or None where that can't be known."""
        found = self.regression
        if found.covariance is None:
            return None
        rows, residuals = self._rows_of_equal_noise()
        return Influence.of(rows, found.covariance, residuals / found.noise)

    def _rows_of_equal_noise(self) -> tuple[Matrix, Array]:
        """Return A and the residuals, with each row scaled so that all have the same variance."""
        return self.system.a, self.data.weighted(self.residuals)


def _why_standardised(data: Observations) -> Words:
    if data.predictor is None or data.degree == 1:
        return tr_lazy("A column varies too little for its size to fit as it is.")
    return tr_lazy(
        "The powers of {name} are too alike to fit as they are.", name=data.predictor_name
    )


def _refuse_vanishing(system: LinearSystem) -> None:
    for name, size in {"A": system.exact.largest_singular_value, "b": norm(system.b)}.items():
        if 0 < size < _SMALLEST:
            raise InputError(
                tr(
                    "{name} is so small that its square is lost in a double. Scale it up.",
                    name=name,
                )
            )
