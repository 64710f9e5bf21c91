"""NumPy's files and Matrix Market's."""

import io
import math
import re
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import IO

import numpy as np

from descent_lab.core.basics.errors import InputError
from descent_lab.core.basics.progress import Progress
from descent_lab.core.files.limits import MAX_BYTES, check_count, check_shape
from descent_lab.core.files.text import read_bytes
from descent_lab.core.files.unpacking import unpack, unpack_table
from descent_lab.core.files.workspace import Variable, name_after

_MARKET_HEADER = re.compile(rb"(?:\s*%.*\n)*")
_MARKET_CHARACTERS = b"0123456789+-.eE \t\r\nNnAaIiFfTtYy"


def read_npy(path: Path, progress: Progress) -> Iterator[Variable]:
    with path.open("rb") as file:
        yield from _array(name_after(path.name), file, path.stat().st_size)


def read_npz(path: Path, progress: Progress) -> Iterator[Variable]:
    with zipfile.ZipFile(path) as archive:
        members = {member.filename.removesuffix(".npy"): member for member in archive.infolist()}
        size = sum(member.file_size for member in members.values())
        check_count("Unpacked, the file", size, "bytes", MAX_BYTES)
        found: list[Variable] = []
        for name, member in members.items():
            progress(f"Reading {name}", None)
            with archive.open(member) as file:
                found += _array(name, file, member.file_size)
    if {"format", "shape", "data"} <= members.keys():
        from scipy.sparse import load_npz

        return unpack(name_after(path.name), load_npz(path))
    return iter(found)


def _array(name: str, file: IO[bytes], size: int) -> Iterator[Variable]:
    npy = np.lib.format
    old = npy.read_magic(file) == (1, 0)
    shape, _, dtype = (npy.read_array_header_1_0 if old else npy.read_array_header_2_0)(file)
    if dtype.hasobject:
        fault = f"{name} is pickled, and reading a pickle can run code. Save it as plain numbers."
        return iter([Variable(name, shape or (1, 1), "pickle", text="never opened", fault=fault)])
    check_shape(name, shape)
    needed = math.prod(shape) * dtype.itemsize
    check_count(name, needed, "bytes", MAX_BYTES)
    if needed > size:
        raise ValueError(f"{name} needs {needed:,} bytes and has {size:,}")
    file.seek(0)
    array = npy.read_array(file, allow_pickle=False)
    if dtype.names:
        return unpack_table(name, {field: array[field] for field in dtype.names})
    return unpack(name, array)


def read_matrix_market(path: Path, progress: Progress) -> Iterator[Variable]:
    from scipy.io import mminfo, mmread

    name, data = name_after(path.name), read_bytes(path).removeprefix(b"\xef\xbb\xbf")
    data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n").strip() + b"\n"
    rows, columns, entries, *_ = mminfo(io.BytesIO(data))  # type: ignore[arg-type]
    check_shape(name, (rows, columns), entries)
    # SciPy stops a number at the first stray character, so 1,5 and 1D5 would both be 1.
    start = header.end() if (header := _MARKET_HEADER.match(data)) else 0
    if stray := data[start:].translate(None, _MARKET_CHARACTERS):
        line = data.count(b"\n", 0, data.index(stray[:1], start)) + 1
        raise InputError(
            f"Line {line:,} has “{stray[:4].decode(errors='replace')[0]}” among its numbers. "
            "Write them as in -1.5e3, with spaces between."
        )
    return unpack(name, mmread(io.BytesIO(data), spmatrix=False))
