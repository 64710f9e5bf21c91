"""Reads a table of any size from text, by handing pandas a block at a time."""

import io
import os
import re
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextvars import copy_context
from itertools import islice
from typing import Any, TextIO, TypeVar

import numpy as np
from numpy.typing import NDArray

from descent_lab.core.basics.arrays import Array, Indices, Mask
from descent_lab.core.basics.errors import InputError, Progress
from descent_lab.core.basics.language import tr
from descent_lab.core.files.cells import (
    COMMENT,
    PADDING,
    Column,
    Grid,
    number_text,
    read_number,
    shape_of,
)
from descent_lab.core.files.formats.guessing import Guess, split
from descent_lab.core.files.limits import LONGEST_LINE, MAX_TABLE_COLUMNS, check_count, check_shape
from descent_lab.core.files.table_format import SPACES, TableFormat

T = TypeVar("T")
_HEAD_LINES, _HEAD_CHARACTERS, _FEWEST_LINES = 1000, 50_000, 8
_BLOCK_CHARACTERS, _CHARACTERS_FOR_A_COLUMN, _MAX_THREADS = 2_500_000, 20_000, 4
_OPEN_QUOTE = re.compile(r'(^|[,;\t|]) *"(?:[^"]|"")*+$')
_MAX_LINES_IN_A_CELL = 100
_USUAL_GAPS = ["", "NA", "NaN", "nan"]
"""The rarer words for a missing value are read as text first."""
_ROOM_TO_SPARE = 1.5
"""Memory that is never written to costs nothing, and growing a column means copying it."""
_PLAIN_SHAPE = {mark: re.compile(rf"-?0+([{mark}]0+)?(e[-+]0+)? *") for mark in ".,"}


def read_grid(text: TextIO, size: int, name: str, given: TableFormat, progress: Progress) -> Grid:
    """Return the cells of a table whose text has about `size` characters."""
    from pandas.errors import ParserError

    head = _read_head(text, max(given.header or 0, given.rows[0] if given.rows else 0))
    guess = Guess(head, given)
    form, width = guess.format, len(guess.names)
    check_count(name, width, "columns", MAX_TABLE_COLUMNS)
    assert form.rows and form.separator
    above = head[: form.rows[0] - 1]
    # One more column than the table has shows which rows are too long.
    builders = [_ColumnBuilder(form) for _ in range(width + 1)]
    height = characters = 0
    blocks = _blocks("".join(f"{row}\n" for row in head[len(above) :]), text, width)
    try:
        for length, chunk in _ahead(lambda block: (len(block), _parse(block, guess)), blocks):
            height, characters = height + len(chunk[0]), characters + length
            check_shape(name, (height, width))
            fraction = min(characters / max(size, 1), 1)
            for builder, cells in zip(builders, chunk, strict=True):
                builder.add(cells, round(_ROOM_TO_SPARE * height / fraction))
            progress(tr("Reading {name}", name=name), fraction)
    except ParserError as error:
        if not (found := re.search(r"EOF inside string .* (\d+)", str(error))):  # not words
            raise
        row = len(above) + height + int(found[1])
        raise InputError(tr("Row {row:,} opens a quote that is never closed.", row=row)) from None
    columns = [builders.pop(0).finish() for _ in range(width + 1)]
    rows_above = [split(line, form.separator) for line in above]
    places = guess.numeric, guess.measured, guess.beside
    doubts = tuple(guess.ambiguities), tuple(guess.notices)
    return Grid(name, form, guess.names, rows_above, columns, *places, *doubts, bool(given.rows))


def _read_head(text: TextIO, skipped: int) -> list[str]:
    """Return the first rows. A quoted cell may take a row over several lines."""
    head: list[str] = []
    characters = 0
    while line := text.readline(LONGEST_LINE + 1):
        check_count(tr("Row {row:,}", row=len(head) + 1), len(line), "characters", LONGEST_LINE)
        lines = [line]
        if line.count('"') % 2 and _OPEN_QUOTE.search(line) and not COMMENT.match(line):
            lines = _with_rest_of_cell(line, text)
        head += (row.removesuffix("\n") for row in lines)
        if (count := len(head) - skipped) > 0:
            characters += len(line)
        if count >= _HEAD_LINES or (count >= _FEWEST_LINES and characters > _HEAD_CHARACTERS):
            break
    return head


def _with_rest_of_cell(line: str, text: TextIO) -> list[str]:
    """Return a line joined to those that its open quote takes in, or apart if it never closes."""
    lines = [line]
    for more in islice(text, _MAX_LINES_IN_A_CELL):
        lines.append(more)
        opens_another = more.count('"') % 2 == 0 and _OPEN_QUOTE.search(more)
        if '"' in more.replace('""', "") and not opens_another:
            return ["".join(lines)]
    return lines


def _blocks(start: str, text: TextIO, width: int) -> Iterator[str]:
    """Yield `start` and the rest of a text in blocks of whole rows."""
    length = max(_BLOCK_CHARACTERS, _CHARACTERS_FOR_A_COLUMN * min(width, 2000))
    while block := start + text.read(length) + text.readline(LONGEST_LINE):
        if '"' in block and np.count_nonzero(_bytes_of(block) == ord('"')) % 2:
            block = "".join(_with_rest_of_cell(block, text))
        yield block
        start = ""


def _ahead(work: Callable[[str], T], blocks: Iterator[str]) -> Iterator[T]:
    """Yield the result for each block in turn, while other threads work on the next few."""
    threads = min(os.cpu_count() or 1, _MAX_THREADS)
    with ThreadPoolExecutor(threads) as pool:
        pending = deque[Future[T]]()
        for block in blocks:
            pending.append(pool.submit(copy_context().run, work, block))
            if len(pending) > threads:
                yield pending.popleft().result()
        yield from (future.result() for future in pending)


def _bytes_of(text: str) -> NDArray[np.uint8]:
    return np.frombuffer(text.encode(errors="replace"), np.uint8)


def _without_thousands(lines: str, mark: str, separator: str) -> str:
    """Return the lines without the marks that part groups of three digits in a number.

    pandas would drop every mark, and so read 1,23 as 123. One that is left here spoils its cell.
    """
    text = _bytes_of(f"\n\n\n\n\n{lines}\n\n\n\n")
    is_digit, is_mark = text - ord("0") < 10, text == ord(mark)
    if mark == separator:
        is_quoted = np.logical_xor.accumulate(text == ord('"'))
        if (is_quoted & (text == ord("\n"))).any():
            return lines  # a stray quote would make separators look like marks
        is_mark &= is_quoted

    def at(mask: Mask, offset: int) -> Mask:
        return mask[5 + offset : len(mask) - 4 + offset]

    in_number = is_digit | is_mark | (text == ord(":"))
    if (decimal := "." if mark == "," else ",") != separator:
        in_number |= text == ord(decimal)
    begins = is_digit & (text != ord("0"))
    begins[1:] &= ~in_number[:-1]
    two_digits = at(is_digit, -1) & at(is_digit, -2)
    is_led = at(begins, -1) | (two_digits & (at(begins, -2) | at(begins, -3)))
    is_led |= two_digits & at(is_digit, -3) & at(is_mark, -4)
    ends = at(is_digit, 1) & at(is_digit, 2) & at(is_digit, 3) & ~at(is_digit, 4)
    marked = text[5:-4] * ~(at(is_mark, 0) & is_led & ends)
    return marked.tobytes().translate(None, b"\0").decode()


def _parse(block: str, guess: Guess) -> list[Any]:
    """Return a block's columns, each of which is numbers if all its cells are plain."""
    import pandas

    form, width, separator = guess.format, len(guess.names), guess.format.separator or ""
    # The fast parser splits at a single byte, and knows only ASCII's spaces.
    if len(separator.encode()) > 1:
        block, separator = block.replace(",\t", ", ").replace(separator, "\t"), "\t"
    for blank in "\0\u3000\xa0" if separator == SPACES else "\0":
        block = block.replace(blank, " ")
    if guess.shows_thousands and form.thousands in (",", "."):
        block = _without_thousands(block, form.thousands, separator)
    names = [str(place) for place in range(width + 1)]
    # At the edges, "NaN" is kept as text: it tells such a row from an empty or a short one.
    edges = {0, *guess.numeric[:1], width - 1 if separator == SPACES else 0, width}
    frame = pandas.read_csv(
        io.BytesIO(f"{separator.join(names)}\n{block}".encode(errors="replace")),
        sep=r"\s+" if separator == SPACES else separator,
        decimal=form.decimal,
        usecols=range(width + 1),
        index_col=False,
        skip_blank_lines=False,
        skipinitialspace=guess.is_padded,  # it takes up to twice as long
        keep_default_na=False,
        na_values={name: [""] if j in edges else _USUAL_GAPS for j, name in enumerate(names)},
        low_memory=False,
    )
    return [cells for _, cells in frame.items()]


def _shapes_of(texts: Any) -> tuple[Indices, list[str]]:
    """Return the place of each text's shape among the distinct shapes, and those."""
    import pandas

    joined, first = shape_of("\0".join(texts.tolist())), shape_of(texts[0])
    if joined == "\0".join([first] * len(texts)):  # as with dates
        return np.zeros(len(texts), int), [first]
    shapes = np.array(joined.split("\0"), object) if "0" in joined else texts
    places, distinct = pandas.factorize(shapes)
    return places, list(distinct)


class _ColumnBuilder:
    """A builder gathers a column's chunks, and reads the cells that pandas left as text."""

    def __init__(self, form: TableFormat) -> None:
        self._marks, self._missing = (form.decimal or ".", form.thousands or ""), form.missing or ()
        self._values, self._height = np.empty(0), 0
        self._words: list[tuple[Any, Any, Any]] = []
        """Rows that hold text, with their texts and the codes of their shapes."""
        self._shapes, self._units = {"": 0}, set[str]()

    def add(self, cells: Any, expected_height: int) -> None:
        if not len(cells):
            return
        rows = slice(self._height, self._height + len(cells))
        if rows.stop > len(self._values):
            earlier, self._values = self._values, np.empty(max(expected_height, rows.stop))
            self._values[: self._height] = earlier[: self._height]
        self._values[rows] = cells if cells.dtype.kind in "biuf" else self._read(cells, rows)
        self._height = rows.stop

    def _read(self, cells: Any, rows: slice) -> Array:
        texts = cells.astype("str").to_numpy(object, na_value="", copy=True)
        places, distinct = _shapes_of(texts)
        shapes = [shape.strip(PADDING) for shape in distinct]
        may_be_number = [bool(read_number(s.replace("0", "1"), *self._marks)) for s in shapes]
        codes = np.array([self._code(shape) for shape in shapes], np.int32)[places]
        values = np.full(len(texts), np.nan)
        plain = _PLAIN_SHAPE[self._marks[0]]
        is_plain = np.array([bool(plain.fullmatch(shape)) for shape in distinct])[places]
        values[is_plain] = [float(text.replace(",", ".")) for text in texts[is_plain]]
        for row in np.flatnonzero(np.array(may_be_number)[places] & ~is_plain):
            if number := read_number(texts[row].strip(), *self._marks):
                values[row] = number[0]
                self._units.add(number[1])
        if np.any(values[is_plain]):
            self._units.add("")
        texts[~np.isnan(values)], codes[~np.isnan(values)] = "", 0
        self._words.append((rows, texts, codes))
        return values

    def _code(self, shape: str) -> int:
        return self._shapes.setdefault(shape, len(self._shapes))

    def finish(self) -> Column:
        values, has_texts = self._values[: self._height], self._words or self._missing
        texts = np.broadcast_to(np.array("", object), self._height)
        codes = np.broadcast_to(np.int32(0), self._height)
        if has_texts:
            texts, codes = texts.copy(), codes.copy()
        for rows, own_texts, own_codes in self._words:
            texts[rows], codes[rows] = own_texts, own_codes
        for word in self._missing:
            number = read_number(word, ".", "")
            rows = Column(values, texts, codes, list(self._shapes)).equal_to(
                number_text(number[0]) if number else word
            )
            values[rows], texts[rows], codes[rows] = np.nan, word, self._code("NA")
        return Column(values, texts, codes, list(self._shapes), frozenset(self._units))
