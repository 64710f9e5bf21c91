"""Reads Octave's own text format, which a plain `save` writes.

Each value is a `# name:` line, a `# type:` line, more such headers, then its numbers. The values
inside a cell or a struct simply follow it.
"""

import math
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from descent_lab.core.basics.arrays import EPSILON
from descent_lab.core.basics.errors import Progress
from descent_lab.core.basics.language import tr
from descent_lab.core.files.formats.unpacking import object_array, struct_array, unpack
from descent_lab.core.files.limits import (
    DamagedFileError,
    check_file_numbers,
    check_shape,
    check_text,
    damage_reported,
)
from descent_lab.core.files.workspace import Variable

_ENTRY_START = re.compile(r"\n[#%] name: (.*)\n[#%] type: (?:global )?(.*)")
_HEADER = re.compile(r"\s*[#%] *(?:(\w+): *(.*)|.*)")
_BLOCK = re.compile(r"(?s).{1,500000}\S*")
"""About as much text as can be parsed without the window noticing."""
_NUMERIC = re.compile(r".*(matrix|scalar|range|bool)")


def read_octave(path: Path, progress: Progress) -> Iterator[Variable]:
    check_text(path.stat().st_size)
    parser = _OctaveParser("\n" + path.read_text("utf-8-sig", errors="replace"), progress)
    while parser.upcoming:
        with damage_reported():
            name, value = parser.read_entry()
        yield from unpack(name, value)


class _OctaveParser:
    """A parser takes the entries of a file one at a time, each with the values inside it."""

    def __init__(self, text: str, progress: Progress) -> None:
        self.text, self.progress = text, progress
        self.upcoming = _ENTRY_START.search(text)
        self.numbers = 0

    def read_entry(self) -> tuple[str, Any]:
        if not self.upcoming:
            raise DamagedFileError(tr("it ends inside a cell or a struct"))
        name, kind, at = self.upcoming[1].strip(), self.upcoming[2].strip(), self.upcoming.end()
        self.upcoming = _ENTRY_START.search(self.text, at)
        end = self.upcoming.start() if self.upcoming else len(self.text)
        headers: dict[str, str] = {}
        while header := _HEADER.match(self.text, at, end):
            headers[header[1]], at = header[2], header.end()
        try:
            return name, self._value(name, kind, headers, self.text[at:end])
        except (ValueError, KeyError, IndexError) as error:
            raise DamagedFileError(tr("in {name}, {detail}", name=name, detail=error)) from None

    def _value(self, name: str, kind: str, headers: dict[str, str], body: str) -> Any:
        if kind.endswith("string"):
            return np.array(body.strip().splitlines()[:1], dtype=str)
        if kind == "lazy_index":
            return self.read_entry()[1]
        shape: tuple[int, ...] = (1, 1)
        if "ndims" in headers:
            sides, _, body = body.lstrip().partition("\n")
            shape = tuple(map(int, sides.split()))
        elif "rows" in headers:
            shape = int(headers["rows"]), int(headers["columns"])
        if kind == "cell":
            return object_array([self.read_entry()[1] for _ in range(math.prod(shape))], shape)
        if not _NUMERIC.fullmatch(kind):  # a struct, an object or a function's captured values
            length = re.search(r"[#%] length: (\d+)", body)
            count = int(length[1] if length else headers.get("length", 0))
            fields = dict(self.read_entry() for _ in range(count))
            if kind == "struct":
                return struct_array(fields) if fields else {}
            return fields if kind == "scalar struct" else None  # not words
        numbers = self._numbers(body, kind)
        if kind.endswith("range"):
            return self._range(name, *numbers.tolist())
        if re.search("sparse|diagonal|permutation", kind):
            return _sparse(kind, headers, shape, numbers)
        self._count(name, shape)
        values = numbers.view(complex) if "complex" in kind else numbers
        if (found := values.size) != (needed := math.prod(shape)):
            raise ValueError(
                tr("{found:,} of {needed:,} numbers are there", found=found, needed=needed)
            )
        values = values.reshape(shape, order="F" if "ndims" in headers else "C")
        if kind.startswith("float"):  # printed with just enough digits for a single
            return values.astype(np.complex64 if "complex" in kind else np.float32)
        return values.astype(bool) if "bool" in kind else values

    def _numbers(self, body: str, kind: str) -> np.ndarray[Any, Any]:
        blocks = [np.empty(0)]
        for block in _BLOCK.finditer(body):
            self.progress(tr("Reading numbers"), None)
            text = block[0].replace("NA", "NaN")
            if "complex" in kind:
                text = re.sub(r"[(,)]", " ", text)
            blocks.append(np.array(text.split(), dtype=float))
        return np.concatenate(blocks)

    def _range(self, name: str, base: float, limit: float, step: float) -> np.ndarray[Any, Any]:
        # With a step of zero, Octave writes the length in the limit's place.
        count = _range_length(base, limit, step) if step else int(limit)
        self._count(name, (1, count))
        values = base + step * np.arange(count)[None]
        return values.clip(min(base, limit), max(base, limit)) if step else values

    def _count(self, name: str, shape: tuple[int, ...]) -> None:
        check_shape(name, shape)
        self.numbers += math.prod(shape)
        check_file_numbers(self.numbers)


def _range_length(base: float, limit: float, step: float) -> int:
    """Count the elements of base:step:limit, whose last may pass the limit by rounding alone."""
    if limit != base and (limit > base) != (step > 0):
        return 0
    if abs(step) > abs(limit - base) and not min(base, limit) <= base + step <= max(base, limit):
        return 1
    tolerance = 3 * EPSILON
    count = math.floor((limit - base + step) / step * (1 + tolerance))

    def is_at_limit(steps: int) -> bool:
        element = base + steps * step
        return abs(element - limit) < tolerance * max(abs(element), abs(limit))

    return count + (is_at_limit(count) and not is_at_limit(count - 1))


def _sparse(kind: str, headers: dict[str, str], shape: Any, numbers: np.ndarray[Any, Any]) -> Any:
    from scipy.sparse import coo_array

    if "permutation" in kind:
        shape, values = (int(headers["size"]),) * 2, np.ones(len(numbers))
        rows, columns = numbers - 1, np.arange(shape[0])
        if headers["orient"].strip() == "r":
            rows, columns = columns, rows
    elif "diagonal" in kind:
        values = numbers.view(complex) if "complex" in kind else numbers
        rows = columns = np.arange(min(min(shape), len(values) + 1))
    else:
        entries = numbers.reshape(int(headers["nnz"]), 4 if "complex" in kind else 3)
        rows, columns = entries[:, :2].T - 1
        values = entries[:, 2] + 1j * entries[:, 3] if "complex" in kind else entries[:, 2]
    return coo_array((values, (rows.astype(int), columns.astype(int))), shape=shape)
