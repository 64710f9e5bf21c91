"""Every guess about how a table is written, as values that the user can set."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields, replace
from itertools import groupby
from typing import Any, NamedTuple, Self

from descent_lab.core.basics.errors import InputError
from descent_lab.core.basics.language import half_width, tr
from descent_lab.core.basics.stored import as_count, as_switch, as_table, as_text, take, take_each
from descent_lab.core.files.limits import LONGEST_SIDE

SPACES = " "
"""The separator that stands for any run of spaces and tabs."""
COMMA_AND_SPACE = ", "
NONE = "none"
MARKS = {"comma": ",", "semicolon": ";", "tab": "\t", "space": SPACES, "bar": "|", "point": "."}
MARKS["comma-space"] = COMMA_AND_SPACE
"""The marks that may be given by name."""
DATE_ORDERS, CLOCK_ORDERS = ("day-first", "month-first"), ("hours-first", "minutes-first")
_MAX_MARKED_ROWS = 100_000


class RowMark(NamedTuple):
    """A mark says that the user left a row out, or kept it whatever it looks like."""

    row: int
    is_kept: bool
    cells: tuple[str, ...] = ()
    """What the row held, by which it is found again. Empty until the table is read."""
    copies: int = 1
    """How many rows held the same."""


@dataclass(frozen=True)
class TableFormat:
    """A format says how to read a table. Whatever is None is guessed from the head of the file.

    Rows are counted from 1, as an editor or a spreadsheet shows them.
    """

    sheet: str | None = None
    encoding: str | None = None
    separator: str | None = None
    decimal: str | None = None
    thousands: str | None = None
    header: int | None = None
    """The row with the columns' names, or 0 if there is none."""
    rows: tuple[int, int] | None = None
    """The first and the last row to use. A last of 0 is the end of the file."""
    missing: tuple[str, ...] | None = None
    """What stands for a missing value, besides the usual words."""
    dates: str | None = None
    marks: tuple[RowMark, ...] = ()
    is_guess: bool = False
    """Whether the user has set none of `LAYOUT`, which may then be guessed anew."""

    def over(self, other: "TableFormat") -> Self:
        """Return this format, with whatever it leaves open taken from another."""
        unset = {key: getattr(other, key) for key in FIELDS if getattr(self, key) is None}
        return replace(self, **unset, marks=_merged(other.marks, self.marks))

    def with_option(self, key: str, value: Any) -> Self:
        if key in ("leave_out", "keep"):
            marks = (RowMark(row, key == "keep") for row in _read_row_list(value))
            return replace(self, marks=_merged(self.marks, marks))
        changes: dict[str, Any] = {key: None if value in ("", None) else _read_field(key, value)}
        # A guess that followed from the old value is made again.
        if key == "header":
            changes["rows"] = None
        if key == "separator" and self.separator not in (None, changes[key]):
            changes |= dict.fromkeys(("decimal", "thousands", "header", "rows"))
        if key in ("decimal", "thousands"):
            other = "decimal" if key == "thousands" else "thousands"
            if getattr(self, other) == changes[key]:
                changes[other] = None
        return replace(self, **changes, is_guess=self.is_guess and key not in LAYOUT)

    def without_guesses(self) -> Self:
        """Return the format for a file that has changed, where old guesses may no longer hold."""
        unset: dict[str, Any] = dict.fromkeys(LAYOUT)
        return replace(self, **unset) if self.is_guess else self

    def text_of(self, key: str) -> str:
        """Return a field as it would be typed."""
        value = getattr(self, key)
        if value is None:
            return ""
        if key == "rows":
            return f"{value[0]}-{value[1] or ''}"
        if key == "missing":
            return ",".join(value) or NONE
        if key in ("separator", "decimal", "thousands"):
            value = next((name for name, mark in MARKS.items() if mark == value), value)
        return str(value or NONE)

    def to_table(self) -> dict[str, Any]:
        table: dict[str, Any] = {key: text for key in FIELDS if (text := self.text_of(key))}
        if self.missing:
            table["missing"] = list(self.missing)
        if self.is_guess:
            table["guessed"] = True
        if self.header:
            table["header"] = self.header
        for key, is_kept in (("leave_out", False), ("keep", True)):
            marks = (mark for mark in self.marks if mark.is_kept == is_kept)
            if saved := [{"row": m.row, "cells": list(m.cells), "copies": m.copies} for m in marks]:
                table[key] = saved
        return table

    @classmethod
    def from_table(cls, table: dict[str, Any]) -> Self:
        marks = [
            _read_mark(saved, key == "keep")
            for key in ("leave_out", "keep")
            for saved in take_each(table, key, as_table)
        ]
        is_guess = take(table, "guessed", as_switch, False)
        given = {key: _read_field(key, value) for key, value in table.items()}
        return cls(is_guess=is_guess, marks=tuple(marks), **given)


FIELDS = tuple(field.name for field in fields(TableFormat) if field.default is None)
LAYOUT = ("encoding", "separator", "decimal", "thousands", "header", "rows")
"""The fields that are guessed."""
OPTIONS = (*FIELDS, "leave_out", "keep")
Formats = Mapping[str, TableFormat]
"""Formats by the name of their table. The one under `EVERY_TABLE` fills in for the others."""
EVERY_TABLE = ""


def format_for(table: str, formats: Formats) -> TableFormat:
    return formats.get(table, TableFormat()).over(formats.get(EVERY_TABLE, TableFormat()))


def with_options(formats: Formats, options: Mapping[str, Any], table: str = EVERY_TABLE) -> Formats:
    """Return the formats with any of `OPTIONS` set, for one table or for all."""
    changed = dict(formats)
    for key in OPTIONS:
        if key in options:
            for name in {table, *formats} if table == EVERY_TABLE else [table]:
                changed[name] = changed.get(name, TableFormat()).with_option(key, options[key])
    return changed


def row_list(rows: Iterable[int]) -> str:
    """Return ascending rows as they are typed, such as `3,7-9`."""
    runs = ([row for _, row in run] for _, run in groupby(enumerate(rows), lambda r: r[1] - r[0]))
    return ",".join(f"{run[0]}-{run[-1]}" if run[1:] else str(run[0]) for run in runs)


def _merged(earlier: Iterable[RowMark], later: Iterable[RowMark]) -> tuple[RowMark, ...]:
    return tuple(sorted({mark.row: mark for mark in (*earlier, *later)}.values()))


def _read_mark(saved: dict[str, Any], is_kept: bool) -> RowMark:
    row, copies = take(saved, "row", as_count, 0), take(saved, "copies", as_count, 1)
    return RowMark(row, is_kept, take_each(saved, "cells", as_text), copies)


def _read_span(text: str) -> tuple[int, int]:
    found = re.fullmatch(r"\s*(\d{0,9})\s*(?:([-–—:~])\s*(\d{0,9})\s*)?", half_width(text))
    if found and text.strip():
        first = int(found[1] or 1)
        last = int(found[3] or 0) if found[2] else first
        if 0 < first <= (last or first) <= LONGEST_SIDE:
            return first, last
    raise InputError(tr("“{text}” is not a row or a span of rows, such as 2-40.", text=text))


def _read_row_list(value: Any) -> list[int]:
    rows: list[int] = []
    for part in value if isinstance(value, list | tuple) else half_width(str(value)).split(","):
        first, last = _read_span(str(part))
        if not last or len(rows) + last - first > _MAX_MARKED_ROWS:
            raise InputError(tr("That is too many rows to list. Set the rows to use instead."))
        rows += range(first, last + 1)
    return rows


def _read_field(key: str, value: Any) -> Any:
    text = str(value)
    if key == "rows":
        return _read_span(text)
    if key == "header":
        return 0 if half_width(text) in (NONE, "0") else _read_span(text)[0]
    if key == "missing":
        words = value if isinstance(value, list | tuple) else re.split("[,，]", text)
        return tuple(str(word).strip() for word in words if word != NONE)
    if key == "encoding":
        try:
            b"0".decode(text, errors="replace")
        except (LookupError, ValueError):
            raise InputError(tr("There is no encoding “{name}”.", name=text)) from None
    if key in ("sheet", "encoding"):
        return text
    mark = "" if text == NONE else MARKS.get(text, text.replace("\\t", "\t"))
    if key not in CHOICES:
        raise InputError(tr("A table's format has no “{key}”.", key=key))
    is_any_character = key == "separator" and len(mark) == 1 and mark not in '"\r\n\0'
    usual = ["" if choice == NONE else MARKS.get(choice, choice) for choice in CHOICES[key]]
    if not (mark in usual or is_any_character or (key, mark) == ("thousands", "'")):
        choices = ", ".join(CHOICES[key])
        raise InputError(
            tr("“{value}” won't do for {key}. Try {choices}.", value=text, key=key, choices=choices)
        )
    return mark


CHOICES = {
    "encoding": ("utf-8", "utf-16", "gb18030", "big5", "shift_jis", "cp1251", "cp1252"),
    "separator": ("comma", "semicolon", "tab", "space", "bar", "comma-space"),
    "decimal": ("point", "comma"),
    "thousands": ("comma", "point", "space", NONE),
    "dates": DATE_ORDERS + CLOCK_ORDERS,
}
"""The usual values of the fields that have some."""
