"""Reads Matrix Market files.

A file is a banner, comments, a line of sizes, and then one entry on each line. SciPy's reader is
not used, since it stops a number at the first character that it does not expect, and fills in
entries that are missing.
"""

import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, TextIO

import numpy as np

from descent_lab.core.basics.errors import InputError, Progress
from descent_lab.core.basics.language import tr, trn
from descent_lab.core.files.formats.unpacking import unpack
from descent_lab.core.files.limits import DamagedFileError, check_shape, check_text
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


def read_matrix_market(path: Path, progress: Progress) -> Iterator[Variable]:
    name = name_after(path.name)
    check_text(path.stat().st_size)
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        lines = ((place, line.strip()) for place, line in enumerate(iter(file.readline, ""), 1))
        banner = _BANNER.match(next((line for _, line in lines if line), "").lower())
        if not banner or banner.group(1, 2) == ("array", "pattern"):
            example = "%%MatrixMarket matrix coordinate real general"  # not words
            raise InputError(tr("The first line should be like “{example}”.", example=example))
        is_sparse, width, symmetry = banner[1] == "coordinate", _VALUE_WIDTHS[banner[2]], banner[3]
        place, line = next(((place, line) for place, line in lines if _numerals(line)), (0, ""))
        shape, count = _sizes(line, is_sparse, symmetry)
        check_shape(name, shape, count if is_sparse else None)
        entries = _read_entries(file, place, width + 2 * is_sparse, count, progress)
    values = entries[:, -1] if width else np.ones(count)
    if width == 2:
        values = entries[:, -2:].copy().view(complex)[:, 0]
    if is_sparse:
        return unpack(name, _sparse(values, entries[:, :2], shape, symmetry))
    return unpack(name, _dense(values, shape, symmetry))


def _sizes(line: str, is_sparse: bool, symmetry: str) -> tuple[tuple[int, int], int]:
    """Return the matrix's shape, and how many entries are to follow."""
    sizes = _numerals(line)
    if not re.fullmatch(rf"(\+?\d{{1,18}} ){{{2 + is_sparse}}}", " ".join([*sizes, ""])):
        raise DamagedFileError(tr("“{line}” is not the size of the matrix", line=excerpt(line)))
    rows, columns = int(sizes[0]), int(sizes[1])
    if symmetry in _MIRRORS and rows != columns:
        raise DamagedFileError(tr("the header gives a symmetry to a matrix that is not square"))
    triangle = rows * (rows - 1 if symmetry == "skew-symmetric" else rows + 1) // 2
    entries = int(sizes[2]) if is_sparse else triangle if symmetry in _MIRRORS else rows * columns
    return (rows, columns), entries


def _numerals(line: str) -> list[str]:
    return line.partition("%")[0].split()


def _read_entries(
    file: TextIO, lines_read: int, width: int, promised: int, progress: Progress
) -> _Array:
    """Return a row of numbers for each entry, and exactly as many as the header promises."""
    blocks, count = [np.empty((0, width))], 0
    while lines := file.readlines(_BLOCK_CHARACTERS):
        progress(tr("Reading numbers"), min(count / max(promised, 1), 1))
        if (block := _parse(lines, width)) is None:
            raise _first_bad_line(lines, lines_read + 1, width)
        blocks.append(block)
        lines_read, count = lines_read + len(lines), count + len(block)
    if count != promised:
        detail = trn(
            "it has {count:,} entry where its header promises {promised:,}",
            "it has {count:,} entries where its header promises {promised:,}",
            count,
            promised=promised,
        )
        raise DamagedFileError(detail)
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


def _dense(values: _Array, shape: tuple[int, int], symmetry: str) -> _Array:
    if symmetry == "general":
        return values.reshape(shape, order="F")
    # The lower triangle, column by column. A skew-symmetric matrix leaves out its diagonal.
    columns, rows = np.triu_indices(shape[0], int(symmetry == "skew-symmetric"))
    matrix = np.zeros(shape, values.dtype)
    matrix[columns, rows] = _MIRRORS[symmetry](values)
    matrix[rows, columns] = values
    return matrix


def _sparse(values: _Array, places: _Array, shape: tuple[int, int], symmetry: str) -> Any:
    """Return the matrix with these values, at rows and columns that count from 1."""
    from scipy.sparse import csr_array

    is_valid = ((places >= 1) & (places <= shape) & (places == np.floor(places))).all(axis=1)
    for row, column in places[~is_valid][:1]:
        raise DamagedFileError(
            tr("the matrix has no row {row:.12g}, column {column:.12g}", row=row, column=column)
        )
    rows, columns = places.astype(np.int32).T - 1
    if (mirror := _MIRRORS.get(symmetry)) is None:
        return csr_array((values, (rows, columns)), shape=shape)
    # Some writers list both triangles. An entry whose twin is listed must not be doubled.
    listed = np.ravel_multi_index((rows, columns), shape)
    lone = ~np.isin(np.ravel_multi_index((columns, rows), shape), listed)
    indices = np.concatenate([rows, columns[lone]]), np.concatenate([columns, rows[lone]])
    matrix = csr_array((np.concatenate([values, mirror(values[lone])]), indices), shape)
    if (abs(matrix - mirror(matrix.T)).data > 0).any():
        raise DamagedFileError(tr("its entries lack the symmetry that its header gives"))
    return matrix
