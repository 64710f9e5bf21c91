"""A table's text in three parts: a head and a tail, held as lines, and a middle that is not."""

import io
import re
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import BinaryIO, NamedTuple

import numpy as np

from descent_lab.core.basics.progress import Progress
from descent_lab.core.files.footer import MAX_FOOTER_LINES
from descent_lab.core.files.limits import LONGEST_LINE
from descent_lab.core.files.lines import OPEN_CELL, Lines
from descent_lab.core.files.text import encoding_of, read_bytes, read_text

PIECE_BYTES = 1 << 15
"""Python works through this much without holding up the window."""
_FEWEST_LINES = 20
_FIRST_BYTES = 1 << 18

_QUOTED_CELL = re.compile(r'(?<![^,;|\t\r\n]) ?"(?:[^"\t]|"")*+"(?![^,;|\t\r\n])')
_OPENING = r"\s*(?:\w+ *= *)?(?:(?:np\.)?array\()?\["
_LITERAL = re.compile(rf"{_OPENING}([-+\d.,;\s\[\]eENna]*)\]\)?;?\s*")


class Span(NamedTuple):
    """Whole lines, by the offsets of their bytes."""

    start: int
    end: int

    @property
    def size(self) -> int:
        return self.end - self.start


class Passages:
    def __init__(self, opened: Callable[[], BinaryIO], encoding: str, progress: Progress) -> None:
        self.opened, self.encoding = opened, encoding
        with opened() as file:
            self.size = file.seek(0, io.SEEK_END)
        start = self._read_head(progress)
        self.middle = Span(start, self._read_tail(start, progress))

    def _read_head(self, progress: Progress) -> int:
        """Returns where it ends."""
        end = 0
        while True:
            progress("Finding the table", None)
            end = min(self._line_after(max(2 * end, PIECE_BYTES)), self.size)
            text = self.text(Span(0, end))
            unwrapped = _unwrapped(text)
            top = Lines.of(unwrapped)
            closed = head = top.meaningful()
            if end == self.size:
                break
            if text.count('"') % 2 and end < 2 * LONGEST_LINE:
                closed = Lines.of(OPEN_CELL.sub("", unwrapped)).meaningful()
            if _is_enough(closed):
                break
        self.top = top.texts
        """Every line of the head."""
        self.head = head
        """Without comments and blanks."""
        self.wraps = unwrapped != text
        """Whether a cell in the head spans lines."""
        return end

    def _read_tail(self, head_end: int, progress: Progress) -> int:
        """Returns where it starts."""
        self.tail = Lines([], [])
        """Without comments and blanks, and numbered as if it followed the head."""
        start = at = self.size
        while start > head_end and len(self.tail) <= MAX_FOOTER_LINES and not _is_enough(self.tail):
            progress("Finding the table", None)
            at -= min(max(self.size - at, PIECE_BYTES // 16), PIECE_BYTES)
            if (cut := self._line_after(at) if at > head_end else head_end) < start:
                lines = Lines.of(self.text(Span(cut, start)), len(self.top) + 1)
                self.tail = lines.meaningful(starts_a_row=False) + self.tail.moved(len(lines))
                start = cut
        return start

    @classmethod
    def of_file(cls, path: Path, progress: Progress) -> "Passages":
        first = read_bytes(path, _FIRST_BYTES)
        # UTF-16, with its zero bytes, can't be cut at each byte that is a line feed.
        if len(first) == _FIRST_BYTES and b"\n" in first and b"\0" not in first:
            encoding = encoding_of(first := first[: first.rfind(b"\n") + 1])
            if not re.match(_OPENING, first.decode(encoding, errors="replace")):
                return cls(lambda: path.open("rb"), encoding, progress)
        return cls.of_text(read_text(path), progress)

    @classmethod
    def of_text(cls, text: str, progress: Progress) -> "Passages":
        text = _without_brackets(text if "\n" in text else text.replace("\r", "\n"))
        return cls(partial(io.BytesIO, text.encode(errors="replace")), "utf-8", progress)

    def spans(self, whole: Span, size: int) -> Iterator[Span]:
        """In parts of about this size."""
        at = whole.start
        while at < whole.end:
            yield (span := Span(at, min(self._line_after(at + size), whole.end)))
            at = span.end

    def whole_rows(self, size: int, is_open: bool) -> Iterator[Span]:
        """The middle in parts, which end outside quotes if its cells are likely to span lines."""
        if not self.wraps:
            yield from self.spans(self.middle, size)
            return
        at, last = self.middle
        with self.opened() as file:
            file.seek(at)
            while at < last:
                is_open ^= count('"', file.read(size) + file.readline()) % 2 == 1
                while is_open and file.tell() < min(last, at + size + LONGEST_LINE):
                    is_open ^= file.readline().count(b'"') % 2 == 1
                yield (span := Span(at, min(file.tell(), last)))
                at = span.end

    def text(self, span: Span) -> str:
        return self._bytes(span).decode(self.encoding, errors="replace")

    def utf8(self, span: Span) -> bytes:
        data = self._bytes(span)
        if self.encoding == "utf-8" or data.isascii():
            return data
        return data.decode(self.encoding, errors="replace").encode()

    def _bytes(self, span: Span) -> bytes:
        with self.opened() as file:
            file.seek(span.start)
            return file.read(span.size)

    def _line_after(self, at: int) -> int:
        with self.opened() as file:
            file.seek(at)
            return at + len(file.readline())


def count(character: str, data: bytes) -> int:
    """Several times quicker than `bytes.count`."""
    return int(np.count_nonzero(np.frombuffer(data, np.uint8) == ord(character)))


def _is_enough(lines: Lines) -> bool:
    """To show a table's layout, or to hold its footer."""
    return len(lines) > _FEWEST_LINES and sum(map(len, lines.texts)) > PIECE_BYTES * 3 // 4


def _unwrapped(text: str) -> str:
    """The layout is found line by line, so no cell in the head may span lines."""
    if '"' not in text:
        return text
    return _QUOTED_CELL.sub(lambda cell: cell[0].replace("\r", " ").replace("\n", " "), text)


def _without_brackets(text: str) -> str:
    """A matrix as it is typed in MATLAB or printed by Python becomes plain rows."""
    if not (literal := _LITERAL.fullmatch(text)):
        return text
    rows = literal[1]
    if "[" in rows:  # NumPy wraps long rows
        rows = " ".join(rows.split())
    return re.sub(r"[\[,]", " ", re.sub(r"\]|;[ \t\r]*\n?", "\n", rows))
