"""The options that choose A and b and that say how a table is read, with where each applies."""

import re
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from typing import Any

from typing_extensions import override

from descent_lab.core.basics.language import tr, tr_lazy
from descent_lab.core.basics.notation import listed
from descent_lab.core.basics.settings import Number, Repeated, Setting, Switch, Text, at_equals
from descent_lab.core.files.cells import Grid
from descent_lab.core.files.choice import GENERATED
from descent_lab.core.files.dataset import as_chosen
from descent_lab.core.files.table_format import EVERY_TABLE, LAYOUT, RowMark, format_for
from descent_lab.core.files.workspace import Variable, Workspace
from descent_lab.core.problems.problem import Problem, required
from descent_lab.core.sources.data import Data

_NAME_SEPARATOR = re.compile(",|，(?![^（(]*[)）])")
"""A full-width comma in brackets is part of a column's name."""


class _Names(Repeated):
    @override
    def convert(self, value: Any) -> Any:
        texts = super().convert(value)
        return tuple(name.strip() for text in texts for name in _NAME_SEPARATOR.split(text))


class _Baselines(Repeated):
    @override
    def convert(self, value: Any) -> Any:
        return dict(at_equals(text)[::2] for text in super().convert(value))


def _workspace(problem: Problem) -> Workspace:
    return as_chosen(*required(problem.origin))


def _columns(names: Iterable[str], workspace: Workspace) -> set[str]:
    """Return the full names of some columns, and of those in any table or matrix among them."""
    return {v.name for name in names for v in workspace.members(name) or [workspace.find(name)]}


def _used(problem: Problem) -> list[Variable]:
    workspace, choice = _workspace(problem), required(problem.origin).choice
    return [workspace.find(name) for name in (*choice.matrix, choice.target) if name != GENERATED]


def _matrix_is_overruled(data: Data, problem: Problem) -> str | None:
    workspace, choice = _workspace(problem), required(problem.origin).choice
    used = _columns(choice.matrix, workspace)
    single = [name for name in data.choice.matrix if not workspace.members(name)]
    unused = _columns(single, workspace) - used
    if reading := required(problem.observations).reading:
        if unused or used - _columns(data.choice.matrix, workspace):
            return tr("The model reads {names}.", names=listed(reading.columns))
    elif unused:
        return tr("{name} weights the rows, so it can't also be in A.", name=min(unused))
    return None


def _target_is_overruled(data: Data, problem: Problem) -> str | None:
    target = required(problem.origin).choice.target
    asked = data.choice.target
    if asked == target or (asked != GENERATED and _workspace(problem).find(asked).name == target):
        return None
    return tr("The model is fitted to {name}.", name=target)


def _categories_are_unused(data: Data, problem: Problem) -> str | None:
    workspace, choice = _workspace(problem), required(problem.origin).choice
    used = {*choice.matrix, choice.target} & choice.categories.keys()
    used |= required(problem.observations).groups.keys()
    for name in data.choice.categories:
        if workspace.find(name).name not in used:
            return tr("The fit does not read {name} as categories.", name=name)
    return None


def _has_model(data: Data, problem: Problem) -> str | None:
    if required(problem.observations).typed_model:
        return tr("A model has only the terms that are typed in it.")
    return None


def _has_nothing_to_transpose(data: Data, problem: Problem) -> str | None:
    before, after = required(problem.origin).workspace.variables, _workspace(problem).variables
    owners = (v.name if v.name in after else v.name.rpartition(":")[0] for v in _used(problem))
    if any(after.get(name) is not before.get(name) for name in owners):
        return None
    return tr("A is made of columns, and not of a matrix or of labelled rows.")


CHOICES: dict[str, Setting] = {
    "matrix": _Names(
        "",
        tr_lazy("the variables or columns that make A"),
        metavar="NAME,…",
        idle=_matrix_is_overruled,
    ),
    "target": Text(
        "", tr_lazy("the variable or column that is b"), metavar="NAME", idle=_target_is_overruled
    ),
    "degree": Number(
        tr_lazy("Degree"),
        tr_lazy("Fit powers 1 to this of the predictor."),
        1,
        whole=True,
        metavar="N",
        idle=_has_model,
    ),
    "intercept": Switch(
        tr_lazy("Intercept"), tr_lazy("Lead A with a column of ones."), idle=_has_model
    ),
    "transpose": Switch(
        tr_lazy("Transpose"), tr_lazy("Use the matrix's transpose."), idle=_has_nothing_to_transpose
    ),
    "categories": _Baselines(
        "",
        tr_lazy("repeatable; a column whose values are levels, compared with a baseline"),
        metavar="NAME[=BASELINE]",
        idle=_categories_are_unused,
    ),
}
"""One for each field of a `Choice`."""


def _misses_the_tables(key: str, data: Data, problem: Problem) -> str | None:
    """Say why a field of the format reaches no table that it suits."""
    tables, needs_text = required(problem.origin).workspace.tables, key in ("encoding", "separator")
    names = [name for name, table in tables.items() if not (needs_text and table.grid.sheets)]
    if not names and needs_text:
        return tr("It is for tables in text files.")
    if not names:
        return tr("It is for tables in text files and workbooks.")
    if any(getattr(format_for(name, data.formats), key) is not None for name in names):
        return None
    return tr("The tables that it suits are {names}.", names=listed(names))


def _is_not_a_workbook(data: Data, problem: Problem) -> str | None:
    tables = required(problem.origin).workspace.tables.values()
    return None if any(t.grid.sheets for t in tables) else tr("Only a workbook has sheets.")


def _is_not_encoded(data: Data, problem: Problem) -> str | None:
    if data.pasted:
        return tr("Pasted text has no encoding.")
    is_literal = any(variable.is_literal for variable in _used(problem))
    return None if is_literal else _misses_the_tables("encoding", data, problem)


def _has_no_dates(data: Data, problem: Problem) -> str | None:
    if any(variable.kind == "date" for variable in _used(problem)):
        return None
    return tr("No column of the fit holds dates or times as text.")


def _misses_the_rows(data: Data, problem: Problem) -> str | None:
    """Arrays take row numbers only where no table is open, as a table's rows are its lines."""
    workspace, used = required(problem.origin).workspace, _used(problem)
    if not workspace.tables:
        marks, rows = format_for(EVERY_TABLE, data.formats).marks, used[-1].rows
        is_past = marks and marks[-1].row > rows
        return tr("The last row is {row:,}.", row=rows) if is_past else None
    grids = [t.grid for name, t in workspace.tables.items() if name in {v.table for v in used}]
    if not grids:
        return tr("It counts the rows of a table, and the fit uses none.")
    reasons = [_stray_mark(grid, format_for(grid.name, data.formats).marks) for grid in grids]
    return reasons[0] if all(reasons) else None


def _stray_mark(grid: Grid, marks: Iterable[RowMark]) -> str | None:
    """Find fault with a row that has just been named, and is not one of a table's."""
    for row, is_kept, *_ in (mark for mark in marks if not mark.cells):
        if row > grid.last_row:
            return tr("The last row is {row:,}.", row=grid.last_row)
        if row == grid.format.header or (is_kept and row < grid.first_row):
            return tr("The data begins at row {row:,}.", row=grid.first_row)
    return None


_FORMAT_HELP = {
    "sheet": ("NAME", tr_lazy("the one sheet of a workbook to read, hidden or not")),
    "encoding": ("NAME", tr_lazy("any that Python knows, such as utf-8, gbk or shift_jis")),
    "separator": ("MARK", tr_lazy("comma, semicolon, tab, space, bar, or any character")),
    "decimal": ("MARK", tr_lazy("point or comma")),
    "thousands": ("MARK", tr_lazy("comma, point, space or none")),
    "header": ("ROW", tr_lazy("the row with the columns' names, or none")),
    "rows": ("FIRST-LAST", tr_lazy("the rows to use, such as 5-40 or 5-")),
    "missing": ("TEXT,…", tr_lazy("what else stands for a missing value, or none")),
    "dates": ("ORDER", tr_lazy("day-first or month-first; for 5:30, hours-first or minutes-first")),
    "leave_out": ("ROW,…", tr_lazy("repeatable; rows to leave out, such as 7,10-12")),
    "keep": ("ROW,…", tr_lazy("repeatable; rows that are data, whatever they look like")),
}
_FORMAT_IDLE: dict[str, Callable[[Data, Problem], str | None]] = {
    **{key: partial(_misses_the_tables, key) for key in LAYOUT},
    **dict.fromkeys(("rows", "leave_out", "keep"), _misses_the_rows),
    "sheet": _is_not_a_workbook,
    "encoding": _is_not_encoded,
    "dates": _has_no_dates,
}
FORMATS: dict[str, Setting] = {
    key: Repeated("", words, metavar=metavar, idle=_FORMAT_IDLE.get(key))
    for key, (metavar, words) in _FORMAT_HELP.items()
}
"""One for each of a `TableFormat`'s options."""


def with_option(data: Data, key: str, value: Any) -> Data:
    """Return the data with one option set. A format's may be for one table, as in b=1."""
    if key in CHOICES:
        return data.with_options({key: value})
    if key not in FORMATS:
        return replace(data, **{key: value})
    for text in value:
        scoped = re.fullmatch(r"(\w+)[=＝](.+)", text) if key != "sheet" else None
        table, text = scoped.groups() if scoped else (EVERY_TABLE, text)
        if key == "missing":
            text = ",".join([*(format_for(table, data.formats).missing or ()), text])
        data = data.with_options({key: text}, table)
    return data
