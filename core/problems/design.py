"""A model laid over observations: its columns, their units, and what it predicts from them."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from descent_lab.core.basics.arrays import Array, Matrix, norm, norms
from descent_lab.core.basics.errors import InputError, Progress, quietly
from descent_lab.core.basics.language import Words, tr, tr_lazy
from descent_lab.core.exact.auto import solve
from descent_lab.core.exact.penalised import PenalisedLeastSquares
from descent_lab.core.problems.loss import SQUARED, sigmoid
from descent_lab.core.problems.observations import Observations
from descent_lab.core.problems.residuals import Residuals
from descent_lab.core.problems.standardising import (
    Standardised,
    centred_names,
    centres_for,
    needs_standardising,
)
from descent_lab.core.problems.system import LinearSystem

_SMALLEST = 1e-152
_STANDARDISED = tr_lazy(
    "The columns are standardised. The start, path, error and gradient are in those units, "
    "and the fit's coefficients in the data's own."
)


@dataclass(frozen=True, eq=False)
class Design:
    """Observations × model × loss × weights. Joined to a point, it makes a `Fit`."""

    data: Observations
    names: tuple[str, ...]
    system: LinearSystem | None = None
    """For a linear model: A and b, with their rows multiplied by √w."""
    scaling: Standardised | None = None
    centres: Array | None = None
    """What is taken from each term's predictor, where the fit is reported in centred form."""

    @classmethod
    def of(
        cls, data: Observations, standardise: bool = False, progress: Progress = quietly
    ) -> Self:
        """Factorise a linear model's columns, standardised if the user or the digits need it."""
        if data.typed_model and not data.typed_model.is_linear:
            return cls(data, data.typed_model.names)
        scaling = Standardised(data) if standardise else None
        system = _solved(data, scaling, progress)
        if not standardise and needs_standardising(data, system.exact):
            system = _solved(data, scaling := Standardised(data), progress)
            data = data.with_notice(_why_standardised(data))
        _refuse_vanishing(system)
        if scaling is None:
            return cls(data, data.names, system)
        data = data.with_notice(_STANDARDISED)
        centres = centres_for(data, scaling.undo(system.exact.x), system.exact.residual_norm)
        if centres is None:
            return cls(data, data.names, system, scaling)
        names = centred_names(data, centres)
        notice = tr_lazy(
            "Plain coefficients would need more digits than a double holds, so the fit is "
            "given in centred form, with terms such as {term}.",
            term=names[np.flatnonzero(centres)[0]],
        )
        return cls(data.with_notice(notice), names, system, scaling, centres)

    @cached_property
    def residuals(self) -> Residuals:
        """Return the sum over the rows that are fitted."""
        data, system = self.data, self.system
        if system is None:
            inputs = np.asfortranarray(data.a)
            return Residuals(inputs, data.b, data.typed_model, data.scales, data.loss)
        if not data.loss.is_of_residuals:
            return _wrong_odds(self.columns, data)
        reduced = system.exact.reduced if data.loss == SQUARED else None
        return Residuals(system.a, system.b, loss=data.loss, reduced=reduced)

    @cached_property
    def penalised_solver(self) -> PenalisedLeastSquares | None:
        """Return what solves ½‖Ax − b‖² under any λ, if that is the sum."""
        system, reduced = self.system, self.residuals.reduced
        if system is None or reduced is None:
            return None
        return PenalisedLeastSquares(system.a, system.b, reduced, self.penalised)

    @property
    def penalised(self) -> Array:
        """Return 1 for each unknown that a penalty acts on, and 0 for an intercept."""
        is_spared = self.data.spares_constant and len(self.names) > 1
        spared = self.data.intercept_column() if is_spared else None
        return np.where(np.arange(len(self.names)) == spared, 0.0, 1.0)

    @property
    def spared_name(self) -> str:
        """Name the user's own constant column, if one is taken as the intercept."""
        spared = np.flatnonzero(self.penalised == 0)
        return self.names[spared[0]] if len(spared) and not self.data.adds_intercept else ""

    @property
    def is_model(self) -> bool:
        """Say whether it looks like a regression, and not just a system of equations."""
        data = self.data
        return bool(data.has_intercept or data.typed_model) or data.predictor is not None

    @property
    def columns(self) -> Matrix:
        """Return the rows that `scores` takes for the fitted data, unweighted."""
        return (self.scaling or self.data).a

    @cached_property
    def held_out_columns(self) -> Matrix:
        """Return the same for the rows that are held out."""
        assert self.data.held_out
        return self.in_solvers_units(self.data.held_out.a)

    @property
    def inputs(self) -> tuple[str, ...]:
        """Name what has to be known to make a prediction."""
        if self.data.predictor is not None:
            return (self.data.predictor_name,)
        if self.data.typed_model:
            return tuple(c for c in self.data.typed_model.columns if c not in self.data.groups)
        return self.data.names[1:] if self.data.adds_intercept else self.data.names

    def rows_for(self, values: Array, level: int = 0) -> Array:
        """Return such rows for values of the `inputs`, on the curve of one of the data's levels."""
        data, rows = self.data, values.reshape(-1, len(self.inputs))
        if model := data.typed_model:
            rows = data.model_inputs(rows, level)
            rows = model.terms_at(rows)[1] if model.is_linear else rows
        elif data.predictor is not None:
            rows = data.columns_at(rows[:, 0])
        elif data.adds_intercept:
            rows = np.column_stack([np.ones(len(rows)), rows])
        return np.asarray(self.in_solvers_units(rows))

    def in_solvers_units(self, rows: Matrix) -> Matrix:
        """Return rows of the data's A as the solvers' A would have them."""
        return self.scaling.rows(rows) if self.scaling else rows

    def reported(self, x: Array) -> Array:
        """Return coefficients, or rows of them, in the data's own units, for the terms `names`."""
        return self.scaling.undo(x, self.centres) if self.scaling else x

    def scores(self, rows: Matrix, x: Array) -> Array:
        """Return the model's value on each row, such as Ax, for one point x or each of many."""
        return self.residuals.predicted(x, rows)

    def mean(self, scores: Array) -> Array:
        """Return the b that is expected where the model has these values."""
        return scores if self.data.loss.is_of_residuals else sigmoid(scores)

    def predictions(self, rows: Matrix, x: Array) -> Array:
        return self.mean(self.scores(rows, x))

    @property
    def predicted_name(self) -> str:
        name = self.data.target_name
        return name if self.data.loss.is_of_residuals else f"P({name} = {self.data.levels[1]})"

    def measures(self, xs: Array) -> dict[str, Array]:
        """Return how well each row of `xs` predicts, beyond what the objective says.

        The test error is the weighted root mean square of the held-out residuals.
        """
        held = self.data.held_out
        if not self.data.loss.is_of_residuals:
            measures = {"train_accuracy": _accuracy(self.residuals, xs)}
            if held:
                test = _wrong_odds(self.held_out_columns, held)
                measures["test_loss"] = test.value(xs) / test.counted(np.ones(len(held.b))).sum()
                measures["test_accuracy"] = _accuracy(test, xs)
            return measures
        if not held:
            return {}
        test = Residuals(self.held_out_columns, held.b, self.residuals.model, held.scales)
        errors = test.in_blocks(lambda block: norms(test.at(block)), xs)
        return {"test_error": errors / norm(test.scaled(np.ones(len(held.b))))}


def _solved(data: Observations, scaling: Standardised | None, progress: Progress) -> LinearSystem:
    a, b = data.weighted((scaling or data).a), data.weighted(data.b)
    return LinearSystem(a, b, solve(a, b, progress))


def _wrong_odds(columns: Matrix, data: Observations) -> Residuals:
    """Return the cross-entropy, whose residuals are the log odds of each row's wrong class."""
    counts = None if data.scales is None else data.scales**2
    return Residuals(columns, np.zeros(len(data.b)), None, 1 - 2 * data.b, data.loss, counts)


def _accuracy(odds: Residuals, xs: Array) -> Array:
    """Return the share of the rows on the right side. Even odds count as a guess of 0."""
    ones = np.ones(len(odds.b))

    def share(block: Array) -> Any:
        wrong = odds.at(block)
        is_right = (wrong < 0) | ((wrong == 0) & (odds.scaled(ones) > 0))
        right = odds.counted(np.where(np.isnan(wrong), np.nan, is_right))
        return right.sum(axis=-1) / odds.counted(ones).sum()

    return odds.in_blocks(share, xs)


def _why_standardised(data: Observations) -> Words:
    if data.predictor is None or data.degree == 1:
        return tr_lazy("A column varies too little for its size to fit as it is.")
    return tr_lazy(
        "The powers of {name} are too alike to fit as they are.", name=data.predictor_name
    )


def _refuse_vanishing(system: LinearSystem) -> None:
    for name, size in {"A": system.exact.largest_singular_value, "b": norm(system.b)}.items():
        if 0 < size < _SMALLEST:
            said = tr(
                "{name} is so small that its square is lost in a double. Scale it up.", name=name
            )
            raise InputError(said)
