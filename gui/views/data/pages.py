"""Lays out tables and arrays as pages of cells, each worked out when it is seen."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from typing_extensions import override

from descent_lab.core.basics.arrays import dense
from descent_lab.core.basics.language import tr, tr_lazy
from descent_lab.core.files.cells import number_text
from descent_lab.core.files.choice import Choice
from descent_lab.core.files.dataset import as_chosen, left_out_rows
from descent_lab.core.files.screening import Screening, Status
from descent_lab.core.files.workspace import Variable, Workspace
from descent_lab.gui.views.data.roles import Role

_REASONS = {
    Status.DATA: "",
    Status.EMPTY: tr_lazy("empty"),
    Status.COMMENT: tr_lazy("comment"),
    Status.NOTE: tr_lazy("note"),
    Status.SUMMARY: tr_lazy("total or statistic"),
    Status.OUTSIDE: tr_lazy("past the last row"),
    Status.HEADER: tr_lazy("header"),
    Status.BY_USER: tr_lazy("left out by you"),
}
_MAX_CHECKED, _PREVIEWED = 500, 3


class Page(ABC):
    """A page is one thing that the grid can show. Its rows and columns count from 0."""

    title: str
    height: int
    width: int
    table = ""
    """The table whose format holds the rows that are left out."""
    weighting: Mapping[str, Role] = {}
    """The column that weights the rows, with its role."""

    def __init__(self, workspace: Workspace, choice: Choice) -> None:
        self.workspace, self.choice = workspace, choice

    @abstractmethod
    def variable(self, column: int) -> Variable | None:
        """Return what a column's header gives a role to."""

    @abstractmethod
    def text(self, row: int, column: int) -> str:
        """Return what a cell shows."""

    def heading(self, column: int) -> str:
        variable = self.variable(column)
        return variable.name if variable else ""

    def reason(self, row: int) -> str:
        """Return why a row is left out, or nothing if it is used."""
        return str(_REASONS[Status.BY_USER]) if row in self._left_out else self._missing(row)

    def toggling(self, row: int) -> dict[str, Any]:
        """Return the options that leave a row out, or put it back."""
        return {"keep" if row in self._left_out else "leave_out": row + 1}

    @cached_property
    def _left_out(self) -> set[int]:
        return set(left_out_rows(self.workspace, self._used))

    @cached_property
    def _used(self) -> list[Variable]:
        names = {*self.choice.matrix, self.choice.target, *self.weighting} - {""}
        shown = filter(None, map(self.variable, range(min(self.width, _MAX_CHECKED))))
        return [v for v in shown if v.name in names or v.name.rpartition(":")[0] in names]

    def _missing(self, observation: int) -> str:
        for variable in self._used:
            if observation < variable.rows:
                if cells := variable.cells:
                    is_missing = (
                        np.isnan(cells.values[observation]) and not cells.has_word[observation]
                    )
                else:
                    is_missing = variable.usable and np.isnan(_row_of(variable, observation)).any()
                if is_missing:
                    return tr("no {name}", name=variable.name)
        return ""


class TablePage(Page):
    """Shows every row of a text table or a sheet, as it lies in the file."""

    def __init__(self, workspace: Workspace, choice: Choice, screening: Screening) -> None:
        super().__init__(workspace, choice)
        self.screening, self._grid = screening, screening.grid
        self.title = self.table = self._grid.name
        has_more = not self._grid.columns[-1].equal_to("").all()
        self.height, self.width = self._grid.last_row, len(self._grid.headers) + has_more

    @cached_property
    def _variables(self) -> dict[int, Variable]:
        columns = self.workspace.members(self.table)
        if len(columns) == 1 and len(columns[0].places) > 1:  # a table of one row
            columns = [columns[0].column(place) for place in columns[0].places]
        return {column.places[0] - 1: column for column in columns if column.places}

    @override
    def variable(self, column: int) -> Variable | None:
        return self._variables.get(column)

    @override
    def text(self, row: int, column: int) -> str:
        return self._grid.cell(row + 1, column)

    @override
    def reason(self, row: int) -> str:
        if (status := self.screening.status_of(row + 1)) != Status.DATA:
            return str(_REASONS[status])
        return self._missing(int(self.screening.rows.searchsorted(row + 1 - self._grid.first_row)))

    @override
    def toggling(self, row: int) -> dict[str, Any]:
        number, form = row + 1, self._grid.format
        if number < self._grid.first_row:
            rows = {"rows": f"{number}-{(form.rows and form.rows[1]) or ''}"}
            return rows | {"header": "none"} if number <= (form.header or 0) else rows
        is_data = self.screening.status_of(number) == Status.DATA
        return {"leave_out" if is_data else "keep": number}


class VariablesPage(Page):
    """Shows variables side by side, one in each column."""

    def __init__(
        self, workspace: Workspace, choice: Choice, title: str, variables: Sequence[Variable]
    ) -> None:
        super().__init__(workspace, choice)
        self.title, self._variables = title, variables
        self.height = max((v.rows if v.usable else 1 for v in variables), default=0)
        self.width = len(variables)

    @override
    def variable(self, column: int) -> Variable:
        return self._variables[column]

    @override
    def heading(self, column: int) -> str:
        variable = self._variables[column]
        is_column = variable.is_vector and variable.rows == self.height
        return variable.name if is_column else f"{variable.name}  ({variable.size_text})"

    @override
    def text(self, row: int, column: int) -> str:
        variable = self._variables[column]
        if not variable.usable:
            return (variable.text or variable.kind) if row == 0 else ""
        if row >= variable.rows:
            return ""
        values = _row_of(variable, row)
        if len(values) == 1:
            return _entry_text(values[0])
        return ", ".join(f"{value * 1:.3g}" for value in values[:_PREVIEWED]) + ", …"


class MatrixPage(Page):
    def __init__(self, workspace: Workspace, choice: Choice, matrix: Variable) -> None:
        super().__init__(workspace, choice)
        self.title, self._matrix = matrix.name, matrix
        self.height, self.width = matrix.shape

    @cached_property
    def _used(self) -> list[Variable]:
        return [self._matrix] if self._matrix.name in self.choice.matrix else super()._used

    @override
    def variable(self, column: int) -> Variable:
        return self._matrix.column(self._matrix.column_places[column])

    @override
    def text(self, row: int, column: int) -> str:
        return _entry_text(self._matrix.values[row, column])


def pages_of(workspace: Workspace, choice: Choice) -> list[Page]:
    """Return the pages for all that is open, with the most telling first."""
    turned = as_chosen(workspace, choice)
    variables = list(turned.variables.values())
    if variables and all(variable.is_literal for variable in variables):
        columns = [column for variable in variables for column in turned.members(variable.name)]
        return [VariablesPage(turned, choice, tr("Variables"), columns)]
    pages: list[Page] = [TablePage(workspace, choice, table) for table in workspace.tables.values()]
    arrays = [v for v in variables if v.table not in workspace.tables]
    if choice.transpose:
        arrays = [v for v in variables if v in arrays or v is not workspace.variables.get(v.name)]
    matrices = [MatrixPage(turned, choice, array) for array in arrays if array.column_places]
    if len(arrays) == len(matrices) == 1:
        return [*matrices, *pages]
    if arrays:
        chosen = {name.partition(":")[0] for name in (*choice.matrix, choice.target)}
        ordered = sorted(arrays, key=lambda array: (not array.usable, array.rows < 2))
        if len(ordered) > _MAX_CHECKED:
            ordered.sort(key=lambda array: array.name not in chosen)
        pages.insert(0, VariablesPage(turned, choice, tr("Variables"), ordered))
    return [*pages, *matrices]


def _row_of(variable: Variable, row: int) -> Any:
    values = variable.values
    part = values[:, row : row + 1] if variable.shape[0] == 1 else values[row : row + 1]
    return dense(part).ravel()


def _entry_text(value: Any) -> str:
    if np.iscomplexobj(value):
        return f"{value:.6g}".replace("j", "i")
    return number_text(value * 1) or "NaN"
