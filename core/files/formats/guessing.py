"""This module guesses a table's format from the head of its text. Two signs act, and one asks."""

import csv
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby

from descent_lab.core.basics.errors import InputError
from descent_lab.core.basics.language import tr
from descent_lab.core.files.cells import COMMENT, MISSING, is_number, is_word, read_number
from descent_lab.core.files.doubts import Answer, Doubt
from descent_lab.core.files.formats.first_row import WHOLE, signs_of_a_header, value_of
from descent_lab.core.files.table_format import NONE, SPACES, TableFormat
from descent_lab.core.files.workspace import excerpt

_SEPARATORS = ("\t", ";", "|", ",", "，", SPACES)
_MARK_NAMES = {".": "point", ",": "comma"}
_SAMPLED_LINES, _DECISIVE_LEAD = 40, 100
_HOLDS_A_NUMBER = re.compile(r"(?<!\w)\d")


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
        self._lines, self.doubts, self.notices = lines, list[Doubt](), list[str]()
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
        self._body = self._data_rows({row: self._cells(row) for row in plain})
        top = min(self._body, default=first)
        header = self._header_above(top) if given.header is None else given.header
        self.names = (self._names(header) or self._cells(header)) if header else []
        """One for each column, empty where it has none."""
        if given.header is None and not self.names:
            header = top if given.rows is None and self._is_header_of_numbers(top) else 0
            self.names = self._body.pop(top) if header else []
        self.names += [""] * (self._width - len(self.names))
        decimal = given.decimal or {".": ",", ",": "."}.get(given.thousands or "")
        decimal = decimal or self._decimal_mark()
        guessed = TableFormat(
            separator=self._separator,
            decimal=decimal,
            thousands="," if decimal == "." else ".",
            header=header,
            rows=(header + 1 if header else self._first_row(top, first), 0),
        )
        if given.rows and header >= first:
            given = replace(given, rows=(header + 1, last))
        cells = (row[j] for row in self._body.values() for j in self.numeric if j < len(row))
        self.shows_thousands = any((given.thousands or guessed.thousands or "") in c for c in cells)
        """Whether any number in the head has its thousands marked."""
        self.format = replace(given.over(guessed), marks=())

    def _cells(self, row: int) -> list[str]:
        return split(self._lines[row - 1], self._separator) if 0 < row <= len(self._lines) else []

    def _data_rows(self, rows: dict[int, list[str]]) -> dict[int, list[str]]:
        """Return the rows that are like the richest run of rows with numbers."""
        numbers = {row: list(map(is_number, cells)) for row, cells in rows.items()}
        runs = [list(run) for _, run in groupby(rows, lambda row: any(numbers[row]))]
        # A row counts for its numbers, and for less the more words stand among them.
        weights = {
            row: sum(n) ** 3 / max(sum(map(bool, rows[row])), 1) ** 2 for row, n in numbers.items()
        }
        main = max(runs, key=lambda run: sum(weights[row] for row in run), default=[])
        widths = Counter[int]()
        for row in main:
            widths[len(rows[row])] += sum(numbers[row])
        self._width = max(widths, key=lambda width: (widths[width], width), default=1)
        full = [numbers[row] for row in main if len(rows[row]) == self._width]
        self.numeric = [j for j in range(self._width) if 2 * sum(n[j] for n in full) >= len(full)]
        """The places of the columns that are mostly numbers."""
        alike = {
            row: cells
            for row, cells in rows.items()
            if any(numbers[row])
            and len(cells) >= self._width
            and not any(map(is_word, [*(cells[j] for j in self.numeric), *cells[self._width :]]))
        }
        for run in runs[: runs.index(main)] if main else ():
            is_headed = len(self._cells(run[0] - 1)) == len(rows[run[0]])
            is_tabular = all(
                sum(numbers[row]) > 1 and (is_headed or all(numbers[row])) for row in run
            )
            if is_tabular and 3 * len(run) > max(len(main), 6) and run[0] not in alike:
                self._doubt_the_table(run, main)
        # A few results or settings, apart from a table that is far longer, are no part of it.
        earlier = [row for row in alike if row < main[0]]
        if 3 * len(earlier) < len(main) and earlier and self._header_above(main[0]):
            header = self._cells(self._header_above(main[0]))
            if header != self._cells(self._header_above(earlier[0])):
                alike = {row: cells for row, cells in alike.items() if row >= main[0]}
        return alike or {row: rows[row] for row in main if any(numbers[row])}

    def _doubt_the_table(self, *tables: list[int]) -> None:
        spans = [f"{rows[0]}-{rows[-1] if rows is tables[0] else ''}" for rows in reversed(tables)]
        answers = (Answer(tr("Use rows {span}", span=span), {"rows": span}) for span in spans)
        reason = tr(
            "There is a table at row {one:,}, and another at row {other:,}.",
            one=tables[0][0],
            other=tables[1][0],
        )
        self.doubts.append(Doubt(reason, tuple(answers)))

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
                    self._doubt_the_names(row)
                if block or any(map(str.isalpha, "".join(words))):
                    break
            elif row == top - 1 and not all(map(_HOLDS_A_NUMBER.search, words)):
                partly_numbers = row if self._names(row) else 0
        # Of several header lines, the names are the most varied: groups repeat, and so do units.
        varied = max(reversed(block), key=lambda r: len(set(self._cells(r)) - {""}), default=0)
        return varied or partly_numbers or comment

    def _doubt_the_names(self, row: int) -> None:
        if self._separator != SPACES and not self.doubts:
            reason = tr(
                "Row {row:,} has {names:,} names and the rows below have {values:,} values. "
                "Check for commas inside numbers.",
                row=row,
                names=len(self._cells(row)),
                values=self._width,
            )
            title = Answer(tr("It is a title"), {"header": NONE})
            names = Answer(tr("It names the first columns"), {"header": row})
            self.doubts.append(Doubt(reason, (title, names)))

    def _names(self, row: int) -> list[str]:
        """Return a row as a name for each column, or nothing if it does not match them."""
        line = self._lines[row - 1] if row <= len(self._lines) else ""
        is_comment = bool(COMMENT.match(line)) and not re.match(r"[#%] ?[,;\t]", line)
        line = re.sub(r"^\s*(#+|%+|//) *", "", line) if is_comment else line
        ways = [split(line, self._separator)]
        if self._separator == SPACES or is_comment:
            line = re.sub(r"^\s*\w+: ", "", line)  # as in "Data:  y  x"
            ways += [re.split(r"\s\s+|\t", line.strip()), split(line, SPACES), split(line, ",")]
        for names in ways:
            filled = [name for name in names if name]
            is_title = self._width > 2 and filled == names[:1]
            if is_title or not filled or (is_comment and any(map(is_number, names))):
                continue
            has_more = len(names) > self._width and self._separator != SPACES and not is_comment
            if len(names) == self._width or has_more:
                return names
        # R and pandas write no name above their row names.
        below = [self._cells(row + step)[:1] for step in (1, 2)]
        has_row_names = 0 not in self.numeric or below in ([["0"], ["1"]], [["1"], ["2"]])
        is_one_short = len(ways[0]) == self._width - 1 > 1 and all(ways[0]) and not is_comment
        if is_one_short and has_row_names:
            return ["", *ways[0]]
        rest = self._cells(row + 1)[len(ways[0]) :]
        is_padded = len(ways[0]) > 1 and rest and not any(rest)
        return ways[0] if is_padded and not is_comment else []

    def _first_row(self, top: int, first: int) -> int:
        """Return where data with no header starts, counting spoilt rows right above `top`."""
        while top > first and len(cells := self._cells(top - 1)) == self._width:
            words = [cells[j] for j in self.numeric if is_word(cells[j])]
            if not any(cells) or not all(map(_HOLDS_A_NUMBER.search, words)):
                break
            top -= 1
        return top

    def _is_header_of_numbers(self, top: int) -> bool:
        """Return whether the first row is a series of labels, and also unlike the rows below."""
        rows = [cells for cells in self._body.values() if len(cells) == self._width]
        if len(rows) < 2 or top not in self._body or self._width < 2:
            return False
        signs = signs_of_a_header(rows, self.numeric)
        if signs == 1:
            reason = tr(
                "Row {row:,} (“{text}”) could be the columns' names or a row of data.",
                row=top,
                text=excerpt(self._lines[top - 1]),
            )
            names = Answer(tr("It holds the names"), {"header": top})
            self.doubts.append(Doubt(reason, (Answer(tr("It is data"), {"header": NONE}), names)))
        return signs == 2

    def _decimal_mark(self) -> str:
        """Return the mark of most cells that can be read in only one way."""
        columns = [[row[j] for row in self._body.values() if j < len(row)] for j in self.numeric]
        lead, unclear = 0, ""
        for cell in (cell for column in columns for cell in column if "." in cell or "," in cell):
            as_point, as_comma = read_number(cell, ".", ","), read_number(cell, ",", ".")
            lead += bool(as_point) - bool(as_comma)
            unclear = unclear or (cell if as_point and as_comma else "")
            if abs(lead) > _DECISIVE_LEAD:
                break
        if lead or not unclear or self._separator == ",":
            return "," if lead < 0 else "."
        # Whole numbers beside the likes of 1.040 suggest that its mark parts thousands.
        mark, other = (".", ",") if "." in unclear else (",", ".")
        marked = [column for column in columns if any(mark in cell for cell in column)]
        wholes = [
            abs(value_of(cell)) for column in marked for cell in filter(WHOLE.fullmatch, column)
        ]
        readings = {mark: unclear.replace(mark, "."), other: unclear.replace(mark, "")}
        likelier = other if mark == "." and min(wholes, default=0) >= 100 else mark
        if mark == "." and (self._separator == SPACES or (self._separator != ";" and not wholes)):
            return mark
        if self._separator == ";" and (likelier == "," or not wholes):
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
            for each in sorted(readings, key=lambda each: each != likelier)
        )
        self.doubts.append(Doubt(reason, tuple(answers)))
        return likelier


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
