"""Guessing a table's format from the head of its text.

The table is the longest block of rows and columns that hold numbers, its names are the nearest
row of names above it, and the rest is notes. Two signs act, and one asks.
"""

import csv
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import compress, takewhile, zip_longest
from statistics import mode

import numpy as np

from descent_lab.core.basics.errors import InputError
from descent_lab.core.basics.language import tr
from descent_lab.core.files.ambiguity import Ambiguity, either
from descent_lab.core.files.cells import COMMENT, MISSING, is_number, is_value, is_word, read_number
from descent_lab.core.files.naming import excerpt
from descent_lab.core.files.roles import are_plain_names, likeness_to_names, unevenness
from descent_lab.core.files.table_format import COMMA_AND_SPACE, NONE, SPACES, TableFormat

_SEPARATORS = ("\t", ";", "|", ",", "，", SPACES)
_OTHER_MARK = {".": ",", ",": "."}
_MARK_NAMES = {".": "point", ",": "comma"}
_SAMPLED_LINES = 40
_HOLDS_A_NUMBER = re.compile(r"(?<!\w)\d")
_IS_NO_RULE = re.compile(r"[^-=_*~+:─━═ ]")
_WHOLE = re.compile(r"[-+]?\d+")
Rows = dict[int, list[str]]


def split(line: str, separator: str) -> list[str]:
    if separator in (SPACES, COMMA_AND_SPACE):
        line = " ".join(line.split())
    if '"' not in line or len(line) > csv.field_size_limit() or separator == COMMA_AND_SPACE:
        return [cell.strip() for cell in line.split(separator)]
    cells = next(csv.reader([line.replace("\n", " ")], delimiter=separator, skipinitialspace=True))
    return [cell.strip() for cell in cells]


class Guess:
    """What a format leaves open, the doubts about it, and the columns as a `Grid` lists them."""

    def __init__(self, lines: Sequence[str], given: TableFormat) -> None:
        self._lines, self.ambiguities, self.notices = lines, list[Ambiguity](), list[str]()
        first, last = given.rows or ((given.header or 0) + 1, 0)
        if first > len(lines) + 1:
            raise InputError(tr("It ends at row {row:,}, before the rows to use.", row=len(lines)))
        span = range(first, min(last or len(lines), len(lines)) + 1)
        plain = [row for row in span if not COMMENT.match(lines[row - 1])]
        # Labels such as #FF00AA are no comments where no other line has a digit.
        if not any(re.search(r"(?<![^\W\d])\d", lines[row - 1]) for row in plain):
            plain = list(span)
        plain = [row for row in plain if lines[row - 1].strip(" \t,;|")]
        self._separator = given.separator or _separator_of([lines[row - 1] for row in plain])
        body = self._table_among({row: self._cells(row) for row in plain})
        top, header = min(body, default=first), given.header
        if header is None:
            header = self._header_above(top)
            if not header and not given.rows and self._is_header_of_numbers(body):
                header = top
        self.names = (self._names(header) or self._cells(header)) if header else []
        self.names += [""] * (max([self._width - 1, *self.beside]) + 1 - len(self.names))
        columns = [[cells[j] for cells in body.values()] for j in self.numeric]
        decimal = given.decimal or _OTHER_MARK.get(given.thousands or "") or self._decimal(columns)
        guessed = TableFormat(
            separator=self._separator,
            decimal=decimal,
            thousands=_OTHER_MARK[decimal],
            header=header,
            rows=(header + 1 if header else min(top, max(self._start, first)), 0),
        )
        if given.rows and header >= first:
            given = replace(given, rows=(header + 1, last))
        self.format = replace(given.over(guessed), marks=())
        self.shows_thousands = any(str(self.format.thousands) in "".join(c) for c in columns)
        """Whether any number in the head has its thousands marked."""
        padding = f"{self._separator} ", ' "'
        self.is_padded = self._separator != SPACES and any(p in s for s in lines for p in padding)
        """Whether any cell in the head begins with a space."""

    def _cells(self, row: int) -> list[str]:
        return split(self._lines[row - 1], self._separator) if 0 < row <= len(self._lines) else []

    def _table_among(self, rows: Rows) -> Rows:
        """Return the rows of the longest block of numbers, or of a table that is stacked on it."""
        runs = _runs(rows)
        pairs = [(_block(run), run) for run in runs] or [({}, {})]
        longest = max(pairs, key=lambda pair: tuple(map(len, pair)))
        block, main = next(pair for pair in pairs if pair is longest or self._is_table(pair[0]))
        block = block or main
        widths = Counter(len(cells) for cells in block.values() for _ in filter(is_number, cells))
        self._width = max(widths, key=lambda width: (widths[width], width), default=1)
        self.beside = self._notes_beside(main, block)
        full = [cells for cells in block.values() if len(cells) == self._width]
        columns = {j: c for j, c in enumerate(zip(*full, strict=True)) if j not in self.beside}
        self.measured = [j for j, c in columns.items() if 2 * sum(map(is_value, c)) >= len(c)]
        self.numeric = [j for j in self.measured if any(map(is_number, columns[j]))]

        tests = dict.fromkeys(self.measured, is_value) | dict.fromkeys(self.numeric, is_number)

        def fits(row: int) -> bool:
            cells, gaps = rows[row], MISSING if row in main else ()
            is_wider = row not in main and sum(map(is_value, cells)) > len(tests)
            return not is_wider and all(f(cells[j]) or cells[j] in gaps for j, f in tests.items())

        wide = [row for run in runs for row in run if len(rows[row]) >= self._width]
        self._start = next((row for row in main if len(rows[row]) == self._width), len(self._lines))
        return {row: rows[row] for row in list(filter(fits, wide)) or wide}

    def _is_table(self, block: Rows) -> bool:
        """Return whether a block is more than settings, which have labels and no names above."""
        cells, above = block.get(top := min(block, default=0), []), self._cells(top - 1)
        if is_value(next(filter(None, cells), "")):
            return sum(map(is_value, cells)) > 1
        return len(block) > 2 and len(above) == len(cells) and all(map(is_word, above[1:3]))

    def _notes_beside(self, main: Rows, block: Rows) -> set[int]:
        """Return the columns at each side that don't end with the block and stand apart from it."""
        top, last = min(block, default=0), max(block, default=0)
        height = sum(top <= row <= last for row in main)
        columns = list(zip_longest(*(main[row] for row in main if row >= top), fillvalue=""))
        filled = [{at for at, cell in enumerate(c, 1) if cell not in MISSING} for c in columns]
        numeric = {j for j, column in enumerate(columns) if any(map(is_number, column))}
        named = {j for up in (1, 2, 3) for j, c in enumerate(self._cells(top - up)) if is_word(c)}

        def is_short(j: int) -> bool:
            return 2 * len(filled[j]) <= height or abs(max(filled[j]) - height) > 2 * (j in named)

        def is_list(*pair: int) -> bool:
            label, value = min(pair), max(pair)
            return label not in numeric and value in numeric and filled[label] >= filled[value]

        notes: set[int] = set()
        for side in range(len(columns)), reversed(range(len(columns))):
            short, used, end = list(takewhile(is_short, side)), 0, 0
            for at, j in enumerate(short):
                used += bool(filled[j])
                is_few = 2 * len(filled[j]) <= (min(height, 4) if j in named else height)
                is_stray, is_gap = is_few and j in numeric and j < self._width, not filled[j]
                if is_stray or (is_gap and used > 1) or is_list(j, short[max(at - 1, 0)]):
                    end = at + 1
            notes.update(short[:end])
        rest = [c for j, c in enumerate(columns) if j not in notes and any(map(is_value, c))]
        return notes if len(rest) > 1 and self._separator != SPACES else set()

    def _header_above(self, top: int) -> int:
        """Return the row that may name the columns of the data that starts at `top`, or 0."""
        layers, comments, partly_numbers = list[int](), list[int](), 0
        measured, settings = set(self.measured), 0
        for row in range(top - 1, 0, -1):
            cells = self._cells(row)
            facing = [cells[j] for j in self.numeric if j < len(cells)]
            words = list(filter(is_word, facing))
            label, *values = [*filter(None, cells)] or [""]
            is_setting = len(values) == 1 and is_word(label) and is_value(values[0])
            if words and not any(map(_IS_NO_RULE.search, words)):
                continue
            if COMMENT.match(self._lines[row - 1]):
                if not layers and comments[-1:] in ([], [row + 1]) and self._names(row):
                    comments.append(row)
            elif is_setting and not layers and not is_number(values[0]):
                settings += 1  # a date is a plainer sign than a number
            elif words and not any(map(is_number, facing)) and self._names(row):
                layers.append(row)
            elif layers or (words and len(cells) != self._width):
                if not layers and not comments and len(words) > 1 and all(cells):
                    self._question_the_names(row)
                if layers or any(map(str.isalpha, "".join(words))):
                    break
            elif row == top - 1 and not all(map(_HOLDS_A_NUMBER.search, words)):
                partly_numbers = row if self._names(row) else 0
            elif partly_numbers and not any(cells):
                break
            settings += is_setting and not layers

        def merit(row: int) -> tuple[float, int, int]:
            names = [name for j, name in enumerate(self._names(row)) if j in measured]
            # A layer that names groups of columns, or what was measured in each, repeats itself.
            likeness = likeness_to_names(names)
            return likeness, len(set(names) - {""}), row if likeness == 1 else -row

        if settings > 1:  # words above a list of settings are one more, unless they are plain names
            layers, partly_numbers = [r for r in layers if are_plain_names(self._names(r))], 0
        return max(layers, key=merit, default=partly_numbers) or max(comments, key=merit, default=0)

    def _question_the_names(self, row: int) -> None:
        if self._separator != SPACES and not self.ambiguities:
            reason = tr(
                "Row {row:,} has {names:,} names and the rows below have {values:,} values. "
                "Check for commas inside numbers.",
                row=row,
                names=len(self._cells(row)),
                values=self._width,
            )
            answers = (tr("It is a title"), NONE), (tr("It names the first columns"), row)
            self.ambiguities.append(either(reason, "header", *answers))

    def _names(self, row: int) -> list[str]:
        """Return a row as a name for each column, or nothing if it does not match them."""
        line = self._lines[row - 1] if row <= len(self._lines) else ""
        is_comment = bool(COMMENT.match(line)) and not re.match(r"[#%] ?[,;\t]", line)
        line = re.sub(r"^\s*(#+|%+|//) *", "", line) if is_comment else line
        ways = [split(line, self._separator)]
        if self._separator == SPACES or is_comment:
            line = re.sub(r"^\s*\w+: ", "", line).strip()  # as in "Data:  y  x"
            gaps = r"\s\s+|\t", r"\s++(?![(\[])", r"\s*,\s*"  # a unit stays with its name
            ways += [re.split(gap, line) for gap in gaps]
        for names in ways:
            filled = [name for name in names if name]
            is_title = self._width > 2 and filled == names[:1]
            is_setting = is_comment and ("=" in line or any(map(is_number, names)))
            if is_title or not filled or is_setting:
                continue
            has_more = len(names) > self._width and self._separator != SPACES and not is_comment
            if len(names) == self._width or has_more:
                return names
        names = ways[0]
        if is_comment or len(names) < 2:
            return []
        # R and pandas write no name above their row names.
        below = [self._cells(row + step)[:1] for step in (1, 2)]
        has_row_names = 0 not in self.numeric or below in ([["0"], ["1"]], [["1"], ["2"]])
        if len(names) == self._width - 1 and all(names) and has_row_names:
            return ["", *names]
        is_padded = set(self._cells(row + 1)[len(names) :]) == {""}
        return names if is_padded else []

    def _is_header_of_numbers(self, body: Rows) -> bool:
        """Return whether the first row is a series of labels, and also unlike the rows below."""
        rows = list(body.values())
        if len(rows) < 2 or self._width < 2:
            return False
        has_corner = not rows[0][0] and all(row[0] for row in rows[1:])
        columns = [[row[j] for row in rows] for j in self.numeric if j or not has_corner]
        signs = _signs_of_labels([column for column in columns if column[0]], has_corner)
        if signs == 1:
            top = min(body)
            reason = tr(
                "Row {row:,} (“{text}”) could be the columns' names or a row of data.",
                row=top,
                text=excerpt(self._lines[top - 1]),
            )
            answers = (tr("It is data"), NONE), (tr("It holds the names"), top)
            self.ambiguities.append(either(reason, "header", *answers))
        return signs == 2

    def _decimal(self, columns: list[list[str]]) -> str:
        """Return the mark of most cells that can be read in only one way."""
        marked = [cell for column in columns for cell in column if "." in cell or "," in cell]
        lead = sum(is_number(cell, ".") - is_number(cell, ",") for cell in marked)
        unclear = next(
            (cell for cell in marked if is_number(cell, ".") and is_number(cell, ",")), ""
        )
        if lead or not unclear or self._separator == ",":
            return "," if lead < 0 else "."
        mark, other = (".", ",") if "." in unclear else (",", ".")
        beside = (cell for column in columns if mark in "".join(column) for cell in column)
        wholes = [abs(float(cell)) for cell in filter(_WHOLE.fullmatch, beside)]
        if mark == "." and (self._separator == SPACES or (self._separator != ";" and not wholes)):
            return mark
        # Semicolons go with decimal commas, and the likes of 850 beside 1.040 with thousands.
        has_hundreds = min(wholes, default=0) >= 100
        likelier = "," if has_hundreds else mark
        readings = {mark: unclear.replace(mark, "."), other: unclear.replace(mark, "")}
        if self._separator == ";" and has_hundreds == (mark == "."):
            notice = tr("“{cell}” was read as {number}.", cell=unclear, number=readings[likelier])
            self.notices.append(notice)
            return likelier
        reason = tr(
            "“{cell}” could be {large} or {small}.",
            cell=unclear,
            large=readings[other],
            small=readings[mark],
        )
        marks = likelier, _OTHER_MARK[likelier]
        answers = ((tr("It is {number}", number=readings[m]), _MARK_NAMES[m]) for m in marks)
        self.ambiguities.append(either(reason, "decimal", *answers))
        return likelier


def _runs(rows: Rows) -> list[Rows]:
    """Return the rows that hold numbers, parted at each heading and at a gap before a new width."""
    runs, last = list[Rows](), list[str]()
    for row, cells in rows.items():
        is_after_gap, is_as_wide = row - 1 not in rows, len(cells) == len(last)
        facing = compress(cells, map(is_number, last))
        if any(map(is_number, cells)):
            if not last or (is_after_gap and not is_as_wide):
                runs.append({})
            runs[-1][row] = last = cells
        elif is_after_gap or not is_as_wide or any(map(is_word, facing)):
            last = []
    return runs


def _block(run: Rows) -> Rows:
    """Return the rows that are no setting, which is a label with one value. One row is no block."""
    block = {r: c for r, c in run.items() if not any(map(is_word, c)) or sum(map(is_value, c)) > 1}
    return block if len(block) > 1 else {}


def _signs_of_labels(columns: list[list[str]], has_corner: bool) -> int:
    """Count the signs that the first cells name their columns, as years or 0, 1, 2 may."""
    if not columns:
        return 0
    values = np.array([list(map(_value_of, column)) for column in columns]).T
    top, rest = values[0], values[1:]
    is_year = (values >= 1800) & (values <= 2100) & (values == values.round())
    are_years = is_year[0].all() and len(set(top)) == len(top) > 1 and not is_year.all(0).any()
    counts = [column[0] for column in columns] == list(map(str, range(len(top))))
    if not (counts or are_years or not unevenness(top)):
        return 0
    is_whole = np.array([[bool(_WHOLE.fullmatch(cell)) for cell in c] for c in columns]).T
    low, high = np.fmin.reduce(rest), np.fmax.reduce(rest)
    stands_out = np.maximum(low - top, top - high) > np.maximum(2 * (high - low), abs(top) / 2)
    is_unlike = stands_out | (is_whole[0] & ~is_whole[1:].any(0))
    if has_corner or (are_years and is_unlike.all()):
        return 2
    # A sampled function may well start at 0, 1, 2, but then one of its columns runs on.
    is_typed = (is_whole[1:].any(0) & ~is_whole[1:].all(0)).any()
    if not all(map(unevenness, values.T)) and (is_typed or not is_unlike.any() or not counts):
        return 0
    is_sorted = (values[1:] >= values[:-1]).all(0).any()
    if counts and is_unlike.all() and len(top) > 2 and not is_sorted:
        return 2
    return int(counts or are_years or (is_unlike.all() and len(rest) > 2))


def _value_of(cell: str) -> float:
    return (read_number(cell, ".", "") or read_number(cell, ",", ".") or (np.nan,))[0]


def _separator_of(lines: list[str]) -> str:
    """Return the separator that leaves the most digits in clean cells, in the most even rows."""
    lines = lines[:: len(lines) // _SAMPLED_LINES + 1]

    def merit(separator: str) -> tuple[int, int]:
        rows = [split(line, separator) for line in lines]
        numeric = [row for row in rows if any(map(is_number, row))]
        usual = mode(map(len, numeric or [[]]))
        firmer = set(_SEPARATORS[: _SEPARATORS.index(separator)])
        clean = [
            cell
            for row in numeric
            if len(row) == usual or separator != SPACES  # words with spaces make uneven rows
            for cell in row
            if is_number(cell) or (any(map(str.isalpha, cell)) and firmer.isdisjoint(cell))
        ]
        widths = Counter(len(row) for row in rows if len(row) > 1)
        return sum(map(str.isdigit, "".join(clean))), max(widths.values(), default=0)

    best = max(_SEPARATORS, key=merit)
    rows = [split(line, COMMA_AND_SPACE) for line in lines if is_number(line.split(",")[0].strip())]
    are_pairs = all(len(row) > 1 and all(is_number(cell, ",") for cell in row) for row in rows)
    if best == "," and are_pairs and any(all("," in cell for cell in row) for row in rows):
        return COMMA_AND_SPACE
    return ";" if best == "," and _are_decimal_commas(lines) else best


def _are_decimal_commas(lines: list[str]) -> bool:
    """Return whether each line is one number, and some line can't be two."""
    has_one_name = is_word(lines[0].strip()) and "," not in lines[0] and " " not in lines[0]
    cells = [line.strip() for line in lines[1:]] if has_one_name else list(map(str.strip, lines))
    if not all(cell in MISSING or is_number(cell) for cell in cells):
        return False
    return has_one_name or any("," not in cell or re.search(r",0\d|^-0,", cell) for cell in cells)
