"""This module decides which rows of a table are data. Two signs act, and one asks."""

import re
from collections import Counter
from collections.abc import Iterator
from enum import IntEnum
from functools import reduce

import numpy as np

from descent_lab.core.basics.anchors import find_row_again
from descent_lab.core.basics.arrays import Indices
from descent_lab.core.basics.language import tr, trn
from descent_lab.core.files.cells import COMMENT, DATE_OR_TIME, Column, Mask
from descent_lab.core.files.doubts import Answer, Doubt
from descent_lab.core.files.grid import Grid
from descent_lab.core.files.summaries import LABEL, PLAIN_LABEL, ROUNDING, SUMS, holds_statistic
from descent_lab.core.files.table_format import SPACES, RowMark, row_list
from descent_lab.core.files.workspace import excerpt


class Status(IntEnum):
    """A status says whether a row is data, and if not, why."""

    DATA, EMPTY, COMMENT, NOTE, SUMMARY, OUTSIDE, HEADER, BY_USER = range(8)


_SPOILT_NUMBER = re.compile(rf"(?!(?:{DATE_OR_TIME.pattern})$)\W*\d[\W\deE]*$")
_MAX_JUDGED, _FEWEST_TERMS = 2000, 4


class Screening:
    """A screening gives each row of a grid its status, and lists the rows that are in doubt."""

    def __init__(self, grid: Grid, marks: tuple[RowMark, ...]) -> None:
        self.grid, self._columns = grid, grid.columns[:-1]
        self.doubts = list(grid.doubts)
        """About the format, and then about the rows."""
        self.status = np.zeros(len(grid.columns[0].values), np.int8)
        """For each row from the grid's first."""
        self.lost_marks = 0
        self.marks = tuple(self._anchored(marks))
        self._is_open = np.ones(len(self.status), bool)
        """Which rows the user has left to be judged here."""
        if last := grid.format.rows and grid.format.rows[1]:
            self.status[last - grid.first_row + 1 :] = Status.OUTSIDE
        self._is_open[list(self._marked)] = False
        self._screen()
        self.doubts = [doubt._replace(table=grid.name) for doubt in self.doubts]
        for at, is_kept in self._marked.items():
            if is_kept or self.status[at] == Status.DATA:
                self.status[at] = Status.DATA if is_kept else Status.BY_USER
        self.rows = np.flatnonzero((self.status == Status.DATA) | (self.status == Status.BY_USER))
        """The observations. Those that the user left out hold their place beside other files'."""
        self.left_out = np.flatnonzero(self.status[self.rows] == Status.BY_USER)

    def observations(self, column: Column) -> Column:
        """Return a column's cell for each of `rows`, empty where the user left the row out."""
        if not self.left_out.size and (not self.rows.size or self.rows[-1] < len(self.rows)):
            return column.at(slice(len(self.rows)))
        column = column.at(self.rows)
        column.values[self.left_out], column.codes[self.left_out] = np.nan, 0
        return column

    def status_of(self, row: int) -> Status:
        """Return the status of any row of the file, counting from 1."""
        grid = self.grid
        if row >= grid.first_row:
            return Status(self.status[row - grid.first_row])
        if row == grid.format.header:
            return Status.HEADER
        if not any(cells := grid.rows_above[row - 1]):
            return Status.EMPTY
        return Status.COMMENT if COMMENT.match(cells[0]) else Status.NOTE

    def quote(self, rows: Mask) -> str:
        """Return the numbers and the texts of some rows, for a notice."""
        places = np.flatnonzero(rows)
        quoted = [self._quoted(at) for at in places[:3]]
        return ", ".join([*quoted, "…"] if len(places) > 3 else quoted)

    def _anchored(self, marks: tuple[RowMark, ...]) -> Iterator[RowMark]:
        """Yield the marks where their rows now are. One whose row is gone lies dormant."""
        grid, self._marked = self.grid, dict[int, bool]()
        for mark in marks:
            is_inside = grid.first_row <= mark.row <= grid.last_row
            cells = mark.cells or (grid.cells(mark.row) if is_inside else ())
            equal = np.arange(len(self.status) if cells else 0)
            for column, text in zip(grid.columns, cells, strict=False):
                is_whole = len(equal) == len(self.status)
                equal = equal[(column if is_whole else column.at(equal)).equal_to(text)]
            copies = mark.copies if mark.cells else len(equal)
            at = find_row_again(mark.row - grid.first_row, copies, equal.tolist(), self._marked)
            if at is None:
                self.lost_marks += mark.row >= grid.first_row or bool(cells)
                yield mark
            else:
                self._marked[at] = mark.is_kept
                yield RowMark(at + grid.first_row, mark.is_kept, cells, copies)

    def _screen(self) -> None:
        first, everything = self._columns[0], self.grid.columns
        has_number = _any(~np.isnan(column.values) for column in self._columns)
        is_empty = ~(has_number | _any(column.where(bool) for column in everything))
        self._is_one_column = (
            sum(not c.at(slice(_MAX_JUDGED)).equal_to("").all() for c in self._columns) == 1
        )
        self._after_gap = np.r_[False, is_empty[:-1]][: len(is_empty)]
        if 2 * np.count_nonzero(self._after_gap & has_number) > np.count_nonzero(has_number):
            self._after_gap[:] = False  # the file is double-spaced
        elif self._is_one_column:  # where an empty row between numbers is a missing value
            is_empty &= ~_between(has_number)
        self._set(is_empty, Status.EMPTY)

        is_hashed = first.where(COMMENT.match)
        is_tagged = first.where(re.compile(r"#\w").match) & has_number
        self._find_numeric(
            has_number & ~is_hashed if (has_number & ~is_hashed).any() else is_tagged
        )
        if first in self._numeric:
            is_tagged[:] = False
        self._set(is_hashed & ~is_tagged, Status.COMMENT)
        if not self._numeric:
            return
        is_filled = _any(~np.isnan(column.values) for column in self._numeric)
        is_spoilt = _any(column.has_word for column in self._numeric)
        if DATE_OR_TIME.fullmatch(first.text_at(int(np.argmax(is_filled & ~is_spoilt)))):
            is_spoilt = is_spoilt | (first.has_word & first.where(re.compile(r"\D*$").match))
        self._leave_out_notes(is_filled, is_spoilt)
        self._leave_out_summaries(is_filled, is_spoilt)
        self._leave_out_bare_sums(is_filled)
        if 2 * np.count_nonzero(is_tagged) < np.count_nonzero(has_number):
            self._ask(is_tagged, tr("It could be a comment or data."))
        is_long = ~np.isnan(everything[-1].values)
        self._ask(is_long, tr("It has more values than the other rows."))
        if self.grid.format.separator == SPACES and self._columns[-1] in self._numeric:
            is_short = self._columns[-1].equal_to("") & ~is_spoilt & is_filled
            self._ask(is_short, tr("It has fewer values than the others."))
        line = re.compile(rf"(?s).*\n.*\d{re.escape(self.grid.format.separator or '')}[-\d].*\n")
        swallows = _any(column.where(line.match) for column in self._columns)
        self._ask(swallows, tr("It has a quote that takes in other rows."))

    def _find_numeric(self, rows: Mask) -> None:
        """Find the columns that are mostly numbers in the table's first paragraph."""
        places = np.flatnonzero(rows & (self.status == Status.DATA))[:_MAX_JUDGED]
        ends = 3 + np.flatnonzero(self._after_gap[places[3:]])
        places = places[: ends[0]] if ends.size else places
        self._numeric = [
            column
            for column in self._columns
            if np.count_nonzero(~np.isnan(column.values[places]))
            > np.count_nonzero(column.has_word[places])
        ]

    def _leave_out_notes(self, is_filled: Mask, is_spoilt: Mask) -> None:
        """Leave out words above and below the data, and ask about those that divide it."""
        is_data = self.status == Status.DATA
        is_clean = is_data & is_filled & ~is_spoilt
        has_digits = _any(c.where(_SPOILT_NUMBER.match) for c in self._numeric)
        is_wordy = is_data & ~is_filled & ~has_digits
        is_wordy &= _any(column.has_word for column in self._columns)
        is_inside = _between(is_clean)
        self._set(is_wordy & ~is_inside, Status.NOTE)
        # Settings or results under the table: set off by a gap, and led by a word.
        is_led = is_spoilt & self._columns[0].where(re.compile(r"\W*[^\W\d]|\[").match)
        for at in np.flatnonzero(self._after_gap & is_data & (is_led | is_wordy))[-100:]:
            below, above = np.count_nonzero(is_clean[at:]), np.count_nonzero(is_clean[:at])
            if above > 2 * below and (not below or (below <= 2 and self._is_header(at))):
                self._set(np.arange(len(is_data)) >= at, Status.NOTE)
                return
        if self._is_one_column:
            return
        is_divider = is_wordy & is_spoilt & is_inside
        if self.grid.format.header:
            repeats = zip(self._columns, self.grid.headers, strict=True)
            is_repeat = ~_any(~c.equal_to(name) for c, name in repeats if c in self._numeric)
            self._set(is_repeat & is_divider, Status.HEADER)
            is_heading = (self.status == Status.COMMENT) & is_inside & ~is_repeat
            if not COMMENT.match(self.grid.cell(self.grid.format.header, 0)):
                is_heading &= self._after_gap
            is_divider[
                [at for at in np.flatnonzero(is_heading).tolist() if self._is_header(at)]
            ] = True
        for at in np.flatnonzero(is_divider & self._is_open & (self.status != Status.HEADER))[:1]:
            row = self.grid.first_row + int(at)
            rows = row_list(self.grid.first_row + np.flatnonzero(is_divider))
            answers = (
                Answer(tr("Use the rows on both sides"), {"leave_out": rows}),
                Answer(tr("Use the rows above it"), {"rows": f"{self.grid.first_row}-{row - 1}"}),
                Answer(
                    tr("Use the rows below it"),
                    {"header": row} if self._is_header(int(at)) else {"rows": f"{row + 1}-"},
                ),
            )
            reason = tr("Another table may begin at {row}.", row=self._quoted(at))
            self.doubts.append(Doubt(reason, answers, row=row))
        self._set(is_divider, Status.NOTE)

    def _is_header(self, at: int) -> bool:
        has_names = all(column.has_word[at] for column in self._numeric)
        return len(self._numeric) > 1 and has_names and not self.grid.columns[-1].text_at(at)

    def _leave_out_summaries(self, is_filled: Mask, is_spoilt: Mask) -> None:
        """Leave out rows with a statistic's label and a second sign, and ask about the others."""
        is_data = self.status == Status.DATA
        labels = {
            int(at): column.text_at(at).lower()
            for column in reversed(self._columns)
            for at in np.flatnonzero(column.where(LABEL.match) & is_data)[-_MAX_JUDGED:]
        }
        is_term = is_data & is_filled
        if self._columns[0] not in self._numeric:  # a sum may stand where its label would
            unlabelled = np.flatnonzero(is_term & self._columns[0].equal_to(""))
            if 2 * len(unlabelled) < min(int(is_term.sum()), _MAX_JUDGED):
                labels = dict.fromkeys(unlabelled.tolist(), "") | labels
        is_term[list(labels)] = False
        last_term = len(is_term) - 1 - int(np.argmax(is_term[::-1]))
        is_doubtful, uses, start = np.zeros(len(is_term), bool), Counter(labels.values()), 0
        for at, label in sorted(labels.items()):
            is_plain, is_at_foot = bool(PLAIN_LABEL.match(label)), at > last_term
            # A label that recurs may be a category, like the rating "average".
            is_category = uses[label] > 1 and not re.search(SUMS, label)
            is_misplaced = is_spoilt[at] and (is_plain or self._columns[0] in self._numeric)
            follows = self.status[at - 1] == Status.SUMMARY and (is_at_foot or is_plain)
            is_apart = (
                label and not is_category and (follows or (is_at_foot and self._after_gap[at]))
            )
            end = min([len(is_term), *(other for other in labels if other > at)])
            spans = [slice(start, at), slice(at, end)]
            if uses[label] == 1 or is_at_foot:
                spans.append(slice(None))
            is_strict = is_category or not is_plain
            holds = (
                holds_statistic(self._numeric, at, label, is_term, span, is_strict)
                for span in spans
            )
            if is_misplaced or is_apart or any(holds):
                self.status[at], start = Status.SUMMARY, at
            elif is_category and label:
                start = at
            elif label:
                neighbours = [labels[near] for near in (at - 1, at + 1) if near in labels]
                is_paired = is_at_foot and not all(map(PLAIN_LABEL.match, neighbours))
                is_doubtful[at] = is_plain or is_paired
        # A few rows that follow two statistics at the foot of a table are more of them.
        is_summary = self.status == Status.SUMMARY
        for end in np.flatnonzero(is_summary[:-1] & is_summary[1:])[-1:]:
            if np.count_nonzero(is_term[end:]) <= 3 < end:
                self._set(np.arange(len(is_term)) > end, Status.SUMMARY)
        is_footer = any(at > last_term and PLAIN_LABEL.match(text) for at, text in labels.items())
        reason = tr("It is labelled like a summary of the other rows.")
        self._ask(is_doubtful, reason, is_likely_data=not is_footer)

    @np.errstate(all="ignore")
    def _leave_out_bare_sums(self, is_filled: Mask) -> None:
        """Look at a last row that has no label and equals the sums of the rows above."""
        rows = np.flatnonzero((self.status == Status.DATA) & is_filled)
        if len(rows) <= _FEWEST_TERMS or not self.grid.format.header:
            return
        at, filled = rows[-1], [c for c in self._numeric if np.nan_to_num(c.values[rows[-1]])]
        is_doubling = all(c.values[at] == 2 * c.values[rows[-2]] for c in filled) and len(rows) > 6
        sums = (
            np.isclose(np.nansum(c.values[rows[:-1]]), c.values[at], ROUNDING, 0) for c in filled
        )
        if not filled or is_doubling or not all(sums):
            return
        is_it = np.arange(len(self.status)) == at
        has_gap = any(not c.text_at(at) and c.text_at(rows[-2]) for c in self._columns)
        if has_gap or self._after_gap[at]:
            self._set(is_it, Status.SUMMARY)
        elif len(filled) > 1:
            self._ask(is_it, tr("It equals the sums of the rows above it."))

    def _set(self, rows: Mask, status: Status) -> None:
        self.status[rows & (self.status == Status.DATA)] = status

    def _quoted(self, at: int) -> str:
        row = self.grid.first_row + int(at)
        text = excerpt(", ".join(filter(None, self.grid.cells(row))), 30)
        return tr("row {row:,} (“{text}”)", row=row, text=text)

    def _ask(self, rows: Mask, reason: str, is_likely_data: bool = False) -> None:
        """Ask whether some rows are data. The reason is a sentence on the first of them."""
        places = np.flatnonzero(rows & self._is_open & (self.status == Status.DATA))
        if places.size:
            numbers = self.grid.first_row + places
            keeping = trn("Keep it as data", "Keep them as data", len(places))
            answers = (leaving_out(numbers), Answer(keeping, {"keep": row_list(numbers)}))
            text = tr("Look at {row}. {reason}", row=self._quoted(places[0]), reason=reason)
            ordered = answers[::-1] if is_likely_data else answers
            self.doubts.append(Doubt(text, ordered, row=int(numbers[0])))


def leaving_out(rows: Indices) -> Answer:
    """Return the answer that leaves out some rows of the file."""
    label = trn("Leave it out", "Leave out {count:,} such rows", len(rows))
    return Answer(label, {"leave_out": row_list(rows)})


def _any(masks: Iterator[Mask]) -> Mask:
    return reduce(np.logical_or, masks)


def _between(rows: Mask) -> Mask:
    """Return which rows lie from the first of some rows to the last."""
    return np.logical_or.accumulate(rows) & np.logical_or.accumulate(rows[::-1])[::-1]
