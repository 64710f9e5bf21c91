"""Least squares on the user's data, with their edits, standardised if they wish."""

from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from descent_lab.core.basics.arrays import Array, Indices, norm
from descent_lab.core.basics.errors import InputError
from descent_lab.core.basics.notation import counted
from descent_lab.core.basics.progress import Progress
from descent_lab.core.exact.auto import solve
from descent_lab.core.exact.regression import Regression, regression
from descent_lab.core.exact.result import Exact
from descent_lab.core.files.dataset import Dataset, design
from descent_lab.core.files.workspace import Workspace
from descent_lab.core.problems.linear.least_squares import LeastSquares
from descent_lab.core.problems.linear.standardising import Standardised

_SMALLEST = 1e-152
_STANDARDISED = (
    "The columns are standardised. The start, path, error and gradient are in those units, "
    "and the fit's coefficients in the data's own."
)


class Edit(NamedTuple):
    """Moves a point, adds it if the row is past the data's last, or without a place removes it."""

    row: int
    place: tuple[float, float] | None = None


class Fitted(LeastSquares):
    def __init__(
        self,
        workspace: Workspace,
        data: Dataset,
        edits: tuple[Edit, ...],
        standardise: bool,
        progress: Progress,
    ) -> None:
        self.workspace = workspace
        self.next_row = max([len(data.b), *(edit.row + 1 for edit in edits)])
        self.data, self._rows = _edited(data, edits)
        data, notices = self.data, [_STANDARDISED] * standardise
        self._scaling = Standardised(data) if standardise else None
        exact = solve((self._scaling or data).a, data.b, progress)
        if not standardise and _has_lost_powers(data, exact):
            self._scaling = Standardised(data)
            exact = solve(self._scaling.a, data.b, progress)
            notices = [
                f"The powers of {data.predictor_name} are too alike to fit as they are.",
                _STANDARDISED,
            ]
        super().__init__((self._scaling or data).a, data.b, exact, data.names)
        self.notices = (*data.notices, *notices)
        _refuse_vanishing(self)

    def row_of(self, point: int) -> int:
        """The row by which an `Edit` names one of the present points."""
        return point if self._rows is None else int(self._rows[point])

    def rows_for(self, values: Array) -> Array:
        """Rows of A: one for each value of a single predictor, or one for a value of each."""
        if self.data.predictor is None:
            rows = np.concatenate([np.ones(self.size - len(values)), values])[None]
        else:
            rows = _design(self.data, values)
        return self._scaling.rows(rows) if self._scaling else rows

    def reported(self, x: Array) -> Array:
        return x if self._scaling is None else self._scaling.undo(x)

    def summary(self) -> dict[str, Any]:
        return super().summary() | {"standardised": self._scaling is not None}

    @property
    def is_model(self) -> bool:
        """Whether it looks like a regression, and not just a system of equations."""
        return self.data.has_intercept or self.data.predictor is not None

    @property
    def inputs(self) -> tuple[str, ...]:
        """The names of what has to be known to make a prediction."""
        data = self.data
        single = data.predictor is not None
        return (data.predictor_name,) if single else data.names[bool(data.choice.intercept) :]

    @cached_property
    def predicted(self) -> Array:
        return np.asarray(self.a @ self.exact.x)

    @cached_property
    def residuals(self) -> Array:
        return self.b - self.predicted

    @cached_property
    def regression(self) -> Regression:
        return regression(self.a, self.b, self.exact, self.data.has_intercept, self.reported)


def _design(data: Dataset, predictor: Array) -> Array:
    return design(predictor, data.choice.degree, bool(data.choice.intercept))


def _edited(data: Dataset, edits: tuple[Edit, ...]) -> tuple[Dataset, Indices | None]:
    if not edits:
        return data, None
    if data.predictor is None:
        raise InputError("Points can only be edited in a fit to one predictor.")
    added = sorted({edit.row for edit in edits if edit.row >= len(data.b)})
    rows = np.concatenate([np.arange(len(data.b)), np.array(added, dtype=np.intp)])
    points = np.pad(np.column_stack([data.predictor, data.b]), ((0, len(added)), (0, 0)))
    for row, place in edits:
        points[np.searchsorted(rows, row)] = np.nan if place is None else place
    present = ~np.isnan(points[:, 0])
    if not present.any():
        raise InputError("A fit needs at least one point.")
    predictor, b = points[present].T.copy()
    with np.errstate(over="ignore"):
        a = _design(data, predictor)
    if not np.isfinite(a).all():
        raise InputError("That point is too far out for this degree.")
    notices = (*data.notices, f"{counted(len(edits), 'point')} edited here, not in the data.")
    return replace(data, a=a, b=b, predictor=predictor, notices=notices), rows[present]


def _has_lost_powers(data: Dataset, exact: Exact) -> bool:
    """Whether powers are dependent only by rounding, as there are enough distinct points."""
    columns = data.a.shape[1]
    if data.predictor is None or not data.choice.intercept or exact.rank in (None, columns):
        return False
    return bool(len(np.unique(data.predictor)) >= columns)


def _refuse_vanishing(problem: LeastSquares) -> None:
    sizes = {"A": problem.exact.largest_singular_value, "b": norm(problem.b)}
    for name, size in sizes.items():
        if 0 < size < _SMALLEST:
            raise InputError(
                f"{name} is so small that its square is lost in a double. Scale it up."
            )
