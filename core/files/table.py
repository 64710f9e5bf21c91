"""Tables in text: CSV, TSV, columns between spaces, and cells copied from a spreadsheet."""

import re
from dataclasses import replace
from pathlib import Path

from descent_lab.core.basics.errors import InputError
from descent_lab.core.basics.progress import Progress
from descent_lab.core.files import numerals
from descent_lab.core.files.doubts import SPLIT, readings
from descent_lab.core.files.layout import Layout, NoTable, find_layout, fitted_names, split
from descent_lab.core.files.limits import LONGEST_LINE, MAX_TABLE_COLUMNS, check_count
from descent_lab.core.files.lines import Lines
from descent_lab.core.files.notices import notices_of
from descent_lab.core.files.passages import Passages, Span
from descent_lab.core.files.rows import Rows
from descent_lab.core.files.workspace import Variable, name_after, unique

_FEWEST_LINES, _SAMPLE_CHARACTERS = 8, 20_000
_HASHED_LABEL = re.compile(r'(?<![^\r\n])#\w[^,;\t"\r\n]*(?=[,;\t])')


def read_table_file(path: Path, progress: Progress) -> list[Variable]:
    return _readings(Passages.of_file(path, progress), name_after(path.name), progress)


def read_table(text: str, name: str, progress: Progress, separator: str = "") -> list[Variable]:
    return _readings(Passages.of_text(text, progress), name, progress, separator)


def _readings(text: Passages, name: str, progress: Progress, separator: str = "") -> list[Variable]:
    """The variables of each way in which the text can be read. Nearly always there is one way."""
    sample = _sample(text.head)
    try:
        layout = find_layout(sample.texts, sample.places, separator)
    except NoTable:  # a long preamble, or the empty rows that a rolling mean leaves
        if quoted := _with_labels_quoted(text):
            return read_table(quoted, name, progress, separator)
        sample = _sample(text.head, len(text.head), 10 * _SAMPLE_CHARACTERS)
        layout = find_layout(sample.texts, sample.places, separator)
    check_count("The table", layout.width, "columns", MAX_TABLE_COLUMNS)
    if layout.header is None and (names := _commented_header(text, layout)):
        layout = layout._replace(names=names)
    layouts = readings(layout, sample.texts, sample.places)
    found: list[Variable] = []
    for layout in layouts:
        try:
            variables = _variables(text, layout, name, progress)
        except InputError:
            if layout.reading != SPLIT:
                raise
            # A later line has no comma, so the commas don't part columns.
            return _variables(text, layouts[-1]._replace(reading="", doubt=""), name, progress)
        doubt = layout.doubt and f"In {name}, {layout.doubt}."
        found += [replace(v, reading=layout.reading, doubt=doubt) for v in variables]
    return found


def _variables(text: Passages, layout: Layout, name: str, progress: Progress) -> list[Variable]:
    """One for each column, or one for a table that has only numbers and no header."""
    rows = Rows(text, layout, progress)
    if not rows.grid.height:
        raise NoTable
    while rows.reader.is_stale:
        rows = Rows(text, layout, progress, rows.reader.mark)
    kinds = [column.kind for column in rows.reader.columns]
    values = rows.finish(numeric := rows.reader.places_of("double"))
    numbers = {j: values[:, at : at + 1] for at, j in enumerate(numeric)}
    named: dict[str, Variable] = {}
    for j, header in enumerate(layout.names):
        # An empty column without a name comes from a separator at the end of each row.
        if header or kinds[j] != "empty":
            header = " ".join(header.replace(",", " ").split())
            header = unique(header or f"{name}:{len(named) + 1}", named)
            named[header] = rows.reader.variable(j, header, len(values), numbers.get(j))
    columns = list(named.values())
    if not any(layout.names) and columns and all(column.usable for column in columns):
        own = tuple(notice for column in columns for notice in column.notices)
        columns = [Variable(name, values.shape, "double", values, notices=own)]
    notices = tuple(notices_of(rows, name))
    mark = rows.reader.mark.shown or ("." if layout.separator == "," else "")
    return [replace(v, table=name, notices=notices + v.notices, decimal_mark=mark) for v in columns]


def _sample(lines: Lines, most: int = 200, most_characters: int = _SAMPLE_CHARACTERS) -> Lines:
    characters = 0
    for index, text in enumerate(lines.texts[:most]):
        if index >= _FEWEST_LINES and characters > most_characters:
            return lines[:index]
        check_count(f"Line {lines.places[index]:,}", len(text), "characters", LONGEST_LINE)
        characters += len(text) + 1
    return lines[:most]


def _with_labels_quoted(text: Passages) -> str:
    """Rows like `#FF00AA,1,2` are no comments where they are all that lies under a header."""
    if len(text.head) != 1 or not any(map(_HASHED_LABEL.match, text.top[text.head.places[0] :])):
        return ""
    return _HASHED_LABEL.sub(r'"\g<0>"', text.text(Span(0, text.size)))


def _commented_header(text: Passages, layout: Layout) -> list[str]:
    """Names in a comment just above the data, as `numpy.savetxt` writes them."""
    place, first = text.head.places[layout.start], text.head.texts[layout.start]
    if not (comment := re.match(r"\s*[#%] *(.*)", text.top[place - 2] if place > 1 else "")):
        return []
    names = fitted_names(split(comment[1], layout.separator), split(first, layout.separator))
    return [] if any(map(numerals.is_number, names)) else names
