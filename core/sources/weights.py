"""Weights each row of the data, by a column of weights or of uncertainties."""

import re
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from typing_extensions import override

from descent_lab.core.basics.arrays import Array
from descent_lab.core.basics.errors import InputError
from descent_lab.core.basics.language import tr, tr_lazy, trn
from descent_lab.core.basics.notation import number
from descent_lab.core.basics.settings import Switch, Text, setting, values_of
from descent_lab.core.files import roles
from descent_lab.core.files.workspace import Variable
from descent_lab.core.problems.observations import Observations
from descent_lab.core.problems.problem import Composition, Problem
from descent_lab.core.sources.modifier import DataModifier, Suggestion

STRETCH = "\0stretch"
"""Where a function g of a column is fitted, `Observations.aside` has |g′| under this key."""
_OF_A_FUNCTION = re.compile(r"(?i)(?:\b|_|[dσΔδ])(?:log|ln|lg|sqrt)|\b1/")
"""A column such as sigma_log_y holds the σ of the function already."""


@dataclass(frozen=True)
class Weighting(DataModifier):
    """A weighting scales each row by a number from one column, which its first setting names."""

    @classmethod
    def by(cls, column: str) -> Self:
        return cls(**{next(iter(values_of(cls()))): column})

    @property
    @override
    def columns(self) -> tuple[str, ...]:
        name, *_ = values_of(self).values()
        return (name,) if name else ()

    @classmethod
    @override
    def obstacle(cls, problem: Problem) -> str | None:
        if problem.observations is None:
            return super().obstacle(problem)
        if problem.observations.scales is not None:
            return tr("The rows are weighted already.")
        return None if _spare_columns(problem) else tr("The data has no column to spare for it.")

    @classmethod
    @override
    def suited_to(cls, problem: Problem) -> Self:
        return cls.by(max(reversed(_spare_columns(problem)), key=roles.is_uncertainty).name)

    @override
    def choices(self, key: str, problem: Problem) -> tuple[str, ...] | None:
        if key == "absolute_sigma":
            return None
        return tuple(dict.fromkeys([*(v.name for v in _spare_columns(problem)), *self.columns]))

    @override
    def shape(self, data: Observations) -> Observations:
        for name in self.columns:
            if data.scales is not None:
                raise InputError(tr("Give either weights or σ, not both."))
            data = self._scaled(data, name, data.aside[name])
            _refuse_overflow(data, name)
        return data

    def _scaled(self, data: Observations, name: str, column: Array) -> Observations:
        raise NotImplementedError


@dataclass(frozen=True)
class Weights(Weighting):
    """Weights make the objective ½Σwᵢrᵢ². A row of weight 0 is left out."""

    title = tr_lazy("Weights")
    help = tr_lazy("Let some rows count for more than others.")
    weights: str = setting(
        Text(tr_lazy("column"), tr_lazy("The column of weights w, to minimise ½Σwᵢrᵢ².")), ""
    )

    @override
    def _scaled(self, data: Observations, name: str, column: Array) -> Observations:
        for at in np.flatnonzero(column < 0)[:1]:
            message = tr(
                "{name} is {value} in row {row:,}, and a weight can't be negative.",
                name=name,
                value=number(column[at]),
                row=data.row_numbers[at],
            )
            raise InputError(message)
        if not column.any():
            raise InputError(tr("Every weight in {name} is 0, so nothing is left.", name=name))
        model = tr("{model}, weighted by {name}", model=data.model, name=name)
        data = replace(data, scales=np.sqrt(column), model=model)
        if count := int(np.count_nonzero(column == 0)):
            notice = trn(
                "Left out {count:,} row of weight 0.", "Left out {count:,} rows of weight 0.", count
            )
            return data.taking(np.flatnonzero(column)).with_notice(notice)
        return data


def _has_no_sigma(given: "Uncertainties", problem: Problem) -> str | None:
    if not given.sigma:
        return tr("No column is σ. Give one with --sigma.")
    is_penalised = Composition.of(problem).is_penalised
    return tr("A penalised fit has no standard errors.") if is_penalised else None


@dataclass(frozen=True)
class Uncertainties(Weighting):
    """Uncertainties give each row the weight 1/σ², so that the objective is ½χ²."""

    title = tr_lazy("Uncertainties σ")
    help = tr_lazy("Give each row an error bar, and weight it by 1/σ².")
    sigma: str = setting(
        Text(tr_lazy("column"), tr_lazy("The column of b's uncertainties σ, for weights 1/σ².")), ""
    )
    absolute_sigma: bool = setting(
        Switch(
            tr_lazy("Take σ as given"),
            tr_lazy("Don't rescale the standard errors by the residuals' scatter."),
            idle=_has_no_sigma,
        ),
        False,
    )

    @classmethod
    @override
    def suggestion(cls, problem: Problem) -> Suggestion | None:
        data = problem.observations
        if not (data and problem.origin) or data.scales is not None or data.levels:
            return None
        target = problem.origin.workspace.variables.get(data.target_name)
        for column in _spare_columns(problem) if target and target.table else ():
            if target and roles.is_error_bar(column, target):
                reason = tr("{name} is named like an error bar.", name=column.name)
                return Suggestion(reason, tr("Use it as σ"), cls(column.name))
        return None

    @override
    def _scaled(self, data: Observations, name: str, column: Array) -> Observations:
        for at in np.flatnonzero(column <= 0)[:1]:
            message = tr(
                "{name} is {value} in row {row:,}, and σ must be above 0. "
                "Correct it, or leave the row out.",
                name=name,
                value=number(column[at]),
                row=data.row_numbers[at],
            )
            raise InputError(message)
        model = tr("{model}, with σ from {name}", model=data.model, name=name)
        if STRETCH in data.aside and not _OF_A_FUNCTION.search(name):
            column = _carried_through(column, data)
            model = tr("{model} carried through to {left}", model=model, left=data.target_name)
        data = replace(data, is_sigma_absolute=self.absolute_sigma)
        with np.errstate(over="ignore"):
            return replace(data, scales=1 / column, has_sigma=True, model=model)


def _carried_through(sigma: Array, data: Observations) -> Array:
    """Return the σ of g(y) to first order, which is |g′(y)| times that of y."""
    stretch = data.aside[STRETCH]
    for at in np.flatnonzero(~(np.isfinite(stretch) & (stretch > 0)))[:1]:
        message = tr(
            "{left} is level or vertical in row {row:,}, so it has no σ there. Leave the row out.",
            left=data.target_name,
            row=data.row_numbers[at],
        )
        raise InputError(message)
    return sigma * stretch


@np.errstate(all="ignore")
def _refuse_overflow(data: Observations, name: str) -> None:
    sums = np.abs(np.asarray(data.a @ np.ones(data.a.shape[1]))) + np.abs(data.b)
    if not np.isfinite(data.weighted(sums)).all():
        raise InputError(tr("Weighting by {name} overflows a double. Rescale it.", name=name))


def _spare_columns(problem: Problem) -> list[Variable]:
    """Return the columns of numbers that the fit could do without, the unused ones last."""
    if problem.origin is None or not problem.origin.choice.matrix:
        return []
    workspace, choice = problem.origin
    siblings = workspace.members(choice.target.rpartition(":")[0])
    rows = workspace.find(choice.matrix[0]).rows
    spare = [
        column
        for column in (*workspace.variables.values(), *siblings)
        if column.usable and column.is_vector and column.rows == rows
        if column.name != choice.target and choice.matrix != (column.name,)
    ]
    return sorted(spare, key=lambda column: column.name not in choice.matrix)
