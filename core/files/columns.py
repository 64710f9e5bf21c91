"""A table's columns: what kind each is, and its numbers, learnt from one run of cells at a time."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import NamedTuple

import numpy as np

from descent_lab.core.arrays import Array
from descent_lab.core.files import numerals
from descent_lab.core.files.cells import Cells
from descent_lab.core.files.layout import Layout
from descent_lab.core.files.workspace import Variable, excerpt

_SAMPLE_CELLS, _FEWEST_ROWS = 2_000, 8
_MARK_BETWEEN = {";": ",", ",": "."}
"""The decimal mark that usually goes with a separator."""


class Block(NamedTuple):
    """Some rows of the columns that hold numbers."""

    places: Sequence[int]
    values: Array


class Plan(NamedTuple):
    """What further rows must look like, to teach nothing new about the columns."""

    separator: str
    width: int
    marks: dict[int, str]
    """Of the columns of numbers, by place. Empty where no comma has been met."""
    whole: set[int]
    """Those that have had only whole numbers, which are quicker to parse."""
    empty: list[int]
    gaps: list[str]
    """The words for a missing value that have been met."""
    is_plain: bool
    """Whether the last rows had nothing else but numbers as a program writes them."""


@dataclass
class Column:
    kind: str = "empty"
    preview: str = ""
    mark: str = ""
    """Its decimal mark, once that is beyond doubt."""
    commas: list[str] = field(default_factory=list)
    """Until then, its first numbers that have a comma."""
    guess: str = ""
    is_whole: bool = True
    marks_used: set[str] = field(default_factory=set)
    stray: tuple[int, str] | None = None
    """The line and text of its first cell that is not a number."""


class ColumnReader:
    """Turns cells into numbers, with one decimal mark for the table if its first rows show one."""

    def __init__(self, layout: Layout, marks: Sequence[str] = ()) -> None:
        self.separator = layout.separator
        self.columns = [Column(mark=mark) for mark in marks or [""] * layout.width]
        self.shown: str | None = None
        self.gaps: set[str] = set()
        self.is_plain = True

    def read(self, cells: Cells) -> Block:
        self._classify(cells.columns)
        self.is_plain = True
        numbers = {
            place: values
            for place, (column, texts) in enumerate(zip(self.columns, cells.columns, strict=False))
            if column.kind == "double"
            and (values := self._numbers(column, texts, cells.places)) is not None
        }
        shape = len(numbers), len(cells.places)
        return Block(list(numbers), np.array(list(numbers.values())).reshape(shape).T)

    def plan(self) -> Plan:
        columns = list(enumerate(self.columns))
        marks = {place: c.mark or c.guess for place, c in columns if c.kind == "double"}
        empty = [place for place, column in columns if column.kind == "empty"]
        whole = {place for place in marks if self.columns[place].is_whole}
        gaps = sorted(self.gaps - {""})
        return Plan(self.separator, len(columns), marks, whole, empty, gaps, self.is_plain)

    def revised_marks(self) -> list[str]:
        """The marks to read the table again with, if a late comma overturned one."""
        if all(len(column.marks_used) < 2 for column in self.columns):
            return []
        return [column.mark or column.guess for column in self.columns]

    def _classify(self, cells: list[tuple[str, ...]]) -> None:
        depth = max(_FEWEST_ROWS, _SAMPLE_CELLS // len(self.columns))
        samples: list[str] = []
        for column, texts in zip(self.columns, cells, strict=False):
            if column.kind == "empty" and (sample := _first(depth, texts)):
                is_numeric = 2 * sum(map(numerals.looks_numeric, sample)) >= len(sample)
                column.kind = "double" if is_numeric else "text"
                column.preview = excerpt(", ".join(sample[:9]))
                samples += sample
        if self.shown is None:
            self.shown = numerals.decimal_mark(samples) or ""
            for column in self.columns:
                column.mark = self.shown or column.mark

    def _numbers(self, column: Column, texts: Sequence[str], lines: Sequence[int]) -> Array | None:
        if not column.mark and len(column.commas) < _SAMPLE_CELLS and "," in "".join(texts):
            commas = filter(numerals.is_number, (cell for cell in texts if "," in cell))
            column.commas += islice(commas, _SAMPLE_CELLS)
            usual = _MARK_BETWEEN.get(self.separator, "") if column.commas else ""
            column.guess = numerals.decimal_mark(column.commas) or usual
        mark = column.mark or column.guess or "."
        column.marks_used.add(mark)
        column.is_whole = column.is_whole and not "".join(texts).strip("0123456789+- NA?")
        if (values := numerals.parse_plain(texts, mark)) is not None:
            return values
        texts = list(map(str.strip, texts))
        self.gaps.update(numerals.MISSING.intersection(texts))
        texts = numerals.gaps_as_nan(texts)
        if (values := numerals.parse_plain(texts, mark)) is not None:
            return values
        self.is_plain = False
        if (values := numerals.parse_all(texts, mark)) is None:
            column.kind, column.stray = "mixed", _stray(texts, lines, mark)
        return values

    def variable(self, place: int, name: str, rows: int, values: Array | None) -> Variable:
        column = self.columns[place]
        fault = notice = ""
        if column.commas and not numerals.decimal_mark(column.commas):
            cell = column.commas[0].strip()
            readings = {mark: f"{numerals.parse(cell, mark):.15g}" for mark in ".,"}
            if column.guess:
                notice = f"In {name}, “{cell}” was read as {readings[column.guess]}."
            else:
                fault = (
                    f"In {name}, “{cell}” could be {' or '.join(readings.values())}. "
                    "Write the numbers with a decimal point and no thousands separator."
                )
        if column.stray and not fault:
            line, cell = column.stray
            fault = (
                f"Line {line:,} has “{excerpt(cell)}” in the column {name}, which is not a number "
                f"like -1234{column.mark or column.guess or '.'}5. "
                "Correct it, or empty the cell to leave the row out."
            )
        if fault or values is None:
            kind = "mixed" if fault else column.kind
            return Variable(name, (rows, 1), kind, text=column.preview, fault=fault)
        return Variable(name, (rows, 1), "double", values, notices=(notice,) * bool(notice))


def _first(count: int, cells: Iterable[str]) -> list[str]:
    """Of those that are not missing."""
    return list(islice((c for c in map(str.strip, cells) if c not in numerals.MISSING), count))


def _stray(cells: Sequence[str], lines: Sequence[int], mark: str) -> tuple[int, str]:
    return next(
        (line, cell)
        for line, cell in zip(lines, cells, strict=True)
        if numerals.parse(cell, mark) is None
    )
