"""The numbers that are fitted, wherever they came from."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import product
from typing import NamedTuple, Self, TypeVar, cast

import numpy as np

from descent_lab.core.basics.arrays import (
    Array,
    Indices,
    Matrix,
    constant_columns,
    polynomial_columns,
    scaled_rows,
)
from descent_lab.core.basics.language import Words
from descent_lab.core.exact.definite import why_not_definite
from descent_lab.core.problems.loss import SQUARED, Loss
from descent_lab.core.problems.model import Model

Rows = TypeVar("Rows", bound=Matrix)


class Reading(NamedTuple):
    """A reading is a model as it was understood, to be shown back to the user."""

    markup: str
    """Both sides in LaTeX, with the data in bold."""
    columns: tuple[str, ...]
    """The headers of those that it reads, with their units."""
    clauses: tuple[str, ...]
    """One for each thing that could have been meant in another way."""


@dataclass(frozen=True, eq=False)
class Observations:
    """Observations are A and b with their names. They may be shared, so nothing writes to them."""

    a: Matrix
    b: Array
    names: tuple[str, ...]
    """One for each column of `a`."""
    target_name: str = "b"
    has_intercept: bool = False
    """Whether `a` has a nonzero constant column, added or its own."""
    adds_intercept: bool = False
    """Whether the first column of `a` is one of ones that the data did not have."""
    predictor: Array | None = None
    """t, where the columns of `a` are its powers."""
    predictor_name: str = ""
    degree: int = 1
    notices: tuple[Words, ...] = ()
    model: str = ""
    """What is fitted, such as "mpg against weight and year, with an intercept"."""
    is_target_a_guess: bool = False
    """Whether b was taken only for being last among three or more columns."""
    aside: Mapping[str, Array] = field(default_factory=dict)
    """Columns with other roles than A's and b's, by name."""
    levels: tuple[str, ...] = ()
    """Where b stands for two classes: what the data calls its 0 and its 1."""
    scales: Array | None = None
    """√w: what each row is multiplied by in the objective. `a` and `b` are not."""
    has_sigma: bool = False
    """Whether the scales are 1/σ, for uncertainties σ in b's own units."""
    is_sigma_absolute: bool = False
    """Whether those are taken as they stand, and not rescaled by the residuals' scatter."""
    loss: Loss = SQUARED
    """What is summed over the scaled residuals."""
    held_out: "Observations | None" = None
    """The rows that are kept from the fit."""
    out_of_range: "Observations | None" = None
    """The rows beyond the stretch that is fitted. They are only drawn."""
    rows: Indices | None = None
    """Where points were added or left out: the row by which an `Edit` names each present one."""
    rows_named: int = 0
    """Where there are `rows`: how many names are taken, by present points and by others."""
    source_rows: Indices | None = None
    """Where incomplete rows were left out: the data's own row for each that an `Edit` names."""
    typed_model: Model | None = None
    """The user's formula. A holds its terms if it is linear, and else the columns that it reads."""
    groups: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """The levels of each column such as `drug` in k[drug]. `aside` has each row's place in them."""
    derivations: tuple[str, ...] = ()
    """Named formulas in the unknowns, as typed."""
    reading: Reading | None = None
    """How that formula was understood."""
    is_varied: bool = False
    """Whether they are one student's own, and so must be the same on every system."""
    is_complex: bool = False
    """Whether A and b are the real form of a complex problem."""
    is_editable: bool = True
    """Whether b is still the data's own column, so that a point can be dragged."""
    spares_constant: bool = True
    """Whether a constant column is an intercept, which penalties and common bounds leave alone."""
    units: Mapping[str, str] = field(default_factory=dict)
    """Of the columns whose table has a row of units, by name."""

    @property
    def edit_rows(self) -> Indices:
        return np.arange(len(self.b)) if self.rows is None else self.rows

    @property
    def level_names(self) -> tuple[str, ...]:
        """Name each level that has a curve of its own, or with several `groups` each mixture."""
        return tuple(map(", ".join, product(*self.groups.values()))) if self.groups else ()

    @property
    def level_of_row(self) -> Indices:
        """Return each row's place in `level_names`, or 0 if there are none."""
        places = np.zeros(len(self.b), np.intp)
        for name, levels in self.groups.items():
            places = places * len(levels) + self.aside[name].astype(np.intp)
        return places

    @property
    def next_row(self) -> int:
        """Return the row by which an `Edit` adds a point."""
        return self.rows_named or len(self.b)

    @property
    def row_numbers(self) -> Indices:
        """Return each point's row in the user's data, counting from 1. Added points come last."""
        rows = self.edit_rows
        if self.source_rows is None:
            return rows + 1
        known = np.minimum(rows, len(self.source_rows) - 1)
        return np.asarray(self.source_rows[known] + rows - known + 1)

    @cached_property
    @np.errstate(all="ignore")
    def why_not_definite(self) -> str | None:
        """Return the cause if A is not symmetric positive definite. It may have to factorise A."""
        return why_not_definite(self.a)

    def weighted(self, rows: Rows) -> Rows:
        """Return a vector or a matrix with each row multiplied by its √w."""
        return rows if self.scales is None else cast(Rows, scaled_rows(rows, self.scales))

    def taking(self, points: Indices) -> Self:
        return replace(
            self,
            a=self.a[points],
            b=self.b[points],
            predictor=None if self.predictor is None else self.predictor[points],
            aside={name: column[points] for name, column in self.aside.items()},
            scales=None if self.scales is None else self.scales[points],
            rows=self.edit_rows[points],
            rows_named=self.next_row,
        )

    def with_notice(self, notice: Words) -> Self:
        return replace(self, notices=(*self.notices, notice))

    def model_inputs(self, values: Array, level: int = 0) -> Array:
        """Return what a typed model reads, given rows of its predictors and one of the levels."""
        places = np.unravel_index(level, [len(levels) for levels in self.groups.values()])
        return np.column_stack([values, *(np.full(len(values), place) for place in places)])

    def columns_at(self, predictor: Array) -> Array:
        """Return the powers of other values of the single predictor, as rows of A."""
        return polynomial_columns(predictor, self.degree, self.adds_intercept)

    def intercept_column(self) -> int | None:
        """Find the first column that is a nonzero constant."""
        if not self.has_intercept:
            return None
        if self.adds_intercept:
            return 0
        return next(map(int, constant_columns(self.a)), None)
