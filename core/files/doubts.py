"""Tables that can be read in two ways: what the text shows, and what the other files settle.

A first row of numbers may be names, and the comma of `1,5` may be a decimal mark. While the doubt
stands, each reading is listed as a table of its own, so choosing A and b also answers it.
"""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from descent_lab.core.files import numerals
from descent_lab.core.files.footer import is_note, is_summary
from descent_lab.core.files.layout import Layout, find_layout, split
from descent_lab.core.files.workspace import Variable, excerpt

HEADED, ALL = "headed", "all"
"""The first row as names, or as data."""
SPLIT, JOINED = "split", "joined"
"""Commas between columns, or inside the numbers of one."""

_WHOLE = re.compile(r"[-+]?\d+")
_PADDED = re.compile(r",0\d|^-0,")
"""No whole number is written as 05 or -0."""


def readings(layout: Layout, lines: Sequence[str], places: Sequence[int]) -> list[Layout]:
    """The layout as it is or corrected, or each of its rivals."""
    commas = _commas(lines) if layout.separator == "," and not any(layout.names[1:]) else {SPLIT}
    if commas == {SPLIT}:
        return _by_first_row(layout, lines, places)
    joined = find_layout(lines, places, "\t")
    if commas == {JOINED}:
        return _by_first_row(joined, lines, places)
    doubt = _question(joined.start, lines, places, "several numbers or one")
    rivals = [*_by_first_row(layout, lines, places), joined._replace(reading=JOINED)]
    return [r._replace(reading=r.reading or SPLIT, doubt=r.doubt or doubt) for r in rivals]


def _question(line: int, lines: Sequence[str], places: Sequence[int], rivals: str) -> str:
    return f"line {places[line]:,} (“{excerpt(lines[line].strip(), 30)}”) could be {rivals}"


def _commas(lines: Sequence[str]) -> set[str]:
    rows = ((line.strip(), split(line, ",")) for line in lines)
    cells = [line for line, row in rows if not (is_note(row) or is_summary(row))]
    cells = [cell for cell in cells if cell not in numerals.MISSING]
    if not any(all(numerals.parse(c, mark) is not None for c in cells) for mark in ".,"):
        return {SPLIT}
    if len({cell.count(",") for cell in cells}) > 1 or any(map(_PADDED.search, cells)):
        return {JOINED}
    # Decimals end in 0 only where all have the same length.
    ends = [cell.rpartition(",")[2] for cell in cells]
    uneven = len(set(map(len, ends))) > 1 and any(re.fullmatch(r"\d+0", end) for end in ends)
    return {SPLIT} if uneven or not cells else {SPLIT, JOINED}


def _by_first_row(layout: Layout, lines: Sequence[str], places: Sequence[int]) -> list[Layout]:
    rows = [split(line, layout.separator) for line in lines[layout.start :]]
    if any(layout.names) or len(rows[0]) != layout.width:
        return [layout]
    headed = layout._replace(start=layout.start + 1, header=layout.start, names=rows[0])
    found = _first_row(rows[0], [row for row in rows[1:] if len(row) == layout.width])
    if len(found) == 1:
        return [headed if HEADED in found else layout]
    doubt = _question(layout.start, lines, places, "the columns' names or a row of data")
    return [headed._replace(reading=HEADED, doubt=doubt), layout._replace(reading=ALL, doubt=doubt)]


class _Column:
    """How a first cell compares with the numbers under it."""

    def __init__(self, top: str, cells: list[str], mark: str) -> None:
        parsed = [numerals.parse(cell, mark) for cell in (top, *cells)]
        self.value, *below = (math.nan if value is None else value for value in parsed)
        whole = [bool(_WHOLE.fullmatch(cell)) for cell in cells]
        self.top, self.has_years = top, all(map(_is_year, below))
        self.mixes_styles = any(whole) and not all(whole)
        self.differs_in_style = bool(_WHOLE.fullmatch(top)) and not any(whole)
        nearest = min(max(self.value, min(below)), max(below))
        spread = (max(below) - min(below)) * (1 + 2 / len(below))  # few rows understate it
        usual = max(spread, abs(self.value) / 2, abs(nearest) / 2)
        self.stands_out = self.differs_in_style or abs(self.value - nearest) > usual
        self.is_sorted, self.steps_evenly = _order([self.value, *below])
        self.steps_evenly &= len(below) > 1


def _is_year(value: float) -> bool:
    return 1800 <= value <= 2100 and value.is_integer()


def _order(values: list[float]) -> tuple[bool, bool]:
    """Whether the values only rise or only fall, and whether by equal steps too."""
    with np.errstate(all="ignore"):
        steps = np.diff(values)
        ordered = bool((steps > 0).all() or (steps < 0).all())
        return ordered, ordered and bool(np.allclose(steps, steps[:1], atol=0))


def _first_row(first: list[str], rows: list[list[str]]) -> set[str]:
    """Numbers serve as names only in order: 0, 1, 2 as pandas counts, years, or a scale."""
    mark = numerals.decimal_mark(cell for row in rows[:8] for cell in row) or "."
    indexed = not first[0] and all(row[0] for row in rows)
    columns = [
        _Column(top, numbers, mark)
        for top, *cells in list(zip(first, *rows, strict=True))[indexed:]
        if top and (numbers := list(filter(numerals.is_number, cells)))
    ]
    tops, width = [column.top for column in columns], len(columns)
    ordered, even = _order([column.value for column in columns])
    if not (ordered and columns and all(map(numerals.is_number, tops))):
        return {ALL}
    counts_from = next((n for n in (0, 1) if tops == [str(n + j) for j in range(width)]), None)
    years = all(_is_year(column.value) for column in columns)
    if indexed and (counts_from is not None or years or (even and width > 2)):
        return {HEADED}
    stands_out = [column.stands_out for column in columns]
    other_style = all(column.differs_in_style for column in columns)
    continued = any(column.steps_evenly for column in columns)

    if counts_from == 0:
        # A sampled function may well start at 0, 1, 2, but then one of its columns is sorted.
        plain = width > 2 and other_style and not any(column.is_sorted for column in columns)
        # pandas writes a column's whole numbers as 2.0 if it has any fraction.
        typed = any(column.mixes_styles for column in columns)
        possible = not (continued and (typed or not any(stands_out)))
    elif years:
        step = abs(columns[-1].value - columns[0].value) / max(width - 1, 1)
        series = even and step <= 10
        plain = all(stands_out) and (width > 2 or (width == 2 and series))
        dated = any(column.has_years for column in columns)
        possible = all(stands_out) or (series and (width > 2 or not dated))
    else:
        unlike = (even and other_style) or (len(rows) >= 4 and all(stands_out))
        plain = False
        possible = width > 2 and not continued and (unlike or (counts_from == 1 and len(rows) >= 8))
    return {HEADED} if plain else {HEADED, ALL} if possible else {ALL}


def settled(found: list[Variable]) -> Iterator[Variable]:
    """Of a table's rival readings, the only one that suits the other files, or else all."""
    rivals: dict[str, dict[str, Variable]] = {}
    for variable in found:
        if variable.reading and (variable.usable or variable.fault):
            rivals.setdefault(variable.table, {})[variable.reading] = variable
    suiting = {
        table: [reading for reading, v in members.items() if _suits(v, found)]
        for table, members in rivals.items()
    }
    for variable in found:
        table, reading = variable.table, variable.reading
        left = suiting.get(table, [])
        if not reading or left == [reading]:
            yield replace(variable, reading="", doubt="")
        elif len(left) != 1 and (reading != JOINED or JOINED in left):
            name = variable.name
            if name.partition(":")[0] == table:
                name = f"{table}_{reading}{name.removeprefix(table)}"
            yield replace(variable, name=name, table=f"{table}_{reading}")


def _suits(variable: Variable, found: list[Variable]) -> bool:
    others = [other for other in found if other.usable and other.table != variable.table]
    sure = [other for other in others if other.reading not in (HEADED, ALL)]
    beside = [other for other in sure if other.rows == variable.rows]
    if variable.reading in (HEADED, ALL):
        return bool(beside)
    marks = {other.decimal_mark for other in others if other.reading not in (SPLIT, JOINED)}
    tables = [other.table for other in beside if other.table and not other.reading]
    has_matrix = len(tables) > len(set(tables)) or any(
        not other.is_vector and not other.reading for other in beside
    )
    if variable.reading == SPLIT:
        return "," not in marks and ("." in marks or not has_matrix)
    is_matrix = "." in marks or variable.table in ("A", "X")
    return bool(others) and ("," in marks or has_matrix or not is_matrix)
