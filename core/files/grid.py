"""A table's cells as they lie in the file, before any row is left out."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from descent_lab.core.files.ambiguity import Ambiguity
from descent_lab.core.files.cells import Column
from descent_lab.core.files.naming import name_after, unique
from descent_lab.core.files.table_format import Formats, TableFormat, format_for


@dataclass(frozen=True, eq=False)
class Grid:
    """A grid holds every row of a text table or a sheet. Its rows are counted from 1."""

    name: str
    format: TableFormat
    """With all its guesses filled in."""
    headers: Sequence[str]
    """One for each column, empty where it has none."""
    rows_above: Sequence[Sequence[str]]
    """The cells of the rows before the first that is used."""
    columns: Sequence[Column]
    """From the first row that is used. There is one more than `headers`, for cells past the end."""
    numeric: Sequence[int]
    """The places of the columns that are mostly numbers in the head of the file."""
    measured: Sequence[int]
    """Those, and the places of dates and times."""
    beside: Collection[int]
    """The places of the columns that hold notes."""
    ambiguities: tuple[Ambiguity, ...] = ()
    """About the format."""
    notices: tuple[str, ...] = ()
    are_rows_given: bool = False
    file: str = ""
    sheets: Sequence[str] = ()
    """All those of its workbook, if it is a sheet."""

    @property
    def first_row(self) -> int:
        return len(self.rows_above) + 1

    @property
    def last_row(self) -> int:
        return len(self.rows_above) + len(self.columns[0].values)

    @property
    def has_numbers(self) -> bool:
        return any(not np.isnan(column.values).all() for column in self.columns)

    def cell(self, row: int, place: int) -> str:
        """Return the text in a row, and in a column counted from 0."""
        if row >= self.first_row:
            return self.columns[place].text_at(row - self.first_row)
        return "".join(self.rows_above[row - 1][place : place + 1])

    def cells(self, row: int) -> tuple[str, ...]:
        return tuple(self.cell(row, place) for place in range(len(self.columns)))


class TableNames:
    """Hands each table that is read a name of its own, and what is set of its format."""

    def __init__(self, formats: Formats) -> None:
        self._formats, self._taken = formats, set[str]()

    def distinct(self, name: str) -> str:
        """Return a name, with a number after it if another table has it."""
        self._taken.add(name := unique(name, self._taken))
        return name

    def take(self, file: str) -> tuple[str, TableFormat]:
        """Return the name and the format for the next table from a file or a sheet."""
        name = self.distinct(name_after(file))
        return name, format_for(name, self._formats)

    def sheet_for(self, path: Path) -> str | None:
        """Return the one sheet that is wanted from a workbook, if any."""
        return format_for(name_after(path.name), self._formats).sheet
