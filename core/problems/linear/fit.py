"""This module fits a linear model to observations, standardised if the user wishes."""

from copy import copy
from functools import cached_property

import numpy as np

from descent_lab.core.basics.arrays import Array, Matrix, norm, norms
from descent_lab.core.basics.errors import InputError
from descent_lab.core.basics.language import Words, tr, tr_lazy
from descent_lab.core.basics.progress import Progress, quietly
from descent_lab.core.exact.auto import solve
from descent_lab.core.exact.regression import Regression, regression
from descent_lab.core.problems.linear.centred_form import centred_names, centres_for
from descent_lab.core.problems.linear.observations import Observations
from descent_lab.core.problems.linear.standardising import Standardised, needs_standardising
from descent_lab.core.problems.linear.system import LinearSystem

_SMALLEST = 1e-152
_STANDARDISED = tr_lazy(
    "The columns are standardised. The start, path, error and gradient are in those units, "
    "and the fit's coefficients in the data's own."
)


class Fit:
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
        """x*. Under a penalty or constraints it is not the system's own."""
        self.is_ordinary = True
        """Whether x* is the plain least-squares solution, of which alone the statistics hold."""

    def moved_to(self, x: Array) -> "Fit":
        """Return the fit that a penalty or constraints make of this one."""
        moved = copy(self)
        for cached in ("predicted", "residuals"):
            vars(moved).pop(cached, None)
        moved.x, moved.is_ordinary = x, np.array_equal(x, self.x)
        return moved

    @property
    def columns(self) -> Matrix:
        """Return A in the solvers' units, with its rows unweighted."""
        return (self._scaling or self.data).a

    @cached_property
    def held_out_columns(self) -> Matrix:
        """Return the same for the rows that are held out."""
        assert self.data.held_out
        return self._scaling.rows(self.data.held_out.a) if self._scaling else self.data.held_out.a

    @property
    def next_row(self) -> int:
        """Return the row by which an `Edit` adds a point."""
        return self.data.next_row

    def row_of(self, point: int) -> int:
        """Return the row by which an `Edit` names one of the present points."""
        return int(self.data.edit_rows[point])

    def test_errors(self, xs: Array) -> Array:
        """Return the root mean square of the held-out residuals, weighted, at each row of `xs`."""
        held = self.data.held_out
        assert held
        residuals = held.weighted(np.asarray(self.held_out_columns @ xs.T) - held.b[:, None])
        return norms(residuals.T) / norm(held.weighted(np.ones(len(held.b))))

    def rows_for(self, values: Array) -> Array:
        """Return rows of A: one for each value of a single predictor, or one for all the inputs."""
        if self.data.predictor is None and self.data.typed_model:
            rows = self.data.typed_model.terms_at(values[None])[1]
        elif self.data.predictor is None:
            rows = np.concatenate([np.ones(len(self.names) - len(values)), values])[None]
        else:
            rows = self.data.columns_at(values)
        return self._scaling.rows(rows) if self._scaling else rows

    def reported(self, x: Array) -> Array:
        """Return coefficients, or rows of them, in the data's own units, for the terms `names`."""
        return x if self._scaling is None else self._scaling.undo(x, self.centres)

    @property
    def is_standardised(self) -> bool:
        """Say whether solvers step on rescaled columns."""
        return self._scaling is not None

    @property
    def is_model(self) -> bool:
        """Say whether it looks like a regression, and not just a system of equations."""
        return (
            bool(self.data.has_intercept or self.data.typed_model)
            or self.data.predictor is not None
        )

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
        """Return Ax*."""
        return np.asarray(self.columns @ self.x)

    @cached_property
    def residuals(self) -> Array:
        """Return b − Ax*."""
        return self.data.b - self.predicted

    @cached_property
    def regression(self) -> Regression:
        """Return the statistics of the exact fit."""
        system = self.system
        data = self.data
        return regression(
            system.a, data.b, system.exact, data.has_intercept, self.reported, data.scales
        )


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
