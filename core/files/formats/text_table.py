"""This module reads a table of any size from text, with one call of pandas."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from typing import Any, TextIO

import numpy as np

from descent_lab.core.basics.errors import InputError
from descent_lab.core.basics.language import tr
from descent_lab.core.basics.progress import Progress
from descent_lab.core.files.cells import COMMENT, MISSING, Column, read_number
from descent_lab.core.files.formats.guessing import Guess, split
from descent_lab.core.files.grid import Grid
from descent_lab.core.files.limits import LONGEST_LINE, MAX_TABLE_COLUMNS, check_count, check_shape
from descent_lab.core.files.table_format import SPACES, TableFormat

_HEAD_LINES, _HEAD_CHARACTERS, _FEWEST_LINES = 1000, 50_000, 8
_CHUNK_CELLS, _FEWEST_CHUNK_ROWS = 200_000, 1000
_OPEN_QUOTE = re.compile(r'(^|[,;\t|]) *"(?:[^"]|"")*+$')
_MAX_LINES_IN_A_CELL = 100


def read_grid(text: TextIO, size: int, name: str, given: TableFormat, progress: Progress) -> Grid:
    """Return the cells of a table whose text has about `size` characters."""
    head = _read_head(text, max(given.header or 0, given.rows[0] if given.rows else 0))
    guess = Guess(head, given)
    form, width = guess.format, len(guess.names)
    check_count(name, width, "columns", MAX_TABLE_COLUMNS)
    assert form.rows and form.separator
    above = head[: form.rows[0] - 1]
    # One more column than the table has shows which rows are too long.
    builders = [_ColumnBuilder(form) for _ in range(width + 1)]
    numbering = form.separator.join(map(str, range(width + 1)))
    stream = _Stream("\n".join([numbering, *head[len(above) :], ""]), text)
    height = 0
    for chunk in _chunks(stream, form, width, len(above)):
        height += len(chunk)
        check_shape(name, (height, width))
        for builder, (_, cells) in zip(builders, chunk.items(), strict=True):
            builder.add(cells)
        progress(tr("Reading {name}", name=name), min(stream.characters_read / max(size, 1), 1))
    columns = [builders.pop(0).finish() for _ in range(width + 1)]
    rows_above = [split(line, form.separator) for line in above]
    return Grid(name, form, guess.names, rows_above, columns, tuple(guess.doubts))


def _read_head(text: TextIO, skipped: int) -> list[str]:
    """Return the first rows. A quoted cell may take a row over several lines."""
    head: list[str] = []
    characters = 0
    while line := text.readline(LONGEST_LINE + 1):
        check_count(tr("Row {row:,}", row=len(head) + 1), len(line), "characters", LONGEST_LINE)
        if '"' in line and _OPEN_QUOTE.search(line) and not COMMENT.match(line):
            for more in islice(text, _MAX_LINES_IN_A_CELL):
                line += more
                if line.count('"') % 2 == 0:
                    break
        head.append(line.removesuffix("\n"))
        if (count := len(head) - skipped) > 0:
            characters += len(line)
        if count >= _HEAD_LINES or (count >= _FEWEST_LINES and characters > _HEAD_CHARACTERS):
            break
    return head


class _Stream:
    """A stream gives pandas the lines that were already read, and then the rest of the text."""

    def __init__(self, start: str, rest: TextIO) -> None:
        self._start, self._rest, self.characters_read = start, rest, 0

    def read(self, size: int = -1) -> str:
        block, self._start = self._start or self._rest.read(size), ""
        self.characters_read += len(block)
        return block

    def __iter__(self) -> Iterator[str]:
        return iter(self.read, "")


def _chunks(stream: _Stream, form: TableFormat, width: int, rows_above: int) -> Iterator[Any]:
    import pandas

    # At the edges, "NaN" is kept as text: it tells such a row from an empty or a short one.
    edges = (0, width - 1, width) if form.separator == SPACES else (0, width)
    try:
        yield from pandas.read_csv(
            stream,
            sep=r"\s+" if form.separator == SPACES else form.separator,
            decimal=form.decimal,
            usecols=range(width + 1),
            index_col=False,
            skip_blank_lines=False,
            skipinitialspace=True,
            keep_default_na=False,
            na_values={str(j): [""] if j in edges else MISSING for j in range(width + 1)},
            chunksize=max(_CHUNK_CELLS // width, _FEWEST_CHUNK_ROWS),
            low_memory=False,
        )
    except pandas.errors.ParserError as error:
        if not (found := re.search(r"EOF inside string .* (\d+)", str(error))):  # not words
            raise
        row = rows_above + int(found[1])
        raise InputError(tr("Row {row:,} opens a quote that is never closed.", row=row)) from None


class _ColumnBuilder:
    """A builder gathers a column's chunks, and reads the cells that pandas left as text."""

    def __init__(self, form: TableFormat) -> None:
        self._marks = form.decimal or ".", form.thousands or ""
        self._missing = form.missing or ()
        self._values: list[Any] = [np.empty(0)]
        self._codes: dict[int, Any] = {}
        self._texts, self._units, self._height = {"": 0}, set[str](), 0

    def add(self, cells: Any) -> None:
        if cells.dtype.kind in "biuf":
            self._values.append(cells.to_numpy(float))
        else:
            places, distinct = cells.factorize()
            # A missing cell has the place -1, and so takes the last.
            values, codes = zip(*map(self._read, [*distinct.tolist(), ""]), strict=True)
            self._values.append(np.array(values)[places])
            self._codes[self._height] = np.array(codes, np.int32)[places]
        self._height += len(cells)

    def _read(self, cell: object) -> tuple[float, int]:
        text = str(cell).strip()
        if number := read_number(text, *self._marks):
            if number[0]:
                self._units.add(number[1])
            return number[0], 0
        return np.nan, self._texts.setdefault(text.strip("\ufeff\x1a"), len(self._texts))

    def finish(self) -> Column:
        values, codes = np.concatenate(self._values), np.zeros(self._height, np.int32)
        for start, part in self._codes.items():
            codes[start : start + len(part)] = part
        for word in self._missing:
            if number := read_number(word, ".", ""):
                stands_in = values == number[0]
                values[stands_in] = np.nan
                codes[stands_in] = self._texts.setdefault(word, len(self._texts))
        column = Column(values, codes, list(self._texts), frozenset(self._units))
        return replace(column, missing=MISSING.union(self._missing))
