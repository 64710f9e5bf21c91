"""Makes one workspace of what several files hold."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from descent_lab.core.basics.errors import InputError
from descent_lab.core.basics.language import tr
from descent_lab.core.basics.notation import listed
from descent_lab.core.files.ambiguity import Ambiguity, Answer
from descent_lab.core.files.cells import read_number
from descent_lab.core.files.grid import Grid
from descent_lab.core.files.table_format import (
    EVERY_TABLE,
    LAYOUT,
    Formats,
    TableFormat,
    format_for,
)
from descent_lab.core.files.workspace import Variable, Workspace

Contents = list[Grid | Variable]
"""What files hold, as it was read: the slow part, which leaving out a row does not repeat."""


def workspace_of(contents: Contents, formats: Formats) -> Workspace:
    """Return the variables, from the rows that are data and that the user has not left out."""
    general = formats.get(EVERY_TABLE, TableFormat())
    variables: list[Variable] = []
    tables = {}
    settled = {name: TableFormat(sheet=f.sheet) for name, f in formats.items() if f.sheet}
    for item in contents:
        if isinstance(item, Variable):
            variables.append(_with_gaps(item, general.missing or ()))
            continue
        from descent_lab.core.files.columns import variables_of  # arrays need neither
        from descent_lab.core.files.screening import Screening

        given = format_for(item.name, formats)
        tables[item.name] = table = Screening(item, given.marks)
        variables += variables_of(table)
        is_guess = given.is_guess or all(getattr(given, key) is None for key in LAYOUT)
        known = given if item.ambiguities else item.format
        if table.ambiguities:  # rows that are set would answer which of two tables is meant
            known = replace(known, rows=given.rows)
        settled[item.name] = replace(known, marks=table.marks, is_guess=is_guess)
    for name in formats.keys() - {EVERY_TABLE, *settled}:
        if formats[name].separator is None and not general.sheet:  # it was typed, and never saved
            names = listed(list(tables)) or "–"
            raise InputError(
                tr("There is no table “{name}”, only {names}.", name=name, names=names)
            )
    of_arrays = TableFormat(missing=general.missing if len(tables) < len(contents) else None)
    if not tables:
        of_arrays = replace(of_arrays, rows=general.rows, marks=general.marks, dates=general.dates)
    if of_arrays != TableFormat():
        settled[EVERY_TABLE] = of_arrays
    return replace(Workspace.of(variables), tables=tables, formats=settled)


def _with_gaps(array: Variable, missing: Sequence[str]) -> Variable:
    """Return an array with NaN, or a column of text with a gap, for each missing value."""
    for word in missing:
        if cells := array.cells:
            codes = np.where(cells.equal_to(word), len(cells.shapes), cells.codes)
            array = replace(array, cells=replace(cells, codes=codes, shapes=(*cells.shapes, "NA")))
        elif array.usable and (number := read_number(word, ".", "")):
            is_dense = isinstance(array.values, np.ndarray)
            if not (is_dense or number[0]):
                raise InputError(tr("--missing can't be 0 for a sparse matrix."))
            values = array.values if is_dense else array.values.tocsr(copy=True)
            entries = values if is_dense else values.data
            with np.errstate(over="ignore"):
                entries = np.where(entries == number[0], np.nan, entries)
            if not is_dense:
                values.data = entries
            array = replace(array, values=entries if is_dense else values)
    return array


def read_together(read: Callable[[Formats], Contents], formats: Formats) -> Contents:
    """Return what `read` finds, where the other files may give a table's second sign."""
    contents = read(formats)
    if len(contents) == 1:
        return contents
    grids = [item for item in contents if isinstance(item, Grid)]
    revised = {
        grid.name: given.over(second_guess)
        for grid in grids
        for given in [format_for(grid.name, formats)]
        if (second_guess := _second_guess(grid, given, contents))
    }
    if revised:
        contents = read({**formats, **revised})
    return [_questioned(item, {**formats, **revised}) for item in contents]


def _second_guess(grid: Grid, given: TableFormat, contents: Contents) -> TableFormat | None:
    if _may_be_one_column(grid, given) and grid.name in ("b", "y", "x"):
        return TableFormat(separator=";", decimal=",")
    # pandas heads a lone column with 0, and a spreadsheet may head it with a year.
    is_lone = len(grid.headers) == 1 and re.fullmatch(
        r"0|(19|20)\d\d", grid.cell(grid.first_row, 0) if _height(grid) else ""
    )
    is_questioned = any("header" in ambiguity.answers[0].options for ambiguity in grid.ambiguities)
    if given.header is None and not grid.format.header and (is_lone or is_questioned):
        heights = {_height(other) for other in contents if other is not grid}
        if _height(grid) - 1 in heights and _height(grid) not in heights:
            return TableFormat(header=grid.first_row)
        if is_questioned and _height(grid) in heights and not _are_questioned(contents, grid):
            return TableFormat(header=0)
    return None


def _are_questioned(contents: Sequence[Grid | Variable], besides: Grid) -> bool:
    return any(item.ambiguities for item in contents if item is not besides) or any(
        isinstance(item, Grid) and len(item.headers) == 1 and item.cell(item.first_row, 0) == "0"
        for item in contents
        if _height(item)
    )


def _questioned(item: Grid | Variable, formats: Formats) -> Grid | Variable:
    if isinstance(item, Variable) or item.name in ("A", "X"):
        return item
    if not _may_be_one_column(item, format_for(item.name, formats)):
        return item
    text = ",".join(item.cells(item.first_row)[:2])
    answers = (
        Answer(tr("It is two numbers"), {"separator": "comma"}),
        Answer(tr("It is one number"), {"separator": "semicolon", "decimal": "comma"}),
    )
    reason = tr("“{text}” could be two numbers, or one with a decimal comma.", text=text)
    return replace(item, ambiguities=(Ambiguity(reason, answers), *item.ambiguities))


def _may_be_one_column(grid: Grid, given: TableFormat) -> bool:
    """Return whether every line is like `1,5`."""
    is_pair = grid.format.separator == "," and list(grid.headers) == ["", ""] and _height(grid)
    if given.separator or not is_pair:
        return False
    whole, fraction = (column.values[np.isfinite(column.values)] for column in grid.columns[:2])
    return not (whole % 1).any() and not (fraction % 1).any() and bool((fraction >= 0).all())


def _height(item: Grid | Variable) -> int:
    if isinstance(item, Variable):
        return item.rows
    return max(int(np.count_nonzero(~np.isnan(column.values))) for column in item.columns)
