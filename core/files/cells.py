"""Reads cells as people write them, and holds a table's column of them."""

import operator
import re
import unicodedata
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property, lru_cache
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from descent_lab.core.basics.arrays import Array, Mask
from descent_lab.core.files.ambiguity import Ambiguity
from descent_lab.core.files.naming import name_after, unique
from descent_lab.core.files.table_format import Formats, TableFormat, format_for

MISSING = frozenset(
    (
        *("", "?", "-", "--", "–", "—", ".", "..", ":", "\\N", "nan(ind)", "-nan(ind)", "-nan"),
        *("NA", "N/A", "na", "n/a", "N.A.", "n.a.", "<NA>", "NaN", "nan", "NAN"),
        *("NULL", "null", "None", "none", "missing", "Missing"),  # not words
        *("#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NUM!", "#NAME?", "#NULL!"),
    )
)
COMMENT = re.compile(r"\s*(?!#(N/A|DIV/0!|VALUE!|REF!|NUM!|NAME\?|NULL!))(#|%|//)")
_TIME = r"(?:[上下]午 ?)?\d+:\d\d(?::\d\d)?(?:[.,]\d+)?(?:\s?[AaPp]\.?[Mm]\.?)?"
_MONTH = r"(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
DATE_OR_TIME = re.compile(
    rf"(?:\d{{4}}[-/年]\d\d?月?|\d{{1,4}}[-/.年]\d\d?[-/.月]\d{{1,4}}日?"
    rf"|(?:\d\d?[- ])?{_MONTH}[- ](?:\d\d?,? )?\d{{2,4}})"
    rf"(?:[ T]{_TIME} ?(?:Z|UTC|[-+][\d:]+)?)?|{_TIME}"
)
PADDING = " \t\n\xa0\u3000\ufeff\x1a"
_ZEROS = str.maketrans("123456789", "0" * 9)
_ONES = str.maketrans("23456789", "1" * 8)
_TRUTH = {"true": 1.0, "false": 0.0, "wahr": 1.0, "falsch": 0.0, "vrai": 1.0, "faux": 0.0}
_ACCOUNTANTS_ZERO = re.compile(r"([$€£¥₹]) *-")
_UNSEEN = "\x1a\ufeff\u200b\u200e\u200f\u202a\u202b\u202c\u202d\u202e\u2060"
"""They cling to cells from joined files, from DOS and from web pages."""
_TYPOGRAPHY = str.maketrans({"−": "-", "–": "-", "’": "'", "∞": "inf"} | dict.fromkeys(_UNSEEN))
_WIDE = re.compile(r"[！-～￥\s]")


@cache
def _spelling(decimal: str, thousands: str) -> re.Pattern[str]:
    groups = rf"[1-9]\d{{0,2}}(?:[ '{thousands}]\d{{3}})+"
    digits = rf"(?:\d++|{groups})(?:[{decimal}]\d*+)?|[{decimal}]\d++"
    return re.compile(
        rf"(?P<before>[-+($€£¥₹ ]{{0,6}})(?P<number>(?:{digits})(?:[edED][-+]?\d++)?|(?i:inf))"
        r"(?P<after>[-)$€£¥₹元% ]{0,6})"
    )


def read_number(cell: str, decimal: str, thousands: str) -> tuple[float, str] | None:
    """Return the number in a cell and its unit, which is a currency, % or empty."""
    if not cell.isascii() or "\x1a" in cell:
        cell = _WIDE.sub(lambda wide: unicodedata.normalize("NFKC", wide[0]), cell)
        cell = cell.translate(_TYPOGRAPHY).strip()
    if not (found := _spelling(decimal, thousands).fullmatch(cell)):
        if zero := _ACCOUNTANTS_ZERO.fullmatch(cell):
            return 0.0, zero[1]
        return (_TRUTH[cell.lower()], "") if cell.lower() in _TRUTH else None
    digits = found["number"].replace(thousands, "").replace(" ", "").replace("'", "")
    value = float(digits.replace(",", ".").lower().replace("d", "e"))
    around = (found["before"] + found["after"]).replace(" ", "")
    if not around:
        return value, ""
    unit = re.sub(r"[-+()]", "", around)
    sign = around.replace(unit, "")
    if len(unit) > 1 or sign not in ("", "+", "-", "()") or "+" in found["after"]:
        return None
    return -value if sign in ("-", "()") else value, unit


def is_number(cell: str, decimal: str = ".,") -> bool:
    """Return whether a cell is a number with one of some decimal marks."""
    return _is_number(cell.translate(_ONES), decimal)


@lru_cache(maxsize=4096)
def _is_number(cell: str, decimal: str) -> bool:
    return any(read_number(cell, mark, "," if mark == "." else ".") for mark in decimal)


def is_value(cell: str) -> bool:
    return is_number(cell) or bool(DATE_OR_TIME.fullmatch(cell))


def is_word(cell: str) -> bool:
    """Return whether a cell holds something, and that is not a number."""
    return cell not in MISSING and not is_number(cell)


def number_text(value: float) -> str:
    """Return the shortest text that reads back as a number, or nothing if it is missing."""
    return "" if value != value else str(value).removesuffix(".0")


def shape_of(text: str) -> str:
    """Return a text with 0 for each digit. A million dates have one shape, and are judged once."""
    return text.translate(_ZEROS)


@dataclass(frozen=True, eq=False)
class Column:
    """A column holds a number for each row, and the text of the cells that are not numbers."""

    values: Array
    """NaN where the cell is not a number."""
    texts: NDArray[np.object_]
    """Empty where the cell is a number."""
    codes: NDArray[np.int32]
    """For each row, the place of its text's shape in `shapes`."""
    shapes: Sequence[str] = ("",)
    """The first is empty. Some may be words for a missing value."""
    units: frozenset[str] = frozenset()

    @cached_property
    def has_word(self) -> Mask:
        """Return which rows hold text that is neither a number nor a missing value."""
        return self.where(lambda shape: shape not in MISSING)

    def where(self, test: Callable[[str], object]) -> Mask:
        """Return which rows hold a text whose shape passes a test."""
        passes = np.array([bool(test(shape)) for shape in self.shapes])
        if passes.all() or not passes.any():
            return np.full(len(self.codes), passes[0])
        return passes[self.codes]

    def equal_to(self, text: str) -> Mask:
        """Return which rows `text_at` gives this text for."""
        if not text:
            return np.isnan(self.values) & self.where(operator.not_)
        number = read_number(text, ".", "")
        equal: Mask = self.values == (number[0] if number else np.nan)
        alike = np.flatnonzero(self.where((shape_of(text), "NA").__contains__))
        equal[alike] = [self.text_at(row) == text for row in alike.tolist()]
        return equal

    def text_at(self, row: int) -> str:
        return self.texts[row].strip(PADDING) or number_text(self.values[row])

    def at(self, rows: Any) -> Self:
        return replace(
            self, values=self.values[rows], texts=self.texts[rows], codes=self.codes[rows]
        )


@dataclass(frozen=True, eq=False)
class Grid:
    """A grid holds every row of a text table or a sheet. Its rows are counted from 1."""

    name: str
    format: TableFormat
    """With all its guesses filled in."""
    headers: Sequence[str]
    """One for each column, empty where it has none."""
    rows_above: Sequence[Sequence[str]]
    """The cells of the rows before the first that is used."""
    columns: Sequence[Column]
    """From the first row that is used. There is one more than `headers`, for cells past the end."""
    numeric: Sequence[int]
    """The places of the columns that are mostly numbers in the head of the file."""
    measured: Sequence[int]
    """Those, and the places of dates and times."""
    beside: Collection[int]
    """The places of the columns that hold notes."""
    ambiguities: tuple[Ambiguity, ...] = ()
    """About the format."""
    notices: tuple[str, ...] = ()
    are_rows_given: bool = False
    file: str = ""
    sheets: Sequence[str] = ()
    """All those of its workbook, if it is a sheet."""

    @property
    def first_row(self) -> int:
        return len(self.rows_above) + 1

    @property
    def last_row(self) -> int:
        return len(self.rows_above) + len(self.columns[0].values)

    @property
    def has_numbers(self) -> bool:
        return any(not np.isnan(column.values).all() for column in self.columns)

    def cell(self, row: int, place: int) -> str:
        """Return the text in a row, and in a column counted from 0."""
        if row >= self.first_row:
            return self.columns[place].text_at(row - self.first_row)
        return "".join(self.rows_above[row - 1][place : place + 1])

    def cells(self, row: int) -> tuple[str, ...]:
        return tuple(self.cell(row, place) for place in range(len(self.columns)))


class TableNames:
    """Hands each table that is read a name of its own, and what is set of its format."""

    def __init__(self, formats: Formats) -> None:
        self._formats, self._taken = formats, set[str]()

    def distinct(self, name: str) -> str:
        """Return a name, with a number after it if another table has it."""
        self._taken.add(name := unique(name, self._taken))
        return name

    def take(self, file: str) -> tuple[str, TableFormat]:
        """Return the name and the format for the next table from a file or a sheet."""
        name = self.distinct(name_after(file))
        return name, format_for(name, self._formats)

    def sheet_for(self, path: Path) -> str | None:
        """Return the one sheet that is wanted from a workbook, if any."""
        return format_for(name_after(path.name), self._formats).sheet
