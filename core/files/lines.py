"""The lines of a text, held by Arrow, which works on them without stalling the window."""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from descent_lab.core.arrays import Array, Indices, Mask

_HEAD = 1 << 16
"""The layout is found line by line from this much text, so no cell in it may span lines."""
_QUOTED_CELL = re.compile(r'(?<![^,;\t\r\n])"(?:[^"]|"")*+"(?![^,;\t\r\n])')
IGNORED = r'^\s*(#|%|//|```)|^[\s\x{A0}\x{1A},;|"]*$|^\s*\|?[ :]*[-=]{3}[\s|:+=-]*$'
"""Comments, code fences, empty rows and rules."""
_LITERAL = re.compile(r"\s*(?:\w+ *= *)?(?:(?:np\.)?array\()?\[([-+\d.,;\s\[\]eENna]*)\]\)?;?\s*")
_SPREADSHEET_ERROR = r"^#(N/A|[A-Z/0]+[!?])"


@dataclass(frozen=True)
class Lines:
    texts: Any
    """An Arrow array of strings, each with its line end."""
    places: Indices
    """Their line numbers, from 1."""

    @classmethod
    def of(cls, text: str) -> "Lines":
        text = _without_brackets(text)
        end = "\n" if "\n" in text else "\r"
        head = text[:_HEAD]
        unwrapped = _QUOTED_CELL.sub(lambda cell: re.sub(r"[\r\n]", " ", cell[0]), head)
        text = text if unwrapped == head else unwrapped + text[_HEAD:]
        text = text if text.endswith(end) else text + end
        data = np.frombuffer(text.encode(errors="replace"), np.uint8)
        ends = np.flatnonzero(data == ord(end)) + 1
        return cls(_strings(data, ends), np.arange(1, len(ends) + 1))

    def __len__(self) -> int:
        return len(self.places)

    def __getitem__(self, part: slice) -> "Lines":
        return Lines(self.texts[part], self.places[part])

    def text(self, index: int) -> str:
        return str(self.texts[index].as_py())

    def meaningful(self) -> "Lines":
        ignored = pc.match_substring_regex(self.texts, IGNORED)
        if not pc.any(ignored).as_py():
            return self
        errors = pc.match_substring_regex(self.texts, _SPREADSHEET_ERROR)
        kept = pc.or_(pc.invert(ignored), errors)
        return Lines(self.texts.filter(kept), self.places[as_mask(kept)])

    def single_spaced(self) -> "Lines":
        words = pc.utf8_split_whitespace(pc.utf8_trim_whitespace(self.texts))
        space, end, nothing = _strings(b" \n", [1, 2, 2])
        joined = pc.binary_join_element_wise(pc.binary_join(words, space), end, nothing)
        return Lines(joined, self.places)

    def buffer(self) -> Any:
        _, offsets, data = self.texts.buffers()
        start, end = np.frombuffer(offsets, np.int32)[self.texts.offset + np.array([0, len(self)])]
        return data[int(start) : int(end)]


def _without_brackets(text: str) -> str:
    """A matrix as it is typed in MATLAB or printed by Python becomes plain rows."""
    if not (literal := _LITERAL.fullmatch(text)):
        return text
    rows = literal[1]
    if "[" in rows:  # NumPy wraps long rows
        rows = " ".join(rows.split())
    return re.sub(r"[\[,]", " ", re.sub(r"\]|;[ \t\r]*\n?", "\n", rows))


# Arrow's own conversions from Python and to NumPy import pandas, which takes half a second.


def _strings(data: Any, ends: Any) -> Any:
    offsets = np.concatenate([[0], ends]).astype(np.int32)
    return pa.StringArray.from_buffers(len(ends), pa.py_buffer(offsets), pa.py_buffer(data))


def as_mask(flags: Any) -> Mask:
    return as_floats(flags) > 0


def as_floats(cells: Any) -> Array:
    """With NaN for nulls."""
    table = pa.table([cells.cast(pa.float64())], names=["numbers"])
    tensors = (batch.to_tensor(null_to_nan=True) for batch in table.to_batches() if len(batch))
    return np.concatenate([np.empty(0), *(tensor.to_numpy()[:, 0] for tensor in tensors)])
