"""Decides which rows of a table are data. Two signs act, and one asks."""

import re
from collections.abc import Iterator
from enum import IntEnum
from itertools import pairwise

import numpy as np

from descent_lab.core.basics.anchors import find_row_again
from descent_lab.core.basics.arrays import Array, Indices, Mask
from descent_lab.core.basics.language import tr, trn
from descent_lab.core.files.ambiguity import Ambiguity, Answer
from descent_lab.core.files.cells import COMMENT, DATE_OR_TIME, MISSING, Column, Grid
from descent_lab.core.files.naming import excerpt
from descent_lab.core.files.summaries import Summaries
from descent_lab.core.files.table_format import SPACES, RowMark, row_list


class Status(IntEnum):
    DATA, EMPTY, COMMENT, NOTE, SUMMARY, OUTSIDE, HEADER, BY_USER = range(8)


_SPOILT_NUMBER = re.compile(rf"(?!(?:{DATE_OR_TIME.pattern})$)\W*\d[\W\deE]*$")
_TAG, _RULED_LINE = re.compile(r"#\w"), re.compile("[-=_]{3}")
_MAX_JUDGED = 2000


class Screening:
    """A screening gives each row of a grid its status, and lists the rows that are in doubt."""

    def __init__(self, grid: Grid, marks: tuple[RowMark, ...]) -> None:
        self.grid = grid
        self._columns = [c for j, c in enumerate(grid.columns[:-1]) if j not in grid.beside]
        self._numeric = [grid.columns[place] for place in grid.numeric]
        leading = {*grid.measured[:1], *sorted({*grid.measured} - {*grid.numeric})[:1]}
        self._leading = [grid.columns[place] for place in leading]
        """The first column of values and the first of times, where a note has its label."""
        self.ambiguities = list(grid.ambiguities)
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
        self.ambiguities = [ambiguity._replace(table=grid.name) for ambiguity in self.ambiguities]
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
            return Status(int(self.status[row - grid.first_row]))
        if row == grid.format.header:
            return Status.HEADER
        if not any(cells := grid.rows_above[row - 1]):
            return Status.EMPTY
        return Status.COMMENT if COMMENT.match(cells[0]) else Status.NOTE

    def quote(self, rows: Mask) -> str:
        """Return the numbers and the texts of some rows, for a notice."""
        places = np.flatnonzero(rows)
        quoted = [self._quoted(at) for at in places[:3].tolist()]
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
        first, everything = self._columns[0], [*self._columns, self.grid.columns[-1]]
        has_number = _any(~np.isnan(column.values) for column in self._columns)
        is_empty = ~(has_number | _any(column.where(bool) for column in everything))
        heads = (column.at(slice(_MAX_JUDGED)) for column in self._columns)
        is_one_column = sum(not head.equal_to("").all() for head in heads) == 1
        self._after_gap = np.r_[False, is_empty[:-1]][: len(is_empty)]
        if 2 * np.count_nonzero(self._after_gap & has_number) > np.count_nonzero(has_number):
            self._after_gap[:] = False  # the file is double-spaced
        elif is_one_column:  # where an empty row between numbers is a missing value
            is_empty &= ~_between(has_number)
        self._set(is_empty, Status.EMPTY)
        is_tagged = first.where(_TAG.match) & has_number & (first not in self._numeric)
        self._set(first.where(COMMENT.match) & ~is_tagged, Status.COMMENT)
        if not self._numeric or not has_number.any():
            return

        is_spoilt = _any(column.has_word for column in self._numeric)
        is_led = _any(column.where(_is_label) for column in self._leading)
        is_clean = (self.status == Status.DATA) & has_number & ~(is_spoilt | is_led)
        is_note = _any(column.has_word for column in self._columns) & ~has_number
        is_note &= ~_any(column.where(_SPOILT_NUMBER.match) for column in self._numeric)
        is_clean |= self._leave_out_notes(is_clean, is_note, is_led)
        if not is_one_column:
            is_in_margin = self._after_gap & (not first.text_at(int(np.argmax(is_clean))))
            is_wordy = is_spoilt | is_led | (is_in_margin & first.has_word)
            self._ask_about_headings(is_clean, is_note & is_wordy)
        self._leave_out_summaries(has_number)
        if 2 * np.count_nonzero(is_tagged) < np.count_nonzero(has_number):
            self._ask(is_tagged, tr("It could be a comment or data."))
        self._ask(~np.isnan(everything[-1].values), tr("It has more values than the other rows."))
        if self.grid.format.separator == SPACES and self._columns[-1] in self._numeric:
            is_short = self._columns[-1].equal_to("") & is_clean
            self._ask(is_short, tr("It has fewer values than the others."))
        line = re.compile(rf"(?s).*\n.*\d{re.escape(self.grid.format.separator or '')}[-\d].*\n")
        swallows = _any(column.where(line.match) for column in self._columns)
        self._ask(swallows, tr("It has a quote that takes in other rows."))

    def _leave_out_notes(self, is_clean: Mask, is_note: Mask, is_led: Mask) -> Mask:
        """Leave out the words, settings and results around the data. Return any longer table."""
        lacks_lead = _any(np.isnan(column.values) & ~column.has_word for column in self._leading)
        is_inside, first = _between(is_clean & ~lacks_lead), self._columns[0]
        outside = np.flatnonzero(~is_inside & (self.status == Status.DATA))
        numbers = np.isfinite(np.array([c.values[outside] for c in self.grid.columns])).sum(0)
        end = len(is_inside) - int(np.argmax(is_inside[::-1]))
        is_longer = self._mask(outside[(numbers > 1) & (outside >= end)])
        is_longer &= np.count_nonzero(is_longer) > np.count_nonzero(is_inside)
        self._set(is_note & self._numeric[0].where(_RULED_LINE.match), Status.NOTE)
        self._set(is_note & ~_between(is_clean | is_longer), Status.NOTE)
        is_setting = np.isfinite(np.array([c.values[outside] for c in self._numeric])).sum(0) < 2
        if not is_longer.any():
            self._set(is_led & self._mask(outside[is_setting]), Status.NOTE)
            is_heading = is_note | (self._after_gap & (is_led | first.where(_is_label)))
            for at in np.flatnonzero(is_heading[end:])[:1]:
                self._set(np.arange(len(is_clean)) >= end + at, Status.NOTE)
        return is_longer

    def _ask_about_headings(self, is_clean: Mask, is_wordy: Mask) -> None:
        """Leave out the header where it is repeated, and ask about other words amid the data."""
        grid, is_inside = self.grid, _between(is_clean)
        is_heading = is_wordy & is_inside & (self.status == Status.DATA)
        comments = np.flatnonzero((self.status == Status.COMMENT) & is_inside)
        if grid.format.header:
            is_commented = COMMENT.match(grid.cell(grid.format.header, 0))
            for at in comments.tolist():
                is_heading[at] = (is_commented or self._after_gap[at]) and self._has_names(at)
            is_repeat = is_heading.copy()
            for place in grid.numeric if is_heading.any() else ():
                is_repeat &= grid.columns[place].equal_to(grid.headers[place])
            self.status[is_repeat], is_heading[is_repeat] = Status.HEADER, False
        # One row under a heading of its own, below a longer table, holds results.
        for at in np.flatnonzero(is_heading & self._after_gap & self._is_open)[-1:].tolist():
            if np.count_nonzero(is_clean[at:]) == 1 < np.count_nonzero(is_clean[:at]) - 2:
                self._set(np.arange(len(is_clean)) >= at, Status.NOTE)
                is_heading[at:] = False
        if is_heading.any():
            rows = grid.first_row + np.flatnonzero(is_heading)
            for at in np.flatnonzero(is_heading & self._is_open)[:1].tolist():
                self._ask_which_table(at, is_clean, {"leave_out": row_list(rows)}, 0)
        elif not grid.are_rows_given:
            self._ask_about_restarts(is_clean)
        self._set(is_heading, Status.NOTE)

    def _ask_about_restarts(self, is_clean: Mask) -> None:
        """Ask where a gap, a comment or the header again parts rows that don't run on."""
        is_break = np.isin(self.status, (Status.EMPTY, Status.COMMENT, Status.HEADER))
        if not (is_break & _between(is_clean)).any():
            return
        rows = np.flatnonzero(is_clean & ~is_break)
        parts = np.split(rows, np.flatnonzero(np.diff(is_break.cumsum()[rows]))[:_MAX_JUDGED] + 1)
        for above, below in pairwise(parts):
            between = self.status[above[-1] + 1 : below[0]]
            is_headed = Status.HEADER in between
            pairs = ((column.values[above], column.values[below]) for column in self._numeric)
            signs = (_turns_back(*pair, is_headed) for pair in pairs)
            # With no column in order, a header is one sign and a gap or a title the other.
            unordered = is_headed and bool((between != Status.HEADER).any())
            if next((sign for sign in signs if sign is not None), unordered):
                first = self.grid.first_row
                last = 0 if below is parts[-1] else first + int(below[-1])
                at = int(above[-1] + 1 + np.argmax(np.r_[between != Status.EMPTY, True]))
                self._ask_which_table(at, is_clean, {"rows": f"{first}-"}, last)
                return

    def _ask_which_table(self, at: int, is_clean: Mask, both: dict[str, str], last: int) -> None:
        row = self.grid.first_row + at
        below = f"{row + (not is_clean[at])}-{last or ''}"
        answers = [
            Answer(tr("Use all as one table"), both),
            Answer(tr("Use the rows above it"), {"rows": f"{self.grid.first_row}-{row - 1}"}),
            Answer(tr("Use the rows below it"), {"rows": below}),
        ]
        # A row or two under names of their own are likelier results than data.
        heights = np.count_nonzero(is_clean[:at]), np.count_nonzero(is_clean[at:])
        if "leave_out" in both and self._has_names(at) and 2 * min(heights) < max(heights):
            answers.insert(0, answers.pop(1 if heights[0] > heights[1] else 2))
        if self.grid.columns[-1].text_at(at):  # the second table is wider
            answers = [answer for answer in answers if answer.options is not both]
        reason = tr("Another table may begin at {row}.", row=self._quoted(at))
        self.ambiguities.append(Ambiguity(reason, tuple(answers), row=row))

    def _has_names(self, at: int) -> bool:
        return sum(column.has_word[at] for column in self._numeric) > 1

    def _leave_out_summaries(self, has_number: Mask) -> None:
        rows = (self.status == Status.DATA) & has_number
        found = Summaries(self._columns, self._numeric, rows, self._after_gap)
        self.status[found.certain] = Status.SUMMARY
        reason = tr("It is labelled like a summary of the other rows.")
        self._ask(self._mask(found.labelled), reason, is_likely_data=not found.has_footer)
        has_header = bool(self.grid.format.header)
        for at, columns in found.bare_sums(has_header):
            is_footer = has_header and at > 3 and not rows[at + 1 :].any()
            has_blank = any(not c.text_at(at) and c.text_at(at - 1) for c in self._columns)
            if is_footer and (has_blank or self._after_gap[at]):
                self.status[at] = Status.SUMMARY
            elif columns > 1:
                reason = tr("It equals the sums of other rows.")
                self._ask(self._mask([at]), reason, is_likely_data=not is_footer)

    def _mask(self, places: list[int] | Indices) -> Mask:
        rows = np.zeros(len(self.status), bool)
        rows[places] = True
        return rows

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
            text = tr("Look at {row}. {reason}", row=self._quoted(int(places[0])), reason=reason)
            ordered = answers[::-1] if is_likely_data else answers
            self.ambiguities.append(Ambiguity(text, ordered, row=int(numbers[0])))


def _turns_back(above: Array, below: Array, is_headed: bool) -> bool | None:
    """Return whether an ordered column goes back over its range, or None if it has no order."""
    above, below = above[np.isfinite(above)], below[np.isfinite(below)]
    parts = [above] if is_headed else [above, below]
    if not below.size or any(len(p) < 3 or np.ptp(np.sign(np.diff(p))) > 1 for p in parts):
        return None
    way, middle = np.sign(above[-1] - above[0]), above[0] / 2 + above[-1] / 2
    return bool((way * below < way * middle).any())


def _is_label(shape: str) -> bool:
    is_word = shape not in MISSING and not DATE_OR_TIME.fullmatch(shape)
    return is_word and bool(re.match(r"(?!.*0[.,]0+$)(\W*[^\W\d]|\[)", shape))


def leaving_out(rows: Indices) -> Answer:
    label = trn("Leave it out", "Leave out {count:,} such rows", len(rows))
    return Answer(label, {"leave_out": row_list(rows)})


def _any(masks: Iterator[Mask]) -> Mask:
    """Return the rows that are in any of some masks, without making those that can add none."""
    found = next(masks)
    while not found.all() and (mask := next(masks, None)) is not None:
        found = found | mask
    return found


def _between(rows: Mask) -> Mask:
    """Return which rows lie from the first of some rows to the last."""
    between = np.zeros(len(rows), bool)
    between[np.argmax(rows) : len(rows) - np.argmax(rows[::-1])] = rows.any()
    return between
