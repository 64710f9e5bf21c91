"""Reads NumPy's .npy and .npz files, and SciPy's sparse .npz."""

import math
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.lib import format as npy

from descent_lab.core.basics.errors import Progress
from descent_lab.core.basics.language import tr
from descent_lab.core.files.formats.unpacking import unpack, unpack_table
from descent_lab.core.files.limits import (
    MAX_BYTES,
    DamagedFileError,
    check_count,
    check_shape,
    check_unpacked_bytes,
    damage_reported,
)
from descent_lab.core.files.naming import name_after
from descent_lab.core.files.workspace import Variable

_LONGEST_HEADER = 1_000_000
"""NumPy's own limit, in bytes, would refuse a table of a few hundred named columns."""
_SPARSE_MEMBERS = {"format", "shape", "data"}
_SPARSE_INDICES = {"indices", "indptr", "row", "col", "coords", "offsets"}


def read_npy(path: Path, progress: Progress) -> Iterator[Variable]:
    """Yield the array in a .npy file, or its columns if it has named fields."""
    with path.open("rb") as file:
        yield from _read_array(name_after(path.name), file, path.stat().st_size)


def read_npz(path: Path, progress: Progress) -> Iterator[Variable]:
    """Yield the arrays in a .npz file, or the one sparse matrix that they make up."""
    with zipfile.ZipFile(path) as archive:
        members = {member.filename.removesuffix(".npy"): member for member in archive.infolist()}
        indices = members.keys() & _SPARSE_INDICES
        is_sparse = bool(indices) and members.keys() >= _SPARSE_MEMBERS
        counted = members.keys() - indices if is_sparse else members.keys()
        check_unpacked_bytes(sum(members[name].file_size for name in counted))
        for name, member in members.items():
            progress(tr("Reading {name}", name=name), None)
            with damage_reported():
                file = archive.open(member)
            with file:
                if is_sparse:
                    _checked_header(name, file, member.file_size)
                else:
                    yield from _read_array(name, file, member.file_size)
    if is_sparse:
        from scipy.sparse import load_npz

        with damage_reported():
            matrix = load_npz(path)
        yield from unpack(name_after(path.name), matrix)


def _checked_header(name: str, file: IO[bytes], size: int) -> tuple[tuple[int, ...], np.dtype[Any]]:
    """Return an array's shape and type, once they are known to fit the limits and the file."""
    with damage_reported():
        # Version 3 differs from 2 only in how names are encoded, and only sizes matter here.
        is_version_1 = npy.read_magic(file) == (1, 0)
        read_header = npy.read_array_header_1_0 if is_version_1 else npy.read_array_header_2_0
        shape, _, dtype = read_header(file, max_header_size=_LONGEST_HEADER)
    check_shape(name, (), math.prod(shape))
    needed = math.prod(shape) * dtype.itemsize
    check_count(name, needed, "bytes", MAX_BYTES)
    if needed > size and not dtype.hasobject:
        raise DamagedFileError(
            tr("{name} has {size:,} of its {needed:,} bytes", name=name, size=size, needed=needed)
        )
    return shape, dtype


def _read_array(name: str, file: IO[bytes], size: int) -> Iterator[Variable]:
    shape, dtype = _checked_header(name, file, size)
    if dtype.hasobject:
        fault = tr(
            "{name} is pickled, and reading a pickle can run code. Save it as plain numbers.",
            name=name,
        )
        yield Variable(name, shape or (1, 1), "pickle", text=tr("never opened"), fault=fault)
        return
    check_shape(name, shape)
    with damage_reported():
        file.seek(0)
        array = npy.read_array(file, allow_pickle=False, max_header_size=_LONGEST_HEADER)
    if array.dtype.names:
        yield from unpack_table(name, {field: array[field] for field in array.dtype.names})
    else:
        yield from unpack(name, array)
