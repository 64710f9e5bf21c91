"""Where a table lies in a text: its separator, its header and its rows."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import partial
from itertools import islice, pairwise
from operator import gt
from typing import TYPE_CHECKING, NamedTuple

from descent_lab.core.basics.errors import InputError
from descent_lab.core.files.limits import LONGEST_LINE
from descent_lab.core.files.numerals import is_number, is_word, numbers_and_words

if TYPE_CHECKING:
    from _csv import Reader

csv.field_size_limit(LONGEST_LINE)

WHITESPACE = " "
SEPARATORS = ("\t", ";", "|", ",", WHITESPACE)
_MAX_SUMMARY_ROWS = 10
_DATED = re.compile(r"\d+[-/.:]\d+[-/.:]\d|\d+:\d\d")


class NoTable(InputError):
    def __init__(self) -> None:
        super().__init__("There are no rows of numbers. Check that this is the data you meant.")


class Layout(NamedTuple):
    separator: str
    width: int
    numeric: list[int]
    """The places of the columns that start out with numbers."""
    dated: list[int]
    """Those of dates and times."""
    start: int
    """The first line of data, among those given."""
    header: int | None
    names: list[str]
    """One for each column, empty where it has none."""
    reading: str = ""
    doubt: str = ""
    """Where the text has rival layouts: which this is, and a clause on what is unclear."""

    def is_data(self, row: list[str]) -> bool:
        """Whether each cell is of its column's kind."""
        if len(row) != self.width or self.is_undated(row):
            return False
        numbers, words = numbers_and_words([row[j] for j in self.numeric])
        return numbers > 0 and not words

    def is_undated(self, row: list[str]) -> bool:
        """Whether it has a word where the others have a date."""
        cells = (row[j] for j in self.dated if len(row) == self.width)
        return any(is_word(cell) and not any(map(str.isdigit, cell)) for cell in cells)


def reader(lines: Iterable[str], separator: str, strict: bool = False) -> "Reader":
    if separator == WHITESPACE:
        lines = map(" ".join, map(str.split, lines))
    ended = (f"{line}\r" for line in lines)  # or a cell on two lines would run together
    return csv.reader(ended, delimiter=separator, skipinitialspace=True, strict=strict)


def split(line: str, separator: str) -> list[str]:
    if '"' in line or separator == WHITESPACE:
        return list(map(str.strip, next(reader([line], separator))))
    return list(map(str.strip, line.split(separator)))


def find_layout(lines: Sequence[str], places: Sequence[int], separator: str = "") -> Layout:
    """From a text's first lines, comments and blanks aside, and their places in the text."""
    separator = separator or _separator_of(lines)
    rows = [split(line, separator) for line in lines]
    body = _body(rows, places)
    with_numbers = [row for row in rows[body] if any(map(is_number, row))]
    widths = Counter(map(len, with_numbers))
    if not widths:
        raise NoTable
    width = max(widths, key=lambda candidate: (widths[candidate], candidate))
    full = [row for row in with_numbers if len(row) == width]
    late = list(zip(*full[len(full) // 2 :], strict=True))
    numeric = [j for j in range(width) if gt(*numbers_and_words(late[j]))]
    dated = [j for j in range(width) if j not in numeric and all(map(_DATED.match, late[j]))]
    layout = partial(Layout, separator, width, numeric, dated)

    def tally(row: list[str]) -> tuple[int, int]:
        """The numbers and the words that stand where numbers are expected."""
        return numbers_and_words([row[j] for j in numeric] if len(row) == width else row)

    def continues(line: int) -> bool:
        """Whether a line has the table's width and directly follows another that does."""
        adjacent = line > 0 and places[line] == places[line - 1] + 1
        return adjacent and len(rows[line - 1]) == len(rows[line]) == width

    clean = (i for i in range(len(rows))[body] if len(rows[i]) == width and tally(rows[i])[0])
    start = typical = next((i for i in clean if not tally(rows[i])[1]), rows.index(full[0]))
    # pandas and R print each name flush right over its column, and none over the index.
    above, below = lines[start - 1].rstrip(), lines[start].rstrip()
    if separator == WHITESPACE and start and len(rows[start - 1]) == width - 1:
        ends = [[word.end() for word in re.finditer(r"\S+", line)] for line in (above, below)]
        if ends[0] == ends[1][1:]:
            return layout(start, start - 1, ["", *rows[start - 1]])
    # Rows with gaps or a stray word are still data, to be reported and not passed over.
    while start > 0:
        numbers, words = tally(rows[start - 1])
        spoilt = continues(start) and words == sum(map(holds_a_number, rows[start - 1]))
        has_gaps = not words and (numbers or start > 1)
        if not (has_gaps or (numbers and (spoilt or continues(start - 1)))):
            break
        start -= 1
    if start == 0:
        return layout(start, None, [""] * width)
    # Of several header lines, the names are the most varied: groups repeat, and so do units.
    first = start - 1
    while continues(first) and not tally(rows[first - 1])[0]:
        first -= 1
    header = max(range(first, start), key=lambda i: len(set(rows[i]) - {""}))
    names = fitted_names(rows[header], rows[typical], lines[typical])
    if not names and separator == WHITESPACE:  # as in "Time (s)   Peak load"
        names = fitted_names(re.split(r"\s\s+|\t", lines[header].strip()), rows[typical])
    if not names and separator != WHITESPACE and len(rows[header]) > 1 and all(rows[header]):
        raise InputError(
            f"Line {places[header]:,} has {len(rows[header]):,} names and the rows have {width:,} "
            "values. Check for commas inside numbers, or start the line with # if it is a title."
        )
    return layout(start, header if names else None, names or [""] * width)


def _body(rows: list[list[str]], places: Sequence[int]) -> slice:
    """The rows to judge a table by. An instrument's settings and results can outnumber its data."""
    counts = [sum(islice(filter(None, map(is_number, row)), 2)) for row in rows]
    several = [at for at, count in enumerate(counts) if count > 1]
    if not several:
        return slice(0, None)

    def are_settings(around: range, beside: int) -> bool:
        """A name and a value each, beside a row of nothing but numbers."""
        named = all(is_word(rows[at][0]) for at in around if counts[at])
        return named and not numbers_and_words(rows[beside])[1]

    first, last = several[0], several[-1]
    start = first if first and not counts[first - 1] and are_settings(range(first), first) else 0
    end = last + 1 if are_settings(range(last + 1, len(rows)), last) else None
    # A few results may come first, under a header of their own.
    for above, (previous, at) in enumerate(pairwise(several[: _MAX_SUMMARY_ROWS + 1]), 1):
        header = rows[at - 1]
        is_headed = len(header) == len(rows[at]) and all(map(is_word, header))
        is_apart = places[at] - places[previous] > at - previous
        if is_headed and is_apart and header not in rows[:previous] and len(several) > 4 * above:
            start = at
    return slice(start, end)


def fitted_names(header: list[str], row: list[str], line: str = "") -> list[str]:
    """The header's names, one for each cell of the row. Empty if they don't match up."""
    spare = len(header) - len(row)
    if spare == 0 and len(row) > 2 and sum(map(bool, header)) == 1 and header[0]:
        return []  # a title, padded by a spreadsheet
    if spare >= 0 and not any(header[len(row) :]):
        return header[: len(row)]
    if spare == 1 and header[0].endswith(":"):
        return header[1:]
    if spare < 0 and not any(row[len(header) :]):
        return header + [""] * -spare
    if spare == -1 and (line.startswith('"') or is_word(row[0])):
        return ["", *header]  # R writes no name above its row names
    return []


def holds_a_number(cell: str) -> bool:
    """As "about 12" and "12 kg" do, and "x12" does not."""
    return is_word(cell) and bool(re.search(r"(?<!\w)\d", cell))


def _separator_of(lines: Sequence[str]) -> str:
    text = "".join(lines)
    # Those that are not in the text do alike, so the first stands for them all.
    absent = [s for s in SEPARATORS if s not in text and s != WHITESPACE]
    rivals = (s for s in SEPARATORS if s not in absent[1:])
    return max(rivals, key=lambda separator: _merit(lines, separator))


def _merit(lines: Sequence[str], separator: str) -> tuple[int, int, int]:
    """The right separator leaves the most digits in numbers and words, in the most even rows."""
    rows = [split(line, separator) for line in lines]
    firmer = "".join(SEPARATORS[: SEPARATORS.index(separator)])
    numbers: list[str] = []
    words: list[str] = []
    for row in rows:
        numbers += (own := list(filter(is_number, row)))
        if 0 < len(own) < len(row):  # "Boeing 747" is as good a cell as "747"
            words += (c for c in row if _is_phrase(c, firmer) and not is_number(c))
    in_numbers, in_words = (sum(map(str.isdigit, "".join(cells))) for cells in (numbers, words))
    even = max(Counter(len(row) for row in rows if len(row) > 1).values(), default=0)
    return in_numbers + in_words, even, in_numbers


def _is_phrase(cell: str, separators: str) -> bool:
    return any(map(str.isalpha, cell)) and not any(s in cell for s in separators)
