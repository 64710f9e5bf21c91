"""Makes variables of a table's columns, from the rows that are data."""

import re
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from descent_lab.core.basics.arrays import Array, Indices
from descent_lab.core.basics.language import tr, trn
from descent_lab.core.files.ambiguity import Ambiguity, Answer
from descent_lab.core.files.cells import DATE_OR_TIME, Column, is_number, number_text
from descent_lab.core.files.naming import excerpt, unique
from descent_lab.core.files.screening import Screening, Status, leaving_out
from descent_lab.core.files.table_format import NONE, row_list
from descent_lab.core.files.workspace import Variable

_NINES = (999, 9999, 99999, 999999, 9999.9)
_STAND_INS = (*_NINES, *(-n for n in _NINES), -99, -99.9, -99.99, -999.9, -999.25, -999.99, -32768)
"""Numbers that instruments and surveys write where a value is missing."""
_OVERLOAD = re.compile(r"-?(9\.9{1,8}1?e\+\d\d|1e\+[23]\d|3\.4(0\d*)?e\+38|1\.79\d*e\+308)")
"""What they write for a reading out of range: 9.9E37, or the largest number of a type."""
_MEASUREMENT = re.compile(r"[<>~≈]?\s*[-+]?\d[\d.,]*(?: ?± ?[\d.,]+)? ?(\D{0,8})")
_SAMPLED = 200


def variables_of(table: Screening) -> list[Variable]:
    """Return a variable for each column, or one for a table that has only numbers and no header."""
    grid, (units_row, units) = table.grid, _units(table)
    named: dict[str, Variable] = {}
    for place, (header, column) in enumerate(zip(grid.headers, grid.columns, strict=False), 1):
        name = unique(" ".join(header.replace(",", " ").split()) or f"{grid.name}:{place}", named)
        if "0:00" in "".join(column.shapes[:9]) and {*grid.columns[place].shapes} & {"AM", "PM"}:
            column = replace(column, texts=column.texts + grid.columns[place].texts)  # 9:00 PM
        variable = _variable(name, column, table)
        if header or variable.kind != "empty":
            is_note, unit = place - 1 in grid.beside, "".join(units[place - 1 : place])
            named[name] = replace(variable, places=(place,), is_note=is_note, unit=unit)
    columns = list(named.values())
    if columns and not any(grid.headers) and all(v.usable and not v.is_note for v in columns):
        values = np.array([column.values[:, 0] for column in columns]).T
        whole = Variable(
            grid.name,
            values.shape,
            "double",
            values,
            notices=tuple(notice for column in columns for notice in column.notices),
            ambiguities=tuple(ambiguity for column in columns for ambiguity in column.ambiguities),
            places=[column.places[0] for column in columns],
        )
        columns = [whole]
    notices, doubts = tuple(_notices(table, units_row)), tuple(table.ambiguities)
    placed = (replace(v, table=grid.name, file=grid.file) for v in columns)
    return [
        replace(v, notices=notices + v.notices, ambiguities=doubts + v.ambiguities) for v in placed
    ]


def _units(table: Screening) -> tuple[int, list[str]]:
    """Return the first row of words between the names and the data, and its bare words."""
    grid, header = table.grid, table.grid.format.header or 0
    for row in range(header + 1, min(header + 3, grid.last_row) + 1) if header else ():
        cells = [cell for cell in grid.cells(row) if cell not in ("#", "//")]
        if table.status_of(row) == Status.DATA or any(map(is_number, cells[: len(grid.numeric)])):
            break
        if any(units := [cell.strip("()[]（）#=_-/ ") for cell in cells]):
            return row, units
    return 0, []


def _variable(name: str, whole: Column, table: Screening) -> Variable:
    column, shape = table.observations(whole), (len(table.rows), 1)
    numbers = np.count_nonzero(~np.isnan(column.values))
    words = np.flatnonzero(column.has_word)
    if not numbers and not words.size:
        return Variable(name, shape, "empty")
    if words.size > numbers:
        return _text_variable(name, column, words)
    units = sorted(column.units - {""})
    if len(units) > 1 or column.units >= {"", "%"}:
        fault = tr(
            "{name} mixes units ({units}). Write it all in one.", name=name, units=" ".join(units)
        )
        return Variable(name, shape, "mixed", fault=fault)
    notices = (tr("{name} is in per cent: 12% is 12.", name=name),) if units == ["%"] else ()
    ambiguities = (*_strays(name, column, words, table), *_extremes(name, column.values, table))
    values = column.values[:, None]
    return Variable(name, shape, "double", values, notices=notices, ambiguities=ambiguities)


def _text_variable(name: str, column: Column, words: Indices) -> Variable:
    sample = [column.text_at(at) for at in words[:_SAMPLED]]
    kind = "date" if 2 * len(list(filter(DATE_OR_TIME.fullmatch, sample))) > len(sample) else "text"
    variable = Variable(name, (len(column.values), 1), kind, text=excerpt(", ".join(sample[:9])))
    units = {found and found[1] for found in map(_MEASUREMENT.fullmatch, sample)}
    if kind == "text" and len(units) == 1 and None not in units:
        fault = tr(
            "{name} holds “{cell}”, which is not a number. Keep units in the header, "
            "and check the decimal mark.",
            name=name,
            cell=sample[0],
        )
        return replace(variable, kind="mixed", fault=fault, cells=column)
    return replace(variable, cells=column)


def _strays(name: str, column: Column, words: Indices, table: Screening) -> Iterator[Ambiguity]:
    if words.size:
        rows = table.grid.first_row + table.rows[words]
        cell = column.text_at(words[0])
        reason = tr(
            "Row {row:,} has “{cell}” in {name}, which is not a number like -1234{mark}5.",
            row=rows[0],
            cell=excerpt(cell),
            name=name,
            mark=table.grid.format.decimal,
        )
        is_one_word = len(set(map(column.text_at, words))) == 1 and not re.search(r"[\d,]", cell)
        answer = _as_missing(table, cell) if is_one_word else leaving_out(rows)
        yield Ambiguity(reason, (answer,), row=int(rows[0]))


def _extremes(name: str, values: Array, table: Screening) -> Iterator[Ambiguity]:
    """Yield an ambiguity if an extreme value is Inf, or a code such as -999 far from the others."""
    extremes = {float(np.fmin.reduce(values)), float(np.fmax.reduce(values))}
    for extreme in (e for e in extremes if e in _STAND_INS or _is_overload(e) or abs(e) == np.inf):
        sample = values[:: len(values) // _SAMPLED + 1].tolist()
        others = np.array(
            [v for v in sample if v == v and not (v in _STAND_INS or _is_overload(v))]
        )
        is_huge = _is_overload(extreme)
        if not np.isinf(extreme):
            if len(others) < (1 if is_huge else 3) or table.grid.format.missing == ():
                continue
            reach = 1e6 * float(abs(others).max()) if is_huge else 2 * np.ptp(others)
            if abs(others - extreme).min() <= reach:
                continue
        rows = table.grid.first_row + table.rows[values == extreme]
        row = int(rows[0])
        if np.isinf(extreme):
            reason = tr("{name} has Inf at row {row:,}, which can't be fitted.", name=name, row=row)
            yield Ambiguity(reason, (leaving_out(rows),), row=row)
            continue
        reason = tr(
            "Row {row:,} has {number} in {name}, which may stand for a missing value.",
            row=row,
            number=number_text(extreme),
            name=name,
        )
        codes = filter(_is_overload, np.unique(values)) if is_huge else [extreme]
        keeping = Answer(tr("It is a measurement"), {"missing": NONE})
        answers = keeping, _as_missing(table, *map(number_text, codes))
        yield Ambiguity(reason, answers[::-1] if is_huge else answers, row=row)


def _is_overload(value: float) -> bool:
    return abs(value) > 1e8 and bool(
        _OVERLOAD.fullmatch(np.format_float_scientific(value, trim="-"))
    )


def _as_missing(table: Screening, *texts: str) -> Answer:
    missing = (*(table.grid.format.missing or ()), *texts)
    return Answer(tr("It stands for a missing value"), {"missing": missing})


def _notices(table: Screening, units_row: int) -> Iterator[str]:
    grid, name = table.grid, table.grid.name
    yield from grid.notices
    if rows := table.quote(table.status == Status.SUMMARY):
        yield tr("Left out of {name}, as totals or statistics: {rows}.", name=name, rows=rows)
    is_note = table.status == Status.NOTE
    is_units = np.zeros_like(is_note)
    if units_row >= grid.first_row:
        is_units[units_row - grid.first_row] = is_note[units_row - grid.first_row]
    if rows := table.quote(is_units):
        yield tr("Taken as the units of {name}: {rows}.", name=name, rows=rows)
    if rows := table.quote(is_note & ~is_units):
        yield tr("Left out of {name}, as notes: {rows}.", name=name, rows=rows)
    if above := [row for row in range(1, grid.first_row) if table.status_of(row) == Status.NOTE]:
        yield trn(
            "Left out of {name}, as a note above the table: row {rows}.",
            "Left out of {name}, as notes above the table: rows {rows}.",
            len(above),
            name=name,
            rows=excerpt(row_list(above)),
        )
    if table.lost_marks:
        yield trn(
            "{count:,} row that you left out or kept can't be found in {name} now.",
            "{count:,} rows that you left out or kept can't be found in {name} now.",
            table.lost_marks,
            name=name,
        )
