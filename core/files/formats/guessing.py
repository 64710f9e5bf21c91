"""This module guesses a table's format from the head of its text. Two signs act, and one asks."""

import csv
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby

import numpy as np

from descent_lab.core.basics.arrays import Array
from descent_lab.core.basics.errors import InputError
from descent_lab.core.basics.language import tr
from descent_lab.core.files.ambiguity import Ambiguity, Answer
from descent_lab.core.files.cells import COMMENT, MISSING, is_number, is_word, read_number
from descent_lab.core.files.table_format import NONE, SPACES, TableFormat
from descent_lab.core.files.workspace import excerpt

_SEPARATORS = ("\t", ";", "|", ",", "，", SPACES)
_OTHER_MARK = {".": ",", ",": "."}
_MARK_NAMES = {".": "point", ",": "comma"}
_SAMPLED_LINES = 40
_HOLDS_A_NUMBER = re.compile(r"(?<!\w)\d")
_WHOLE = re.compile(r"[-+]?\d+")


def split(line: str, separator: str) -> list[str]:
    """Return the cells of one line."""
    if separator == SPACES:
        line = " ".join(line.split())
    if '"' not in line or len(line) > csv.field_size_limit():
        return [cell.strip() for cell in line.split(separator)]
    cells = next(csv.reader([line.replace("\n", " ")], delimiter=separator, skipinitialspace=True))
    return [cell.strip() for cell in cells]


class Guess:
    """A guess fills in what a format leaves open, and notes what it could not be sure of."""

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
        body = self._data_rows({row: self._cells(row) for row in plain})
        top, header = min(body, default=first), given.header
        if header is None:
            header = self._header_above(top)
            if not header and not given.rows and self._is_header_of_numbers(body):
                header = top
        self.names = (self._names(header) or self._cells(header)) if header else []
        """One for each column, empty where it has none."""
        self.names += [""] * (self._width - len(self.names))
        columns = [[cells[j] for cells in body.values()] for j in self.numeric]
        decimal = given.decimal or _OTHER_MARK.get(given.thousands or "") or self._decimal(columns)
        guessed = TableFormat(
            separator=self._separator,
            decimal=decimal,
            thousands=_OTHER_MARK[decimal],
            header=header,
            rows=(header + 1 if header else self._first_row(top, first), 0),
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

    def _data_rows(self, rows: dict[int, list[str]]) -> dict[int, list[str]]:
        """Return the rows that are like the first sizeable run of rows with numbers."""
        numbers = {row: list(map(is_number, cells)) for row, cells in rows.items()}
        runs = [list(run) for _, run in groupby(rows, lambda row: any(numbers[row]))]

        def weight(run: list[int]) -> float:
            # A row counts for its numbers, and for less the more words stand among them.
            return sum(sum(numbers[r]) ** 3 / max(sum(map(bool, rows[r])), 1) ** 2 for r in run)

        richest = max(runs, key=weight, default=[])
        sizeable = (run for run in runs if 3 * weight(run) > weight(richest) and len(run) > 2)
        tables = (run for run in sizeable if all(sum(numbers[row]) > 1 for row in run))
        main = min(next(tables, richest), richest)
        widths = Counter[int]()
        for row in main:
            widths[len(rows[row])] += sum(numbers[row])
        self._width = max(widths, key=lambda width: (widths[width], width), default=1)
        full = [row for row in main if len(rows[row]) == self._width]
        steps = np.diff(full)
        gaps = 3 + np.flatnonzero(steps[2:] > steps[:1])
        votes = np.array([numbers[row] for row in full] or [[False]])
        shares = np.maximum(votes.mean(0), votes[: min(gaps, default=None)].mean(0))
        self.numeric: list[int] = np.flatnonzero(shares >= 0.5).tolist()
        """The places of the columns that are mostly numbers, in all or up to the first gap."""
        wide = {row: c for row, c in rows.items() if any(numbers[row]) and len(c) >= self._width}
        return {
            row: cells
            for row, cells in wide.items()
            if all(numbers[row][j] or cells[j] in MISSING for j in self.numeric)
            and not any(map(is_word, cells[self._width :]))
        } or wide

    def _header_above(self, top: int) -> int:
        """Return the row that may name the columns of the data that starts at `top`, or 0."""
        block: list[int] = []
        partly_numbers = comment = 0
        for row in range(top - 1, 0, -1):
            cells = self._cells(row)
            facing = [cells[j] for j in self.numeric if j < len(cells)]
            words = list(filter(is_word, facing))
            if COMMENT.match(self._lines[row - 1]):
                if not block and not comment and self._names(row):
                    comment = row
            elif words and not any(map(is_number, facing)) and self._names(row):
                block.append(row)
            elif block or (words and len(cells) != self._width):
                if not block and not comment and len(words) > 1 and all(cells):
                    self._question_the_names(row)
                if block or any(map(str.isalpha, "".join(words))):
                    break
            elif row == top - 1 and not all(map(_HOLDS_A_NUMBER.search, words)):
                partly_numbers = row if self._names(row) else 0
        # Of several header lines, the names are the most varied: groups repeat, and so do units.
        varied = max(reversed(block), key=lambda r: len(set(self._cells(r)) - {""}), default=0)
        return varied or partly_numbers or comment

    def _question_the_names(self, row: int) -> None:
        if self._separator != SPACES and not self.ambiguities:
            reason = tr(
                "Row {row:,} has {names:,} names and the rows below have {values:,} values. "
                "Check for commas inside numbers.",
                row=row,
                names=len(self._cells(row)),
                values=self._width,
            )
            title = Answer(tr("It is a title"), {"header": NONE})
            names = Answer(tr("It names the first columns"), {"header": row})
            self.ambiguities.append(Ambiguity(reason, (title, names)))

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
            if is_title or not filled or (is_comment and any(map(is_number, names))):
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

    def _first_row(self, top: int, first: int) -> int:
        """Return where data with no header starts, counting spoilt rows right above `top`."""
        while top > first and len(cells := self._cells(top - 1)) == self._width:
            words = [cells[j] for j in self.numeric if is_word(cells[j])]
            if not any(cells) or not all(map(_HOLDS_A_NUMBER.search, words)):
                break
            top -= 1
        return top

    def _is_header_of_numbers(self, body: dict[int, list[str]]) -> bool:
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
            names = Answer(tr("It holds the names"), {"header": top})
            self.ambiguities.append(
                Ambiguity(reason, (Answer(tr("It is data"), {"header": NONE}), names))
            )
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
        answers = (
            Answer(tr("It is {number}", number=readings[each]), {"decimal": _MARK_NAMES[each]})
            for each in (likelier, _OTHER_MARK[likelier])
        )
        self.ambiguities.append(Ambiguity(reason, tuple(answers)))
        return likelier


def _signs_of_labels(columns: list[list[str]], has_corner: bool) -> int:
    """Count the signs that the first cells name their columns, as years or 0, 1, 2 may."""
    if not columns:
        return 0
    values = np.array([list(map(_value_of, column)) for column in columns]).T
    top, rest = values[0], values[1:]
    is_year = (values >= 1800) & (values <= 2100) & (values == values.round())
    are_years = is_year[0].all() and len(set(top)) == len(top) > 1 and not is_year.all(0).any()
    counts = [column[0] for column in columns] == list(map(str, range(len(top))))
    if not (counts or are_years or _steps_evenly(top)):
        return 0
    is_whole = np.array([[bool(_WHOLE.fullmatch(cell)) for cell in c] for c in columns]).T
    low, high = np.fmin.reduce(rest), np.fmax.reduce(rest)
    stands_out = np.maximum(low - top, top - high) > np.maximum(2 * (high - low), abs(top) / 2)
    is_unlike = stands_out | (is_whole[0] & ~is_whole[1:].any(0))
    if has_corner or (are_years and is_unlike.all()):
        return 2
    # A sampled function may well start at 0, 1, 2, but then one of its columns runs on.
    is_typed = (is_whole[1:].any(0) & ~is_whole[1:].all(0)).any()
    if any(map(_steps_evenly, values.T)) and (is_typed or not is_unlike.any() or not counts):
        return 0
    is_sorted = (values[1:] >= values[:-1]).all(0).any()
    if counts and is_unlike.all() and len(top) > 2 and not is_sorted:
        return 2
    return int(counts or are_years or (is_unlike.all() and len(rest) > 2))


def _value_of(cell: str) -> float:
    return (read_number(cell, ".", "") or read_number(cell, ",", ".") or (np.nan,))[0]


def _steps_evenly(values: Array) -> bool:
    steps = set(np.diff(values).round(9))
    return len(values) > 2 and len(steps) == 1 and steps != {0}


def _separator_of(lines: list[str]) -> str:
    """Return the separator that leaves the most digits in clean cells, in the most even rows."""
    lines = lines[:: len(lines) // _SAMPLED_LINES + 1]

    def merit(separator: str) -> tuple[int, int]:
        rows = [split(line, separator) for line in lines]
        firmer = set(_SEPARATORS[: _SEPARATORS.index(separator)])
        clean = [
            cell
            for row in rows
            if any(map(is_number, row))
            for cell in row
            if is_number(cell) or (any(map(str.isalpha, cell)) and firmer.isdisjoint(cell))
        ]
        widths = Counter(len(row) for row in rows if len(row) > 1)
        return sum(map(str.isdigit, "".join(clean))), max(widths.values(), default=0)

    best = max(_SEPARATORS, key=merit)
    return ";" if best == "," and _are_decimal_commas(lines) else best


def _are_decimal_commas(lines: list[str]) -> bool:
    """Return whether each line is one number, and some line can't be two."""
    has_one_name = is_word(lines[0].strip()) and "," not in lines[0] and " " not in lines[0]
    cells = [line.strip() for line in lines[1:]] if has_one_name else list(map(str.strip, lines))
    if not all(cell in MISSING or is_number(cell) for cell in cells):
        return False
    return has_one_name or any("," not in cell or re.search(r",0\d|^-0,", cell) for cell in cells)
