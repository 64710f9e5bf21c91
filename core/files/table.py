"""Tables in text: CSV, TSV, columns between spaces, and cells copied from a spreadsheet."""

import math
import re
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from descent_lab.core.arrays import Array
from descent_lab.core.errors import InputError
from descent_lab.core.files import numerals
from descent_lab.core.files.layout import (
    WHITESPACE,
    Layout,
    NoTable,
    find_layout,
    fitted_names,
    is_footer,
    split,
)
from descent_lab.core.files.limits import MOST_TABLE_COLUMNS, check_count, check_shape
from descent_lab.core.files.lines import Lines, as_floats
from descent_lab.core.files.workspace import Variable, excerpt, unique
from descent_lab.core.notation import counted
from descent_lab.core.progress import Progress

_SAMPLE_LINES, _FEWEST_LINES, _SAMPLE_CHARACTERS = 200, 8, 20_000
_SAMPLE_CELLS = 2_000
_MOST_FOOTER_LINES = 20


def read_table(text: str, name: str, progress: Progress, separator: str = "") -> list[Variable]:
    """A variable for each column, or one for a table that has only numbers and no header."""
    everything = Lines.of(text)
    lines = everything.meaningful()
    sample = _sample(lines)
    layout = find_layout(sample, lines.places[: len(sample)].tolist(), separator)
    check_count("The table", layout.width, "columns", MOST_TABLE_COLUMNS)
    end = len(lines)
    while end > max(layout.start + 1, len(lines) - _MOST_FOOTER_LINES) and is_footer(
        split(lines.text(end - 1), layout.separator)
    ):
        end -= 1
    rows = lines[layout.start : end]
    if not rows:
        raise NoTable
    check_shape("The table", (len(rows), layout.width))
    notices = tuple(_skipped(lines, layout, end, name))
    headers = layout.names
    if layout.header is None:
        headers = _commented_header(everything, rows, layout.separator) or headers

    progress("Splitting rows", None)
    cells = _cells(rows, layout)
    # An empty column without a name comes from a separator at the end of each row.
    kept = [j for j, column in enumerate(cells) if headers[j] or column.null_count < len(column)]
    names: dict[str, None] = {}
    for place, j in enumerate(kept, 1):
        header = " ".join(headers[j].replace(",", " ").split())
        names[unique(header or f"{name}:{place}", names)] = None
    reader = _ColumnReader(cells, rows, layout.separator, progress)
    with ThreadPoolExecutor(2) as pool:
        columns = list(pool.map(reader.read, names, (cells[j] for j in kept)))
    if not any(headers) and columns and all(column.usable for column in columns):
        values = np.array([column.values[:, 0] for column in columns]).T
        notices += tuple(notice for column in columns for notice in column.notices)
        return [Variable(name, values.shape, "double", values, table=name, notices=notices)]
    return [replace(column, table=name, notices=notices + column.notices) for column in columns]


def _sample(lines: Lines) -> list[str]:
    sample: list[str] = []
    for index in range(min(len(lines), _SAMPLE_LINES)):
        if index >= _FEWEST_LINES and sum(map(len, sample)) > _SAMPLE_CHARACTERS:
            break
        sample.append(lines.text(index))
        check_count(f"Line {lines.places[index]:,}", len(sample[-1]), "characters", 1_000_000)
    return sample


def _skipped(lines: Lines, layout: Layout, end: int, name: str) -> Iterator[str]:
    if layout.header is not None and any(map(numerals.is_number, layout.names)):
        yield f"Line {lines.places[layout.header]:,} of {name} was taken as the columns' names."
    skipped = [i for i in (*range(layout.start), *range(end, len(lines))) if i != layout.header]
    if skipped:
        shown = [f"line {lines.places[i]:,} (“{excerpt(lines.text(i), 30)}”)" for i in skipped[:3]]
        more = f" and {len(skipped) - 3:,} more" if len(skipped) > 3 else ""
        yield f"Left out of {name}, as neither header nor data: {', '.join(shown)}{more}."


def _commented_header(everything: Lines, rows: Lines, separator: str) -> list[str]:
    """Names in a comment just above the data, as `numpy.savetxt` writes them."""
    above = everything.text(rows.places[0] - 2) if rows.places[0] > 1 else ""
    if not (comment := re.match(r"\s*[#%] *(.*)", above)):
        return []
    names = fitted_names(split(comment[1], separator), split(rows.text(0), separator))
    return [] if any(map(numerals.is_number, names)) else names


def _cells(rows: Lines, layout: Layout) -> list[Any]:
    """Each column as an Arrow array of strings, with nulls for missing values."""
    separator, names = layout.separator, [str(j) for j in range(layout.width)]
    if separator == WHITESPACE:
        rows = rows.single_spaced()
    elif re.search(f'[{separator}] +"', rows.text(0)):  # Arrow sees quotes only at a cell's start
        tight = pc.replace_substring_regex(rows.texts, f'([{separator}]) +"', r'\1"')
        rows = replace(rows, texts=tight)
    try:
        table = pyarrow.csv.read_csv(
            rows.buffer(),
            pyarrow.csv.ReadOptions(column_names=names, block_size=1 << 23),
            pyarrow.csv.ParseOptions(delimiter=separator, newlines_in_values=True),
            pyarrow.csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.string()),
                null_values=numerals.MISSING,
                strings_can_be_null=True,
                check_utf8=False,
            ),
        )
    except pa.ArrowInvalid:
        _check_widths(rows, layout)
        raise
    # An unclosed quote in the last column swallows the rows below without any error.
    if table.num_rows < len(rows) and "\n" in (table.columns[-1][-1].as_py() or "")[-1:]:
        _check_widths(rows, layout)
    return list(table.columns)


def _check_widths(rows: Lines, layout: Layout) -> None:
    for index, place in enumerate(rows.places):
        line = rows.text(index)
        width = len(split(line, layout.separator))
        if width != layout.width or line.count('"') % 2:
            fault = f"{counted(width, 'value')} where the other rows have {layout.width:,}"
            raise InputError(
                f"Line {place:,} (“{excerpt(line)}”) has "
                f"{'a quote that is not closed' if line.count(chr(34)) % 2 else fault}. "
                "Correct it, write NA for a missing value, or start the line with # to skip it."
            )


class _ColumnReader:
    """Turns cells into numbers, with one decimal mark for the whole table."""

    def __init__(self, cells: list[Any], rows: Lines, separator: str, progress: Progress) -> None:
        self.rows, self.separator, self.progress = rows, separator, progress
        self.depth = max(_FEWEST_LINES, _SAMPLE_CELLS // len(cells))
        found = numerals.decimal_mark(cell for column in cells for cell in self._sample(column))
        self.unsure, self.mark = found is None, found or "."

    def _sample(self, cells: Any) -> list[str]:
        stripped = (cell.strip() for cell in cells.drop_null()[: self.depth].to_pylist())
        return [cell for cell in stripped if cell not in numerals.MISSING]

    def read(self, name: str, cells: Any) -> Variable:
        self.progress("Reading numbers", None)
        shape, sample = (len(cells), 1), self._sample(cells)
        if 2 * sum(map(numerals.looks_numeric, sample)) < max(len(sample), 1):
            kind = "text" if sample else "empty"
            return Variable(name, shape, kind, text=excerpt(", ".join(sample[:9])))
        notices: tuple[str, ...] = ()
        values = self._plain(cells, self.mark)
        if values is None:
            try:
                mark, notices = self._mark_of(name, cells) if self.unsure else (self.mark, ())
                values = self._spelt_out(name, cells, mark)
            except InputError as error:
                preview = excerpt(", ".join(sample[:9]))
                return Variable(name, shape, "mixed", text=preview, fault=str(error))
        return Variable(name, shape, "double", values[:, None], notices=notices)

    @staticmethod
    def _plain(cells: Any, mark: str) -> Array | None:
        """The quick way, for a column with nothing but plain numbers and gaps."""
        if mark == ",":
            if pc.any(pc.match_substring(cells, ".")).as_py():
                return None
            cells = pc.replace_substring(cells, ",", ".")
        for tidy in (lambda cells: cells, pc.ascii_trim_whitespace):
            with suppress(pa.ArrowInvalid):
                values: Array = as_floats(tidy(cells).cast(pa.float64()).combine_chunks())
                return values
        return None

    def _mark_of(self, name: str, cells: Any) -> tuple[str, tuple[str, ...]]:
        """For a column of a table whose first rows don't show what a comma means."""
        commas = cells.filter(pc.match_substring(cells, ","))[:_SAMPLE_CELLS].to_pylist()
        commas = list(filter(numerals.is_number, commas))
        if mark := numerals.decimal_mark(commas) if commas else ".":
            return mark, ()
        cell = commas[0].strip()
        readings = {mark: f"{numerals.parse(cell, mark):.15g}" for mark in ".,"}
        if mark := {";": ",", ",": "."}.get(self.separator):
            return mark, (f"In {name}, “{cell}” was read as {readings[mark]}.",)
        raise InputError(
            f"In {name}, “{cell}” could be {' or '.join(readings.values())}. "
            "Write the numbers with a decimal point and no thousands separator."
        )

    def _spelt_out(self, name: str, cells: Any, mark: str) -> Array:
        values = np.empty(len(cells))
        for row, cell in enumerate(self._each(cells)):
            value = math.nan if cell in numerals.MISSING else numerals.parse(cell, mark)
            if value is None:
                # A quoted cell may run over several lines.
                aligned = len(cells) == len(self.rows)
                place = f"Line {self.rows.places[row]:,}" if aligned else f"Data row {row + 1:,}"
                raise InputError(
                    f"{place} has “{excerpt(cell)}” in the column {name}, which is not a number "
                    f"like -1234{mark}5. Correct it, or empty the cell to leave the row out."
                )
            values[row] = value
        return values

    def _each(self, cells: Any) -> Iterator[str]:
        for at in range(0, len(cells), _SAMPLE_CELLS):
            self.progress("Reading numbers", None)
            yield from ((cell or "").strip() for cell in cells[at : at + _SAMPLE_CELLS].to_pylist())
