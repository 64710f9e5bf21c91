"""Least squares on the user's data, with their edits, standardised if they wish."""

from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from descent_lab.core.arrays import Array, Indices, Matrix, norms
from descent_lab.core.errors import InputError
from descent_lab.core.exact.auto import solve
from descent_lab.core.exact.regression import Regression, regression
from descent_lab.core.files.dataset import Dataset, design
from descent_lab.core.files.workspace import Workspace
from descent_lab.core.notation import counted
from descent_lab.core.problems.least_squares import LeastSquares
from descent_lab.core.progress import Progress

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
        self._scaling: _Scaling | None = None
        a = self.data.a
        if standardise:
            a, self._scaling = _standardised(a)
        super().__init__(a, self.data.b, solve(a, self.data.b, progress), data.names)
        self.notices = self.data.notices + (_STANDARDISED,) * standardise

    def row_of(self, point: int) -> int:
        """The row by which an `Edit` names one of the present points."""
        return point if self._rows is None else int(self._rows[point])

    def design_rows(self, predictor: Array) -> Array:
        """The rows of A, in the original units, for values of the single predictor."""
        return _design(self.data, predictor)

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
        """Always in the original units."""
        data = self.data
        exact = self.exact if self._scaling is None else solve(data.a, data.b)
        return regression(data.a, data.b, exact, data.has_intercept)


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


class _Scaling(NamedTuple):
    spreads: Array
    means: Array
    constant: Array
    """The coefficients with which the standardised columns sum to a column of ones."""

    def undo(self, x: Array) -> Array:
        slopes = x / self.spreads
        return slopes - np.multiply.outer(slopes @ self.means, self.constant)


def _standardised(a: Matrix) -> tuple[Matrix, _Scaling]:
    """Columns of unit mean square, centred if a constant column can take up their means."""
    rows, columns = a.shape
    means, constant = np.zeros(columns), np.zeros(columns)
    if not isinstance(a, np.ndarray):  # centring would fill it in
        spreads = np.sqrt(a.power(2).sum(axis=0) / rows)
        spreads[spreads == 0] = 1
        return a.multiply(1 / spreads).tocsr(), _Scaling(spreads, means, constant)
    level = (a == a[0]).all(axis=0)
    if len(ones := np.flatnonzero(level & (a[0] != 0))):
        constant[ones[0]] = 1 / a[0, ones[0]]
        means = np.where(level, 0, a.mean(axis=0))
    centred = a - means
    spreads = norms(centred.T) / rows**0.5
    spreads[spreads == 0] = 1
    centred /= spreads
    return centred, _Scaling(spreads, means, constant)
