"""This module weighs whether a first row of numbers names a table's columns, as years may."""

import re
from itertools import pairwise

from descent_lab.core.files.cells import MISSING, read_number

WHOLE = re.compile(r"[-+]?\d+")


def signs_of_a_header(rows: list[list[str]], numeric: list[int]) -> int:
    """Count the signs: that the first row is a series of labels, and is unlike the rows below."""
    columns = [[row[j] for row in rows if row[j] not in MISSING] for j in numeric]
    has_corner = not rows[0][0] and all(row[0] for row in rows[1:])
    columns = [c for c, j in zip(columns, numeric, strict=True) if j or not has_corner]
    values = [list(map(value_of, column)) for column in columns]
    if not columns or any(len(column) < 2 for column in columns):
        return 0
    tops = [column[0] for column in values]
    counts = [column[0] for column in columns] == [str(j) for j in range(len(columns))]
    are_years = len(tops) > 1 and all(map(_is_year, tops)) and len(set(tops)) == len(tops)
    are_years = are_years and not any(all(map(_is_year, column)) for column in values)
    if not (counts or are_years or _steps_evenly(tops)):
        return 0
    wholes = [[bool(WHOLE.fullmatch(cell)) for cell in column] for column in columns]
    unlike = [
        (whole[0] and not any(whole[1:])) or _stands_out(column)
        for whole, column in zip(wholes, values, strict=True)
    ]
    if has_corner or (are_years and all(unlike)):
        return 2
    # A sampled function may well start at 0, 1, 2, but then one of its columns runs on.
    is_typed = any(len(set(whole[1:])) > 1 for whole in wholes)
    if any(map(_steps_evenly, values)) and (is_typed or not any(unlike) or not counts):
        return 0
    is_sorted = any(column == sorted(column) for column in values)
    if counts and all(unlike) and len(tops) > 2 and not is_sorted:
        return 2
    return 1 if counts or are_years or (all(unlike) and len(rows) > 3) else 0


def value_of(cell: str) -> float:
    """Return a cell's number with either decimal mark, or 0 if it has none."""
    return (read_number(cell, ".", "") or read_number(cell, ",", ".") or (0.0,))[0]


def _is_year(value: float) -> bool:
    return 1800 <= value <= 2100 and value.is_integer()


def _steps_evenly(values: list[float]) -> bool:
    steps = {round(after - before, 9) for before, after in pairwise(values)}
    return len(values) > 2 and len(steps) == 1 and steps != {0}


def _stands_out(column: list[float]) -> bool:
    top, low, high = column[0], min(column[1:]), max(column[1:])
    return max(low - top, top - high) > max(2 * (high - low), abs(top) / 2)
