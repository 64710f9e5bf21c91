"""A table's columns: what kind each is, and its numbers, learnt from one run of cells at a time."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import NamedTuple

import numpy as np

from descent_lab.core.basics.arrays import Array
from descent_lab.core.files import numerals
from descent_lab.core.files.cells import Cells
from descent_lab.core.files.grid import Block
from descent_lab.core.files.layout import Layout
from descent_lab.core.files.marks import DecimalMark, first_with
from descent_lab.core.files.workspace import Variable, excerpt

_SAMPLE_CELLS, _FEWEST_ROWS = 2_000, 8


class Plan(NamedTuple):
    """What further rows must look like, to teach nothing new about the columns."""

    separator: str
    width: int
    mark: str
    """The decimal mark. Where it is empty, no number may have a comma."""
    doubts_points: bool
    """Whether no number may have a point either."""
    numeric: list[int]
    """The places of the columns of numbers."""
    whole: set[int]
    """Those that have had only whole numbers, which are quicker to parse."""
    empty: list[int]
    gaps: list[str]
    """The words for a missing value that have been met."""
    grouping: str
    """The thousands separators of one byte that have been met."""
    is_plain: bool
    """Whether the last rows' numbers were, but for those, as a program writes them."""


@dataclass
class Column:
    sample: list[str] = field(default_factory=list)
    """Its first cells that are not missing."""
    looks_numeric: int = 0
    """How many of them do."""
    is_whole: bool = True
    unclear: str = ""
    """Its first number that depends on a decimal mark that no cell shows."""
    stray: tuple[int, str] | None = None
    """The line and text of its first cell that is not a number."""

    @property
    def kind(self) -> str:
        if 2 * self.looks_numeric < max(len(self.sample), 1):
            return "text" if self.sample else "empty"
        return "mixed" if self.stray else "double"


class ColumnReader:
    """Turns cells into numbers, with one decimal mark for the whole table."""

    def __init__(self, layout: Layout, mark: DecimalMark | None = None) -> None:
        self.columns = [Column() for _ in range(layout.width)]
        self.mark = mark or DecimalMark(layout.separator)
        self.is_stale = False
        """Whether a late mark has put earlier numbers in doubt."""
        self._has_begun, self._is_plain = False, True
        self._gaps: set[str] = set()
        self._grouping: set[str] = set()

    def read(self, cells: Cells) -> Block:
        pairs = list(zip(self.columns, cells.columns, strict=False))
        for column, texts in pairs:
            self._sample(column, texts)
        self._learn_mark([texts for column, texts in pairs if column.kind == "double"])
        self._is_plain = True
        numbers = {}
        for place, (column, texts) in enumerate(pairs):
            if column.stray or not column.sample:
                continue
            if (values := self._numbers(column, texts, cells.places)) is not None:
                numbers[place] = values
        shape = len(numbers), len(cells.places)
        return Block(list(numbers), np.array(list(numbers.values())).reshape(shape).T)

    def places_of(self, kind: str) -> list[int]:
        return [place for place, column in enumerate(self.columns) if column.kind == kind]

    def plan(self) -> Plan:
        # Any cell may be the one that shows the mark, or the first to tell the user of.
        has_a_guess = self.mark.taken and any(column.unclear for column in self.columns)
        numeric = [] if self.mark.is_unclear and not has_a_guess else self.places_of("double")
        return Plan(
            separator=self.mark.separator,
            width=len(self.columns),
            mark=self.mark.taken,
            doubts_points=self.mark.doubts_points,
            numeric=numeric,
            whole={place for place in numeric if self.columns[place].is_whole},
            empty=self.places_of("empty"),
            gaps=sorted(self._gaps - {""}),
            grouping="".join(self._grouping),
            is_plain=self._is_plain,
        )

    def _sample(self, column: Column, texts: Sequence[str]) -> None:
        if wanted := max(_FEWEST_ROWS, _SAMPLE_CELLS // len(self.columns)) - len(column.sample):
            present = (cell for cell in map(str.strip, texts) if cell not in numerals.MISSING)
            column.sample += (more := list(islice(present, wanted)))
            column.looks_numeric += sum(map(numerals.looks_numeric, more))

    def _learn_mark(self, columns: list[tuple[str, ...]]) -> None:
        if not (self._has_begun or self.mark.shown):
            first = (cell for column in self.columns for cell in column.sample)
            self.mark = replace(self.mark, shown=numerals.decimal_mark(first) or "")
        earlier, self.mark = self.mark, self.mark.after(columns)
        self.is_stale |= self._has_begun and self.mark.overturns(earlier)
        self._has_begun = True

    def _numbers(self, column: Column, texts: Sequence[str], lines: Sequence[int]) -> Array | None:
        mark = self.mark.taken or "."
        if self.mark.is_unclear and not column.unclear:
            points_matter = mark == "," or not self.mark.has_commas
            column.unclear = first_with(",", texts) or first_with(".", texts) * points_matter
        column.is_whole = column.is_whole and not "".join(texts).strip("0123456789+- NA?")
        if (values := numerals.parse_plain(texts, mark)) is not None:
            return values
        texts = list(map(str.strip, texts))
        gaps, texts = numerals.MISSING.intersection(texts), numerals.gaps_as_nan(texts)
        is_plain = (values := numerals.parse_plain(texts, mark)) is not None
        if not is_plain and (values := numerals.parse_all(texts, mark)) is None:
            cells = zip(lines, texts, strict=True)
            column.stray = next(cell for cell in cells if numerals.parse(cell[1], mark) is None)
            return None
        self._gaps |= gaps
        if not is_plain:
            grouping, is_plain = numerals.grouping_in(texts, mark)
            self._grouping |= grouping
        self._is_plain &= is_plain
        return values

    def variable(self, place: int, name: str, rows: int, values: Array | None) -> Variable:
        column, mark = self.columns[place], self.mark.taken
        kind, preview = column.kind, excerpt(", ".join(column.sample[:9]))
        if kind in ("text", "empty"):
            return Variable(name, (rows, 1), kind, text=preview)
        fault = notice = ""
        cell = column.unclear if self.mark.is_unclear else ""
        numbers = {mark: numerals.parse(cell, mark) for mark in ".," if cell}
        if numbers and None not in numbers.values():
            readings = {mark: f"{number:.15g}" for mark, number in numbers.items()}
            if mark:
                notice = f"In {name}, “{cell}” was read as {readings[mark]}."
            else:
                fault = (
                    f"In {name}, “{cell}” could be {' or '.join(readings.values())}. "
                    "Write the numbers with a decimal point and no thousands separator."
                )
        if column.stray and not fault:
            line, cell = column.stray
            advice = "Correct it, or empty the cell to leave the row out."
            if cell.lstrip("\ufeff") == name:
                advice = "If the line repeats the header, remove it or start it with #."
            fault = (
                f"Line {line:,} has “{excerpt(cell)}” in the column {name}, which is not a number "
                f"like -1234{mark or '.'}5. {advice}"
            )
        if fault:
            return Variable(name, (rows, 1), "mixed", text=preview, fault=fault)
        return Variable(name, (rows, 1), kind, values, notices=(notice,) * bool(notice))
