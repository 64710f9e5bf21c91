"""Fits a table's columns to the page, in several tables if one would be too wide."""

import re
from collections.abc import Callable, Sequence
from typing import TypeVar

from descent_lab.core.reporting.report.parts import NumberedTable

T = TypeVar("T")
_WORD = re.compile(r"[^\s\u3000-\uffff]+|\S")
_WRAPPED_SHARE, _WIDEST_SHARE = 0.16, 0.4
"""Words wrap in a column of the first share of the page, and none asks for more than the second."""
_SPARE_SHARE = 0.08
"""A narrow table's columns are widened by at most this share of the page."""


def fit_columns(
    grid: NumberedTable, room: float, measure: Callable[[str], float]
) -> list[NumberedTable]:
    """Split a grid into tables that fit `room`, each led by the first column.

    `measure` gives the width of a cell with some text on one line.
    """
    full = [row for row in grid.rows if len(row) == len(grid.headers)]
    least, ample = [], []
    for is_numeric, header, *cells in zip(grid.is_numeric, grid.headers, *full, strict=True):
        texts = [header, *cells]
        ample.append(min(max(map(measure, texts)), _WIDEST_SHARE * room))
        unbroken = [word for text in texts for word in _WORD.findall(text)]
        if is_numeric:
            unbroken += cells
        widest = max(_WRAPPED_SHARE * room, *map(measure, ["", *unbroken]))
        least.append(min(ample[-1], widest))

    def table_of(places: list[int]) -> NumberedTable:
        def chosen(row: Sequence[T]) -> list[T]:
            return [row[place] for place in places if place < len(row)]

        rows, widths = list(map(chosen, grid.rows)), _widths(chosen(least), chosen(ample), room)
        return NumberedTable("", chosen(grid.headers), rows, chosen(grid.is_numeric), widths)

    return list(map(table_of, _groups(least, room)))


def _groups(widths: list[float], room: float) -> list[list[int]]:
    """Return the fewest groups of columns that fit, as even in number as they can be."""

    def packed(most: int) -> list[list[int]]:
        groups = [[0]]
        for place in range(1, len(widths)):
            last = groups[-1]
            if len(last) > most or sum(widths[each] for each in (*last, place)) > room:
                groups.append([0])
            groups[-1].append(place)
        return groups

    return min(map(packed, range(1, len(widths) + 1)), key=len)


def _widths(least: list[float], ample: list[float], room: float) -> list[float]:
    if sum(ample) <= room:
        spare = min((room - sum(ample)) / len(ample), _SPARE_SHARE * room)
        return [width + spare for width in ample]
    share = (room - sum(least)) / (sum(ample) - sum(least))
    return [low + share * (high - low) for low, high in zip(least, ample, strict=True)]
