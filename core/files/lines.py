"""The lines of a text, each with its number, and which of them can be part of a table."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import compress

_COMMENT_MARKS = ("#", "%", "//", "```")
COMMENT = rf"^\s*({'|'.join(_COMMENT_MARKS)})"
IGNORED = rf'{COMMENT}|^[\s\x1a,;|"]*$|^\s*([|:+][ :]*)?[-=]{{3}}[\s|:+=-]*$'
"""Comments, code fences, empty rows and rules."""
SPREADSHEET_ERROR = r"^\s*#(N/A|[A-Z/0]+[!?])"
"""It starts like a comment, but is a cell."""
OPEN_CELL = re.compile(r'(?<![^,;|\s])"(?:[^"]|"")*+\Z')


def may_close_a_cell(line: str) -> bool:
    return '"' in line.replace('""', "")


def comments_in(text: str, first: int) -> Iterator[tuple[int, str]]:
    """Each with the number of its line."""
    if any(mark in text for mark in _COMMENT_MARKS):
        is_comment = re.compile(COMMENT).match
        for place, line in enumerate(Lines.of(text).texts, first):
            if is_comment(line) and not re.match(SPREADSHEET_ERROR, line):
                yield place, line


@dataclass(frozen=True)
class Lines:
    texts: list[str]
    """Without their line ends."""
    places: Sequence[int]
    """Their line numbers."""

    @classmethod
    def of(cls, text: str, first: int = 1) -> "Lines":
        texts = re.split(r"\r{0,2}\n|\r", text) if "\r" in text else text.split("\n")
        if not texts[-1]:
            texts.pop()
        return cls(texts, range(first, first + len(texts)))

    def __len__(self) -> int:
        return len(self.texts)

    def __getitem__(self, part: slice) -> "Lines":
        return Lines(self.texts[part], self.places[part])

    def __add__(self, more: "Lines") -> "Lines":
        return Lines(self.texts + more.texts, [*self.places, *more.places]) if self else more

    def moved(self, by: int) -> "Lines":
        return Lines(self.texts, [place + by for place in self.places])

    def meaningful(self, starts_a_row: bool = True) -> "Lines":
        """A line that may close a quoted cell is kept, whatever it looks like."""
        is_ignored, is_cell = re.compile(IGNORED).match, re.compile(SPREADSHEET_ERROR).match
        if not any(map(is_ignored, self.texts)):
            return self
        kept = [
            not is_ignored(text) or ("#" in text and bool(is_cell(text))) for text in self.texts
        ]
        is_open = False
        for at, text in enumerate(self.texts):
            if '"' in text:
                kept[at] |= (is_open or not starts_a_row) and may_close_a_cell(text)
                if kept[at] and text.count('"') % 2:
                    is_open = not is_open and bool(OPEN_CELL.search(text))
        return Lines(list(compress(self.texts, kept)), list(compress(self.places, kept)))
