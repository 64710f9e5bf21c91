"""This module reads NumPy's .npy and .npz files, and SciPy's sparse .npz."""

import math
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import IO

import numpy as np

from descent_lab.core.basics.progress import Progress
from descent_lab.core.files.formats.unpacking import unpack, unpack_table
from descent_lab.core.files.limits import MAX_BYTES, check_count, check_shape
from descent_lab.core.files.workspace import Variable, name_after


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
