"""Reads Matrix Market files.

A file is a banner, comments, a line of sizes, and then one entry on each line. SciPy's reader is
not used, since it stops a number at the first character that it does not expect, and fills in
entries that are missing.
"""

import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple, TextIO

import numpy as np

from descent_lab.core.basics.errors import InputError
from descent_lab.core.basics.language import tr, trn
from descent_lab.core.basics.progress import Progress
from descent_lab.core.files.damage import DamagedFileError
from descent_lab.core.files.formats.unpacking import unpack
from descent_lab.core.files.limits import check_shape, check_text
from descent_lab.core.files.naming import excerpt, name_after
from descent_lab.core.files.workspace import Variable

_Array = np.ndarray[Any, Any]

_VALUE_WIDTHS = {"pattern": 0, "real": 1, "double": 1, "integer": 1, "complex": 2}
"""How many numbers make one value. Integers are read as written, even with a fraction."""
_MIRRORS: dict[str, Callable[[Any], Any]] = {
    "symmetric": lambda values: values,
    "skew-symmetric": lambda values: -values,
    "hermitian": lambda values: values.conj(),
}
"""How the entries on one side of the diagonal follow from those on the other."""
_BANNER = re.compile(
    rf"%%?matrixmarket\s+matrix\s+(coordinate|array)\s+(?:unsigned-)?({'|'.join(_VALUE_WIDTHS)})"
    rf"\s+(general|{'|'.join(_MIRRORS)})\b"
)
_BLOCK_CHARACTERS = 1 << 20


class _Header(NamedTuple):
    is_sparse: bool
    value_width: int
    symmetry: str
    shape: tuple[int, int]
    entries: int
    lines: int
    """How many lines of the file the header takes."""

    @property
    def line_width(self) -> int:
        return self.value_width + (2 if self.is_sparse else 0)


def read_matrix_market(path: Path, progress: Progress) -> Iterator[Variable]:
    name = name_after(path.name)
    check_text(path.stat().st_size)
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        header = _read_header(file)
        check_shape(name, header.shape, header.entries if header.is_sparse else None)
        entries = _read_entries(file, header, progress)
    return unpack(name, _matrix(header, entries))


def _read_header(file: TextIO) -> _Header:
    lines = ((place, line.strip()) for place, line in enumerate(iter(file.readline, ""), 1))
    first = next((line for _, line in lines if line), "")
    banner = _BANNER.match(first.lower())
    if not banner or banner.group(1, 2) == ("array", "pattern"):
        example = "%%MatrixMarket matrix coordinate real general"  # not words
        raise InputError(tr("The first line should be like “{example}”.", example=example))
    layout, field, symmetry = banner.groups()
    is_sparse = layout == "coordinate"
    place, line = next(((place, line) for place, line in lines if _numerals(line)), (0, ""))
    sizes = _numerals(line)
    if not re.fullmatch(rf"(\+?\d{{1,18}} ){{{2 + is_sparse}}}", " ".join([*sizes, ""])):
        raise DamagedFileError(tr("“{line}” is not the size of the matrix", line=excerpt(line)))
    rows, columns = int(sizes[0]), int(sizes[1])
    if symmetry in _MIRRORS and rows != columns:
        raise DamagedFileError(tr("the header gives a symmetry to a matrix that is not square"))
    triangle = rows * (rows - 1 if symmetry == "skew-symmetric" else rows + 1) // 2
    entries = int(sizes[2]) if is_sparse else triangle if symmetry in _MIRRORS else rows * columns
    return _Header(is_sparse, _VALUE_WIDTHS[field], symmetry, (rows, columns), entries, place)


def _numerals(line: str) -> list[str]:
    return line.partition("%")[0].split()


def _read_entries(file: TextIO, header: _Header, progress: Progress) -> _Array:
    """Return a row of numbers for each entry, and exactly as many as the header promises."""
    blocks, lines_read, count = [np.empty((0, header.line_width))], header.lines, 0
    while lines := file.readlines(_BLOCK_CHARACTERS):
        progress(tr("Reading numbers"), min(count / max(header.entries, 1), 1))
        block = _parse(lines, header.line_width)
        if block is None:
            raise _first_bad_line(lines, lines_read + 1, header.line_width)
        blocks.append(block)
        lines_read, count = lines_read + len(lines), count + len(block)
    if count != header.entries:
        raise DamagedFileError(
            trn(
                "it has {count:,} entry where its header promises {promised:,}",
                "it has {count:,} entries where its header promises {promised:,}",
                count,
                promised=header.entries,
            )
        )
    return np.concatenate(blocks)


def _parse(lines: list[str], width: int) -> _Array | None:
    """Return the numbers on these lines, or None unless each has `width` of them."""
    if not any(map(_numerals, lines)):
        return np.empty((0, width))
    text = "".join(lines).replace("D", "e").replace("d", "e")  # Fortran's exponents
    try:
        numbers = np.loadtxt(text.split("\n"), comments="%", ndmin=2)
    except ValueError:
        return None
    return numbers if numbers.shape[1] == width else None


def _first_bad_line(lines: list[str], first: int, width: int) -> InputError:
    place, line = next(
        (place, line) for place, line in enumerate(lines, first) if _parse([line], width) is None
    )
    return InputError(
        trn(
            "Line {place:,} reads “{line}”, but the header calls for {count} number like -1.5e3.",
            "Line {place:,} reads “{line}”, but the header calls for {count} numbers like -1.5e3.",
            width,
            place=place,
            line=excerpt(line.strip()),
        )
    )


def _matrix(header: _Header, entries: _Array) -> Any:
    values = entries[:, -1] if header.value_width else np.ones(len(entries))
    if header.value_width == 2:
        values = entries[:, -2:].copy().view(complex)[:, 0]
    if header.is_sparse:
        return _sparse(header, *_indices(entries[:, :2], header.shape), values)
    if header.symmetry == "general":
        return values.reshape(header.shape, order="F")
    # The lower triangle, column by column. A skew-symmetric matrix leaves out its diagonal.
    columns, rows = np.triu_indices(header.shape[0], int(header.symmetry == "skew-symmetric"))
    matrix = np.zeros(header.shape, values.dtype)
    matrix[columns, rows] = _MIRRORS[header.symmetry](values)
    matrix[rows, columns] = values
    return matrix


def _indices(places: _Array, shape: tuple[int, int]) -> tuple[_Array, _Array]:
    """Return rows and columns that count from 0, given places that count from 1."""
    is_valid = ((places >= 1) & (places <= shape) & (places == np.floor(places))).all(axis=1)
    if not is_valid.all():
        row, column = places[is_valid.argmin()]
        raise DamagedFileError(
            tr("the matrix has no row {row:.12g}, column {column:.12g}", row=row, column=column)
        )
    rows, columns = places.astype(np.int32).T - 1
    return rows, columns


def _sparse(header: _Header, rows: _Array, columns: _Array, values: _Array) -> Any:
    from scipy.sparse import csr_array

    mirror = _MIRRORS.get(header.symmetry)
    if mirror is None:
        return csr_array((values, (rows, columns)), shape=header.shape)
    # Some writers list both triangles. An entry whose twin is listed must not be doubled.
    places = np.ravel_multi_index((rows, columns), header.shape)
    lone = ~np.isin(np.ravel_multi_index((columns, rows), header.shape), places)
    indices = np.concatenate([rows, columns[lone]]), np.concatenate([columns, rows[lone]])
    matrix = csr_array((np.concatenate([values, mirror(values[lone])]), indices), header.shape)
    if (abs(matrix - mirror(matrix.T)).data > 0).any():
        raise DamagedFileError(tr("its entries lack the symmetry that its header gives"))
    return matrix
