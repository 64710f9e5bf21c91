"""From a table's cells to its columns of numbers."""

import math
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from descent_lab.core.arrays import Array
from descent_lab.core.errors import InputError
from descent_lab.core.files import numerals
from descent_lab.core.files.lines import Lines, as_floats, as_mask
from descent_lab.core.files.workspace import Variable, excerpt
from descent_lab.core.progress import Progress

_SAMPLE_CELLS, _FEWEST_ROWS = 2_000, 8


class ColumnReader:
    """Turns cells into numbers, with one decimal mark for the whole table."""

    def __init__(self, cells: list[Any], rows: Lines, separator: str, progress: Progress) -> None:
        self.rows, self.separator, self.progress = rows, separator, progress
        self.depth = max(_FEWEST_ROWS, _SAMPLE_CELLS // len(cells))
        self.shown = numerals.decimal_mark(c for column in cells for c in self._sample(column))
        self.mark = self.shown or "."

    def _sample(self, cells: Any) -> list[str]:
        stripped = (cell.strip() for cell in cells.drop_null()[: self.depth].to_pylist())
        return [cell for cell in stripped if cell not in numerals.MISSING]

    def read(self, name: str, cells: Any) -> Variable:
        self.progress("Reading numbers", None)
        shape, sample = (len(cells), 1), self._sample(cells)
        preview = excerpt(", ".join(sample[:9]))
        if 2 * sum(map(numerals.looks_numeric, sample)) < max(len(sample), 1):
            return Variable(name, shape, "text" if sample else "empty", text=preview)
        notices: tuple[str, ...] = ()
        values = self._plain(cells, self.mark)
        if values is None:
            try:
                mark, notices = (self.shown, ()) if self.shown else self._mark_of(name, cells)
                values = self._spelt_out(name, cells, mark)
            except InputError as error:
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
                as_floats(tidy(cells[:_SAMPLE_CELLS]))  # Arrow is slow to fail on many cells
                return as_floats(tidy(cells))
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
        """Arrow reads amounts like $1,234.50 all at once, and Python the other cells one by one."""
        seen = "".join(cells[:_SAMPLE_CELLS].drop_null().to_pylist())
        group = max(numerals.GROUPING[mark] + "\xa0\u202f", key=seen.count)
        amount = rf"^[-+]?([1-9]\d{{0,2}}({re.escape(group)}\d{{3}})+|\d+)([{mark}]\d+)?$"
        bare = pc.utf8_trim(cells, f" \xa0{numerals.CURRENCIES}")
        is_amount = pc.and_kleene(bare.is_valid(), pc.match_substring_regex(bare, amount))
        digits = pc.replace_substring(bare.filter(is_amount), group, "")
        values = np.full(len(cells), math.nan)
        values[as_mask(is_amount)] = as_floats(
            digits if mark == "." else pc.replace_substring(digits, ",", ".")
        )
        is_other = pc.and_not(cells.is_valid(), is_amount)
        rows = np.flatnonzero(as_mask(is_other))
        for row, cell in zip(rows, self._each(cells.filter(is_other)), strict=True):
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
            yield from (cell.strip() for cell in cells[at : at + _SAMPLE_CELLS].to_pylist())
