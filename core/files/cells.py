"""From a table's lines to its cells."""

import csv
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from descent_lab.core.basics.errors import InputError
from descent_lab.core.basics.notation import counted
from descent_lab.core.files.layout import Layout, reader
from descent_lab.core.files.lines import Lines
from descent_lab.core.files.workspace import excerpt

_OPEN_QUOTE = "a quote that is not closed"


class Cells(NamedTuple):
    columns: list[tuple[str, ...]]
    places: Sequence[int]
    """The line on which each row starts."""
    unfinished: Lines
    """The last row, if it stops inside quotes and so goes on in later lines."""


def cells_of(lines: Lines, layout: Layout, is_last: bool) -> Cells:
    # The line added at the end is an empty row, unless an open quote swallows it.
    source = reader([*lines.texts, ""], layout.separator)
    rows, starts = [], [0]
    with suppress(csv.Error):  # a quote is open past the longest cell
        for row in source:
            rows.append(row)
            starts.append(source.line_num)
    is_cut_short = starts[-1] <= len(lines)
    if not is_cut_short:
        del rows[-1], starts[-1]
    if len(rows) < len(lines) or set(map(len, rows)) != {layout.width}:
        for row, start, end in zip(rows, starts, starts[1:], strict=False):
            if end > start + 1 and not _is_one_row(lines.texts[start:end], layout.separator):
                raise _refusal(lines[start:], _OPEN_QUOTE)
            if len(row) != layout.width:
                fault = f"{counted(len(row), 'value')} where the other rows have {layout.width:,}"
                raise _refusal(lines[start:], fault)
    unfinished = lines[starts.pop() :]
    if unfinished and (is_last or is_cut_short):
        raise _refusal(unfinished, _OPEN_QUOTE)
    places = [lines.places[start] for start in starts] if len(rows) < len(lines) else lines.places
    return Cells(list(zip(*rows, strict=True)), places, unfinished)


def _is_one_row(lines: list[str], separator: str) -> bool:
    """And not several, between two stray quotes."""
    try:
        row = next(reader(lines, separator, strict=True))
    except csv.Error:
        return False
    return separator != "\t" or not any("\r" in cell and "\t" in cell for cell in row)


def _refusal(lines: Lines, fault: str) -> InputError:
    line = lines.texts[0]
    fault = _OPEN_QUOTE if line.count('"') % 2 else fault
    return InputError(
        f"Line {lines.places[0]:,} (“{excerpt(line)}”) has {fault}. "
        "Correct it, write NA for a missing value, or start the line with # to skip it."
    )
