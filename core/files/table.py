"""Tables in text: CSV, TSV, columns between spaces, and cells copied from a spreadsheet."""

import re
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from descent_lab.core.errors import InputError
from descent_lab.core.files import numerals
from descent_lab.core.files.columns import ColumnReader
from descent_lab.core.files.doubts import JOINED, SPLIT, readings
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
from descent_lab.core.files.lines import Lines
from descent_lab.core.files.remainder import Irregular, Remainder
from descent_lab.core.files.text import encoding_of, read_bytes, read_text
from descent_lab.core.files.workspace import Variable, excerpt, name_after, unique
from descent_lab.core.notation import counted
from descent_lab.core.progress import Progress

_SAMPLE_LINES, _FEWEST_LINES, _SAMPLE_CHARACTERS = 200, 8, 20_000
_MOST_FOOTER_LINES = 20
_FIRST_BYTES = 1 << 18


def read_table_file(path: Path, progress: Progress) -> list[Variable]:
    name, first = name_after(path.name), read_bytes(path, _FIRST_BYTES)
    whole_lines = first[: first.rfind(b"\n") + 1]
    is_long = len(first) == _FIRST_BYTES and whole_lines.count(b"\n") > _FEWEST_LINES
    if is_long and not (encoding := encoding_of(whole_lines)).startswith("utf-16"):
        with suppress(Irregular, InputError):
            text = whole_lines.decode(encoding, errors="replace")
            return read_table(text, name, progress, rest=Remainder(path, len(whole_lines)))
    return read_table(read_text(path), name, progress)


def read_table(
    text: str, name: str, progress: Progress, separator: str = "", rest: Remainder | None = None
) -> list[Variable]:
    """The variables of each way in which the text can be read. Nearly always there is one way."""
    everything = Lines.of(text)
    lines = everything.meaningful()
    sample = _sample(lines)
    places = lines.places[: len(sample)].tolist()
    layout = find_layout(sample, places, separator)
    check_count("The table", layout.width, "columns", MOST_TABLE_COLUMNS)
    if layout.header is None and (names := _commented_header(everything, lines, layout)):
        layout = layout._replace(names=names)
    layouts = readings(layout, sample, places)
    found: list[Variable] = []
    for layout in layouts:
        try:
            variables = _variables(lines, layout, name, progress, rest)
        except InputError:
            if layout.reading != SPLIT or rest:
                raise
            # A later line has no comma, so the commas don't part columns.
            joined = layouts[-1]._replace(reading="", doubt="")
            return _variables(lines, joined, name, progress, rest)
        doubt = layout.doubt and f"In {name}, {layout.doubt}."
        found += [replace(v, reading=layout.reading, doubt=doubt) for v in variables]
    return found


def _variables(
    lines: Lines, layout: Layout, name: str, progress: Progress, rest: Remainder | None
) -> list[Variable]:
    """One for each column, or one for a table that has only numbers and no header."""
    end = len(lines)
    while end > max(layout.start + 1, len(lines) - _MOST_FOOTER_LINES) and is_footer(
        split(lines.text(end - 1), layout.separator)
    ):
        end -= 1
    rows = lines[layout.start : end]
    if not rows:
        raise NoTable
    if rest and end < len(lines):
        raise Irregular
    check_shape("The table", (len(rows), layout.width))
    notices = tuple(_notices(lines, layout, end, name))

    progress("Splitting rows", None)
    cells, headers = _cells(rows, layout), layout.names
    # An empty column without a name comes from a separator at the end of each row.
    kept = [j for j, column in enumerate(cells) if headers[j] or column.null_count < len(column)]
    names: dict[str, None] = {}
    for place, j in enumerate(kept, 1):
        header = " ".join(headers[j].replace(",", " ").split())
        names[unique(header or f"{name}:{place}", names)] = None
    reader = ColumnReader(cells, rows, layout.separator, progress)
    with ThreadPoolExecutor(2) as pool:
        columns = list(pool.map(reader.read, names, (cells[j] for j in kept)))
    if rest:
        columns = rest.extend(dict(zip(kept, columns, strict=True)), layout, reader.mark)
    if not any(headers) and columns and all(column.usable for column in columns):
        values = np.array([column.values[:, 0] for column in columns]).T
        own = tuple(notice for column in columns for notice in column.notices)
        columns = [Variable(name, values.shape, "double", values, notices=own)]
    mark = reader.shown or ("." if layout.separator == "," else "")
    return [replace(v, table=name, notices=notices + v.notices, decimal_mark=mark) for v in columns]


def _sample(lines: Lines) -> list[str]:
    sample: list[str] = []
    for index in range(min(len(lines), _SAMPLE_LINES)):
        if index >= _FEWEST_LINES and sum(map(len, sample)) > _SAMPLE_CHARACTERS:
            break
        sample.append(lines.text(index))
        check_count(f"Line {lines.places[index]:,}", len(sample[-1]), "characters", 1_000_000)
    return sample


def _notices(lines: Lines, layout: Layout, end: int, name: str) -> Iterator[str]:
    if layout.reading == JOINED:
        yield f"Each line of {name} was read as one number."
    if layout.header is not None and any(map(numerals.is_number, layout.names)):
        yield f"Line {lines.places[layout.header]:,} of {name} was taken as the columns' names."
    skipped = [i for i in (*range(layout.start), *range(end, len(lines))) if i != layout.header]
    if skipped:
        shown = [f"line {lines.places[i]:,} (“{excerpt(lines.text(i), 30)}”)" for i in skipped[:3]]
        more = f" and {len(skipped) - 3:,} more" if len(skipped) > 3 else ""
        yield f"Left out of {name}, as neither header nor data: {', '.join(shown)}{more}."


def _commented_header(everything: Lines, lines: Lines, layout: Layout) -> list[str]:
    """Names in a comment just above the data, as `numpy.savetxt` writes them."""
    rows, separator = lines[layout.start :], layout.separator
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
